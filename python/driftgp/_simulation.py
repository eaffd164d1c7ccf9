"""Paths of a stochastic differential equation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._inputs.arrays import Doubles, Seed, seed_of
from driftgp._inputs.functions import of_a_float, real_number

Coefficient: TypeAlias = "float | Callable[[Any], Any]"


def simulate(
    drift: Coefficient, diffusion: Coefficient, n: int, dt: float, x0: float, seed: Seed = None
) -> Doubles:
    """`n` samples of the Itô process dx = drift(x) dt + diffusion(x) dW, `dt` apart from `x0` on.

    Each coefficient is a number or a function of x alone. Substeps keep the path accurate at any
    `dt`. The functions are tabulated where the path goes, so they are called only some thousands
    of times. They may be undefined past an edge at which the diffusion vanishes, as √x is.
    """
    path = empty_path(n)
    failures: list[Exception] = []
    a, b = _for_core(drift, "drift", failures), _for_core(diffusion, "diffusion", failures)
    try:
        with np.errstate(all="ignore"):
            _core.simulate(a, b, dt, x0, seed_of(seed), path)
    except InputError as error:
        raise error from (failures[0] if failures else error.__cause__)
    return path


def empty_path(n: int, paths: int | None = None, sample: tuple[int, ...] = ()) -> Doubles:
    """Room for `n` samples of the shape `sample`, with any `paths` along a first axis."""
    sizes = {"n": n} if paths is None else {"paths": paths, "n": n}
    for name, size in sizes.items():
        if isinstance(size, bool) or not isinstance(size, int | np.integer) or size < 1:
            raise InputError(f"{name} must be a positive integer, not {size!r}")
    return np.empty((*sizes.values(), *sample))


def _for_core(
    coefficient: Coefficient, name: str, failures: list[Exception]
) -> float | Callable[[float], float]:
    if callable(coefficient):
        return of_a_float(coefficient, f"{name} must return one real number for one x", failures)
    return real_number(coefficient, f"{name} must be a function or a real number")
