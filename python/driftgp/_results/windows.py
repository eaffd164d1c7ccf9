"""What `fit_windows` returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._results.display import (
    UNNAMED_UNIT,
    Description,
    band_names,
    diffusivity_columns,
    with_band,
)
from driftgp._results.fit import Fit
from driftgp._results.fits import INDICATORS
from driftgp._results.remarks import Remark
from driftgp._results.timestamps import time_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

_MOST_SHOWN = 12


@dataclass(frozen=True)
class Trend:
    """The slope of the restoring rate in time, per unit of time squared."""

    value: float
    interval: tuple[float, float]
    p_value: float
    """The two-sided p-value, against a constant rate."""

    def __str__(self) -> str:
        return f"{with_band(self.value, *self.interval)}, p = {self.p_value:.2g}"


class Windows(Sequence[Fit | InputError]):
    """The fit of each window, or its `InputError`, and the indicators that follow from them."""

    doubts: tuple[tuple[Remark, ...], ...]
    """For each window, why its bands may not hold."""

    def __init__(
        self,
        fits: list[Fit | InputError],
        doubts: tuple[tuple[Remark, ...], ...],
        columns: dict[str, NDArray[Any]],
        elapsed: NDArray[np.float64],
        windowing: dict[str, Any],
        time_unit: str | None,
        notes: tuple[str, ...],
    ) -> None:
        self._fits, self._columns, self._elapsed = fits, columns, elapsed
        self._windowing, self.level = windowing, windowing["level"]
        self.doubts, self.time_unit, self.notes = doubts, time_unit, notes

    def __len__(self) -> int:
        return len(self._fits)

    @overload
    def __getitem__(self, index: int) -> Fit | InputError: ...
    @overload
    def __getitem__(self, index: slice) -> list[Fit | InputError]: ...
    def __getitem__(self, index: int | slice) -> Fit | InputError | list[Fit | InputError]:
        return self._fits[index]

    def table(self, *, diffusivity: bool = False) -> dict[str, NDArray[Any]]:
        """One row for each window, as columns; NaN where a window has no fit.

        `start` and `stop` count samples and `time` is the window's middle. `mean` (of x),
        `restoring_rate` (the mean of -a′) and `diffusion` (the root mean square of b) are averages
        over the window's data; the last two have columns `_low` and `_high`. Where the data shows
        that the state moves, `trend` is its speed, and those two are measured about it.
        `own_sensor` marks a window that shows another sensor or lag than the whole recording, and
        `doubtful` one with no fit, or with `doubts`. `diffusivity` adds the mean of D = b²/2.
        """
        columns = {name: column.copy() for name, column in self._columns.items()}
        return columns | diffusivity_columns(columns) if diffusivity else columns

    def to_frame(self, *, diffusivity: bool = False) -> pd.DataFrame:
        """`table` as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.table(diffusivity=diffusivity))

    def trend(self) -> Trend:
        """Does the restoring rate change? The test allows for the samples that windows share.

        Time runs forwards, also where it is given as ages, so an early warning is negative.
        """
        start, *band = (self._columns[name] for name in ("start", *band_names("restoring_rate")))
        rows = zip(*(column.tolist() for column in (start, self._elapsed, *band)), strict=True)
        found = _core.trend(list(rows), self._windowing)
        value, low, high = found["slope"].values()
        return Trend(value, (low, high), found["p_value"])

    def plot(
        self, axes: Sequence[Axes] | None = None, *, diffusivity: bool = False
    ) -> Sequence[Axes]:
        """Draws the restoring rate and b (or D = b²/2) over time, with their bands, on two axes."""
        from driftgp._results.windows_plot import plot_windows

        return plot_windows(self, axes, diffusivity)

    def _describe(self, word: Callable[[str], str] = str) -> Description:
        columns, level = self._columns, f"[{100 * self.level:g}%]"
        shown = np.unique(np.linspace(0, len(self) - 1, _MOST_SHOWN).round().astype(int))
        rows = [["window", "time", "mean x", f"restoring rate {level}", f"diffusion b {level}"]]
        for i in shown:
            bands = [[columns[end][i] for end in band_names(name)] for name in INDICATORS]
            cells = ["" if np.isnan(band[0]) else with_band(*band) for band in bands]
            mean = f"{columns['mean'][i]:.6g}" if isinstance(self[i], Fit) else "no fit"
            marks = "?" * bool(self.doubts[i]) + "*" * bool(columns["own_sensor"][i])
            rows.append([f"{marks} {i}".lstrip(), time_text(columns["time"][i]), mean, *cells])
        plural = "s" * (len(self) > 1)
        title = f"Fit{plural} of {len(self):,} window{plural} of {columns['stop'][0]:,} samples"
        if len(shown) < len(self):
            title += f" ({len(shown)} are shown)"
        return Description(title, self._facts(), rows, self._legend(word))

    def _facts(self) -> list[str]:
        facts = [f"time unit: {self.time_unit or UNNAMED_UNIT}"]
        sharing = (self._fits[i] for i in np.flatnonzero(~self._columns["own_sensor"]))
        if fit := next((each for each in sharing if isinstance(each, Fit)), None):
            blur = f", exposure {fit.exposure:.2g}" if fit.exposure else ""
            noise = f"measurement noise {fit.measurement_noise:.3g}"
            facts.append(f"shared by the windows: lag {fit.lag}, {noise}{blur}")
        with suppress(InputError):
            facts.append(f"slope of the restoring rate in time: {self.trend()}")
        return facts

    def _legend(self, word: Callable[[str], str]) -> list[str]:
        lines = []
        if doubted := [index for index, doubts in enumerate(self.doubts) if doubts]:
            reason = word(self.doubts[doubted[0]][0])
            lines.append(
                f"? In doubt: {len(doubted)} of {len(self)}. In window {doubted[0]}, {reason}."
            )
        if count := self._columns["own_sensor"].sum():
            lines.append(
                f"* Fitted with a sensor and a lag of their own: {count} of {len(self)}. "
                "A sensor that changes can pass for a change in the rate."
            )
        return lines

    def _with_notes(self) -> Description:
        description = self._describe()
        notes = [f"Note: {note}" for note in self.notes]
        return description._replace(remarks=[*description.remarks, *notes])

    def __repr__(self) -> str:
        return self._with_notes().text()

    def _repr_html_(self) -> str:
        return self._with_notes().html()
