"""Recordings of any length, pooled in one pass into a fixed size."""

from __future__ import annotations

import functools
import math
import operator
import os
import threading
import weakref
from typing import Any

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._inputs.arrays import is_dask
from driftgp._inputs.options import sampling_options
from driftgp._inputs.recordings import (
    few_notes,
    gather,
    is_from_file,
    is_several,
    period_of,
    source,
    sources,
    step_in,
    with_clocks,
)
from driftgp._pooling.timeline import End, ends_of, joined, shift_to_follow, with_times
from driftgp._results.storage import Stored, entry, provenance
from driftgp._support.progress import Progress, ProgressOption
from driftgp._times.units import with_unit

_living: weakref.WeakSet[Summary] = weakref.WeakSet()


def _free_locks() -> None:
    """The thread that held a summary's lock does not exist in the child of a fork."""
    for summary in _living:
        summary._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)


class Summary(Stored):
    """All that a fit needs of a recording, in a fixed size. Safe to share between threads.

    `Summary(dt)` is empty, ready for `extend`. Without `dt`, every chunk brings its times.
    """

    time_unit: str | None
    """The unit of time, where the input names one."""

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
        if not hasattr(self, "_lock"):
            self._lock = threading.RLock()
            _living.add(self)
        return self

    @property
    def dt(self) -> float | None:
        """The step that `extend` continues with, or None where the samples come with times."""
        return self._native.dt()

    @property
    def lag(self) -> int | None:
        """None where the fit is to choose it."""
        value: int | None = self._native.sampling()["lag"]
        return value

    @property
    def period(self) -> float | None:
        value: float | None = self._native.sampling()["period"]
        return value

    @property
    def missing(self) -> float | None:
        """The value that marks a gap."""
        value: float | None = self._native.sampling()["missing"]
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
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Summary:
        """Continues the recording in place, and returns this summary. An error changes nothing."""
        with self._lock, Progress("extend", progress) as report:
            dt = self.dt
            if is_dask(chunk):
                sampling = self._native.sampling()
                piece = _of_dask(chunk, dt, t, self.time_unit, sampling, report, self.samples)
                whole = self.concat(piece)
                return self._adopt(whole._native, whole.time_unit, whole._notes, whole._ends)
            if dt is not None and t is not None:
                raise InputError(f"this summary has the regular step {dt:g}, so it takes no times")
            if dt is not None and is_from_file(chunk) and chunk.dt is not None:
                own = source(chunk, None, None, self.time_unit).recording[2]
                if not math.isclose(own or dt, dt, rel_tol=1e-3):
                    raise InputError(f"this summary has the step {dt:g}, but the chunk has {own:g}")
            part = with_times(source(chunk, dt, t, self.time_unit, self.missing, is_part=True))
            values, mask, step, times = part.recording
            ends = ends_of(part)
            shift = self._shift_for(ends, part.unit)
            if shift and times is not None:
                times = times + shift
            self._native.extend((values, mask, step, times), threads, report)
            notes = few_notes(self._notes + part.notes) if part.notes else self._notes
            return self._adopt(self._native, part.unit, notes, joined(self._ends, ends, shift))

    def concat(self, following: Summary) -> Summary:
        """This piece of a recording followed at once by the next, as a new summary."""
        if not isinstance(following, Summary):
            raise InputError("concat joins two summaries; to add samples use extend")
        first, second = self._snapshot(), following._snapshot()
        unit = _common_unit(first, second)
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
        unit, notes = _common_unit(first, second), few_notes(first._notes + second._notes)
        native = first._native.add(second._native)
        ends = joined(first._ends, second._ends) if native.dt() is None else ()
        return _made(native, unit, notes, ends)

    def __radd__(self, other: int) -> Summary:
        """Lets `sum` start from 0."""
        return self._snapshot() if isinstance(other, int) and other == 0 else NotImplemented

    def _snapshot(self) -> Summary:
        """A copy that other threads do not extend. The cells are copied only once one changes."""
        with self._lock:
            return _made(self._native.copy(), self.time_unit, self._notes, self._ends)

    def _shift_for(self, ends: tuple[End, ...], unit: str | None) -> float:
        return shift_to_follow(self._ends[-1], ends[0], unit) if self._ends and ends else 0.0

    def _state(self) -> dict[str, Any]:
        with self._lock:
            return self._native.state() | {
                "time_unit": self.time_unit,
                "notes": list(self._notes),
                "ends": [end._asdict() for end in self._ends],
            }

    def _restore(self, state: dict[str, Any]) -> None:
        native = _core.Summary(state)
        ends = tuple(map(_restored_end, entry(state, "ends", list)))
        if len(ends) not in (0, 2):
            raise ValueError("ends must hold the first and the last sample, or nothing")
        self._adopt(native, *provenance(state), ends)

    def __repr__(self) -> str:
        clock = "with times" if self.dt is None else f"{with_unit(self.dt, self.time_unit)} apart"
        given = {"lag": self.lag, "period": self.period}
        settings = "".join(f", {name} {value:g}" for name, value in given.items() if value)
        return f"<driftgp.Summary of {self.samples:,} samples {clock}{settings}>"


