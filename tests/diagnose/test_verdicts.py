"""A diagnosis says how far to trust each kind of answer, dates a change, and gives sound advice."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import driftgp
import faults
from driftgp import _core
from driftgp.cli._messages import advice, wording
from faults import DT
from known import known_fit
from models import MODELS, Model

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
OU, WELL = MODELS["ou"], MODELS["double_well"]


def diagnose(x, dt=None, t=None, **options):
    return driftgp.fit(x, dt, t=t, **options).diagnose(x, dt, t=t)


def trusts(diagnosis):
    return diagnosis.landscape.trust, diagnosis.time_scale.trust, diagnosis.forecasts.trust


def codes(diagnosis):
    return [finding.message.code for finding in diagnosis.findings]


def with_fields(fit, **fields):
    """The same curves, as if the fit had found these."""
    return driftgp.Fit(_core.Fit(fit._native.state() | fields))


@pytest.fixture(scope="module")
def ou_fit():
    return driftgp.fit(OU.simulate(200_000, 0.1, seed=7), 0.1)


@pytest.mark.parametrize("noise", [0, 0.3])
def test_everything_holds_for_a_long_clean_recording(noise):
    diagnosis = diagnose(WELL.simulate(100_000, 0.1, noise=noise), 0.1)
    assert trusts(diagnosis) == ("holds",) * 3
    assert diagnosis.ok


def test_the_density_is_the_one_that_a_noisy_sensor_sees():
    density = diagnose(OU.simulate(100_000, 0.1, noise=0.5), 0.1).density
    truth = stats.norm.pdf(density.at, scale=np.sqrt(0.5 + 0.25))
    np.testing.assert_allclose(density.expected, truth, atol=0.03)
    np.testing.assert_allclose(density.observed, truth, atol=0.03)


def test_crossings_are_counted_between_the_levels():
    x = MODELS["wall"].simulate(60_000, 0.002)
    pair = diagnose(x, 0.002).crossings[0]
    last = np.sign(x - pair.low)[(x < pair.low) | (x > pair.high)]
    assert pair.counted == np.count_nonzero(np.diff(last))
    assert pair.expected == pytest.approx(pair.counted, abs=3 * pair.error)


def test_an_exposure_is_allowed_for(ou_fit):
    x = OU.simulate(1_000_000, 0.005).reshape(-1, 20).mean(axis=1)
    assert not ou_fit.diagnose(x, 0.1).ok
    diagnosis = with_fields(ou_fit, exposure=1.0, measurement_noise=0.0).diagnose(x, 0.1)
    assert (codes(diagnosis), trusts(diagnosis)) == ([], ("holds",) * 3)


@pytest.mark.parametrize(("speed", "trust"), [(1, "holds"), (1.6, "roughly"), (4, "fails")])
def test_a_wrong_clock_spoils_the_time_scale_and_not_the_landscape(ou_fit, speed, trust):
    diagnosis = ou_fit.diagnose(OU.simulate(130_000, 0.02 * speed), 0.02)
    assert trusts(diagnosis)[:2] == ("holds", trust)
    assert diagnosis.time_scale.off_by == pytest.approx(speed, rel=0.25)
    assert diagnosis.forecasts.off_by == pytest.approx(np.sqrt(speed), rel=0.06)


@pytest.mark.parametrize(("shift", "trust"), [(0.2, "roughly"), (0.6, "fails")])
def test_a_shifted_recording_misses_the_landscape_by_the_known_share(ou_fit, shift, trust):
    verdict = ou_fit.diagnose(OU.simulate(100_000, 0.1) + shift, 0.1).landscape
    assert verdict.trust == trust
    assert verdict.off_by == pytest.approx(2 * stats.norm.cdf(shift / np.sqrt(2)) - 1, abs=0.025)


def test_what_a_recording_cannot_show_is_not_said_to_hold():
    short, walk = WELL.simulate(1000, 0.01), MODELS["random_walk"].simulate(20_000, 0.01)
    for x in (short, walk):
        diagnosis = diagnose(x, 0.01)
        assert trusts(diagnosis) == ("cannot tell", "cannot tell", "holds")
        assert np.isnan(diagnosis.time_scale.off_by)


def test_a_lag_that_spans_the_motion_does_not_confirm_the_time_scale():
    diagnosis = diagnose(OU.simulate(400_000, 0.1), 0.1, lag=25)
    assert diagnosis.ok
    assert diagnosis.time_scale.reason.code == "motion_unresolved"


def test_recordings_that_have_not_settled_are_no_test_of_the_landscape():
    diagnosis = diagnose([OU.simulate(40, 0.05, seed=seed, x0=3.0) for seed in range(300)], 0.05)
    assert (codes(diagnosis), diagnosis.landscape.trust) == ([], "cannot tell")


def test_slow_switching_under_fast_noise_fails_the_time_scale():
    """Two states that swap once in 20,000 samples, seen through a fast process that is as wide."""
    rng = np.random.default_rng(0)
    states = np.cumsum(rng.random(400_000) < 5e-5) % 2
    diagnosis = diagnose(2.5 * states + OU.simulate(400_000, 0.1), 0.1, lag=1)
    assert diagnosis.time_scale.trust == "fails"
    assert "too short" in diagnosis.time_scale.reason
    assert not diagnosis.ok


def test_heavy_tails_are_said_to_be_in_the_bands_only_where_they_are():
    x = faults.jumps(50_000, seed=0)
    learned = diagnose(x, DT)
    assert [(each.kind, each.allowed_for) for each in learned.findings] == [("jumps", True)]
    assert learned.forecasts.trust == "roughly"
    finding = diagnose(x, DT, scheme="euler", diffusion="constant").findings[0]
    assert (finding.kind, finding.allowed_for) == ("jumps", False)


def test_a_change_is_dated_in_the_times_of_the_recording():
    x = faults.changed_noise(20_000, seed=0)
    days = pd.date_range("1950", periods=len(x))
    diagnosis = diagnose(pd.Series(x, days))
    (finding,) = diagnosis.findings
    assert (
        np.datetime64(json.loads(json.dumps(diagnosis.to_dict()))["findings"][0]["time"])
        == finding.time
    )
    assert abs(finding.time - days[10_000]) < pd.Timedelta(days=600)
    assert np.datetime_as_string(finding.time, "D") in wording(
        pickle.loads(pickle.dumps(finding)).message
    )
    (finding,) = diagnose(x, t=500 + DT * np.arange(len(x))).findings
    assert finding.time == pytest.approx(600, abs=6)


def test_a_change_in_an_ice_core_is_dated_as_an_age(tmp_path):
    x = faults.changed_noise(20_000, seed=0)[:16_000]
    table = pd.DataFrame({"age": 26_000 - np.arange(len(x)), "x": x})[::-1]
    table.to_csv(tmp_path / "core.csv", index=False)
    (finding,) = diagnose(driftgp.read(tmp_path / "core.csv", "x", time="age", age=True)).findings
    assert finding.time == pytest.approx(16_000, abs=600)


@pytest.mark.parametrize(("count", "n"), [(2, 10_000), (20, 1000), (600, 30)])
def test_recordings_that_differ_are_no_change_in_time(count, n):
    tracks = MODELS["random_walk"].recordings(count, n, 0.01)
    tracks = [(track - track[0]) * (1 + 0.4 * (k % 2)) for k, track in enumerate(tracks)]
    changes = [each for each in diagnose(tracks, 0.01).findings if each.kind == "change"]
    assert [(each.message.code, each.time) for each in changes] == [("recordings_differ", None)]
    assert ("too short to fit one by one" in changes[0].advice) == (n == 30)


def test_recordings_whose_rates_differ_are_told_apart():
    speeds = [0.5, 2, 0.5, 2, 0.5, 2]
    tracks = [OU.simulate(4000, 0.05 * s, seed=k) / np.sqrt(s) for k, s in enumerate(speeds)]
    (finding,) = (each for each in diagnose(tracks, 0.05).findings if each.kind == "change")
    assert (finding.message.code, finding.message.values["drift"]) == ("recordings_differ", 1)


def test_a_change_within_one_of_several_recordings_is_placed_in_it():
    steady = [OU.simulate(20_000, DT, seed=seed) for seed in (5, 6)]
    diagnosis = diagnose([steady[0], faults.changed_noise(20_000, 0), steady[1]], DT)
    finding = diagnosis.findings[0]
    assert finding.message.values["recording"] == 1
    assert finding.time == pytest.approx(100, abs=6)


@pytest.mark.parametrize("fault", [faults.averaged, faults.interpolated, faults.splined])
def test_following_the_advice_mends_the_fit(fault):
    x = fault(60_000, seed=1)
    diagnosis = diagnose(x, DT, lag=1)
    remedy = diagnosis.findings[0].advice
    assert remedy.code in ("advise_lag", "advise_defaults")
    lag = int(remedy.values["lag"]) if remedy.values else None
    assert diagnose(x, DT, lag=lag).ok
    assert lag is None or f"--lag {lag} " in " ".join(advice(diagnosis).split())


def test_no_lag_is_advised_where_none_works():
    (finding,) = diagnose(faults.oscillator(30_000, seed=0), DT, lag=1).findings
    assert finding.advice.code == "advise_second_order"


def test_a_fit_under_a_known_force_is_refused(ou_fit):
    with pytest.raises(driftgp.InputError, match="known force"):
        with_fields(ou_fit, forced=True).diagnose(OU.simulate(5000, 0.1), 0.1)


def test_a_frozen_sensor_is_a_gap_here_too(ou_fit):
    x = OU.simulate(5000, 0.1)
    x[1000:1400] = x[1000]
    diagnosis = with_fields(ou_fit, frozen_run=20.0).diagnose(x, 0.1)
    assert diagnosis.ok
    assert diagnosis.increments == pytest.approx(4600, abs=3)


@pytest.mark.parametrize(("current", "wells"), [(0.0, 3), (1.5, 1)])
def test_a_phase_is_judged_on_its_circle(current, wells):
    """One well lies across the seam, and a current keeps the phase turning."""
    model = Model("", lambda x: current + 1.2 * np.sin(wells * x), np.ones_like, x0=0.0)
    fit = with_fields(known_fit(model, (-np.pi, np.pi), periodic=True), step=0.1)
    fit = with_fields(fit, report=fit._native.state()["report"] | {"increments": 10**9})
    unwrapped = driftgp.simulate(model.drift, 1.0, 60_000, 0.1, 0.0, seed=0)
    diagnosis = fit.diagnose(unwrapped % (2 * np.pi), 0.1)
    assert (codes(diagnosis), trusts(diagnosis)) == ([], ("holds",) * 3)
    assert fit.diagnose(unwrapped, 0.1).crossings[0].counted == diagnosis.crossings[0].counted
    assert fit.diagnose(unwrapped, 0.3).time_scale.off_by == pytest.approx(3, rel=0.25)


def test_the_picture_shows_each_verdict(ou_fit):
    diagnosis = ou_fit.diagnose(OU.simulate(20_000, 0.4), 0.1)
    density, crossings, horizons, *_ = diagnosis.plot(Figure().subplots(2, 3))
    titles = [panel.get_title() for panel in (density, crossings, horizons)]
    assert titles == ["landscape: holds", "time scale: fails", "forecasts: fails"]
    np.testing.assert_array_equal(density.lines[1].get_ydata(), diagnosis.density.observed)
    assert list(crossings.lines[1].get_ydata()) == [pair.counted for pair in diagnosis.crossings]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    values=st.lists(st.sampled_from([0.0, 1.0]) | st.floats(-4, 4), min_size=1, max_size=40),
    repeats=st.integers(22, 60),
    dt=st.sampled_from([1e-6, 0.1, 1e4]),
)
def test_any_recording_gets_verdicts_that_agree_with_its_findings(ou_fit, values, repeats, dt):
    diagnosis = ou_fit.diagnose(np.tile(values, repeats), dt)
    for verdict in (diagnosis.landscape, diagnosis.time_scale, diagnosis.forecasts):
        assert np.isnan(verdict.off_by) == (verdict.trust == "cannot tell")
        assert verdict.trust in ("holds", "cannot tell") or not diagnosis.ok
    assert all(finding.advice for finding in diagnosis.findings)
    assert "nan" not in str(diagnosis)
