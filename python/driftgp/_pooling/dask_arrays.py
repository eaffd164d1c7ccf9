"""Summarizes a Dask array where its chunks live, and joins the pieces in a tree."""

from __future__ import annotations

import functools
import importlib
import itertools
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from driftgp._errors import InputError
from driftgp._inputs.arrays import is_dask
from driftgp._inputs.recordings import check_shape, source
from driftgp._times.stamps import as_stamps

if TYPE_CHECKING:
    from driftgp._pooling.summary import Summary

dask: Any = importlib.import_module("dask")

_FAN_IN = 8
_PAUSE = 0.05  # seconds between looks at a cluster's progress


def summarize_chunks(
    x: Any,
    dt: Any,
    t: Any,
    unit: str | None,
    empty: Callable[[str | None, int], Summary],
    report: Callable[[float], None],
    first_sample: int,
) -> Summary:
    """`empty` makes the summary, in a unit of time, for the part from a sample on."""
    check_shape(x.shape)
    times: Any = itertools.repeat(None)
    if t is not None:
        t = _chunked_like(x, t)
        first = t[:1000].compute()
        unit = source(np.empty(len(first)), dt, first, unit).unit  # one unit for all chunks
        times = t.to_delayed()
    if t is None and dt is None:
        raise InputError("the step is missing: give dt, or the times t")
    if t is not None and dt is not None:
        raise InputError("give either the step dt or the times t, not both")
    start = functools.partial(empty, unit)
    lag = start(first_sample).lag  # bad arguments fail before any work
    if lag is None and np.isnan(x.size):
        x = x.copy().compute_chunk_sizes()  # The longer lags start at fixed places in the whole.
    firsts = itertools.accumulate(map(int, np.nan_to_num(x.chunks[0])), initial=first_sample)

    task = functools.partial(dask.delayed, pure=False)
    pool = task(functools.partial(_summarize_chunk, start), name="summarize")
    whole: Summary = join_pieces(
        [*map(pool, itertools.count(), firsts, x.to_delayed(), times)], report
    )
    return whole


def join_pieces(leaves: list[Any], report: Callable[[float], None]) -> Any:
    """Computes the delayed summaries of successive chunks, of any one kind, and joins them."""
    level, task = leaves, functools.partial(dask.delayed, pure=False)
    while len(level) > 1:
        level = [task(_concat)(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    return _compute(level[0], leaves, report)


def _chunked_like(x: Any, t: Any) -> Any:
    if not is_dask(t):
        t = dask.array.from_array(as_stamps(t), chunks=-1, name=False)
    if np.isnan(x.size) or np.isnan(t.size):
        raise InputError("with t, the sizes of the chunks must be known; use compute_chunk_sizes()")
    if t.shape != x.shape:
        raise InputError(f"t has shape {t.shape} but x has shape {x.shape}")
    return t.rechunk(x.chunks)


def _summarize_chunk(
    start: Callable[[int], Summary], index: int, first: int, x: Any, t: Any
) -> Summary:
    try:
        return start(first).extend(x, t, threads=1, progress=False)
    except InputError as error:
        raise InputError(f"in chunk {index} of the Dask array, {error}") from None


def _concat(*pieces: Summary) -> Summary:
    return functools.reduce(lambda whole, piece: whole.concat(piece), pieces)


def _compute(root: Any, leaves: list[Any], report: Callable[[float], None]) -> Summary:
    """Runs on the scheduler that the user has chosen, and reports the share of chunks done."""
    client = getattr(dask.base.get_scheduler(collections=[root]), "__self__", None)
    if hasattr(client, "submit") and hasattr(client, "cancel"):
        return _compute_on_cluster(client, root, leaves, report)
    keys, done = {leaf.key for leaf in leaves}, itertools.count(1)

    def after_task(key: object, *_: object) -> None:
        if key in keys:
            report(next(done) / len(keys))

    own = (None, None, None, after_task, None)
    active = importlib.import_module("dask.callbacks").Callback.active
    summary: Summary = root.compute(callbacks=[own, *active])
    return summary


def _compute_on_cluster(
    client: Any, root: Any, leaves: list[Any], report: Callable[[float], None]
) -> Summary:
    # A future of a chunk's summary would keep it in memory; one of its count lets it go.
    result, *counts = client.compute([root, *(leaf.samples for leaf in leaves)])
    try:
        # Not result(timeout=...): it fails if the time runs out just as the result arrives.
        while not result.done():
            report(sum(count.done() for count in counts) / len(counts))
            time.sleep(_PAUSE)
        summary: Summary = result.result()
        return summary
    finally:
        client.cancel([result, *counts])
