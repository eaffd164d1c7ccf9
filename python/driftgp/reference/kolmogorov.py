"""The default fit, by dense matrices and sample by sample.

a and β = log b² are values on an even grid. With 𝓛 = a∂ + ½b²∂² and P = exp(Δ𝓛), an increment y
from x has the mean m = Px - x and the variance v = Px² - (Px)². Two sets of equations have mean 0:

    balance    Σ f(x + y) - Pf(x), for test functions f whose slopes are hats
    squares    (y - m)² - v + 4m(y - m), for each increment

The squares give β, while a follows the balance equations. Those then give a. The step is regular
and the recording long; there is no sensor, wall, warp, pooling or allowance for a wrong model.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .data import Array, Increments
from .matern import Matern

_DETAIL = 1 / 24  # of the data's range: the spacing of the hats, and the unit of the shortest ℓ

Kernels = list[tuple[Array, Array, Array]]  # a correlation matrix, its values of σ, their priors
Weigh = Callable[[float, Array], Array]  # the prior of ℓ and σ, up to a factor


@dataclass(frozen=True)
class GridPosterior:
    """a and b at the points that were asked for."""

    drift: Array
    drift_std: Array
    diffusion: Array
    diffusion_std: Array


class _Normal(NamedTuple):
    mean: Array
    covariance: Array
    log_evidence: float = 0.0


def transition_moments(grid: Array, a: Array, b: Array, dt: float) -> tuple[Array, Array]:
    """m and v at each point of an even grid, whose ends reflect."""
    propagator, jumps = _propagator(grid, a, b**2, dt), grid - grid[:, None]
    mean = np.sum(propagator * jumps, axis=1)
    return mean, np.sum(propagator * jumps**2, axis=1) - mean**2


def kolmogorov(
    data: Increments,
    prior: Matern | None,
    diffusion_prior: Matern | None,
    at: Array,
    size: int = 100,
) -> GridPosterior:
    """Gauss-Newton in two stages. A prior of None is learned, by averaging over kernels."""
    low, span, dt = data.x.min(), np.ptp(data.x), float(data.dt[0])
    grid = np.linspace(low - span / 8, low + span * 9 / 8, size)
    starts, ends = _interpolation(grid, data.x), _interpolation(grid, data.x + data.y)
    groups = np.array_split(np.argsort(data.x), 16)
    level = np.mean([np.log(np.var(data.y[group]) / dt) for group in groups])
    rough, a_kernels, beta_kernels = _kernels(data, grid, prior, diffusion_prior)
    one, zero = np.eye(size), np.zeros((size, size))

    a = np.exp(level) * (data.x.mean() - grid) / (2 * data.x.var())  # a Gaussian like the data
    beta = np.full(size, level)
    for iteration in range(60):
        balance, squares = _equations(data, grid, starts, ends, a, np.exp(beta))
        by_a, by_beta, residual = balance[:, :size], balance[:, size:-1], balance[:, -1]

        # Stage 1. Under a rough prior δa = free.mean + response·δβ, to within free.covariance.
        free = _average(_Normal(-a, zero), one, rough, by_a, residual)
        response = -free.covariance @ by_a.T @ by_beta
        of_a = squares[:, :size]
        noise = np.eye(len(squares)) + of_a @ free.covariance @ of_a.T
        rows = np.c_[squares[:, size:-1] + of_a @ response, squares[:, -1] - of_a @ free.mean]
        rows = np.linalg.solve(np.linalg.cholesky(noise), rows)
        constant = _Normal(level + 0.3 - beta, zero + 1.5**2)
        first = _average(constant, one, beta_kernels, rows[:, :-1], rows[:, -1])

        # Stage 2. The prior is on u, where a = gain·u + offset: on a itself, or on the slope of
        # the landscape, a = b² exp(-level) u + ½b²β′. `tied` is ∂a/∂β at a fixed u.
        b2, slope = np.exp(beta), np.asarray(np.gradient(one, grid, axis=0))
        landscape = b2 / np.exp(level), b2 / 2 * (slope @ beta), np.diag(a) + (b2 / 2 * slope.T).T
        families = []
        for gain, offset, tied in [(np.ones(size), 0 * a, zero), landscape]:
            lift = np.r_[tied, one]
            mean = np.r_[offset - a, 0 * a] + lift @ first.mean
            base = _Normal(mean, lift @ first.covariance @ lift.T)
            loading = np.r_[np.diag(gain), zero]
            families.append(_average(base, loading, a_kernels, balance[:, :-1], residual, 0.5))
        step, covariance, _ = _mixture(families, 0.4)

        # Half steps settle where whole ones would swing between kernels of like weight.
        length = (1 if iteration < 4 else 0.5) / max(1, np.abs(step[size:]).max())
        a, beta = a + length * step[:size], beta + length * step[size:]
        if np.all(step**2 < 0.03**2 * np.diag(covariance)):
            break
    else:
        raise RuntimeError("the reference did not converge")

    points = _interpolation(grid, at)
    a_variance = np.sum(points @ covariance[:size, :size] * points, axis=1)
    beta_variance = np.sum(points @ covariance[size:, size:] * points, axis=1)
    b = np.exp(points @ beta / 2)
    # At a fixed landscape a ∝ b², which has the spread of a log-normal.
    a_std = np.sqrt(a_variance) * np.exp(0.75 * beta_variance)
    return GridPosterior(points @ a, a_std, b, b * np.sqrt(beta_variance) / 2)


def _equations(
    data: Increments, grid: Array, starts: Array, ends: Array, a: Array, b2: Array
) -> tuple[Array, Array]:
    """The balance equations and the squares, as independent rows [∂/∂a, ∂/∂β, residual]."""
    dt, h, one, counts = float(data.dt[0]), grid[1] - grid[0], np.eye(len(grid)), starts.sum(axis=0)
    slope = np.asarray(np.gradient(one, h, axis=0))
    bend = np.pad(np.diff(one, 2, axis=0), ((1, 1), (0, 0))) / h**2
    times, weights = np.polynomial.legendre.leggauss(8)
    partway = np.stack([_propagator(grid, a, b2, dt * (1 + t) / 2) for t in times])
    whole, rest = _propagator(grid, a, b2, dt), partway[::-1] * (weights * dt / 2)[:, None, None]

    def derivative(seen: Array, f: Array) -> Array:
        """Of seen·Pf by a and β, from δP = ∫ exp((Δ - t)𝓛) δ𝓛 exp(t𝓛) dt. Either may have rows."""
        moved, later = np.atleast_2d(seen) @ rest, np.atleast_2d(f) @ partway.transpose(0, 2, 1)
        return np.hstack([np.sum(moved * (later @ d.T), 0) for d in (slope, (b2 / 2 * bend.T).T)])

    # Hats lie evenly, but no closer than four samples.
    places = np.cumsum(np.minimum(counts / 4, h / (_DETAIL * np.ptp(data.x))))
    hats = _interpolation(np.linspace(0, places[-1], round(places[-1]) + 1), places)
    tests = h * (np.cumsum(hats, axis=0) - hats)
    expected, net = whole @ tests, (ends.sum(axis=0) - counts) @ tests
    jacobian = derivative(counts, tests.T)
    # Only the net flow may tell the time scale. What else a faster process changes is scatter.
    by_speed = jacobian @ np.r_[a, np.ones(len(a))]
    scatter = by_speed - np.clip(by_speed, np.minimum(net, 0), np.maximum(net, 0))
    jacobian[:, len(a) :] -= (scatter / (counts @ hats))[:, None] * hats.T * counts
    covariance = tests.T * (counts @ whole) @ tests - expected.T * counts @ expected
    balance = np.c_[jacobian, net - counts @ (expected - tests)]

    jumps, centred = grid - grid[:, None], grid - grid.mean()
    m = np.sum(whole * jumps, axis=1)
    v, third, fourth = (np.sum(whole * (jumps - m[:, None]) ** k, axis=1) for k in (2, 3, 4))
    m_by = derivative(one, centred)
    v_by = derivative(one, centred**2) - 2 * (centred + m)[:, None] * m_by
    miss = data.y - starts @ m
    residual = miss**2 - starts @ v + 4 * (starts @ m) * miss
    variance = starts @ (fourth - v**2 + 8 * m * third + 16 * m**2 * v)
    # The rows are combinations of one for each node, so QR shortens them and loses nothing.
    short = np.linalg.qr(np.c_[starts, residual] / np.sqrt(variance)[:, None])[1]
    squares = np.c_[short[:, :-1] @ (v_by + 4 * m[:, None] * m_by), short[:, -1]]
    return np.linalg.solve(np.linalg.cholesky(covariance), balance), squares


def _kernels(
    data: Increments, grid: Array, prior: Matern | None, diffusion_prior: Matern | None
) -> tuple[Kernels, Kernels, Kernels]:
    """The candidates for a in stage 1, for a in stage 2, and for β. ℓ is in ranges of the data."""
    span, dt = np.ptp(data.x), data.dt[0]
    scale = np.mean(data.y**2) / (dt * data.x.std())  # the drift that holds the data together

    def of_drift(length: float, sigma: Array) -> Array:
        weak, steep = sigma / (scale * max(1, 4 * length)), sigma * dt / (10 * span * length)
        return np.asarray(length**0.5 * np.minimum(weak, 1) ** 2 / np.maximum(steep, 1) ** 4)

    def of_beta(length: float, sigma: Array) -> Array:
        size = sigma / (1.2 * max(1, 2 * length))
        return np.asarray(length**-0.3 * np.minimum(size**3, size**-1.5))

    def family(nu: float, sigmas: Array, weigh: Weigh, share: float) -> Kernels:
        smooth = nu == np.inf
        lengths = np.geomspace(1, 2 * _DETAIL, 6) if smooth else 2.5 * np.geomspace(1, _DETAIL, 4)
        total = sum(weigh(length, sigmas).sum() for length in lengths)
        return [(unit(nu, k * span), sigmas, share * weigh(k, sigmas) / total) for k in lengths]

    def unit(nu: float, length: float) -> Array:
        if nu == np.inf:
            return np.asarray(np.exp(-(((grid - grid[:, None]) / length) ** 2) / 2))
        return Matern(nu, length, 1).covariance(grid, grid)

    sure, sigmas = np.ones(1), scale * np.geomspace(1 / 30, 300, 21)
    drift = [k for nu in (1.5, 2.5, np.inf) for k in family(nu, sigmas, of_drift, 1 / 3)]
    beta = [k for nu in (1.5, 3.5) for k in family(nu, np.geomspace(0.01, 30, 16), of_beta, 0.45)]
    slight = np.r_[0, np.geomspace(1e-3, 1, 8)[1:]]  # b is constant, or nearly so
    beta.append((unit(3.5, 2.5 * float(span)), slight, np.r_[5, np.ones(7)] / 120))
    if diffusion_prior:
        beta = [(diffusion_prior.covariance(grid, grid), sure, sure)]
    if prior:
        drift = [(prior.covariance(grid, grid), sure, sure)]
    return drift if prior else drift[2:3], drift, beta  # ν = 3/2 and ℓ near a third is rough


def _average(
    base: _Normal, loading: Array, kernels: Kernels, design: Array, seen: Array, power: float = 1
) -> _Normal:
    """The posterior of θ = base + loading·u, where seen = design·θ + white noise and u is a GP."""
    miss, of_base, of_u = seen - design @ base.mean, design @ base.covariance, design @ loading
    noise, parts = np.eye(len(seen)) + of_base @ design.T, []
    for correlation, sigmas, priors in kernels:
        totals = noise + sigmas[:, None, None] ** 2 * (of_u @ correlation @ of_u.T)
        misfits = np.linalg.solve(totals, miss[None, :, None])[..., 0] @ miss
        evidences = np.log(priors) - (misfits + np.linalg.slogdet(totals)[1]) / 2
        parts += [(*each, correlation) for each in zip(evidences, sigmas, totals, strict=True)]

    def posterior(evidence: float, sigma: float, total: Array, correlation: Array) -> _Normal:
        covariance = base.covariance + sigma**2 * loading @ correlation @ loading.T
        shared = design @ covariance
        gain = np.linalg.solve(total, shared).T
        return _Normal(base.mean + gain @ miss, covariance - gain @ shared, evidence)

    least = max(part[0] for part in parts) + np.log(1e-3) / power
    return _mixture([posterior(*part) for part in parts if part[0] > least], power)


def _mixture(parts: list[_Normal], power: float) -> _Normal:
    """The mean by evidence, and the spread about it by that power of the evidence."""
    means, covariances, evidences = map(np.array, zip(*parts, strict=True))
    weights = np.exp(evidences - evidences.max())
    mean, tempered = weights @ means / weights.sum(), weights**power / np.sum(weights**power)
    apart = means - mean
    covariance = np.tensordot(tempered, covariances, 1) + apart.T * tempered @ apart
    return _Normal(mean, covariance, evidences.max() + np.log(weights.sum()))


def _propagator(grid: Array, a: Array, b2: Array, dt: float) -> Array:
    """exp(Δ𝓛), by scaling and squaring."""
    h = grid[1] - grid[0]
    spread = np.maximum(b2, np.abs(a) * h) / (2 * h**2)  # no rate may be negative
    generator = np.diag((spread + a / (2 * h))[:-1], 1) + np.diag((spread - a / (2 * h))[1:], -1)
    step = (generator - np.diag(generator.sum(axis=1))) * dt / 2**20
    return np.linalg.matrix_power(np.eye(len(grid)) + step + step @ step / 2, 2**20)


def _interpolation(grid: Array, x: Array) -> Array:
    """The matrix that takes values on the grid to values at x, along straight lines."""
    return np.stack([np.interp(x, grid, unit) for unit in np.eye(len(grid))], axis=1)
