"""Puts loaded columns on their clock."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._support.pages import chunks
from driftgp._times.clock import REVERSED
from driftgp._times.resolve import resolve_times
from driftgp._times.units import units_in, with_unit
from driftgp.files._choice import Choice, label, refuse
from driftgp.files._dates import (
    across_centuries,
    compact_dates,
    dates_from_parts,
    past_midnight,
    serial_dates,
)
from driftgp.files._headings import counts_days, stated_unit
from driftgp.files._recording import Recording
from driftgp.files._table import Spool, Table, allocate


def assemble(
    table: Table,
    choice: Choice,
    x: NDArray[Any],
    times: list[NDArray[Any]],
    dt: float | None,
    unit: str | None,
) -> Recording:
    """The recording of these values and times, with the step and the unit that the user gave."""
    columns = table.columns
    if all(np.isnan(part).all() for part in chunks(x)):
        refuse(columns, f"{label(columns, choice.value)} has no values")
    name = next(iter(columns[choice.value].names), None)
    notes, bad_lines, warnings = tuple(table.notes), tuple(table.bad_lines), tuple(table.warnings)
    rows = Recording(x, dt, None, unit, notes, name, len(x), bad_lines, warnings)
    if times and len(times[0]) == len(x):
        stamps = _joined(times)
        timed = _on_own_clock if dt is None else _on_given_step
        return timed(rows, stamps, table, choice)
    if times and dt is None:
        refuse(columns, f"there are {len(x):,} values but {len(times[0]):,} times")
    if choice.age:
        rows = _noted(rows, REVERSED, x=x[::-1])
    if dt is None and table.dt is not None:
        dt, unit = table.dt, unit or table.time_unit
        dt *= units_in(table.time_unit, unit)
        rows = _noted(
            rows, f"The file gives the step: {with_unit(dt, unit)}.", dt=dt, time_unit=unit
        )
    return rows


def _joined(times: list[NDArray[Any]]) -> NDArray[Any]:
    if len(times) == 1:
        return times[0]
    return times[0] + times[1] if times[0].dtype.kind == "M" else dates_from_parts(times)


def _noted(recording: Recording, *notes: str, **changes: Any) -> Recording:
    return replace(recording, notes=(*recording.notes, *notes), **changes)


def _doubted(recording: Recording, *warnings: str) -> Recording:
    return replace(recording, warnings=(*recording.warnings, *warnings))


def _on_own_clock(rows: Recording, stamps: NDArray[Any], table: Table, choice: Choice) -> Recording:
    notes: list[str] = []
    losses: list[str] = []
    x, stamps, place = _drop_untimed(rows.x, stamps, table, losses)
    rows = _doubted(rows, *losses)
    unit, column = rows.time_unit, table.columns[choice.times[0]]
    if stamps.dtype.kind in "fiu":
        dates = None if choice.age else compact_dates(stamps)
        if dates is None and not choice.age and counts_days(column):
            dates = serial_dates(stamps)
        if dates is None:
            stated = stated_unit(column)
            if (scale := units_in(stated, unit)) != 1:
                notes.append(f"The times count by the {stated}, and were converted.")
                stamps = stamps * np.float64(scale)
            unit = unit or stated
        else:
            notes.append(f"Times such as {stamps[0]:.14g} were read as dates ({dates[0]}).")
            stamps = dates
    elif stamps.dtype.kind == "m" and (unwrapped := past_midnight(stamps)) is not None:
        notes.append("The times of day run past midnight.")
        stamps = unwrapped
    elif stamps.dtype.kind == "M" and (unwrapped := across_centuries(stamps)) is not None:
        notes.append("Years of two digits were read as running through 1968 and 1969.")
        stamps = unwrapped
    clock = resolve_times(stamps, unit=unit, age=choice.age, place=place)
    changes = {"dt": clock.dt, "t": clock.t, "time_unit": clock.unit, "clock": clock}
    return _noted(rows, *notes, *clock.notes, x=clock.arrange(x, allocate), **changes)


def _on_given_step(
    rows: Recording, stamps: NDArray[Any], table: Table, choice: Choice
) -> Recording:
    """A step overrules that of the file's times, but not their order or their gaps."""
    name = label(table.columns, choice.times[0])
    try:
        timed = _on_own_clock(replace(rows, time_unit=None), stamps, table, choice)
    except InputError:
        timed = None
    if timed and timed.dt:
        own = f"The step given replaces that of {name}, {with_unit(timed.dt, timed.time_unit)}."
        clock = timed.clock if stamps.dtype.kind == "M" else None
        return _noted(timed, own, dt=rows.dt, time_unit=rows.time_unit, clock=clock)
    if timed:
        uneven = f"The times in {name} are uneven, but the rows were taken as one step apart."
        falls = timed.clock is not None and timed.clock.newest_first
        rows = _noted(rows, uneven)
    else:
        some = stamps[:: len(stamps) // 1000 + 1]
        falls = bool(np.sum(some[1:] < some[:-1]) > 3 * np.sum(some[1:] > some[:-1])) != choice.age
        rows = _doubted(
            rows,
            f"The times in {name} are out of order, repeated or missing, but the rows were taken "
            "as one step apart.",
        )
    return _noted(rows, REVERSED, x=rows.x[::-1]) if falls else rows


def _drop_untimed(
    x: NDArray[Any], stamps: NDArray[Any], table: Table, losses: list[str]
) -> tuple[NDArray[Any], NDArray[Any], Callable[[int], str]]:
    """The rows that have a time, and where the user finds each."""
    if all(np.isfinite(part).all() for part in chunks(stamps)):
        return x, stamps, table.place
    timed = np.isfinite(stamps)
    if not timed.any():
        raise InputError("its column of times is empty")
    untimed = np.flatnonzero(~timed)
    lost = untimed[~np.isnan(x[untimed].reshape(len(untimed), -1)).all(axis=1)]
    if len(lost) > max(3, len(x) / 20):
        raise InputError(f"{len(lost):,} values have no time, the first at {table.place(lost[0])}")
    if len(lost):
        losses.append(
            f"Values left out for want of a time: {len(lost):,}, the first at "
            f"{table.place(lost[0])}."
        )
    kept = [Spool(x.dtype), Spool(stamps.dtype)]
    for spool, values in zip(kept, (x, stamps), strict=True):
        for part, keep in zip(chunks(values), chunks(timed), strict=True):
            spool.append(part[keep].ravel())
    x = kept[0].array().reshape(-1, *x.shape[1:])
    return x, kept[1].array(), lambda k: table.place(np.flatnonzero(timed)[k])
