"""The picture of a fit. matplotlib is imported on use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._results.answers import Band, uncertainty
from driftgp._results.display import as_diffusivity, band_names

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from matplotlib.axes import Axes

    from driftgp._inputs.arrays import Doubles
    from driftgp._results.fit import Fit
    from driftgp._results.forecast import Forecast

Panels: TypeAlias = "Sequence[Axes]"

_MODEL, _DATA, _MARK = "C0", "0.45", "C3"
# Each with the power of time in its unit.
_TITLES = {
    "drift": ("drift a", ""),
    "diffusion": ("diffusion b", "√"),
    "diffusivity": ("diffusion coefficient D", ""),
    "restoring_rate": ("restoring rate", ""),
}
_LONGEST_TITLE = 32  # characters that fit beside a panel
_FEWEST_IN_A_BIN = 10
_FAN_LEVELS, _FAN_TIMES = (0.95, 0.8, 0.5), 20


def panels(axes: Panels | None, rows: int, columns: int) -> Panels:
    """The given axes, or those of a new figure, as a flat array."""
    if axes is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("plots need matplotlib: pip install 'driftgp[plot]'") from error
        size = (3.8 * columns, 3.1 * rows)
        axes = pyplot.subplots(rows, columns, figsize=size, layout="constrained")[1]
    flat: Any = np.ravel(np.array(axes, dtype=object))
    if len(flat) != rows * columns:
        raise InputError(f"this plot needs {rows * columns} axes, not {len(flat)}")
    return flat  # type: ignore[no-any-return]


def axis_title(name: str, time_unit: str | None) -> str:
    title, power = _TITLES[name]
    if not time_unit:
        return title
    whole = f"{title} (per {power}{time_unit})"
    return whole if len(whole) <= _LONGEST_TITLE else whole.replace(" (", "\n(", 1)


def plot_fit(
    fit: Fit, axes: Panels | None, level: float, label: str, diffusivity: bool, threads: int | None
) -> Panels:
    table = fit.table(np.linspace(*fit.support, 400), level, diffusivity=diffusivity)
    axes = drift, diffusion, landscape = panels(axes, 1, 3)
    bins = fit.bins[fit.bins["count"] >= _FEWEST_IN_A_BIN]
    naive = {"drift": bins["drift"]}
    if diffusivity:
        naive["diffusivity"] = as_diffusivity(bins["diffusion"])
    else:
        naive["diffusion"] = bins["diffusion"]
    for panel, (name, dots) in zip((drift, diffusion), naive.items(), strict=True):
        curve = [table[column] for column in band_names(name)]
        _draw_band(panel, table["x"], *curve, label=f"fit, {100 * level:g}% band")
        panel.plot(bins["x"], dots, ".", color=_DATA, ms=4, label="naive bins", zorder=1.5)
        _frame_the_data(panel, table["x"], *curve, at=bins["x"], dots=dots)
        panel.set_ylabel(axis_title(name, fit.time_unit), parse_math=False)
    drift.axhline(0, color=_DATA, lw=0.6, zorder=1)
    diffusion.set_ylim(bottom=0, top=1.1 * diffusion.get_ylim()[1])
    _mark_equilibria(fit, drift, level, threads)
    (_draw_free_energy if fit.forced else _draw_density)(fit, landscape, table["x"], level, threads)

    for panel in axes:
        panel.set_xlabel(label, parse_math=False)
        panel.locator_params("x", nbins=4)
        if fit.period is not None:
            _show_one_turn(panel, *fit.domain)
        panel.legend(fontsize="small", frameon=False)
    return axes


def _show_one_turn(panel: Axes, low: float, high: float) -> None:
    """From seam to seam, with a tick at each quarter."""
    panel.set_xlim(low, high)
    ticks = np.linspace(low, high, 5)
    if np.isclose(high - low, 2 * np.pi):
        names = ["−π", "−π/2", "0", "π/2", "π", "3π/2", "2π"]
        panel.set_xticks(ticks, names[:5] if low < 0 else names[2:])
    else:
        panel.set_xticks(ticks, [f"{tick:.4g}" for tick in ticks])


def _draw_band(
    panel: Axes, x: Doubles, value: Doubles, low: Doubles, high: Doubles, *, label: str
) -> None:
    panel.fill_between(x, low, high, color=_MODEL, alpha=0.25, lw=0)
    panel.plot(x, value, color=_MODEL, label=label)


def _frame_the_data(
    panel: Axes,
    x: Doubles,
    value: Doubles,
    low: Doubles,
    high: Doubles,
    *,
    at: Doubles,
    dots: Doubles,
) -> None:
    """Shows all of the curve, but lets the band of sparse tails run out of the picture."""
    if len(dots) < 2:
        return
    dense = (at[0] <= x) & (x <= at[-1])
    shown = np.concatenate([value, low[dense], high[dense], dots])
    margin, (bottom, top) = 0.3 * np.ptp(shown), panel.get_ylim()
    if margin > 0:
        panel.set_ylim(max(bottom, shown.min() - margin), min(top, shown.max() + margin))


def _mark_equilibria(fit: Fit, panel: Axes, level: float, threads: int | None) -> None:
    zeros = fit.equilibria(level, threads=threads)
    for stable, name, face in ((True, "stable", _MARK), (False, "unstable", "white")):
        if x := [zero.x for zero in zeros if zero.stable == stable]:
            panel.plot(x, np.zeros(len(x)), "o", color=_MARK, mfc=face, label=name, zorder=3)


def _draw_free_energy(fit: Fit, panel: Axes, x: Doubles, level: float, threads: int | None) -> None:
    found = _core.potential(fit._native, x, uncertainty(level, 1000, 0), threads)
    band = (found[name] - found["value"].min() for name in Band._fields)
    _draw_band(panel, x, *band, label="without the force")
    panel.set_ylabel("free energy (kT)")


def _draw_density(fit: Fit, panel: Axes, x: Doubles, level: float, threads: int | None) -> None:
    panel.set_ylabel("density")
    bins = fit.bins
    widths = bins["high"] - bins["low"]
    observed = bins["time"] / bins["time"].sum() / widths
    panel.bar(bins["low"], observed, widths, align="edge", color="0.82", label="observed")
    # A doubt about the density is written into the picture, not raised as a warning.
    fitted = _core.density(fit._native, x, uncertainty(level, 1000, 0), threads)
    if np.isnan(fitted["value"]).all():
        panel.set_title("no stationary density", fontsize="medium")
        return
    name = "stationary, in doubt" if fitted["warnings"] else "stationary"
    _draw_band(panel, x, fitted["value"], fitted["low"], fitted["high"], label=name)
    panel.set_ylim(0, 1.45 * np.clip(fitted["value"].max(), observed.max(), 3 * observed.max()))


def plot_forecast(
    forecast: Forecast,
    earlier: Callable[[float], Forecast],
    period: float | None,
    unit: str | None,
    axes: Axes | None,
    label: str,
) -> Axes:
    (panel,) = panels(None if axes is None else [axes], 1, 1)
    times = forecast.horizon * np.linspace(0, 1, _FAN_TIMES + 1) ** 2  # It opens as √t.
    shares = [0.5, *((1 + sign * level) / 2 for level in _FAN_LEVELS for sign in (-1, 1))]
    laws = [*map(earlier, times[1:-1]), forecast]
    fan = np.column_stack([np.full(len(shares), forecast.x0), *(f.quantile(shares) for f in laws)])
    if period is not None:  # The fan runs on across the seam.
        fan += np.unwrap(fan[0], period=period) - fan[0]
    for level, low, high in zip(_FAN_LEVELS, fan[1::2], fan[2::2], strict=True):
        shade, name = 0.75 - 0.6 * level, f"{100 * level:g}%"
        panel.fill_between(times, low, high, color=_MODEL, alpha=shade, lw=0, label=name)
    panel.plot(times, fan[0], color="0.1", label="median")
    panel.set_xlabel("time ahead" + (f" ({unit})" if unit else ""), parse_math=False)
    panel.set_ylabel(label, parse_math=False)
    panel.legend(fontsize="small")  # on white, since the fan may fill the panel
    return panel
