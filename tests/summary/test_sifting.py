"""What is set aside before a fit, and what is not: frozen runs, heavy tails and angles."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import driftgp
from driftgp import InputError, Summary

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)
TURN = 2 * np.pi


def autoregression(n, rho, seed=0):
    """Of unit variance."""
    kicks = np.random.default_rng(seed).standard_normal(n + 500)
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], kicks)[500:]


def ou(n, dt=0.1, seed=0):
    return autoregression(n, np.exp(-dt), seed) / np.sqrt(2)


def walk(n, step, current=0.0, seed=0):
    return np.cumsum(current + step * np.random.default_rng(seed).standard_normal(n))


def streamed(x, size, **sampling):
    summary = Summary(0.1, **sampling)
    for first in range(0, len(x), size):
        summary.extend(x[first : first + size])
    return summary


def noted(fit, code):
    return [note.values for note in fit.report.notes if getattr(note, "code", "") == code]


@seeded
@given(
    start=st.integers(0, 30_000),
    length=st.integers(16, 9_000),
    chunk=st.integers(100, 40_000),
    lag=st.sampled_from([1, 3]),
)
def test_a_frozen_sensor_is_a_gap_wherever_it_lies(start, length, chunk, lag):
    x, gappy = ou(40_000), ou(40_000)
    x[start : start + length] = x[start]
    gappy[start + 1 : start + length] = np.nan
    fit, expected = driftgp.fit(streamed(x, chunk, lag=lag)), driftgp.fit(gappy, 0.1, lag=lag)
    assert noted(fit, "frozen_sensor") == [{"count": length - 1}]
    assert 0 <= fit.report.increments - expected.report.increments < lag
    assert fit.diffusion(x[start]) == pytest.approx(expected.diffusion(x[start]), rel=0.003)


@pytest.mark.parametrize(
    "sensor",
    [lambda x: x, lambda x: np.round(x, 1), lambda x: np.maximum(x, -0.3), np.exp],
    ids=["plain", "rounded", "with a floor", "skewed"],
)
def test_many_freezes_of_any_length_are_found(sensor):
    x, lengths = sensor(ou(100_000)), [70, 100, 130, 400, 3000] * 4
    starts = [k + np.argmax(x[k:] > 0.5) for k in range(0, len(x), 5000)]
    for start, length in zip(starts, lengths, strict=True):
        x[start : start + length] = x[start]
    (note,) = noted(driftgp.fit(x, 0.1), "frozen_sensor")
    assert note["count"] == pytest.approx(sum(lengths) - len(lengths), abs=10)
    assert not noted(driftgp.fit(x, 0.1, outliers="keep"), "frozen_sensor")


def held(x, chance, seed):
    """Each sample repeats the last with that chance."""
    fresh = np.random.default_rng(seed).random(len(x)) >= chance
    return x[np.maximum.accumulate(fresh * np.arange(len(x)))]


RUNS_BY_CHANCE = {
    "rounded": lambda seed: np.round(ou(50_000, 0.01, seed) * 4),
    "rounded coarsely": lambda seed: np.round(ou(50_000, 0.001, seed) * 2),
    "rounded, barely moving": lambda seed: np.round(walk(200_000, 0.02, seed=seed)),
    "counts that slow near zero": lambda seed: np.round(20 * np.exp(2.5 * ou(50_000, 0.01, seed))),
    "saturated": lambda seed: np.clip(ou(50_000, 0.01, seed), -0.5, 0.7),
    "strays below a floor": lambda seed: np.append(np.maximum(ou(50_000, 0.01, seed), 0), -0.01),
    "sampled and held": lambda seed: np.repeat(ou(300, seed=seed), 20),
    "sticky": lambda seed: held(ou(50_000, 0.01, seed), 0.8, seed),
}


@pytest.mark.parametrize("name", RUNS_BY_CHANCE)
def test_runs_that_chance_explains_are_data(name):
    for seed in range(3):
        x = RUNS_BY_CHANCE[name](seed)
        assert np.diff(np.flatnonzero(np.diff(x))).max() >= 16
        assert not noted(driftgp.fit(x, 0.1, lag=1), "frozen_sensor")


@pytest.mark.parametrize("dt", [0.1, 0.5])
@pytest.mark.parametrize(("n", "seeds"), [(1000, 40), (100_000, 5)])
def test_the_peaks_of_a_heavy_tail_are_kept_and_a_code_is_not(dt, n, seeds):
    for seed in range(seeds):
        x = (-1) ** seed * np.exp(2.12 * ou(n, dt, seed))
        assert driftgp.fit(x, dt, lag=1).support == (x.min(), x.max())
    x[n // 2] *= 1e7
    assert driftgp.fit(x, dt, lag=1).report.dropped == 1


ANGLES = {
    "radians": (TURN, lambda seed: walk(3000, 0.2, seed=seed) % TURN),
    "centred": (TURN, lambda seed: np.angle(np.exp(1j * walk(3000, 0.6, seed=seed)))),
    "a current": (TURN, lambda seed: walk(3000, 0.02, 0.1, seed) % TURN),
    "about the seam": (360, lambda seed: 30 * ou(3000, seed=seed) % 360),
    "seldom across": (360, lambda seed: (60 + 40 * ou(3000, 0.5, seed)) % 360),
    "a compass": (360, lambda seed: np.round(walk(3000, 15, seed=seed), -1) % 360),
    "long": (360, lambda seed: walk(300_000, 1, seed=seed) % 360 - 180),
}


@pytest.mark.parametrize("name", ANGLES)
def test_values_that_fill_a_turn_and_leap_are_an_angle(name):
    period, make = ANGLES[name]
    for seed in range(4):
        x = make(seed)
        fit, told = driftgp.fit(x, 0.1), driftgp.fit(x, 0.1, period=period)
        assert noted(fit, "taken_as_angle") == [{"period": period}]
        assert (fit.period, fit.drift(1.0)) == (period, told.drift(1.0))


@pytest.mark.parametrize("period", [None, 360])
def test_a_code_among_angles_is_wild(period):
    x = walk(20_000, 10) % 360
    x[[50, 7000, 7001]] = 999
    fit = driftgp.fit(x, 0.1, period=period, lag=1)
    assert (fit.period, fit.report.dropped, fit.report.increments) == (360, 3, 19_994)


def test_a_summary_of_an_angle_needs_its_period_once_the_samples_are_gone():
    x = walk(20_000, 10) % 360
    assert driftgp.fit(streamed(x[:5000], 700)).period == 360
    with pytest.raises(InputError, match="again with the period 360"):
        driftgp.fit(streamed(x, 700))


@pytest.mark.parametrize(
    "x",
    [walk(5000, 0.5) % 24, walk(5000, 0.002, 0.01) % 1, 100 + 2 * ou(5000) % 24],
    ids=["hours", "a current", "about the seam"],
)
def test_other_leaps_ask_for_a_period(x):
    with pytest.raises(InputError, match="give its period"):
        driftgp.fit(x, 0.1)


def telegraph(rng, chance, noise):
    return np.cumsum(rng.random(3000) < chance) % 2 + noise * rng.standard_normal(3000)


NO_PHASES = {
    "short": lambda rng: ou(30, 1, rng),
    "coarse": lambda rng: ou(500, 2, rng),
    "reflected": lambda rng: np.abs(walk(3000, 0.3, seed=rng) % 2 - 1),
    "oscillating": lambda rng: autoregression(3000, -0.9, rng),
    "two states": lambda rng: telegraph(rng, 0.02, 0.05),
    "heavy tails": lambda rng: np.exp(2.12 * ou(1000, 0.5, rng)),
}
NO_PHASES_UNLESS_IN_ONE_TURN = {
    "two levels": lambda rng: telegraph(rng, 0.3, 0),
    "two states, fast": lambda rng: telegraph(rng, 0.3, 0.01),
    "spikes": lambda rng: (rng.random(3000) < 0.1) + 0.01 * ou(3000, seed=rng),
}


def period_or_refusal(x):
    try:
        return driftgp.fit(x, 0.1, lag=1).period
    except InputError as error:
        return "asked for" if "period" in str(error) else None


@pytest.mark.parametrize("name", NO_PHASES | NO_PHASES_UNLESS_IN_ONE_TURN)
def test_other_ways_to_cross_the_range_are_no_phase(name):
    for seed in range(10):
        x = (NO_PHASES | NO_PHASES_UNLESS_IN_ONE_TURN)[name](np.random.default_rng(seed))
        assert period_or_refusal(x) is None
        if name in NO_PHASES:
            assert period_or_refusal(359 * (x - x.min()) / np.ptp(x)) is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"period": 0}, "period must be positive"),
        ({"period": np.nan}, "period must be positive"),
        ({"period": "360"}, "period must be a real number"),
        ({"period": 9, "scheme": "euler"}, "allows for a period"),
        ({"exposure": 1.5}, "between 0 and 1"),
        ({"exposure": 0.5, "scheme": "ito15"}, "allows for an exposure"),
    ],
)
def test_a_bad_period_or_exposure_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        driftgp.fit(ou(500), 0.1, **options)


def test_summaries_of_different_periods_do_not_combine():
    with pytest.raises(InputError, match="one period"):
        streamed(ou(500), 500, period=9) + streamed(ou(500), 500)


@seeded
@given(
    levels=st.lists(
        st.tuples(st.floats(allow_infinity=False) | st.floats(-7, 7), st.integers(1, 600)),
        max_size=12,
    ),
    noise=st.sampled_from([0, 1e-9, 1]),
    period=st.sampled_from([None, 1e-3, TURN, 1e60]),
    lag=st.sampled_from([None, 20, 300]),
)
def test_any_staircase_survives_pooling_and_saving(levels, noise, period, lag):
    steps = [np.full(length, level) for level, length in levels]
    x = np.concatenate([noise * ou(9000), *steps, noise * ou(1000)])
    summary = streamed(x, 4000, period=period, lag=lag)
    restored = pickle.loads(pickle.dumps(summary))
    assert pickle.dumps(restored.extend(x)) == pickle.dumps(summary.extend(x))


@pytest.mark.parametrize("name", ["5.phi", "5.psi"])
def test_the_dihedral_angles_of_alanine_are_angles(real_data, name):
    tracks = np.loadtxt(real_data / "alanine" / name).reshape(-1, 20)
    fit = driftgp.fit(list(tracks), 1.0)
    assert (fit.period, fit.support, fit.walls) == (360, (-180, 180), (None, None))
    assert fit.report.dropped == 0
