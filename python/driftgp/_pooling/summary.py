"""Recordings of any length, pooled in one pass into a fixed size."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._inputs.arrays import check_shape, is_dask, is_from_file, is_ready, is_several
from driftgp._inputs.options import sampling_options, step_in
from driftgp._inputs.recordings import Given, few_notes, for_each, gather, period_of, sources
from driftgp._inputs.source import adapt, check_one_clock, check_single
from driftgp._pooling.shared import Pooled
from driftgp._pooling.timeline import (
    End,
    ends_of,
    is_scattered,
    joined,
    shift_to_follow,
    with_times,
)
from driftgp._results.storage import Labels
from driftgp._support.progress import Progress, ProgressOption
from driftgp._times.stamps import as_stamps
from driftgp._times.units import units_in, with_unit


class Summary(Pooled):
    """All that a fit needs of a recording, in a fixed size. Safe to share between threads.

    `Summary(dt)` is empty, ready for `extend`. Without `dt`, every chunk brings its times.
    """

    _native: _core.Summary

    def __init__(
        self,
        dt: float | None = None,
        *,
        lag: int | None = None,
        period: float | None = None,
        missing: float | None = None,
        time_unit: str | None = None,
    ) -> None:
        dt, time_unit = step_in(dt, time_unit)
        self._adopt(_core.Summary(dt, sampling_options(lag, missing, period), 0), time_unit)

    def _adopt(
        self,
        native: _core.Summary,
        unit: str | None,
        notes: tuple[str, ...] = (),
        ends: tuple[End, ...] = (),
    ) -> Summary:
        self._native, self.time_unit, self._notes, self._ends = native, unit, notes, ends
        self._sampling = native.sampling()
        self._scattered = False  # whether the last chunk showed that its times keep no clock
        self._make_lock()
        return self

    @property
    def dt(self) -> float | None:
        """The step that `extend` continues with, or None where the samples come with times."""
        return self._native.dt()

    @property
    def lag(self) -> int | None:
        """None where the fit is to choose it."""
        value: int | None = self._sampling["lag"]
        return value

    @property
    def period(self) -> float | None:
        value: float | None = self._sampling["period"]
        return value

    @property
    def missing(self) -> float | None:
        """The value that marks a gap."""
        value: float | None = self._sampling["missing"]
        return value

    @property
    def samples(self) -> int:
        """How many were summarized, gaps included."""
        return self._native.samples()

    def extend(
        self,
        chunk: Any,
        t: Any = None,
        *,
        force: Any = None,
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Summary:
        """Continues the recording in place, and returns this summary. An error changes nothing.

        `force` is as in `fit`, and is given with every chunk or with none.
        """
        with self._lock, Progress("extend", progress) as report:
            if force is None and is_ready(chunk) and self._goes_on(chunk, t, threads, report):
                return self
            dt, sampling, unit = self.dt, self._sampling, self.time_unit
            if type(chunk) is not np.ndarray:
                if is_dask(chunk):
                    given = Given(chunk, dt, t, force)
                    whole = self.concat(_of_dask(given, unit, sampling, report, self.samples))
                    return self._adopt(whole._native, whole.time_unit, whole._notes, whole._ends)
                check_single(chunk)
                self._check_step(chunk)
            if dt is not None and t is not None:
                raise InputError(f"this summary has the regular step {dt:g}, so it takes no times")
            part = adapt(chunk, dt, t, force, unit, sampling["missing"], sampling["period"], True)
            ends, scattered = self._ends, is_scattered(part)
            if part.clock is not None:
                part = with_times(part)
                own = ends_of(part)
                if (shift := self._shift_for(own, part.unit)) and part.t is not None:
                    part = part._replace(t=part.t + shift)
                ends = joined(ends, own, shift)
            self._native.extend(part.recording, threads, report)
            self.time_unit, self._ends = part.unit, ends
            self._scattered = scattered and ends[-1].time == ends[-1].stamp[0]
            if part.notes:
                self._notes = few_notes(self._notes + part.notes)
            return self

    def _goes_on(self, chunk: Any, t: Any, threads: int | None, report: Progress) -> bool:
        """Takes a plain array as it stands: on the regular step, or with times like the last."""
        dt = self._native.dt()
        if t is not None or dt is None:
            plain = is_ready(t) and t.dtype == np.float64 and t.flags.c_contiguous
            if not (plain and self._scattered):
                return False
        recording: tuple[Any, ...] = (chunk, None, None, None, dt, t)
        try:
            self._native.extend(recording, threads, report)
        except InputError:  # The long way mends the times, or says what is wrong.
            return False
        if dt is None and len(t):
            self._ends = self._ends[0], End(t[-1:].copy(), t.item(-1), None)
        return True

    def _check_step(self, chunk: Any) -> None:
        if (dt := self.dt) is not None and is_from_file(chunk) and chunk.dt is not None:
            own = chunk.dt * units_in(chunk.time_unit, self.time_unit)
            if not math.isclose(own, dt, rel_tol=1e-3):
                raise InputError(f"this summary has the step {dt:g}, but the chunk has {own:g}")

    def concat(self, following: Summary) -> Summary:
        """This piece of a recording followed at once by the next, as a new summary."""
        if not isinstance(following, Summary):
            raise InputError("concat joins two summaries; to add samples use extend")
        first, second = self._snapshot(), following._snapshot()
        unit = first._common_unit(second)
        native = second._native
        if shift := first._shift_for(second._ends, unit):
            state = native.state()
            for end in ("head", "tail"):
                state["arrays"][f"{end}_t"] += shift
            native = _core.Summary(state)
        notes = few_notes(first._notes + second._notes)
        ends = joined(first._ends, second._ends, shift)
        return _made(first._native.concat(native), unit, notes, ends)

    def __add__(self, other: Summary) -> Summary:
        """Independent recordings of one system. `extend` on the sum continues the second."""
        if not isinstance(other, Summary):
            return NotImplemented
        first, second = self._snapshot(), other._snapshot()
        unit, notes = first._common_unit(second), few_notes(first._notes + second._notes)
        native = first._native.add(second._native)
        ends = joined(first._ends, second._ends) if native.dt() is None else ()
        return _made(native, unit, notes, ends)

    def _shift_for(self, ends: tuple[End, ...], unit: str | None) -> float:
        return shift_to_follow(self._ends[-1], ends[0], unit) if self._ends and ends else 0.0

    def _parts(self) -> tuple[Any, Labels]:
        own = self._snapshot()
        ends = [end._asdict() for end in own._ends]
        return own._native, {"time_unit": own.time_unit, "notes": own._notes, "ends": ends}

    def _restore(self, native: Any, labels: Labels) -> None:
        ends = tuple(End(**end) for end in labels["ends"])
        self._adopt(native, labels["time_unit"], tuple(labels["notes"]), ends)

    def __repr__(self) -> str:
        clock = "with times" if self.dt is None else f"{with_unit(self.dt, self.time_unit)} apart"
        given = {"lag": self.lag, "period": self.period}
        settings = "".join(f", {name} {value:g}" for name, value in given.items() if value)
        return f"<driftgp.Summary of {self.samples:,} samples {clock}{settings}>"


def _made(
    native: _core.Summary, unit: str | None, notes: tuple[str, ...], ends: tuple[End, ...]
) -> Summary:
    return Summary.__new__(Summary)._adopt(native, unit, notes, ends)


def needs_summary(x: Any) -> bool:
    """Whether the samples of x, or of any recording in it, are out of the core's reach."""
    if type(x) is np.ndarray:
        return False
    return any(map(needs_summary, x)) if is_several(x) else isinstance(x, Summary) or is_dask(x)


