"""Windows share the sensor of the whole recording, mark their doubts, and show a trend."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import signal, stats

import driftgp
from driftgp import _core
from models import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")


def relaxing(n, rate, seed, noise=0.0):
    """Samples 1 apart of a process with this rate and a variance of 1, so that b² = 2 rate."""
    rng, decay = np.random.default_rng(seed), np.exp(-rate)
    kicks = rng.normal(size=n) * np.append(1, np.full(n - 1, np.sqrt(1 - decay**2)))
    return signal.lfilter([1], [1, -decay], kicks) + noise * rng.normal(size=n)


def covered(table, name, truth):
    return np.mean((table[f"{name}_low"] < truth) & (truth < table[f"{name}_high"]))


def test_short_windows_under_noise_cover_the_rate():
    windows = driftgp.fit_windows(relaxing(24_000, 0.1, 0, noise=0.5), 1.0, 200, 200)
    table = windows.to_frame()
    assert covered(table, "restoring_rate", 0.1) >= 0.88
    assert covered(table, "diffusion", np.sqrt(0.2)) >= 0.88
    assert table.restoring_rate.median() == pytest.approx(0.1, rel=0.3)
    assert table.own_sensor.mean() <= 0.02
    assert table.doubtful.mean() < 0.3
    assert windows[0].measurement_noise == pytest.approx(0.5, rel=0.06)


@pytest.mark.parametrize(("rate", "noise"), [(2.0, 0.0), (0.3, 0.4)])
def test_a_sliding_mean_is_neither_noise_nor_a_falling_rate(rate, noise):
    x = relaxing(16_000, rate, 1, noise) + 12 * np.linspace(0, 1, 16_000) ** 2
    windows = driftgp.fit_windows(x, 1.0, 2000, 2000)
    assert covered(windows.table(), "restoring_rate", rate) >= 0.75
    assert np.median(windows.table()["restoring_rate"]) == pytest.approx(rate, rel=0.2)
    assert windows.trend().p_value > 0.01


def test_a_moving_state_with_hardly_any_memory_keeps_its_rate():
    x = relaxing(28_000, 3.0, 0) + np.linspace(0, 24, 28_000)
    table = driftgp.fit_windows(x, 1.0, 3500, 3500).table()
    assert covered(table, "restoring_rate", 3.0) >= 0.75
    assert covered(table, "diffusion", np.sqrt(6)) >= 0.75
    assert table["restoring_rate_low"].min() > 1.5


def test_windows_that_show_another_sensor_get_their_own():
    x = np.append(relaxing(36_000, 0.1, 0), relaxing(3000, 0.1, 1, noise=0.6))
    windows = driftgp.fit_windows(x, 1.0, 3000, 3000)
    table = windows.to_frame()
    assert table.own_sensor.iloc[-1]
    assert windows[-1].measurement_noise == pytest.approx(0.6, rel=0.1)
    np.testing.assert_allclose(table.diffusion, np.sqrt(0.2), rtol=0.15)
    assert "* 12" in str(windows)


def test_a_given_sensor_and_lag_reach_every_window():
    settings = {"lag": 2, "measurement_noise": 0.125, "exposure": 0.5}
    exposure = driftgp.fit(relaxing(1000, 0.1, 0), 1.0, **settings).exposure
    for fit in driftgp.fit_windows(relaxing(4000, 0.1, 0), 1.0, 1000, 1000, **settings):
        assert (fit.lag, fit.measurement_noise, fit.exposure) == pytest.approx((2, 0.125, exposure))


def test_windows_of_an_angle_share_its_period_and_stay_on_the_circle():
    """The state sits on the seam."""
    x = (20 * relaxing(8000, 0.2, 0)) % 360 - 180
    windows = driftgp.fit_windows(x, 1.0, 2000, 2000, period=360)
    assert [fit.period for fit in windows] == [360] * 4
    np.testing.assert_allclose(np.abs(windows.table()["mean"]), 180, atol=5)
    np.testing.assert_allclose(windows.table()["restoring_rate"], 0.2, rtol=0.3)


def test_windows_too_short_for_their_rate_are_marked():
    x = np.append(relaxing(1500, 0.3, 0), 4 * relaxing(1500, 0.001, 1))
    windows = driftgp.fit_windows(x, 1.0, 500, 500)
    doubtful = windows.table()["doubtful"]
    assert not doubtful[:3].any()
    assert doubtful[3:].sum() >= 2
    first = np.argmax(doubtful)
    assert "short_window" in [doubt.code for doubt in windows.doubts[first]]
    assert f"? {first}" in str(windows)
    marks = {line.get_label(): line for line in windows.plot(Figure().subplots(2))[0].lines}
    np.testing.assert_array_equal(marks["in doubt"].get_xdata(), windows.table()["time"][doubtful])


def test_time_runs_to_the_right_and_forwards_in_a_record_of_ages(tmp_path):
    slowing = MODELS["ou"].simulate_at(np.cumsum(np.linspace(0.6, 0.05, 8000)))
    pd.DataFrame({"age": np.arange(8000), "x": slowing[::-1]}).to_csv(
        tmp_path / "core.csv", index=False
    )
    recording = driftgp.read(tmp_path / "core.csv", "x", time="age", age=True)
    windows = driftgp.fit_windows(recording, window=1000)
    for panel in windows.plot(Figure().subplots(2)):
        left, right = panel.get_xlim()
        assert left > right
        assert "time runs →" in panel.get_xlabel()
    trend = windows.trend()
    assert trend.value == pytest.approx(-0.55 / 8000, rel=0.3)
    assert trend.interval[1] < 0
    assert trend.p_value < 0.01


def test_a_trend_needs_windows_that_are_apart():
    with pytest.raises(driftgp.InputError, match="do not overlap"):
        driftgp.fit_windows(relaxing(1500, 0.3, 0), 1.0, 1000).trend()


def trend_of(starts, rates, size):
    rows = [(s, float(s), r, r, r) for s, r in zip(starts, rates, strict=True)]
    return _core.trend(rows, {"window": size, "step": 1, "level": 0.95})


@pytest.mark.parametrize(("size", "step"), [(100, 100), (100, 25), (100, 5), (25, 10), (25, 40)])
def test_the_test_of_a_trend_holds_its_level_however_windows_overlap(size, step):
    """Each rate is the scaled mean of its window of white noise."""
    rng, starts = np.random.default_rng(0), np.arange(0, 401 - size, step)
    sums = np.cumsum(rng.normal(size=(1000, 401)), axis=1)
    rates = (sums[:, starts + size] - sums[:, starts]) / np.sqrt(size)
    p_values = [trend_of(starts.tolist(), row, size)["p_value"] for row in rates.tolist()]
    assert 0.02 <= np.mean(np.less(p_values, 0.05)) <= 0.07


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.integers(3, 30), st.floats(-1, 1), st.integers(0, 2**32))
def test_a_trend_of_separate_windows_is_that_of_least_squares(count, slope, seed):
    starts = 10 * np.arange(count)
    rates = slope * np.arange(count) + np.random.default_rng(seed).normal(size=count)
    line, found = stats.linregress(starts, rates), trend_of(starts.tolist(), rates.tolist(), 10)
    expected = [line.slope, *stats.t(count - 2, line.slope, line.stderr).interval(0.95)]
    assert list(found["slope"].values()) == pytest.approx(expected, abs=1e-4 * line.stderr)
    assert found["p_value"] == pytest.approx(line.pvalue, rel=1e-3, abs=1e-12)
