"""The Summary and the default fit, beside kramersmoyal, celerite2 and the cost of reading the data.

    pytest bench/test_default_speed.py --benchmark-columns=min,median
    pytest bench/test_default_speed.py --benchmark-columns=min,median -k test_one_thread

Each group of the table is one recording. Ratios are in brackets, relative to the fastest.
"""

from functools import lru_cache, partial

import numpy as np
import pytest
from scipy.optimize import minimize

import driftgp
from models import MODELS

DT = 0.01
STEPS = [("double_well", 0.01), ("double_well", 0.1), ("ou", 0.1), ("multiplicative", 0.05)]


def reading(x):
    return x.sum()


def summarize(x):
    return driftgp.summarize(x, DT).samples


def summarize_on_one_thread(x):
    return driftgp.summarize(x, DT, threads=1).samples


def default_fit(x):
    fit, xs = driftgp.fit(x, DT), np.linspace(-1.5, 1.5, 200)
    return fit.drift.interval(xs), fit.diffusion.interval(xs)


def with_kramersmoyal(x):
    return pytest.importorskip("kramersmoyal").km(x, powers=2)[0]


def with_celerite2(x):
    """Learns the two values of a Matérn-3/2 kernel, is told b, and predicts the mean drift."""
    celerite2 = pytest.importorskip("celerite2")
    order = np.argsort(x[:-1])
    starts, rates = x[order], np.diff(x)[order] / DT

    def process(logs):
        sigma, rho = np.exp(logs)
        result = celerite2.GaussianProcess(celerite2.terms.Matern32Term(sigma=sigma, rho=rho))
        result.compute(starts, diag=1 / DT, check_sorted=False)
        return result

    best = minimize(lambda logs: -process(logs).log_likelihood(rates), [0, 0], method="L-BFGS-B")
    return process(best.x).predict(rates, np.linspace(-1.5, 1.5, 200))


def measure(benchmark, function, x):
    benchmark.group = f"N = {len(x):,}"
    assert np.isfinite(benchmark.pedantic(function, (x,), rounds=10, warmup_rounds=1)).all()


@lru_cache(maxsize=1)
def simulated(model, size, dt):
    return [MODELS[model].simulate(size, dt, seed=s) for s in range(5 if size < 10**7 else 1)]


@pytest.fixture(scope="module")
def long_recording():
    return MODELS["double_well"].simulate(10_000_000, DT, seed=1)


@pytest.mark.parametrize(
    "function", [reading, summarize, summarize_on_one_thread, default_fit, with_kramersmoyal]
)
def test_long(benchmark, long_recording, function):
    measure(benchmark, function, long_recording)


@pytest.mark.parametrize("function", [default_fit, with_celerite2, with_kramersmoyal])
def test_short(benchmark, function):
    measure(benchmark, function, MODELS["double_well"].simulate(25_000, DT, seed=1))


@pytest.mark.parametrize("method", ["driftgp", "kramersmoyal"])
@pytest.mark.parametrize(("model", "dt"), STEPS)
@pytest.mark.parametrize("size", [10**3, 10**4, 10**5, 10**7])
def test_one_thread(benchmark, size, model, dt, method):
    """The fit alone. The number of iterations varies, so a short size takes five recordings."""
    recordings = simulated(model, size, dt)
    if method == "driftgp":
        function = partial(driftgp.fit, dt=dt, threads=1)
    else:
        function = partial(pytest.importorskip("kramersmoyal").km, powers=2)
    benchmark.group = f"one thread, {len(recordings)} of N = {size:,}, {model}, dt = {dt}"
    rounds = 20 if size < 10**7 else 3
    found = benchmark.pedantic(lambda: [*map(function, recordings)], rounds=rounds, warmup_rounds=1)
    assert all(each.report.converged if method == "driftgp" else each[0].size for each in found)
