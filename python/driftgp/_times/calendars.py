"""Dates that are evenly spaced only by the calendar: months, business days and local days."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._times.stamps import count_seconds
from driftgp._times.ticks import Indices, Ticks, find_ticks, typical_step
from driftgp._times.units import DAY

_MEAN_MONTH = 365.2425 * DAY / 12  # of the Gregorian calendar

CALENDAR_NOTES = {
    "month": ["The dates are calendar months, and were treated as equal steps."],
    "business day": [
        "The dates skip weekends, and were treated as business days: Friday to Monday is one "
        "step, and a year has 261."
    ],
    "day": [],
}


def find_calendar(counts: NDArray[Any], seconds: float) -> tuple[Indices, Ticks, str] | None:
    """Dates as whole months, business days or days: these, their clock and their unit.

    Rounding the time since the first date makes this hold in any time zone.
    """
    if typical_step(counts) * seconds < 0.9 * DAY:
        return None
    since = (counts - counts[0]) * seconds
    candidates = []
    months = np.rint(since / _MEAN_MONTH)
    if np.ptp(since - months * _MEAN_MONTH) <= 7 * DAY and months[-1] > 0:
        candidates.append((months.astype(np.intp), "month"))
    days = np.rint(since / DAY).astype(np.intp)
    if np.ptp(since - days * DAY) <= 3601:  # daylight saving, and a rounding error
        worked = np.bincount(days % 7, minlength=7) > 0
        if days[-1] > 10 and worked.sum() == 5 and np.any(~worked & ~np.roll(worked, 1)):
            business = days // 7 * 5 + np.cumsum(worked)[days % 7]
            candidates.append((business, "business day"))
        candidates.append((days, "day"))
    for whole, kind in candidates:
        steps = np.diff(whole)
        ticks = find_ticks(whole, float(steps.min()), float(steps.max()))
        if ticks and not ticks.jitter and (kind != "business day" or ticks.step == 1):
            return whole, ticks, kind
    return None


def skips_weekends(dates: NDArray[np.datetime64]) -> bool:
    """Whether rising dates are business days. It takes two weekends to show that."""
    counts, seconds = dates.view(np.int64), count_seconds(dates)
    found = (counts[-1] - counts[0]) * seconds > 10 * DAY and find_calendar(counts, seconds)
    return bool(found and found[2] == "business day")


def without_weekends(days: Any) -> Any:
    """Pauses between business days, in business days: Friday to Monday is 1, and a week 5."""
    return days - 2 * np.floor((days + 4.5) / 7)
