"""The default fit agrees with what is known of each real recording."""

import numpy as np
import pytest
from scipy import stats

import driftgp
from models import central_points, coverage, rms


def turns(values):
    """How often a curve changes direction."""
    return np.count_nonzero(np.diff(np.sign(np.diff(values))))


def test_the_may_model_has_its_true_drift(real_data):
    def drift(x):
        return 1.01 * x * (1 - x / 10) - 2.75 * x**2 / (x**2 + 1.6**2)

    recording = driftgp.read(real_data / "MayData1D.mat")
    fit, xs = driftgp.fit(recording, 0.01), central_points(recording.x)
    assert rms(fit.drift(xs) - drift(xs)) < 0.04
    assert coverage(fit.drift, drift, xs) > 0.9
    np.testing.assert_allclose(fit.diffusion(xs), 0.4, rtol=0.01)
    assert fit.domain[0] == fit.support[0]


def test_the_treasury_bill_has_no_drift_and_a_smoothly_rising_b(real_data):
    rate = np.genfromtxt(real_data / "DTB3.csv", delimiter=",", skip_header=1, usecols=1)
    fit, xs = driftgp.fit(rate, 1 / 261), np.linspace(1, 15, 200)
    assert coverage(fit.drift, np.zeros_like, xs) == 1
    assert turns(fit.diffusion(xs)) <= 2
    np.testing.assert_allclose(fit.diffusion([1, 15]), [0.6, 4.5], rtol=0.3)


def test_the_emg_has_a_smooth_b_and_keeps_its_bursts(real_data):
    x = np.loadtxt(real_data / "emg_healthy.txt")[:, 1]
    fit = driftgp.fit(x, 1 / 4000)
    assert fit.report.dropped == 0
    log_b = np.log(fit.diffusion(np.linspace(*fit.support, 500)))
    down_and_up = log_b[0] + log_b[-1] - 2 * log_b.min()
    assert np.abs(np.diff(log_b)).sum() < 1.15 * down_and_up


def test_an_oscillating_emg_gets_a_warning_and_a_smooth_fit(real_data):
    x = np.loadtxt(real_data / "emg_bursts.txt")
    with pytest.warns(driftgp.ModelWarning, match="oscillation"):
        fit = driftgp.fit(x, 0.001)
    assert fit.report.dropped == 0
    assert turns(fit.drift(central_points(x))) <= 4


def test_the_bead_has_the_diffusion_and_the_corner_frequency_of_its_spectrum(real_data):
    fit = driftgp.fit(1e6 * np.loadtxt(real_data / "bead_in_water.txt")[:, 0], 1 / 145)
    np.testing.assert_allclose(fit.diffusion([-0.1, 0, 0.1]) ** 2 / 2, 0.207, rtol=0.05)
    low, high = np.divide(fit.restoring_rate().interval, 2 * np.pi)
    assert low < 9.0 < high
    assert fit.exposure > 0.7


def distance_from_histogram(fit, x):
    """The largest gap between the distribution functions of the readings and of the fit."""
    grid, rng = np.linspace(*fit.domain, 2000), np.random.default_rng(0)
    mass = np.cumsum(fit.density(grid))
    states = np.interp(rng.random(100_000), mass / mass[-1], grid)
    readings = states + fit.measurement_noise * rng.standard_normal(len(states))
    return stats.ks_2samp(readings, x[np.isfinite(x)]).statistic


@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
@pytest.mark.parametrize(
    ("name", "column", "rows"),
    [
        ("cyanobacteria.csv", 1, slice(None)),
        ("fish_polarisation.csv", 1, slice(None)),
        ("fish_polarisation.csv", 2, slice(None)),
        ("NGRIP_10yr.csv", "d18O", slice(None, -4831, -1)),
    ],
)
def test_the_density_is_that_of_the_data(real_data, name, column, rows):
    x = np.asarray(driftgp.read(real_data / name, column, dt=1.0).x)[rows]
    assert distance_from_histogram(driftgp.fit(x, 1.0), x) < 0.05


def test_the_pairwise_model_has_one_state_and_noise_that_falls_to_the_ends(real_data):
    x = np.loadtxt(real_data / "pairwise.csv", delimiter=",")[:, 0]
    fit, xs = driftgp.fit(x, 1.0), np.linspace(-0.89, 0.89)
    assert [point.stable for point in fit.equilibria()] == [True]
    np.testing.assert_allclose(fit.diffusion(xs) ** 2, 0.041 * (1 - xs**2), rtol=0.2)


def test_the_riboswitch_says_that_it_has_no_one_time_scale(real_data):
    x = driftgp.read(real_data / "riboswitch.txt").x
    with pytest.warns(driftgp.ModelWarning, match="does not settle with the lag"):
        fit = driftgp.fit(x, 1e-4)
    low, high = fit.passage_time(633, 648).interval
    assert high > 100 * low
    assert distance_from_histogram(fit, x) < 0.05


def test_sunspots_are_noisy_and_their_b_rises_with_the_level(real_data):
    fit = driftgp.fit(np.loadtxt(real_data / "SN_m_tot_V2.0.csv", delimiter=";")[:, 3], 1 / 12)
    assert fit.measurement_noise > 5
    assert fit.domain[0] == 0
    assert fit.density(20.0) > fit.density(100.0) > fit.density(250.0) > 0
    assert np.all(np.diff(fit.diffusion([10, 100, 250])) > 0)
    assert np.all(np.diff(fit.drift([50, 150, 250])) < 0)


def test_days_without_sunspots_are_a_floor_and_add_no_stable_state(real_data):
    x = np.loadtxt(real_data / "SN_d_tot_V2.0.csv", delimiter=";")[:, 4]
    fit = driftgp.fit(x, 1.0, missing=-1, lag=1)
    assert fit.domain[0] == 0
    # The index counts ten for each group of spots, so its lowest values come in lumps.
    assert [point.x > 50 for point in fit.equilibria() if point.stable] == [True]
    with pytest.warns(driftgp.ModelWarning, match="does not settle"):  # the sun turns in 27 days
        driftgp.fit(x, 1.0, missing=-1)
