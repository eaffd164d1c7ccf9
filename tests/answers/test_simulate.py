"""Simulated paths against laws known in closed form."""

import math

import numpy as np
import pytest
from scipy import stats

import driftgp
from known import known_fit, stationary_cdf
from models import MODELS


def distance(x, cdf):
    """Kolmogorov's distance between the samples and a law."""
    return stats.kstest(x, cdf).statistic


@pytest.mark.parametrize("dt", [0.05, 1.0, 5.0])
def test_ornstein_uhlenbeck_has_its_exact_transition(dt):
    x = driftgp.simulate(lambda x: -x, 2.0, 200_000, dt, 0.0, seed=1)
    shocks = (x[1:] - np.exp(-dt) * x[:-1]) / np.sqrt(-2 * np.expm1(-2 * dt))
    assert shocks.std() == pytest.approx(1, abs=0.006)
    assert abs(np.corrcoef(shocks, x[:-1])[0, 1]) < 0.008


@pytest.mark.parametrize("name", ["double_well", "sine", "multiplicative", "pearson", "hot_spot"])
def test_coarse_steps_keep_the_stationary_law(name):
    model = MODELS[name]
    x = driftgp.simulate(model.drift, model.diffusion, 150_000, 0.5, model.x0, seed=2)
    assert distance(x, stationary_cdf(model)) < 0.008


@pytest.mark.parametrize(("root", "b"), [(np.sqrt, 0.7), (math.sqrt, 2.4), (lambda x: x**0.5, 2.0)])
def test_a_square_root_keeps_the_path_at_or_above_zero(root, b):
    x = driftgp.simulate(lambda x: 2 * (1 - x), lambda x: b * root(x), 15_000, 0.5, 1.0, seed=3)
    assert x.min() >= 0
    assert distance(x, stats.gamma(4 / b**2, scale=b**2 / 4).cdf) < 0.02


def test_zero_absorbs_where_drift_and_noise_both_vanish():
    x = driftgp.simulate(lambda x: -x, np.sqrt, 500, 0.1, 1.0, seed=0)
    assert not x[np.argmin(x) :].any()


def test_geometric_brownian_motion_stays_accurate_over_many_decades():
    x = driftgp.simulate(lambda x: 0.1 * x, lambda x: x, 5000, 0.1, 1.0, seed=4)
    assert x[-1] < 1e-50
    assert distance(np.diff(np.log(x)), stats.norm(-0.04, np.sqrt(0.1)).cdf) < 0.02


def test_a_jump_in_the_drift_is_resolved():
    x = driftgp.simulate(lambda x: -1.0 if x > 0 else 1.0, 1.0, 60_000, 1.0, 0.0, seed=5)
    assert distance(x, stats.laplace(scale=0.5).cdf) < 0.01


def test_without_noise_it_solves_the_ode():
    t = 0.5 * np.arange(30)
    x = driftgp.simulate(lambda x: x * (1 - x), 0, len(t), 0.5, 0.01)
    np.testing.assert_allclose(x, 1 / (1 + 99 * np.exp(-t)), rtol=0.006)
    sliding = driftgp.simulate(lambda x: -np.sign(x), 0, 5, 0.5, 0.9)
    np.testing.assert_allclose(sliding, [0.9, 0.4, 0, 0, 0], atol=1e-3)


def test_units_only_transform_the_law():
    x = driftgp.simulate(lambda x: -1e4 * (x - 1e-3), 1e-7, 50_000, 1e-4, 1e-3, seed=6)
    assert distance(x, stats.norm(1e-3, 1e-7 / np.sqrt(2e4)).cdf) < 0.01


def test_functions_are_called_far_less_often_than_there_are_samples():
    calls = []
    driftgp.simulate(lambda x: calls.append(x) or -x, 1.0, 300_000, 0.1, 0.0, seed=0)
    assert len(calls) < 10_000


def test_a_seed_fixes_the_path_and_its_beginning():
    long, short, other = (
        driftgp.simulate(np.sin, 1, n, 0.1, 2.0, seed) for n, seed in [(9000, 1), (50, 1), (50, 2)]
    )
    assert long[0] == 2
    np.testing.assert_array_equal(long[:50], short)
    assert not np.isin(other[1:], short).any()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"n": 0}, "n must"),
        ({"n": 10.5}, "n must"),
        ({"dt": -1}, "dt must"),
        ({"x0": np.nan}, "x0 must"),
        ({"drift": "x"}, "drift must be"),
        ({"drift": lambda x: None}, "drift must return"),
        ({"diffusion": lambda x: [x, x]}, "diffusion must return"),
        ({"diffusion": lambda x: math.log(-1)}, "diffusion is not finite at x0"),
        ({"drift": lambda x: -math.sqrt(x)}, "drift is not finite on the way"),
        ({"drift": lambda x: x**3}, "infinity"),
    ],
)
def test_bad_input_is_refused_with_its_cause(changes, cause):
    arguments = {"drift": 0, "diffusion": 1, "n": 1000, "dt": 0.1, "x0": 1.0, "seed": 0}
    with pytest.raises(driftgp.InputError, match=cause):
        driftgp.simulate(**arguments | changes)


def test_an_error_in_a_function_reaches_the_caller():
    with pytest.raises(KeyError):
        driftgp.simulate(lambda x: {}[x], 1, 10, 0.1, 0.0)


@pytest.mark.parametrize("dt", [0.1, 2.0, 1e9])
@pytest.mark.parametrize(("name", "support"), [("multiplicative", (-2, 2)), ("wall", (0, 3))])
def test_a_fit_keeps_its_stationary_law_at_any_step(name, support, dt):
    x = known_fit(MODELS[name], support).simulate(300_000, dt, seed=1)
    assert distance(x, stationary_cdf(MODELS[name])) < (0.02 if dt < 1 else 0.006)


@pytest.mark.parametrize("dt", [0.1, 2.5])
def test_a_fit_keeps_its_transition_law(dt):
    x = known_fit(MODELS["ou"], (-4, 4)).simulate(400_000, dt, seed=2)
    shocks = (x[1:] - np.exp(-dt) * x[:-1]) / np.sqrt(-np.expm1(-2 * dt) / 2)
    assert distance(shocks, "norm") < 0.003
    assert abs(np.corrcoef(shocks, x[:-1])[0, 1]) < 0.006


@pytest.mark.parametrize("x0", [-1e300, 2.1, 50.0])
def test_a_fit_returns_from_outside_its_data(x0):
    fit = known_fit(MODELS["double_well"], (-2, 2))
    x = fit.simulate(200, 0.1, x0, seed=0)
    assert x[0] == x0
    assert np.all((x[1:] >= fit.domain[0]) & (x[1:] <= fit.domain[1]))
    assert abs(x[20:]).max() < 2
