"""What `fit_field` returns."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._fields import answers
from driftgp._fields.display import describe_field
from driftgp._fields.summary import Names
from driftgp._fields.surfaces import FieldDiffusion, FieldDrift, evaluate, points_of
from driftgp._fields.tracks import TIME, gather_tracks
from driftgp._inputs.arrays import Doubles, Seed, seed_of
from driftgp._inputs.arrays import points as as_doubles
from driftgp._inputs.options import step_in
from driftgp._results.display import band_names
from driftgp._results.fit import Report, to_report
from driftgp._results.forms import half_width, to_sum
from driftgp._results.storage import Labels, Stored
from driftgp._simulation import empty_path

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    import pandas as pd
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

_GRID_POINTS = {1: 200, 2: 40}  # along each axis of a table, by the numbers in a point


class Cells(NamedTuple):
    """Where the data lies: the samples in each cell, and their mean and spread on each axis."""

    samples: Doubles
    mean: Doubles
    spread: Doubles


class FieldFit(Stored):
    """The law of several variables learned from data. Immutable.

    A point is (x…, v… if the order is 2, inputs…), as `names` lists them.
    """

    time_unit: str | None
    """The unit of t in which a and B are given, where the input names one."""

    def __init__(
        self, native: _core.FieldFit, time_unit: str | None, columns: Names, notes: tuple[str, ...]
    ) -> None:
        self._native, self._outline = native, native.outline()
        self._sampling = self._outline["sampling"]
        self.time_unit, self._columns, self._notes = time_unit, columns, notes

    @property
    def drift(self) -> FieldDrift:
        """The drift a, or the acceleration if the order is 2. Call it on points."""
        return FieldDrift(self)

    @property
    def diffusion(self) -> FieldDiffusion:
        """The diffusion b of each variable, not b² or D = b²/2. Call it on points."""
        return FieldDiffusion(self)

    def covariance(self, points: ArrayLike, *, threads: int | None = None) -> Doubles:
        """BBᵀ, (..., d, d). It is positive definite, and has b² on its diagonal."""
        return evaluate(self, "covariance", points, threads, self.variables)

    @property
    def variables(self) -> int:
        """The number d of variables, each of which has an equation."""
        return int(self._sampling["variables"])

    @property
    def order(self) -> int:
        """1, or 2 for positions with inertia."""
        return int(self._sampling["order"])

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each coordinate of a point."""
        d, count = self.variables, len(self._columns) - self.variables
        usual = [*"xyz"[:d]] if d <= 3 else [f"x{i + 1}" for i in range(d)]
        usual += ["u"] if count == 1 else [f"u{i + 1}" for i in range(count)]
        names = [given or name for given, name in zip(self._columns, usual, strict=True)]
        names[d:d] = [f"v_{name}" for name in names[:d]] * (self.order - 1)
        names += [TIME] * self._sampling["time_input"]
        repeated = len(set(names)) < len(names)
        return tuple(f"{name}_{i + 1}" if repeated else name for i, name in enumerate(names))

    @property
    def period(self) -> tuple[float | None, ...]:
        """The period of each coordinate of a point, or None."""
        return tuple(float(each) or None for each in self._outline["basis"]["period"])

    @property
    def support(self) -> Doubles:
        """About the range of the data on each axis, (D, 2). Beyond it, B is constant."""
        return np.array([[each["low"], each["high"]] for each in self._outline["support"]])

    @property
    def cells(self) -> Cells:
        """Where the data lies: the count, mean and spread of each cell of pooled samples."""
        count, mean, spread = (each.copy() for each in self._outline["occupancy"].values())
        return Cells(count, mean.reshape(len(count), -1), spread.reshape(len(count), -1))

    @property
    def lag(self) -> int:
        """How many samples were averaged into one."""
        return int(self._outline["lag"])

    @property
    def step(self) -> float:
        """The duration of an increment, lag included."""
        return self.lag * float(self._sampling["dt"])

    @property
    def measurement_noise(self) -> Doubles:
        """The standard deviation of the sensor's noise, for each variable."""
        return np.array(self._outline["measurement_noise"])

    @property
    def exposure(self) -> float:
        """The share of a step that the sensor averages. Unless it was given, noise may hide it."""
        return float(self._outline["exposure"])

    @property
    def coarseness(self) -> float:
        """The step over the time in which the drift changes. Good fits have it below 1."""
        return float(self._outline["coarseness"])

    @cached_property
    def report(self) -> Report:
        """How the fit went, with its warnings and notes."""
        return to_report(self._outline["report"], self._notes)

    def equilibria(
        self,
        inputs: ArrayLike | None = None,
        level: float = 0.95,
        *,
        min_probability: float = 0.8,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> list[answers.FieldEquilibrium]:
        """The zeros of the drift within the data, under constant `inputs` (by default their means).

        Those less probable than `min_probability` are left out.
        """
        z, held = half_width(level), self._typical()[self.order * self.variables :]
        held = held if inputs is None else as_doubles(inputs)
        zeros = self._native.equilibria(held, min_probability, seed_of(seed), threads)
        return [answers.to_equilibrium(zero, z) for zero in zeros]

    def _typical(self) -> Doubles:
        """The mean point of the data."""
        count, mean, _ = self.cells
        return np.asarray(count @ mean / count.sum())

    def formula(self, level: float = 0.95, *, threads: int | None = None) -> answers.FieldFormula:
        """The shortest polynomials for a and b² that the data accepts, or word that none does.

        On a periodic axis, sines and cosines take the place of powers.
        """
        z, periods = half_width(level), self._outline["basis"]["period"]
        drift, variance = (
            tuple(to_sum(each, self.names, periods, z) for each in sums)
            for sums in self._native.formula(threads).values()
        )
        return answers.FieldFormula(self._driven_names(), drift, variance)

    def _driven_names(self) -> tuple[str, ...]:
        return self.names[(self.order - 1) * self.variables : self.order * self.variables]

    def simulate(
        self,
        n: int,
        dt: float,
        x0: ArrayLike | None = None,
        seed: Seed = None,
        *,
        inputs: ArrayLike | None = None,
        paths: int | None = None,
        threads: int | None = None,
    ) -> Doubles:
        """`n` samples of the variables, (n, d), `dt` apart and free of any sensor.

        `x0` holds the variables and any velocities; by default it is drawn from the data. Recorded
        `inputs` are constants or have `n` rows, and time starts from 0. With `paths`, that many lie
        along a new first axis. A path turns back where the data ends.
        """
        out = empty_path(n, 1 if paths is None else paths, (self.variables,))
        step, unit = step_in(dt, self.time_unit)
        if unit != self.time_unit:
            raise InputError("this field has no time unit, so dt must be a plain number")
        start, driven = (as_doubles([] if each is None else each) for each in (x0, inputs))
        if driven.ndim > 1 and driven.shape[1:] != (self._sampling["inputs"],):
            raise InputError(f"inputs must have a column for each, not the shape {driven.shape}")
        self._native.simulate(step, start, driven, seed_of(seed), out, threads)
        return out if paths else out[0]

    def diagnose(
        self, x: Any, dt: float | None = None, *, t: Any = None, inputs: Any = None
    ) -> answers.FieldDiagnosis:
        """Does the field explain this track, or these? They are given as to `fit_field`."""
        if inputs is None and self._sampling["time_input"]:
            inputs = TIME
        tracks = gather_tracks(x, dt, t, inputs, self.time_unit, self._sampling["missing"])
        tracks.check_like(self._sampling, "the field")
        return answers.to_diagnosis(_core.diagnose_field(self._native, tracks.columns))

    def plot(
        self,
        axes: Sequence[Axes] | None = None,
        *,
        plane: Sequence[int | str] | None = None,
        at: Mapping[str, float] | None = None,
        level: float = 0.95,
        threads: int | None = None,
    ) -> Sequence[Axes]:
        """Draws the flow over the data, fading where it is unsure, and a map of the diffusion.

        There is a row of two panels for each plane: the given pair of axes, by name or position,
        or enough planes to show every axis. The other coordinates are held `at` the given values,
        or where the data is typical. Takes that many matplotlib axes, or makes them.
        """
        from driftgp._fields.plotting import plot_field

        return plot_field(self, axes, plane, at or {}, level, threads)

    def table(self, points: ArrayLike | None = None, level: float = 0.95) -> dict[str, Doubles]:
        """The points, and a and b of each variable with their bands, as columns.

        By default the points are a grid over the data or, beyond two axes, the means of its cells.
        """
        size = len(self.names)
        if points is None and size in _GRID_POINTS:
            lines = (np.linspace(low, high, _GRID_POINTS[size]) for low, high in self.support)
            points = np.stack(np.meshgrid(*lines, indexing="ij"), -1)
        at = points_of(self, self.cells.mean if points is None else points).reshape(-1, size)
        columns = dict(zip(self.names, at.T.copy(), strict=True))
        for label, surface in (("drift", self.drift), ("diffusion", self.diffusion)):
            parts = np.array([surface(at), *surface.interval(at, level)])
            for i, name in enumerate(self._driven_names()):
                columns.update(zip(band_names(f"{label}_{name}"), parts[..., i], strict=True))
        return columns

    def to_frame(self, points: ArrayLike | None = None, level: float = 0.95) -> pd.DataFrame:
        """`table` as a pandas DataFrame."""
        from pandas import DataFrame

        return DataFrame(self.table(points, level))

    def _parts(self) -> tuple[Any, Labels]:
        own = {"time_unit": self.time_unit, "notes": self._notes, "names": [*self._columns]}
        return self._native, own

    def _restore(self, native: Any, labels: Labels) -> None:
        names, notes = tuple(labels["names"]), tuple(labels["notes"])
        FieldFit.__init__(self, native, labels["time_unit"], names, notes)

    def __repr__(self) -> str:
        return describe_field(self).text()

    def _repr_html_(self) -> str:
        return describe_field(self).html()
