"""The default fit against simulations with a known drift and diffusion."""

import numpy as np
import pytest

import driftgp
from driftgp import Matern, reference
from models import MODELS, Model, central_points, coverage, cox_ingersoll_ross, random_times, rms

NO_SENSOR = {"measurement_noise": 0, "exposure": 0}  # whose doubt otherwise widens the bands


def scores(model, n, dt=None, *, seeds, noise=0.0, **options):
    """Means over the seeds of: the drift's error, b's relative error, and both coverages."""
    model = MODELS[model] if isinstance(model, str) else model
    rows = []
    for seed in range(100, 100 + seeds):
        x = model.simulate(n, dt, seed=seed, noise=noise)
        rows.append(score(model, driftgp.fit(x, dt or model.step(n), **options), central_points(x)))
    return np.mean(rows, axis=0)


def score(model, fit, xs):
    assert fit.report.converged
    return (
        rms(fit.drift(xs) - model.drift(xs)),
        rms(fit.diffusion(xs) / model.diffusion(xs) - 1),
        coverage(fit.drift, model.drift, xs),
        coverage(fit.diffusion, model.diffusion, xs),
    )


def test_the_reference_has_the_moments_of_the_ornstein_uhlenbeck_process():
    grid = np.linspace(-6, 6, 241)
    mean, variance = reference.transition_moments(grid, -grid, np.ones(241), 0.5)
    inside = np.abs(grid) < 2
    np.testing.assert_allclose(mean[inside], grid[inside] * np.expm1(-0.5), atol=1e-6)
    np.testing.assert_allclose(variance[inside], -np.expm1(-1) / 2, rtol=1e-6)


def test_tends_to_the_batch_gp_as_the_step_shrinks():
    x = MODELS["double_well"].simulate(1500, 1e-4, seed=1)
    xs = central_points(x, 50)
    expected = reference.batch_gp(reference.increments(x, 1e-4), reference.Matern(2.5, 1, 3), 1, xs)
    fit = driftgp.fit(x, 1e-4, kernel=Matern(2.5, 1, 3), diffusion=1.0, **NO_SENSOR)
    assert np.max(np.abs(fit.drift(xs) - expected.mean) / expected.std) < 0.01
    np.testing.assert_allclose(fit.drift.std(xs), expected.std, rtol=0.01)
    assert fit.log_likelihood == pytest.approx(expected.log_likelihood, abs=0.2)


@pytest.mark.parametrize(
    ("name", "dt", "n", "seeds", "bound"),
    [
        ("double_well", 0.01, 20_000, 20, 0.25),
        ("double_well", 0.1, 500, 100, 0.72),
        ("double_well", 0.1, 500_000, 3, 0.05),
        ("double_well", 0.25, 100_000, 8, 0.18),
        ("sine", 0.1, 500_000, 3, 0.055),
        ("multiplicative", 0.1, 500_000, 3, 0.04),
        ("cir", 0.25, 100_000, 4, 0.04),
    ],
)
def test_is_accurate_at_any_step(name, dt, n, seeds, bound):
    drift_error, diffusion_error, *_ = scores(name, n, dt, seeds=seeds)
    assert drift_error <= bound
    assert n < 100_000 or diffusion_error <= 0.03


@pytest.mark.parametrize(("n", "seeds"), [(500, 12), (20_000, 4)])
def test_bands_are_honest_over_all_models_and_none_warns(n, seeds):
    covered = np.mean([scores(name, n, seeds=seeds)[2:] for name in MODELS], axis=0)
    assert np.all((covered >= 0.9) & (covered <= 0.998))


@pytest.mark.parametrize("name", ["gbm", "dead_band", "wall"])
def test_bands_cover_where_one_stationary_prior_would_not(name):
    assert min(scores(name, 10_000, seeds=30)[2:]) >= 0.9


def test_bands_allow_for_the_overlap_of_a_lag():
    drift_error, _, *covered = scores("multiplicative", 50_000, 0.01, seeds=20, lag=10)
    assert drift_error < 0.2
    assert np.mean(covered) >= 0.9
    # A lag this short loses little of the drift. Increments counted ten times narrow the band.
    x, xs = MODELS["multiplicative"].simulate(50_000, 0.01), np.linspace(-1, 1)
    lagged, plain = (driftgp.fit(x, 0.01, lag=lag, **NO_SENSOR).drift.std(xs) for lag in (10, 1))
    assert 1 < np.mean(lagged / plain) < 1.6


