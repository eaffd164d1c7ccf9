"""The Euler scheme is GP regression, so the batch GP is its truth."""

import pickle

import numpy as np
import pytest

import driftgp
from driftgp import Matern, reference
from models import MODELS, random_times
from paper_cases import (
    INSTRUCTION_SETS,
    KERNEL,
    NUS,
    assert_equals_truth,
    distance,
    double_well,
    fit,
    instruction_set,
    prior,
    probes,
)

DT = 0.05
PATH = double_well(700, DT)
NOISE = np.random.default_rng(0).standard_normal(700)
HARD = {
    "plain": PATH,
    "ties": np.repeat(PATH[:350], 2),
    "rounded": np.round(PATH, 1),
    "tiny gaps": np.round(PATH, 1) + 1e-12 * np.round(3 * NOISE),
    "far clusters": np.concatenate([PATH[:350], [np.nan], PATH[350:] + 12_000]),
    "offset": PATH + 1e6 * PATH.std(),
    "heavy tails": PATH * np.exp(NOISE),
    "trend": PATH + 0.1 * np.arange(700),
    "all ties but one": np.where(np.arange(700) == 300, 1.0, 0.0),
}


def batch(data, xs, kernel=KERNEL, b=1.0):
    return reference.batch_gp(data, prior(kernel), b, xs)


@pytest.mark.parametrize("nu", NUS)
@pytest.mark.parametrize("case", HARD)
def test_equals_the_batch_gp(case, nu):
    x, kernel = HARD[case], Matern(nu, 1.2, 3.0)
    xs = probes(x)
    found = fit(x, DT, kernel=kernel, outliers="keep")
    assert_equals_truth(found, batch(reference.increments(x, DT), xs, kernel), xs)


@pytest.mark.parametrize("nu", NUS)
@pytest.mark.parametrize(
    ("lengthscale", "sigma", "b"),
    [(1e-6, 3, 1), (0.02, 3, 1), (1e4, 3, 1), (1.2, 1e-6, 1), (1.2, 100, 1), (1.2, 3, 0.05)],
)
def test_equals_the_batch_gp_with_extreme_kernels(nu, lengthscale, sigma, b):
    kernel, xs = Matern(nu, lengthscale, sigma), probes(PATH)
    found = fit(PATH, DT, kernel=kernel, diffusion=b)
    assert_equals_truth(found, batch(reference.increments(PATH, DT), xs, kernel, b), xs)


@pytest.mark.parametrize("name", INSTRUCTION_SETS)
@pytest.mark.parametrize("nu", NUS)
def test_every_instruction_set_equals_the_batch_gp(name, nu):
    kernel, xs, t = Matern(nu, 1.2, 3.0), probes(PATH), random_times(700, 0.01, 0.1, seed=1)
    for clock in {"dt": DT}, {"t": t}:
        with instruction_set(name):
            found = fit(PATH, kernel=kernel, **clock)
        assert_equals_truth(found, batch(reference.increments(PATH, **clock), xs, kernel), xs)


def test_no_increment_crosses_a_gap_or_joins_recordings():
    first, second = PATH[:400].copy(), PATH[400:].copy()
    first[[0, 17, 18, 20, 399]] = np.nan
    data, xs = reference.increments([first, second], DT), probes(PATH)
    coded = np.nan_to_num(first, nan=-1.0)
    for x, missing in [
        ([first, [], second, [0.5]], None),
        ([np.ma.masked_equal(coded, -1.0), second], None),
        ([coded, second], -1.0),
    ]:
        found = fit(x, DT, missing=missing)
        assert found.report.increments == len(data.x)
        assert_equals_truth(found, batch(data, xs), xs)


@pytest.mark.parametrize("lag", [2, 7])
def test_overlapping_increments_weigh_one_over_lag(lag):
    x = PATH.copy()
    x[100] = np.nan
    whole = ~np.isnan(np.lib.stride_tricks.sliding_window_view(x, lag + 1)).any(axis=1)
    y, step = (x[lag:] - x[:-lag])[whole], lag * DT
    data, xs = reference.Increments(x[:-lag][whole], y, np.full(len(y), step)), probes(x)
    truth = batch(data, xs, b=np.sqrt(lag))
    # The density to the power 1/lag has the variance lag · R, but another constant.
    constant = len(y) / 2 * (np.log(2 * np.pi * lag * step) - np.log(2 * np.pi * step) / lag)
    tempered = reference.Posterior(truth.mean, truth.std, truth.log_likelihood + constant)
    found = fit(x, DT, lag=lag)
    assert_equals_truth(found, tempered, xs)
    assert (found.lag, found.step) == (lag, step)


def test_measurement_noise_adds_twice_its_variance():
    xs, r = probes(PATH), 0.1
    truth = batch(reference.increments(PATH, DT), xs, b=np.sqrt(1 + 2 * r**2 / DT))
    found = fit(PATH, DT, measurement_noise=r)
    assert_equals_truth(found, truth, xs)
    assert found.measurement_noise == r


def test_a_learned_diffusion_function_weighs_each_increment():
    model = MODELS["multiplicative"]
    x = model.simulate(1500, 0.02, seed=2)
    found, data, xs = fit(x, 0.02, diffusion="function"), reference.increments(x, 0.02), probes(x)
    assert found.diffusion_kernel is not None
    assert found.diffusion(data.x) == pytest.approx(model.diffusion(data.x), rel=0.25)
    assert_equals_truth(found, batch(data, xs, b=found.diffusion(data.x)), xs, likelihood=1e-5)


