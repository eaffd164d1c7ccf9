"""Equilibria, densities and passage times: against quadrature on known curves, and from data."""

import pickle
import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import driftgp
import known
from known import known_fit
from models import MODELS

WELL = MODELS["double_well"]
SUPPORTS = {"double_well": (-2, 2), "multiplicative": (-2, 2), "hot_spot": (-4, 4), "wall": (0, 3)}
Z = stats.norm.ppf(0.975)


@pytest.fixture(scope="module")
def well():
    return driftgp.fit(WELL.simulate(1_000_000, 0.05, seed=1), 0.05)


@pytest.mark.parametrize("name", SUPPORTS)
def test_density_and_potential_equal_quadrature(name):
    fit = known_fit(MODELS[name], SUPPORTS[name])
    x = np.linspace(*fit.domain, 40_001)
    p = known.stationary_density(MODELS[name], x)
    np.testing.assert_allclose(fit.density(x), p, rtol=2e-3)
    np.testing.assert_allclose(fit.potential(x), -np.log(p), atol=2e-3)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from(list(SUPPORTS)), st.floats(0, 0.8), st.floats(0, 0.8))
def test_passage_times_equal_quadrature(name, u, v):
    fit = known_fit(MODELS[name], SUPPORTS[name])
    start, target = np.interp([u, v], [-0.2 * (name != "wall"), 1], fit.support).round(2)
    back = fit.domain[int(target < start)]
    exact = known.passage_time(MODELS[name], start, target, back) if start != target else 0
    assert fit.passage_time(start, target, draws=20).value == pytest.approx(exact, rel=1e-4)


def test_with_little_noise_a_passage_takes_the_time_of_the_ode():
    quiet = replace(MODELS["ou"], diffusion=lambda x: np.full_like(x, 1e-4))
    fit = known_fit(quiet, (-1, 3))
    assert fit.passage_time(2, 0.5).value == pytest.approx(np.log(4), rel=1e-4)
    assert fit.density(0) == pytest.approx(stats.norm(0, 1e-4 / np.sqrt(2)).pdf(0), rel=1e-3)
    with pytest.warns(driftgp.ModelWarning, match="never happens"):
        assert fit.passage_time(0.5, 2).value == np.inf


def test_intervals_follow_joint_draws_of_both_curves():
    """One normal z moves both curves, so the answers at z = ±1.96 are the ends of the interval."""
    fit = known_fit(WELL, (-2, 2), drift_error=0.1, log_variance_error=0.1)
    ends = [
        replace(
            WELL,
            drift=lambda x, z=z: WELL.drift(x) + 0.1 * z,
            diffusion=lambda x, z=z: np.full_like(x, np.exp(0.05 * z)),
        )
        for z in (Z, -Z)
    ]
    times = [known.passage_time(model, -1, 1, fit.domain[0]) for model in ends]
    np.testing.assert_allclose(fit.passage_time(-1, 1, draws=5000).interval, times, rtol=0.03)
    x = np.linspace(*fit.domain, 4001)
    densities = [np.interp(-1, x, known.stationary_density(model, x)) for model in ends]
    np.testing.assert_allclose(fit.density(-1, 0.95, draws=5000)[1:], densities, rtol=0.015)
    roots = [np.sort(np.roots([-3, 0, 3, 0.1 * z]))[2] for z in (-Z, Z)]
    np.testing.assert_allclose(fit.equilibria(draws=5000)[2].interval, roots, atol=0.003)


def test_improbable_wiggles_are_left_out():
    """The lobes beside 0 reach ±1.155, and z moves both the same way."""
    fit = known_fit(WELL, (-2, 2), drift_error=1.2)
    assert [zero.stable for zero in fit.equilibria()] == [True]
    zeros = fit.equilibria(min_probability=0.5, draws=5000)
    np.testing.assert_allclose([zero.x for zero in zeros], [-1, 0, 1], atol=1e-6)
    np.testing.assert_allclose([zero.slope for zero in zeros], [-6, 3, -6], rtol=1e-4)
    one_side = stats.norm.cdf(2 / np.sqrt(3) / 1.2)
    expected = [one_side, 2 * one_side - 1, one_side]
    np.testing.assert_allclose([zero.probability for zero in zeros], expected, atol=0.02)


