"""Errors and coverage under known forces. Run with `pytest bench/test_forced_rates.py -s`."""

import numpy as np
import pytest

from forced_models import (
    CLAMPS,
    PULLS,
    RING,
    RING_UMBRELLAS,
    ROTOR,
    TORQUES,
    UMBRELLAS,
    WELLS,
)

SEEDS = range(100, 130)
CASES = {
    "windows, fine": (WELLS, UMBRELLAS, 20_000, 0.001),
    "windows": (WELLS, UMBRELLAS, 10_000, 0.005),
    "windows, coarse": (WELLS, UMBRELLAS, 10_000, 0.015),
    "windows, too coarse for D": (WELLS, UMBRELLAS, 1000, 0.1),
    "windows, short": (WELLS, UMBRELLAS, 200, 0.005),
    "windows on a circle": (RING, RING_UMBRELLAS, 10_000, 0.01),
    "clamps": (WELLS, CLAMPS, 100_000, 0.003),
    "a moving trap": (WELLS, PULLS, 2000, 0.005),
    "two torques": (ROTOR, TORQUES, 50_000, 0.01),
}
SENSORS = {"noise": {"noise": 0.05}, "blur": {"blur": 8}}


@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
@pytest.mark.parametrize(
    ("name", "sensor"),
    [(name, "") for name in CASES] + [("clamps", sensor) for sensor in SENSORS],
)
def test_the_bands_cover(name, sensor):
    system, *design = CASES[name]
    runs = [system.scores(system.fit(*design, seed, **SENSORS.get(sensor, {}))) for seed in SEEDS]
    means = {key: np.mean([run[key] for run in runs]) for key in runs[0]}
    print(f"\n{name} {sensor}:", *(f"{key} {value:.3f}" for key, value in means.items()))
    assert min(means["energy_covered"], means["d_covered"]) > 0.88
