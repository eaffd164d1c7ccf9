"""The time of each answer, of curves and of simulations, on one thread."""

import numpy as np
import pytest

import driftgp
from models import MODELS

DT = 0.1
WELL = MODELS["double_well"]
FITS = {
    "default": ("double_well", {}),
    "euler": ("double_well", {"scheme": "euler", "diffusion": 1.0}),
    "warped": ("gompertz", {}),
}
POINTS = np.linspace(0.1, 1.5, 200)
ANSWERS = {
    "equilibria": lambda fit, x: fit.equilibria(threads=1),
    "density": lambda fit, x: fit.density(POINTS, 0.95, threads=1),
    "potential": lambda fit, x: fit.potential(POINTS, 0.95, threads=1),
    "passage_time": lambda fit, x: fit.passage_time(0.5, 1.2, threads=1),
    "wells": lambda fit, x: fit.wells(threads=1),
    "barrier": lambda fit, x: fit.barrier(0.5, 1.2, threads=1),
    "restoring_rate": lambda fit, x: fit.restoring_rate(threads=1),
    "relaxation_time": lambda fit, x: fit.relaxation_time(threads=1),
    "test": lambda fit, x: fit.test("cubic", "power"),
    "formula": lambda fit, x: fit.formula(),
    "forecast": lambda fit, x: fit.forecast(1.0, 2.0, threads=1),
    "score": lambda fit, x: fit.score(x, DT),
    "diagnose": lambda fit, x: fit.diagnose(x, DT),
}


def assert_in_the_wells(x):
    assert np.mean(x**2) == pytest.approx(np.mean(WELL.simulate(200_000, DT) ** 2), rel=0.05)


@pytest.fixture(scope="module", params=FITS)
def fitted(request):
    name, options = FITS[request.param]
    x = MODELS[name].simulate(200_000, DT)
    return driftgp.fit(x, DT, **options), x


@pytest.mark.benchmark(group="answers", max_time=0.2)
@pytest.mark.parametrize("answer", ANSWERS)
def test_answer_with_its_interval(benchmark, fitted, answer):
    if answer in ("test", "formula") and fitted[0].scheme == "euler":
        pytest.skip("the paper's schemes keep no evidence")
    assert repr(benchmark(ANSWERS[answer], *fitted)) == repr(ANSWERS[answer](*fitted))


@pytest.mark.benchmark(group="curve with bands", max_time=0.2)
@pytest.mark.parametrize("count", [200, 10**6])
def test_curve_with_bands(benchmark, fitted, count):
    fit, _ = fitted
    xs = np.random.default_rng(0).uniform(*fit.support, count)
    value, low, high = benchmark(
        lambda: (fit.drift(xs, threads=1), *fit.drift.interval(xs, threads=1))
    )
    assert np.all((low < value) & (value < high))


@pytest.mark.benchmark(group="a million samples")
@pytest.mark.parametrize("dt", [0.01, 0.1, 1, 100])
def test_simulate_a_fit(benchmark, dt):
    fit = driftgp.fit(WELL.simulate(200_000, DT), DT)
    assert_in_the_wells(benchmark.pedantic(fit.simulate, (10**6, dt), {"seed": 0}, rounds=2))


@pytest.mark.benchmark(group="a million samples")
@pytest.mark.parametrize("dt", [0.001, 0.01, 0.1])
def test_simulate_many_paths(benchmark, dt):
    fit = driftgp.fit(WELL.simulate(200_000, DT), DT)
    options = {"seed": 0, "paths": 1000, "threads": 1}
    assert_in_the_wells(benchmark.pedantic(fit.simulate, (1000, dt), options, rounds=5))


@pytest.mark.benchmark(group="a million samples")
@pytest.mark.parametrize("dt", [0.01, 0.1])
def test_simulate_functions(benchmark, dt):
    arguments = WELL.drift, 1.0, 10**6, dt, 1.0
    assert_in_the_wells(benchmark.pedantic(driftgp.simulate, arguments, {"seed": 0}, rounds=2))


@pytest.mark.benchmark(group="answers", max_time=0.2)
def test_diagnose_a_hundred_million_samples(benchmark):
    x = np.tile(WELL.simulate(10**6, 0.01).astype(np.float32), 100)
    assert benchmark(driftgp.fit(x[: 10**6], 0.01).diagnose, x, 0.01).landscape.trust == "holds"
