"""The times of samples as the user gave them: dates, ages or plain numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from driftgp._inputs.arrays import is_from_file
from driftgp._inputs.source import Source
from driftgp._times.stamps import elapsed
from driftgp._times.units import units_in

if TYPE_CHECKING:
    from numpy.typing import NDArray


def with_stamps(origin: Source, x: Any, dt: Any) -> Source:
    """The source of x, with the dates or ages of its file, unless a step overrules them."""
    has_own = is_from_file(x) and x.clock is not None and dt is None
    return origin._replace(clock=x.clock) if has_own else origin


def time_at(origin: Source, positions: NDArray[Any]) -> NDArray[Any]:
    """Dates or numbers as the user gave them, or else the time since the first sample."""
    if origin.clock is None:
        *_, step, times = origin.recording
        return np.asarray(positions * step if times is None else times[positions], np.float64)
    stamps = origin.clock.stamp_at(positions)
    if stamps.dtype.kind == "m":
        return elapsed(stamps, np.timedelta64(0, "s"), origin.unit)
    scale = 1 if stamps.dtype.kind == "M" else units_in(origin.clock.unit, origin.unit)
    return stamps if scale == 1 else stamps * scale


def time_text(time: Any) -> str:
    return str(np.datetime_as_string(time, "auto")) if time.dtype.kind == "M" else f"{time:.10g}"
