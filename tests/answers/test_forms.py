"""Tests of forms, and formulas, against simulations whose curves are known."""

import math
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import driftgp
from driftgp import InputError
from models import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")


@cache
def fitted(name, n=20_000, dt=0.1, seed=3, **options):
    return driftgp.fit(MODELS[name].simulate(n, dt, seed=seed), dt, **options)


def covers(intervals, exact):
    low, high = np.transpose(intervals)
    return bool(np.all((low < exact) & (exact < high)))


@pytest.mark.parametrize(
    ("name", "forms", "exact"),
    [
        ("ou", ("linear", "constant"), [0, -1, 1]),
        ("cir", ("linear", "power"), [2, -2, 0.7, 0.5]),
        ("cir", ([lambda x: 1 - x], [math.sqrt]), [2, 0.7]),
        ("double_well", ("cubic", None), [0, 3, 0, -3]),
        ("gompertz", ((lambda x: x, lambda x: x * np.log(x)), "linear"), [0.405, -0.5, 0, 0.9]),
        ("random_walk", ("zero", "constant"), [1]),
    ],
)
def test_a_true_form_is_accepted_with_its_coefficients(name, forms, exact):
    found = fitted(name).test(*forms, level=0.999)
    assert found.p_value > 0.01
    assert covers(found.intervals, exact)
    np.testing.assert_allclose(found.coefficients, exact, atol=0.2)


@pytest.mark.parametrize(
    ("name", "curve", "form"),
    [
        ("ou", "drift", "zero"),
        ("ou", "drift", "constant"),
        ("double_well", "drift", "quadratic"),
        ("cir", "drift", [lambda x: x]),
        ("cir", "diffusion", "constant"),
        ("hot_spot", "diffusion", "linear"),
        ("ou", "diffusion", "zero"),
    ],
)
def test_a_false_form_is_rejected(name, curve, form):
    assert 0 <= fitted(name).test(**{curve: form}).p_value < 1e-6


def test_one_false_form_rejects_the_pair_and_is_named():
    found = fitted("cir").test("linear", "constant")
    assert max(found.p_value, found.diffusion.p_value) < 1e-6
    assert found.drift.p_value == fitted("cir").test("linear").p_value > 0.01


@pytest.mark.parametrize(("name", "form"), [("cir", "linear"), ("random_walk", "zero")])
def test_p_values_of_a_true_form_spread_evenly(name, form):
    fits = driftgp.fit_many([MODELS[name].simulate(1500, 0.1, seed=k) for k in range(80)], 0.1)
    p_values = [fit.test(form).p_value for fit in fits]
    assert stats.kstest(p_values, "uniform").statistic < 0.25
    assert np.sum(np.less(p_values, 0.05)) <= 8


def test_at_a_fine_step_the_coefficients_are_those_of_least_squares():
    x, dt = MODELS["ou"].simulate(200_000, 0.002, seed=1), 0.002
    line = stats.linregress(x[:-1], np.diff(x) / dt)
    found = driftgp.fit(x, dt).test("linear")
    errors = np.array([line.intercept_stderr, line.stderr])
    assert np.all(abs(found.coefficients - [line.intercept, line.slope]) < 0.2 * errors)
    np.testing.assert_allclose(np.ptp(found.intervals, 1), 2 * 1.96 * errors, rtol=0.1)


def test_units_and_origin_change_only_the_coefficients():
    x = MODELS["double_well"].simulate(20_000, 0.1, seed=3)
    plain, moved = fitted("double_well").test("cubic"), driftgp.fit(1e-3 * x + 50, 7).test("cubic")
    assert moved.p_value == pytest.approx(plain.p_value, rel=0.02)
    assert moved.coefficients[3] == pytest.approx(plain.coefficients[3] * 1e6 / 70, rel=1e-3)
    line = driftgp.fit(1e-3 * MODELS["ou"].simulate(5000, 0.1) + 50, 0.1).formula().drift
    assert line.accepted
    assert -line.coefficients["1"] / line.coefficients["x"] == pytest.approx(50, abs=2e-4)


