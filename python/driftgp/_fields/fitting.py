"""Learns the drift and the noise of several variables."""

from __future__ import annotations

from typing import Any

from driftgp import _core
from driftgp._errors import InputError
from driftgp._fields.fit import FieldFit
from driftgp._fields.summary import needs_field_summary, summarize_field
from driftgp._fields.tracks import gather_tracks
from driftgp._inputs.arrays import real_array
from driftgp._inputs.options import Outliers
from driftgp._results.answers import warn
from driftgp._support.progress import Progress, ProgressOption


def fit_field(
    x: Any,
    dt: float | None = None,
    *,
    t: Any = None,
    order: int = 1,
    inputs: Any = None,
    period: Any = None,
    lag: int | None = None,
    measurement_noise: Any = None,
    exposure: float | None = None,
    missing: float | None = None,
    outliers: Outliers = "drop",
    time_unit: str | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> FieldFit:
    """Learns a and BBᵀ of dx = a(x, u) dt + B dW, or of dv = a(x, v, u) dt + B dW, with bands.

    Args:
        x: One track, with a row for each sample and a column for each variable (an array, a
            DataFrame, a Dask array or a result of `read`); a list of tracks of one system; or a
            `FieldSummary`. A 1-D array is one variable. NaN is a gap. It is never modified.
        dt: The step between samples. One of `dt` and `t` is needed, unless x carries its times.
        t: The sample times, which must be regular but may have gaps.
        order: 2 if x holds positions of something with inertia. Velocities are not to be given.
        inputs: What drives x but has no equation: samples with a row for each of x, the names of
            columns of x, "time", or a list of these. For a list of tracks, samples are given in
            a list with an entry for each. An input is taken to change evenly between its samples,
            and "time" counts from the start of each track.
        period: For each variable and input, its period if it is an angle, or None. One number is
            the period of every variable.
        lag: Average this many samples into one. None chooses the fewest at which the model holds.
        measurement_noise: The standard deviation of the sensor's noise, or one for each variable.
            None estimates it.
        exposure: The share of each step, 0 to 1, over which the sensor averages. None estimates it.
        missing: A value that marks a gap.
        outliers: As for `fit`.
        time_unit: As for `fit`.
        threads: As for `fit`.
        progress: As for `fit`.

    Raises:
        InputError: The input is bad; the message names the cause.

    Warns:
        ModelWarning: The data contradicts the model, or is too coarse for it.
    """
    noise = real_array([] if measurement_noise is None else measurement_noise, "measurement_noise")
    if noise[0].ndim > 1:
        raise InputError("measurement_noise must be one number, or one for each variable")
    options = {"measurement_noise": noise[0].ravel(), "exposure": exposure}
    reading: dict[str, Any] = {"order": order, "period": period, "lag": lag}
    reading |= {"missing": missing, "outliers": outliers}
    with Progress("fit", progress) as report:
        if needs_field_summary(x):
            reading |= {"time_unit": time_unit, "threads": threads, "progress": progress}
            pooled = summarize_field(x, dt, t=t, inputs=inputs, **reading)
            native = pooled._native.fit(options, threads, report)
            field = FieldFit(native, pooled.time_unit, pooled._names, pooled._notes)
        else:
            tracks = gather_tracks(x, dt, t, inputs, time_unit, missing)
            sampling = tracks.sampling(**reading)
            native = _core.fit_field(tracks.columns, sampling, options, threads, report)
            field = FieldFit(native, tracks.unit, tracks.names, tracks.notes)
    warn(field.report.warnings)
    return field