def test_a_linear_drift_shows_no_false_curvature():
    straight = []
    for seed in range(20):
        x = MODELS["cir"].simulate(10_000, 0.25, seed=seed)
        ends = np.quantile(x, [0.02, 0.98])
        draws = driftgp.fit(x, 0.25).drift.sample([ends[0], ends.mean(), ends[1]], 400, seed=0)
        low, high = np.quantile(draws @ [1, -2, 1], [0.025, 0.975])
        straight.append(low < 0 < high)
    assert np.mean(straight) >= 0.9


def test_is_as_good_as_ito15_on_the_benes_model():
    ours, theirs = (scores("benes", 51, seeds=30, scheme=s)[0] for s in ("kolmogorov", "ito15"))
    assert ours <= 1.05 * theirs


def test_a_wall_ends_the_domain():
    x = MODELS["wall"].simulate(100_000, 0.1, seed=0)
    for sign in (1, -1):
        fit = driftgp.fit(sign * x, 0.1)
        assert sign * x.min() in fit.domain
        assert sign * x.max() not in fit.domain
        assert rms(sign * fit.drift(sign * (xs := np.linspace(0, 1.5))) + 0.5 + xs) < 0.08


def test_a_boundary_where_b_vanishes_is_not_forced_to_be_a_wall():
    # The Cox-Ingersoll-Ross process with b = 2.5√x reaches zero, and its density is infinite there.
    rng, scale, x = np.random.default_rng(0), -(2.5**2) * np.expm1(-0.1) / 8, [1.0]
    for _ in range(100_000):
        x.append(scale * rng.noncentral_chisquare(8 / 2.5**2, x[-1] * np.exp(-0.1) / scale))
    fit, xs = driftgp.fit(x, 0.05), np.linspace(0.1, 4)
    assert rms(fit.drift(xs) - 2 * (1 - xs)) < 0.3
    assert rms(fit.diffusion(xs) / (2.5 * np.sqrt(xs)) - 1) < 0.03


def test_b_is_followed_over_six_decades():
    x = 10 ** (0.02 * np.cumsum(np.random.default_rng(5).standard_normal(50_000)))
    assert x.max() > 1e6 * x.min()
    xs = np.quantile(x, np.linspace(0.01, 0.99))
    assert rms(driftgp.fit(x, 1.0).diffusion(xs) / (0.02 * np.log(10) * xs) - 1) < 0.02


def test_the_grid_is_refined_for_many_wells():
    washboard = Model(
        "", lambda x: -0.1 * x + 2 * np.sin(8 * x), np.ones_like, 0.0, limits=(-30, 30)
    )
    drift_error, _, covered, _ = scores(washboard, 300_000, 0.01, seeds=1)
    assert drift_error < 0.4
    assert covered > 0.9


@pytest.mark.parametrize("name", ["double_well", "cir"])
def test_steps_drawn_at_random(name):
    model, t = MODELS[name], random_times(100_000, seed=1)
    x = model.simulate_at(t, seed=1)
    drift_error, diffusion_error, *_ = score(model, driftgp.fit(x, t=t), central_points(x))
    assert drift_error < 0.15
    assert diffusion_error < 0.03


def test_thousands_of_ten_sample_recordings():
    model = MODELS["double_well"]
    recordings = model.recordings(10_000, 10, 0.1, seed=1)
    fit = driftgp.fit(recordings, 0.1)
    drift_error, diffusion_error, *_ = score(model, fit, central_points(recordings))
    assert fit.report.increments == 90_000
    assert drift_error < 0.12
    assert diffusion_error < 0.02


def test_recordings_started_across_a_range_show_no_wall_at_its_ends():
    rng = np.random.default_rng(0)
    paths = [rng.uniform(-5, 5, 5000)]
    for _ in range(9):
        paths.append(np.exp(-0.2) * paths[-1] + rng.normal(0, np.sqrt(-np.expm1(-0.4) / 2), 5000))
    xs = np.linspace(-4.9, 4.9)
    assert rms(driftgp.fit(list(np.transpose(paths)), 0.2).drift(xs) + xs) < 0.05


