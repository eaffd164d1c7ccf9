"""The default fit behind blur, filters and noise, and its choice of lag."""

import numpy as np
import pytest
from scipy import signal

import driftgp
from driftgp import ModelWarning
from models import MODELS, central_points, coverage, rms

OU, WELL = MODELS["ou"], MODELS["double_well"]
SUBSTEPS = 16


def exposed(model, n, dt, exposure, seed=0):
    """Samples that are each the mean over that share of their step."""
    fine = model.simulate(n * SUBSTEPS, dt / SUBSTEPS, seed=seed).reshape(n, SUBSTEPS)
    return fine[:, : round(exposure * SUBSTEPS)].mean(axis=1)


def one_pole(x, memory):
    decay = np.exp(-1 / memory)
    return signal.lfilter([1 - decay], [1, -decay], x - x[0]) + x[0]


def coloured(x, noise, memory):
    white = np.random.default_rng(1).standard_normal(len(x))
    return x + noise * one_pole(white, memory) / np.sqrt(np.tanh(0.5 / memory))


@pytest.mark.parametrize("exposure", [0.25, 0.5, 1])
@pytest.mark.parametrize(("model", "dt", "bound"), [(OU, 0.3, 0.04), (WELL, 0.05, 0.12)])
def test_an_exposure_is_found_and_undone(model, dt, bound, exposure):
    x = exposed(model, 100_000, dt, exposure)
    fit, xs = driftgp.fit(x, dt), central_points(x)
    assert (fit.lag, fit.measurement_noise) == (1, 0)
    assert fit.exposure == pytest.approx(exposure, abs=0.12)
    assert rms(fit.diffusion(xs) - 1) < 0.02
    assert rms(fit.drift(xs) - model.drift(xs)) < bound


def test_a_given_exposure_tells_noise_from_the_blur_that_it_cancels():
    x = exposed(OU, 100_000, 0.06, 1)
    x += 0.1 * np.random.default_rng(1).standard_normal(len(x))  # r² = e b² Δ / 6
    assert driftgp.fit(x, 0.06).measurement_noise == 0
    fit = driftgp.fit(x, 0.06, exposure=1)
    assert fit.measurement_noise == pytest.approx(0.1, rel=0.1)
    assert fit.diffusion(0.0) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    "sensor",
    [
        lambda x: one_pole(x, 2),
        lambda x: signal.sosfilt(signal.bessel(4, 0.2, output="sos"), x)[100:],
        lambda x: coloured(x, 0.05, 2),
    ],
    ids=["one pole", "Bessel", "coloured noise"],
)
def test_a_sensor_with_memory_gets_a_longer_lag_from_an_array_or_a_stream(sensor):
    x = sensor(WELL.simulate(1_000_000, 0.001, seed=0))
    fit, xs = driftgp.fit(x, 0.001), central_points(x)
    assert 4 <= fit.lag <= 32
    assert [note.code for note in fit.report.notes] == ["lag_chosen"]
    assert rms(fit.diffusion(xs) - 1) < 0.02
    assert coverage(fit.drift, WELL.drift, xs) > 0.8
    first, *_, last = fit.lag_table()["diffusion"]
    assert abs(np.log(first / last)) > 0.1

    summary = driftgp.Summary(0.001)
    for chunk in np.array_split(x, 7):
        summary.extend(chunk)
    assert driftgp.fit(summary).lag == fit.lag


def test_clean_recordings_keep_a_lag_of_one():
    lags = [
        driftgp.fit(model.simulate(10_000, seed=seed), model.step(10_000)).lag
        for model in MODELS.values()
        for seed in range(6)
    ]
    assert np.mean(np.equal(lags, 1)) >= 0.97


@pytest.mark.parametrize(("n", "noise"), [(300, 0.5), (1000, 0.3), (10_000, 0.15)])
def test_noise_too_weak_to_be_plain_is_in_the_band_of_b(n, noise):
    paths = [OU.simulate(n, 0.1, seed=seed, noise=noise * np.sqrt(0.1)) for seed in range(60)]
    xs = np.linspace(-0.7, 0.7, 5)
    covered = [coverage(fit.diffusion, OU.diffusion, xs) for fit in driftgp.fit_many(paths, 0.1)]
    assert np.mean(covered) >= 0.88


def test_noise_larger_than_the_signal_is_measured_and_named():
    with pytest.warns(ModelWarning, match="its whole spread"):
        fit = driftgp.fit(OU.simulate(1_000_000, 0.5, seed=0, noise=1.25), 0.5)
    assert fit.measurement_noise == pytest.approx(1.25, rel=0.05)
    assert coverage(fit.drift, OU.drift, np.linspace(-1, 1)) == 1


def test_noise_on_one_side_leaves_both_wells_their_share():
    x = MODELS["double_well"].simulate(100_000, 0.05, seed=0)
    z = x + 0.1 * (1 - np.tanh(3 * x)) * np.random.default_rng(1).standard_normal(len(x))
    grid = np.linspace(0, 2, 400)
    share = np.mean(driftgp.fit(z, 0.05).density(grid)) * 2
    assert share == pytest.approx(np.mean(x > 0), abs=0.05)


def test_where_b_never_settles_its_band_spans_the_lags():
    scales = [OU.simulate(200_000, rate, seed=k) for k, rate in enumerate(4.0 ** -np.arange(6))]
    with pytest.warns(ModelWarning, match="does not settle with the lag"):
        fit = driftgp.fit(np.sum(scales, axis=0), 1.0)
    low, high = fit.diffusion.interval(0.0)
    seen = fit.lag_table()["diffusion"]
    assert low < seen.min() < seen.max() / 2 < high / 2


def test_pairs_that_start_from_round_values_show_no_noise():
    rng = np.random.default_rng(0)
    starts = rng.integers(-2, 3, 2000).astype(float)
    ends = np.exp(-0.1) * starts + np.sqrt(-np.expm1(-0.2) / 2) * rng.standard_normal(2000)
    fit = driftgp.fit(list(np.column_stack([starts, ends])), 0.1)
    assert fit.measurement_noise == 0
    np.testing.assert_allclose(fit.diffusion([-1, 0, 1]), 1, atol=0.06)
