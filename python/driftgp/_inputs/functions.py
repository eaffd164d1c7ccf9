"""A user's function of x, as the core calls it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from driftgp._errors import InputError

Function: TypeAlias = Callable[[Any], Any]


def of_a_float(
    function: Function, demand: str, failures: list[Exception]
) -> Callable[[float], float]:
    """It gives NaN where `function` is undefined, and keeps the last reason in `failures`."""

    def evaluate(x: float) -> float:
        try:
            value = function(np.float64(x))
        except (ValueError, ArithmeticError) as error:  # as from math.sqrt(-1)
            failures[:] = [error]
            return math.nan
        return value if isinstance(value, float) else real_number(value, demand)

    return evaluate


def real_number(value: Any, demand: str) -> float:
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise InputError(f"{demand}, not {value!r:.60}")
    return float(array.item())
