"""Recordings of a known landscape and D under umbrella windows, clamps and a moving trap."""

from collections.abc import Callable
from dataclasses import dataclass

import numba
import numpy as np

import driftgp

NODES = 4096


@numba.njit
def _path(table, low, length, periodic, centre, spring, clamp, speed, times, substeps, rng):
    """Heun's method on dx = (D (F - U′) + D′/2) dt + √(2D) ∘ dW."""

    def law(x, t):
        place, stretch = (x - low) / length, x - centre - speed * t
        if periodic:
            place, stretch = place % 1, stretch - length * np.round(stretch / length)
        place = min(max(place, 0.0), 1 - 1e-9) * NODES
        i, share = int(place), place % 1
        slope = table[0, i] + share * (table[0, i + 1] - table[0, i])
        d = table[1, i] + share * (table[1, i + 1] - table[1, i])
        force = clamp - spring * stretch
        return d * (force - slope) + table[2, i] / 2, np.sqrt(2 * d), force

    x, xs, forces = centre, np.empty(len(times)), np.empty(len(times))
    for k, start in enumerate(times):
        xs[k], forces[k] = x, law(x, start)[2]
        step = times[min(k + 1, len(times) - 1)] - start
        count = int(step * substeps) + 2
        h = step / count
        for j in range(count):
            kick = rng.standard_normal() * np.sqrt(h)
            a, b, _ = law(x, start + j * h)
            a_end, b_end, _ = law(x + a * h + b * kick, start + (j + 1) * h)
            x += (a + a_end) / 2 * h + (b + b_end) / 2 * kick
    return xs, forces


@dataclass(frozen=True)
class Protocol:
    """The force clamp - spring (x - centre - speed t), on a path that starts at the centre."""

    centre: float = 0.0
    spring: float = 0.0
    clamp: float = 0.0
    speed: float = 0.0


@dataclass(frozen=True)
class System:
    energy: Callable
    diffusivity: Callable = lambda x: 1 + 0.5 * np.sin(2 * x)
    period: float | None = None

    def record(self, protocols, times, seed, noise=0.0, blur=1):
        """The samples and the forces of each recording. `blur` samples are averaged into one."""
        length = self.period or 6.0
        grid = np.linspace(-length / 2, length / 2, NODES + 1)
        d = self.diffusivity(grid)
        table = np.array([np.gradient(self.energy(grid), grid), d, np.gradient(d, grid)])
        rng, xs, forces = np.random.default_rng(seed), [], []
        for each in protocols:
            law = map(float, (each.centre, each.spring, each.clamp, each.speed))
            substeps = 12 * d.max() * (each.spring + 30)
            path = _path(table, grid[0], length, bool(self.period), *law, times, substeps, rng)
            x, force = (column.reshape(-1, blur).mean(axis=1) for column in path)
            error = noise * rng.standard_normal(len(x))
            x = x + error
            xs.append((x - grid[0]) % length + grid[0] if self.period else x)
            forces.append(force - each.spring * error)
        return xs, forces

    def fit(self, protocols, n, dt, seed, noise=0.0, blur=1, **options):
        times = np.arange(n * blur) * (dt / blur)
        xs, forces = self.record(protocols, times, seed, noise, blur)
        return driftgp.fit(xs, dt, force=forces, period=self.period, **options)

    def scores(self, fit, span=1.3):
        """RMS errors of the free energy and of log D, and how the bands hold each truth."""
        half = self.period / 2 if self.period else span
        xs = np.linspace(-half, half, 100, endpoint=False)
        grid = np.linspace(*fit.domain, 2001)
        truth = self.energy(xs) + np.log(np.trapezoid(np.exp(-self.energy(grid)), grid))
        energy, low, high = fit.potential(xs, 0.95)
        b, (least, most) = np.sqrt(2 * self.diffusivity(xs)), fit.diffusion.interval(xs)
        return {
            "energy_error": np.std(energy - truth),
            "energy_covered": np.mean((low < truth) & (truth < high)),
            "energy_worst": np.max(np.abs(energy - truth) / (high - low)) * 3.92,
            "d_error": np.sqrt(np.mean((2 * np.log(fit.diffusion(xs) / b)) ** 2)),
            "d_covered": np.mean((least < b) & (b < most)),
            "d_worst": np.max(np.abs(np.log(fit.diffusion(xs) / b) / np.log(most / least))) * 3.92,
        }


WELLS = System(lambda x: 4 * (x**2 - 1) ** 2 + 0.5 * x)
RING = System(lambda x: 3 * np.cos(3 * x) + 1.5 * np.sin(x), period=2 * np.pi)
ROTOR = System(lambda x: np.cos(2 * x), period=2 * np.pi)

UMBRELLAS = [Protocol(centre, 60) for centre in np.linspace(-1.5, 1.5, 15)]
RING_UMBRELLAS = [Protocol(centre, 50) for centre in np.linspace(-np.pi, np.pi, 24, endpoint=False)]
CLAMPS = [Protocol(clamp=force) for force in (-3, 0, 3)]
PULLS = [Protocol(-1.5, 40, speed=0.3), Protocol(1.5, 40, speed=-0.3)] * 5
TORQUES = [Protocol(clamp=3), Protocol(clamp=1)]
