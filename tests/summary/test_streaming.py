"""Summaries as Python users build them: in chunks, with dates, and on Dask."""

import copy
import functools
import itertools

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import InputError, Summary
from models import MODELS, central_points, random_times

N = 30_000
X = MODELS["ou"].simulate(N, 0.25)
UNEVEN = random_times(N)
START = np.datetime64("2024-01-01", "us")
CLOCKS = {
    "regular": 5 + 0.25 * np.arange(N),
    "uneven": UNEVEN,
    "dates": START + np.arange(N) * np.timedelta64(15, "m"),
    "uneven dates": START + (UNEVEN * 3.6e9).astype("m8[us]"),
}
# Even with no dashboard, a scheduler serves status pages: keep them on loopback.
NO_WEB_PAGES = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
X_UNEVEN = MODELS["ou"].simulate_at(UNEVEN)


def fixed_fit(x, *arguments, **options):
    """With nothing learned, so that only the pooling can tell two fits apart."""
    kernel = driftgp.Matern(2.5, 1.2, 3.0)
    return driftgp.fit(x, *arguments, scheme="euler", kernel=kernel, diffusion=1.0, **options)


def assert_close(summary, expected):
    fit, xs = fixed_fit(summary), central_points(X, 20)
    assert fit.report.increments == expected.report.increments
    assert fit.step == pytest.approx(expected.step, rel=1e-9)
    assert np.max(np.abs(fit.drift(xs) - expected.drift(xs)) / expected.drift.std(xs)) < 0.02


@settings(max_examples=24, deadline=None, derandomize=True)
@given(
    clock=st.sampled_from(list(CLOCKS)),
    sizes=st.lists(st.sampled_from([0, 1, 2, 7, 100, 9000]), max_size=3),
)
def test_timed_pieces_join_into_the_whole(clock, sizes):
    t, x = CLOCKS[clock], X_UNEVEN if "uneven" in clock else X
    pieces = [(x[a:b], t[a:b]) for a, b in itertools.pairwise([*np.cumsum([0, *sizes]), N])]
    whole = fixed_fit(x, t=t, time_unit="hour")

    streamed = Summary(time_unit="hour")
    for chunk, times in pieces:
        streamed = copy.copy(streamed).extend(chunk, times)
    assert_close(streamed, whole)

    parts = [driftgp.summarize(chunk, t=times, time_unit="hour") for chunk, times in pieces]
    assert_close(functools.reduce(lambda later, first: first.concat(later), parts[::-1]), whole)


def test_a_rounded_clock_can_be_cut_between_equal_stamps():
    t = np.floor(0.25 * np.arange(N))
    summary = driftgp.summarize(X[:10_002], t=t[:10_002]).extend(X[10_002:], t[10_002:])
    fit = fixed_fit(summary)
    assert fit.report.increments == N - 1
    assert fit.step == pytest.approx(0.25, rel=1e-3)
    assert any("rounded" in note for note in fit.report.notes)


def test_sums_are_independent_recordings_and_leave_their_terms_alone():
    first, second = driftgp.summarize(X[:10_000], 0.25), driftgp.summarize(X[10_000:20_000], 0.25)
    expected = fixed_fit([X[:10_000], X[10_000:]], 0.25)
    assert_close(sum([first, second]).extend(X[20_000:]), expected)
    assert fixed_fit([first, X[10_000:]], 0.25).report.increments == N - 2
    sum([first]).extend(X[:5])
    assert (first.samples, second.samples) == (10_000, 10_000)


def test_a_refused_chunk_changes_nothing():
    series = pd.Series(X, CLOCKS["dates"])
    summary = driftgp.summarize(series[:100], time_unit="hour")
    for chunk, t, cause in [
        (series[50:200], None, "must increase.*2024-01-01"),
        (series[100:200] / 0, None, "infinite"),
        (X[100:200], None, "needs its times"),
        (X[100:200], UNEVEN[100:200], "all numbers, durations or dates"),
    ]:
        with pytest.raises(InputError, match=cause):
            summary.extend(chunk, t)
    assert_close(summary.extend(series[100:]), fixed_fit(series, time_unit="hour"))


