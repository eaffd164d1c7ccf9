"""The posterior of the drift or of the diffusion."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from driftgp import _core
from driftgp._inputs.arrays import Doubles, Seed, points, seed_of
from driftgp._results.migration import upgraded_curve

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Curve:
    """The posterior of a(x) or of b(x).

    `xs` may have any order and shape, and results have the same shape: a number gives a number.
    Beyond the data the band widens to the prior's.
    """

    def __init__(self, native: _core.Curve) -> None:
        self._native = native

    def __call__(self, xs: ArrayLike, *, threads: int | None = None) -> Doubles:
        """The posterior median, which for the drift is also the mean."""
        return self._native.value(points(xs), threads)[()]

    def std(self, xs: ArrayLike, *, threads: int | None = None) -> Doubles:
        """The posterior standard deviation."""
        return self._native.std(points(xs), threads)[()]

    def interval(
        self, xs: ArrayLike, level: float = 0.95, *, threads: int | None = None
    ) -> tuple[Doubles, Doubles]:
        """The low and high ends of the central credible interval at each point."""
        low, high = self._native.interval(points(xs), level, threads)
        return low[()], high[()]

    def derivative(self, xs: ArrayLike, order: int = 1, *, threads: int | None = None) -> Doubles:
        """A derivative of the curve with respect to x."""
        return self._native.derivative(points(xs), order, threads)[()]

    def sample(
        self, xs: ArrayLike, n: int, seed: Seed = None, *, threads: int | None = None
    ) -> Doubles:
        """`n` draws of the whole curve, along a new first axis.

        The same integer seed on the drift and on the diffusion of a fit gives joint draws.
        """
        at = points(xs)
        return self._native.sample(at, n, seed_of(seed), threads).reshape(n, *at.shape)

    def __getstate__(self) -> dict[str, Any]:
        return self._native.state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._native = _core.Curve(upgraded_curve(state))

    def __repr__(self) -> str:
        return "<driftgp.Curve: call it on x, or use std, interval, derivative or sample>"
