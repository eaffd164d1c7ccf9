"""The questions that a fit answers."""

from __future__ import annotations

import datetime
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._inputs.arrays import Doubles, Seed, points, seed_of
from driftgp._inputs.options import step_in
from driftgp._inputs.recordings import sources
from driftgp._results.answers import (
    Answer,
    Band,
    Equilibrium,
    PassageTime,
    Well,
    frozen,
    shaped,
    uncertainty,
    warn,
)
from driftgp._results.forecast import Forecast
from driftgp._simulation import empty_path

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from driftgp._results.forms import Form, FormTest, Formula


class Answering:
    """The part of a `Fit` that says what its curves imply."""

    _native: _core.Fit
    time_unit: str | None
    """The unit of t in which a and b are given, where the input names one."""
    missing: float | None
    """The value that marked a gap in the data."""

    def equilibria(
        self,
        level: float = 0.95,
        *,
        min_probability: float = 0.8,
        draws: int = 1000,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> list[Equilibrium]:
        """The zeros of the drift within the data, by position.

        Wiggles less probable than `min_probability` are left out. Intervals come from `draws`
        posterior draws, here and in the other answers.
        """
        band = uncertainty(level, draws, seed)
        zeros = _core.equilibria(self._native, min_probability, band, threads)
        warn(concern for zero in zeros for concern in zero["warnings"])
        return [Equilibrium(**frozen(zero)) for zero in zeros]

    @overload
    def density(self, xs: ArrayLike, *, threads: int | None = None) -> Doubles: ...
    @overload
    def density(
        self,
        xs: ArrayLike,
        level: float,
        *,
        draws: int = 1000,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> Band: ...
    def density(
        self,
        xs: ArrayLike,
        level: float | None = None,
        *,
        draws: int = 1000,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> Doubles | Band:
        """The stationary density, or with a `level` (value, low, high).

        It is zero outside `domain`. If there is none, it is NaN and a ModelWarning says why.
        """
        at, band = points(xs), None if level is None else uncertainty(level, draws, seed)
        profile = _core.density(self._native, at, band, threads)
        warn(profile["warnings"])
        return shaped(profile, at.shape, band is not None)

    @overload
    def potential(self, xs: ArrayLike, *, threads: int | None = None) -> Doubles: ...
    @overload
    def potential(
        self,
        xs: ArrayLike,
        level: float,
        *,
        draws: int = 1000,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> Band: ...
    def potential(
        self,
        xs: ArrayLike,
        level: float | None = None,
        *,
        draws: int = 1000,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> Doubles | Band:
        """The effective potential, -log density, or with a `level` (value, low, high).

        Without a stationary density it keeps its shape, and comes with a ModelWarning.
        """
        at, band = points(xs), None if level is None else uncertainty(level, draws, seed)
        profile = _core.potential(self._native, at, band, threads)
        warn(profile["warnings"])
        return shaped(profile, at.shape, band is not None)

    def passage_time(
        self,
        start: float,
        target: float,
        level: float = 0.95,
        *,
        draws: int = 1000,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> PassageTime:
        """The mean time that x takes from `start` to first reach `target`.

        A phase may arrive either way round.
        A ModelWarning says if it may be infinite, or rests on a region without data.
        """
        band = uncertainty(level, draws, seed)
        time = _core.passage_time(self._native, start, target, band, threads)
        warn(time["warnings"])
        return PassageTime(**frozen(time))

    def wells(
        self,
        level: float = 0.95,
        *,
        min_probability: float = 0.8,
        draws: int = 1000,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> list[Well]:
        """The peaks of the stationary density, by position.

        Those less probable than `min_probability` are merged into their neighbours. If there is no
        stationary density, the list is empty and a ModelWarning says why.
        """
        found = _core.wells(self._native, min_probability, uncertainty(level, draws, seed), threads)
        warn(found["warnings"])
        return [Well(**frozen(well)) for well in found["wells"]]

    def barrier(
        self,
        start: float,
        target: float,
        level: float = 0.95,
        *,
        draws: int = 1000,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> Answer:
        """How far `potential` rises above its value at `start` on the way to `target`, in kT.

        A phase takes the lower way round.
        """
        climb = _core.barrier(self._native, start, target, uncertainty(level, draws, seed), threads)
        warn(climb["warnings"])
        return Answer(**frozen(climb))

    def restoring_rate(
        self, level: float = 0.95, *, draws: int = 1000, seed: Seed = 0, threads: int | None = None
    ) -> Answer:
        """The mean of -a′ over the data: how fast a small disturbance decays."""
        band = uncertainty(level, draws, seed)
        return Answer(**frozen(_core.restoring_rate(self._native, band, threads)))

    def relaxation_time(
        self, level: float = 0.95, *, draws: int = 1000, seed: Seed = 0, threads: int | None = None
    ) -> Answer:
        """One over the slowest rate at which the process forgets its start.

        If there is no stationary density, it is NaN and a ModelWarning says why.
        """
        time = _core.relaxation_time(self._native, uncertainty(level, draws, seed), threads)
        warn(time["warnings"])
        return Answer(**frozen(time))

    def test(
        self, drift: Form | None = None, diffusion: Form | None = None, level: float = 0.95
    ) -> FormTest:
        """Is this form enough for a, for b, or for both? A curve without one may be any function.

        A form is "zero", "constant", "linear", "quadratic", "cubic", "power" (c |x|^γ), or a list
        of functions of x that stands for any sum of their multiples. That of the diffusion is of b
        itself, not b². Only fits of the default scheme can be tested.
        """
        from driftgp._results.forms import weigh_forms

        return weigh_forms(self._native, drift, diffusion, level)

    def formula(self, level: float = 0.95) -> Formula:
        """The shortest polynomials for a and b² that the data accepts, or word that none fits.

        They go up to x³ or, for a phase, to the third harmonic.
        """
        from driftgp._results.forms import find_formula

        return find_formula(self._native, level)

    def forecast(
        self,
        x0: float,
        horizon: float,
        *,
        draws: int = 200,
        seed: Seed = 0,
        threads: int | None = None,
    ) -> Forecast:
        """The law of x a time `horizon` after it was `x0`, without measurement noise.

        It is averaged over `draws` of the curves. A ModelWarning says if it runs beyond the data.
        """
        time, band = self._duration(horizon, "horizon"), uncertainty(0.95, draws, seed)
        forecast = Forecast(self, x0, time, band, threads)
        warn(forecast.warnings)
        return forecast

    def score(
        self, x: Any, dt: float | None = None, *, t: Any = None, missing: float | None = None
    ) -> float:
        """The mean log predictive density of a recording's samples, given as to `fit`.

        Each sample is predicted from those before it by a normal law, with the mean and variance
        that the curves and the sensor imply. Of two fits, the higher score on held-out data wins.
        The recording must be free of any applied force, as the curves are.
        """
        code = self.missing if missing is None else missing
        parts = sources(x, dt, t, self.time_unit, code)
        if any(part.force is not None and np.nan_to_num(part.force).any() for part in parts):
            raise InputError("a score cannot allow for the force on this recording; use a free one")
        return _core.score(self._native, [part.recording for part in parts], code)

    def simulate(
        self,
        n: int,
        dt: float,
        x0: float | None = None,
        seed: Seed = None,
        *,
        paths: int | None = None,
        threads: int | None = None,
    ) -> Doubles:
        """`n` samples of the fitted process, `dt` apart, without measurement noise.

        The first is `x0`, by default a draw from the data. The path is reflected at the ends of
        `domain`, with a ModelWarning if it leans on an open one, and from outside it goes on at the
        nearer end. A phase is wrapped into it. With `paths`, that many lie along a new first axis.
        """
        step, samples = self._duration(dt, "dt"), empty_path(n, paths)
        warn(_core.simulate_fit(self._native, step, x0, seed_of(seed), samples, threads))
        return samples

    def _duration(self, given: Any, name: str) -> Any:
        """A number or a duration, in the fit's unit of time. The core checks the number."""
        if not isinstance(given, datetime.timedelta | np.timedelta64):
            return given[()] if isinstance(given, np.ndarray) else given
        if self.time_unit is None:
            raise InputError(f"this fit has no time unit, so {name} must be a plain number")
        return step_in(given, self.time_unit)[0]
