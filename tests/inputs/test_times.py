"""Sample times of every kind, against the clocks that they were made from."""

import datetime
import zoneinfo

import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp._errors import InputError
from driftgp._times.resolve import resolve_times
from driftgp._times.stamps import elapsed
from models import MODELS


def digits(t, count):
    return np.array([float(f"{value:.{count}g}") for value in t])


def test_even_times_give_the_exact_step_and_the_same_array():
    x = np.zeros(1000)
    clock = resolve_times(5 + np.arange(1000) * 0.01)
    assert (clock.dt, clock.t, clock.unit, clock.notes) == (0.01, None, None, ())
    assert clock.arrange(x) is x


@pytest.mark.parametrize(
    ("t", "dt"),
    [
        (np.round(np.arange(5000) / 145, 3), 1 / 145),
        (np.round(np.arange(5000) / 145, 2), 1 / 145),
        (np.round(np.arange(5000) / 960, 3), 1 / 960),
        (np.round(1.7e9 + np.arange(5000) / 30, 3), 1 / 30),
        (np.round(np.arange(-3000, 3000) / 145, 2), 1 / 145),
        (np.floor(0.37 + np.arange(10_000) / 1000), 1e-3),
        (np.arange(600) // 2, 0.5),
        (digits(np.arange(30_000) / 145, 5), 1 / 145),
        (digits(np.arange(30_000) / 100, 4), 0.01),
        (digits(np.arange(1, 50_000) / 4000, 6), 1 / 4000),
        ((4000 + np.arange(200_000) / 1000).astype(np.float32), 1e-3),
        ((np.arange(300_000) / 3 + 2e6).astype(np.float32).astype(float), 1 / 3),
    ],
)
def test_rounded_stamps_are_a_regular_clock(t, dt):
    clock = resolve_times(t)
    assert clock.dt == pytest.approx(dt, rel=2e-4)
    assert len(clock.arrange(np.zeros(len(t)))) == len(t)
    assert "rounded" in clock.notes[0]


@pytest.mark.parametrize("decimals", [3, 12])
@pytest.mark.parametrize("share", [0.0005, 0.03, 0.15])
@pytest.mark.parametrize("rate", [100, 145])
def test_missed_ticks_become_gaps(rate, share, decimals):
    kept = np.random.default_rng(1).random(5000) > share
    kept[[0, -1]] = True
    kept[2000:2100] = False
    ticks = np.arange(5000.0)
    clock = resolve_times(np.round(ticks / rate, decimals)[kept])
    assert clock.dt == pytest.approx(1 / rate, rel=1e-3)
    np.testing.assert_array_equal(clock.arrange(ticks[kept]), np.where(kept, ticks, np.nan))


def test_a_long_pause_costs_no_memory():
    t = np.concatenate([np.arange(100), 10**12 + np.arange(100)])
    clock = resolve_times(t)
    x = clock.arrange(np.arange(200))
    assert len(x) <= 400
    assert np.isfinite(np.diff(x)).sum() == 198
    assert clock.stamp_at([0, len(x) - 1]).tolist() == [0, t[-1]]


@pytest.mark.parametrize("size", [60, 1000, 50_000])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.uniform(0.01, 0.5, n),
        lambda rng, n: rng.uniform(0.9, 1.1, n),
        lambda rng, n: rng.exponential(1, n),
        lambda rng, n: np.round(rng.uniform(0.01, 0.5, n), 2),
        lambda rng, n: rng.integers(1, 3, n),
        lambda rng, n: rng.geometric(0.5, n),
        lambda rng, n: np.linspace(1, 2, n),
        lambda rng, n: np.repeat([1.0, 2.0], n // 2),
        lambda rng, n: np.repeat([1.0, 2.0], [n - n // 5, n // 5]),
        lambda rng, n: np.diff(np.arange(n) + rng.uniform(-0.3, 0.3, n)),
    ],
)
def test_irregular_times_stay_irregular(draw, size):
    t = np.cumsum(draw(np.random.default_rng(2), size))
    clock = resolve_times(t)
    assert clock.dt is None
    np.testing.assert_array_equal(clock.t, t)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([0, 1, 1, 1, 1, 1, 1, 1, 2, 7]), min_size=1), st.booleans())
