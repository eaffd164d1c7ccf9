"""Tracks of any length, pooled in one pass into a bounded size."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._fields.tracks import TIME, Tracks, blank_tracks, gather_tracks
from driftgp._inputs.arrays import is_dask, is_from_file, is_several
from driftgp._inputs.options import Outliers
from driftgp._inputs.recordings import few_notes, with_clocks
from driftgp._pooling.shared import Pooled
from driftgp._results.storage import Labels
from driftgp._support.progress import Progress, ProgressOption
from driftgp._times.units import with_unit

Names = tuple[str | None, ...]


class FieldSummary(Pooled):
    """All that `fit_field` needs of some tracks, in a bounded size. Safe to share between threads.

    `FieldSummary(dt, variables)` is empty, ready for `extend`. `inputs` is the number of recorded
    inputs, or "time", or a list of both. The other arguments are those of `fit_field`.
    """

    _native: _core.FieldSummary

    def __init__(
        self,
        dt: float,
        variables: int = 1,
        *,
        order: int = 1,
        inputs: Any = None,
        period: Any = None,
        lag: int | None = None,
        missing: float | None = None,
        outliers: Outliers = "drop",
        time_unit: str | None = None,
    ) -> None:
        blank = blank_tracks(dt, variables, inputs, time_unit)
        sampling = blank.sampling(order, period, lag, missing, outliers)
        self._adopt(_core.FieldSummary([], sampling, 1, None), blank.unit, blank.names, ())

    def _adopt(
        self, native: _core.FieldSummary, unit: str | None, names: Names, notes: tuple[str, ...]
    ) -> FieldSummary:
        self._native, self.time_unit, self._names, self._notes = native, unit, names, notes
        self._sampling = native.sampling()
        self._make_lock()
        return self

    @property
    def dt(self) -> float:
        return float(self._sampling["dt"])

    @property
    def samples(self) -> int:
        """How many were summarized, gaps included."""
        with self._lock:
            return self._native.samples()

    def extend(
        self,
        chunk: Any,
        inputs: Any = None,
        *,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> FieldSummary:
        """Continues the last track in place, and returns this summary. An error changes nothing."""
        with self._lock, Progress("extend", progress) as report:
            if is_dask(chunk):
                whole = self.concat(_summarize_chunks(chunk, inputs, self._emptied(), report))
                return self._adopt(whole._native, whole.time_unit, whole._names, whole._notes)
            dt = None if is_from_file(chunk) and chunk.dt else self.dt
            part = gather_tracks(chunk, dt, None, inputs, self.time_unit, self._sampling["missing"])
            if len(part.columns) > 1:
                raise InputError("extend continues one track; add the summaries of others with +")
            part.check_like(self._sampling, "the summary")
            names = _common_names(self._names, part.names)
            self._native.extend(part.columns[0], threads, report)
            return self._adopt(self._native, part.unit, names, few_notes(self._notes + part.notes))

    def concat(self, following: FieldSummary) -> FieldSummary:
        """This piece of a track followed at once by the next, as a new summary."""
        if not isinstance(following, FieldSummary):
            raise InputError("concat joins two field summaries; to add samples use extend")
        return self._join(following, continued=True)

    def __add__(self, other: FieldSummary) -> FieldSummary:
        """Independent tracks of one system. `extend` on the sum continues the second."""
        if not isinstance(other, FieldSummary):
            return NotImplemented
        return self._join(other, continued=False)

    def _join(self, other: FieldSummary, *, continued: bool) -> FieldSummary:
        second = other._snapshot()
        with self._lock:
            return _made(
                self._native.join(second._native, continued),
                self._common_unit(second),
                _common_names(self._names, second._names),
                few_notes(self._notes + second._notes),
            )

    def _emptied(self) -> FieldSummary:
        native = _core.FieldSummary([], self._sampling, 1, None)
        return _made(native, self.time_unit, self._names, ())

    def _parts(self) -> tuple[Any, Labels]:
        own = self._snapshot()
        return own._native, {
            "time_unit": own.time_unit,
            "notes": own._notes,
            "names": [*own._names],
        }

    def _restore(self, native: Any, labels: Labels) -> None:
        self._adopt(native, labels["time_unit"], tuple(labels["names"]), tuple(labels["notes"]))

    def __repr__(self) -> str:
        step, sampling = with_unit(self.dt, self.time_unit), self._sampling
        return (
            f"<driftgp.FieldSummary of {self.samples:,} samples {step} apart: variables="
            f"{sampling['variables']}, inputs={sampling['inputs']}, order={sampling['order']}>"
        )


def _made(
    native: _core.FieldSummary, unit: str | None, names: Names, notes: tuple[str, ...]
) -> FieldSummary:
    return FieldSummary.__new__(FieldSummary)._adopt(native, unit, names, notes)


def _common_names(first: Names, second: Names) -> Names:
    if any(a and b and a != b for a, b in zip(first, second, strict=True)):
        raise InputError(f"the columns {list(second)} are not the earlier ones, {list(first)}")
    return tuple(a or b for a, b in zip(first, second, strict=True))


def needs_field_summary(x: Any) -> bool:
    """Whether the samples of x, or of any track in it, are out of the core's reach."""
    tracks = x if isinstance(x, list | tuple) else (x,)
    return any(isinstance(one, FieldSummary) or is_dask(one) for one in tracks)


