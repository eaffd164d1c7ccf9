"""What a fit says of the system: its states, its stationary law and its time scales."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from driftgp._errors import ModelWarning
from driftgp._inputs.arrays import Doubles, Seed, seed_of
from driftgp._results.display import with_band

if TYPE_CHECKING:
    from collections.abc import Iterable


@dataclass(frozen=True)
class Equilibrium:
    """A zero of the drift."""

    x: float
    interval: tuple[float, float]
    slope: float
    """a′(x). Minus the slope is the rate at which a stable state restores itself."""
    slope_interval: tuple[float, float]
    stable: bool
    probability: float
    """The probability that the drift has the signs on either side that make this zero real."""
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return (
            f"{'stable' if self.stable else 'unstable'} "
            f"at x = {with_band(self.x, *self.interval)}, "
            f"slope {with_band(self.slope, *self.slope_interval)}, "
            f"probability {self.probability:.2f}"
        )


@dataclass(frozen=True)
class Well:
    """A peak of the stationary density."""

    x: float
    interval: tuple[float, float]
    mass: float
    """The share of the time spent between the troughs on either side."""
    mass_interval: tuple[float, float]
    probability: float
    """The probability that the density is higher here than at both troughs."""

    def __str__(self) -> str:
        return (
            f"well at x = {with_band(self.x, *self.interval)}, "
            f"mass {with_band(self.mass, *self.mass_interval)}, "
            f"probability {self.probability:.2f}"
        )


@dataclass(frozen=True)
class Answer:
    """A number with its central credible interval."""

    value: float
    """The estimate, or NaN if it is unknown and may be infinite."""
    interval: tuple[float, float]
    warnings: tuple[str, ...] = ()

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return "; ".join([with_band(self.value, *self.interval), *self.warnings])


class PassageTime(Answer):
    """A mean first-passage time, in the fit's unit of time."""


class Band(NamedTuple):
    """A function, and its central credible interval at each point."""

    value: Doubles
    low: Doubles
    high: Doubles


def uncertainty(level: float, draws: int, seed: Seed) -> dict[str, Any]:
    return {"level": level, "draws": draws, "seed": seed_of(seed)}


def frozen(fields: dict[str, Any]) -> dict[str, Any]:
    """The core's intervals and lists as tuples."""
    return {
        name: tuple(value.values() if isinstance(value, dict) else value)
        if isinstance(value, dict | list)
        else value
        for name, value in fields.items()
    }


def shaped(profile: dict[str, Any], shape: tuple[int, ...], banded: bool) -> Doubles | Band:
    names = Band._fields if banded else ("value",)
    parts: list[Doubles] = [profile[name].reshape(shape)[()] for name in names]
    return Band(*parts) if banded else parts[0]


def warn(concerns: Iterable[str]) -> None:
    """Points at the caller of the method that calls this."""
    if text := "\n".join(concerns):
        warnings.warn(text, ModelWarning, stacklevel=3)
