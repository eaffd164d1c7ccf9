"""How often, over many seeds, intervals cover the truth and a diagnosis is right.

Run with `-s` to see the rates.
"""

import numpy as np
import pytest

import driftgp
from faults import DT, FAULTS
from models import MODELS
from phases import TURN, dense_generator, phase

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
FIRST_SEED = 1000
PASSAGES = {(-1, 0): 3.556, (-1, 1): 8.310}
RELAXATION_TIME = 3.348


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count)


@pytest.mark.parametrize(("n", "dt"), [(20_000, 0.1), (200_000, 0.01), (200_000, 0.1)])
def test_double_well_answers(n, dt):
    found, errors, covered = [], [], []
    for seed in seeds(200):
        fit = driftgp.fit(MODELS["double_well"].simulate(n, dt, seed=seed), dt)
        found.append([zero.stable for zero in fit.equilibria()] == [True, False, True])
        times = {exact: fit.passage_time(*ends) for ends, exact in PASSAGES.items()}
        errors.append([time.value / exact - 1 for exact, time in times.items()])
        covered.append([t.interval[0] < exact < t.interval[1] for exact, t in times.items()])
    error, coverage = np.sqrt(np.mean(np.square(errors), 0)), np.mean(covered, 0)
    print(f"\n{n=} {dt=}: equilibria {np.mean(found)}, error {error.round(3)}, coverage {coverage}")
    assert np.mean(found) >= 0.95
    assert coverage.min() >= 0.88


@pytest.mark.parametrize(("dt", "noise"), [(0.01, 0), (0.1, 0), (0.01, 0.1)])
def test_barriers_and_rates(dt, noise):
    well, rows = MODELS["double_well"], []
    for seed in seeds(200):
        fit = driftgp.fit(well.simulate(100_000, dt, seed=seed, noise=noise), dt)
        rate = np.mean(9 * well.simulate(100_000, dt, seed=seed) ** 2 - 3)  # -a′ over the path
        answers = [fit.barrier(-1, 1), fit.restoring_rate(), fit.relaxation_time()]
        pairs = zip(answers, [1.5, rate, RELAXATION_TIME], strict=True)
        covered = [answer.interval[0] < exact < answer.interval[1] for answer, exact in pairs]
        rows.append([len(fit.wells()) == 2, *covered])
    print(f"\n{dt=} {noise=}: two wells, barrier, rate, relaxation {np.mean(rows, 0)}")
    assert np.mean(rows, 0).min() >= 0.88


@pytest.mark.parametrize("name", ["double_well", "cir", "gompertz"])
@pytest.mark.parametrize("n", [500, 20_000])
def test_forecast_intervals(name, n):
    inside = []
    for seed in seeds(100):
        x = MODELS[name].simulate(n + 1000, 0.1, seed=seed)
        fit = driftgp.fit(x[:n], 0.1)
        for start, end in x[n:].reshape(-1, 50)[:, [0, 10]]:
            if fit.domain[0] <= start <= fit.domain[1]:
                low, high = fit.forecast(start, 1.0, draws=50).quantile([0.05, 0.95])
                inside.append(low < end < high)
    print(f"\n{name} {n=}: 90% intervals hold {np.mean(inside):.3f} of {len(inside)}")
    assert 0.87 <= np.mean(inside) <= 0.93


def test_passages_of_an_angle_with_a_well_on_the_seam():
    model = phase(depth=2.0, wells=3)[0]
    x, generator = dense_generator(model, TURN / 3)
    exact = np.linalg.solve(generator[1:, 1:], -np.ones(len(x) - 1))[2 * len(x) // 3 - 1]
    times = []
    for seed in seeds(60):
        angle = driftgp.simulate(model.drift, 1.0, 1_000_000, 0.05, 0.0, seed) % TURN
        times.append(driftgp.fit(angle, 0.05).passage_time(0, TURN / 3))
    error = np.sqrt(np.mean([(time.value / exact - 1) ** 2 for time in times]))
    coverage = np.mean([time.interval[0] < exact < time.interval[1] for time in times])
    print(f"\nerror {error:.3f}, coverage {coverage}")
    assert error < 0.05
    assert coverage >= 0.88


@pytest.mark.parametrize("n", [100, 20_000])
def test_random_walks_have_no_equilibrium(n):
    fits = driftgp.fit_many(np.random.default_rng(1).standard_normal((1000, n)).cumsum(1), 1.0)
    listed = [bool(fit.equilibria(draws=200)) for fit in fits if isinstance(fit, driftgp.Fit)]
    print(f"\n{n=}: {sum(listed)} of {len(listed)} have one")
    assert np.mean(listed) <= 0.05


@pytest.mark.parametrize(("n", "count"), [(100, 20), (1000, 20), (20_000, 20), (10**6, 4)])
def test_clean_simulations_pass(n, count):
    passed = []
    for model in MODELS.values():
        for seed in seeds(count):
            x, dt = model.simulate(n, seed=seed), model.step(n)
            passed.append(driftgp.fit(x, dt).diagnose(x, dt).ok)
    print(f"\n{n=}: {sum(passed)} of {len(passed)} pass")
    assert np.mean(passed) >= 0.9


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_named(fault):
    named = []
    for seed in seeds(40):
        x = fault(50_000, seed)
        findings = driftgp.fit(x, DT, lag=1).diagnose(x, DT).findings
        named.append(FAULTS[fault] in [finding.kind for finding in findings])
    print(f"\n{fault.__name__}: {sum(named)} of {len(named)} named")
    assert np.mean(named) >= 0.9
