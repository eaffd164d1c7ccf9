"""`fit_field` beside kramersmoyal, and its memory: `pytest bench/test_field_speed.py -s`.

Times are the least processor time of a few runs on one thread. The stream runs in a process of its
own, this file as a script, so that its peak memory is its own.
"""

import json
import pickle
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import driftgp


def processor_time(work, runs):
    seconds = []
    for _ in range(runs):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def fit_time(name, n, dt):
    from field_models import path

    x = path(name, n, dt)
    seconds = processor_time(lambda: driftgp.fit_field(x, dt, threads=1), 3)
    print(f"\n{name}, {n:,} samples: {1e3 * seconds:.0f} ms")
    return x, seconds


@pytest.mark.parametrize(("name", "dt", "limit"), [("swirl", 0.01, 0.06), ("ring", 0.05, 1)])
def test_200_000_samples(name, dt, limit):
    assert fit_time(name, 200_000, dt)[1] < limit


@pytest.mark.parametrize(("n", "factor"), [(10**6, 8), (10**7, 25)])
def test_beside_kramersmoyal(n, factor):
    km = pytest.importorskip("kramersmoyal").km
    x, seconds = fit_time("swirl", n, 0.01)
    powers = np.array([[0, 0], [1, 0], [0, 1], [1, 1], [2, 0], [0, 2]])
    peer = processor_time(lambda: km(x, powers=powers), 1)
    print(f"kramersmoyal: {1e3 * peer:.0f} ms, {peer / seconds:.1f} times as long")
    assert peer > factor * seconds


def stream(file):
    x, summary, start = np.load(file), driftgp.FieldSummary(0.01, 2), time.process_time()
    while summary.samples < 10**9:
        summary.extend(x)
    seconds = time.process_time() - start
    field, status = driftgp.fit_field(summary), Path("/proc/self/status").read_text()
    return {
        "increments lost": summary.samples - 3 - field.report.increments,
        "drift at (0.5, 0)": field.drift([0.5, 0]).tolist(),
        "ns a sample": 1e9 * seconds / summary.samples,
        "peak MB": int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1000,
        "summary MB": len(pickle.dumps(summary)) / 1e6,
    }


def test_a_billion_samples(tmp_path):
    from field_models import path

    x = path("swirl", 10**6, 0.01)  # closed into a loop, so that no pass adds a jump
    np.save(tmp_path / "x.npy", x[: np.flatnonzero(abs(x - x[0]).max(1) < 0.05)[-1]])
    command = [sys.executable, "-W", "ignore", __file__, tmp_path / "x.npy"]
    figures = json.loads(subprocess.check_output(command))
    print(json.dumps(figures, indent=2))
    assert figures["increments lost"] == 0
    assert figures["drift at (0.5, 0)"] == pytest.approx([1.125, 0.75], abs=0.15)
    assert figures["peak MB"] < 200


if __name__ == "__main__":
    print(json.dumps(stream(sys.argv[1])))
