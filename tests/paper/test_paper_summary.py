"""The paper's schemes on the cells of a Summary, against the same fit on sorted samples."""

import numpy as np
import pytest

import driftgp
from driftgp import Matern
from models import MODELS, random_times
from paper_cases import distance, double_well, fit, probes

N = 100_000
TIMES = random_times(N, 0.002, 0.03, seed=1)
JITTERED = random_times(N, 0.001, 0.005, seed=1)
CASES = {
    "smooth": (double_well(N, 0.01), {"dt": 0.01}),
    "short": (double_well(300, 0.1), {"dt": 0.1}),
    "heavy tails": (MODELS["heavy_tails"].simulate(N, 0.01, seed=1), {"dt": 0.01}),
    "trend": (double_well(N, 0.01) + np.linspace(0, 30, N), {"dt": 0.01}),
    "rounded": (np.round(double_well(N, 0.01), 2), {"dt": 0.01}),
    "irregular": (MODELS["double_well"].simulate_at(TIMES, seed=1), {"t": TIMES}),
    "jittered": (MODELS["double_well"].simulate_at(JITTERED, seed=1), {"t": JITTERED}),
    "lag": (double_well(N, 0.01), {"dt": 0.01, "lag": 3}),
}


@pytest.mark.parametrize("method", ["kf", "ipls"])
@pytest.mark.parametrize("case", CASES)
def test_lies_within_a_fiftieth_of_a_standard_deviation(case, method):
    x, sampling = CASES[case]
    exact = fit(x, method=method, **sampling)
    pooled = fit(driftgp.summarize(x, **sampling), method=method)
    assert distance(exact, pooled, probes(x, 500)) < 0.02
    assert pooled.report.increments == exact.report.increments
    assert (pooled.support, pooled.lag) == (exact.support, exact.lag)
    assert pooled.step == pytest.approx(exact.step)
    slack = 0.5 if "dt" in sampling else 20  # The cells hold Σ Δ, but not Σ log Δ.
    assert pooled.log_likelihood == pytest.approx(exact.log_likelihood, abs=slack)


@pytest.mark.parametrize("diffusion", ["constant", "function"])
def test_learns_the_same_values(diffusion):
    x = MODELS["multiplicative"].simulate(8000, 0.02, seed=1)
    exact = fit(x, 0.02, kernel=None, diffusion=diffusion)
    pooled = fit(driftgp.summarize(x, 0.02), kernel=None, diffusion=diffusion)
    assert distance(exact, pooled, probes(x)) < 0.02
    assert pooled.diffusion(0.5) == pytest.approx(exact.diffusion(0.5), rel=1e-3)


@pytest.mark.parametrize("kernel", [Matern(0.5, 1.2, 3.0), Matern(2.5, 0.002, 3.0)])
def test_says_where_the_cells_are_too_coarse(kernel):
    x = CASES["smooth"][0]
    with pytest.warns(driftgp.ModelWarning, match="too coarse"):
        pooled = fit(driftgp.summarize(x, 0.01), kernel=kernel)
    assert distance(fit(x, 0.01, kernel=kernel), pooled, probes(x, 2000)) > 0.02


def test_says_where_the_classes_of_steps_are_too_coarse():
    t = random_times(50_000, 0.02, 0.3, seed=1)
    x = MODELS["double_well"].simulate_at(t, seed=1)
    with pytest.warns(driftgp.ModelWarning, match="too coarse"):
        pooled = fit(driftgp.summarize(x, t=t), method="ipls")
    assert distance(fit(x, t=t, method="ipls"), pooled, probes(x)) > 0.02


def test_cells_of_tied_values_are_exact_for_any_kernel():
    x, kernel = np.round(double_well(N, 0.01), 1), Matern(0.5, 0.01, 3.0)
    pooled = fit(driftgp.summarize(x, 0.01), kernel=kernel)
    assert distance(fit(x, 0.01, kernel=kernel), pooled, probes(x)) < 1e-6


@pytest.mark.parametrize("method", ["ukf", "ckf", "iplf"])
def test_the_sequential_filters_are_refused(method):
    with pytest.raises(driftgp.InputError, match=f"{method} visits the samples one by one"):
        fit(driftgp.summarize(double_well(300, 0.1), 0.1), method=method)
