"""Joins the clocks of a recording's pieces.

Each piece has its times resolved alone: its dates count from its own first, and its weekends or
long pauses may be closed up. So the stamps at its ends are kept beside the times that the core was
given, and the next piece is moved to follow at the true distance.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from driftgp._errors import InputError
from driftgp._times.calendars import CALENDAR_NOTES, without_weekends
from driftgp._times.resolve import FEWEST_TELLING_STAMPS
from driftgp._times.stamps import elapsed
from driftgp._times.units import units_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from driftgp._inputs.source import Source


class End(NamedTuple):
    """The first or the last sample of a piece."""

    stamp: NDArray[Any]
    """As the user gave it, in an array of one."""
    time: float
    """As the core has it."""
    coarse_step: float | None
    """The step of a regular clock whose stamps do not show it: they repeat, or skip weekends."""


def with_times(source: Source) -> Source:
    """Spells out the times of a regular clock, since the next piece's may differ from it."""
    if source.clock is None or source.dt is None:
        return source
    times = np.arange(len(source.values), dtype=np.float64)
    times *= source.dt
    return source._replace(dt=None, t=times)


def is_scattered(source: Source) -> bool:
    """Whether its times are plain floats, enough of them to show that they keep no clock."""
    clock = source.clock
    if clock is None or clock.t is None or clock.notes:
        return False
    return len(clock.t) >= FEWEST_TELLING_STAMPS and clock.stamps.dtype == np.float64


def ends_of(source: Source) -> tuple[End, ...]:
    """The first and last sample of a source `with_times`; none if it has no times."""
    clock, times = source.clock, source.t
    if clock is None or times is None or not len(times):
        return ()
    some = clock.stamps[:1000]
    hidden = (some[1:] == some[:-1]).any() or CALENDAR_NOTES["business day"][0] in clock.notes
    step = clock.dt if hidden else None
    return tuple(End(clock.stamps[[i]], float(times[i]), step) for i in (0, -1))


def shift_to_follow(last: End, first: End, unit: str | None) -> float:
    """What to add to the times of the piece that starts with `first`."""
    kinds = {end.stamp.dtype.kind.replace("i", "f") for end in (last, first)}
    if len(kinds) > 1:
        raise InputError("the times of a recording must be all numbers, durations or dates")
    before, after = last.stamp[0], first.stamp[0]
    pause = float(after - before if kinds == {"f"} else elapsed(first.stamp, before, unit)[0])
    if kinds == {"M"}:
        day = units_in("business day", unit)
        steps = [end.coarse_step or 0 for end in (last, first)]
        if unit == "business day" or np.isclose(steps, day, atol=0).any():
            days = elapsed(first.stamp, before, "day")[0]
            pause = float(without_weekends(np.rint(days) if days > 0.9 else days)) * day
    pause = pause or last.coarse_step or first.coarse_step or 0
    if pause <= 0:
        raise InputError(
            f"times must increase, but the next piece starts at {after} and the last ended at "
            f"{before}; add independent recordings with +"
        )
    return 0.0 if np.isnan(pause) else pause - (first.time - last.time)


def joined(earlier: tuple[End, ...], later: tuple[End, ...], shift: float = 0) -> tuple[End, ...]:
    if not earlier or not later:
        return earlier or later
    return earlier[0], later[-1]._replace(time=later[-1].time + shift)
