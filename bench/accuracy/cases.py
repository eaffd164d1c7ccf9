"""The recordings on which every method is scored."""

from dataclasses import dataclass

import numpy as np

from models import MODELS, random_times


@dataclass(frozen=True)
class Recording:
    x: np.ndarray
    dt: float | None
    t: np.ndarray | None  # given in place of dt where the steps are irregular
    noisy: bool


@dataclass(frozen=True)
class Case:
    model: str
    dt: float | None  # None: drawn between 0.01 and 0.5
    n: int
    noise: float = 0.0

    @property
    def label(self) -> str:
        step = "random" if self.dt is None else f"{self.dt:g}"
        noise = f", noise {self.noise:g}" if self.noise else ""
        return f"{self.model}, {step}, {self.n:,}{noise}"

    def record(self, seed: int) -> Recording:
        model = MODELS[self.model]
        if self.dt is None:
            t = random_times(self.n, seed=seed)
            x = model.simulate_at(t, seed=seed, noise=self.noise)
        else:
            t, x = None, model.simulate(self.n, self.dt, seed=seed, noise=self.noise)
        return Recording(x, self.dt, t, self.noise > 0)


CASES = [
    # Short, or finely sampled: the error is mostly variance.
    Case("benes", 0.1, 51),
    Case("double_well", 0.1, 500),
    Case("sine", 0.1, 2_000),
    Case("gbm", 0.005, 10_000),
    Case("double_well", 0.01, 20_000),
    # Long and coarse: any bias shows.
    Case("double_well", 0.1, 500_000),
    Case("sine", 0.1, 500_000),
    Case("multiplicative", 0.1, 500_000),
    Case("double_well", 0.25, 100_000),
    Case("double_well", 0.5, 100_000),
    Case("ou", 0.25, 100_000),
    Case("cir", 0.25, 100_000),
    Case("may", 0.25, 100_000),
    Case("gene_switch", 0.25, 100_000),
    Case("gompertz", 0.1, 100_000),
    Case("dead_band", 0.1, 100_000),
    Case("wall", 0.1, 100_000),
    Case("heavy_tails", 0.1, 100_000),
    Case("pearson", 0.1, 100_000),
    Case("friction", 0.1, 100_000),
    Case("morse", 0.1, 100_000),
    Case("hot_spot", 0.1, 100_000),
    # Irregular steps, and a noisy sensor.
    Case("double_well", None, 100_000),
    Case("double_well", 0.01, 200_000, noise=0.1),
    Case("sine", 0.01, 200_000, noise=0.1),
    Case("multiplicative", 0.01, 200_000, noise=0.1),
]
