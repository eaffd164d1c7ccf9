"""The options, in the form that the core takes. The core checks them."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from driftgp._errors import InputError
from driftgp._inputs.arrays import is_single_value
from driftgp._times.stamps import elapsed
from driftgp._times.units import natural_unit, seconds_in, unit_name

Scheme: TypeAlias = Literal["kolmogorov", "euler", "ito15"]
Method: TypeAlias = Literal["kf", "ukf", "ckf", "iplf", "ipls"]
Diffusion: TypeAlias = float | Literal["constant", "function"]
Outliers: TypeAlias = Literal["drop", "keep"]


@dataclass(frozen=True)
class Matern:
    """A Matérn prior. `nu` is 0.5, 1.5, 2.5 or 3.5; a value that is None is learned."""

    nu: float = 2.5
    """The smoothness. It is 0.5 for the roughest curves."""
    lengthscale: float | None = None
    """The distance in x over which the curve varies."""
    sigma: float | None = None
    """The standard deviation of the curve, before any data is seen."""


def model_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """From all the arguments of a fitting function, of which the core picks its own by name."""
    options = arguments.copy()
    for name in ("kernel", "diffusion_kernel"):
        if (kernel := options[name]) is not None:
            if not isinstance(kernel, Matern):
                raise InputError(f"{name} must be a driftgp.Matern or None, not {kernel!r}")
            options[name] = vars(kernel)
    return options


def sampling_options(
    lag: int | None, missing: float | None, period: float | None
) -> dict[str, Any]:
    return {"lag": lag, "missing": missing, "period": period}


def step_in(dt: Any, unit: str | None) -> tuple[float | None, str | None]:
    """dt as a plain number, and the full name of its unit."""
    if unit is not None:
        if not isinstance(unit, str):
            raise InputError(f"time_unit must be a name such as 'second', not {unit!r}")
        unit = unit_name(unit)
    if dt is None or type(dt) is float:
        return dt, unit
    if isinstance(dt, datetime.timedelta | np.timedelta64):
        seconds = float(elapsed([dt], np.timedelta64(0, "s"), "second")[0])
        unit = unit or natural_unit(seconds)
        return seconds / seconds_in(unit), unit
    if not is_single_value(dt):
        raise InputError("dt must be one number; pass sample times as t=")
    number = dt[()] if isinstance(dt, np.ndarray) else dt
    if isinstance(number, bool) or not isinstance(number, Real):
        raise InputError(f"dt must be a real number, not {dt!r}")
    return float(number), unit
