"""Sample times as they really come, turned into the clock that the core wants."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._times.calendars import CALENDAR_NOTES, find_calendar, skips_weekends, without_weekends
from driftgp._times.clock import REVERSED, Clock, no_indices
from driftgp._times.stamps import as_stamps, count_seconds, elapsed
from driftgp._times.ticks import (
    Indices,
    Ticks,
    find_loose_ticks,
    find_ticks,
    step_blocks,
    steps_outside,
    typical_step,
)
from driftgp._times.units import natural_unit, seconds_in, unit_name, units_in, with_unit

MOST_REPEATS = 0.05  # the share of irregular samples that may be dropped for sharing a stamp
FEWEST_TELLING_STAMPS = 64  # fewer cannot show that a clock is regular but rounded


def resolve_times(
    t: Any,
    *,
    unit: str | None = None,
    age: bool = False,
    place: Callable[[int], str] = "position {}".format,
) -> Clock:
    """Works out the clock behind sample times. Use it as

        clock = resolve_times(t)
        fit(clock.arrange(x), dt=clock.dt, t=clock.t)  # then report clock.unit and clock.notes

    `t` holds numbers, datetime64 or timedelta64 values, pandas times or periods, `datetime`
    objects or ISO dates as text, with or without a time zone, oldest or newest first.

    - Evenly spaced times give a step `dt`, also where the stamps were rounded so that they jitter
      or repeat. Missed ticks become gaps.
    - Calendar months are equal steps, and so are business days: Friday to Monday is one step.
    - Any other times stay irregular. Of samples that share a stamp, the oldest is kept.

    Dates and durations are measured in `unit`, by default the one that suits their step: second,
    minute, hour, day or year. Pass the first clock's unit on to further recordings of one fit.
    For plain numbers, `unit` only names what they count. With `age`, they count backwards.

    Raises InputError for times that are missing or in no order, naming `place(index)`.
    """
    stamps = as_stamps(t)
    dated = stamps.dtype.kind in "mM"
    if len(stamps) < 2:
        raise InputError(f"a recording needs at least 2 times, but there are {len(stamps)}")
    if age and stamps.dtype.kind == "M":
        raise InputError("ages must be numbers, but these times are dates")
    counts = stamps.view(np.int64) if dated else stamps
    falling, shortest, longest = _check_order(stamps, counts, place)
    newest_first = falling != age
    order = slice(None, None, -1 if newest_first else 1)
    counts = -counts[order] if age else np.ascontiguousarray(counts[order])
    notes = [REVERSED] if newest_first else []

    ticks: Ticks | None
    scale = 1.0  # units in one count
    unit = None if unit is None else unit_name(unit)
    if dated:
        seconds = count_seconds(stamps)
        kind = None
        if shortest < longest and (calendar := find_calendar(counts, seconds)):
            counts, ticks, kind = calendar
            seconds = seconds_in(kind)
            notes += CALENDAR_NOTES[kind]
        else:
            ticks = find_ticks(counts, shortest, longest)
        if kind == "business day" and unit in (None, "day"):
            unit = kind
        unit = unit or natural_unit(seconds * (ticks.step if ticks else typical_step(counts)))
        scale = units_in(kind, unit) if kind else seconds / seconds_in(unit)
    else:
        ticks = find_ticks(counts, shortest, longest)
    repeats = _repeats(counts) if shortest == 0 and not ticks else no_indices()
    if len(repeats) > MOST_REPEATS * len(counts):
        ticks = find_loose_ticks(counts)

    def where(sample: int) -> str:
        return place(len(stamps) - 1 - sample if newest_first else sample)

    clock = Clock(None, None, unit, (), stamps[order], newest_first)
    if ticks:
        clock = _regular(clock, counts, ticks, scale)
    else:
        clock = _irregular(clock, counts, scale, repeats, where)
    return replace(clock, notes=(*notes, *_notes(clock, ticks, scale, where)))


def resolve_part(stamps: NDArray[Any], *, unit: str | None) -> Clock:
    """The same for a chunk, or one recording of several: a few stamps are taken as they stand."""
    if not len(stamps):
        return Clock(None, np.empty(0), unit, stamps=stamps)
    few = len(stamps) < FEWEST_TELLING_STAMPS and (stamps[1:] > stamps[:-1]).all()
    if not few or (stamps.dtype.kind == "M" and skips_weekends(stamps)):
        return resolve_times(stamps, unit=unit)
    if stamps.dtype.kind in "mM" and unit is None:
        unit = resolve_times(stamps).unit if len(stamps) > 1 else "second"
    times = elapsed(stamps, stamps[0], unit)
    if stamps.dtype.kind == "M" and unit == "business day":
        times = np.cumsum(without_weekends(np.diff(times, prepend=0)))
    return Clock(None, times, unit, stamps=stamps)


def _check_order(
    stamps: NDArray[Any], counts: NDArray[Any], place: Callable[[int], str]
) -> tuple[bool, float, float]:
    """Whether the stamps fall, and the least and greatest length of a step."""
    with np.errstate(invalid="ignore", over="ignore"):
        blocks = step_blocks(counts, 0, len(counts) - 1)
        extremes = np.array([(steps.min(), steps.max()) for _, steps in blocks])
    low, high = float(extremes.min()), float(extremes.max())
    ordered = np.isfinite(high - low) and (low >= 0 or high <= 0)
    if not ordered or not np.isfinite(stamps[[0, -1]]).all():
        absent = ~np.isfinite(stamps)
        if absent.any():
            k = int(absent.argmax())
            raise InputError(f"the time at {place(k)} is {stamps[k]}; every sample needs a time")
        rises, falls = counts[1:] > counts[:-1], counts[1:] < counts[:-1]
        k = int((falls if rises.sum() >= falls.sum() else rises).argmax()) + 1
        remedy = "sort the samples by time, or split them into separate recordings"
        if stamps.dtype.kind == "M":
            back = abs(int(counts[k]) - int(counts[k - 1])) * count_seconds(stamps)
            if back <= 3600:
                remedy += "; if daylight saving ended here, give the times in UTC or with offsets"
        raise InputError(
            f"the times are not in order: {stamps[k]} at {place(k)} follows {stamps[k - 1]}; "
            + remedy
        )
    if low == high == 0:
        raise InputError(f"all times are equal to {stamps[0]}; give the step instead")
    return (True, -high, -low) if low < 0 else (False, low, high)


def _regular(clock: Clock, counts: NDArray[Any], ticks: Ticks, scale: float) -> Clock:
    lengths = (counts[ticks.gaps + 1] - counts[ticks.gaps]) / ticks.step
    missed = np.maximum(np.rint(lengths) - 1, 1)
    if missed.sum() > len(counts):  # long pauses are shortened, so as to cost no memory
        missed = np.minimum(missed, len(counts) // len(missed))
    return replace(
        clock,
        dt=float(f"{ticks.step * scale:.15g}") if scale != 1 else ticks.step,
        dropped=ticks.repeats + 1,
        gaps=ticks.gaps + 1,
        missed=missed.astype(np.intp),
    )


def _repeats(counts: NDArray[Any]) -> Indices:
    """The samples that have the stamp of the one before."""
    least = 1 if counts.dtype.kind == "i" else float(np.finfo(counts.dtype).tiny)
    return steps_outside(counts, least, np.inf, 0, len(counts) - 1) + 1


def _irregular(
    clock: Clock, counts: NDArray[Any], scale: float, dropped: Indices, where: Callable[[int], str]
) -> Clock:
    if len(dropped):
        if len(dropped) > MOST_REPEATS * len(counts):
            raise InputError(
                f"{len(dropped):,} of {len(counts):,} times repeat the one before, first "
                f"{clock.stamps[dropped[0]]} at {where(int(dropped[0]))}, and no regular clock "
                "explains them; give the step instead, or split interleaved recordings"
            )
        counts = np.delete(counts, dropped)
    exact_as_float = counts.dtype.kind == "f" or max(-int(counts[0]), int(counts[-1])) < 2**53
    if clock.stamps.dtype.kind not in "mM" and exact_as_float:
        times = counts.astype(np.float64, copy=False)
    else:
        times = np.subtract(counts, counts[0], out=np.empty(len(counts)))
        times *= scale
    return replace(clock, t=times, dropped=dropped)


def _notes(
    clock: Clock, ticks: Ticks | None, scale: float, where: Callable[[int], str]
) -> list[str]:
    notes = []
    if ticks and ticks.jitter and clock.dt:
        notes.append(
            f"The time stamps look rounded (steps vary by "
            f"{with_unit(float(f'{ticks.jitter * scale:.2g}'), clock.unit)}), and were treated "
            f"as a regular clock with a step of {with_unit(clock.dt, clock.unit)}."
        )
    if len(clock.gaps):
        notes.append(
            f"Gaps in the times: {len(clock.gaps):,}, the first before "
            f"{where(int(clock.gaps[0]))}. No increment crosses one."
        )
    if len(clock.dropped):
        notes.append(
            f"Samples dropped because they repeat a time: {len(clock.dropped):,}, the first at "
            f"{where(int(clock.dropped[0]))}."
        )
    return notes
