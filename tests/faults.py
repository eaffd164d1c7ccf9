"""Recordings, 0.01 apart, that break the model in one known way each."""

import numpy as np
from scipy import interpolate, signal

import driftgp
from models import MODELS

DT = 0.01


def jumps(n, seed):
    """An Ornstein-Uhlenbeck process that also jumps, by about 10 steps, once in 200 samples."""
    rng = np.random.default_rng(seed)
    kicks = np.sqrt(DT) * rng.normal(size=n) + (rng.random(n) < 0.005) * rng.normal(size=n)
    return signal.lfilter([1], [1, -np.exp(-DT)], kicks)


def oscillator(n, seed, damping=0.15, frequency=10.0):
    """The position under x″ + 2 ζ ω x′ + ω² x = white noise."""
    poles = np.exp(np.roots([1, 2 * damping * frequency, frequency**2]) * DT / 10)
    kicks = np.random.default_rng(seed).normal(size=10 * n)
    return signal.lfilter([1e-3], np.poly(poles).real, kicks)[::10]


def _tenfold(n, seed, degree):
    measured = MODELS["double_well"].simulate(n // 10 + 1, 10 * DT, seed=seed)
    spline = interpolate.make_interp_spline(10 * np.arange(len(measured)), measured, degree)
    return spline(np.arange(n))


def interpolated(n, seed):
    return _tenfold(n, seed, 1)


def splined(n, seed):
    return _tenfold(n, seed, 3)


def averaged(n, seed):
    x = MODELS["double_well"].simulate(n + 7, DT, seed=seed)
    return np.convolve(x, np.ones(8) / 8, "valid")


def held(n, seed):
    return _tenfold(n, seed, 0)


def _halves(n, seed, drifts, diffusions):
    first = driftgp.simulate(drifts[0], diffusions[0], n // 2, DT, 0.0, seed=2 * seed)
    second = driftgp.simulate(drifts[1], diffusions[1], n // 2, DT, first[-1], seed=2 * seed + 1)
    return np.append(first, second[1:])


def changed_drift(n, seed):
    return _halves(n, seed, (lambda x: -x, lambda x: -3 * x), (1, 1))


def tilted(n, seed):
    return _halves(n, seed, (lambda x: 3 * (x - x**3), lambda x: 3 * (x - x**3) - 1), (1, 1))


def changed_noise(n, seed):
    return _halves(n, seed, (lambda x: -x,) * 2, (1, 1.2))


def wrapped(n, seed):
    phase = driftgp.simulate(lambda x: 0.5 - np.sin(x), 1, n, DT, 0.0, seed=seed)
    return (phase + np.pi) % (2 * np.pi) - np.pi


def hidden_variable(n, seed):
    """The sum of a fast and a slow process, which alone is not Markov."""
    ou = MODELS["ou"]
    return ou.simulate(n, 20 * DT, seed=2 * seed) + ou.simulate(n, DT / 2, seed=2 * seed + 1)


FAULTS = {
    jumps: "jumps",
    oscillator: "oscillation",
    interpolated: "smoothed",
    splined: "smoothed",
    averaged: "smoothed",
    held: "smoothed",
    changed_drift: "change",
    tilted: "change",
    changed_noise: "change",
    hidden_variable: "memory",
}
