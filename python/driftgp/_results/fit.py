"""What a fit returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from driftgp import _core
from driftgp._inputs.arrays import points
from driftgp._inputs.options import Matern, Method, Scheme
from driftgp._results import display
from driftgp._results.answering import Answering
from driftgp._results.curve import Curve
from driftgp._results.diagnosis import Diagnosis, diagnose
from driftgp._results.remarks import Remark, remarks
from driftgp._results.storage import Labels, Stored

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas as pd
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Report:
    """How a fit went."""

    increments: int
    """The number of increments used."""
    dropped: int
    """Wild samples that were treated as gaps."""
    converged: bool
    iterations: int
    warnings: tuple[Remark, ...]
    """Where the data contradicts the model."""
    notes: tuple[str, ...]
    """What was done that needs no action, such as taking a clock as regular."""


def to_report(fields: dict[str, Any], earlier_notes: tuple[str, ...]) -> Report:
    said: dict[str, Any] = {name: remarks(fields[name]) for name in ("warnings", "notes")}
    said["notes"] = earlier_notes + said["notes"]
    return Report(**fields | said)


class Fit(Answering, Stored):
    """The law dx = a(x) dt + b(x) dW learned from data. Immutable."""

    def __init__(
        self,
        native: _core.Fit,
        time_unit: str | None = None,
        notes: tuple[str, ...] = (),
        missing: float | None = None,
    ) -> None:
        self._native = native
        self.time_unit = time_unit
        """The drift is per this unit of time, and b per its square root. None if it has no name."""
        self.missing = None if missing is None else float(missing)
        """The value that marked a gap."""
        self._notes = notes

    @cached_property
    def drift(self) -> Curve:
        """The drift a(x). Call it on points."""
        return Curve(self._native.drift())

    @cached_property
    def diffusion(self) -> Curve:
        """The diffusion b(x) itself, not b² or D = b²/2. Call it on points."""
        return Curve(self._native.diffusion())

    @property
    def scheme(self) -> Scheme:
        """The scheme used. The default gives way to "euler" for very fine detail, and warns."""
        return cast("Scheme", self._native.field("scheme"))

    @property
    def method(self) -> Method | None:
        """The filter, under the paper's schemes."""
        return cast("Method | None", self._native.field("method"))

    @property
    def kernel(self) -> Matern:
        """The most probable prior of the drift."""
        return Matern(**self._native.field("kernel"))

    @property
    def diffusion_kernel(self) -> Matern | None:
        """The most probable prior of log b², where b is a function."""
        fields = self._native.field("diffusion_kernel")
        return None if fields is None else Matern(**fields)

    @property
    def measurement_noise(self) -> float:
        """The standard deviation of the sensor's noise, or 0 if too weak to tell from chance."""
        return float(self._native.field("measurement_noise"))

    @property
    def log_likelihood(self) -> float:
        """The log marginal likelihood of the increments; comparable at one scheme and lag."""
        return float(self._native.field("log_likelihood"))

    @property
    def support(self) -> tuple[float, float]:
        """The range of the data or, with a period, one turn."""
        return tuple(self._native.field("support").values())

    @property
    def domain(self) -> tuple[float, float]:
        """The padded range on which densities, passage times and simulations live, or one turn."""
        return tuple(self._native.field("domain").values())

    @property
    def walls(self) -> tuple[float | None, float | None]:
        """The bounds below and above that x does not pass. None for an open end."""
        low, high = self.domain
        field = self._native.field
        return low if field("low_wall") else None, high if field("high_wall") else None

    @property
    def lag(self) -> int:
        """The number of samples that an increment spans, given or chosen."""
        return int(self._native.field("lag"))

    @property
    def period(self) -> float | None:
        """The period of x, where it is an angle or a phase."""
        return cast("float | None", self._native.field("period"))

    @property
    def forced(self) -> bool:
        """Whether it was recorded under a known force. The curves are those without it."""
        return bool(self._native.field("forced"))

    @property
    def exposure(self) -> float:
        """The share of each step over which the sensor averages.

        Unless given, 0 when within the reach of chance.
        """
        return float(self._native.field("exposure"))

    @property
    def step(self) -> float:
        """The mean duration of an increment, lag included."""
        return float(self._native.field("step"))

    @property
    def bins(self) -> NDArray[np.void]:
        """The binned data: records of low, high, x, count, time, drift and diffusion."""
        return np.asarray(self._native.field("bins"))

    @cached_property
    def report(self) -> Report:
        """How the fit went, with its warnings and notes."""
        return to_report(self._native.field("report"), self._notes)

    def diagnose(
        self, x: Any, dt: float | None = None, *, t: Any = None, missing: float | None = None
    ) -> Diagnosis:
        """How far can the fit be trusted for this recording, or these? Give them as to `fit`."""
        code = self.missing if missing is None else missing
        return diagnose(self._native, x, dt, t, self.time_unit, code)

    def plot(
        self,
        axes: Sequence[Axes] | None = None,
        *,
        level: float = 0.95,
        label: str = "x",
        diffusivity: bool = False,
        threads: int | None = None,
    ) -> Sequence[Axes]:
        """Draws the drift, the diffusion and the density, with bands and the binned data.

        Takes three matplotlib axes, or makes them, and returns them. `label` names x. With
        `diffusivity`, D = b²/2 is drawn in place of b. Under a known force the histogram says
        nothing of the system, and the free energy is drawn in place of the density.
        """
        from driftgp._results.plotting import plot_fit

        return plot_fit(self, axes, level, label, diffusivity, threads)

    def table(
        self, xs: ArrayLike | None = None, level: float = 0.95, *, diffusivity: bool = False
    ) -> dict[str, NDArray[Any]]:
        """Both curves with their bands as columns, by default at 200 points over the data.

        `diffusivity` adds the diffusion coefficient D = b²/2, under that name.
        """
        x = np.linspace(*self.support, 200) if xs is None else points(xs).flatten()
        columns = {"x": x}
        for name, curve in (("drift", self.drift), ("diffusion", self.diffusion)):
            band = curve(x), *curve.interval(x, level)
            columns |= zip(display.band_names(name), band, strict=True)
        return columns | display.diffusivity_columns(columns) if diffusivity else columns

    def lag_table(self) -> dict[str, NDArray[Any]]:
        """The typical b with its 95% band at each lag examined. Empty if there was no choice."""
        rows = self._native.field("lags")
        ends = zip(display.band_names("diffusion"), ("b", "low", "high"), strict=True)
        bands = {name: np.array([row[key] for row in rows], float) for name, key in ends}
        return {"lag": np.array([row["lag"] for row in rows], int)} | bands

    def to_frame(
        self, xs: ArrayLike | None = None, level: float = 0.95, *, diffusivity: bool = False
    ) -> pd.DataFrame:
        """`table` as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.table(xs, level, diffusivity=diffusivity))

    def _parts(self) -> tuple[Any, Labels]:
        own = {"time_unit": self.time_unit, "notes": self._notes, "missing": self.missing}
        return self._native, own

    def _restore(self, native: Any, labels: Labels) -> None:
        Fit.__init__(self, native, labels["time_unit"], tuple(labels["notes"]), labels["missing"])

    def __repr__(self) -> str:
        return display.describe_fit(self).text()

    def _repr_html_(self) -> str:
        return display.describe_fit(self).html()
