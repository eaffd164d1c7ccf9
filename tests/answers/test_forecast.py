"""Forecasts, scores and many paths, against transition laws known in closed form."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import linalg, stats

import driftgp
from driftgp import InputError, ModelWarning
from known import known_fit, stationary_cdf
from models import MODELS, Model, random_times
from phases import TURN, dense_generator, phase, seeded

OU, WELL, WALK = MODELS["ou"], MODELS["double_well"], MODELS["random_walk"]
RELAXING = known_fit(OU, (-4, 4))
ROOT = Model("", lambda x: 2 * (1 - x), np.sqrt, x0=1.0, wall=True)
SHARES = np.array([0.01, 0.05, 0.3, 0.5, 0.7, 0.95, 0.99])


def relaxed(x0, time):
    return stats.norm(x0 * np.exp(-time), np.sqrt(-np.expm1(-2 * time) / 2))


def root_law(x0, time):
    """Of dx = 2(1 - x) dt + √x dW."""
    scale = -np.expm1(-2 * time) / 8
    return stats.ncx2(8, x0 * np.exp(-2 * time) / scale, scale=scale)


def changed(fit, **fields):
    return driftgp.Fit(driftgp._core.Fit(fit._native.state() | fields), fields.get("time_unit"))


@seeded
@given(st.floats(-3, 3), st.floats(-8, 6).map(lambda power: 10**power))
def test_a_forecast_has_the_exact_law_at_any_horizon(x0, horizon):
    forecast, law = RELAXING.forecast(x0, horizon, draws=20), relaxed(x0, horizon)
    assert forecast.mean == pytest.approx(law.mean(), abs=0.01 * law.std())
    assert forecast.std == pytest.approx(law.std(), rel=0.01)
    np.testing.assert_allclose(law.cdf(forecast.quantile(SHARES)), SHARES, atol=0.005)
    xs = law.ppf(SHARES[1:-1])
    np.testing.assert_allclose(forecast.density(xs), law.pdf(xs), rtol=0.03)


@pytest.mark.parametrize(("x0", "horizon"), [(0.1, 0.05), (0.1, 1.0), (3.0, 0.3)])
def test_a_forecast_is_skewed_where_the_noise_varies(x0, horizon):
    quantiles = known_fit(ROOT, (0.01, 5)).forecast(x0, horizon, draws=20).quantile(SHARES)
    np.testing.assert_allclose(root_law(x0, horizon).cdf(quantiles), SHARES, atol=0.005)


def test_a_far_forecast_finds_the_other_well():
    quantiles = known_fit(WELL, (-2, 2)).forecast(1, 1e3, draws=20).quantile(SHARES)
    np.testing.assert_allclose(stationary_cdf(WELL)(quantiles), SHARES, atol=0.005)


def test_a_forecast_includes_the_doubt_about_the_curves():
    """A shift z of the drift moves the mean by z (1 - exp(-t))."""
    forecast = known_fit(OU, (-5, 5), drift_error=0.8).forecast(0, 2, draws=1000)
    expected = np.hypot(relaxed(0, 2).std(), 0.8 * -np.expm1(-2))
    assert forecast.std == pytest.approx(expected, rel=0.03)


def test_a_forecast_passes_an_open_end_but_not_a_wall():
    fit = known_fit(replace(WALK, wall=True), (0, 2))
    with pytest.warns(ModelWarning, match="6[12]% of the forecast lies beyond the data"):
        forecast = fit.forecast(0, 16, draws=20)
    law = stats.halfnorm(scale=4)
    np.testing.assert_allclose(law.cdf(forecast.quantile(SHARES)), SHARES, atol=0.005)
    assert forecast.density(-0.01) == 0


@pytest.mark.parametrize("horizon", [0.01, 0.7, 30.0])
def test_the_forecast_of_a_phase_crosses_the_seam(horizon):
    model, fit = phase(1.5, ripple=0.3)
    x, generator = dense_generator(model, 3.1, 400)
    expected = linalg.expm(horizon * generator)[0] * len(x) / TURN
    forecast = fit.forecast(3.1, horizon, draws=20)
    assert abs(forecast.density(x) - expected).max() < 0.03 * expected.max()
    centre = np.angle(expected @ np.exp(1j * (x - forecast.quantile([0, 1]).mean())))
    assert abs(centre) < 0.1
    assert -np.pi <= forecast.mean < np.pi


def test_a_fan_chart_opens_from_the_start_to_the_forecast():
    fit = changed(RELAXING, time_unit="day")
    forecast = fit.forecast(2, pd.Timedelta("36h"), draws=20)
    panel = forecast.plot(Figure().subplots())
    times, median = panel.lines[0].get_data()
    np.testing.assert_allclose(median, 2 * np.exp(-times), atol=0.01)
    outline = panel.collections[0].get_paths()[0].vertices
    ends = outline[outline[:, 0] == 1.5, 1]
    assert (ends.min(), ends.max()) == pytest.approx(relaxed(2, 1.5).interval(0.95), abs=0.02)
    assert (panel.get_xlabel(), forecast.horizon) == ("time ahead (day)", 1.5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: RELAXING.forecast(9, 1), "x0 = 9 lies beyond"),
        (lambda: RELAXING.forecast(0, 0), "horizon must be positive"),
        (lambda: RELAXING.forecast(0, [1, 2]), "horizon must be a real number"),
        (lambda: RELAXING.forecast(0, pd.Timedelta("1h")), "no time unit"),
        (lambda: RELAXING.forecast(0, 1).quantile(95), "q must lie"),
        (lambda: RELAXING.score([1.0, np.nan, 2.0], 0.1), "nothing to predict"),
        (lambda: RELAXING.score([1.0, np.inf], 0.1), "infinite"),
        (lambda: RELAXING.score([1.0, 2.0]), "step is missing"),
        (lambda: RELAXING.simulate(5, 0.1, paths=0), "paths must"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize("pace", [0.01, 1.0, 30.0])
def test_the_score_is_the_exact_likelihood_at_any_times(pace):
    t = pace * random_times(3000)
    x = OU.simulate_at(t)
    x[1000] = np.nan
    expected = np.nanmean(relaxed(x[:-1], np.diff(t)).logpdf(x[1:]))
    assert RELAXING.score(x, t=t) == pytest.approx(expected, abs=2e-3)


def normal_score(x, covariance):
    whole = stats.multivariate_normal(cov=linalg.toeplitz(covariance)).logpdf(x)
    return (whole - stats.norm(scale=np.sqrt(covariance[0])).logpdf(x[0])) / (len(x) - 1)


def test_the_score_allows_for_noise_and_for_blur():
    decay = np.exp(-0.05 * np.arange(600)) / 2
    x = OU.simulate(600, 0.05, noise=0.3)
    expected = normal_score(x, decay + 0.09 * (decay == decay[0]))
    noisy = changed(RELAXING, measurement_noise=0.3)
    assert noisy.score(x, 0.05) == pytest.approx(expected, abs=0.003)

    x = OU.simulate(60_000, 0.0005).reshape(600, 100).mean(1)
    averaged = decay * (np.sinh(0.025) / 0.025) ** 2
    averaged[0] = (0.05 + np.expm1(-0.05)) / 0.05**2
    blurred = changed(RELAXING, exposure=1.0, step=0.05)
    assert blurred.score(x, 0.05) == pytest.approx(normal_score(x, averaged), abs=0.005)
    assert blurred.score(x, 0.05) > RELAXING.score(x, 0.05) + 0.04


def test_the_score_follows_a_walk_beyond_the_data_and_round_a_circle():
    steps = np.random.default_rng(0).standard_normal(2000)
    expected = stats.norm.logpdf(steps[1:]).mean()
    assert known_fit(WALK, (-2, 2)).score(np.cumsum(steps), 1.0) == pytest.approx(
        expected, abs=0.01
    )
    images = 2 * steps[1:, None] + TURN * np.arange(-4, 5)
    expected = np.log(stats.norm(scale=2).pdf(images).sum(1)).mean()
    assert phase(depth=0.0)[1].score(np.cumsum(2 * steps), 4.0) == pytest.approx(expected, abs=1e-3)


def test_the_better_fit_scores_higher_on_held_out_data():
    x, held_out = (WELL.simulate(20_000, 0.2, seed=seed) for seed in (1, 2))
    default, euler = (driftgp.fit(x, 0.2, scheme=name) for name in ("kolmogorov", "euler"))
    assert default.score(held_out, 0.2) > euler.score(held_out, 0.2) + 0.02


@pytest.mark.parametrize(("n", "dt"), [(101, 0.01), (3, 0.5), (2, 3.0), (2, 50.0)])
@pytest.mark.parametrize(
    ("fit", "law"),
    [(RELAXING, relaxed), (known_fit(ROOT, (0.01, 6)), root_law)],
    ids=["ou", "root"],
)
def test_many_paths_have_the_exact_law(fit, law, n, dt):
    paths = fit.simulate(n, dt, 2.0, seed=1, paths=40_000)
    assert (paths.shape, np.ptp(paths[:, 0]), paths[0, 0]) == ((40_000, n), 0, 2)
    assert stats.kstest(paths[:, -1], law(2.0, (n - 1) * dt).cdf).statistic < 0.01
    assert abs(np.corrcoef(paths[1:, -1], paths[:-1, -1])[0, 1]) < 0.02


@pytest.mark.parametrize(("name", "support"), [("wall", (0, 3)), ("hot_spot", (-4, 4))])
def test_many_paths_keep_the_stationary_law(name, support):
    paths = known_fit(MODELS[name], support).simulate(200, 0.1, 1.0, seed=2, paths=20_000)
    assert stats.kstest(paths[:, -1], stationary_cdf(MODELS[name])).statistic < 0.012


def test_many_phases_go_round():
    paths = phase(2.0, depth=0.0)[1].simulate(51, 0.1, 3.0, seed=3, paths=10_000)
    assert abs(paths).max() <= np.pi
    assert stats.kstest(np.unwrap(paths)[:, -1], stats.norm(13, np.sqrt(5)).cdf).statistic < 0.015


@pytest.mark.parametrize("dt", [0.1, 100.0])
def test_a_path_depends_on_its_seed_and_row_alone(dt):
    many = RELAXING.simulate(9000, dt, seed=1, paths=41, threads=3)
    np.testing.assert_array_equal(many, RELAXING.simulate(9000, dt, seed=1, paths=41, threads=1))
    np.testing.assert_array_equal(many[:19, :300], RELAXING.simulate(300, dt, seed=1, paths=19))
    assert len(set(many[:, 0])) > 10
    assert not np.isin(RELAXING.simulate(9, dt, seed=2, paths=9)[:, 1:], many).any()


@pytest.mark.parametrize("paths", [None, 5])
def test_reflection_at_an_open_end_is_not_silent(paths):
    with pytest.warns(ModelWarning, match="reflected just outside"):
        known_fit(WALK, (-2, 2)).simulate(5000, 0.1, seed=0, paths=paths)


def test_a_forecast_can_be_sent_to_another_process():
    forecast = driftgp.fit(MODELS["ou"].simulate(2000, 0.1), 0.1).forecast(0.5, 1.0)
    assert pickle.loads(pickle.dumps(forecast)).quantile(0.9) == forecast.quantile(0.9)
