"""Summarizes a Dask array where its chunks live, and joins the pieces in a tree."""

from __future__ import annotations

import functools
import importlib
import itertools
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from driftgp._errors import InputError
from driftgp._inputs.arrays import is_dask, is_single_value, len_of, points
from driftgp._times.stamps import as_stamps

Piece = TypeVar("Piece")

dask: Any = importlib.import_module("dask")

_FAN_IN = 8
_PAUSE = 0.05  # seconds between looks at a cluster's progress


def summarize_chunks(
    x: Any,
    t: Any,
    force: Any,
    start: Callable[[int], Piece],
    first_sample: int,
    report: Callable[[float], None],
) -> Piece:
    """`start` makes the empty summary for the part of a recording from a sample on."""
    firsts = itertools.accumulate(map(int, np.nan_to_num(x.chunks[0])), initial=first_sample)
    times = itertools.repeat(None) if t is None else _in_chunks_of(x, t, "t", as_stamps)
    if is_single_value(force) or len_of(force) == 1:
        forces = itertools.repeat(force)
    else:
        forces = _in_chunks_of(x, force, "force", functools.partial(points, name="force"))
    pool = dask.delayed(functools.partial(_summarize_chunk, start), name="summarize", pure=False)
    leaves = map(pool, itertools.count(), firsts, x.to_delayed(), times, forces)
    whole: Piece = join_pieces([*leaves], report)
    return whole


def join_pieces(leaves: list[Any], report: Callable[[float], None]) -> Any:
    """Computes the delayed summaries of successive chunks, of any one kind, and joins them."""
    level, task = leaves, functools.partial(dask.delayed, pure=False)
    while len(level) > 1:
        level = [task(_concat)(*level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    return _compute(level[0], leaves, report)


def _in_chunks_of(x: Any, other: Any, name: str, as_array: Callable[[Any], Any]) -> Any:
    if not is_dask(other):
        other = dask.array.from_array(as_array(other), chunks=-1, name=False)
    if np.isnan(x.size) or np.isnan(other.size):
        raise InputError(
            f"with {name}, the sizes of the chunks must be known; use compute_chunk_sizes()"
        )
    if other.shape != x.shape:
        raise InputError(f"{name} has shape {other.shape} but x has shape {x.shape}")
    return other.rechunk(x.chunks).to_delayed()


def _summarize_chunk(
    start: Callable[[int], Any], index: int, first: int, x: Any, t: Any, force: Any
) -> Any:
    try:
        return start(first).extend(x, t, force=force, threads=1, progress=False)
    except InputError as error:
        raise InputError(f"in chunk {index} of the Dask array, {error}") from None


def _concat(*pieces: Any) -> Any:
    return functools.reduce(lambda whole, piece: whole.concat(piece), pieces)


def _compute(root: Any, leaves: list[Any], report: Callable[[float], None]) -> Any:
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
    return root.compute(callbacks=[own, *active])


def _compute_on_cluster(
    client: Any, root: Any, leaves: list[Any], report: Callable[[float], None]
) -> Any:
    # A future of a chunk's summary would keep it in memory; one of its count lets it go.
    result, *counts = client.compute([root, *(leaf.samples for leaf in leaves)])
    try:
        # Not result(timeout=...): it fails if the time runs out just as the result arrives.
        while not result.done():
            report(sum(count.done() for count in counts) / len(counts))
            time.sleep(_PAUSE)
        return result.result()
    finally:
        client.cancel([result, *counts])
