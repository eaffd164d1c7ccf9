"""Puts loaded samples on their clock."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._support.pages import chunks
from driftgp._support.spool import allocate
from driftgp._times.clock import REVERSED, Clock
from driftgp._times.resolve import resolve_times
from driftgp._times.ticks import step_blocks, steps_outside
from driftgp._times.tracks import lay_end_to_end
from driftgp._times.units import DAY, SECONDS_IN, units_in, with_unit
from driftgp.files import _dates
from driftgp.files._headings import counts_days, stated_unit
from driftgp.files._recording import Recording
from driftgp.files._samples import Samples
from driftgp.files._table import too_many


class MixedSeries(InputError):
    """A fault of the times that a given step does not overrule."""


def assemble(samples: Samples, dt: float | None, unit: str | None) -> Recording:
    """The samples oldest first, with the step and the unit that the user gave."""
    if samples.stamps is not None and len(samples.stamps) != len(samples.x):
        if dt is None:
            counts = f"{len(samples.x):,} values but {len(samples.stamps):,} times"
            samples.table.refuse(f"there are {counts}")
        samples.stamps = None
    if samples.stamps is None or samples.choice.counts_frames:
        return _on_ticks(samples, *((dt, unit) if dt else _stated_step(samples, unit)))
    if dt is None:
        return _on_own_clock(samples, unit)
    return replace(_on_given_step(samples, samples.stamps), dt=dt, t=None, time_unit=unit)


def _stated_step(samples: Samples, unit: str | None) -> tuple[float | None, str | None]:
    table, choice = samples.table, samples.choice
    column = table.columns[(choice.times if choice.counts_frames else choice.values or [-1])[0]]
    if column.dt:
        dt, unit = column.dt * units_in(column.time_unit, unit), unit or column.time_unit
        table.notes.append(f"The file gives the step: {with_unit(dt, unit)}.")
        return dt, unit
    if choice.counts_frames and unit in SECONDS_IN:
        raise InputError(f"frames have no length in {unit}s; give that of one with `dt=`")
    return (1.0, unit or "frame") if choice.counts_frames else (None, unit)


def _on_ticks(samples: Samples, dt: float | None, unit: str | None) -> Recording:
    """Each row, or each frame, is one step."""
    table, age, found = samples.table, samples.choice.age, None
    if samples.stamps is None:
        if age:
            table.notes.append(REVERSED)
            samples.x, samples.labels = samples.x[::-1], [each[::-1] for each in samples.labels]
        found = None if samples.labels else Recording(samples.x, 1.0)
    else:
        if any(np.any(part != np.rint(part)) for part in chunks(_drop_untimed(samples))):
            table.refuse(f"{table.label(*samples.choice.times)} does not count frames")
        frames = _split_runs(samples)
        # One recording that skips no frame needs no copy, however long it is.
        stride = float(frames[1]) - float(frames[0]) if len(frames) > 1 else 0
        alone = stride > 0 and not samples.labels and not age
        if alone and not len(steps_outside(frames, stride, stride, 0, len(frames) - 1)):
            clock = Clock(stride, None, None, stamps=frames) if dt == 1 else None
            found = Recording(samples.x, stride, clock=clock)
    found = found or _as_tracks(samples, None)
    if found.dt not in (None, 1):
        table.notes.append(f"The samples are {found.dt:g} frames apart.")
    times = None if dt is None or found.t is None else found.t * dt
    return replace(found, dt=dt and found.dt and found.dt * dt, t=times, time_unit=unit)


def _on_own_clock(samples: Samples, unit: str | None) -> Recording:
    unit = _interpret(samples, _drop_untimed(samples), unit)
    stamps = _split_runs(samples)
    if samples.labels:
        return _as_tracks(samples, unit)
    if samples.choice.track != "none" and unit != "year" and _are_interleaved(samples.x, stamps):
        raise MixedSeries(
            "its rows take turns between several series at each time; set `track=` to the column "
            "that tells them apart, or to none if they are one"
        )
    clock = resolve_times(stamps, unit=unit, age=samples.choice.age, place=samples.place)
    samples.table.notes += clock.notes
    return Recording(clock.arrange(samples.x, allocate), clock.dt, clock.t, clock.unit, clock=clock)


def _on_given_step(samples: Samples, stamps: NDArray[Any]) -> Recording:
    """A step overrules that of the file's times, but not their order or their gaps."""
    table, choice, x = samples.table, samples.choice, samples.x
    name, taken = table.label(*choice.times[:1]), "but the rows were taken as one step apart."
    try:
        found = _on_own_clock(samples, None)
    except InputError as error:
        if samples.labels or isinstance(error, MixedSeries):
            raise
        table.warnings.append(f"The times in {name} are out of order, repeated or missing, {taken}")
        some = stamps[:: len(stamps) // 1000 + 1]
        falls = bool(np.sum(some[1:] < some[:-1]) > 3 * np.sum(some[1:] > some[:-1])) != choice.age
        table.notes += [REVERSED] * falls
        return Recording(x[::-1] if falls else x)
    if found.dt:
        own = with_unit(found.dt, found.time_unit)
        table.notes.append(f"The step given replaces that of {name}, {own}.")
    else:
        table.notes.append(f"The times in {name} are uneven, {taken}")
    return found if found.dt and stamps.dtype.kind == "M" else replace(found, clock=None)


def _as_tracks(samples: Samples, unit: str | None) -> Recording:
    table, choice, labels = samples.table, samples.choice, samples.labels
    stamps = -samples.stamps if choice.age and samples.stamps is not None else samples.stamps
    laid = lay_end_to_end(samples.x, labels, stamps, choice.counts_frames, unit, samples.place)
    table.notes, table.warnings = table.notes + laid.notes, table.warnings + laid.warnings
    if len(laid.starts) == 1:
        return Recording(laid.x, laid.dt, laid.t, laid.unit)
    tracks = labels[0][laid.first_rows]
    tracks = tracks if np.any(tracks != np.rint(tracks)) else tracks.astype(np.int64)
    names = tracks if samples.names is None else np.asarray(samples.names)[tracks]
    return Recording(laid.x, laid.dt, laid.t, laid.unit, tracks=names, starts=laid.starts)


def _interpret(samples: Samples, stamps: NDArray[Any], unit: str | None) -> str | None:
    """Turns the stamps into what their whole column shows them to be, and returns their unit."""
    if stamps.dtype.kind == "m":
        mended = _dates.past_midnight(stamps, samples.labels)
        note = "The times of day run past midnight."
    elif stamps.dtype.kind == "M":
        mended = _dates.across_centuries(stamps)
        note = "Years of two digits were read as running through 1968 and 1969."
    else:
        column, mended = samples.table.columns[samples.choice.times[0]], None
        stated = stated_unit(column)
        if not samples.choice.age and SECONDS_IN.get(str(stated), DAY) >= DAY:
            mended = _dates.compact_dates(stamps)
            if mended is None and counts_days(column):
                mended = _dates.serial_dates(stamps)
        if mended is not None:
            note = f"Times such as {stamps[0]:.14g} were read as dates ({mended[0]})."
        else:
            scale, unit = units_in(stated, unit), unit or stated
            mended = None if scale == 1 else stamps * np.float64(scale)
            note = f"The times count by the {stated}, and were converted."
    if mended is not None:
        samples.stamps = mended
        samples.table.notes.append(note)
    return unit


def _drop_untimed(samples: Samples) -> NDArray[Any]:
    """Returns the stamps that are left."""
    assert samples.stamps is not None
    if all(np.isfinite(part).all() for part in chunks(samples.stamps)):
        return samples.stamps
    timed = np.isfinite(samples.stamps)
    if not timed.any():
        raise InputError("its column of times is empty")
    untimed = np.flatnonzero(~timed)
    lost = untimed[~np.isnan(samples.x[untimed].reshape(len(untimed), -1)).all(axis=1)]
    for first in (f"the first at {samples.place(row)}" for row in lost[:1]):
        if too_many(len(lost), len(timed)):
            raise InputError(f"{len(lost):,} values have no time, {first}")
        samples.table.warnings += [f"Values left out for want of a time: {len(lost):,}, {first}."]
    samples.keep(timed)
    return samples.stamps


def _split_runs(samples: Samples) -> NDArray[Any]:
    """Where the times start again, so does a recording, unless a simulation only went back.

    Returns the stamps that are left.
    """
    assert samples.stamps is not None
    table, choice, stamps = samples.table, samples.choice, samples.stamps
    if samples.labels or choice.track == "none" or not len(falls := _falls(stamps)):
        return stamps
    shortest = np.diff(falls, prepend=0, append=len(stamps)).min()
    # If the times go on as before right after a fall, one stamp is wrong and nothing starts again.
    astray = shortest < 2 or np.any(stamps[falls + 1] > stamps[falls - 1])
    if astray or not (table.restarts or choice.counts_frames or np.all(stamps[falls] <= stamps[0])):
        return stamps
    labelled = any(column.kind == "text" for column in table.columns)
    if labelled and not table.restarts and choice.track != "any":
        remedy = "set `track=` to the column that tells the series apart, or to any"
        raise MixedSeries(f"its times start again at {samples.place(falls[0])}; {remedy}")
    kept, begins = np.ones(len(stamps), bool), np.zeros(len(stamps), np.intp)
    begins[falls] = 1
    for start, fall in zip([0, *falls], falls, strict=False) if table.restarts else ():
        overlap = start + np.searchsorted(stamps[start:fall], stamps[fall])
        if 2 * overlap > start + fall:  # further back than halfway is no checkpoint
            kept[overlap:fall], begins[fall] = False, 0
    if begins.any():
        first = samples.place(int(begins.argmax()))
        table.notes.append(f"The times start again, first at {first}. Each run is a recording.")
        samples.labels = [1 + np.cumsum(begins)]
    if lost := len(kept) - np.count_nonzero(kept):
        table.notes.append(f"Rows left out because a restart repeats their times: {lost:,}.")
        samples.keep(kept)
    return samples.stamps


def _are_interleaved(x: NDArray[Any], stamps: NDArray[Any]) -> bool:
    """Whether rows that share a stamp are less alike than those one stamp apart.

    Otherwise such stamps are of a faster clock, and rounded. Years may repeat their seasons.
    """
    stamps, x = stamps[:10_000], x[:10_000].astype(float)
    sizes = np.diff(np.flatnonzero(stamps[1:] != stamps[:-1]))
    if len(sizes) < 4 or (size := int(np.median(sizes))) < 2:
        return False
    near, far = (np.nansum(np.abs(x[lag:] - x[:-lag])) for lag in (1, size))
    return bool(far < 0.6 * near)


def _falls(stamps: NDArray[Any]) -> NDArray[np.intp]:
    """The stamps that are below the one before. Empty if the times mostly fall."""
    counts = stamps.view(np.int64) if stamps.dtype.kind in "mM" else stamps
    found = [np.empty(0, np.intp)]
    for first, steps in step_blocks(counts, 0, len(counts) - 1):
        if steps.min() < 0:
            if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0) + 1:
                return found[0]
            found.append(first + 1 + np.flatnonzero(steps < 0))
    return np.concatenate(found)