def summarize_field(
    x: Any,
    dt: float | None = None,
    *,
    t: Any = None,
    order: int = 1,
    inputs: Any = None,
    period: Any = None,
    lag: int | None = None,
    missing: float | None = None,
    outliers: Outliers = "drop",
    time_unit: str | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> FieldSummary:
    """Pools a track, or a list of them, in one pass. The arguments are those of `fit_field`.

    A Dask array is summarized where its chunks live.
    """
    reading = order, period, lag, missing, outliers
    if isinstance(x, FieldSummary):
        _check_agrees(x, dt, t, inputs, time_unit, reading)
        return x._snapshot()
    if isinstance(x, list | tuple) and needs_field_summary(x):
        shared = inputs is None or isinstance(inputs, str)
        clocks = with_clocks(x, dt, t) if is_several(x) else ((one, dt, t) for one in x)
        options: dict[str, Any] = {"order": order, "period": period, "lag": lag}
        options |= {"missing": missing, "outliers": outliers, "time_unit": time_unit}
        options |= {"threads": threads, "progress": progress}
        each = (
            summarize_field(one, step, t=at, inputs=inputs if shared else inputs[k], **options)
            for k, (one, step, at) in enumerate(clocks)
        )
        return functools.reduce(operator.add, each)
    with Progress("summarize", progress) as report:
        if not is_dask(x):
            tracks = gather_tracks(x, dt, t, inputs, time_unit, missing)
            return _pooled(tracks, tracks.sampling(*reading), threads, report)
        if t is not None:
            raise InputError("with a Dask array give the step dt, not the times t")
        shapes = [each if isinstance(each, str) else _no_rows(each) for each in _entries(inputs)]
        blank = gather_tracks(_no_rows(x), dt, None, shapes, time_unit, missing)
        return _summarize_chunks(
            x, inputs, _pooled(blank, blank.sampling(*reading), 1, None), report
        )


def _pooled(tracks: Tracks, sampling: dict[str, Any], threads: Any, report: Any) -> FieldSummary:
    native = _core.FieldSummary(tracks.columns, sampling, threads, report)
    return _made(native, tracks.unit, tracks.names, tracks.notes)


def _check_agrees(
    summary: FieldSummary, dt: Any, t: Any, inputs: Any, unit: Any, reading: tuple[Any, ...]
) -> None:
    if t is not None or inputs is not None:
        raise InputError("a FieldSummary carries its own times and inputs; leave them out")
    own = summary._sampling
    counts = [own["inputs"], *[TIME] * own["time_input"]]
    blank = blank_tracks(dt or own["dt"], own["variables"], counts, unit or summary.time_unit)
    given, usual = blank.sampling(*reading), blank.sampling(1, None, None, None, "drop")
    differing = [
        name.removesuffix("s") if name == "periods" else name
        for name in given
        if not np.array_equal(given[name], own[name])
        and (name == "dt" or not np.array_equal(given[name], usual[name]))
    ] + ["time_unit"] * (blank.unit != summary.time_unit)
    if differing:
        raise InputError(
            f"this FieldSummary was made with another {differing[0]}; pass it to summarize_field"
        )


def _entries(inputs: Any) -> list[Any]:
    return list(inputs) if isinstance(inputs, list | tuple) else [] if inputs is None else [inputs]


def _no_rows(array: Any) -> Any:
    if np.isnan(shape := np.shape(array)[1:]).any() or len(shape) > 1:
        raise InputError("a Dask array must have a row for each sample, and a known set of columns")
    return np.empty((0, *shape))


def _summarize_chunks(x: Any, inputs: Any, empty: FieldSummary, report: Any) -> FieldSummary:
    from driftgp._pooling.dask_arrays import dask, join_pieces

    _no_rows(x)
    recorded = [each for each in _entries(inputs) if not isinstance(each, str)]
    if any(np.shape(each)[:1] != x.shape[:1] for each in recorded):
        raise InputError("inputs must have a row for each of x, and Dask must know their number")
    arrays = [x, *(dask.array.asarray(each).rechunk({0: x.chunks[0]}) for each in recorded)]
    blocks = [(each.rechunk({1: -1}) if each.ndim > 1 else each).to_delayed() for each in arrays]
    pool = dask.delayed(functools.partial(_summarize_chunk, empty), name="summarize", pure=False)
    leaves = [pool(k, *parts) for k, parts in enumerate(zip(*map(np.ravel, blocks), strict=True))]
    whole: FieldSummary = join_pieces(leaves, report)
    return whole


def _summarize_chunk(empty: FieldSummary, index: int, x: Any, *inputs: Any) -> FieldSummary:
    try:
        return empty._emptied().extend(x, inputs, threads=1, progress=False)
    except InputError as error:
        raise InputError(f"in chunk {index} of the Dask array, {error}") from None
