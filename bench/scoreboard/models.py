"""Random models, and their paths.

Paths are integrated in the Lamperti coordinate z = ∫ dx/b, where the noise is additive and Heun's
method has weak order two.
"""

from collections.abc import Callable

import numba
import numpy as np

GRID = np.linspace(-8, 8, 32001)
FAMILIES = ("fourier", "rough", "wells", "asymmetric", "steep")
SUBSTEP = 0.08  # the longest, times the stiffness of the drift

Pace = Callable[[np.ndarray], np.ndarray]  # a factor on the step that starts at x
Simulator = Callable[[float, np.ndarray], tuple[np.ndarray, np.ndarray]]  # x0, steps -> x, t


class Model:
    """dx = a dt + b dW, from tables on GRID. Then dz = mu dt + dW, with the stationary law p."""

    def __init__(self, a: np.ndarray, b: np.ndarray) -> None:
        self.a, self.b = a, b
        z = _integral(1 / b, GRID)
        self.z = np.linspace(z[0], z[-1], 200_001)
        self.x = np.interp(self.z, z, GRID)
        self.mu = np.interp(self.z, z, a / b - np.gradient(b, GRID) / 2)
        log_p = 2 * _integral(self.mu, self.z)
        self.p = np.exp(log_p - log_p.max())
        self.p /= self.p.sum()
        self.rate = 2 * self.p @ self.mu**2  # the mean restoring rate in z
        # The stiffness within reach of a substep, and at least the typical one.
        stiff = np.abs(np.gradient(self.mu, self.z))
        typical = np.sqrt(self.p @ stiff**2)
        reach = max(1, int(0.5 / np.sqrt(typical) / (self.z[1] - self.z[0]) / 8))
        self.stiff = np.maximum(stiff, typical)
        for shift in (reach, 2 * reach, 4 * reach):
            self.stiff[shift:] = np.maximum(self.stiff[shift:], self.stiff[:-shift])
            self.stiff[:-shift] = np.maximum(self.stiff[:-shift], self.stiff[shift:])

    def drift(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, GRID, self.a)

    def diffusion(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, GRID, self.b)

    def quantile(self, q: float) -> float:
        return np.interp(q, np.cumsum(self.p), self.x)

    def passage_time(self, start: float, target: float) -> float:
        z, p, (s, e) = self.z, self.p, np.searchsorted(self.x, (start, target))
        mass = np.cumsum(p) if s < e else np.cumsum(p[::-1])[::-1]
        part = slice(min(s, e), max(s, e))
        return 2 * (z[1] - z[0]) ** 2 * np.sum(mass[part] / p[part])

    def substeps(self, dt: float) -> float:
        """How many a step takes, on average."""
        return max(1, dt * (self.p @ self.stiff) / SUBSTEP)

    def simulator(self, rng: np.random.Generator, pace: Pace | None = None) -> Simulator:
        longest = SUBSTEP / self.stiff
        factors = np.ones_like(self.x) if pace is None else pace(self.x)
        low, scale = self.z[0], 1 / (self.z[1] - self.z[0])

        def run(x0: float, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            z0 = np.interp(x0, self.x, self.z)
            return _heun(self.x, self.mu, longest, factors, low, scale, z0, steps, rng)

        return run


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_ratio(rng: np.random.Generator) -> float:
    """By how much b varies."""
    return 1.0 if rng.random() < 0.35 else log_uniform(rng, 1.2, 30)


def random_model(rng: np.random.Generator, family: str, ratio: float) -> Model:
    """A model whose b varies by about `ratio` over -2 < x < 2."""
    x = GRID
    a = _random_drift(rng, family)
    shapes = [
        np.tanh(x / 2),
        _waves(rng, rng.normal(size=6)),
        np.tanh((x - rng.normal(0, 0.5)) / rng.uniform(0.2, 1)),
    ]
    shape = shapes[rng.integers(3)]
    inner = shape[np.abs(x) < 2]
    # From -0.6 to 0.6 over the inner range, and bounded beyond it.
    shape = 1.2 * np.tanh((shape - inner.min()) / np.ptp(inner) * 1.44 - 0.72) / 1.234
    b = ratio ** (shape * rng.choice([-1, 1]))
    if rng.random() < 0.5:  # the same potential, with a mobility that varies
        a = a * b * b + b * np.gradient(b, x)
    else:
        b = b / np.sqrt(np.sqrt(ratio))
    outside = x - np.clip(x, -5, 5)
    return Model(a - 5 * b * b * outside**3, b)


def _random_drift(rng: np.random.Generator, family: str) -> np.ndarray:
    x = GRID
    if family == "fourier":
        a = log_uniform(rng, 0.3, 3) * _waves(rng, rng.normal(size=12) / log_uniform(rng, 0.3, 2))
        return a - (rng.uniform(0.3, 1.5) * x + rng.uniform(0, 0.3) * x**3)
    if family == "rough":
        w = np.clip(rng.standard_t(3, 30) / log_uniform(rng, 0.4, 2), -25, 25)
        return log_uniform(rng, 0.3, 3) * _waves(rng, w) - rng.uniform(0.3, 1.5) * x - 0.05 * x**3
    if family == "wells":
        a = -0.25 * x**3
        for centre in np.linspace(-1.2, 1.2, rng.integers(2, 5)):
            width = rng.uniform(0.2, 0.5)
            u = (x - centre - rng.normal(0, 0.1)) / width
            a = a - rng.uniform(0.7, 3) * u / width * np.exp(-u * u / 2)
        return a
    if family == "asymmetric":
        side, k = rng.choice([-1, 1]), log_uniform(rng, 1, 8)
        return side * rng.uniform(0.7, 2) * (np.exp(np.minimum(-k * side * x, 6)) - 1) - 0.2 * x
    k, half = log_uniform(rng, 3, 15), rng.uniform(0.5, 2)
    wall = np.logaddexp(0, k * (-x - half)) - np.logaddexp(0, k * (x - half))
    return log_uniform(rng, 1, 6) * wall + rng.normal(0, 0.5)


def _waves(rng: np.random.Generator, frequencies: np.ndarray) -> np.ndarray:
    phases = rng.uniform(0, 2 * np.pi, len(frequencies))
    waves = (np.cos(w * GRID + phase) for w, phase in zip(frequencies, phases, strict=True))
    return np.sqrt(2 / len(phases)) * sum(waves)


def _integral(f: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.r_[0, np.cumsum((f[1:] + f[:-1]) / 2 * np.diff(x))]


@numba.njit(cache=True, inline="always")
def _at(table: np.ndarray, low: float, scale: float, z: float) -> float:
    u = min(max((z - low) * scale, 0.0), len(table) - 1.000001)
    i = int(u)
    return table[i] + (u - i) * (table[i + 1] - table[i])


@numba.njit(cache=True)
def _heun(
    x: np.ndarray,
    mu: np.ndarray,
    longest: np.ndarray,
    pace: np.ndarray,
    low: float,
    scale: float,
    z: float,
    steps: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Samples and their times. `longest` bounds the substep, and `pace` scales a step, by state."""
    path, t = np.empty(len(steps) + 1), np.zeros(len(steps) + 1)
    path[0] = _at(x, low, scale, z)
    for i in range(len(steps)):
        left = steps[i] * _at(pace, low, scale, z)
        t[i + 1] = t[i] + left
        while left > 0:
            h = min(left, _at(longest, low, scale, z))
            left -= h
            kick, m = np.sqrt(h) * rng.standard_normal(), _at(mu, low, scale, z)
            z += 0.5 * h * (m + _at(mu, low, scale, z + m * h + kick)) + kick
        path[i + 1] = _at(x, low, scale, z)
    return path, t
