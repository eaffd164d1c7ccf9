"""The picture of sliding windows."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

import numpy as np

from driftgp._results.display import band_names
from driftgp._results.plotting import Panels, axis_title, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from driftgp._results.windows import Windows

_MOST_DOTS = 100
_MARKS = (("doubtful", "in doubt", "x", "C3"), ("own_sensor", "own sensor", "o", "0.2"))


def plot_windows(windows: Windows, axes: Panels | None, diffusivity: bool) -> Panels:
    axes = panels(axes, 1, 2)
    columns = windows.table(diffusivity=diffusivity)
    time, unit = columns["time"], windows.time_unit
    names = "restoring_rate", "diffusivity" if diffusivity else "diffusion"
    for panel, name in zip(axes, names, strict=True):
        value, low, high = (columns[column] for column in band_names(name))
        (line,) = panel.plot(time, value, marker="." if len(windows) <= _MOST_DOTS else None)
        panel.fill_between(time, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
        for column, meaning, marker, colour in _MARKS:
            if (marked := columns[column] & np.isfinite(value)).any():
                style: dict[str, Any] = {"color": colour, "mfc": "none", "ms": 5, "label": meaning}
                panel.plot(time[marked], value[marked], marker, **style)
        _frame_the_values(panel, value, high - low)
        panel.set_ylabel(axis_title(name, unit), parse_math=False)
        _label_time(panel, time, unit)
    if axes[0].get_legend_handles_labels()[0]:
        axes[0].legend(fontsize="small", frameon=False)
    axes[0].axhline(0, color="0.4", linewidth=0.8)
    bottom, top = axes[0].get_ylim()
    axes[0].set_ylim(min(bottom, -0.03 * top), top)
    return axes


def _frame_the_values(panel: Axes, value: NDArray[Any], width: NDArray[Any]) -> None:
    """Shows every value, but lets a band far wider than the rest run out of the picture."""
    known = np.isfinite(value + width) & (width > 0)
    if known.any():
        margin, (bottom, top) = 2 * np.median(width[known]), panel.get_ylim()
        panel.set_ylim(max(bottom, np.nanmin(value) - margin), min(top, np.nanmax(value) + margin))


def _label_time(panel: Axes, time: NDArray[Any], unit: str | None) -> None:
    """Time runs to the right, also where it is given as ages."""
    dated, ages = time.dtype.kind == "M", time[-1] < time[0]
    counted = f" ({unit})" if unit and not dated else ""
    if ages:
        panel.xaxis.set_inverted(True)
    label = f"age of the window{counted}; time runs →" if ages else f"middle of the window{counted}"
    panel.set_xlabel(label, parse_math=False)
    if dated:
        dates = importlib.import_module("matplotlib.dates")
        locator = dates.AutoDateLocator(minticks=3, maxticks=6)
        panel.xaxis.set_major_locator(locator)
        panel.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        panel.locator_params("x", nbins=5)
