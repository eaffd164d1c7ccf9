"""Recordings whose drift or diffusion has a known form, for the rates of `Fit.test`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import signal

import driftgp
from models import MODELS, random_times

# The true form of each curve, with its coefficients.
FORMS = {
    "ou": {"drift": ("linear", [0, -1]), "diffusion": ("constant", [1])},
    "cir": {"drift": ("linear", [2, -2]), "diffusion": ("power", [0.7, 0.5])},
    "double_well": {"drift": ("cubic", [0, 3, 0, -3]), "diffusion": ("constant", [1])},
    "random_walk": {"drift": ("zero", []), "diffusion": ("constant", [1])},
    "gbm": {"drift": ("linear", [0, 0.08]), "diffusion": ("power", [0.4, 1])},
}


class Case(NamedTuple):
    fit: Callable  # of a seed
    forms: dict


def plain(name, n, dt, noise=0.0):
    def fit(seed):
        return driftgp.fit(MODELS[name].simulate(n, dt, seed=seed, noise=noise), dt, threads=1)

    return Case(fit, FORMS[name])


def volatility(n, seed, memory=50):
    """A variance of mean 1, whose logarithm has the spread 0.7 and lasts for `memory` samples."""
    kept, spread = np.exp(-1 / memory), 0.7
    kicks = np.random.default_rng([seed, 2]).standard_normal(n + 10 * memory)
    slow = signal.lfilter([np.sqrt(1 - kept**2)], [1, -kept], kicks)[-n:]
    return np.exp(spread * slow) / np.exp(spread * slow).mean()


def in_bursts(name, n, dt, memory=50):
    """The whole process runs now fast, now slowly."""

    def fit(seed):
        t = np.cumsum(dt * volatility(n, seed, memory))
        return driftgp.fit(MODELS[name].simulate_at(t, seed=seed), dt, threads=1)

    return Case(fit, FORMS[name])


def garch(n, dt):
    """a = -x under clustered kicks. A large x follows large kicks, so b is not constant in x."""

    def fit(seed):
        kicks = np.sqrt(dt * volatility(n, seed)) * np.random.default_rng(seed).standard_normal(n)
        return driftgp.fit(signal.lfilter([1], [1, -np.exp(-dt)], kicks), dt, threads=1)

    return Case(fit, {"drift": FORMS["ou"]["drift"]})


def uneven(name, n):
    def fit(seed):
        t = random_times(n, seed=seed)
        return driftgp.fit(MODELS[name].simulate_at(t, seed=seed), t=t, threads=1)

    return Case(fit, FORMS[name])


def walks(count, n):
    def fit(seed):
        steps = np.random.default_rng(seed).standard_normal((count, n))
        return driftgp.fit(list(steps.cumsum(1)), 1.0, threads=1)

    return Case(fit, FORMS["random_walk"])


CASES = {
    "ou, fine": plain("ou", 20_000, 0.01),
    "ou, coarse": plain("ou", 5000, 1.0),
    "ou, short": plain("ou", 300, 0.1),
    "ou, long": plain("ou", 300_000, 0.1),
    "ou, noisy": plain("ou", 20_000, 0.05, noise=0.2),
    "ou, in bursts": in_bursts("ou", 20_000, 0.02),
    "ou, in short bursts": in_bursts("ou", 10_000, 0.05, memory=10),
    "ou, clustered kicks": garch(20_000, 0.02),
    "ou, clustered and coarser": garch(5000, 0.2),
    "ou, uneven steps": uneven("ou", 5000),
    "cir, fine": plain("cir", 20_000, 0.01),
    "cir, coarse": plain("cir", 5000, 0.25),
    "cir, short": plain("cir", 500, 0.05),
    "cir, long": plain("cir", 100_000, 0.1),
    "cir, noisy": plain("cir", 20_000, 0.02, noise=0.05),
    "cir, in bursts": in_bursts("cir", 20_000, 0.01),
    "double well, fine": plain("double_well", 20_000, 0.01),
    "double well, coarse": plain("double_well", 20_000, 0.2),
    "double well, long": plain("double_well", 100_000, 0.05),
    "double well, noisy": plain("double_well", 50_000, 0.01, noise=0.1),
    "random walk, short": plain("random_walk", 300, 1.0),
    "random walk, long": plain("random_walk", 50_000, 0.01),
    "random walk, noisy": plain("random_walk", 5000, 1.0, noise=1.0),
    "random walk, in bursts": in_bursts("random_walk", 5000, 1.0),
    "random walk, in long bursts": in_bursts("random_walk", 20_000, 1.0, memory=500),
    "200 random walks": walks(200, 50),
    "geometric walk": plain("gbm", 5000, 0.004),
}
