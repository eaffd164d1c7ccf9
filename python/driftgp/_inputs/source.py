"""Adapts one recording, with its clock and its force, to what the core reads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from driftgp._errors import InputError
from driftgp._inputs.arrays import (
    Doubles,
    Mask,
    is_from_file,
    is_instance,
    is_ready,
    is_summary,
    one_dimensional,
    real_array,
)
from driftgp._inputs.forces import force_of_file, force_on
from driftgp._inputs.options import step_in
from driftgp._times.clock import Clock
from driftgp._times.resolve import resolve_part, resolve_times
from driftgp._times.stamps import as_stamps
from driftgp._times.units import units_in

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Source(NamedTuple):
    """One recording, oldest sample first, with what was learned from its times."""

    values: NDArray[Any]
    mask: Mask = None
    force: NDArray[Any] | None = None
    starts: NDArray[np.intp] | None = None
    """Of each recording, where a table joins many with a gap between them."""
    dt: float | None = None
    t: Doubles | None = None
    unit: str | None = None
    notes: tuple[str, ...] = ()
    clock: Clock | None = None

    @property
    def recording(self) -> tuple[Any, ...]:
        """The part that the core reads."""
        return self[:6]


def adapt(
    x: Any,
    dt: Any,
    t: Any,
    force: Any,
    unit: str | None,
    missing: Any = None,
    period: float | None = None,
    is_part: bool = False,
) -> Source:
    """Dates are measured in `unit`. `is_part` says that x is one of several, or a chunk."""
    if type(dt) is float and t is None and force is None and unit is None and is_ready(x):
        return Source(x, None, None, None, dt)
    check_one_clock(dt, t)
    dt, unit = step_in(dt, unit)
    if is_from_file(x):
        force, notes = force_of_file(x, force), (*x.warnings, *x.notes)
        if x.dt is None and x.t is None and (x.starts is None or t is None):
            found = adapt(x.x, dt, t, force, unit or x.time_unit, missing, period, is_part)
            return found._replace(starts=x.starts, notes=notes + found.notes)
        if t is not None:
            raise InputError("this recording carries its own times; leave out t")
        values, mask = one_dimensional(x.x, missing)
        force = force_on(x, values, force, period)
        found = Source(values, mask, force, x.starts, x.dt, x.t, x.time_unit, notes)
        return _in_unit(found, unit, x.clock) if dt is None else _with_step(found, dt, unit)

    if is_summary(x):
        raise InputError("this needs the samples themselves, not a Summary")
    if is_instance(x, "dask.dataframe", "Series"):
        x = x.compute()
    values, mask = one_dimensional(x, missing)
    found = Source(values, mask, force_on(x, values, force, period), None, dt, None, unit)
    if t is None and (t := _own_times(x, dt)) is None:
        return found
    stamps = as_stamps(t)
    if len(stamps) != len(values):
        raise InputError(f"t has {len(stamps)} times but x has {len(values)} samples")
    resolve = resolve_part if is_part or len(stamps) < 2 else resolve_times
    found = _on_clock(found, resolve(stamps, unit=unit if dt is None else None))
    return found if dt is None else _with_step(found, dt, unit)


def check_one_clock(dt: Any, t: Any) -> None:
    if dt is not None and t is not None:
        raise InputError("give either the step dt or the times t, not both")


def check_single(x: Any) -> None:
    """Refuses a table of many recordings."""
    if is_from_file(x) and x.starts is not None:
        raise InputError(
            f"this takes one recording, but the table holds {len(x.starts):,}; choose one, or set "
            "`track=` to none in reading it if they are one"
        )


def _own_times(x: Any, dt: Any) -> Any:
    """The dates of a Series or a DataArray or, for want of a step, its coordinate "time"."""
    if is_instance(x, "pandas", "Series"):
        index = x.index
    elif is_instance(x, "xarray", "DataArray") and x.dims[0] in x.indexes:
        index = x.indexes[x.dims[0]]
        if dt is None and x.dims[0] in ("t", "time") and index.dtype.kind in "fiu":
            return index
    else:
        return None
    dated = index.dtype.kind in "mM" or index.inferred_type in ("period", "date", "datetime")
    return index if dated else None


def _on_clock(given: Source, clock: Clock) -> Source:
    """Samples and force oldest first, with a gap at each missed tick."""
    values, force = given.values, given.force
    if force is not None and len(force) > 1:
        force = clock.arrange(force)
    values, mask = real_array(
        clock.arrange(values if given.mask is None else np.ma.array(values, mask=given.mask)), "x"
    )
    times = None if clock.t is None else np.require(clock.t, np.float64, ["C", "A"])
    return Source(values, mask, force, None, clock.dt, times, clock.unit, clock.notes, clock)


def _with_step(timed: Source, dt: float, unit: str | None) -> Source:
    """A dt overrules the step of times that x carries, but not their order or their gaps."""
    notes = timed.notes
    if timed.t is not None:
        notes = (*notes, "The times are uneven, but dt was given: the samples count as dt apart.")
    return timed._replace(dt=dt, t=None, unit=unit, notes=notes, clock=None)


def _in_unit(read: Source, unit: str | None, clock: Clock | None) -> Source:
    """What was read from a file with this clock, in another unit of time if one is given."""
    unit = unit or read.unit
    scale = units_in(read.unit, unit)
    if read.t is None:
        return read._replace(dt=read.dt and read.dt * scale, unit=unit)
    times = np.require(read.t if scale == 1 else read.t * scale, np.float64, ["C", "A"])
    if clock is None or clock.stamps.dtype.kind not in "mM":
        clock = Clock(None, times, unit, stamps=times)
    return read._replace(dt=None, t=times, unit=unit, clock=clock)
