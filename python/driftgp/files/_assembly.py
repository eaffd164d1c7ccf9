"""Puts loaded samples on their clock."""

from __future__ import annotations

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
from driftgp._times.units import SECONDS_IN, units_in, with_unit
from driftgp.files import _dates
from driftgp.files._choice import Choice, label, refuse
from driftgp.files._headings import counts_days, stated_unit
from driftgp.files._samples import Samples
from driftgp.files._table import Table

Timed = dict[str, Any]
"""The fields of a `Recording` that hold its samples and their times."""


class MixedSeries(InputError):
    """A fault of the times that a given step does not overrule."""


def assemble(
    table: Table, choice: Choice, samples: Samples, dt: float | None, unit: str | None
) -> Timed:
    """The samples oldest first, with the step and the unit that the user gave."""
    if samples.stamps is not None and len(samples.stamps) != len(samples.x):
        if dt is None:
            counts = f"{len(samples.x):,} values but {len(samples.stamps):,} times"
            refuse(table.columns, f"there are {counts}")
        samples.stamps = None
    if samples.stamps is None or choice.counts_frames:
        return _on_ticks(
            table,
            choice,
            samples,
            *(_stated_step(table, choice, unit) if dt is None else (dt, unit)),
        )
    if dt is None:
        return _on_own_clock(table, choice, samples, unit)
    return _on_given_step(table, choice, samples) | {"dt": dt, "t": None, "time_unit": unit}


def _stated_step(table: Table, choice: Choice, unit: str | None) -> tuple[float | None, str | None]:
    column = table.columns[[*choice.times[: choice.counts_frames], *choice.values, -1][0]]
    if column.dt:
        dt, unit = column.dt * units_in(column.time_unit, unit), unit or column.time_unit
        table.notes.append(f"The file gives the step: {with_unit(dt, unit)}.")
        return dt, unit
    if choice.counts_frames and unit in SECONDS_IN:
        raise InputError(f"frames have no length in {unit}s; give that of one with `dt=`")
    return (1.0, unit or "frame") if choice.counts_frames else (None, unit)


def _on_ticks(
    table: Table, choice: Choice, samples: Samples, dt: float | None, unit: str | None
) -> Timed:
    """Each row, or each frame, is one step."""
    if choice.age and samples.stamps is None:
        table.notes.append(REVERSED)
        samples.x, samples.labels = samples.x[::-1], [each[::-1] for each in samples.labels]
    if samples.stamps is None and not samples.labels:
        return {"x": samples.x, "dt": dt, "time_unit": unit}
    if samples.stamps is not None:
        _drop_untimed(table, samples)
        if any(np.any(part != np.rint(part)) for part in chunks(samples.stamps)):
            refuse(table.columns, f"{label(table.columns, *choice.times)} does not count frames")
        _split_runs(table, choice, samples)
    timed = _on_every_frame(choice, samples, dt) or _as_tracks(table, choice, samples, None)
    if timed["t"] is None and timed["dt"] != 1:
        table.notes.append(f"The samples are {timed['dt']:g} frames apart.")
    scaled = {
        name: None if dt is None or timed[name] is None else timed[name] * dt
        for name in ("dt", "t")
    }
    return timed | scaled | {"time_unit": unit}


def _on_every_frame(choice: Choice, samples: Samples, dt: float | None) -> Timed | None:
    """One recording that skips no frame needs no copy, however long it is."""
    stamps = samples.stamps
    if stamps is None or samples.labels or choice.age or len(stamps) < 2:
        return None
    stride = float(stamps[1]) - float(stamps[0])
    if stride <= 0 or len(steps_outside(stamps, stride, stride, 0, len(stamps) - 1)):
        return None
    clock = Clock(stride, None, None, stamps=stamps) if dt == 1 else None
    return {"x": samples.x, "dt": stride, "t": None, "clock": clock}


def _on_own_clock(table: Table, choice: Choice, samples: Samples, unit: str | None) -> Timed:
    _drop_untimed(table, samples)
    unit = _interpret(table, choice, samples, unit)
    _split_runs(table, choice, samples)
    if samples.labels:
        return _as_tracks(table, choice, samples, unit)
    if choice.track != "none" and unit != "year" and _are_interleaved(samples):
        raise MixedSeries(
            "its rows take turns between several series at each time; set `track=` to the column "
            "that tells them apart, or to none if they are one"
        )
    clock = resolve_times(samples.stamps, unit=unit, age=choice.age, place=samples.place)
    table.notes += clock.notes
    x = clock.arrange(samples.x, allocate)
    return {"x": x, "dt": clock.dt, "t": clock.t, "time_unit": clock.unit, "clock": clock}


