"""The picture of a diagnosis."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from driftgp._results.diagnosis import Comparison
from driftgp._results.plotting import Panels, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from driftgp._results.diagnosis import Diagnosis, ResidualChecks, Verdict

_MODEL, _DATA = "C0", "C3"
_RESIDUAL_PANELS = 4


def plot_diagnosis(diagnosis: Diagnosis, axes: Panels | None) -> Panels:
    if axes is not None and np.array(axes, dtype=object).size == _RESIDUAL_PANELS:
        return plot_residuals(diagnosis, axes)
    axes = density, crossings, horizons, correlation, tails, periods = panels(axes, 2, 3)
    _compare(density, diagnosis.density, "x", "density", floor=0)
    density.locator_params("x", nbins=4)
    _draw_crossings(crossings, diagnosis)
    _entitle(density, "landscape", diagnosis.landscape)
    _entitle(crossings, "time scale", diagnosis.time_scale)
    _entitle(horizons, "forecasts", diagnosis.forecasts)
    plot_residuals(diagnosis, [correlation, horizons, tails, periods])
    return axes


def plot_residuals(diagnosis: ResidualChecks, axes: Panels | None) -> Panels:
    axes = correlation, horizons, tails, periods = panels(axes, 2, 2)
    _compare(correlation, diagnosis.autocorrelation, "lag (samples)", "residual autocorrelation")
    _compare(horizons, diagnosis.horizons, "horizon (samples)", "squared error, relative to 1 step")
    rarest = 0.5 / max(diagnosis.increments, 1)
    _compare(tails, diagnosis.tails, "standard deviations", "share of residuals beyond", rarest / 2)
    _compare(periods, diagnosis.periods, "sample", "residual mean (low) and size (high)")
    _compare(periods, diagnosis.noise, "sample", periods.get_ylabel())
    periods.locator_params("x", nbins=4)
    for panel in (correlation, horizons):
        if panel.lines[0].get_xydata().size:  # type: ignore[union-attr]
            panel.set_xscale("log", base=2)
            panel.xaxis.set_major_formatter("{x:g}")
    tails.set_ylim(rarest, 1)
    tails.set_yscale("log")
    correlation.legend(fontsize="small", frameon=False)
    return axes


def _entitle(panel: Axes, subject: str, verdict: Verdict) -> None:
    panel.set_title(f"{subject}: {verdict.trust}", fontsize="medium")


def _draw_crossings(panel: Axes, diagnosis: Diagnosis) -> None:
    pairs = diagnosis.crossings
    counts = np.reshape(pairs, (-1, 5)).T[2:]
    _compare(
        panel, Comparison(np.arange(len(pairs), dtype=float), *counts), "levels", "crossings", 0
    )
    panel.set_xticks(range(len(pairs)), [f"{pair.low:.4g}\n{pair.high:.4g}" for pair in pairs])
    panel.margins(x=0.15)
    panel.set_yscale("symlog", linthresh=1, subs=(2, 5))
    panel.set_ylim(counts[:2].min() // 2 if pairs else 0, 2 * counts[:2].max(initial=1))
    panel.yaxis.set_major_formatter("{x:g}")
    if pairs and counts[:2].max() < 100 * max(counts[:2].min(), 1):
        panel.yaxis.set_minor_formatter("{x:g}")


def _compare(
    panel: Axes, comparison: Comparison, across: str, up: str, floor: float = -np.inf
) -> None:
    at, observed, expected, error = comparison
    expected, low, high = np.maximum(expected + np.outer([0, -2, 2], error), floor)
    panel.fill_between(at, low, high, color=_MODEL, alpha=0.25, lw=0)
    panel.plot(at, expected, color=_MODEL, label="model ± 2 errors")
    panel.plot(at, np.maximum(observed, floor), "o", color=_DATA, ms=4, label="recording")
    panel.set(xlabel=across, ylabel=up)
