"""Fits of a known phase, and its generator as a dense matrix."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from known import known_fit
from models import Model

TURN = 2 * np.pi
seeded = settings(max_examples=15, deadline=None, derandomize=True, database=None)


def phase(current=0.0, depth=1.0, wells=1, b=1.0, ripple=0.0, low=-np.pi, error=0.0):
    """dx = (current - depth sin(wells x)) dt + b (1 + ripple cos x) dW, and a fit that knows it."""
    model = Model(
        "",
        lambda x: current - depth * np.sin(wells * x),
        lambda x: b * (1 + ripple * np.cos(x)),
        x0=0.0,
    )
    return model, known_fit(model, (low, low + TURN), error, periodic=True)


def dense_generator(model, low, n=600):
    """By central differences, on n points of the turn from `low`."""
    x, h = low + TURN * np.arange(n) / n, TURN / n
    a, spread = model.drift(x) / (2 * h), model.diffusion(x) ** 2 / (2 * h * h)
    up, down = np.roll(np.diag(spread + a), 1, 1), np.roll(np.diag(spread - a), -1, 1)
    return x, up + down - np.diag(2 * spread)


def dense_density(model, low):
    x, generator = dense_generator(model, low)
    generator[:, 0] = TURN / len(x)
    return x, np.linalg.solve(generator.T, np.eye(len(x))[0])


phases = st.builds(
    phase,
    current=st.floats(-2, 2),
    depth=st.floats(0, 2),
    wells=st.integers(1, 3),
    ripple=st.floats(-0.3, 0.3),
    low=st.sampled_from([-np.pi, 0.0]),
)
