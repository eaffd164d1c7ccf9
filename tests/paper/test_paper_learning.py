"""Kernel values and a constant b, by maximum marginal likelihood."""

from dataclasses import replace

import numpy as np
import pytest

from driftgp import Matern, reference
from models import MODELS, central_points, coverage
from paper_cases import NUS, distance, double_well, fit, prior, probes

NUDGES = [0.97, 1.03]


def learn(x, dt, method="kf", kernel=None, **options):
    return fit(x, dt, method, kernel=kernel, **{"diffusion": "constant", **options})


def neighbours(found):
    kernel, b = found.kernel, found.diffusion(0.0)
    for nudge in NUDGES:
        yield replace(kernel, lengthscale=kernel.lengthscale * nudge), b
        yield replace(kernel, sigma=kernel.sigma * nudge), b
        yield kernel, b * nudge


@pytest.mark.parametrize("nu", NUS)
def test_learned_values_maximise_the_likelihood_of_the_batch_gp(nu):
    x = double_well(600, 0.1)
    found, data = learn(x, 0.1, kernel=Matern(nu)), reference.increments(x, 0.1)

    def likelihood(kernel, b):
        return reference.batch_gp(data, prior(kernel), b, []).log_likelihood

    assert found.kernel.nu == nu
    assert found.log_likelihood == pytest.approx(likelihood(found.kernel, found.diffusion(0.0)))
    assert all(likelihood(*values) < found.log_likelihood for values in neighbours(found))


@pytest.mark.parametrize(
    ("method", "n"),
    [("ukf", 3000), ("iplf", 1500), ("ipls", 3000), ("kf", 60_000), ("ipls", 60_000)],
)
def test_learned_values_maximise_the_method_s_own_likelihood(method, n):
    x = double_well(n, 0.02)
    found = learn(x, 0.02, method)
    for kernel, b in neighbours(found):
        other = fit(x, 0.02, method, kernel=kernel, diffusion=b)
        assert other.log_likelihood < found.log_likelihood + 1e-3


def test_given_values_stay():
    x = double_well(2000, 0.02)
    assert learn(x, 0.02, kernel=Matern(1.5, lengthscale=0.7)).kernel.lengthscale == 0.7
    assert learn(x, 0.02, kernel=Matern(1.5, sigma=4.0)).kernel.sigma == 4.0
    assert learn(x, 0.02, diffusion=1.25).diffusion(0.0) == pytest.approx(1.25, rel=1e-14)


@pytest.mark.parametrize(("n", "lag"), [(2000, 1), (50_000, 1), (8000, 4)])
def test_the_band_of_b_is_that_of_a_sample_variance(n, lag):
    found = learn(double_well(n, 0.001), 0.001, lag=lag)
    b, std = found.diffusion(0.0), found.diffusion.std(0.0)
    assert std / b == pytest.approx(np.sqrt(lag / (2 * n)), rel=0.05)
    assert abs(b - 1) < 3 * std


@pytest.mark.parametrize("name", ["double_well", "sine", "ou", "random_walk"])
def test_bands_cover_the_true_drift(name):
    model, shares = MODELS[name], []
    for seed in range(10):
        x = model.simulate(8000, 0.01, seed=seed)
        shares.append(coverage(learn(x, 0.01).drift, model.drift, central_points(x)))
    assert np.mean(shares) > 0.85


def test_no_drift_in_the_data_is_not_certainty_of_none():
    x = np.cumsum(np.random.default_rng(1).standard_normal(5000))
    x -= np.linspace(0, x[-1], len(x))
    assert learn(x, 1.0).drift.std(np.median(x)) > 0.5 / np.sqrt(len(x))


@pytest.mark.parametrize("method", ["kf", "ipls"])
@pytest.mark.parametrize(("x_unit", "t_unit"), [(1e-30, 1e20), (1e40, 1e-3)])
def test_results_follow_the_units(method, x_unit, t_unit):
    x = double_well(1000, 0.05)
    plain, xs = learn(x, 0.05, method), probes(x)
    scaled = learn((x + 7) * x_unit, 0.05 * t_unit, method)
    drift = scaled.drift((xs + 7) * x_unit) * t_unit / x_unit
    assert np.max(np.abs(drift - plain.drift(xs)) / plain.drift.std(xs)) < 1e-5
    assert scaled.diffusion(0.0) * t_unit**0.5 / x_unit == pytest.approx(plain.diffusion(0.0))


def test_learning_on_the_summary_finds_the_same_fit_as_on_the_samples():
    """10,000 increments are the most that are learned from one by one."""
    x = double_well(10_002, 0.02)
    assert distance(learn(x[:-1], 0.02), learn(x, 0.02), probes(x)) < 0.05


@pytest.mark.parametrize("method", ["kf", "ipls"])
@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
def test_a_path_without_noise_gives_its_drift(method):
    x, xs = np.exp(-0.001 * np.arange(2000)), np.linspace(0.2, 0.9, 8)
    found = learn(x, 0.001, method)
    assert found.drift(xs) == pytest.approx(-xs, rel=1e-3)
    assert found.diffusion(0.5) < 1e-4