def test_what_contradicts_a_summary_is_refused():
    summary = driftgp.summarize(X, 0.25, lag=2, time_unit="day")
    assert fixed_fit(summary, 0.25).lag == 2
    for name, value in [
        ("dt", 0.5),
        ("lag", 3),
        ("period", 1),
        ("missing", 0),
        ("time_unit", "year"),
    ]:
        with pytest.raises(InputError, match=name):
            fixed_fit(summary, **{name: value})
    with pytest.raises(InputError, match="one time_unit"):
        summary + driftgp.summarize(X, 0.25, lag=2, time_unit="year")
    with pytest.raises(InputError, match="no times"):
        summary.extend(X, UNEVEN)


def test_dask_keeps_the_increments_across_borders():
    x = da.from_array(X, chunks=((1, 0, 2, 12_000, *[999] * 18, 15),))
    expected = fixed_fit(X, 0.25, lag=3)
    assert_close(driftgp.summarize(x, 0.25, lag=3), expected)
    assert_close(driftgp.summarize(x[x < np.inf], 0.25, lag=3), expected)  # sizes unknown
    assert_close(Summary(0.25, lag=3).extend(X[:50]).extend(x[50:]), expected)

    t = CLOCKS["uneven dates"]
    timed = driftgp.summarize(
        da.from_array(X_UNEVEN, 7000), t=da.from_array(t, 4000), time_unit="hour"
    )
    assert_close(timed, fixed_fit(X_UNEVEN, t=t, time_unit="hour"))


def test_an_open_lag_can_still_be_fixed_at_one():
    summary = driftgp.summarize(X, 0.25)
    assert (summary.lag, driftgp.summarize(summary, lag=1).lag) == (None, 1)
    assert driftgp.fit(summary, lag=1).drift(1) == driftgp.fit(X, 0.25, lag=1).drift(1)
    with pytest.raises(InputError, match="lag=None, not 2"):
        driftgp.fit(summary, lag=2)


def ladder_totals(summary):
    """The count and Σy of each rung, once the raw ends have been pooled too."""
    gap = driftgp.summarize(np.full(20_000, np.nan), summary.dt)
    arrays = (gap + summary + gap)._native.state()["arrays"]
    rows = arrays["ladder"].reshape(-1, 13)
    rungs = np.split(rows, np.cumsum(arrays["ladder_rows"]).astype(int)[:-1])
    return [(rung[:, 2].sum(), rung[:, 3] @ rung[:, 5]) for rung in rungs]


def test_dask_takes_the_same_increments_at_longer_lags():
    x, expected = da.from_array(X, 9_999), ladder_totals(driftgp.summarize(X, 0.25))
    assert len(expected) == 8
    for summary in (
        driftgp.summarize(x, 0.25),
        driftgp.summarize(x[x < np.inf], 0.25),
        Summary(0.25).extend(X[:51]).extend(x[51:]),
    ):
        np.testing.assert_allclose(ladder_totals(summary), expected, atol=1e-9)


def test_dask_reports_progress_and_the_place_of_a_fault():
    shares = []
    driftgp.summarize(da.from_array(X, N // 4), 0.25, progress=shares.append)
    assert shares == [0.25, 0.5, 0.75, 1]
    with pytest.raises(InputError, match=r"chunk 3 .*x\[0\] is infinite"):
        fixed_fit(da.from_array(np.append(X, np.inf), 10_000), 0.25)
    with pytest.raises(InputError, match="one-dimensional"):
        fixed_fit(da.ones((5, 5)), 0.25)


def test_a_cluster_summarizes_chunks_where_they_live(monkeypatch):
    x = da.from_array(X, 1500)
    expected = fixed_fit(x, 0.25)
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(2, threads_per_worker=1, scheduler_kwargs=NO_WEB_PAGES, **local) as cluster,
        Client(cluster),
    ):
        monkeypatch.delattr(driftgp._core.Summary, "extend")  # in this process only
        fit = fixed_fit(x.persist(), 0.25)
        with pytest.raises(InputError, match="infinite"):
            fixed_fit(da.from_array(np.append(X, np.inf), 10_000), 0.25)
    assert fit.report.increments == N - 1
    np.testing.assert_array_equal(fit.drift(X[:9]), expected.drift(X[:9]))
