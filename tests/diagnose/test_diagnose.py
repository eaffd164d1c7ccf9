"""A diagnosis passes clean recordings, however they were sampled, and names each fault."""

import numpy as np
import pytest

import driftgp
import faults
from faults import DT, FAULTS
from models import MODELS, random_times

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
WELL = MODELS["double_well"]


def diagnose(x, dt=None, t=None, **options):
    return driftgp.fit(x, dt, t=t, **options).diagnose(x, dt, t=t)


def kinds(diagnosis):
    return [finding.kind for finding in diagnosis.findings]


@pytest.mark.parametrize("n", [100, 2000, 50_000])
def test_clean_simulations_pass(n):
    passed = [diagnose(model.simulate(n, seed=n), model.step(n)).ok for model in MODELS.values()]
    assert np.mean(passed) >= 0.9


def test_a_random_walk_is_not_taken_for_a_change():
    walks = (np.cumsum(np.random.default_rng(seed).normal(size=30_000)) for seed in range(60))
    assert sum(not diagnose(x, 1.0).ok for x in walks) <= 1


def with_gaps():
    x = WELL.simulate(30_000, 0.05)
    x[np.random.default_rng(1).random(len(x)) < 0.1] = np.nan
    x[1000:3000], x[5000] = -999, 1e7
    return diagnose(x, 0.05, missing=-999)