def _made(
    native: _core.Summary, unit: str | None, notes: tuple[str, ...], ends: tuple[End, ...]
) -> Summary:
    return Summary.__new__(Summary)._adopt(native, unit, notes, ends)


def _restored_end(state: dict[str, Any]) -> End:
    stamp = entry(state, "stamp", np.ndarray)
    if stamp.shape != (1,) or stamp.dtype.kind not in "fimM":
        raise ValueError("stamp must hold one number, duration or date")
    return End(stamp, entry(state, "time", float), entry(state, "coarse_step", float | None))


def _common_unit(first: Summary, second: Summary) -> str | None:
    if first.time_unit and second.time_unit and first.time_unit != second.time_unit:
        raise InputError(
            f"one summary counts time by the {first.time_unit} and the other by the "
            f"{second.time_unit}; make both with one time_unit"
        )
    return first.time_unit or second.time_unit


def needs_summary(x: Any) -> bool:
    """Whether the samples of x, or of any recording in it, are out of the core's reach."""
    recordings = x if is_several(x) else (x,)
    return any(isinstance(one, Summary) or is_dask(one) for one in recordings)


def summarize(
    x: Any,
    dt: float | None = None,
    *,
    t: Any = None,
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
    if isinstance(x, Summary):
        own = x._snapshot()
        if lag == 1 and own.lag is None:  # Joined to a summary of lag 1, it takes that lag.
            own = Summary(own.dt, lag=1, period=own.period, missing=own.missing).concat(own)
        _check_agrees(own, t, dt=dt, time_unit=time_unit, **sampling)
        return own
    if is_several(x) and needs_summary(x):
        settings: dict[str, Any] = sampling | {
            "time_unit": time_unit,
            "threads": threads,
            "progress": progress,
        }
        each = (summarize(one, step, t=at, **settings) for one, step, at in with_clocks(x, dt, t))
        return functools.reduce(operator.add, each)
    with Progress("summarize", progress) as report:
        if is_dask(x):
            return _of_dask(x, dt, t, time_unit, sampling, report, 0)
        parts = [with_times(part) for part in sources(x, dt, t, time_unit, missing, is_part=True)]
        recordings, unit, notes = gather(parts)
        native = _core.summarize(recordings, sampling, threads, report)
    ends = joined(ends_of(parts[0]), ends_of(parts[-1])) if native.dt() is None else ()
    return _made(native, unit, notes, ends)


def _of_dask(
    x: Any, dt: Any, t: Any, unit: str | None, sampling: Any, report: Any, first_sample: int
) -> Summary:
    from driftgp._pooling.dask_arrays import summarize_chunks

    empty = functools.partial(_empty_piece, dt, sampling)
    return summarize_chunks(x, dt, t, unit, empty, report, first_sample)


def _empty_piece(dt: Any, sampling: dict[str, Any], unit: str | None, first_sample: int) -> Summary:
    """A summary for the part of a recording from that sample on."""
    step, unit = step_in(dt, unit)
    return _made(_core.Summary(step, sampling, first_sample), unit, (), ())


def _check_agrees(summary: Summary, t: Any, **given: Any) -> None:
    if t is not None:
        raise InputError("a Summary carries its own times; leave out t")
    given["dt"], given["time_unit"] = step_in(given["dt"], given["time_unit"])
    for name, value in given.items():
        if value is not None and value != getattr(summary, name):
            raise InputError(
                f"this Summary was made with {name}={getattr(summary, name)!r}, not {value!r}; "
                f"pass {name} to summarize instead"
            )
