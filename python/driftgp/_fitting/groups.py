"""Whether two groups of fits differ."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._results.answers import Band
from driftgp._results.fit import Fit

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

    from driftgp._inputs.arrays import Doubles


class Contrast(NamedTuple):
    """The mean curve of each group, and the second less the first."""

    first: Band
    second: Band
    difference: Band


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison:
    """Two groups of fits, set against how their members vary."""

    p_value: float
    """The p-value of the groups being alike, allowing for all the aspects tried."""
    aspects: dict[str, float]
    """The p-value of each aspect on its own, such as "drift_slope"."""
    x: Doubles
    """Points over the range that the groups share."""
    drift: Contrast
    """The mean drifts `first` and `second`, and their `difference`, each a `Band` at `x`."""
    diffusion: Contrast
    """The same for b. A difference is the second less the first."""
    sizes: tuple[int, int]
    """The number of fits in each group."""

    def plot(
        self, axes: Sequence[Axes] | None = None, *, labels: tuple[str, str] = ("first", "second")
    ) -> Sequence[Axes]:
        """Draws the mean drifts and diffusions, and below them their differences, on four axes."""
        from driftgp._results.plotting import panels

        axes = panels(axes, 2, 2)
        for column, name in enumerate(("drift", "diffusion")):
            means, gap = axes[column], axes[2 + column]
            for panel, colour, (value, low, high) in zip(
                (means, means, gap), ("C0", "C1", "C2"), getattr(self, name), strict=True
            ):
                panel.plot(self.x, value, color=colour)
                panel.fill_between(self.x, low, high, color=colour, alpha=0.25, lw=0)
            gap.axhline(0, color="0.4", lw=0.8)
            means.set(xlabel="x", ylabel=f"mean {name}")
            gap.set_xlabel("x")
            gap.set_ylabel(f"{labels[1]} less {labels[0]}", parse_math=False)
        for text in axes[0].legend(axes[0].lines, labels, fontsize="small", frameon=False).texts:
            text.set_parse_math(False)
        return axes

    def __repr__(self) -> str:
        first, second = self.sizes
        clearest = min(self.aspects, key=self.aspects.__getitem__).replace("_", " ")
        text = f"Comparison of {first} with {second}: p = {self.p_value:.2g}"
        text += f"\n  They differ most in the {clearest}."
        if self.sizes == (1, 1):
            text += "\n  This compares the two recordings, not the populations that they come from."
        return text


def compare(
    fits_a: Fit | Iterable[Fit | InputError],
    fits_b: Fit | Iterable[Fit | InputError],
    level: float = 0.95,
    *,
    threads: int | None = None,
) -> GroupComparison:
    """Do two groups of fits differ, given how their members vary? A single fit is a group of one.

    Each member must come from an independent recording, such as one for each subject. Those that
    `fit_many` could not fit are left out.
    """
    groups = _members(fits_a), _members(fits_b)
    if len(units := {fit.time_unit for group in groups for fit in group} - {None}) > 1:
        named = " and ".join(sorted(map(str, units)))
        raise InputError(f"the fits count time by the {named}; fit them with one time_unit")
    first, second = ([fit._native for fit in group] for group in groups)
    fields = _core.compare(first, second, level, threads)
    for name in ("drift", "diffusion"):
        fields[name] = Contrast(*map(_as_band, fields[name].values()))
    return GroupComparison(**fields, sizes=(len(first), len(second)))


def _members(group: Any) -> list[Fit]:
    members = list(group) if isinstance(group, Iterable) else [group]
    for member in members:
        if not isinstance(member, Fit | InputError):
            kind = type(member).__name__
            raise InputError(f"compare takes fits, such as those of fit_many, not a {kind}")
    return [member for member in members if isinstance(member, Fit)]


def _as_band(points: list[dict[str, float]]) -> Band:
    return Band(*(np.array([point[name] for point in points]) for name in Band._fields))
