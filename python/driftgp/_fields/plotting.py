"""Pictures of a field. matplotlib is imported on use."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

import numpy as np

from driftgp._errors import InputError
from driftgp._results.forms import half_width
from driftgp._results.plotting import Panels, panels

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from matplotlib.axes import Axes

    from driftgp._fields.fit import FieldFit
    from driftgp._inputs.arrays import Doubles

_GRID = 72
_MODEL, _MARK = "#174a7e", "C3"
_SHOWN_SHARE = 0.998  # of the data, within the outline beyond which a map fades
_FAINTEST = 0.08


class _Slice:
    """A grid over two axes of a point, with the others held."""

    def __init__(self, field: FieldFit, plane: tuple[int, int], held: Doubles) -> None:
        self.field, self.plane = field, plane
        self.lines = [np.linspace(low, high, _GRID) for low, high in field.support[list(plane)]]
        self.points = np.tile(held, (_GRID, _GRID, 1))
        self.points[..., plane[0]], self.points[..., plane[1]] = np.meshgrid(*self.lines)
        self.held = ", ".join(
            f"{name} = {held[axis]:.3g}"
            for axis, name in enumerate(field.names)
            if axis not in plane
        )
        self.density = self._density()
        ranked = np.sort(self.density.ravel())[::-1]
        edge = ranked[np.searchsorted(np.cumsum(ranked), _SHOWN_SHARE * ranked.sum())]
        self.presence = np.clip(self.density / edge, 0, 1)

    def _density(self) -> Doubles:
        """Of all the data, seen along the other axes: each cell is a blob of its own spread."""
        count, mean, spread = self.field.cells
        factors = []
        for axis, line in zip(self.plane, self.lines, strict=True):
            offset = line - mean[:, axis, None]
            if period := self.field.period[axis]:
                offset = (offset + period / 2) % period - period / 2
            width = np.hypot(1.4 * spread[:, axis, None], line[1] - line[0])
            factors.append(np.exp(-0.5 * (offset / width) ** 2) / width)
        return np.asarray((factors[1].T * count) @ factors[0])

    def image(self, panel: Axes, values: Doubles, **style: Any) -> Any:
        extent = (*self.lines[0][[0, -1]], *self.lines[1][[0, -1]])
        return panel.imshow(
            values, origin="lower", extent=extent, aspect="auto", interpolation="bilinear", **style
        )

    def map(self, panel: Axes, values: Doubles, opacity: Doubles, label: str, **style: Any) -> None:
        colors = importlib.import_module("matplotlib.colors")
        scale = importlib.import_module("matplotlib.cm").ScalarMappable(
            colors.Normalize(*style["limits"], clip=True), style["cmap"]
        )
        pixels = scale.to_rgba(values)
        pixels[..., 3] = opacity
        self.image(panel, pixels)
        bar = panel.figure.colorbar(scale, ax=panel, pad=0.02)
        bar.set_label(label, parse_math=False)

    def label(self, panel: Axes, title: str) -> None:
        panel.set_xlabel(self.field.names[self.plane[0]], parse_math=False)
        panel.set_ylabel(self.field.names[self.plane[1]], parse_math=False)
        held = f"\nat {self.held}" if self.held else ""
        panel.set_title(title + held, fontsize="small" if held else "medium", parse_math=False)
        panel.set(xlim=self.lines[0][[0, -1]], ylim=self.lines[1][[0, -1]])
        panel.locator_params(nbins=5)


def plot_field(
    field: FieldFit,
    axes: Panels | None,
    plane: Sequence[int | str] | None,
    at: Mapping[str, float],
    level: float,
    threads: int | None,
) -> Panels:
    z, held = half_width(level), _typical_point(field)
    for name, value in at.items():
        held[_axis(field, name)] = value
    if not np.isfinite(held).all():
        raise InputError(f"at must hold finite numbers, not {dict(at)!r:.80}")
    if len(field.names) == 1:
        return _plot_curves(field, panels(axes, 1, 2), level)
    planes = _planes(field) if plane is None else [_plane(field, plane)]
    drawn = panels(axes, len(planes), 2)
    if axes is None:
        drawn[0].figure.set_size_inches(9, 3.9 * len(planes))  # type: ignore[union-attr]
    state = field.order * field.variables
    zeros = field.equilibria(held[state:], threads=threads)
    for row, pair in enumerate(planes):
        cut, left, right = _Slice(field, pair, held), drawn[2 * row], drawn[2 * row + 1]
        variables = sorted({axis % field.variables for axis in pair if axis < state}) or [0]
        if max(pair) < state:
            _draw_flow(left, cut, z, threads)
            _mark_equilibria(left, cut, zeros)
        else:
            _draw_response(left, cut, variables[0], z, threads)
        _draw_diffusion(right, cut, variables, threads)
    return drawn


def _axis(field: FieldFit, key: int | str) -> int:
    if key in field.names:
        return field.names.index(key)
    if isinstance(key, int | np.integer) and 0 <= key < len(field.names):
        return int(key)
    raise InputError(f"there is no axis {key!r}; the axes are {list(field.names)}")


def _plane(field: FieldFit, given: Sequence[int | str]) -> tuple[int, int]:
    pair = [_axis(field, key) for key in given]
    if len(set(pair)) != 2 or len(pair) != 2:
        raise InputError(f"plane must name two different axes, not {given!r:.60}")
    return pair[0], pair[1]


def _planes(field: FieldFit) -> list[tuple[int, int]]:
    d, size = field.variables, len(field.names)
    if field.order == 2:
        planes = [(i, d + i) for i in range(d)]
    else:
        planes = [(i, i + 1) if i + 1 < d else (0, i) for i in range(0, d, 2) if d > 1]
    return planes + [(axis, 0) for axis in range(field.order * d, size)]


def _typical_point(field: FieldFit) -> Doubles:
    """The mean of the data if it has any there, and otherwise the cell nearest to it."""
    _, mean, spread = field.cells
    centre, widths = field._typical(), np.diff(field.support).T
    if (abs(mean - centre) < 3 * spread).all(1).any():
        return centre
    return np.array(mean[(((mean - centre) / widths) ** 2).sum(1).argmin()])


def _certainty(cut: _Slice, size: Doubles, error: Doubles) -> Doubles:
    """One half where the band is as wide as the flow is strong, there or on average."""
    typical = np.average(size**2, weights=cut.density)
    return np.asarray((size**2 + typical) / (size**2 + typical + 2 * error**2))


def _draw_flow(panel: Axes, cut: _Slice, z: float, threads: int | None) -> None:
    field, plane = cut.field, list(cut.plane)
    flow, error = field.drift(cut.points, threads=threads), field.drift.std(cut.points)
    if field.order == 2:
        velocity = cut.points[..., field.variables : 2 * field.variables]
        flow, error = np.dstack([velocity, flow]), np.dstack([0 * velocity, error])
    widths = np.diff(field.support).ravel()[plane]
    size, doubt = (np.linalg.norm(each[..., plane] / widths, axis=-1) for each in (flow, z * error))
    certainty = _certainty(cut, size, doubt) * (0.35 + 0.65 * cut.presence)

    colors = importlib.import_module("matplotlib.colors")
    cut.image(panel, np.sqrt(cut.density), cmap="Oranges", vmin=0, alpha=0.55 * cut.presence)
    # Opaque shades of the ink, since the ends of translucent segments would show as dots.
    ink = colors.to_rgb(_MODEL)
    faintest = 1 - _FAINTEST * (1 - np.array(ink))
    panel.streamplot(
        cut.lines[0],
        cut.lines[1],
        flow[..., plane[0]],
        flow[..., plane[1]],
        color=certainty,
        cmap=colors.LinearSegmentedColormap.from_list("certainty", [faintest, ink]),
        norm=colors.Normalize(0, 1),
        linewidth=0.3 + 0.7 * certainty,
        density=1.1,
        arrowsize=0.8,
    )
    cut.label(panel, "flow over the data")


def _mark_equilibria(panel: Axes, cut: _Slice, zeros: Sequence[Any]) -> None:
    """Beyond two axes they are projected onto the plane."""
    styles = {"stable": ("o", _MARK), "unstable": ("o", "white"), "saddle": ("X", "white")}
    for name, (marker, face) in styles.items():
        places = [
            np.pad(zero.x, (0, len(zero.x)))[list(cut.plane)]
            for zero in zeros
            if name == ("saddle" if zero.kind == "saddle" else "un" * (not zero.stable) + "stable")
        ]
        if places:
            panel.plot(*np.transpose(places), marker, color=_MARK, mfc=face, label=name, zorder=5)
    if zeros:
        panel.legend(fontsize="x-small", loc="upper right", handletextpad=0.1).set_zorder(6)


def _draw_response(panel: Axes, cut: _Slice, variable: int, z: float, threads: int | None) -> None:
    """The drift of a variable against an input, and where it vanishes."""
    field = cut.field
    drift = field.drift(cut.points, threads=threads)[..., variable]
    certainty = _certainty(cut, drift, z * field.drift.std(cut.points)[..., variable])
    limit = 2.5 * np.sqrt(np.average(drift**2, weights=cut.density))
    label = f"drift of {field._driven_names()[variable]}" + _per(field, "")
    opacity = certainty * (0.2 + 0.8 * cut.presence)
    cut.map(panel, drift, opacity, label, cmap="RdBu_r", limits=(-limit, limit))
    within = np.ma.masked_where(cut.presence < 1, drift)
    if within.min() < 0 < within.max():
        panel.contour(*cut.lines, within, [0], colors="k", linewidths=1)
    cut.label(panel, "drift, and where it is zero")


def _draw_diffusion(panel: Axes, cut: _Slice, variables: list[int], threads: int | None) -> None:
    """Two variables share a map, of the geometric mean of their b, and ellipses show its shape."""
    field = cut.field
    b = np.exp(np.log(field.diffusion(cut.points, threads=threads)[..., variables]).mean(-1))
    low, high = np.quantile(b[cut.presence == 1], [0.01, 0.99])
    margin = max(0.05 * (low + high) - (high - low) / 2, 0)  # A constant b should look it.
    names = " and ".join(field._driven_names()[i] for i in variables)
    label = ("geometric mean of b" if len(variables) > 1 else f"b of {names}") + _per(field, "√")
    cut.map(panel, b, cut.presence, label, cmap="viridis", limits=(low - margin, high + margin))
    if len(variables) > 1 and field.order == 1:
        _draw_ellipses(panel, cut)
    cut.label(panel, "diffusion")


def _draw_ellipses(panel: Axes, cut: _Slice, every: int = 8) -> None:
    picked = (slice(every // 2, None, every),) * 2
    points, plane = cut.points[picked][cut.presence[picked] == 1], list(cut.plane)
    if not len(points):
        return
    values, vectors = np.linalg.eigh(cut.field.covariance(points)[:, plane][:, :, plane])
    turn = np.linspace(0, 2 * np.pi, 41)
    rings = (vectors * np.sqrt(abs(values))[:, None]) @ np.array([np.cos(turn), np.sin(turn)])
    spacing = np.array([every * (line[1] - line[0]) for line in cut.lines])[:, None]
    rings *= 0.4 / np.quantile(abs(rings / spacing).max((1, 2)), 0.9)
    panel.plot(*(points[:, plane, None] + rings).transpose(1, 2, 0), color="white", lw=0.7)


def _per(field: FieldFit, root: str) -> str:
    return f" (per {root}{field.time_unit})" if field.time_unit else ""


def _plot_curves(field: FieldFit, axes: Panels, level: float) -> Panels:
    x = np.linspace(field.support[0, 0], field.support[0, 1], 300)
    labels = "drift a" + _per(field, ""), "diffusion b" + _per(field, "√")
    for panel, surface, label in zip(axes, (field.drift, field.diffusion), labels, strict=True):
        low, high = surface.interval(x, level)
        panel.fill_between(x, low[:, 0], high[:, 0], color=_MODEL, alpha=0.25, lw=0)
        panel.plot(x, surface(x), color=_MODEL)
        panel.set_xlabel(field.names[0], parse_math=False)
        panel.set_ylabel(label, parse_math=False)
    axes[0].axhline(0, color="0.45", lw=0.6)
    axes[1].set_ylim(bottom=0)
    return axes
