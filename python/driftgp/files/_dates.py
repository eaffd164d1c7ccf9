"""Dates whose meaning only a whole column shows: 01/02/2024, and dates written as numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._support.pages import chunks


def date_order(both: NDArray[np.datetime64], example: str) -> int:
    """Which is right of two columns that read dates such as 01/02/2024 day and month first.

    It is the only one that fits every date, or the only one that spaces them evenly, as with the
    first of each month.
    """
    lost = np.isnat(both)
    days = [np.concatenate([np.unique(part.astype("M8[D]")) for part in chunks(c)]) for c in both.T]
    days = [np.unique(each[~np.isnat(each)]) for each in days]
    possible = [k for k in (0, 1) if not np.any(lost[:, k] > lost[:, 1 - k])]
    if not possible:
        raise InputError(
            "the dates fit neither day/month/year nor month/day/year throughout: see "
            f"{days[0].max()} as dmy and {days[1].max()} as mdy"
        )
    possible = [k for k in possible if _evenly_spaced(days[k])] or possible
    if len(possible) == 2 and len(np.unique(np.diff(dates := both[~lost[:, 0]]))) > 1:
        dmy, mdy = dates[np.argmax(dates[:, 0] != dates[:, 1])].astype("M8[D]")
        raise InputError(
            f"its dates are written as {example} is, so one may be {dmy} or {mdy}, and no other "
            "date settles it; set `date_order=` to dmy or mdy"
        )
    return possible[0]


def compact_dates(numbers: NDArray[Any]) -> NDArray[np.datetime64] | None:
    """Numbers from 202401 to 20240131235959 as dates, if all are such and the last field wraps."""
    if numbers[0] < 1500_01:  # spares most clocks a pass
        return None
    low, high = float(numbers.min()), float(numbers.max())
    fields = next((n for n in range(1, 6) if 1500 * 100**n <= low <= high < 2201 * 100**n), 0)
    if not fields or low // 100 == high // 100:
        return None
    limits = (12, 31, 24, 59, 59)[:fields]

    def field(values: NDArray[Any], k: int) -> Any:
        return values.astype(np.int64) // 100 ** (fields - 1 - k) % 100

    for part in chunks(numbers):
        if np.any(part % 1) or any(field(part, k).max() > most for k, most in enumerate(limits)):
            return None
    dates = dates_from_parts([numbers // 100**fields, *(field(numbers, k) for k in range(fields))])
    return dates.astype("M8[s]" if fields > 2 else "M8[D]") if np.isfinite(dates).all() else None


def serial_dates(numbers: NDArray[Any]) -> NDArray[np.datetime64] | None:
    """Days as spreadsheets count them as dates, if they lie between 1927 and 2119."""
    if numbers.min() < 10_000 or numbers.max() > 80_000:
        return None
    milliseconds = np.rint(numbers * np.float64(86_400_000)).astype("m8[ms]")
    dates: NDArray[np.datetime64] = np.datetime64("1899-12-30") + milliseconds
    return dates


def dates_from_parts(parts: Sequence[NDArray[Any]]) -> NDArray[np.datetime64]:
    """Dates from columns of year and month, and any of day, hour, minute and second, or NaT."""
    known = (np.abs(parts) < 1e5).all(axis=0)
    year, month, *rest = (np.where(known, part, np.float64(0)) for part in parts)
    months = (12 * (year - 1970) + month - 1).astype("m8[M]") + np.datetime64("1970-01")
    days = months + (rest[0] - 1 if rest else np.zeros(1)).astype("m8[D]")
    seconds = sum(part * size for part, size in zip(rest[1:], (3600.0, 60.0, 1.0), strict=False))
    dates: NDArray[np.datetime64] = days + np.rint(1e6 * seconds).astype("m8[us]")
    dates[(month < 1) | (month > 12) | (days.astype("M8[M]") != months)] = np.datetime64(
        "NaT", "us"
    )
    return dates


def past_midnight(clock: NDArray[Any], labels: Sequence[NDArray[Any]]) -> NDArray[Any] | None:
    """Times of day as the time since the first midnight, if they run through another."""
    day = np.timedelta64(24, "h")
    steps = np.diff(clock, prepend=clock[0])
    if steps.min() >= 0 * day or steps.max() <= 0 * day:
        return None
    turns = np.cumsum((steps < -day * 3 // 4).astype(int) - (steps > day * 3 // 4))
    mended: NDArray[Any] = clock + turns * day
    if not turns.any() or clock.max() > day:
        return None
    if labels:  # rows in no order say nothing of the days
        order = np.lexsort(labels)
        same = np.all([np.diff(each[order]) == 0 for each in labels], axis=0)
        if np.any(same & (np.diff(mended[order]) < 0 * day)):
            return None
    return mended


def across_centuries(dates: NDArray[Any]) -> NDArray[Any] | None:
    """Years of two digits are read as 1969 to 2068. Mends dates that run from 1968 into 1969."""
    century = np.timedelta64(36_525, "D")
    some = np.append(dates[:: len(dates) // 1000 + 1], dates[-1])
    if len(dates) < 3 or np.abs(np.diff(some)).max() < 0.9 * century:
        return None
    steps = np.diff(dates)
    k = int(np.abs(steps).argmax())
    if sorted(dates[k : k + 2].astype("M8[Y]").astype(int) + 1970) != [1969, 2068]:
        return None
    early = (np.arange(len(dates)) <= k) == (dates[k] > dates[k + 1])
    mended: NDArray[Any] = dates - early * century
    return mended


def _evenly_spaced(days: NDArray[np.datetime64]) -> bool:
    steps = np.diff(days).astype(np.int64)
    return len(steps) > 1 and bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.12) > 0.95)
