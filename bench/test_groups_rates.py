"""How often `trend` and `compare` reject a true null, and how often a false one.

Run with `-s` to see the rates.
"""

import numpy as np
import pytest

import driftgp
from models import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
NULL_RUNS, POWER_RUNS, DT = 400, 100, 0.1
# The model, and the noise of its sensor.
SYSTEMS = {"ou": ("ou", 0.0), "noisy ou": ("ou", 0.25), "cir": ("cir", 0.0)}


def rejected(p_values):
    return np.mean(np.less(p_values, 0.05))


def trend_p_value(system, seed, window, last_speed):
    """Of 4,000 samples, over which the process slows evenly to `last_speed` times its pace."""
    name, noise = SYSTEMS[system]
    t = np.cumsum(DT * np.linspace(1, last_speed, 4000))
    x = MODELS[name].simulate_at(t, seed=seed, noise=noise)
    return driftgp.fit_windows(x, DT, window, window // 2).trend().p_value


@pytest.mark.parametrize(("system", "window"), [("ou", 1000), ("noisy ou", 500), ("cir", 1000)])
def test_trend(system, window):
    level = rejected([trend_p_value(system, seed, window, 1) for seed in range(NULL_RUNS)])
    power = rejected([trend_p_value(system, seed, window, 0.25) for seed in range(POWER_RUNS)])
    print(f"\ntrend, {system}, windows of {window}: level {level:.1%}, power {power:.0%}")
    assert 0.02 <= level <= 0.08


def subjects(system, seed, count, variation, factor):
    """Fits of 2,000 samples from subjects whose pace varies by the share `variation`."""
    name, noise = SYSTEMS[system]
    rng = np.random.default_rng(seed)
    paces = np.exp(variation * rng.standard_normal(count))
    seeds = rng.integers(2**32, size=count)
    return driftgp.fit_many(
        [
            MODELS[name].simulate(2000, DT * factor * pace, seed=own, noise=noise)
            for pace, own in zip(paces, seeds, strict=True)
        ],
        DT,
    )


@pytest.mark.parametrize("variation", [0, 0.3])
@pytest.mark.parametrize("system", SYSTEMS)
def test_compare(system, variation):
    """Groups of six are drawn from pools of 600 subjects, which spares most of the fitting."""
    pool = subjects(system, 0, 600, variation, 1)
    faster = subjects(system, 1, 200, variation, 2)
    rng = np.random.default_rng(2)

    def drawn(fits, count):
        return [fits[k] for k in rng.choice(len(fits), count, replace=False)]

    alike = (drawn(pool, 12) for _ in range(NULL_RUNS))
    level = rejected([driftgp.compare(fits[:6], fits[6:]).p_value for fits in alike])
    unlike = (driftgp.compare(drawn(pool, 6), drawn(faster, 6)) for _ in range(POWER_RUNS))
    power = rejected([comparison.p_value for comparison in unlike])
    print(
        f"\ncompare, {system}, paces vary by {variation:.0%}: level {level:.1%}, power {power:.0%}"
    )
    assert 0.02 <= level <= 0.08