def test_a_long_double_well_has_three_equilibria(well):
    zeros = well.equilibria()
    np.testing.assert_allclose([zero.x for zero in zeros], [-1, 0, 1], atol=0.03)
    np.testing.assert_allclose([zero.slope for zero in zeros], [-6, 3, -6], rtol=0.1)
    assert [zero.stable for zero in zeros] == [True, False, True]
    for zero in zeros:
        assert zero.probability > 0.99
        assert zero.interval[0] < zero.x < zero.interval[1] < zero.interval[0] + 0.1
        assert zero.slope_interval[0] < zero.slope < zero.slope_interval[1]


@pytest.mark.parametrize(("start", "target", "exact"), [(-1, 0, 3.56), (-1, 1, 8.31), (1, 0, 3.56)])
def test_a_long_double_well_gives_its_passage_times(well, start, target, exact):
    assert well.passage_time(start, target).value == pytest.approx(exact, rel=0.05)


def test_passage_intervals_of_long_recordings_cover_the_truth():
    fits = (driftgp.fit(WELL.simulate(100_000, 0.1, seed=seed), 0.1) for seed in range(32))
    times = [[fit.passage_time(-1, end, draws=300).interval for end in (0, 1)] for fit in fits]
    low, high = np.moveaxis(times, 2, 0)
    assert np.all(np.mean((low < [3.56, 8.31]) & (high > [3.56, 8.31]), axis=0) >= 0.88)
    assert np.median(high / low) < 1.2


def test_the_density_of_a_cir_fit_is_its_gamma_law():
    fit = driftgp.fit(MODELS["cir"].simulate(100_000, 0.25, seed=1), 0.25)
    x = np.linspace(0.3, 2.5, 100)
    exact, band = stats.gamma(4 / 0.49, scale=0.49 / 4).pdf(x), fit.density(x, 0.99)
    np.testing.assert_allclose(band.value, exact, atol=0.03 * exact.max())
    assert np.mean((band.low < exact) & (exact < band.high)) > 0.85


@pytest.mark.parametrize("trend", [0, 1])
def test_a_wandering_process_has_no_density_and_no_mean_return(trend):
    x = MODELS["random_walk"].simulate(5000, 0.1, seed=0) + 0.1 * trend * np.arange(5000)
    fit, (low, high) = driftgp.fit(x, 0.1), np.quantile(x, [0.4, 0.6])
    with pytest.warns(driftgp.ModelWarning, match="no stationary density"):
        assert np.isnan(fit.density(low))
    with pytest.warns(driftgp.ModelWarning, match="no stationary density"):
        assert np.isfinite(fit.potential(low))
    with pytest.warns(driftgp.ModelWarning, match="may be infinite"):
        assert fit.passage_time(high, low).interval[1] == np.inf
    if trend:
        assert fit.equilibria() == []
        assert fit.passage_time(low, high).value == pytest.approx(high - low, rel=0.2)


def test_answers_that_rest_on_no_data_say_so(well):
    x = MODELS["ou"].simulate(20_000, 0.02)
    apart = driftgp.fit([x - 6, x + 6], 0.02)
    for answer in (apart.equilibria, lambda: apart.density(0), lambda: apart.passage_time(-6, 6)):
        with pytest.warns(driftgp.ModelWarning, match="no data"):
            answer()
    with pytest.warns(driftgp.ModelWarning, match="no data"):
        assert well.passage_time(1, well.support[1] + 0.05).warnings
    with pytest.raises(driftgp.InputError, match="target = 9 lies beyond the data"):
        well.passage_time(1, 9)


def test_shapes_gaps_and_points_outside_the_domain(well):
    x = np.array([[0.5, np.nan], [-99, np.inf]])
    for part in well.density(x, 0.9):
        assert part[0, 0] > 0
        np.testing.assert_array_equal(part.ravel()[1:], [np.nan, 0, 0])
    value, low, high = well.potential(0.5, 0.9)
    assert low < value < high
    assert well.potential(99) == np.inf


