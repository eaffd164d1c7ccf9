"""Curves, answers and paths of a phase, against closed forms and a dense solver."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import linalg, special, stats

import driftgp
from phases import TURN, dense_density, dense_generator, phase, phases, seeded


def test_a_curve_repeats_with_its_period():
    model, fit = phase(0.3, ripple=0.4, error=0.1)
    x = np.array([-np.pi, -1.0, 3.1, np.pi])
    for turns in (-3, 1, 1000):
        far = x + turns * TURN
        np.testing.assert_allclose(fit.drift(far), model.drift(x), atol=1e-6)
        np.testing.assert_allclose(fit.drift.derivative(far), -np.cos(x), atol=1e-4)
        np.testing.assert_allclose(fit.drift.std(far), 0.1, atol=1e-4)
        np.testing.assert_allclose(fit.diffusion(far), model.diffusion(x), atol=1e-6)
        draws = fit.drift.sample([*far, *x], 3, seed=1)
        np.testing.assert_allclose(draws[:, :4], draws[:, 4:], atol=1e-6)
    assert np.isnan([fit.drift(np.inf), *fit.drift.sample(np.inf, 1), fit.drift(np.nan)]).all()


def test_a_curve_whose_knots_miss_its_period_is_refused():
    state = phase()[1].drift.__getstate__()
    with pytest.raises(driftgp.InputError, match="span its period"):
        driftgp._core.Curve(state | {"period": 6.0})


def test_without_a_current_the_density_is_that_of_von_mises():
    x = np.linspace(-10, 10, 41)
    expected = np.exp(3 * np.cos(x)) / (TURN * special.i0(3))
    np.testing.assert_allclose(phase(depth=1.5)[1].density(x), expected, rtol=1e-4)


@seeded
@given(phases)
def test_a_phase_has_a_density_whatever_its_current(made):
    model, fit = made
    x, expected = dense_density(model, 1.0)
    np.testing.assert_allclose(fit.density(x), expected, rtol=2e-3)


@seeded
@given(phases, st.floats(-7, 7), st.integers(1, 599))
def test_a_passage_may_end_either_way_round(made, target, index):
    model, fit = made
    x, generator = dense_generator(model, target)
    times = np.linalg.solve(generator[1:, 1:], -np.ones(len(x) - 1))
    assert fit.passage_time(x[index], target, draws=20).value == pytest.approx(
        times[index - 1], rel=3e-3
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_a_phase_with_little_noise_follows_its_current(sign):
    """It takes 2π / √(v² - 1) for a turn, and spends its time in proportion to 1 / |a|."""
    model, fit = phase(2 * sign, b=1e-3)
    x = np.linspace(0, 6, 7)
    np.testing.assert_allclose(fit.density(x), np.sqrt(3) / TURN / abs(model.drift(x)), rtol=2e-3)
    laps = fit.passage_time(1, 2).value + fit.passage_time(2, 1).value
    assert laps == pytest.approx(TURN / np.sqrt(3), rel=1e-3)
    assert (fit.passage_time(1, 1 + TURN).value, fit.equilibria()) == (0, [])


def test_a_deep_well_overflows_nothing():
    fit = phase(0.1, b=0.03, error=1e-3)[1]
    well, top = np.arcsin(0.1), np.pi - np.arcsin(0.1)
    assert np.isfinite(fit.potential([well, top], 0.95)).all()
    assert fit.passage_time(well + 1, well + 0.5).value == pytest.approx(0.77, rel=0.05)
    with pytest.warns(driftgp.ModelWarning, match="never happens"):
        assert fit.passage_time(well, top).value == np.inf


def test_the_bands_of_a_phase_span_the_answers_of_its_drifts():
    fit = phase(0.5, error=0.1)[1]
    ends = [phase(0.5 + 0.196 * sign)[1] for sign in (1, -1)]
    expected = [end.passage_time(0, 2).value for end in ends]
    assert fit.passage_time(0, 2, draws=4000).interval == pytest.approx(expected, rel=0.03)
    _, *band = fit.density(-1.0, 0.95, draws=4000)
    assert band == pytest.approx([end.density(-1.0) for end in ends], rel=0.03)


@pytest.mark.parametrize("low", [-np.pi, 0.0])
@pytest.mark.parametrize("error", [0.0, 0.05])
def test_an_equilibrium_on_the_seam_is_found_once(low, error):
    zeros = phase(wells=3, low=low, error=error)[1].equilibria()
    sixths = np.array([zero.x for zero in zeros]) * 3 / np.pi
    assert sorted(np.round(sixths) % 6) == list(range(6))
    np.testing.assert_allclose(sixths, np.sort(np.round(sixths)), atol=1e-6)
    for zero, sixth in zip(zeros, np.round(sixths), strict=True):
        assert low <= zero.x < low + TURN
        assert zero.stable == (sixth % 2 == 0)
        assert np.ptp(zero.interval) == pytest.approx(3.92 * error / 3, rel=0.15, abs=1e-6)


def test_a_passage_across_a_seam_without_data_says_so():
    fit = phase(depth=0.0, b=0.1)[1]
    state = fit._native.state()
    fit = driftgp.Fit(driftgp._core.Fit(state | {"bins": state["bins"][5:-5]}))
    assert not fit.passage_time(0.1, 0).warnings
    with pytest.warns(driftgp.ModelWarning, match="no data"):
        fit.passage_time(2, -2)


@pytest.mark.parametrize("dt", [0.2, 5.0, 1e6])
def test_a_simulated_phase_keeps_its_law(dt):
    model, fit = phase(0.7, ripple=0.3, wells=2)
    path = fit.simulate(200_000, dt, x0=50.0, seed=1)[1:]
    x, generator = dense_generator(model, -np.pi, 300)
    fine, density = dense_density(model, -np.pi)
    cdf = (np.cumsum(density) - (density + density[0]) / 2) * TURN / len(fine)
    assert -np.pi <= path.min() < path.max() <= np.pi
    assert stats.kstest(path, lambda at: np.interp(at, fine, cdf)).statistic < 0.01
    # The mean turn over a step shows the current.
    turning = linalg.expm(min(dt, 100) * generator) @ np.exp(1j * x) * np.exp(-1j * x)
    expected = turning @ density[::2] * TURN / len(x)
    assert np.exp(1j * np.diff(path)).mean() == pytest.approx(expected, abs=0.01)


def test_a_step_of_many_turns_keeps_its_memory():
    """The lap time 2π / √(v² - 1) is hardly blurred by this noise."""
    path = phase(20.0, b=0.5)[1].simulate(10_000, 10 * TURN / np.sqrt(399), x0=0.0, seed=2)
    turn = np.exp(1j * np.diff(path)).mean()
    assert turn == pytest.approx(np.exp(-0.125 * 10 * TURN / np.sqrt(399)), abs=0.02)


@pytest.mark.parametrize(("low", "first"), [(-np.pi, "\N{MINUS SIGN}π"), (0.0, "0")])
def test_a_phase_is_drawn_from_seam_to_seam(low, first):
    fit = phase(0.5, low=low, error=0.1)[1]
    axes = fit.plot(Figure().subplots(1, 3))
    assert [panel.get_xlim() for panel in axes] == [fit.domain] * 3
    assert axes[0].get_xticklabels()[0].get_text() == first
    x, density = axes[2].lines[0].get_data()
    assert np.trapezoid(density, x) == pytest.approx(1, abs=1e-3)
    assert "modulo 6.28" in str(fit)
