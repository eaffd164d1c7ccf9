"""The law of x at a later time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from driftgp import _core
from driftgp._inputs.arrays import Doubles, points
from driftgp._results.display import with_band

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from driftgp._results.answering import Answering


class Forecast:
    """The law of x a time `horizon` after it was `x0`, the curves' uncertainty included.

    That of a phase lies on the turn about its circular mean.
    """

    x0: float
    horizon: float
    mean: float
    std: float
    warnings: tuple[str, ...]

    def __init__(
        self,
        fit: Answering,
        x0: float,
        horizon: Any,
        draws: dict[str, Any],
        threads: int | None,
    ) -> None:
        self._law = _core.forecast(fit._native, x0, horizon, draws, threads)
        self._fit, self._draws, self._threads = fit, draws, threads
        self.x0, self.horizon = float(x0), float(horizon)
        self.mean, self.std = self._law["mean"], self._law["std"]
        self.warnings = tuple(self._law["warnings"])

    def quantile(self, q: ArrayLike) -> Doubles:
        """The values that x stays below with the probabilities `q`."""
        shares = points(q)
        return _core.forecast_quantile(self._law, shares).reshape(shares.shape)[()]

    def density(self, xs: ArrayLike) -> Doubles:
        """The probability density of the forecast at `xs`."""
        at = points(xs)
        return _core.forecast_density(self._law, at).reshape(at.shape)[()]

    def plot(self, axes: Axes | None = None, *, label: str = "x") -> Axes:
        """A fan chart: the median, and the 50%, 80% and 95% intervals, up to the horizon."""
        from driftgp._results.plotting import plot_forecast

        def earlier(time: float) -> Forecast:
            return Forecast(self._fit, self.x0, time, self._draws, self._threads)

        period = self._fit._native.field("period")
        return plot_forecast(self, earlier, period, self._fit.time_unit, axes, label)

    def __repr__(self) -> str:
        median, low, high = self.quantile([0.5, 0.05, 0.95])
        text = f"Forecast from x = {self.x0:g} after a time of {self.horizon:g}: "
        return "; ".join([f"{text}{with_band(median, low, high)} (90%)", *self.warnings])
