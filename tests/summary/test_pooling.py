"""A Summary holds the sums of the increments, however they arrive, and sets wild values aside."""

import pickle
import warnings
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import Matern, ModelWarning, Summary, summarize
from models import MODELS, central_points, random_times, rms
from paper_cases import distance, instruction_set

PAPER = {"scheme": "euler", "kernel": Matern(2.5, 1.2, 3.0), "diffusion": 1.0}
WELL = MODELS["double_well"].simulate(50_000, 0.01, seed=1)


def streamed(chunks, dt=0.01, **sampling):
    summary = Summary(dt, **sampling)
    for chunk in chunks:
        summary.extend(chunk)
    return summary


def joined(chunks, dt=0.01, **sampling):
    return reduce(Summary.concat, [summarize(chunk, dt, **sampling) for chunk in chunks])


def totals(summary):
    """The count, Σx, Σy and Σy² of the increments, as a fit sees them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ModelWarning)
        bins = driftgp.fit(summary, **PAPER).bins
    count, x, drift, spread = (bins[key] for key in ("count", "x", "drift", "diffusion"))
    step = summary.dt * (summary.lag or 1)
    squares = count @ ((drift * step) ** 2 + spread**2 * step)
    return count.sum(), count @ x, count @ drift * step, squares


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    cuts=st.lists(st.integers(0, 30_000), max_size=6),
    gaps=st.lists(st.integers(0, 29_999), max_size=30),
    lag=st.sampled_from([None, 2, 300]),
    assemble=st.sampled_from([streamed, joined]),
)
def test_every_increment_counts_once_whatever_the_cuts(cuts, gaps, lag, assemble):
    x, given, lag = WELL[:30_000].copy(), lag, lag or 1
    x[gaps] = np.nan
    gaps_so_far = np.cumsum(np.isnan(x))
    kept = (gaps_so_far[lag:] == gaps_so_far[:-lag]) & ~np.isnan(x[:-lag])
    start, y = x[:-lag][kept], (x[lag:] - x[:-lag])[kept]
    summary = assemble(np.split(x, sorted(cuts)), lag=given)
    assert summary.samples == len(x)
    np.testing.assert_allclose(totals(summary), [len(y), start.sum(), y.sum(), y @ y], rtol=1e-9)


@pytest.mark.parametrize("size", [1, 7, 9000])
def test_any_split_gives_the_sorted_fit(size):
    x = WELL[:20_000] + np.linspace(0, 20, 20_000)
    pooled = driftgp.fit(streamed(np.split(x, range(size, len(x), size))), **PAPER)
    assert distance(driftgp.fit(x, 0.01, **PAPER), pooled, central_points(x)) < 0.02


@pytest.mark.parametrize("options", [{}, PAPER], ids=["default", "paper"])
@pytest.mark.parametrize("pooled", [False, True])
def test_the_step_of_recordings_with_two_clocks_is_their_mean(options, pooled):
    x, dt = [WELL[:30_001], WELL[30_000::4][:2001]], [0.01, 0.04]
    given = (summarize(x[0], dt[0]) + summarize(x[1], dt[1]),) if pooled else (x, dt)
    assert driftgp.fit(*given, **options).step == pytest.approx((300 + 80) / 32_000)


def test_pauses_count_in_neither_the_bins_nor_the_step():
    t = random_times(20_000) + 1e6 * (np.arange(20_000) // 2000)
    x = np.concatenate([MODELS["ou"].simulate_at(part, seed=part.size) for part in np.split(t, 10)])
    fit, apart = driftgp.fit(x, t=t), driftgp.fit(np.split(x, 10), t=np.split(t, 10))
    assert fit.bins["count"].sum() == fit.report.increments == 19_990
    assert fit.step == pytest.approx(apart.step)
    np.testing.assert_allclose(fit.bins["time"].sum(), apart.bins["time"].sum())
    windows = driftgp.fit_windows(x, t=t, window=10_000, step=10_000)
    np.testing.assert_allclose(windows.table()["restoring_rate"], 1, rtol=0.3)


@pytest.mark.parametrize("options", [{}, PAPER], ids=["default", "paper"])
def test_gaps_that_leave_no_increment_are_named(options):
    x = np.where(np.arange(len(WELL)) % 2, np.nan, WELL)
    with pytest.raises(driftgp.InputError, match=r"between its gaps.*keep only those present"):
        driftgp.fit(x, 0.01, **options)


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e9])
def test_pauses_do_not_make_the_trend_of_a_window_depend_on_its_unit(unit):
    t = random_times(8000) + 50 * (np.arange(8000) // 100)
    x = unit * (MODELS["ou"].simulate_at(t) + 0.003 * t)
    table = driftgp.fit_windows(x, t=t, window=8000, step=8000).table()
    np.testing.assert_allclose(table["trend"] / unit, 0.003, rtol=0.05)
    np.testing.assert_allclose(table["restoring_rate"], 1, rtol=0.15)


def test_far_values_do_not_cost_the_bulk_its_resolution():
    x = [WELL, WELL[::-1] + 1e6, np.geomspace(10, 1e5, 3000)]
    exact, pooled = driftgp.fit(x, 0.01, **PAPER), driftgp.fit(summarize(x, 0.01), **PAPER)
    xs = central_points(WELL)
    assert distance(exact, pooled, np.append(xs, xs + 1e6)) < 0.02


@pytest.mark.parametrize("size", [1000, 30_000])
@pytest.mark.parametrize(("lost", "trend"), [(0, 0), (0.01, 0), (0, 100)])
def test_a_long_stream_keeps_its_sums_and_its_fit(lost, trend, size):
    x = np.tile(np.append(WELL, WELL[::-1]), 3) + np.linspace(0, trend, 300_000)
    x[np.random.default_rng(0).random(len(x)) < lost] = np.nan
    summary = streamed(np.split(x, range(size, len(x), size)))
    y = np.diff(x)
    start, y = x[:-1][~np.isnan(y)], y[~np.isnan(y)]
    expected = [len(y), start.sum(), y.sum(), y @ y]
    np.testing.assert_allclose(totals(summary), expected, rtol=1e-8, atol=1e-9)
    restored = pickle.loads(pickle.dumps(summary))
    assert totals(restored) == totals(summary)
    xs = central_points(start)
    assert distance(driftgp.fit(x, 0.01, **PAPER), driftgp.fit(summary, **PAPER), xs) < 0.05


def test_a_stream_that_shrinks_is_still_resolved():
    small = 2.2 + 1e-4 * np.tile(WELL, 2)
    x = np.concatenate([WELL, small])
    summary = streamed(np.split(x, 150))
    options = PAPER | {"kernel": Matern(2.5, 1.2e-4, 3e-4), "diffusion": 1e-4}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ModelWarning)
        exact, pooled = driftgp.fit(x, 0.01, **options), driftgp.fit(summary, **options)
    xs = central_points(small)
    assert rms(pooled.drift(xs) - exact.drift(xs)) < 0.02 * rms(exact.drift(xs))


@pytest.mark.parametrize("size", [1000, 30_000])
def test_a_stream_of_irregular_times_gives_the_fit_of_the_whole(size):
    t = random_times(150_000)
    x, summary = MODELS["ou"].simulate_at(t), Summary()
    for k in range(0, len(t), size):
        summary.extend(x[k : k + size], t[k : k + size])
    whole, fit = driftgp.fit(x, t=t), driftgp.fit(summary)
    assert (fit.report.increments, fit.step) == (len(t) - 1, pytest.approx(np.diff(t).mean()))
    assert distance(whole, fit, central_points(x)) < 0.1


def test_a_refused_chunk_leaves_a_stream_as_it_was():
    t = random_times(100_000)
    x, summary = MODELS["ou"].simulate_at(t), Summary()
    for k in range(0, 60_000, 1000):
        summary.extend(x[k : k + 1000], t[k : k + 1000])
    before = pickle.dumps(summary)
    for stop in (60_010, 72_000, 100_000):
        spoilt = x[60_000:stop].copy()
        spoilt[len(spoilt) // 2] = np.inf
        with pytest.raises(driftgp.InputError, match=rf"x\[{len(spoilt) // 2}\] is infinite"):
            summary.extend(spoilt, t[60_000:stop])
    with pytest.raises(driftgp.InputError, match="times must increase"):
        summary.extend(x[:1000], t[:1000])
    assert pickle.dumps(summary) == before
    assert summary.extend(x[:59_999:-1], t[:59_999:-1]).samples == len(x)  # newest first


def test_the_size_is_bounded():
    rng, summary, level = np.random.default_rng(0), Summary(0.01), 0.0
    for size in [5000, 100_000] * 30:
        chunk = level + np.cumsum(rng.standard_t(2, size))
        chunk[rng.integers(size, size=20)] = np.nan
        level = np.nanmean(chunk[-30:])
        assert len(pickle.dumps(summary.extend(chunk))) < 1e6


def test_threads_agree_to_the_bit_and_instruction_sets_to_rounding():
    x, xs = MODELS["double_well"].simulate(600_000, 0.01), central_points(WELL)
    fit = driftgp.fit(x, 0.01, threads=1)
    np.testing.assert_array_equal(driftgp.fit(x, 0.01, threads=3).drift(xs), fit.drift(xs))
    with instruction_set("baseline"):
        assert distance(fit, driftgp.fit(x, 0.01), xs) < 1e-4


WILD = {
    "three": [1000, 20_000, 40_000],
    "first": [0],
    "last": [49_999],
    "a run": np.arange(7000, 7050),
    "a long run": np.arange(10_000, 40_000),
    "on a border": [24_999, 25_000],
    "thousands": np.arange(5, 50_000, 7),
}
WAYS = {
    "default": lambda x: driftgp.fit(x, 0.01),
    "sorted": lambda x: driftgp.fit(x, 0.01, **PAPER),
    "joined": lambda x: driftgp.fit(joined(np.split(x, 2))),
    "streamed": lambda x: driftgp.fit(streamed(np.split(x, 100)), **PAPER),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("where", WILD)
def test_wild_values_act_as_gaps(where, way):
    x, gappy = WELL.copy(), WELL.copy()
    x[WILD[where]], gappy[WILD[where]] = -999, np.nan
    with pytest.warns(ModelWarning, match=f"^{len(WILD[where])} wild value"):
        fit = WAYS[way](x)
    expected = WAYS[way](gappy)
    assert fit.report.dropped == len(WILD[where])
    assert fit.report.increments == expected.report.increments
    assert distance(expected, fit, central_points(WELL)) < 0.2


def test_glitches_of_every_size_and_sign_are_dropped():
    x = WELL.copy()
    x[100:50_000:5000] = [30, -40, 1e3, -1e6, 1e30, 9.97e36, 1e300, -1.7e308, 65535, 32767]
    with pytest.warns(ModelWarning, match="^10 wild"):
        fit = driftgp.fit(x, 0.01)
    assert distance(driftgp.fit(WELL, 0.01), fit, central_points(WELL)) < 0.2


def test_wild_values_stay_on_request():
    x = WELL.copy()
    x[1000] = -999
    fit = driftgp.fit(summarize(x, 0.01), outliers="keep", **PAPER)
    assert (fit.report.dropped, fit.support[0], fit.report.increments) == (0, -999, len(x) - 1)


def test_a_far_stretch_that_moves_like_a_recording_is_not_wild():
    x = WELL.copy()
    x[30_000:30_500] += 1000
    assert driftgp.fit(x, 0.01, **PAPER).report.dropped == 0


@pytest.mark.parametrize("scheme", ["kolmogorov", "euler"])
@pytest.mark.parametrize("count", [3, 400])
def test_a_sensor_that_drops_to_zero_leaves_gaps(scheme, count):
    x = 10 + MODELS["ou"].simulate(50_000, 0.02)
    lost = np.random.default_rng(0).choice(len(x), count, replace=False)
    x[lost] = np.nan
    gappy = driftgp.fit(x, 0.02, scheme=scheme)
    x[lost] = 0
    with pytest.warns(driftgp.ModelWarning, match=f"{count} wild values"):
        fit = driftgp.fit(x, 0.02, scheme=scheme)
    assert fit.report.increments == gappy.report.increments
    np.testing.assert_allclose(fit.diffusion([9, 10, 11]), gappy.diffusion([9, 10, 11]), rtol=1e-3)


def test_a_rare_count_is_not_wild():
    x = np.repeat(np.arange(2000) % 2, 200).astype(float)
    x[300] = 2
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", driftgp.ModelWarning)
        assert driftgp.fit(x, 1.0).report.dropped == 0


def test_bins_of_rounded_values_have_their_edges_between_them():
    bins = driftgp.fit(np.round(4 * MODELS["ou"].simulate(50_000)), 0.25).bins
    full = bins[bins["count"] > 100]
    np.testing.assert_allclose([full["x"] - full["low"], full["high"] - full["x"]], 0.5, atol=1e-6)
