"""The simulator that the other tests trust, against the laws of its models."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from models import MODELS, central_points, random_times

STATIONARY = [name for name, model in MODELS.items() if not model.duration]


def assert_mean_is(values, want):
    """To four standard errors, taken from batches because the values are correlated."""
    batches = np.mean(values.reshape(40, -1), axis=1)
    assert abs(batches.mean() - want) < 4 * batches.std(ddof=1) / np.sqrt(40)


@pytest.mark.parametrize("name", STATIONARY)
def test_paths_follow_the_stationary_law(name):
    model = MODELS[name]
    grid = np.sinh(np.linspace(*np.arcsinh(model.limits), 100_001))
    x, widths = (grid[1:] + grid[:-1]) / 2, np.diff(grid)
    exponent = np.cumsum(2 * model.drift(x) / model.diffusion(x) ** 2 * widths)
    cumulative = np.cumsum(np.exp(exponent - exponent.max()) / model.diffusion(x) ** 2 * widths)

    path = model.simulate(100_000, 2 * model.dt)
    for level in (0.05, 0.3, 0.7, 0.95):
        assert_mean_is(path < np.interp(level * cumulative[-1], cumulative, grid[1:]), level)


@pytest.mark.parametrize("name", MODELS)
def test_short_irregular_steps_have_the_variance_of_the_diffusion(name):
    model, t = MODELS[name], random_times(40_001, 1e-5, 1e-4)
    x, dt = model.simulate_at(t), np.diff(t)
    residual = np.diff(x) - model.drift(x[:-1]) * dt
    assert_mean_is(residual**2 / (model.diffusion(x[:-1]) ** 2 * dt), 1)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("name", "rate", "mean"), [("ou", 1, 0), ("cir", 2, 1)])
def test_linear_drifts_relax_at_their_rate(name, rate, mean, exact):
    model = MODELS[name] if exact else replace(MODELS[name], exact=None)
    t = random_times(100_001)
    x = model.simulate_at(t) - mean
    assert_mean_is((x[1:] - np.exp(-rate * np.diff(t)) * x[:-1]) * x[:-1], 0)


def test_a_seed_fixes_the_path_under_the_noise():
    model = MODELS["sine"]
    clean = model.simulate(10_000, seed=3)
    assert_array_equal(clean, model.simulate(10_000, seed=3))
    assert np.std(model.simulate(10_000, seed=3, noise=0.1) - clean) == pytest.approx(0.1, 0.03)
    assert np.std(model.simulate(10_000, seed=4) - clean) > 0.5


def test_gbm_spans_about_two_decades():
    paths = (MODELS["gbm"].simulate(1000, seed=seed) for seed in range(100))
    assert np.mean([np.ptp(np.log10(x)) for x in paths]) == pytest.approx(2, abs=0.2)


def test_a_path_that_leaves_the_tables_is_refused():
    with pytest.raises(ValueError, match="left the limits"):
        MODELS["benes"].simulate(1000, dt=0.1)


def test_central_points_skip_gaps_and_tails():
    xs = central_points(np.append(np.arange(1001.0), np.nan))
    assert (xs[0], xs[-1]) == (5, 995)
