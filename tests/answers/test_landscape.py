"""Wells, barriers and rates, against closed forms and dense eigenvalues."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

import driftgp
from driftgp import InputError, ModelWarning
from known import known_fit, passage_time, stationary_cdf
from models import MODELS, Model
from phases import TURN, dense_generator, phase, phases, seeded

WELL, OU = MODELS["double_well"], MODELS["ou"]  # log p = 3x² - 1.5x⁴, and -x²


def tilted(tilt, b=1.0):
    return replace(WELL, drift=lambda x: 3 * (x - x**3) + tilt, diffusion=lambda x: b + 0 * x)


@seeded
@given(st.floats(-0.8, 0.8), st.floats(0.7, 1.2))
def test_the_wells_and_barriers_of_a_tilted_double_well(tilt, b):
    model = tilted(tilt, b)
    fit = known_fit(model, (-2.2, 2.2))
    left, top, right = np.sort(np.roots([-3, 0, 3, tilt]).real)
    wells = fit.wells(draws=20)
    assert [well.x for well in wells] == pytest.approx([left, right], abs=1e-4)
    below = stationary_cdf(model)(top)
    assert [well.mass for well in wells] == pytest.approx([below, 1 - below], abs=2e-3)
    energy = np.poly1d([1.5, 0, -3, -2 * tilt, 0]) / b**2
    for start, target in [(left, right), (right, left)]:
        climb = fit.barrier(start, target, draws=20)
        assert climb.value == pytest.approx(energy(top) - energy(start), abs=1e-3)
    assert fit.barrier(top + 0.1, right, draws=20).value == 0


def test_the_intervals_of_wells_and_barriers_span_those_of_the_drifts():
    fit = known_fit(WELL, (-2, 2), drift_error=0.1)
    ends = [known_fit(tilted(0.196 * sign), (-2, 2)) for sign in (-1, 1)]
    well, rights = fit.wells(draws=4000)[1], [end.wells()[1] for end in ends]
    assert well.interval == pytest.approx([right.x for right in rights], abs=0.003)
    assert well.mass_interval == pytest.approx([right.mass for right in rights], abs=0.01)
    expected = [end.barrier(1, -1).value for end in ends]
    assert fit.barrier(1, -1, draws=4000).interval == pytest.approx(expected, abs=0.03)


def test_a_doubtful_well_is_merged_into_its_neighbour():
    fit = known_fit(tilted(1.1), (-2, 2), drift_error=0.2)
    (well,), (weak, _) = fit.wells(), fit.wells(min_probability=0.5)
    assert (well.x, well.mass) == pytest.approx([1.148, 1], abs=1e-3)
    # The mean drift between the weak well and its trough is -0.036.
    assert weak.probability == pytest.approx(stats.norm.cdf(0.036 / 0.2), abs=0.04)


def test_wells_are_peaks_of_the_density_and_not_zeros_of_the_drift():
    """p ∝ x^(k - 1) exp(-kx), with k = 4."""
    model = Model("", lambda x: 2 * (1 - x), np.sqrt, x0=1.0, wall=True)
    assert [well.x for well in known_fit(model, (0.01, 4)).wells()] == pytest.approx([0.75], 1e-3)
    pressed = Model("", lambda x: -1 + 0 * x, OU.diffusion, x0=1.0, wall=True)
    assert [well.x for well in known_fit(pressed, (0, 4)).wells()] == [0]


@pytest.mark.parametrize("low", [-np.pi, 0.0])
def test_a_phase_has_its_wells_and_takes_the_lower_way_round(low):
    wells = phase(depth=1.5, wells=3, low=low, error=0.02)[1].wells()
    assert sorted(np.round([3 * well.x / TURN for well in wells], 3) % 3) == [0, 1, 2]
    assert [well.mass for well in wells] == pytest.approx([1 / 3] * 3, abs=0.003)
    fit = phase(low=low)[1]  # The potential is -2 cos x.
    for start, target in [(-1, 2), (1, -2 + TURN)]:
        assert fit.barrier(start, target).value == pytest.approx(2 * (np.cos(1) - np.cos(2)), 1e-3)


def test_the_rates_of_a_linear_drift():
    fit = known_fit(replace(OU, drift=lambda x: -2.5 * x), (-2, 2), 0.0, 0.1)
    assert fit.restoring_rate().value == pytest.approx(2.5)
    time = fit.relaxation_time()
    assert [time.value, *time.interval] == pytest.approx([0.4] * 3, rel=2e-3)


@pytest.mark.parametrize("b", [0.45, 0.2])
def test_a_high_barrier_relaxes_in_the_time_to_its_top(b):
    model = tilted(0, b)
    time = known_fit(model, (-1.6, 1.6)).relaxation_time(draws=20)
    assert time.value == pytest.approx(passage_time(model, -1, 0, -2), rel=0.02)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_interval_of_the_relaxation_time_spans_that_of_the_noise(sign):
    fit = known_fit(WELL, (-2, 2), log_variance_error=0.1)
    end = known_fit(tilted(0, np.exp(0.098 * sign)), (-2, 2)).relaxation_time().value
    assert fit.relaxation_time(draws=4000).interval[sign < 0] == pytest.approx(end, rel=0.03)


@seeded
@given(phases)
def test_a_phase_relaxes_at_the_slowest_rate_of_its_generator(made):
    model, fit = made
    rates = np.sort(-linalg.eigvals(dense_generator(model, 0.0, 150)[1]).real)
    assert fit.relaxation_time(draws=20).value == pytest.approx(1 / rates[1], rel=0.01)


def test_without_a_stationary_density_there_are_no_wells_and_no_relaxation_time():
    fit = known_fit(MODELS["random_walk"], (-2, 2), drift_error=0.01)
    with pytest.warns(ModelWarning, match="no stationary density"):
        assert fit.wells() == []
    with pytest.warns(ModelWarning, match="no stationary density"):
        time = fit.relaxation_time()
    assert (np.isnan(time.value), time.interval[1]) == (True, np.inf)


def test_a_barrier_beyond_the_data_is_doubted_or_refused():
    fit = known_fit(OU, (-2, 2))
    with pytest.warns(ModelWarning, match="barrier rests on x from 2 "):
        assert fit.barrier(0, 2.2).value == pytest.approx(2.2**2, rel=1e-3)
    with pytest.raises(InputError, match="target = 3 lies beyond"):
        fit.barrier(0, 3)


@pytest.mark.parametrize(("name", "dt"), [("gompertz", 0.05), ("double_well", 0.02)])
def test_the_restoring_rate_is_the_mean_over_the_samples_however_skewed(name, dt):
    x = MODELS[name].simulate(200_000, dt)
    fit = driftgp.fit(x, dt)
    assert fit.restoring_rate().value == pytest.approx(-fit.drift.derivative(x).mean(), rel=0.02)


def test_the_intervals_of_fitted_recordings_cover_the_truth():
    x = np.linspace(-3, 3, 2001)
    rate = np.gradient(stationary_cdf(WELL)(x)) @ (9 * x**2 - 3)
    covered = []
    for seed in range(12):
        fit = driftgp.fit(WELL.simulate(50_000, 0.02, seed=seed), 0.02)
        left, right = fit.wells(draws=200)
        answers = [left, right, fit.barrier(-1, 1, draws=200), fit.restoring_rate(draws=200)]
        for answer, truth in zip(answers, [-1, 1, 1.5, rate], strict=True):
            covered.append(answer.interval[0] < truth < answer.interval[1])
    assert np.mean(covered) > 0.8