def test_arranged_samples_keep_their_order_and_stamps(steps, newest_first):
    t = np.cumsum([3, 1, *steps] + [1] * 40)
    order = slice(None, None, -1 if newest_first else 1)
    try:
        clock = resolve_times(t[order])
    except InputError as error:
        refusal = str(error)
    else:
        x = clock.arrange(t[order].astype(float))
        present = np.flatnonzero(np.isfinite(x))
        np.testing.assert_array_equal(clock.stamp_at(present), x[present])
        np.testing.assert_array_equal(np.unique(x[present]), np.unique(t))
        assert clock.dt or np.array_equal(clock.t, x)
        return
    assert "repeat" in refusal


def test_newest_first_and_ages():
    x = np.array([1.0, 2.0, 3.0, 4.0])
    assert resolve_times([9, 7, 5, 3]).arrange(x).tolist() == [4, 3, 2, 1]
    assert resolve_times([9, 7, 5, 3], age=True).arrange(x).tolist() == [1, 2, 3, 4]
    ages = resolve_times([1, 2, 5, 11], age=True)
    assert ages.arrange(x).tolist() == [4, 3, 2, 1]
    assert ages.t.tolist() == [-11, -5, -2, -1]


def test_a_repeated_row_is_dropped_and_a_mask_is_kept():
    t = np.insert(np.arange(50), 10, 9)
    clock = resolve_times(t)
    x = clock.arrange(np.ma.masked_equal(t, 20))
    np.testing.assert_array_equal(x, np.where(np.arange(50) == 20, np.nan, np.arange(50)))
    assert "position 10" in clock.notes[0]


@pytest.mark.parametrize("mode", ["r+", "c"])
def test_mapped_times_keep_their_values(tmp_path, monkeypatch, mode):
    monkeypatch.setattr("driftgp._support.pages._BLOCKS_HELD", 1)
    np.save(tmp_path / "t.npy", np.zeros(100_000))
    t = np.load(tmp_path / "t.npy", mmap_mode=mode)
    t[:] = np.arange(len(t))
    assert resolve_times(t).dt == 1
    np.testing.assert_array_equal(t, np.arange(len(t)))


BERLIN = zoneinfo.ZoneInfo("Europe/Berlin")
HOURS = pd.date_range("2023-10-27", periods=100, freq="h", tz=BERLIN)


@pytest.mark.parametrize(
    ("t", "dt", "unit"),
    [
        (pd.date_range("2024", periods=50, freq="10ms"), 0.01, "second"),
        (pd.date_range("2024", periods=50, freq="5min").to_numpy(), 5, "minute"),
        (HOURS, 1, "hour"),
        (pd.Series(HOURS), 1, "hour"),
        (list(HOURS.to_pydatetime()), 1, "hour"),
        ([stamp.isoformat() for stamp in HOURS], 1, "hour"),
        (pd.date_range("2023", periods=200, freq="D", tz=BERLIN), 1, "day"),
        ([datetime.date(2024, 1, day) for day in range(1, 30, 7)], 7, "day"),
        (pd.timedelta_range(0, periods=20, freq="2s"), 2, "second"),
        (pd.date_range("2000", periods=40, freq="MS", tz="Europe/London"), 1 / 12, "year"),
        (pd.date_range("2000", periods=40, freq=pd.offsets.MonthEnd()), 1 / 12, "year"),
        (pd.date_range("2000", periods=400, freq=pd.offsets.BusinessMonthEnd()), 1 / 12, "year"),
        (pd.period_range("2000", periods=40, freq="Q"), 1 / 4, "year"),
        (np.arange("1000", "2000", dtype="M8[Y]"), 1, "year"),
        (pd.bdate_range("2024", periods=100), 1, "business day"),
    ],
)
def test_dates(t, dt, unit):
    clock = resolve_times(t)
    assert (clock.dt, clock.unit) == (pytest.approx(dt, rel=1e-14), unit)
    assert len(clock.arrange(np.zeros(len(t)))) == len(t)


def test_business_days_with_a_holiday_in_years():
    clock = resolve_times(pd.bdate_range("2024", periods=100).delete(17), unit="years")
    assert clock.dt == pytest.approx(7 / 5 / 365.25)
    assert np.flatnonzero(np.isnan(clock.arrange(np.zeros(99)))).tolist() == [17]


