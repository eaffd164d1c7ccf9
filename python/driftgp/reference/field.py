"""The equations of `fit_field` in plain NumPy, for a cubic drift and a constant BBᵀ.

It shares the core's idea and none of its rules: Simpson's nodes in place of Gauss's, quadrature in
place of closed forms, and a flat prior. The two must agree where the drift is a cubic.
"""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]


class CubicField(NamedTuple):
    weights: Array
    """Of `monomials`, with a column for each variable."""
    covariance: Array
    """BBᵀ."""

    def drift(self, points: Array) -> Array:
        return monomials(points) @ self.weights


def monomials(points: Array) -> Array:
    """Up to degree 3, by degree and then in lexical order, along the last axis."""
    choices = (
        itertools.combinations_with_replacement(range(points.shape[-1]), k) for k in range(4)
    )
    return np.stack([points[..., list(axes)].prod(-1) for axes in itertools.chain(*choices)], -1)


def windows(x: Array, span: int, lag: int = 1) -> Array:
    """Every `span` successive block means without a gap, as (windows, span, columns)."""
    means = x[: len(x) // lag * lag].reshape(-1, lag, x.shape[1]).mean(1)
    every = np.stack([means[k : len(means) - span + 1 + k] for k in range(span)], 1)
    return np.asarray(every[np.isfinite(every).all((1, 2))])


def partition(keys: Array, count: int) -> list[NDArray[np.intp]]:
    """Cuts the cell of the largest scatter at its mean, until there are `count`."""
    keys = keys / keys.std(0)
    cells, scatters = [np.arange(len(keys))], [0.0]
    while len(cells) < count:
        largest = int(np.argmax(scatters))
        members, _ = cells.pop(largest), scatters.pop(largest)
        along = keys[members, keys[members].var(0).argmax()]
        for half in (members[along < along.mean()], members[along >= along.mean()]):
            cells.append(half)
            scatters.append(len(half) * keys[half].var(0).sum())
    return cells


def _expected(mean: Array, covariance: Array) -> Array:
    """E monomials, which for a cubic is the value plus half of the Hessian times the covariance."""
    variances, axes = np.linalg.eigh(covariance)
    steps, centre = axes.swapaxes(1, 2), monomials(mean)
    bends = (
        monomials(mean[:, None] + steps) + monomials(mean[:, None] - steps) - 2 * centre[:, None]
    )
    return np.asarray(centre + np.einsum("ca,caf->cf", variances, bends) / 2)


def _gradient(mean: Array, covariance: Array) -> Array:
    nudges = 1e-5 * np.eye(mean.shape[1])
    pairs = (_expected(mean + h, covariance) - _expected(mean - h, covariance) for h in nudges)
    return np.stack(list(pairs), 1) / 2e-5


def fit_cubic_field(
    x: Array, dt: float, order: int = 1, sensor: bool = False, lag: int = 1, cells: int = 300
) -> CubicField:
    """With a `sensor` the equations take the second step, for which the cell is an instrument."""
    z, step, d = windows(x, 3 * order + 1, lag), lag * dt, x.shape[1]
    if order == 2:  # states midway between samples
        z = np.concatenate([(z[:, 1:] + z[:, :-1]) / 2, np.diff(z, axis=1) / step], axis=2)
    groups = [z[members] for members in partition(z[:, 0], cells) if len(members) > 2]
    count, first = np.array([len(group) for group in groups]), order - 1 + sensor
    means = [np.array([group[:, k].mean(0) for group in groups]) for k in (first, first + 1)]
    seen = [
        np.array([np.atleast_2d(np.cov(group[:, k].T, ddof=0)) for group in groups])
        for k in (first, first + 1)
    ]
    rates = np.diff(z[..., -d:], axis=1)[:, order - 1 :] / step

    weights = np.zeros((monomials(means[0]).shape[1], d))
    for _ in range(8):
        drift = monomials(z[:, order - 1 :]) @ weights
        residuals = rates - (drift[:, 1:] + drift[:, :-1]) / 2
        c = [residuals[:, 0].T @ residuals[:, k] / len(z) for k in range(order + 1)]
        c = [(each + each.T) / 2 for each in c]
        noise = step * (c[0] + 2 * sum(c[1:]) if sensor or order == 2 else c[0])
        error = np.zeros((z.shape[2],) * 2)  # of the recorded states
        error[-d:, -d:] = (
            -(step**2) * sum(k * c[k] for k in range(order + 1)) * (sensor or order == 2)
        )

        ends = [_expected(mean, spread - error) for mean, spread in zip(means, seen, strict=True)]
        flows = [
            np.hstack([mean[:, d:], end @ weights]) for mean, end in zip(means, ends, strict=True)
        ]
        middle, spread = (means[0] + means[1]) / 2, (seen[0] + seen[1]) / 2 - error
        gradient = _gradient(middle, spread)
        bend = np.zeros_like(spread)
        bend[:, -d:] = (gradient @ weights).swapaxes(1, 2) @ (seen[0] - seen[1])
        # Hermite's midpoint. With inertia this is right only to first order in the step.
        hermite = _expected(
            middle + step / 8 * (flows[0] - flows[1]),
            spread + step / 8 * (bend + bend.swapaxes(1, 2)),
        )
        design = (ends[0] + 4 * hermite + ends[1]) / 6
        ito = gradient[:, -d:].sum(0).T @ noise / 2
        score = design.T @ (count[:, None] * (means[1] - means[0])[:, -d:] / step) - ito
        weights = np.linalg.solve(design.T @ (count[:, None] * design), score)
    return CubicField(weights, noise)


def features(basis: dict[str, Any], points: Array) -> Array:
    """Those of a saved field without periodic axes, at points of shape (n, D)."""
    standard = (points - basis["centre"]) / basis["scale"]
    columns = [monomials(standard)]
    for bumps in basis["bumps"]:
        used = bumps["widths"] > 0
        offsets = (standard[:, None] - bumps["centres"].reshape(-1, len(used)))[..., used]
        columns.append(np.exp(-0.5 * ((offsets / bumps["widths"][used]) ** 2).sum(-1)))
    return np.hstack(columns)
