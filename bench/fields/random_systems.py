"""Random systems, sampled in random ways, each set by its seed alone."""

import warnings
from typing import Any, NamedTuple

import numba
import numpy as np

import driftgp
from field_models import integrate, law_at

_UNITS = 3  # sigmoids, and as many wells
_POINTS = 200


@numba.njit
def _law(settings, s, a, b):
    linear, cubic, gains, weights, wells, noise, mixing, first = settings
    size = len(s)
    for i in range(size):
        a[i] = s[first + i] if i < first else -cubic[i] * s[i] ** 3
        for j in range(size if i >= first else 0):
            a[i] += linear[i, j] * s[j]
    for k in range(_UNITS):
        along, distance = weights[k, size], 0.0
        for j in range(size):
            along += weights[k, j] * s[j]
            distance += (s[j] - wells[k, j]) ** 2
        sigmoid, depth = (
            np.tanh(along),
            wells[k, size] * np.exp(-distance / wells[k, size + 1] ** 2),
        )
        for i in range(first, size):
            a[i] += gains[k, i] * sigmoid - depth * (s[i - first] - wells[k, i - first])
    for i in range(first, size):
        along = 0.0
        for j in range(size):
            along += noise[i, j] * s[j]
        level = noise[i, size] * np.exp(noise[i, size + 1] * np.tanh(along))
        for j in range(first, i + 1):
            b[i, j] = level * mixing[i, j]


def _log_uniform(rng: np.random.Generator, low: float, high: float, size: Any = None) -> Any:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _draw_law(rng: np.random.Generator, d: int, order: int) -> tuple[Any, ...]:
    """Rotation, bistable axes, sigmoids, wells, and noise that is correlated and may vary."""
    size, first = d * order, d * (order - 1)
    linear, cubic = np.zeros((size, size)), np.zeros(size)
    cubic[first:] = _log_uniform(rng, 0.1, 1.5, d)
    coupling = rng.normal(0, 0.8, (d, d))
    if order == 1:
        linear[:] = coupling - 0.7 * coupling.T + np.diag(rng.uniform(-2, 1.5, d))
    else:
        linear[first:, :first] = -coupling @ coupling.T - np.diag(_log_uniform(rng, 0.5, 4, d))
        linear[first:, first:] = np.diag(rng.uniform(-1.5, 0.7, d))
    gains = rng.normal(0, 0.8, (_UNITS, size)) * (rng.random((_UNITS, 1)) < 0.5)
    weights = rng.normal(0, 1.3, (_UNITS, size + 1)) * (rng.random((_UNITS, size + 1)) < 0.6)
    depths = _log_uniform(rng, 1, 5, _UNITS) * (rng.random(_UNITS) < 0.25)
    wells = np.column_stack(
        [rng.normal(0, 0.7, (_UNITS, size)), depths, rng.uniform(0.5, 1.2, _UNITS)]
    )
    varies = rng.uniform(0, 0.6, size) * (rng.random() < 0.6)
    noise = np.column_stack(
        [rng.normal(0, 0.7, (size, size)), _log_uniform(rng, 0.5, 1.5, size), varies]
    )
    mixing = np.eye(size) + np.tril(rng.normal(0, 0.4, (size, size)), -1) * (rng.random() < 0.5)
    return linear, cubic, gains, weights, wells, noise, mixing, first


class Problem(NamedTuple):
    x: np.ndarray
    dt: float
    order: int
    points: np.ndarray
    a: np.ndarray
    b: np.ndarray
    design: dict[str, Any]


def problem(seed: int) -> Problem:
    """Odd seeds have a sensor: noise of 0.1 to 3 increments, an exposure, or both."""
    rng = np.random.default_rng([seed, 13])
    order = 2 if rng.random() < 0.2 else 1
    d = int(rng.integers(2, 5)) if order == 1 else 2
    law = _draw_law(rng, d, order)
    dt = float(_log_uniform(rng, 0.005, 0.2))
    n = int(max(_log_uniform(rng, 3000, 200_000), 60 / dt))
    sensor = rng.choice(["noise", "blur", "both"]) if seed % 2 else "none"
    substeps = max(int(np.ceil(dt / 0.004)), 8 if sensor in ("blur", "both") else 1)
    exposed = round(rng.uniform(0.3, 1) * substeps) if sensor in ("blur", "both") else 0
    whole = integrate(_law, law, d * order, n, dt, substeps, exposed, seed)

    # The fit is scored where its own path went, within the central 99% on each axis.
    low, high = np.quantile(whole, [0.005, 0.995], axis=0)
    points = rng.choice(whole[((whole > low) & (whole < high)).all(1)], _POINTS)
    a, b = law_at(_law, law, points, order)
    increments = float(_log_uniform(rng, 0.1, 3)) if sensor in ("noise", "both") else 0.0
    x = whole[:, :d] + increments * b.mean(0) * dt ** (order - 0.5) * rng.normal(size=(n, d))
    gaps = rng.choice(["none", "scattered", "tracks"], p=[0.6, 0.2, 0.2])
    if gaps == "scattered":
        x[rng.random(n) < 0.03] = np.nan
    elif gaps == "tracks":
        x[:: rng.integers(30, 200)] = np.nan
    units, origin = _log_uniform(rng, 1e-3, 1e3, d), rng.normal(0, 5, d)
    points[:, :d] += origin
    design = {"d": d, "order": order, "n": n, "dt": round(dt, 4), "gaps": str(gaps)}
    design |= {"noise": round(increments, 2), "exposure": round(exposed / substeps, 2)}
    return Problem(
        (x + origin) * units,
        dt,
        order,
        points * np.tile(units, order),
        a * units,
        b * units,
        design,
    )


def score(seed: int) -> dict[str, Any]:
    """The coverage of both bands, and the worst error in standard deviations."""
    x, dt, order, points, a, b, design = problem(seed)
    result = {"seed": seed, **design}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", driftgp.ModelWarning)
            field = driftgp.fit_field(x, dt, order=order, threads=1)
    except driftgp.InputError as error:
        return result | {"refused": str(error)[:40]}
    low, high = np.log(field.diffusion.interval(points))
    errors = {
        "a": abs(field.drift(points) - a) / field.drift.std(points),
        "b": abs(np.log(field.diffusion(points) / b)) / ((high - low) / 3.92),
    }
    for name, z in errors.items():
        result |= {
            f"cover_{name}": round(float(np.mean(z < 1.96)), 3),
            f"z_{name}": round(float(z.max()), 1),
        }
    relative = np.linalg.norm(field.drift(points) - a, axis=0) / np.linalg.norm(a, axis=0)
    result |= {"error": round(float(relative.mean()), 3), "lag": field.lag}
    result |= {"coarseness": round(field.coarseness, 2)}
    return result | {"warnings": [warning.code for warning in field.report.warnings]}