def test_irregular_dates_count_from_the_first():
    t = np.datetime64("2024-01-01", "ns") + np.array([0, 90, 120, 300], "m8[m]")
    clock = resolve_times(t, unit="h")
    np.testing.assert_allclose(clock.t, [0, 1.5, 2, 5])
    np.testing.assert_allclose(elapsed(t[2:], clock.stamps[0], clock.unit), [2, 5])


@pytest.mark.parametrize(
    ("t", "cause"),
    [
        ([0, 1, 2, 1.5, 4], "not in order: 1.5 at position 3"),
        ([9, 8, 10, 6, 5], "not in order: 10 at position 2"),
        ([0, 1, np.nan, 3], "position 2 is nan"),
        ([0, 1, np.inf], "position 2 is inf"),
        (np.array(["NaT", "2024-01-01", "2024-01-02"], "M8[D]"), "position 0 is NaT"),
        (np.array(["2024-01-01", "NaT", "2024-01-03"], "M8[D]"), "position 1 is NaT"),
        (pd.date_range("2023-10-29", periods=30, freq="10min", tz=BERLIN).tz_localize(None), "UTC"),
        ([2, 2, 2], "all times are equal"),
        ([0, 0, 0, 1.3, 1.3, 7, 7.1, 7.1], "repeat"),
        ([1.0], "at least 2"),
        (0.1, "use dt"),
        ([1j, 2j], "real numbers"),
        (["01/02/2024", "02/02/2024"], "position 0"),
        (["2024-01-01T00:00Z", "2024-01-02T00:00"], "time zone"),
    ],
)
def test_bad_times_are_refused_with_the_cause(t, cause):
    with pytest.raises(InputError, match=cause):
        resolve_times(t)


@pytest.mark.parametrize("resolution", ["s", "us", "ns"])
def test_business_days_through_daylight_saving(resolution):
    days = pd.bdate_range("2015", periods=2000, tz="America/New_York").as_unit(resolution)
    clock = resolve_times(days)
    assert (clock.dt, clock.unit, len(clock.gaps)) == (1, "business day", 0)


@pytest.mark.parametrize(
    ("unit", "piece"), [(None, "M"), ("year", "M"), (None, "Y"), ("business day", "W")]
)
def test_business_days_in_pieces_are_as_the_whole(unit, piece):
    days = pd.bdate_range("2015", "2018-12-31", tz="America/New_York")
    series = pd.Series(MODELS["ou"].simulate(len(days), 0.2), days)
    streamed = driftgp.Summary(lag=1, time_unit=unit)
    for _, part in series.groupby(days.tz_localize(None).to_period(piece)):
        streamed.extend(part)
    fit, whole = driftgp.fit(streamed), driftgp.fit(series, lag=1, time_unit=unit)
    assert fit.time_unit == whole.time_unit
    np.testing.assert_allclose(fit.drift([-1, 1]), whole.drift([-1, 1]), rtol=0.02)
    np.testing.assert_allclose(fit.diffusion(0), whole.diffusion(0), rtol=0.005)


def test_nanoseconds_of_pandas_count():
    step = pd.Timedelta("2500ns")
    assert driftgp.Summary(step, time_unit="us").dt == pytest.approx(2.5)
    for start in (pd.Timestamp("2024"), step):
        assert resolve_times([start + k * step for k in range(9)], unit="ns").dt == 2500


def test_samples_stamped_with_the_next_event_are_regular_and_random_times_are_not():
    rng = np.random.default_rng(0)
    events = np.cumsum(rng.exponential(rng.choice([0.1, 3], 20_000, p=[0.95, 0.05])))
    clock = resolve_times(events[np.searchsorted(events, np.arange(4000))])
    assert (clock.dt, len(clock.dropped)) == (pytest.approx(1, rel=1e-3), 0)
    with pytest.raises(InputError, match="repeat"):
        resolve_times(np.cumsum(rng.exponential(1, 4000) * (rng.random(4000) > 0.15)))


def test_times_that_were_summed_give_a_round_step():
    assert resolve_times(np.cumsum(np.full(5000, 0.2))).dt == 0.2


def test_xarray_and_dask_carry_their_times():
    series = pd.Series(MODELS["ou"].simulate(100, 0.2), HOURS.tz_convert(None).rename("time"))
    expected = driftgp.fit(series)
    for x in (series.to_xarray(), dask.dataframe.from_pandas(series, npartitions=3)):
        fit = driftgp.fit(x)
        assert (fit.time_unit, fit.drift(0.5)) == ("hour", expected.drift(0.5))
