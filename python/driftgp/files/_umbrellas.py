"""Umbrella windows, from a list of their files, centres and springs in the form that WHAM takes."""

from __future__ import annotations

import math
import os
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from driftgp._errors import InputError, ModelWarning
from driftgp._inputs.forces import HarmonicBias
from driftgp._inputs.recordings import period_of
from driftgp.files._choice import SeveralColumns
from driftgp.files._reader import MEANING_OF_KT, check_positive, read
from driftgp.files._recording import Recording
from driftgp.files._umbrella_list import files_of, lines_of

# spring × variance is 1 in a window on a flat landscape, and k / (k + F″) on a curved one. Its
# median over the windows therefore shows a mistake of units, such as the 4.18 from kJ to kcal.
_USUAL_SPREAD = (0.1, 2.5)
_IMPOSSIBLE_SPREAD = 30
_FURTHEST = 25  # kT of bias at the mean of a window, which is 7 of the spring's own deviations
_RADIAN = math.degrees(1)


class Cloud(NamedTuple):
    """Where the samples of a window lie."""

    mean: float
    variance: float


def read_umbrellas(
    path: str | os.PathLike[str],
    files: Iterable[str | os.PathLike[str]] | None = None,
    *,
    kT: float,
    per_radian: bool = False,
    period: float | None = None,
    **reading: Any,
) -> list[Recording]:
    """Reads umbrella windows, each with its bias of energy ½ spring (x - centre)², for one `fit`.

    Args:
        path: A list with a line for each window: its file, relative to the list, its centre and its
            spring. Spaces, tabs, commas or semicolons part them. A heading and further columns are
            ignored, and # starts a comment.
        files: The windows, where the lines hold only a centre and a spring. They are taken in this
            order or in that of the numbers in their names, whichever matches the centres.
        kT: The thermal energy, in the unit of the springs' energy. It is 2.494 kJ/mol or
            0.5962 kcal/mol at 300 K.
        per_radian: x and the centres are in degrees, but the springs are per radian squared, as
            GROMACS has them. The period is then 360.
        period: The period of x, if it is an angle and the files do not say so.
        **reading: Options of `read`. If several columns could hold x, the second does.

    Raises:
        InputError: A file cannot be read, or its samples cannot come from such springs.

    Warns:
        ModelWarning: A window lies far from its centre, or the springs' unit is in doubt.
    """
    if kT is None:
        raise InputError(f"the springs need `kT=`, {MEANING_OF_KT}")
    check_positive(kT=kT, period=period)
    lines = lines_of(path)
    names = files_of(lines, files, path)
    windows = [_read_window(name, reading) for name in names]
    period = period_of(windows, period) or (360.0 if per_radian else None)
    if per_radian and math.isclose(period or 0, 2 * math.pi, rel_tol=0.01):
        raise InputError("the period is 2π, so x is in radians too; leave out `per_radian=`")
    unit = kT * (_RADIAN**2 if per_radian else 1)
    biases = [HarmonicBias(line.centre, line.spring / unit) for line in lines]

    clouds = [_cloud(window.x, period) for window in windows]
    order = list(range(len(names)))
    if lines[0].file is None:  # A shell lists run10 before run2.
        by_number = sorted(order, key=lambda k: _natural(names[k]))
        order = min(
            order,
            by_number,
            key=lambda ks: _energies(biases, [clouds[k] for k in ks], period).sum(),
        )
    names, clouds = [names[k] for k in order], [clouds[k] for k in order]
    doubts = _doubts(path, names, biases, clouds, period, per_radian)
    windows = [
        replace(windows[k], force=bias, periods=(period,))
        for k, bias in zip(order, biases, strict=True)
    ]
    if doubts:
        warnings.warn("\n".join(doubts), ModelWarning, stacklevel=2)
        windows[0] = replace(windows[0], warnings=(*windows[0].warnings, *doubts))
    return windows


def _read_window(file: str, reading: dict[str, Any]) -> Recording:
    try:
        window = read(file, **reading)
    except SeveralColumns:  # WHAM's own files have no heading, and hold the time and then x.
        timed = any(reading.get(name) is not None for name in ("time", "dt", "rate"))
        column = reading.get("column") or 2
        reading = reading | {"column": column} | ({} if timed else {"time": 1})
        window = read(file, **reading)
        note = f"The values are column {column}{'' if timed else ', and the times column 1'}."
        window = replace(window, notes=(*window.notes, note))
    if window.x.ndim > 1:
        raise InputError("an umbrella window has one column of values, not a list of them")
    return window


def _natural(name: str) -> list[Any]:
    """A key that orders names by the numbers in them."""
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d+)", name))]


def _cloud(x: Any, period: float | None) -> Cloud:
    x = x[:: len(x) // 10_000 + 1]
    x = x[np.isfinite(x)].astype(float)
    if not len(x):
        return Cloud(math.nan, math.nan)
    mean = x.mean()
    if period:
        mean = np.angle(np.exp(2j * np.pi * x / period).mean()) * period / (2 * np.pi)
    return Cloud(float(mean), float(np.var(HarmonicBias(mean, 0).offset(x, period))))


def _energies(biases: Sequence[HarmonicBias], clouds: Sequence[Cloud], period: float | None) -> Any:
    pairs = zip(biases, clouds, strict=True)
    return np.nan_to_num([b.spring * b.offset(c.mean, period) ** 2 / 2 for b, c in pairs])


def _doubts(
    path: str | os.PathLike[str],
    names: Sequence[str],
    biases: Sequence[HarmonicBias],
    clouds: Sequence[Cloud],
    period: float | None,
    per_radian: bool,
) -> list[str]:
    """Where the samples contradict the list. Raises if they rule its springs out."""
    doubts = []
    spreads = [b.spring * c.variance for b, c in zip(biases, clouds, strict=True)]
    spread = float(np.median([each for each in spreads if each > 0] or 1))
    if not _USUAL_SPREAD[0] < spread < _USUAL_SPREAD[1]:
        remedy = "check that `kT=` has the springs' unit of energy, and x their unit of length"
        if not per_radian and _USUAL_SPREAD[0] < spread / _RADIAN**2 < _USUAL_SPREAD[1]:
            remedy = "if x is in degrees and the springs are per radian squared, set `per_radian=`"
        doubt = f"have {spread:.3g} times the variance that their springs give; {remedy}"
        if spread > _IMPOSSIBLE_SPREAD:
            raise InputError(f"{path}: the windows {doubt}")
        doubts.append(f"The windows of {path} {doubt}.")
    far = np.flatnonzero(_energies(biases, clouds, period) > _FURTHEST)
    for k in far[:1]:
        doubts.append(
            f"Windows that lie far from their centres: {len(far)}. The first is {names[k]}, at "
            f"{clouds[k].mean:.4g} with the centre {biases[k].centre:g}. Check that the files "
            f"match the lines of {path}{', and give `period=` if x is an angle' * (not period)}."
        )
    return doubts