@pytest.mark.parametrize("nu", NUS)
def test_a_long_rounded_recording_equals_the_gp_on_its_distinct_values(nu):
    x = np.round(double_well(300_000, 0.01), 2)
    x[[131_071, 131_073, 262_144]] = np.nan
    data = reference.increments(x, 0.01)
    values, group = np.unique(data.x, return_inverse=True)
    pooled = reference.Increments(values, np.bincount(group, data.y), np.bincount(group, data.dt))
    kernel, xs = Matern(nu, 1.2, 3.0), probes(x)
    found, truth = fit(x, 0.01, kernel=kernel), batch(pooled, xs, kernel)
    assert np.max(np.abs(found.drift(xs) - truth.mean) / truth.std) < 1e-6
    assert found.drift.std(xs) == pytest.approx(truth.std, rel=1e-6)


def long_recordings():
    rng, n = np.random.default_rng(3), 250_000
    return {
        "smooth": double_well(n, 0.01),
        "cauchy": rng.standard_cauchy(n),
        "decades": np.exp(rng.uniform(-600, 0, n)),
        "two needles": rng.integers(2, size=n) + 1e-13 * rng.standard_normal(n),
        "mostly zero": np.where(rng.random(n) < 0.7, 0, 1e-3 * rng.standard_cauchy(n)),
        "falling": -(np.arange(n) ** 2.0),
        "denormals": np.append(rng.integers(-999, 999, n) * 5e-324, [1.0, 0.0]),
    }


LONG = long_recordings()


@pytest.mark.parametrize("case", LONG)
def test_the_sort_orders_any_distribution(case):
    """A value many length scales from the others sees only its own increments."""
    x = LONG[case]
    spread = np.ptp(x)
    kernel = Matern(0.5, 2e-12 * spread, spread)
    found = fit(x, 1.0, kernel=kernel, diffusion=spread, outliers="keep")
    state = found.drift.__getstate__()
    values, group, counts = np.unique(x[:-1], return_inverse=True, return_counts=True)
    knots = np.asarray(state["knots"])
    assert (np.diff(knots) > 0).all()
    assert found.bins["count"].sum() == len(x) - 1
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    alone = np.minimum(gaps[:-1], gaps[1:]) > 30 * kernel.lengthscale
    expected = np.bincount(group, np.diff(x)) / (counts + 1)
    np.testing.assert_allclose(found.drift(values[alone]), expected[alone], atol=1e-9 * spread)


@pytest.mark.parametrize("method", ["kf", "ukf", "ipls"])
def test_thread_counts_agree_to_the_bit(method):
    x = double_well(280_000, 0.01)
    one, *others = (pickle.dumps(fit(x, 0.01, method, threads=count)) for count in (1, 2, 5))
    assert others == [one, one]


def test_long_irregular_recordings_agree_across_instruction_sets_and_splits():
    t = random_times(140_000, 0.005, 0.02, seed=4)
    x = MODELS["double_well"].simulate_at(t, seed=4)
    whole, xs = fit(x, t=t), probes(x)
    pieces = [slice(start, start + 1001) for start in range(0, len(x) - 1, 1000)]
    with instruction_set("baseline"):
        split = fit([x[piece] for piece in pieces], t=[t[piece] for piece in pieces])
    assert distance(whole, split, xs) < 1e-6
    assert split.log_likelihood == pytest.approx(whole.log_likelihood, abs=1e-6)


@pytest.mark.parametrize("timed", [False, True])
def test_bins_hold_the_plain_moments(timed):
    t = random_times(700, 0.01, 0.1, seed=1) if timed else DT * np.arange(700)
    found = fit(PATH, t=t) if timed else fit(PATH, DT)
    x, y, step = reference.increments(PATH, t=t)
    assert found.bins["count"].sum() == len(x)
    for row in found.bins:
        inside = (x >= row["low"]) & ((x < row["high"]) | (row == found.bins[-1]))
        drift = y[inside].sum() / step[inside].sum()
        diffusion = np.sqrt(np.mean((y - drift * step)[inside] ** 2 / step[inside]))
        expected = np.average(x[inside], weights=step[inside]), drift, diffusion
        assert (row["x"], row["drift"], row["diffusion"]) == pytest.approx(expected, abs=1e-7)


def test_the_fit_describes_its_data():
    found = fit(PATH, DT)
    assert (found.scheme, found.method, found.kernel) == ("euler", "kf", KERNEL)
    assert found.support == (PATH.min(), PATH.max())
    assert found.domain == pytest.approx(found.support + 0.08 * np.ptp(PATH) * np.array([-1, 1]))
    assert (found.diffusion(0.3), found.diffusion.std(0.3)) == (1, 0)


@pytest.mark.parametrize("where", [[0], [5, 25_000, 49_999], range(100, 110), [2048]])
@pytest.mark.parametrize("value", [-999.0, 1e300])
def test_wild_values_become_gaps(where, value):
    wild, gapped = double_well(50_000, 0.01), double_well(50_000, 0.01)
    wild[list(where)], gapped[list(where)] = value, np.nan
    with pytest.warns(driftgp.ModelWarning, match=f"^{len(where)} wild value"):
        found = fit(wild, 0.01)
    assert found.report.dropped == len(where)
    assert found.support == (np.nanmin(gapped), np.nanmax(gapped))
    assert distance(fit(gapped, 0.01), found, probes(gapped)) < 1e-9
