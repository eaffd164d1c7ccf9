"""Known applied forces: which belongs to each recording, and its value at each sample."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from driftgp._errors import InputError
from driftgp._inputs.arrays import (
    Doubles,
    is_from_file,
    is_instance,
    is_single_value,
    is_table,
    len_of,
    points,
    real_array,
)
from driftgp._times.clock import REVERSED, SORTED

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_FROM_ITS_TABLE = "name its column in driftgp.read(..., force=, kT=), so that it follows its rows"


@dataclass(frozen=True)
class HarmonicBias:
    """An umbrella or a trap of energy ½ spring (x - centre)², to pass as `force`.

    Where the fit has a period, x - centre goes the shortest way round.
    """

    centre: float
    spring: float
    """The stiffness, in kT per unit of x squared."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (isinstance(value, Real) and math.isfinite(value)):
                hint = "" if is_single_value(value) else "; make a bias for each window"
                raise InputError(
                    f"the {name} of a bias must be a finite number, not {value!r:.60}{hint}"
                )

    def offset(self, x: ArrayLike, period: float | None = None) -> Doubles:
        """x - centre."""
        offset = points(x) - self.centre
        if period is None:
            return offset
        if not (isinstance(period, Real) and 0 < period < math.inf):
            raise InputError(f"period must be a positive number or None, not {period!r:.60}")
        with np.errstate(invalid="ignore"):
            return offset - period * np.rint(offset / period)

    def force(self, x: ArrayLike, period: float | None = None) -> Doubles:
        """The force at x, in kT per unit of x."""
        return -self.spring * self.offset(x, period)


def force_for_each(xs: Sequence[Any], force: Any) -> Sequence[Any]:
    """The force of each recording, from one that they share or an entry for each."""
    count = len(xs)
    if is_table(force) or isinstance(force, dict):
        raise InputError("for several recordings, force must be a list with an entry for each")
    if is_single_value(force):
        return [force] * count
    size = len_of(force)
    if size == count and not (count > 1 and _fits_samples(xs, force, size)):
        return list(force)
    if size == count:
        raise InputError(
            f"there are {count} recordings of {count} samples, so force could be a number for each "
            "recording or for each sample; pass [[f] for f in force] for the first, or "
            f"[force] * {count} for the second"
        )
    if _fits_samples(xs, force, size):
        return [force] * count
    hint = "; transpose it" if getattr(force, "shape", ())[1:] == (count,) else ""
    raise InputError(
        f"there are {count} recordings, but force has {size} entries; it needs a number or an "
        f"array for each recording, or one that all share{hint}"
    )


def _fits_samples(xs: Sequence[Any], force: Any, size: int) -> bool:
    """Whether the force is one number for each sample of every recording."""
    if not all(len_of(x) == size for x in xs):
        return False
    if isinstance(force, list | tuple):
        return all(isinstance(entry, Real) for entry in force)
    return getattr(force, "ndim", 1) == 1


def force_on(x: Any, values: NDArray[Any], force: Any, period: float | None) -> NDArray[Any] | None:
    """One value, or one for each of the `values` of x, in their order. NaN is a gap."""
    if force is None:
        return None
    if isinstance(force, HarmonicBias):
        return force.force(values, period)
    if callable(force):
        raise InputError("force cannot be a function; pass its value at each sample, as force(x)")
    if is_from_file(force):
        raise InputError(f"force cannot be read apart from x; {_FROM_ITS_TABLE}")
    if (own := _labels(force)) is not None and (wanted := _labels(x)) is not None:
        force = _by_label(force, own, wanted)
    found, mask = real_array(force, "force")
    found = found if mask is None else np.where(mask, np.nan, found)
    if found.ndim > 1:
        raise InputError(
            f"force must be a number, or have one for each sample, but has shape {found.shape}"
        )
    if found.size not in (1, len(values)):
        raise InputError(f"force has {found.size} values but x has {len(values)} samples")
    return found.reshape(-1)


def _labels(values: Any) -> Any:
    """The index of a Series, or the coordinate of a DataArray."""
    if is_instance(values, "xarray", "DataArray") and values.ndim == 1:
        return values.indexes.get(values.dims[0])
    return values.index if is_instance(values, "pandas", "Series") else None


def _by_label(force: Any, own: Any, wanted: Any) -> Any:
    if own.equals(wanted):
        return force
    if not (own.is_unique and wanted.isin(own).all()):
        raise InputError(
            "force and x have different indexes; align them, or pass force.to_numpy() to match "
            "them by position"
        )
    return points(force, "force")[own.get_indexer(wanted)]


def force_of_file(file: Any, force: Any) -> Any:
    """That which a result of `read` carries, or else the given one, if it can match its samples."""
    if file.force is not None and force is not None:
        raise InputError("this recording carries its own force; leave out force")
    if force is None or is_single_value(force):
        return file.force if force is None else force
    size, samples = len_of(force), len(file.x)
    if file.starts is not None and size == len(file.starts) != samples:
        return np.repeat(points(force, "force"), np.diff(file.starts, append=samples))
    if size not in (1, samples):
        tracks = "" if file.starts is None else f" in {len(file.starts)} tracks"
        raise InputError(
            f"force has {size} values, but reading gave {samples} samples{tracks}, gaps included; "
            + _FROM_ITS_TABLE
        )
    moved = {REVERSED, SORTED} & {*file.notes} or (file.clock and len(file.clock.dropped))
    if size > 1 and (moved or _labels(force) is not None):
        raise InputError(
            f"force may be in the order of the table or in that of the samples; {_FROM_ITS_TABLE}"
        )
    return force
