"""Systems of several variables with a known law, and a simulator that owes nothing to driftgp."""

import functools

import numba
import numpy as np

# name: the numbers in a state, the order, and the longest substep
SYSTEMS = {
    "swirl": (2, 1, 0.004),
    "hopf": (2, 1, 0.004),
    "toggle": (2, 1, 0.01),
    "holes": (2, 1, 0.003),
    "muller": (2, 1, 0.001),
    "lorenz": (3, 1, 0.001),
    "ring": (6, 1, 0.01),
    "torus": (2, 1, 0.01),
    "duffing": (2, 2, 0.005),
    "vdp": (2, 2, 0.005),
    "swimmer": (2, 2, 0.005),
}
# Rows of (height, p, q, r, u, v), for a potential Σ height exp(p x² + q x y + r y²) about (u, v).
_HOLES = np.array(
    [(h, -1, 0, -1, u, v) for h, u, v in [(3, 0, 1 / 3), (-3, 0, 5 / 3), (-5, 1, 0), (-5, -1, 0)]]
)
_MULLER = np.array(
    [
        (-2.0, -1.0, 0.0, -10.0, 1.0, 0.0),
        (-1.0, -1.0, 0.0, -10.0, 0.0, 0.5),
        (-1.7, -6.5, 11.0, -6.5, -0.5, 1.5),
        (0.15, 0.7, 0.6, 0.7, -1.0, 1.0),
    ]
)


@numba.njit
def _named_law(index, s, a, b):
    """Fills the flow a and the diagonal of B."""
    x, y = s[0], s[1]
    level = (1.0, 0.5, 0.6, 1.4, 1.0, 4.0, 1.0, 1.2, 1.0, 1.0, 1.0)[index]
    for i in range(len(s)):
        b[i, i] = level
    if index == 0:
        a[0], a[1] = 3 * (x - x**3) - 1.5 * y, -2 * y + 1.5 * x
        b[1, 1] = 0.6 * np.sqrt(1 + x * x)
    elif index == 1:
        g = 2 * (1 - x * x - y * y)
        a[0], a[1] = g * x - 3 * y, g * y + 3 * x
    elif index == 2:
        a[0], a[1] = 0.5 + 2.5 / (1 + y**4) - x, 0.5 + 2.5 / (1 + x**4) - y
    elif index <= 4:
        wells, wall = (_HOLES, 0.8) if index == 3 else (_MULLER, 0.0)
        a[0], a[1] = -wall * x**3, -wall * (y - 1 / 3) ** 3
        for k in range(4):
            p, q, r, u, v = wells[k, 1], wells[k, 2], wells[k, 3], x - wells[k, 4], y - wells[k, 5]
            height = wells[k, 0] * np.exp(p * u * u + q * u * v + r * v * v)
            a[0] -= height * (2 * p * u + q * v)
            a[1] -= height * (q * u + 2 * r * v)
    elif index == 5:
        a[0], a[1], a[2] = 10 * (y - x), x * (28 - s[2]) - y, x * y - 8 / 3 * s[2]
    elif index == 6:
        for i in range(6):
            a[i] = -s[i] - 0.3 * s[i] ** 3 + 1.5 * np.tanh(2 * s[i - 1])
    elif index == 7:
        a[0], a[1] = 1 - 2 * np.sin(x) + np.sin(y - x), -1.5 * np.sin(2 * y) + np.sin(x - y)
    else:
        a[0], b[0, 0] = y, 0.0
        if index == 8:
            a[1] = 3 * (x - x**3) - 0.7 * y
        elif index == 9:
            a[1] = 2 * (1 - x * x) * y - x
        else:
            a[1], b[1, 1] = -1.5 * np.tanh(x) + y * (1 - y * y), 0.7 * np.sqrt(1 + 0.5 * y * y)


@numba.njit
def integrate(law, settings, size, n, dt, substeps, exposed, seed):
    """Heun's scheme. A sample is the mean over the first `exposed` substeps of its step, if any."""
    np.random.seed(seed)  # noqa: NPY002, as Numba has no other seed
    h, out, s = dt / substeps, np.zeros((n, size)), np.full(size, 0.7)
    a, later, guess, kick = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
    b, normals = np.zeros((size, size)), np.zeros(size)
    for k in range(-int(10 / dt), n):
        for j in range(substeps):
            law(settings, s, a, b)
            for i in range(size):
                normals[i], kick[i] = np.sqrt(h) * np.random.normal(), 0.0  # noqa: NPY002
                for other in range(i + 1):
                    kick[i] += b[i, other] * normals[other]
                guess[i] = s[i] + a[i] * h + kick[i]
            law(settings, guess, later, b)
            for i in range(size):
                new = s[i] + (a[i] + later[i]) * h / 2 + kick[i]
                if k >= 0 and j < exposed:
                    out[k, i] += (s[i] + new) / 2 / exposed
                elif k >= 0 and exposed == 0:
                    out[k, i] = new
                s[i] = new
    return out


def law_at(law, settings, points, order):
    """The true drift and b of the driven variables."""
    points = np.ascontiguousarray(points)
    a, b = np.zeros_like(points), np.zeros((*points.shape, points.shape[1]))
    for point, own_a, own_b in zip(points, a, b, strict=True):
        law(settings, point, own_a, own_b)
    first = points.shape[1] // 2 * (order - 1)
    return a[:, first:], np.linalg.norm(b, axis=2)[:, first:]


@functools.lru_cache(16)
def states(name, n, dt, seed=0, exposure=0.0):
    size, _, longest = SYSTEMS[name]
    substeps = max(int(np.ceil(dt / longest)), 10 if exposure else 2)
    index, exposed = list(SYSTEMS).index(name), round(exposure * substeps)
    return integrate(_named_law, index, size, n, dt, substeps, exposed, seed)


def path(name, n, dt, seed=0, noise=0.0, exposure=0.0):
    """What a sensor records: with inertia, the positions alone."""
    size, order, _ = SYSTEMS[name]
    x = states(name, n, dt, seed, exposure)
    return (x + noise * np.random.default_rng(seed).normal(size=x.shape))[:, : size // order]


@functools.cache
def truth(name):
    """Points of another path, with a and b there."""
    points = states(name, 2000, 0.37, 99)
    return points, *law_at(_named_law, list(SYSTEMS).index(name), points, SYSTEMS[name][1])


def scores(field, points, a, b):
    """The drift's error relative to its size, its bands' coverage, and the relative error of b."""
    error = field.drift(points) - a
    return (
        np.linalg.norm(error) / np.linalg.norm(a),
        np.mean(abs(error) < 1.96 * field.drift.std(points)),
        np.sqrt(np.mean((field.diffusion(points) / b - 1) ** 2)),
    )
