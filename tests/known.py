"""Fits whose curves are those of a known model, and exact answers by quadrature."""

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline

import driftgp
from driftgp import _core

BIN_FIELDS = [(name, float) for name in ("low", "high", "x", "count", "time", "drift", "diffusion")]
RATE = np.sqrt(3)  # λ for ν = 3/2 and ℓ = 1


def known_fit(model, support, drift_error=0.0, log_variance_error=0.0, periodic=False):
    """One standard normal z adds z · error to the whole of a and of log b².

    If `periodic`, the support is one turn.
    """
    low, high = support
    pad, period = (0, high - low) if periodic else (0.08 * (high - low), None)
    domain = (low if model.wall else low - pad, high + pad)
    knots, edges = np.linspace(*domain, 400), np.linspace(low, high, 41)

    def posterior(values, link, error):
        return {
            "nu": 1.5,
            "lengthscale": 1.0,
            "sigma": 0.0,
            "warp": {"centre": 0.0, "width": 0.0, "unit": 1.0},
            "link": link,
            "offset": 0.0,
            "offset_std": 0.0,
            "knots": knots,
            "mean": np.column_stack([values, CubicSpline(knots, values)(knots, 1) / RATE]).ravel(),
            "covariance": [],
            "cross": [],
            "period": period,
            "factor": np.tile([error, 0.0], len(knots)),
        }

    bins = np.ones(40, BIN_FIELDS)
    bins["low"], bins["high"], bins["x"] = edges[:-1], edges[1:], (edges[:-1] + edges[1:]) / 2
    template = driftgp.fit(np.sin(np.arange(50.0) ** 2), 1.0, scheme="euler", diffusion=1.0)
    native = _core.Fit(
        template._native.state()
        | {
            "drift": posterior(model.drift(knots), "identity", drift_error),
            "diffusion": posterior(
                2 * np.log(model.diffusion(knots)), "log_variance", log_variance_error
            ),
            "support": {"low": low, "high": high},
            "domain": {"low": domain[0], "high": domain[1]},
            "low_wall": model.wall,
            "bins": bins,
            "period": period,
        }
    )
    return driftgp.Fit(native)


def stationary_density(model, x):
    """p ∝ exp(∫ 2a / b²) / b² on the fine grid x."""
    variance = model.diffusion(x) ** 2
    exponent = cumulative_trapezoid(2 * model.drift(x) / variance, x, initial=0)
    p = np.exp(exponent - exponent.max()) / variance
    return p / abs(cumulative_trapezoid(p, x)[-1])


def stationary_cdf(model):
    grid = np.linspace(max(model.limits[0], -30), min(model.limits[1], 30), 60_001)
    cdf = cumulative_trapezoid(stationary_density(model, grid), grid, initial=0)
    return lambda x: np.interp(x, grid, cdf)


def passage_time(model, start, target, back):
    """T = ∫ 2 P(y) / (b² p(y)) dy from start to target, with P the mass between `back` and y."""
    x = np.linspace(back, target, 100_001)
    p = stationary_density(model, x)
    slowness = 2 * cumulative_trapezoid(p, x, initial=0) / (model.diffusion(x) ** 2 * p)
    times = cumulative_trapezoid(slowness[::-1], x[::-1], initial=0)
    return -np.interp(abs(start - target), abs(x[::-1] - target), times)
