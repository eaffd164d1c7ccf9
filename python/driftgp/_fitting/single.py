"""Learns the drift and the diffusion."""

from __future__ import annotations

import warnings
from typing import Any

from driftgp import _core
from driftgp._errors import ModelWarning
from driftgp._inputs.options import (
    Diffusion,
    Matern,
    Method,
    Outliers,
    Scheme,
    model_options,
    sampling_options,
)
from driftgp._inputs.recordings import Given, period_of, prepare
from driftgp._pooling.summary import needs_summary, pool
from driftgp._results.fit import Fit
from driftgp._results.remarks import remarks
from driftgp._support.progress import Progress, ProgressOption


def fit(
    x: Any,
    dt: float | None = None,
    *,
    t: Any = None,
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
) -> Fit:
    """Learns the drift a and the diffusion b of dx = a(x) dt + b(x) dW, with their bands.

    Args:
        x: One recording (any real 1-D array-like, memory map, masked array, pandas Series, Dask
            array or result of `read`), a list of recordings of one system, or a `Summary`.
            NaN is a gap. It is never modified.
        dt: The step between samples. One of `dt` and `t` is needed, unless x carries its times.
        t: The sample times, as numbers or dates; a list of them for a list of recordings.
        force: A known applied force in kT per unit of x, which adds ½b² · force to the drift: a
            number, a value for each sample (NaN is a gap) or a `HarmonicBias`; for a list of
            recordings, one that they share or a list of them. The curves and the answers are those
            of the system without it.
        scheme: "kolmogorov", which holds at any step, or the expansions "euler" and "ito15".
        method: "kf" for euler; "ukf", "ckf", "iplf" or "ipls" (the default) for ito15.
        kernel: The prior of the drift. Whatever it leaves None is learned. Where b varies,
            "kolmogorov" also tries it on the potential, and in a coordinate that makes b level.
        diffusion: A known constant b, or what to learn: "constant" or "function".
        diffusion_kernel: The prior of log b², where b is a function.
        measurement_noise: The standard deviation of the sensor's noise. None estimates it under
            "kolmogorov", and means zero under the other schemes.
        exposure: The share of each step, 0 to 1, over which the sensor averages. None estimates
            the net effect of blur and noise. An estimate of either that is within the reach of
            chance is reported as 0, though its doubt is in the bands.
        lag: Use increments over this many samples. None chooses the shortest lag at which the
            model holds. It means 1 for irregular steps, where b spans over three decades, and under
            the other schemes.
        period: x is an angle or a phase, taken modulo this.
        missing: A value that marks a gap.
        outliers: Whether to "drop" or "keep" isolated values far outside the data's range, and
            the runs of equal values from a frozen sensor.
        time_unit: What to measure dates in, such as "day"; for plain numbers, only their name.
        threads: None uses every processor granted. The result is the same for any number.
        progress: None shows a bar for long work in a terminal or notebook, True anywhere and False
            never. A function is called with the finished share of the current stage.

    Raises:
        InputError: The input is bad; the message names the cause.

    Warns:
        ModelWarning: The data contradicts the model, or cannot determine it. The fit is the best
            that there is.
    """
    options = model_options(locals())
    period = period_of(x, period)
    sampling = sampling_options(lag, missing, period)
    with Progress("fit", progress) as report:
        if needs_summary(x):
            pooled = pool(Given(x, dt, t, force), time_unit, sampling, threads, report)
            unit, notes, missing = pooled.time_unit, pooled._notes, pooled.missing
            native = _core.fit_summary(pooled._native, options, threads, report)
        else:
            recordings, unit, notes = prepare(x, dt, t, time_unit, missing, force, period)
            native = _core.fit(recordings, options, sampling, threads, report)
    if concerns := remarks(native.warnings()):
        warnings.warn("\n".join(concerns), ModelWarning, stacklevel=2)
    return Fit(native, unit, notes, missing)
