"""Curves against a dense Gaussian process, from posteriors that NumPy works out at a few knots."""

import pickle
from math import factorial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.polynomial import Polynomial
from scipy import stats

import driftgp
from driftgp import _core
from models import MODELS
from paper_cases import NUS

SHAPES = {0.5: [1], 1.5: [1, 1], 2.5: [1, 1, 1 / 3], 3.5: [1, 1, 2 / 5, 1 / 15]}
LENGTH, SIGMA, NOISE = 0.8, 2.0, 0.1
WARP = {"centre": 0.3, "width": 0.7, "unit": 1.5}


def prior(nu, x, y, i=0, j=0):
    """Cov(s_i(x), s_j(y)) for the scaled derivatives s of a Matérn process."""
    shape = Polynomial(SHAPES[nu])
    for _ in range(i + j):
        shape = shape.deriv() - shape
    u = np.sqrt(2 * nu) / LENGTH * np.subtract.outer(x, y)
    return (
        SIGMA**2 * (-1) ** j * np.where(u < 0, -1, 1) ** (i + j) * shape(abs(u)) * np.exp(-abs(u))
    )


class DenseGP:
    """Noisy values of a sine at the knots."""

    def __init__(self, nu, knots):
        self.nu, self.knots = nu, np.asarray(knots, float)
        self.precision = np.linalg.inv(prior(nu, knots, knots) + NOISE**2 * np.eye(len(knots)))

    def mean(self, x, i=0):
        return prior(self.nu, x, self.knots, i) @ self.precision @ np.sin(2 * self.knots)

    def covariance(self, x, i=0, j=0):
        left, right = (prior(self.nu, x, self.knots, order) for order in (i, j))
        return prior(self.nu, x, x, i, j) - left @ self.precision @ right.T

    def state(self, factored=False):
        orders, k = range(int(self.nu + 0.5)), np.arange(len(self.knots))
        joint = np.array([[self.covariance(self.knots, i, j) for j in orders] for i in orders])
        joint = joint.transpose(2, 0, 3, 1)
        arrays = {"covariance": joint[k, :, k], "cross": joint[k[:-1], :, k[1:]], "factor": []}
        if factored:
            values, vectors = np.linalg.eigh(joint.reshape(len(k) * len(orders), -1))
            arrays = {"covariance": [], "cross": [], "factor": vectors * np.sqrt(values.clip(0))}
        arrays["mean"] = np.column_stack([self.mean(self.knots, i) for i in orders])
        return {
            "nu": self.nu,
            "lengthscale": LENGTH,
            "sigma": SIGMA,
            "warp": {"centre": 0.0, "width": 0.0, "unit": 1.0},
            "period": None,
            "link": "identity",
            "offset": 0.0,
            "offset_std": 0.0,
            "knots": self.knots,
        } | {name: np.ravel(array) for name, array in arrays.items()}

    def curve(self, factored=False, **changes):
        return driftgp.Curve(_core.Curve(self.state(factored) | changes))


KNOTS = [-1.0, -0.7, -0.1, 0.0, 0.6, 1.5]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(NUS), st.lists(st.floats(-12, 4), max_size=8))
def test_mean_and_std_equal_the_dense_gp_at_any_gap(nu, exponents):
    knots = np.cumsum([0, *LENGTH * 10.0 ** np.array(exponents)])
    gp = DenseGP(nu, knots)
    between = knots[:-1] + np.outer([0.1, 0.5, 0.999], np.diff(knots))
    xs = np.concatenate([knots, between.ravel(), knots - 0.3, knots + 1e-7, [-1e3, 1e6]])
    curve, std = gp.curve(), np.sqrt(np.diag(gp.covariance(xs)))
    assert np.max(abs(curve(xs) - gp.mean(xs)) / std) < 1e-8
    np.testing.assert_allclose(curve.std(xs), std, rtol=1e-8)
    for order in range(1, int(nu + 0.5)):
        scale = (np.sqrt(2 * nu) / LENGTH) ** order
        np.testing.assert_allclose(
            curve.derivative(xs, order) / scale, gp.mean(xs, order), atol=1e-4
        )


