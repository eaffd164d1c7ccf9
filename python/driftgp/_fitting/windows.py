"""Sliding windows: how the restoring rate and the diffusion change over time."""

from __future__ import annotations

from typing import Any

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._fitting.many import as_result, warn_about
from driftgp._inputs.arrays import is_several
from driftgp._inputs.options import (
    Diffusion,
    Matern,
    Method,
    Outliers,
    Scheme,
    model_options,
    sampling_options,
)
from driftgp._inputs.recordings import period_of
from driftgp._inputs.source import adapt, check_single
from driftgp._results.fits import INDICATOR_COLUMNS
from driftgp._results.remarks import remarks
from driftgp._results.timestamps import time_at, with_stamps
from driftgp._results.windows import Windows
from driftgp._support.progress import Progress, ProgressOption


def fit_windows(
    x: Any,
    dt: float | None = None,
    window: int | None = None,
    step: int | None = None,
    *,
    t: Any = None,
    level: float = 0.95,
    force: Any = None,
    scheme: Scheme = "kolmogorov",
    method: Method | None = None,
    kernel: Matern | None = None,
    diffusion: Diffusion = "function",
    diffusion_kernel: Matern | None = None,
    measurement_noise: float | None = None,
    exposure: float | None = None,
    lag: int | None = None,
    period: float | None = None,
    missing: float | None = None,
    outliers: Outliers = "drop",
    time_unit: str | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Windows:
    """Fits each stretch of `window` samples, one every `step` (by default a quarter of a window).

    A restoring rate that falls towards zero is the early warning of a tipping point. The sensor,
    the lag and the period are learned from the whole recording. The other arguments
    are those of `fit`, and windows that cannot be fitted are treated as in `fit_many`.
    """
    options = model_options(locals())
    if window is None:
        raise InputError("give the length of a window in samples, as window=")
    if is_several(x):
        raise InputError("fit_windows takes one recording, not a list of them")
    if step is None:
        step = max(window // 4, 1) if isinstance(window, int | np.integer) else 1
    check_single(x)
    period = period_of(x, period)
    origin = with_stamps(adapt(x, dt, t, force, time_unit, missing, period), x, dt)
    windowing = {"window": window, "step": step, "level": level}
    sampling = sampling_options(lag, missing, period)
    with Progress("fit_windows", progress) as report:
        rows = _core.fit_windows(origin.recording, windowing, options, sampling, threads, report)

    outcomes, doubts, starts, elapsed, *indicators = zip(*rows, strict=True)
    fits = [as_result(outcome, origin, missing) for outcome in outcomes]
    warn_about(fits, "window")
    start = np.array(starts)
    columns = {"start": start, "stop": start + int(window)}
    columns["time"] = time_at(origin, start + int(window) // 2)
    names = ("mean", "trend", *INDICATOR_COLUMNS, "own_sensor")
    columns |= zip(names, map(np.array, indicators), strict=True)
    columns["doubtful"] = np.isnan(columns["mean"]) | np.array([bool(each) for each in doubts])
    return Windows(
        fits,
        tuple(map(remarks, doubts)),
        columns,
        np.array(elapsed),
        windowing,
        origin.unit,
        origin.notes,
    )
