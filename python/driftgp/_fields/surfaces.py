"""The posterior of a field's drift and of its diffusion."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from driftgp._errors import InputError
from driftgp._inputs.arrays import Doubles, Seed, seed_of
from driftgp._inputs.arrays import points as as_doubles

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from driftgp._fields.fit import FieldFit


def points_of(field: FieldFit, points: ArrayLike) -> Doubles:
    """With the shape (..., D). Where a point is one number, that last axis may be left out."""
    at, size = as_doubles(points), len(field.names)
    if size == 1 and (at.ndim < 2 or at.shape[-1] != 1):
        return at[..., None]
    if at.shape[-1:] != (size,):
        raise InputError(
            f"a point has {size} numbers, ({', '.join(field.names)}), so points must have the "
            f"shape (..., {size}), not {at.shape}"
        )
    return at


def evaluate(
    field: FieldFit, quantity: str, points: ArrayLike, threads: int | None, *columns: int
) -> Doubles:
    at = points_of(field, points)
    values = field._native.evaluate(quantity, at, threads)
    return values.reshape(*at.shape[:-1], field.variables, *columns)


class Surface:
    """A function of points, (..., D), with a value for each variable, (..., d)."""

    _quantity: ClassVar[str]

    def __init__(self, field: FieldFit) -> None:
        self._field = field

    def __call__(self, points: ArrayLike, *, threads: int | None = None) -> Doubles:
        """The posterior median, which for the drift is also the mean."""
        return evaluate(self._field, self._quantity, points, threads)

    def interval(
        self, points: ArrayLike, level: float = 0.95, *, threads: int | None = None
    ) -> tuple[Doubles, Doubles]:
        """The low and high ends of the central credible interval at each point."""
        at = points_of(self._field, points)
        low, high = self._field._native.interval(self._quantity, at, level, threads)
        shape = *at.shape[:-1], self._field.variables
        return low.reshape(shape), high.reshape(shape)

    def sample(
        self, points: ArrayLike, n: int, seed: Seed = None, *, threads: int | None = None
    ) -> Doubles:
        """`n` draws of the whole function, along a new first axis."""
        at = points_of(self._field, points)
        draws = self._field._native.sample(self._quantity, at, n, seed_of(seed), threads)
        return draws.reshape(n, *at.shape[:-1], self._field.variables)

    def __repr__(self) -> str:
        return f"<the {self._quantity} of a field: call it on points, or use std, interval, sample>"


class FieldDrift(Surface):
    """The posterior of a, which is the acceleration if the order is 2."""

    _quantity = "drift"

    def std(self, points: ArrayLike, *, threads: int | None = None) -> Doubles:
        """The posterior standard deviation."""
        return evaluate(self._field, "drift_std", points, threads)

    def jacobian(self, points: ArrayLike, *, threads: int | None = None) -> Doubles:
        """The slope of each variable's drift along each axis of a point, (..., d, D)."""
        return evaluate(self._field, "jacobian", points, threads, len(self._field.names))


class FieldDiffusion(Surface):
    """The posterior of each variable's b, the root of its entry on the diagonal of BBᵀ."""

    _quantity = "diffusion"

    def std(self, points: ArrayLike, *, threads: int | None = None) -> Doubles:
        """The posterior standard deviation."""
        spread = evaluate(self._field, "diffusion_std", points, threads) ** 2
        with np.errstate(over="ignore"):
            relative: Doubles = np.sqrt(np.exp(spread) * np.expm1(spread))
        return self(points, threads=threads) * relative
