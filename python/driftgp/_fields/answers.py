"""What a field says of the system: its equilibria, its formula and its diagnosis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from driftgp._results.diagnosis import Comparison, Finding, ResidualChecks
from driftgp._results.display import with_band
from driftgp._results.forms import TermSum
from driftgp._results.remarks import Remark

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from driftgp._inputs.arrays import Doubles


@dataclass(frozen=True, eq=False)
class FieldEquilibrium:
    """A zero of the drift."""

    x: Doubles
    """The variables there. Any velocities are zero."""
    std: Doubles
    interval: tuple[Doubles, Doubles]
    eigenvalues: NDArray[np.complex128]
    """The eigenvalues of the flow's slope, largest real part first. Inertia doubles them."""
    kind: Literal["node", "focus", "saddle"]
    stable: bool
    probability: float
    """The probability that there is such a zero nearby."""

    def __str__(self) -> str:
        kind = (
            self.kind if self.kind == "saddle" else f"{'un' * (not self.stable)}stable {self.kind}"
        )
        place = ", ".join(map(with_band, self.x, *self.interval))
        values = ", ".join(
            f"{value.real:.3g}" + (f" ± {value.imag:.3g}i" if value.imag else "")
            for value in self.eigenvalues
            if value.imag >= 0
        )
        return f"{kind} at ({place}); eigenvalues {values}; probability {self.probability:.2f}"


def to_equilibrium(fields: dict[str, Any], z: float) -> FieldEquilibrium:
    x, std = fields["x"], fields["std"]
    eigenvalues = fields.pop("real") + 1j * fields.pop("imaginary")
    return FieldEquilibrium(**fields, interval=(x - z * std, x + z * std), eigenvalues=eigenvalues)


@dataclass(frozen=True, repr=False)
class FieldFormula:
    """A sum of terms for the drift and for b² of each variable."""

    names: tuple[str, ...]
    drift: tuple[TermSum, ...]
    variance: tuple[TermSum, ...]

    def __repr__(self) -> str:
        return "\n".join(
            f"{symbol}[{name}]: {each}"
            for symbol, sums in (("a", self.drift), ("b^2", self.variance))
            for name, each in zip(self.names, sums, strict=True)
        )


@dataclass(frozen=True, eq=False, repr=False)
class FieldDiagnosis(ResidualChecks):
    """The residuals of some tracks, set against those of a simulation of the field.

    The comparisons are those of a `Diagnosis`, each for the variable that departs most.
    """

    def plot(self, axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
        """Draws the evidence on four matplotlib axes, new ones by default, and returns them."""
        from driftgp._results.diagnosis_plot import plot_residuals

        return plot_residuals(self, axes)

    def _conclusion(self) -> str:
        return "the field does not explain the recording"


def to_diagnosis(fields: dict[str, Any]) -> FieldDiagnosis:
    findings = tuple(
        Finding(each["kind"], Remark(**each["message"]), Remark(**each["advice"]))
        for each in fields["findings"]
    )
    names = ("autocorrelation", "horizons", "tails", "periods", "noise")
    tables = (Comparison(**fields[name]) for name in names)
    return FieldDiagnosis(findings, fields["increments"], *tables)