def with_pauses():
    t = random_times(20_000) + 1e6 * (np.arange(20_000) // 5000)
    pieces = [WELL.simulate_at(part, seed=k) for k, part in enumerate(np.split(t, 4))]
    return diagnose(np.concatenate(pieces), t=t)


def mostly_missing():
    x = np.full(3_000_000, np.nan, np.float32)
    x[1_003_000:1_013_000] = WELL.simulate(10_000, 0.1)
    return diagnose(x, 0.1)


CLEAN = {
    "coarse": lambda: diagnose(WELL.simulate(100_000, 0.3), 0.3),
    "noisy": lambda: diagnose(WELL.simulate(100_000, 0.01, noise=0.1), 0.01),
    "rounded": lambda: diagnose(np.round(20 * WELL.simulate(50_000, 0.02)).astype(np.int8), 0.02),
    "lagged": lambda: diagnose(WELL.simulate(100_000, 0.01), 0.01, lag=10),
    "several": lambda: diagnose(WELL.recordings(300, 40), 0.1),
    "paper": lambda: diagnose(WELL.simulate(25_000, 0.002), 0.002, scheme="euler", diffusion=1.0),
    "gaps": with_gaps,
    "pauses": with_pauses,
    "mostly missing": mostly_missing,
}


@pytest.mark.parametrize("case", CLEAN)
def test_the_sampling_alone_is_no_fault(case):
    assert kinds(CLEAN[case]()) == []


def test_the_increments_examined_are_those_that_the_fit_used():
    t = np.cumsum(np.where(np.random.default_rng(0).random(20_000) < 0.3, 0.1, 50.0))
    x = MODELS["ou"].simulate_at(t, seed=0)
    x[1000], x[2000] = 1e4, 13  # the first is wild, and the second only far
    fit = driftgp.fit(x, t=t)
    assert fit.report.increments < 7000
    assert fit.diagnose(x, t=t).increments == fit.report.increments


def test_a_lagged_increment_does_not_cross_a_gap():
    pieces = WELL.recordings(200, 100)
    x = np.concatenate([np.append(piece, np.nan) for piece in pieces])
    diagnosis = diagnose(x, 0.1, lag=3)
    whole = ~np.isnan(np.lib.stride_tricks.sliding_window_view(x, 4)[::3]).any(axis=1)
    assert diagnosis.increments == whole.sum()
    assert diagnosis.ok


@pytest.mark.parametrize("name", ["ou", "double_well"])
@pytest.mark.parametrize(("every", "pause"), [(5000, 1e4), (100, 200.0), (20, 30.0)])
def test_pauses_that_the_fit_has_not_met_are_no_fault(name, every, pause):
    model, t = MODELS[name], random_times(20_000) + pause * (np.arange(20_000) // every)
    x = model.simulate_at(t, seed=1)
    fit = driftgp.fit(model.simulate(200_000, 0.1), 0.1)
    assert kinds(fit.diagnose(x, t=t)) == []


@pytest.mark.parametrize("name", ["double_well", "random_walk"])
def test_pauses_that_the_fit_has_used_are_examined_and_no_fault(name):
    t = random_times(50_000, 0.001, 0.02) + 5.0 * (np.arange(50_000) // 50)
    diagnosis = diagnose(MODELS[name].simulate_at(t, seed=0), t=t)
    assert (diagnosis.increments, kinds(diagnosis)) == (len(t) - 1, [])


def test_a_long_recording_is_examined_in_part():
    diagnosis = diagnose(WELL.simulate(3_000_000, 0.002, seed=1), 0.002)
    assert diagnosis.ok
    assert 60_000 < diagnosis.increments < 70_000
    assert diagnosis.periods.at[-1] > 2_900_000


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_named(fault):
    # By default, the fit itself takes a longer lag where that mends the fault.
    # It also takes a wrapped phase as an angle, which the paper's schemes do not.
    scheme = "euler" if fault is faults.wrapped else "kolmogorov"
    diagnosis = diagnose(fault(50_000, seed=0), DT, lag=1, scheme=scheme)
    assert not diagnosis.ok
    assert FAULTS[fault] in kinds(diagnosis)
    assert len(diagnosis.findings) == 1 or fault is faults.hidden_variable
    assert " ".join(str(diagnosis.findings[0]).split()[:8]) in str(diagnosis)


@pytest.mark.parametrize(("damping", "frequency"), [(0.02, 3), (0.4, 20), (0.1, 100), (0.05, 200)])
def test_oscillators_are_named_however_they_are_sampled(damping, frequency):
    assert kinds(diagnose(faults.oscillator(30_000, 1, damping, frequency), DT, lag=1)) == [
        "oscillation"
    ]


def test_a_slow_change_is_found_and_placed_in_a_finely_sampled_recording():
    first = driftgp.simulate(lambda x: -x, 1, 2_000_000, 2e-4, 0.0, seed=1)
    second = driftgp.simulate(lambda x: -3 * x, 1, 2_000_000, 2e-4, first[-1], seed=2)
    (finding,) = diagnose(np.append(first, second), 2e-4).findings
    assert finding.message.startswith("The drift changes")
    assert finding.time == pytest.approx(400, rel=0.2)


def test_an_angle_under_a_fit_on_a_line_is_named_with_its_period():
    fit = driftgp.fit(3 * MODELS["ou"].simulate(20_000, DT), DT)
    (finding,) = fit.diagnose(faults.wrapped(50_000, seed=0), DT).findings
    assert finding.kind == "wrapped"
    assert finding.advice.values["period"] == pytest.approx(2 * np.pi)


def test_a_spike_is_a_jump_and_not_a_wrap():
    x = MODELS["ou"].simulate(5000, 1.0)
    x[2500] = 12
    assert kinds(diagnose(x, 1.0, outliers="keep")) == ["jumps"]


def test_noise_that_the_fit_leaves_out_is_pointed_at():
    diagnosis = diagnose(WELL.simulate(50_000, 0.01, noise=0.1), 0.01, measurement_noise=0.0)
    (finding,) = (each for each in diagnosis.findings if each.kind == "autocorrelation")
    assert "measurement_noise" in finding.advice


def test_euler_at_a_coarse_step_is_pointed_to_the_default_scheme():
    x = MODELS["ou"].simulate(50_000, 0.5)
    finding = diagnose(x, 0.5, scheme="euler", diffusion=1.0).findings[-1]
    assert finding.kind == "misfit"
    assert "default scheme" in finding.advice


@pytest.mark.parametrize("b", [0.01, 0.8, 3.0])
def test_a_wrong_given_diffusion_is_a_misfit(b):
    x = MODELS["ou"].simulate(20_000, 0.01)
    assert kinds(diagnose(x, 0.01, scheme="euler", diffusion=b)) == ["misfit"]


def test_another_recording_is_judged_against_the_fit():
    fit = driftgp.fit(WELL.simulate(20_000, 0.05), 0.05)
    other = WELL.simulate(50_000, 0.1, seed=1)
    assert fit.diagnose(other, 0.1).ok
    assert not fit.diagnose(other, 0.05).ok
    assert not fit.diagnose(0.6 * MODELS["ou"].simulate(50_000, 0.1), 0.1).ok
    assert kinds(fit.diagnose(other + 100, 0.1)) == ["range"]
    assert not fit.diagnose(np.ones(100), 0.1).ok


@pytest.mark.parametrize(
    ("x", "clock", "cause"),
    [
        (np.zeros(10), {"dt": 0.1}, "at least 20"),
        (np.full(100, np.nan), {"dt": 0.1}, "at least 20"),
        (np.append(np.zeros(50), np.inf), {"dt": 0.1}, r"x\[50\] is infinite"),
        (np.zeros(100), {}, "dt"),
    ],
)
def test_bad_input_is_refused(x, clock, cause):
    with pytest.raises(driftgp.InputError, match=cause):
        driftgp.fit(WELL.simulate(500), 0.1).diagnose(x, **clock)