def _on_given_step(table: Table, choice: Choice, samples: Samples) -> Timed:
    """A step overrules that of the file's times, but not their order or their gaps."""
    name, x, stamps = label(table.columns, *choice.times[:1]), samples.x, samples.stamps
    assert stamps is not None
    try:
        timed = _on_own_clock(table, choice, samples, None)
    except InputError as error:
        if samples.labels or isinstance(error, MixedSeries):
            raise
        table.warnings.append(
            f"The times in {name} are out of order, repeated or missing, but the rows were taken "
            "as one step apart."
        )
        some = stamps[:: len(stamps) // 1000 + 1]
        falls = bool(np.sum(some[1:] < some[:-1]) > 3 * np.sum(some[1:] > some[:-1])) != choice.age
        table.notes += [REVERSED] * falls
        return {"x": x[::-1] if falls else x}
    if timed["dt"]:
        own = with_unit(timed["dt"], timed["time_unit"])
        table.notes.append(f"The step given replaces that of {name}, {own}.")
        return timed if stamps.dtype.kind == "M" else timed | {"clock": None}
    table.notes.append(
        f"The times in {name} are uneven, but the rows were taken as one step apart."
    )
    return timed | {"clock": None}


def _as_tracks(table: Table, choice: Choice, samples: Samples, unit: str | None) -> Timed:
    stamps = samples.stamps
    laid = lay_end_to_end(
        samples.x,
        samples.labels,
        -stamps if choice.age and stamps is not None else stamps,
        counts_frames=choice.counts_frames,
        unit=unit,
        place=samples.place,
    )
    table.notes, table.warnings = table.notes + laid.notes, table.warnings + laid.warnings
    timed = {"x": laid.x, "dt": laid.dt, "t": laid.t, "time_unit": laid.unit}
    if len(laid.starts) == 1:
        return timed
    tracks = samples.labels[0][laid.first_rows]
    tracks = tracks if np.any(tracks != np.rint(tracks)) else tracks.astype(np.int64)
    names = tracks if samples.names is None else np.asarray(samples.names)[tracks]
    return timed | {"tracks": names, "starts": laid.starts}


def _interpret(table: Table, choice: Choice, samples: Samples, unit: str | None) -> str | None:
    """Turns the stamps into what their whole column shows them to be, and returns their unit."""
    stamps, column = samples.stamps, table.columns[choice.times[0]]
    assert stamps is not None
    if stamps.dtype.kind == "m":
        mended = _dates.past_midnight(stamps) if not samples.labels else None
        note = "The times of day run past midnight."
    elif stamps.dtype.kind == "M":
        mended = _dates.across_centuries(stamps)
        note = "Years of two digits were read as running through 1968 and 1969."
    else:
        mended = None if choice.age else _dates.compact_dates(stamps)
        if mended is None and not choice.age and counts_days(column):
            mended = _dates.serial_dates(stamps)
        if mended is not None:
            note = f"Times such as {stamps[0]:.14g} were read as dates ({mended[0]})."
        else:
            stated = stated_unit(column)
            scale, unit = units_in(stated, unit), unit or stated
            mended = None if scale == 1 else stamps * np.float64(scale)
            note = f"The times count by the {stated}, and were converted."
    if mended is not None:
        samples.stamps = mended
        table.notes.append(note)
    return unit


def _drop_untimed(table: Table, samples: Samples) -> None:
    stamps = samples.stamps
    if stamps is None or all(np.isfinite(part).all() for part in chunks(stamps)):
        return
    timed = np.isfinite(stamps)
    if not timed.any():
        raise InputError("its column of times is empty")
    untimed = np.flatnonzero(~timed)
    lost = untimed[~np.isnan(samples.x[untimed].reshape(len(untimed), -1)).all(axis=1)]
    if len(lost) > max(3, len(stamps) / 20):
        raise InputError(
            f"{len(lost):,} values have no time, the first at {samples.place(lost[0])}"
        )
    if len(lost):
        first = samples.place(lost[0])
        table.warnings.append(
            f"Values left out for want of a time: {len(lost):,}, the first at {first}."
        )
    samples.keep(timed)


def _split_runs(table: Table, choice: Choice, samples: Samples) -> None:
    """Where the times start again, so does a recording, unless a simulation only went back."""
    stamps = samples.stamps
    if (
        stamps is None
        or samples.labels
        or choice.track == "none"
        or not len(falls := _falls(stamps))
    ):
        return
    shortest = np.diff(falls, prepend=0, append=len(stamps)).min()
    if shortest < 2 or np.any(stamps[falls + 1] > stamps[falls - 1]):  # only a stamp is astray
        return
    if not (table.restarts or choice.counts_frames or np.all(stamps[falls] <= stamps[0])):
        return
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


def _are_interleaved(samples: Samples) -> bool:
    """Whether rows that share a stamp are less alike than those one stamp apart.

    Otherwise such stamps are of a faster clock, and rounded. Years may repeat their seasons.
    """
    assert samples.stamps is not None
    stamps, x = samples.stamps[:10_000], samples.x[:10_000].astype(float)
    sizes = np.diff(np.flatnonzero(stamps[1:] != stamps[:-1]))
    if len(sizes) < 4 or (size := int(np.median(sizes))) < 2:
        return False
    return bool(
        np.nansum(np.abs(x[size:] - x[:-size])) < 0.6 * np.nansum(np.abs(np.diff(x, axis=0)))
    )


def _falls(stamps: NDArray[Any]) -> NDArray[np.intp]:
    """The stamps that are below the one before. None, if most of the first ones are."""
    counts = (
        stamps.view(np.int64)
        if stamps.dtype.kind in "mM"
        else stamps.astype(np.result_type(stamps, np.int8), copy=False)
    )
    found = [np.empty(0, np.intp)]
    for first, steps in step_blocks(counts, 0, len(counts) - 1):
        if steps.min() < 0:
            if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0) + 1:
                return found[0]
            found.append(first + 1 + np.flatnonzero(steps < 0))
    return np.concatenate(found)
