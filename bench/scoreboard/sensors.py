"""Regular recordings of the random models behind a random sensor. Times are in steps."""

import numpy as np
from scipy import signal

from .models import FAMILIES, log_uniform, random_model, random_ratio
from .problems import BUDGET, Problem

PARTS = ("exposure", "one-pole filter", "Bessel filter", "coloured noise")
DESIGNS = (*PARTS, "two together")
TICKS = 16  # points of the path in one step, on which the sensor acts
SETTLING = 50  # steps that are dropped while the filters forget their start


def problem(seed: int) -> Problem:
    rng, chance = np.random.default_rng([seed, 2]), np.random.default_rng([seed, 3])
    family, design = str(rng.choice(FAMILIES)), str(rng.choice(DESIGNS))
    ratio = random_ratio(rng)
    model = random_model(rng, family, ratio)
    parts = [design] if design in PARTS else rng.choice(PARTS, 2, replace=False)
    memories = {part: _random_memory(rng, part) for part in PARTS if part in parts}
    # The step and the sensor's memory are both short beside the dynamics.
    step = log_uniform(rng, 0.003, 0.3) / max(1, sum(memories.values()))
    dt = step / model.rate
    n = int(min(log_uniform(rng, 1e3, 1e6), BUDGET / model.substeps(dt)))

    x0 = model.quantile(rng.uniform(0.01, 0.99))
    path, _ = model.simulator(chance)(x0, np.full((n + SETTLING) * TICKS - 1, dt / TICKS))
    increment = np.std(np.diff(path[::TICKS]))
    noise_memory = memories.pop("coloured noise", None)
    for part, memory in memories.items():
        path = x0 + _blurred(path - x0, part, memory)
    x = path[::TICKS]
    if noise_memory is not None:
        x = x + log_uniform(rng, 0.1, 2) * increment * _coloured(chance, len(x), noise_memory)
    return Problem(model, design, ratio, step, x[SETTLING:], dt)


def _random_memory(rng: np.random.Generator, part: str) -> float:
    """The length of an exposure, the delay of a filter, or the correlation time of noise."""
    return rng.uniform(0.25, 1) if part == "exposure" else log_uniform(rng, 0.3, 3)


def _blurred(path: np.ndarray, part: str, memory: float) -> np.ndarray:
    ticks = memory * TICKS
    if part == "exposure":
        trapezoid = np.r_[0.5, np.ones(round(ticks) - 1), 0.5]
        return signal.lfilter(trapezoid / trapezoid.sum(), 1, path)
    poles = 4 if part == "Bessel filter" else 1
    sections = signal.bessel(poles, 1 / ticks, norm="delay", output="sos", fs=2 * np.pi)
    return signal.sosfilt(sections, path)


def _coloured(rng: np.random.Generator, n: int, memory: float) -> np.ndarray:
    """Ornstein-Uhlenbeck noise of unit variance."""
    kept = np.exp(-1 / memory)
    return signal.lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.standard_normal(n))
