"""Sliding windows: how the restoring rate and the diffusion change over time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._fitting.many import as_result, warn_about
from driftgp._inputs.options import ModelOptions, model_options, sampling_options
from driftgp._inputs.recordings import Source, is_from_file, is_several, source
from driftgp._results.display import INDICATORS, band_names
from driftgp._results.windows import Windows
from driftgp._support.progress import Progress, ProgressOption
from driftgp._times.stamps import elapsed
from driftgp._times.units import units_in

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack


def fit_windows(
    x: Any,
    dt: float | None = None,
    window: int | None = None,
    step: int | None = None,
    *,
    t: Any = None,
    level: float = 0.95,
    lag: int | None = None,
    period: float | None = None,
    missing: float | None = None,
    time_unit: str | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
    **model: Unpack[ModelOptions],
) -> Windows:
    """Fits each stretch of `window` samples, one every `step` (by default a quarter of a window).

    A restoring rate that falls towards zero is the early warning of a tipping point. The other
    arguments are those of `fit`, and windows that cannot be fitted are treated as in `fit_many`.
    """
    if window is None:
        raise InputError("give the length of a window in samples, as window=")
    if is_several(x):
        raise InputError("fit_windows takes one recording, not a list of them")
    if step is None:
        step = max(window // 4, 1) if isinstance(window, int | np.integer) else 1
    origin = source(x, dt, t, time_unit, missing)
    if is_from_file(x) and x.clock is not None and dt is None:
        origin = origin._replace(clock=x.clock)  # for its dates or ages
    windowing = {"window": window, "step": step, "level": level}
    options, sampling = model_options(**model), sampling_options(lag, missing, period)
    with Progress("fit_windows", progress) as report:
        rows = _core.fit_windows(origin.recording, windowing, options, sampling, threads, report)

    outcomes, starts, *indicators = zip(*rows, strict=True)
    start = np.array(starts)
    columns = {"start": start, "stop": start + int(window)}
    columns["time"] = _time_at(origin, start + int(window) // 2)
    names = ["mean", "trend", *(column for name in INDICATORS for column in band_names(name))]
    columns |= zip(names, map(np.array, indicators), strict=True)
    fits = [as_result(outcome, origin, missing) for outcome in outcomes]
    warn_about(fits, "window")
    return Windows(fits, columns, level, origin.unit, origin.notes)


def _time_at(origin: Source, positions: NDArray[Any]) -> NDArray[Any]:
    """Dates or numbers as the user gave them, or else the time since the first sample."""
    if origin.clock is None:
        return np.asarray(positions * origin.recording[2], np.float64)
    stamps = origin.clock.stamp_at(positions)
    if stamps.dtype.kind == "m":
        return elapsed(stamps, np.timedelta64(0, "s"), origin.unit)
    scale = 1 if stamps.dtype.kind == "M" else units_in(origin.clock.unit, origin.unit)
    return stamps if scale == 1 else stamps * scale