@pytest.mark.parametrize("nu", NUS)
def test_instruction_sets_agree(nu):
    curve, xs = DenseGP(nu, KNOTS).curve(), np.linspace(-3, 3, 101)
    widest, expected = _core.instruction_set(), curve.interval(xs)
    try:
        _core.use_instruction_set("baseline")
        np.testing.assert_allclose(curve.interval(xs), expected, atol=1e-10)
    finally:
        _core.use_instruction_set(widest)


@pytest.mark.parametrize("nu", NUS)
@pytest.mark.parametrize("factored", [False, True])
@pytest.mark.parametrize("knots", [KNOTS, [0.2], [-1, 0, 1e-12, 2e-12, 1e-5, 0.3, 0.31, 0.32, 9e3]])
def test_draws_have_the_dense_mean_and_covariance(nu, factored, knots):
    gp = DenseGP(nu, knots)
    xs = np.array([0.5, -2, -1.6, 0.1, 0.1, 0.1 + 1e-9, 0.2, 0.25, 5e-13, 1.9, 2.4, -1])
    draws, covariance = gp.curve(factored).sample(xs, 20_000, seed=1), gp.covariance(xs)
    std = np.sqrt(np.diag(covariance))
    assert np.max(abs(draws.mean(0) - gp.mean(xs)) / std) < 0.03
    assert np.max(abs(np.cov(draws.T) - covariance) / np.outer(std, std)) < 0.04
    np.testing.assert_array_equal(draws[:, 3], draws[:, 4])
    assert np.max(abs(draws[:, 5] - draws[:, 4])) < 1e-3


def test_draws_are_continuous_across_blocks_of_points():
    xs = np.random.default_rng(0).permutation(np.linspace(-3, 3, 100_000))
    curve = DenseGP(1.5, KNOTS).curve()
    draws = curve.sample(np.append(xs, np.nan), 3, seed=0)
    assert np.isnan(draws[:, -1]).all()
    assert np.abs(np.diff(draws[:, np.argsort(xs)])).max() < 2e-3
    np.testing.assert_array_equal(curve.sample(xs, 3, seed=0, threads=1), draws[:, :-1])


def test_one_seed_shares_the_factor_and_nothing_else():
    gp, xs = DenseGP(1.5, KNOTS), [0.6, 50.0]
    drift = gp.curve(True).sample(xs, 5000, seed=3)
    latent = 2 * np.log(gp.curve(True, link="log_variance").sample(xs, 5000, seed=3))
    np.testing.assert_allclose(drift[:, 0], latent[:, 0], atol=1e-9)
    assert abs(np.corrcoef(drift[:, 1], latent[:, 1])[0, 1]) < 0.05


def test_random_numbers_are_normal_into_the_tails():
    z = DenseGP(0.5, [0.0]).curve().sample(1e3 * np.arange(1, 1001), 2000, seed=0).ravel() / SIGMA
    edges = np.array([-np.inf, *np.linspace(-4.2, 4.2, 57), np.inf])
    counts = np.histogram(z, edges)[0]
    assert stats.chisquare(counts, len(z) * np.diff(stats.norm.cdf(edges))).pvalue > 1e-3


@pytest.mark.parametrize("link", ["identity", "log_variance"])
def test_warp_link_and_offset(link):
    gp, xs = DenseGP(2.5, KNOTS), np.linspace(-2, 3, 11)
    curve = gp.curve(warp=WARP, link=link, offset=0.4, offset_std=0.2)
    xi, gain = 1.5 * np.arcsinh((xs - 0.3) / 0.7), np.hypot(xs - 0.3, 0.7) / 1.5
    mean, std = 0.4 + gp.mean(xi), np.sqrt(0.04 + np.diag(gp.covariance(xi)))
    law = (
        stats.norm(gain * mean, gain * std)
        if link == "identity"
        else stats.lognorm(std / 2, scale=gain * np.exp(mean / 2))
    )
    np.testing.assert_allclose(curve(xs), law.median())
    np.testing.assert_allclose(curve.std(xs), law.std())
    for level in (0.01, 0.5, 0.95, 1 - 1e-6):
        np.testing.assert_allclose(curve.interval(xs, level), law.interval(level))
    ranks = law.cdf(curve.sample(xs, 4000, seed=0))
    assert stats.kstest(ranks, "uniform").pvalue.min() > 1e-4


