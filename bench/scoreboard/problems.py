"""Random recordings of random models. A seed fixes the model, the sampling and the path.

Every draw shifts those after it, so a change in their order makes a different set of problems.
"""

from dataclasses import dataclass

import numpy as np

from .models import FAMILIES, Model, log_uniform, random_model, random_ratio

# Each design, as it is named in the table, and how often it is drawn.
DESIGNS = {
    "regular": 3,
    "rare crossings": 1,
    "short tracks": 1,
    "transient": 1,
    "Poisson times": 1,
    "bursts": 1,
    "times set by x": 1,
    "white noise": 2,
    "rounded": 1,
}
BUDGET = 2e7  # substeps for one path, roughly


@dataclass(frozen=True)
class Problem:
    model: Model
    design: str
    ratio: float  # by which b varies
    step: float  # Δ times the model's mean restoring rate
    x: np.ndarray | list[np.ndarray]
    dt: float | None
    t: np.ndarray | None = None  # given in place of dt where the steps are irregular


def problem(seed: int) -> Problem:
    rng, chance = np.random.default_rng(seed), np.random.default_rng([seed, 0, 1])
    family = str(rng.choice(FAMILIES))
    design = str(rng.choice(np.repeat(list(DESIGNS), list(DESIGNS.values()))))
    ratio = random_ratio(rng)
    model = random_model(rng, "wells" if design == "rare crossings" else family, ratio)
    step, size = log_uniform(rng, 0.001, 2), log_uniform(rng, 100, 1e7)
    dt = step / model.rate
    if design == "rare crossings":  # some two, on average
        model = Model(model.a * rng.uniform(1, 2), model.b)
        dt = step / model.rate
        size = max(100, 2 * model.passage_time(-1, 1) / dt)
    n = int(min(size, 1e7, BUDGET / model.substeps(dt)))
    steps, x0 = np.full(n - 1, dt), model.quantile(rng.uniform(0.01, 0.99))
    run = model.simulator(chance)

    t = None
    if design == "Poisson times":
        x, t = run(x0, dt * rng.exponential(size=n - 1))
    elif design == "bursts":
        contrast = log_uniform(rng, 10, 1000)
        steps = np.where(rng.random(n - 1) < 0.1, 10 * dt, 10 * dt / contrast)
        x, t = run(x0, steps * rng.uniform(0.5, 1.5, n - 1))
    elif design == "times set by x":
        contrast, middle = log_uniform(rng, 2, 30), model.quantile(0.5)
        paced = model.simulator(chance, lambda x: contrast ** (np.tanh(2 * (x - middle)) / 2))
        x, t = paced(x0, steps)
    elif design == "transient":
        x, _ = run(rng.choice([-1, 1]) * rng.uniform(3, 6), steps)
    elif design == "short tracks":
        length = int(min(max(log_uniform(rng, 2, 100), n / 20_000), n / 5))
        centre, spread = rng.uniform(-2, 2), log_uniform(rng, 0.05, 1.5)
        x = [
            run(np.clip(chance.normal(centre, spread), -5, 5), steps[: length - 1])[0]
            for _ in range(n // length)
        ]
    else:
        x, _ = run(x0, steps)

    if design in ("white noise", "rounded"):
        r = log_uniform(rng, 0.1, 5) * np.std(np.diff(x))
        x = np.round(x / r) * r if design == "rounded" else x + chance.normal(0, r, n)
    return Problem(model, design, ratio, step, x, dt if t is None else None, t)
