"""What Python adds to a call, with the core idle: `pytest bench/test_overhead_speed.py`."""

import numpy as np
import pandas as pd
import pytest

import driftgp
from driftgp import _core
from models import MODELS, random_times

N, DT = 1000, 0.1
X = MODELS["ou"].simulate(N, DT)
CALLS = {
    "array": (X, {"dt": DT}),
    "array and force": (X, {"dt": DT, "force": X}),
    "Series": (pd.Series(X), {"dt": DT}),
    "regular times": (X, {"t": DT * np.arange(N)}),
    "irregular times": (X, {"t": random_times(N)}),
}


@pytest.fixture(autouse=True)
def idle_core(monkeypatch):
    done = driftgp.fit(X, DT)._native
    monkeypatch.setattr(_core, "fit", lambda *_: done)
    monkeypatch.setattr(_core, "fit_many", lambda recordings, *_: [done] * len(recordings))
    monkeypatch.setattr(_core.Summary, "extend", lambda *_: None)


@pytest.mark.parametrize("call", CALLS)
def test_fit(benchmark, call):
    benchmark.group = "Python's share of one fit of 1,000 samples"
    x, options = CALLS[call]
    assert benchmark(driftgp.fit, x, **options).step == pytest.approx(DT)


def test_fit_many(benchmark):
    benchmark.group = "Python's share of fit_many, 1,000 recordings"
    assert len(benchmark(driftgp.fit_many, [X] * 1000, DT)) == 1000


def test_extend(benchmark):
    benchmark.group = "Python's share of one extend"
    summary = driftgp.Summary(DT)
    assert benchmark(summary.extend, X) is summary
