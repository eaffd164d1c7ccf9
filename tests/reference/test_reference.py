"""The NumPy reference against closed forms, SciPy and extended precision."""

from math import factorial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, special, stats

import paper_cases
from driftgp import reference
from driftgp.reference import linearise, smoother
from paper_cases import ITO_METHODS, NUS

PRIOR = reference.Matern(2.5, 1.2, 3.0)


def double_well(n, dt, seed=0):
    return reference.increments(paper_cases.double_well(n + 1, dt, seed), dt)


def assert_same_posterior(got, want, tolerance):
    assert np.max(np.abs(got.mean - want.mean) / want.std) < tolerance
    assert_allclose(got.std, want.std, rtol=tolerance)
    assert got.log_likelihood == pytest.approx(want.log_likelihood, abs=tolerance)


def test_increments_cross_neither_gaps_nor_recordings():
    data = reference.increments([[0, 1, np.nan, 4, 6], [9, 5]], t=[[0, 1, 2, 3, 5], [0, 0.5]])
    assert_array_equal(data, [[0, 4, 9], [1, 2, -4], [1, 2, 0.5]])


@pytest.mark.parametrize("nu", NUS)
class TestMatern:
    def test_covariance_is_the_bessel_form(self, nu):
        r = np.linspace(0.01, 6, 50)
        u = np.sqrt(2 * nu) * r / 1.2
        want = 9 * 2 ** (1 - nu) / special.gamma(nu) * u**nu * special.kv(nu, u)
        assert_allclose(reference.Matern(nu, 1.2, 3).covariance(np.zeros(1), r)[0], want, 1e-12)

    def test_stationary_covariance_solves_the_lyapunov_equation(self, nu):
        prior = reference.Matern(nu, 1.2, 3)
        forcing = np.zeros((prior.size, prior.size))
        forcing[-1, -1] = prior.spectral_density
        want = linalg.solve_continuous_lyapunov(prior.feedback, -forcing)
        assert_allclose(prior.stationary_covariance(), want, atol=1e-12)
        assert want[0, 0] == pytest.approx(9)

    @pytest.mark.parametrize("gap", [0, 1e-3, 0.3, 1.8, 2.2, 5, 40, 1e4])
    def test_discretisation_is_the_matrix_exponential(self, nu, gap):
        prior = reference.Matern(nu, 1.2, 3)
        a, p = linalg.expm(prior.feedback * prior.rate * gap), prior.stationary_covariance()
        assert_allclose(prior.transition(gap), a, atol=1e-13)
        assert_allclose(prior.process_noise(gap), p - a @ p @ a.T, atol=1e-12)

    def test_noise_over_a_tiny_gap_is_integrated_brownian_motion(self, nu):
        prior = reference.Matern(nu, 1.2, 3)
        u, orders = prior.rate * 1e-12, range(prior.size)[::-1]
        want = [
            [u ** (i + j + 1) / ((i + j + 1) * factorial(i) * factorial(j)) for j in orders]
            for i in orders
        ]
        assert_allclose(prior.process_noise(1e-12) / prior.spectral_density, want, rtol=1e-10)


@pytest.mark.parametrize("size", [3, 4])
@pytest.mark.parametrize("rule", [linearise.unscented, linearise.cubature])
def test_sigma_points_give_the_exact_moments_of_the_quadratic_mean(rule, size):
    rng = np.random.default_rng(size)
    root, m = rng.normal(size=(size, size)), rng.normal(size=size)
    about, scales = linearise.Gaussian(m, root @ root.T), 1.7 ** np.arange(size)
    dt, b = np.array(0.3), np.array(0.8)
    d, p = m * scales, about.covariance * np.outer(scales, scales)

    got = linearise.ito15(about, rule(size), scales, dt, b)

    gradient = [dt + d[1] * dt**2 / 2, d[0] * dt**2 / 2, b**2 * dt**2 / 4, 0][:size]
    mean = d[0] * dt + (d[0] * d[1] + p[0, 1] + b**2 * d[2] / 2) * dt**2 / 2
    noise = b**2 * (dt + d[1] * dt**2 + (d[1] ** 2 + p[1, 1]) * dt**3 / 3)
    # g's only product is a a′, and with the lower factor only the first pair of points moves a.
    product = (p[0, 1] * dt**2 / 2) ** 2
    residual = product * (size + 2 if rule is linearise.unscented else size - 1)
    assert_allclose(got.slope, gradient * scales, atol=1e-13)
    assert got.slope @ m + got.offset == pytest.approx(mean, rel=1e-12)
    assert got.variance == pytest.approx(noise + residual, rel=1e-12)