@pytest.mark.parametrize("name", ["double_well", "gompertz", "wall"])
@pytest.mark.parametrize(
    ("scale", "shift", "unit"), [(1e-9, 0, 1), (1, 1e6, 1), (1, 0, 3.6e6), (1e30, -3e31, 1e-20)]
)
def test_units_only_transform_the_answer(name, scale, shift, unit):
    x = MODELS[name].simulate(20_000, 0.1, seed=2, noise=0.1 * (name == "double_well"))
    xs = central_points(x)
    fit, other = driftgp.fit(x, 0.1), driftgp.fit(scale * x + shift, 0.1 * unit)
    for curve, moved, factor in [
        (fit.drift, other.drift, scale / unit),
        (fit.diffusion, other.diffusion, scale / np.sqrt(unit)),
    ]:
        assert np.max(np.abs(moved(scale * xs + shift) / factor - curve(xs)) / curve.std(xs)) < 0.01
        np.testing.assert_allclose(moved.std(scale * xs + shift) / factor, curve.std(xs), rtol=0.01)
    assert other.measurement_noise == pytest.approx(scale * fit.measurement_noise, rel=1e-3)


def test_twenty_samples_give_wide_bands():
    x = MODELS["double_well"].simulate(20, 0.1, seed=0)
    assert driftgp.fit(x, 0.1).drift.std(x).min() > 0.5
    assert min(scores("double_well", 20, 0.1, seeds=30)[2:]) >= 0.9


@pytest.mark.parametrize("scheme", ["euler", "ito15"])
def test_the_papers_schemes_learn_b_as_a_function(scheme):
    _, diffusion_error, _, covered = scores("multiplicative", 50_000, 0.002, seeds=4, scheme=scheme)
    assert diffusion_error < 0.02
    assert covered > 0.85


def test_what_is_given_is_kept():
    x = MODELS["ou"].simulate(5000, 0.25, seed=0)
    known = driftgp.fit(x, 0.25, diffusion=0.9, kernel=Matern(1.5, lengthscale=2.0))
    np.testing.assert_allclose(known.diffusion([-9, 0, 2]), 0.9)
    assert known.diffusion.std(0.0) == 0
    assert (known.kernel.nu, known.kernel.lengthscale) == (1.5, pytest.approx(2.0))
    constant = driftgp.fit(x, 0.25, diffusion="constant", **NO_SENSOR).diffusion
    assert constant(-2.0) == constant(2.0) == pytest.approx(1, abs=3 * constant.std(0.0))
    assert 0.008 < constant.std(0.0) < 0.015


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_far_from_the_data_the_band_is_that_of_the_given_prior(unit):
    x = unit * MODELS["double_well"].simulate(5000, 0.01)
    fit = driftgp.fit(x, 0.01, kernel=Matern(2.5, 1.2 * unit, 3 * unit))
    assert fit.drift.std(100 * unit) == pytest.approx(3 * unit)


def test_growth_curves_with_little_noise_have_no_bias():
    model = Model("", lambda x: x * (1 - x), lambda x: 0.002 * x, x0=0.01, limits=(1e-3, 2))
    fit = driftgp.fit([model.simulate(30, 0.5, seed=seed) for seed in range(30)], 0.5)
    xs = np.linspace(0.05, 0.95)
    np.testing.assert_allclose(fit.drift(xs), model.drift(xs), atol=1e-3)
    assert coverage(fit.drift, model.drift, xs) > 0.8
    assert fit.drift.std(xs).max() < 1e-3


def test_the_drift_does_not_fade_where_b_does():
    model = Model("", None, None, x0=0.5, exact=cox_ingersoll_ross(1, 0.5, 1))
    for seed in range(15):
        x = model.simulate(5000, 0.05, seed=seed)
        fit, lowest = driftgp.fit(x, 0.05), central_points(x)[0]
        assert abs(fit.drift(lowest) - (0.5 - lowest)) < 4 * fit.drift.std(lowest)


@pytest.mark.parametrize("name", ["double_well", "multiplicative", "cir"])
def test_a_steep_open_tail_is_no_wall(name):
    fits = driftgp.fit_many(
        [MODELS[name].simulate(20_000, seed=seed) for seed in range(60)], MODELS[name].dt
    )
    assert {fit.walls for fit in fits} == {(None, None)}
