"""fit_many and fit_windows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import driftgp
from driftgp import InputError, Matern, ModelWarning
from models import MODELS, random_times

ROWS = MODELS["ou"].simulate(6000, 0.25).reshape(6, -1)
XS = np.linspace(-1, 1, 5)
SENSOR = {"measurement_noise": 0.0, "exposure": 0.0}  # Otherwise windows share that of the whole.


def assert_identical(fit, expected):
    np.testing.assert_array_equal(fit.drift.interval(XS), expected.drift.interval(XS))


def fading(rates, dt, seed):
    """An exact path of dx = -rate(t) x dt + dW."""
    kicks = np.random.default_rng(seed).normal(0, np.sqrt(-np.expm1(-2 * rates * dt) / (2 * rates)))
    x = [0.0]
    for decay, kick in zip(np.exp(-rates * dt).tolist(), kicks.tolist(), strict=True):
        x.append(decay * x[-1] + kick)
    return np.array(x[1:])


@pytest.mark.parametrize("threads", [1, 3])
def test_each_recording_gets_its_own_fit(threads):
    model = {"scheme": "ito15", "kernel": Matern(2.5, 3.0, 2.0), "diffusion": 1.0, "lag": 2}
    for fit, row in zip(driftgp.fit_many(ROWS, 0.25, threads=threads, **model), ROWS, strict=True):
        assert_identical(fit, driftgp.fit(row, 0.25, **model))


def test_each_recording_may_have_its_own_clock():
    t = random_times(1000, 0.2, 0.3)
    dated = pd.Series(ROWS[2], pd.date_range("2024", periods=1000))
    fits = driftgp.fit_many([ROWS[0], ROWS[1], dated], [0.5, None, None], t=[None, t, None])
    assert_identical(fits[0], driftgp.fit(ROWS[0], 0.5))
    assert_identical(fits[1], driftgp.fit(ROWS[1], t=t))
    assert [fit.time_unit for fit in fits] == [None, None, "day"]


def test_bad_recordings_cost_none_of_the_others():
    recordings = [ROWS[0], [1.0], ROWS[1] + 0j, np.append(ROWS[2], -999), ROWS[3]]
    with pytest.warns(ModelWarning, match="(?s)2 of 5 .*recording 1: .*1 of 5 .*wild") as caught:
        fits = driftgp.fit_many(recordings, 0.25)
    assert [warning.filename for warning in caught] == [__file__]
    assert [isinstance(fit, InputError) for fit in fits] == [False, True, True, False, False]
    assert "complex" in str(fits[2])
    assert_identical(fits[4], driftgp.fit(ROWS[3], 0.25))
    assert driftgp.fit_many([], 0.25) == []


@pytest.mark.parametrize(
    ("recordings", "arguments", "cause"),
    [
        (ROWS, {}, "step is missing"),
        (ROWS, {"dt": -1}, "positive"),
        (ROWS, {"dt": [1, 2]}, "6 recordings"),
        (ROWS, {"dt": 1, "method": "kf"}, "method"),
        (ROWS[0], {"dt": 1}, "use fit"),
        (pd.DataFrame(ROWS.T), {"dt": 1}, "each column"),
    ],
)
def test_a_fault_of_the_whole_batch_is_raised(recordings, arguments, cause):
    with pytest.raises(InputError, match=cause):
        driftgp.fit_many(recordings, **arguments)


@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
def test_windows_follow_a_falling_rate_within_their_bands():
    rates, inside = np.linspace(2, 0.02, 100_000), []
    for seed in range(4):
        table = driftgp.fit_windows(fading(rates, 0.1, seed), 0.1, 5000, 5000).to_frame()
        truth = rates[table.start + 2500]
        assert np.corrcoef(table.restoring_rate, truth)[0, 1] > 0.97
        rate_is_in = (table.restoring_rate_low < truth) & (truth < table.restoring_rate_high)
        inside.append([rate_is_in, (table.diffusion_low < 1) & (table.diffusion_high > 1)])
    coverage = np.mean(inside, axis=(0, 2))
    assert (coverage >= 0.87).all()
    assert (table.restoring_rate_high - table.restoring_rate_low).max() < 0.6


@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
@pytest.mark.parametrize("speed", [0.003, 0.1])
def test_a_moving_state_is_no_early_warning(speed):
    x = fading(np.ones(100_000), 0.1, 0) + speed * 0.1 * np.arange(100_000)
    x[7000] = -1e9
    table = driftgp.fit_windows(x, 0.1, 5000, 5000).to_frame()
    assert np.mean((table.restoring_rate_low < 1) & (table.restoring_rate_high > 1)) >= 0.85
    assert table.trend.mean() == pytest.approx(speed, rel=0.1)


@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
def test_hops_between_wells_are_no_trend():
    x = MODELS["double_well"].simulate(60_000, 0.01)
    assert (driftgp.fit_windows(x, 0.01, 3000, 3000).table()["trend"] == 0).mean() >= 0.85


def test_a_window_is_a_fit_of_its_samples():
    x = np.ma.masked_greater(ROWS.ravel().astype("f4"), 2)[::-1]
    t = random_times(6000, 0.2, 0.3)
    windows = driftgp.fit_windows(x, t=t, window=2500, step=1500, **SENSOR)
    table = windows.table()
    assert list(table["start"]) == [0, 1500, 3000]
    np.testing.assert_array_equal(table["time"], t[table["start"] + 1250])
    for fit, start, stop in zip(windows, table["start"], table["stop"], strict=True):
        assert_identical(fit, driftgp.fit(x[start:stop], t=t[start:stop], **SENSOR))


def test_long_windows_that_share_summaries_match_their_own_fits():
    x, size, step = fading(np.linspace(2, 1, 500_000), 0.1, 0), 280_000, 11_111
    windows = driftgp.fit_windows(x, 0.1, size, step, lag=2, **SENSOR)
    alone = driftgp.fit_windows(x, 0.1, size, step, lag=2, **SENSOR, threads=1)
    pd.testing.assert_frame_equal(windows.to_frame(), alone.to_frame(), check_exact=True)
    for index, fit in enumerate(windows):
        own = driftgp.fit(x[index * step :][:size], 0.1, lag=2, **SENSOR)
        assert (fit.report.increments, fit.support) == (size - 2, own.support)
        assert np.max(np.abs(fit.drift(XS) - own.drift(XS)) / own.drift.std(XS)) < 0.05


def test_windows_print_and_plot_with_dates_and_holes():
    dates = pd.date_range("2001", periods=6000)
    series = pd.Series(ROWS.ravel(), dates).mask((dates >= dates[2000]) & (dates < dates[3000]))
    with pytest.warns(ModelWarning, match="1 of 6 windows could not be fitted"):
        windows = pickle.loads(pickle.dumps(driftgp.fit_windows(series, window=1000, step=1000)))
    table = windows.to_frame()
    assert list(table.time) == list(dates[500::1000])
    assert list(table.restoring_rate.isna()) == [False, False, True, False, False, False]
    assert "2002-05-16" in str(windows)
    assert "no fit" in windows._repr_html_()

    rate, diffusion = windows.plot(Figure().subplots(2))
    np.testing.assert_array_equal(rate.lines[0].get_ydata(), table.restoring_rate)
    np.testing.assert_array_equal(diffusion.lines[0].get_ydata(), table.diffusion)
    assert "per day" in rate.get_ylabel()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "window="),
        ({"window": 10**6}, "longer than the recording"),
        ({"window": 100.5}, "window must be"),
        ({"window": 100, "step": 0}, "at least 1"),
        ({"window": 100, "step": -1}, "step must be"),
        ({"window": 100, "step": 1}, "limit is 20000; use a step of at least 2"),
        ({"window": 100, "level": 95}, "level"),
        ({"window": 100}, r"x\[30000\] is infinite"),
    ],
)
def test_bad_windows_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        driftgp.fit_windows(np.append(np.tile(ROWS.ravel(), 5), np.inf), 0.25, **arguments)