@pytest.mark.parametrize("moment", [0, 1])
def test_ito15_moments_have_their_order_on_a_linear_drift(moment):
    def error(dt):
        exact = (0.7 * np.expm1(-2 * dt), -np.expm1(-4 * dt) / 4)
        got = linearise.ito15_moments(np.array([-1.4, -2, 0]), dt, 1.0)
        return got[moment] - exact[moment]

    assert error(0.002) / error(0.001) == pytest.approx(2**3, rel=0.01)


HARD_POSITIONS = {
    "plain": lambda x: x,
    "ties": lambda x: np.round(x, 1),
    "tiny gaps": lambda x: np.round(x, 1) + 1e-12 * np.arange(len(x)),
    "far clusters": lambda x: x + 12_000 * (np.arange(len(x)) % 2),
    "offset": lambda x: x + 1e6,
}


def extended_precision_gp(data, prior, b, at):
    """Conditions on one increment at a time, in long double."""
    x = np.concatenate([data.x, at]).astype(np.longdouble)
    u = np.abs(x[:, None] - x) * prior.rate
    polynomial = {
        0.5: 1,
        1.5: 1 + u,
        2.5: 1 + u + u**2 / 3,
        3.5: 1 + u + 2 * u**2 / 5 + u**3 / 15,
    }[prior.nu]
    m, p, log_likelihood = np.zeros_like(x), prior.sigma**2 * np.exp(-u) * polynomial, 0
    for k, (y, dt) in enumerate(zip(data.y, data.dt, strict=True)):
        innovation, variance = y - m[k] * dt, p[k, k] * dt * dt + b**2 * dt
        gain = p[k] * dt / variance
        m, p = m + gain * innovation, p - np.outer(gain, gain) * variance
        log_likelihood -= (np.log(2 * np.pi * variance) + innovation**2 / variance) / 2
    mean, variance = m[-len(at) :].astype(float), np.diag(p)[-len(at) :].astype(float)
    return reference.Posterior(mean, np.sqrt(variance), float(log_likelihood))


@pytest.mark.parametrize("nu", NUS)
@pytest.mark.parametrize("case", HARD_POSITIONS)
def test_kalman_and_batch_are_exact_on_hard_data(nu, case):
    data, prior = double_well(100, 0.1), reference.Matern(nu, 1.2, 3)
    data = data._replace(x=HARD_POSITIONS[case](data.x))
    at = np.concatenate([data.x[:5], HARD_POSITIONS[case](np.linspace(3, -3, 15))])
    want = extended_precision_gp(data, prior, 1.0, at)
    assert_same_posterior(reference.batch_gp(data, prior, 1.0, at), want, 1e-10)
    assert_same_posterior(reference.smooth(data, prior, 1.0, at), want, 1e-10)


