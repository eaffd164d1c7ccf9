"""Time stamps of any type as one array of numbers."""

from __future__ import annotations

import datetime
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._times.units import seconds_in


def as_stamps(t: Any) -> NDArray[Any]:
    """`t` as float32, float64, int64, timedelta64 or datetime64 (in UTC, if it has a zone)."""
    dtype = getattr(t, "dtype", None)
    if getattr(dtype, "tz", None) is not None:  # pandas would make an object of each stamp
        t = getattr(t, "dt", t).tz_convert(None)
    elif type(dtype).__name__ == "PeriodDtype":
        t = getattr(t, "dt", t).to_timestamp()
    if isinstance(t, np.ndarray) and hasattr(t, "mask") and t.mask.any():
        raise InputError(f"t is masked at position {np.argmax(t.mask)}; every sample needs a time")
    try:
        stamps = np.asarray(t)
    except ValueError as error:
        raise InputError("t must be one sequence of times, not several") from error
    if stamps.ndim != 1:
        hint = "; for a step, use dt" if stamps.ndim == 0 else ""
        raise InputError(f"t must be one-dimensional, but has shape {stamps.shape}{hint}")
    if stamps.dtype.kind in "OUT":
        stamps = _from_objects(stamps.tolist())
    kind = stamps.dtype.kind
    if kind in "mM":
        uneven = np.datetime_data(stamps.dtype)[0] in ("Y", "M", "generic")
        return stamps.astype(f"{kind}8[s]") if uneven else stamps
    if kind in "iu":
        return stamps.astype(np.int64, copy=False)
    if kind == "f":
        return stamps if stamps.dtype == np.float32 else stamps.astype(np.float64, copy=False)
    raise InputError(f"t must hold real numbers or dates, not {stamps.dtype}")


def elapsed(t: Any, origin: Any, unit: str | None) -> NDArray[np.float64]:
    """Times as plain numbers, with nothing inferred: for further chunks of a recording.

    Dates count from `origin` (a clock's `stamps[0]`) in `unit`; numbers stay as they are.
    """
    stamps = as_stamps(t)
    if stamps.dtype.kind not in "mM":
        return stamps.astype(np.float64, copy=False)
    since = stamps - origin
    times: NDArray[np.float64] = np.where(np.isnat(since), np.nan, since.view(np.int64))
    return times * (count_seconds(since) / seconds_in(unit or "second"))


def count_seconds(stamps: NDArray[Any]) -> float:
    """The seconds in one count of a datetime64 or timedelta64 array."""
    one = np.ones((), stamps.dtype.str.replace("M8", "m8"))
    return float(one / np.timedelta64(1, "s"))


def _from_objects(items: list[Any]) -> NDArray[Any]:
    if all(isinstance(item, numbers.Real) for item in items):
        return np.array(items, dtype=np.float64)
    if all(isinstance(item, datetime.timedelta) for item in items):
        return _with_nanoseconds(np.array(items, dtype="m8[us]"), items, "nanoseconds")
    moments = [_moment(item, position) for position, item in enumerate(items)]
    zoned = [moment.utcoffset() is not None for moment in moments]
    if any(zoned) and not all(zoned):
        raise InputError(
            f"t mixes times with and without a time zone, first at position "
            f"{zoned.index(not zoned[0])}; give all of them a zone, or none"
        )
    epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc if zoned[0] else None)
    microsecond = datetime.timedelta(microseconds=1)
    stamps = np.array([(moment - epoch) // microsecond for moment in moments]).view("M8[us]")
    return _with_nanoseconds(stamps, items, "nanosecond")


def _with_nanoseconds(stamps: NDArray[Any], items: list[Any], name: str) -> NDArray[Any]:
    """Those of pandas' objects, which Python's own have no room for."""
    rest = np.array([getattr(item, name, 0) for item in items], "m8[ns]")
    return stamps + rest if rest.view(np.int64).any() else stamps


def _moment(item: Any, position: int) -> datetime.datetime:
    if isinstance(item, str):
        try:
            return datetime.datetime.fromisoformat(item.strip().replace("Z", "+00:00"))
        except ValueError:
            pass
    elif isinstance(item, datetime.datetime):
        if item == item:  # pandas.NaT is a datetime
            return item
    elif isinstance(item, datetime.date):
        return datetime.datetime.combine(item, datetime.time())
    raise InputError(
        f"t holds {item!r} at position {position}; times must be all numbers, all durations or "
        "all dates (as text, in the form 2024-01-31 12:00:00)"
    )