def test_answers_follow_the_units():
    x = MODELS["multiplicative"].simulate(50_000, 0.1)
    plain, scaled = driftgp.fit(x, 0.1), driftgp.fit(1e-9 * x + 1e-6, 100.0)
    start, target = 1e-6 - 5e-10, 1e-6 + 5e-10
    times = plain.passage_time(-0.5, 0.5), scaled.passage_time(start, target)
    assert times[1].value == pytest.approx(1e3 * times[0].value, rel=0.01)
    assert scaled.density(start) == pytest.approx(1e9 * plain.density(-0.5), rel=0.01)
    places = [[zero.x for zero in fit.equilibria()] for fit in (plain, scaled)]
    np.testing.assert_allclose(1e9 * (np.array(places[1]) - 1e-6), places[0], atol=0.01)


def test_copies_and_thread_counts_give_identical_answers(well):
    def answers(fit, threads):
        return (
            fit.equilibria(threads=threads),
            fit.passage_time(-1, 1, threads=threads),
            fit.density(0.3, 0.9, threads=threads),
        )

    assert answers(well, 1) == answers(pickle.loads(pickle.dumps(well)), 3)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda fit: fit.equilibria(95), "level"),
        (lambda fit: fit.equilibria(min_probability=2), "min_probability"),
        (lambda fit: fit.density(0, 0.9, draws=1), "draws"),
        (lambda fit: fit.density(0, True), "level"),
        (lambda fit: fit.passage_time(np.nan, 0), "start"),
        (lambda fit: fit.passage_time(0, "1"), "target"),
        (lambda fit: fit.simulate(10, 0), "dt"),
    ],
)
def test_bad_arguments_are_refused(well, ask, cause):
    with pytest.raises(driftgp.InputError, match=cause):
        ask(well)


def test_a_wall_behind_rounding_is_no_open_end():
    x = np.round(MODELS["wall"].simulate(50_000) / 0.05 + 0.7)
    fit = driftgp.fit(x, 0.1)
    assert fit.domain[0] < fit.support[0]
    xs = np.linspace(*fit.domain, 2000)
    assert np.mean(fit.density(xs)) * np.ptp(xs) == pytest.approx(1, rel=0.01)
    assert np.isfinite(fit.passage_time(10, 20).interval[1])


@pytest.mark.parametrize("seed", range(6))
def test_a_process_that_crowds_where_b_vanishes_has_a_density(seed):
    """a = 1 - x and b = 1.9 √x, whose stationary law is a gamma of shape 0.55."""
    rng, x, decay = np.random.default_rng(seed), [1.0], np.exp(-0.1)
    scale = 1.9**2 * (1 - decay) / 4
    for _ in range(30_000):
        x.append(scale * rng.noncentral_chisquare(4 / 1.9**2, x[-1] * decay / scale))
    xs, law = [0.5, 1.0, 2.0], stats.gamma(2 / 1.9**2, scale=1.9**2 / 2)
    np.testing.assert_allclose(driftgp.fit(x, 0.1).density(xs), law.pdf(xs), rtol=0.25)


def share_with_equilibria(paths, dt, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", driftgp.ModelWarning)
        fits = driftgp.fit_many(paths, dt)
        return np.mean([bool(fit.equilibria(draws=50, **options)) for fit in fits])


def test_a_random_walk_is_seldom_given_an_equilibrium():
    walks = np.random.default_rng(0).standard_normal((200, 1000)).cumsum(1)
    assert share_with_equilibria(walks, 1.0) <= 0.05
    assert share_with_equilibria(walks, 1.0, min_probability=0.5) > 0.1


@pytest.mark.parametrize(("duration", "x0"), [(50, 0.0), (20, 20.0)])
def test_a_state_that_holds_x_or_draws_it_in_is_no_random_walk(duration, x0):
    paths = [MODELS["ou"].simulate(1000, duration / 1000, seed=seed, x0=x0) for seed in range(20)]
    assert share_with_equilibria(paths, duration / 1000) >= 0.8
