"""The Itô-1.5 methods against the NumPy reference, which spells out the sigma points."""

from functools import cache

import numpy as np
import pytest

import driftgp
from driftgp import Matern, reference
from models import MODELS, random_times
from paper_cases import (
    INSTRUCTION_SETS,
    ITO_METHODS,
    KERNEL,
    assert_equals_truth,
    distance,
    double_well,
    fit,
    instruction_set,
    prior,
    probes,
)

TIMES = random_times(200, 0.02, 0.15, seed=2)
BENES = MODELS["benes"].simulate(100, 0.05, seed=1)
# The path, its clock, the kernel and b.
CASES = {
    "double well": (double_well(300, 0.1), {"dt": 0.1}, KERNEL, 1.0),
    "long step": (double_well(200, 0.2), {"dt": 0.2}, KERNEL, 1.0),
    "smoother": (double_well(200, 0.1), {"dt": 0.1}, Matern(3.5, 1.2, 3.0), 1.0),
    "ties": (np.round(double_well(200, 0.1), 1), {"dt": 0.1}, KERNEL, 1.0),
    "irregular": (MODELS["double_well"].simulate_at(TIMES, seed=2), {"t": TIMES}, KERNEL, 1.0),
    "benes": (BENES, {"dt": 0.05}, Matern(2.5, 1.5, 0.3), 0.01),
}


@cache
def truth(case, method):
    x, clock, kernel, b = CASES[case]
    found = reference.smooth(
        reference.increments(x, **clock), prior(kernel), b, probes(x, 25), method
    )
    assert found.converged
    return found


def check(case, method):
    x, clock, kernel, b = CASES[case]
    found = fit(x, method=method, kernel=kernel, diffusion=b, **clock)
    assert found.report.converged
    assert (found.report.iterations > 1) == method.startswith("ipl")
    # The likelihood of IPLS is not stationary at its fixed point, so it errs to first order.
    assert_equals_truth(
        found, truth(case, method), probes(x, 25), 1e-4 if method == "ipls" else 1e-6
    )


@pytest.mark.parametrize("method", ITO_METHODS)
@pytest.mark.parametrize("case", CASES)
def test_equals_the_reference(case, method):
    check(case, method)


@pytest.mark.parametrize("name", INSTRUCTION_SETS)
@pytest.mark.parametrize("method", ITO_METHODS)
def test_every_instruction_set_equals_the_reference(name, method):
    with instruction_set(name):
        check("smoother", method)
        check("irregular", method)


@pytest.mark.parametrize("method", ["ukf", "ipls"])
def test_a_learned_diffusion_function_enters_the_variance_and_the_ito_term(method):
    x = MODELS["multiplicative"].simulate(500, 0.05, seed=2)
    found = fit(x, 0.05, method, diffusion="function")
    data, xs = reference.increments(x, 0.05), probes(x, 25)
    expected = reference.smooth(data, prior(KERNEL), found.diffusion(data.x), xs, method)
    assert_equals_truth(found, expected, xs, 1e-4)


@pytest.mark.parametrize("method", ITO_METHODS)
def test_beats_euler_on_the_benes_model_with_a_long_step(method):
    model, errors = MODELS["benes"], []
    for seed in range(20):
        x = model.simulate(26, 0.2, seed=seed)
        xs, known = (
            np.linspace(x.min(), x.max()),
            {"kernel": Matern(2.5, 1.5, 0.3), "diffusion": 0.01},
        )
        fits = (fit(x, 0.2, name, outliers="keep", **known) for name in ("kf", method))
        errors.append([np.mean((found.drift(xs) - model.drift(xs)) ** 2) for found in fits])
    euler, ito = np.mean(np.sqrt(errors), axis=0)
    assert ito < 0.75 * euler


def test_the_filters_agree_with_the_smoother_where_the_step_is_short():
    """The sequential filters hand their state on from one task to the next."""
    x = double_well(150_000, 0.001)
    smoothed = fit(x, 0.001, "ipls")
    assert distance(smoothed, fit(x, 0.001, "ukf"), probes(x)) < 0.2


def test_ipls_is_the_default():
    found = driftgp.fit(double_well(300, 0.1), 0.1, scheme="ito15", kernel=KERNEL, diffusion=1.0)
    assert found.method == "ipls"


def test_an_iteration_that_does_not_converge_says_so():
    x = np.random.default_rng(0).standard_normal(300)
    with pytest.warns(driftgp.ModelWarning, match="did not converge"):
        found = fit(x, 1.0, "ipls", kernel=Matern(2.5, 0.1, 3.0), diffusion=0.01)
    assert not found.report.converged
    assert np.isfinite(found.drift(x)).all()


def test_a_diffusion_that_does_not_converge_is_explained():
    x = MODELS["double_well"].simulate(500_000, 0.25)
    with pytest.warns(driftgp.ModelWarning) as caught:
        report = driftgp.fit(x, 0.25, scheme="ito15").report
    assert not report.converged
    assert sum("b(x) did not converge" in str(each.message) for each in caught) == 1