def summarize(
    x: Any,
    dt: float | None = None,
    *,
    t: Any = None,
    force: Any = None,
    lag: int | None = None,
    period: float | None = None,
    missing: float | None = None,
    time_unit: str | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Summary:
    """Pools a recording, or a list of them, in one pass. The arguments are those of `fit`.

    A Dask array is summarized where its chunks live.
    """
    sampling = sampling_options(lag, missing, period_of(x, period))
    with Progress("summarize", progress) as report:
        return pool(Given(x, dt, t, force), time_unit, sampling, threads, report)


def pool(
    given: Given, unit: str | None, sampling: dict[str, Any], threads: Any, report: Progress
) -> Summary:
    """The summary of whatever `summarize` takes."""
    x, dt, t, force = given
    if isinstance(x, Summary):
        return _agreeing_copy(given, unit, sampling)
    if is_dask(x):
        return _of_dask(given, unit, sampling, report, 0)
    if needs_summary(x):
        each = (pool(Given(*one), unit, sampling, threads, report) for one in for_each(*given))
        return functools.reduce(operator.add, each)
    parts = sources(x, dt, t, unit, sampling["missing"], force, sampling["period"], is_part=True)
    parts = [*map(with_times, parts)]
    recordings, unit, notes = gather(parts)
    native = _core.summarize(recordings, sampling, threads, report)
    ends = joined(ends_of(parts[0]), ends_of(parts[-1])) if native.dt() is None else ()
    return _made(native, unit, notes, ends)


def _of_dask(
    given: Given, unit: str | None, sampling: dict[str, Any], report: Progress, first_sample: int
) -> Summary:
    from driftgp._pooling.dask_arrays import summarize_chunks

    x, dt, t, force = given
    check_shape(x.shape)
    check_one_clock(dt, t)
    if t is None and dt is None:
        raise InputError("the step is missing: give dt, or the times t")
    if t is not None:  # The first stamps set one unit for all chunks.
        t = t if is_dask(t) else as_stamps(t)
        first = np.asarray(t[:1000]) if np.isfinite(t.size) else np.empty(0)
        unit = adapt(np.empty(len(first)), None, first, None, unit).unit
    start = functools.partial(_empty_piece, dt, sampling, unit)
    if start(first_sample).lag is None and np.isnan(x.size):  # Bad arguments fail before any work.
        x = x.copy().compute_chunk_sizes()  # The longer lags start at fixed places in the whole.
    return summarize_chunks(x, t, force, start, first_sample, report)


def _empty_piece(dt: Any, sampling: dict[str, Any], unit: str | None, first_sample: int) -> Summary:
    """A summary for the part of a recording from that sample on."""
    step, unit = step_in(dt, unit)
    return _made(_core.Summary(step, sampling, first_sample), unit, (), ())


def _agreeing_copy(given: Given, unit: str | None, sampling: dict[str, Any]) -> Summary:
    summary: Summary = given.x._snapshot()
    if given.t is not None:
        raise InputError("a Summary carries its own times; leave out t")
    if given.force is not None:
        raise InputError("a Summary carries its own force; pass force to summarize or extend")
    if sampling["lag"] == 1 and summary.lag is None:  # Joined to one of lag 1, it takes that lag.
        empty = Summary(summary.dt, lag=1, period=summary.period, missing=summary.missing)
        summary = empty.concat(summary)
    dt, unit = step_in(given.dt, unit)
    for name, value in {"dt": dt, "time_unit": unit, **sampling}.items():
        if value is not None and value != getattr(summary, name):
            raise InputError(
                f"this Summary was made with {name}={getattr(summary, name)!r}, not {value!r}; "
                f"pass {name} to summarize instead"
            )
    return summary