@pytest.mark.parametrize("nu", NUS)
@pytest.mark.parametrize("link", ["identity", "log_variance"])
def test_derivatives_sum_to_the_taylor_series(nu, link):
    curve = DenseGP(nu, KNOTS).curve(warp=WARP, link=link, offset=0.4)
    xs, h = np.array([-2, 0.45, 0.8, 2]), 0.02
    series = sum(curve.derivative(xs, n) * h**n / factorial(n) for n in range(7))
    np.testing.assert_allclose(series, curve(xs + h), rtol=0, atol=3e-9)


@pytest.mark.parametrize("warp", [{}, {"warp": WARP}])
def test_nan_spoils_only_its_own_point(warp):
    curve, xs = DenseGP(2.5, KNOTS).curve(**warp), np.array([0.3, np.nan, -4.0])
    for evaluate in (curve, curve.std, curve.derivative, lambda x: curve.sample(x, 1, seed=0)[0]):
        result = evaluate(xs)
        assert np.isnan(result[1])
        np.testing.assert_allclose(result[::2], evaluate(xs[::2]), rtol=1e-12)


def test_threads_and_pickling_change_no_bit():
    curve, xs = DenseGP(2.5, KNOTS).curve(True), np.random.default_rng(0).normal(size=40_000)
    copy = pickle.loads(pickle.dumps(curve))
    np.testing.assert_array_equal(curve.interval(xs, threads=1), copy.interval(xs, threads=3))
    np.testing.assert_array_equal(
        curve.sample(xs[:500], 200, 7, threads=1), copy.sample(xs[:500], 200, 7, threads=3)
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"nu": 2.0}, "nu"),
        ({"lengthscale": 0.0}, "lengthscale"),
        ({"sigma": np.nan}, "sigma"),
        ({"offset": np.inf}, "offset"),
        ({"warp": WARP | {"unit": 0.0}}, "warp"),
        ({"knots": KNOTS[::-1]}, "increase"),
        ({"mean": np.zeros(5)}, "mean has 5"),
        ({"mean": np.full(18, np.inf)}, "not finite"),
        ({"cross": []}, "cross"),
        ({"factor": np.ones(19)}, "factor"),
        ({"covariance": -np.ones(54)}, "negative variance"),
    ],
)
def test_a_posterior_that_does_not_fit_together_is_refused(changes, cause):
    with pytest.raises(driftgp.InputError, match=cause):
        DenseGP(2.5, KNOTS).curve(**changes)


def test_bad_levels_and_orders_are_refused():
    curve = DenseGP(2.5, KNOTS).curve()
    with pytest.raises(driftgp.InputError, match="level"):
        curve.interval(0.0, 95)
    with pytest.raises(driftgp.InputError, match="order"):
        curve.derivative(0.0, -1)


@pytest.mark.parametrize(
    ("n", "seed"), [(2000, 0), (2000, 1), (2000, 4), (50_000, 3), (500_000, 4)]
)
@pytest.mark.parametrize("side", [0, 1])
def test_beyond_the_data_the_bands_settle_without_a_swing(n, seed, side):
    fit = driftgp.fit(MODELS["ou"].simulate(n, 0.1, seed=seed), 0.1)
    xs = fit.support[side] + (2 * side - 1) * np.append(0, np.geomspace(0.01, 1e4, 200))
    low, high = fit.diffusion.interval(xs)
    assert 0.05 < low.min() <= low[-1] < 0.5
    assert 2 < high[-1] <= high.max() < 20
    for spread in (np.log(high / low), fit.drift.std(xs)):
        assert spread[0] <= 1.01 * spread.min()
        assert spread.max() < 1.5 * spread[-1]