@pytest.mark.parametrize("diffusion", ["constant", 1.0])
def test_what_is_known_of_b_sharpens_the_drift(diffusion):
    free, held = (fitted("dead_band", 50_000, diffusion=b) for b in ("function", diffusion))
    assert held.test("cubic").p_value < min(1e-3, free.test("cubic").p_value / 10)
    assert fitted("ou", diffusion=diffusion).test("linear").p_value > 0.01


@pytest.mark.parametrize(
    ("name", "drift", "variance"),
    [
        ("double_well", {"x": 3, "x^3": -3}, {"1": 1}),
        ("cir", {"1": 2, "x": -2}, {"x": 0.49}),
        ("multiplicative", {"x": 2, "x^3": -3}, {"1": 0.36, "x^2": 0.36}),
        ("random_walk", {}, {"1": 1}),
    ],
)
def test_the_formula_has_the_true_terms(name, drift, variance):
    formula = fitted(name, 50_000, seed=4).formula(0.999)
    for found, exact in ((formula.drift, drift), (formula.variance, variance)):
        assert found.accepted
        assert [*found.coefficients] == [*exact]
        assert all(low < exact[term] < high for term, _, (low, high) in found.terms)


def test_no_polynomial_fits_a_dead_band():
    assert repr(fitted("dead_band", 100_000).formula()).startswith("a: no sum of terms up to")


def test_an_angle_has_waves_for_terms():
    angle = driftgp.simulate(lambda x: 0.5 - np.sin(2 * x), 1.0, 50_000, 0.05, 0.0, seed=1)
    fit = driftgp.fit(angle % math.tau, 0.05, period=math.tau)
    assert fit.formula().drift.coefficients == pytest.approx({"1": 0.5, "sin(2 x)": -1}, abs=0.1)
    assert fit.test([lambda x: 1, lambda x: np.sin(2 * x)], "constant").p_value > 0.01
    assert fit.test("constant").p_value < 1e-6
    with pytest.raises(InputError, match="functions that have the period"):
        fit.test("linear")


def test_a_saved_fit_gives_the_same_answers(tmp_path):
    fit = fitted("cir")
    fit.save(tmp_path / "fit")
    for other in (driftgp.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert other.formula() == fit.formula()
        assert repr(other.test("linear", "power")) == repr(fit.test("linear", "power"))


def test_a_fit_without_evidence_says_what_to_do():
    old = driftgp.load(Path(__file__).parents[1] / "saved/kolmogorov-2.driftgp")
    for fit in (fitted("ou", 2000, scheme="euler"), old):
        for ask in (fit.formula, lambda fit=fit: fit.test("linear")):
            with pytest.raises(InputError, match="fit the recording again with the default scheme"):
                ask()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "name a form"),
        ({"drift": "quartic"}, "drift must be a list of functions or one of 'zero'"),
        ({"diffusion": 1.0}, "diffusion must be a list of functions"),
        ({"drift": ["linear"]}, "must hold functions of x"),
        ({"drift": [lambda x: "x"]}, "must return a real number"),
        ({"drift": [np.sin, np.log]}, "function 2 of the form is not finite at x = -"),
        ({"drift": [lambda x: x, lambda x: 2 * x]}, "cannot tell the terms"),
        ({"drift": [lambda x: 0]}, "cannot tell the terms"),
        ({"drift": "linear", "level": 95}, "level"),
    ],
)
def test_a_bad_form_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        fitted("ou").test(**arguments)


def test_bursts_do_not_pass_for_a_shape_of_b():
    rng = np.random.default_rng(0)
    paces = np.exp(0.8 * rng.standard_normal((60, 100))).repeat(100, axis=1)
    paths = [MODELS["ou"].simulate_at(np.cumsum(0.01 * p), seed=k) for k, p in enumerate(paces)]
    p_values = [fit.test(diffusion="constant").p_value for fit in driftgp.fit_many(paths, 0.01)]
    assert np.sum(np.less(p_values, 0.05)) <= 7


def test_a_harmonic_of_any_period_is_named_plainly():
    x = driftgp.simulate(lambda x: np.sin(4 * np.pi * x / 5), 1.0, 30_000, 0.02, 0.0, seed=0)
    assert [*driftgp.fit(x, 0.02, period=5).formula().drift.coefficients] == ["sin(4pi x/5)"]