def test_kalman_equals_batch_over_several_blocks():
    data, at = double_well(1100, 0.05), np.linspace(-2, 2, 21)
    want = reference.batch_gp(data, PRIOR, 1.0, at)
    assert_same_posterior(reference.smooth(data, PRIOR, 1.0, at), want, 1e-9)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.tuples(st.floats(-3, 3), st.floats(-1, 1), st.floats(0.01, 1), st.floats(0.2, 2)),
        min_size=1,
        max_size=20,
    ),
    st.sampled_from(NUS),
    st.floats(0.01, 100),
)
def test_kalman_equals_batch_for_any_steps_and_diffusion(rows, nu, lengthscale):
    x, y, dt, b = np.array(rows).T
    problem = reference.Increments(x, y, dt), reference.Matern(nu, lengthscale, 2), b, [-4, 0, 1]
    assert_same_posterior(reference.smooth(*problem), reference.batch_gp(*problem), 1e-8)


def test_derivatives_are_those_of_the_mean():
    h = 1e-4
    got = reference.smooth(double_well(100, 0.1), PRIOR, 1.0, [0.8 - h, 0.8, 0.8 + h])
    low, middle, high = got.mean
    want = [middle, (high - low) / (2 * h), (high - 2 * middle + low) / h**2]
    assert_allclose(got.derivatives[1], want, rtol=1e-4)


@pytest.mark.parametrize("method", ["fic", "dtc"])
def test_sparse_gp_equals_its_dense_definition(method):
    data, at, knots = double_well(80, 0.1), np.linspace(-2, 2, 9), np.linspace(-1.5, 1.5, 4)

    def low_rank(x1, x2):
        k = PRIOR.covariance
        return k(x1, knots) @ np.linalg.solve(k(knots, knots), k(knots, x2))

    q, cross = low_rank(data.x, data.x), low_rank(at, data.x) * 0.1
    if method == "fic":
        np.fill_diagonal(q, 9)
    covariance = q * 0.1**2 + 0.1 * np.eye(80)
    gain = np.linalg.solve(covariance, cross.T).T
    want = reference.Posterior(
        gain @ data.y,
        np.sqrt(9 - np.diag(gain @ cross.T)),
        stats.multivariate_normal(cov=covariance).logpdf(data.y),
    )
    assert_same_posterior(reference.sparse_gp(data, PRIOR, 1.0, at, knots, method), want, 1e-9)


@pytest.mark.parametrize("method", ITO_METHODS)
def test_ito15_tends_to_euler_as_the_step_shrinks(method):
    data, at = double_well(40, 0.1), np.linspace(-2, 2, 9)
    # The same rates and the same noise on them, over a millionth of the time.
    fast, b = data._replace(y=data.y * 1e-6, dt=data.dt * 1e-6), 1e-3
    got = reference.smooth(fast, PRIOR, b, at, method)
    assert_same_posterior(got, reference.batch_gp(fast, PRIOR, b, at), 1e-4)


def test_iplf_and_ipls_agree_on_one_increment_and_ukf_does_not():
    data = reference.increments([0.0, 1.5], 0.4)
    ukf, iplf, ipls = (
        reference.smooth(data, PRIOR, 0.3, [0, 1], m) for m in ("ukf", "iplf", "ipls")
    )
    assert_same_posterior(iplf, ipls, 1e-7)
    assert np.max(np.abs(ukf.mean - ipls.mean) / ipls.std) > 0.1


def test_ipls_does_not_depend_on_the_order_of_ties():
    data, at = double_well(60, 0.2), np.linspace(-2, 2, 9)
    data = data._replace(x=np.round(data.x, 1))
    backwards = reference.Increments(*(column[::-1] for column in data))
    got, want = (reference.smooth(d, PRIOR, 1.0, at, "ipls") for d in (backwards, data))
    assert got.converged
    assert_same_posterior(got, want, 1e-7)


@pytest.mark.parametrize(("slope", "converges"), [(0.5, True), (-5, True), (1, False)])
def test_damping_finds_the_fixed_point_or_says_it_did_not(slope, converges):
    def step(g):
        return g._replace(mean=slope * g.mean + 1)

    got, done = smoother.fixed_point(step, linearise.Gaussian(np.zeros(1), np.eye(1)), 1e-10)
    assert done == converges
    if converges:
        assert got.mean[0] == pytest.approx(1 / (1 - slope))
