"""What the default fit owes to the histogram: coarse steps, a b that varies, and steadiness."""

import numpy as np
import pytest

import driftgp
from models import MODELS, Model, central_points, coverage, rms


def distance(fit, other, xs, sign=1):
    """The largest gap between two fits, in standard deviations."""
    drift = (sign * other.drift(sign * xs) - fit.drift(xs)) / fit.drift.std(xs)
    diffusion = (other.diffusion(sign * xs) - fit.diffusion(xs)) / fit.diffusion.std(xs)
    return np.abs([drift, diffusion]).max()


@pytest.mark.parametrize("name", ["double_well", "multiplicative", "cir", "wall", "dead_band"])
def test_a_mirror_other_chunks_or_one_sample_less_leave_the_fit_alone(name):
    model = MODELS[name]
    x = model.simulate(60_000, seed=3)
    fit, xs = driftgp.fit(x, model.dt), central_points(x)
    summary = driftgp.Summary(model.dt)
    for chunk in np.array_split(x, 23):
        summary.extend(chunk)
    assert distance(fit, driftgp.fit(-x, model.dt), xs, sign=-1) < 0.05
    assert distance(fit, driftgp.fit(summary), xs) < 0.2
    assert distance(fit, driftgp.fit(x[:-1], model.dt), xs) < 0.2


@pytest.mark.parametrize(("dt", "bound"), [(0.25, 0.05), (0.5, 0.08)])
def test_a_coarse_step_costs_the_drift_little(dt, bound):
    model, errors = MODELS["double_well"], []
    for seed in range(4):
        xs = central_points(x := model.simulate(100_000, dt, seed=seed))
        errors.append(rms(driftgp.fit(x, dt).drift(xs) - model.drift(xs)))
    assert np.mean(errors) < bound


@pytest.mark.parametrize(
    ("ratio", "dt", "n"), [(3, 0.01, 2000), (10, 0.001, 20_000), (10, 0.1, 20_000)]
)
def test_bands_mostly_cover_where_b_rises_steeply_over_a_smooth_landscape(ratio, dt, n):
    def b(x):
        return ratio ** ((1 + np.tanh(4 * (x - 0.8))) / 2)

    def a(x):
        return b(x) ** 2 * (2 * np.log(ratio) / np.cosh(4 * (x - 0.8)) ** 2 - x)

    model, covered = Model("", a, b, x0=0.0, limits=(-6, 6)), []
    for seed in range(6):
        thinning = round(dt / 0.0005)  # the steep part needs short steps of the simulation
        x = model.simulate(n * thinning, 0.0005, seed=seed)[::thinning]
        fit, xs = driftgp.fit(x, dt), central_points(x)
        covered.append([coverage(fit.drift, a, xs), coverage(fit.diffusion, b, xs)])
    assert np.mean(covered, axis=0).min() > 0.8


def test_random_times_that_are_long_beside_the_dynamics():
    t = np.cumsum(np.random.default_rng(0).exponential(2, 300_000))
    fit = driftgp.fit(MODELS["ou"].simulate_at(t, seed=0), t=t)
    assert fit.drift(1.0) == pytest.approx(-1, abs=0.04)


def test_the_drift_at_a_zero_that_the_path_touches():
    """a = 0.042 - x and b = 0.6 √x, whose density is infinite at zero."""
    rng, decay, x = np.random.default_rng(0), np.exp(-1 / 52), [0.04]
    scale = 0.6**2 * (1 - decay) / 4
    for _ in range(14_000):
        x.append(scale * rng.noncentral_chisquare(4 * 0.042 / 0.6**2, x[-1] * decay / scale))
    fit = driftgp.fit(x, 1 / 52)
    low, high = fit.drift.interval(0.0017)
    assert low < 0.040 < high


def test_the_kernel_that_a_fit_reports_gives_about_that_fit():
    x = MODELS["cir"].simulate(20_000, 0.1, seed=0)
    fit = driftgp.fit(x, 0.1)
    again = driftgp.fit(x, 0.1, kernel=fit.kernel)
    assert distance(fit, again, central_points(x)) < 1
    assert again.log_likelihood == pytest.approx(fit.log_likelihood, abs=10)


@pytest.mark.parametrize("seed", [1000, 1006])
def test_a_wall_is_not_traded_for_a_steep_drift(seed):
    model = MODELS["wall"]
    xs = central_points(x := model.simulate(100_000, 0.1, seed=seed))
    assert rms(driftgp.fit(x, 0.1).drift(xs) - model.drift(xs)) < 0.1
