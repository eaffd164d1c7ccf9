"""The table of many fits, and the comparison of two groups of them."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import driftgp
from driftgp import InputError, compare
from models import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
DT = 0.1


def fits_of(rates, seed=0, n=3000, b=1.0):
    """Of dx = -rate x dt + b dW."""
    paths = (MODELS["ou"].simulate(n, DT * r, seed=seed + k) for k, r in enumerate(rates))
    return driftgp.fit_many([b * x / np.sqrt(r) for x, r in zip(paths, rates, strict=True)], DT)


@pytest.fixture(scope="module")
def population():
    return fits_of(np.exp(0.3 * np.random.default_rng(0).standard_normal(60)))


def test_the_table_has_the_features_of_each_recording():
    fits = driftgp.fit_many([3 + 2 * MODELS["ou"].simulate(20_000, DT), [1.0]], DT)
    good, bad = pickle.loads(pickle.dumps(fits)).to_frame().itertuples()
    assert isinstance(fits, list)
    assert (good.mean, good.restoring_rate, good.diffusion) == pytest.approx((3, 1, 2), rel=0.1)
    assert good.restoring_rate_high - good.restoring_rate_low == pytest.approx(0.13, rel=0.4)
    assert (good.increments, good.doubtful, bad.doubtful) == (19_999, False, True)
    assert np.isnan(bad.restoring_rate)


def test_groups_from_one_varied_population_seldom_differ(population):
    rng = np.random.default_rng(1)
    draws = ([population[k] for k in rng.permutation(60)[:9]] for _ in range(100))
    p_values = [compare(fits[:4], fits[4:]).p_value for fits in draws]
    assert np.mean(np.less(p_values, 0.05)) <= 0.1
    assert 0.3 < np.median(p_values) < 0.65


def test_a_doubled_rate_is_found_and_measured():
    result = compare(fits_of([1] * 6), fits_of([2] * 6, seed=10))
    assert result.p_value < 0.001
    assert min(result.aspects, key=result.aspects.get) == "drift_slope"
    value, low, high = result.drift.difference
    np.testing.assert_allclose(value, -result.x, atol=0.3)
    assert np.mean((low < -result.x) & (-result.x < high)) > 0.7
    np.testing.assert_allclose(result.diffusion.first.value, 1, rtol=0.05)


def test_the_recording_is_the_unit():
    """Each b is known to 1%, but subjects vary by far more, so the test is Student's on them."""
    first, second = [1.0, 1.3, 0.8, 1.1], [1.2, 1.6, 1.0]
    groups = [[fits_of([1], seed=5, n=20_000, b=b)[0] for b in bs] for bs in (first, second)]
    expected = stats.ttest_ind(np.log(first), np.log(second)).pvalue
    assert compare(*groups).aspects["diffusion_level"] == pytest.approx(expected, rel=0.1)


def test_single_fits_are_compared_as_recordings():
    one, same, other = fits_of([1, 1, 3], n=20_000)
    assert compare(one, same).p_value > 0.01
    assert compare(one, other).p_value < 1e-6
    assert "not the populations" in str(compare(one, other))


def test_a_given_diffusion_is_no_difference():
    fits = driftgp.fit_many(MODELS["ou"].recordings(4, 2000, DT), DT, diffusion=1.0)
    assert compare(fits[:2], fits[2:]).aspects["diffusion_level"] > 0.9


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.permutations(range(7)), st.integers(1, 6))
def test_swapping_the_groups_only_turns_the_difference_round(population, order, split):
    fits = [population[k] for k in order]
    forth, back = compare(fits[:split], fits[split:]), compare(fits[split:], fits[:split])
    assert forth.aspects == pytest.approx(back.aspects)
    np.testing.assert_allclose(forth.drift.difference.low, -back.drift.difference.high)


def test_the_picture_keeps_labels_as_text(population):
    result, figure = compare(population[:3], population[3:6]), Figure()
    axes = result.plot(figure.subplots(2, 2), labels=("_wild type", r"$\bad$"))
    figure.canvas.draw()
    assert [text.get_text() for text in axes[0].get_legend().texts] == ["_wild type", r"$\bad$"]
    np.testing.assert_array_equal(axes[3].lines[0].get_ydata(), result.diffusion.difference.value)


def test_groups_that_cannot_be_compared_are_refused(population):
    x = MODELS["ou"].simulate(2000, DT)
    days, years = (driftgp.fit(x, DT, time_unit=unit) for unit in ("day", "year"))
    for groups, cause in (
        (([], population), "at least one fit"),
        ((x, population), "takes fits"),
        ((days, years), "day and year"),
        ((driftgp.fit(x + 100, DT), population), "share no range"),
    ):
        with pytest.raises(InputError, match=cause):
            compare(*groups)


def test_a_slice_of_fits_has_their_table():
    fits = driftgp.fit_many([MODELS["ou"].simulate(500, 0.1, seed=k) for k in range(3)], 0.1)
    np.testing.assert_array_equal(fits[1:].table()["diffusion"], fits.table()["diffusion"][1:])
