"""Turns x, dt and t into the recordings that the core reads."""

from __future__ import annotations

import datetime
import numbers
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

import numpy as np

from driftgp._errors import InputError
from driftgp._inputs.arrays import Doubles, Mask, is_instance, is_ready, is_table, real_array
from driftgp._times.calendars import skips_weekends, without_weekends
from driftgp._times.clock import Clock
from driftgp._times.resolve import resolve_times
from driftgp._times.stamps import as_stamps, elapsed
from driftgp._times.units import natural_unit, seconds_in, unit_name, units_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

Recording: TypeAlias = "tuple[NDArray[Any], Mask, float | None, Doubles | None]"
"""The values, their mask, the step and the times."""

_FEWEST_TELLING_STAMPS = 64  # fewer cannot show that a clock is regular but rounded
_MOST_NOTES = 6


class Joined(tuple[Any, ...]):
    """Many recordings as one, with a gap between them. Only a diagnosis needs them apart."""

    starts: NDArray[np.intp]


class Source(NamedTuple):
    """One recording, with what was learned from its times."""

    recording: Recording
    unit: str | None = None
    notes: tuple[str, ...] = ()
    clock: Clock | None = None


class Prepared(NamedTuple):
    """Recordings in one unit of time."""

    recordings: list[Recording]
    unit: str | None
    notes: tuple[str, ...]


def prepare(x: Any, dt: Any, t: Any, unit: str | None, missing: Any) -> Prepared:
    """One recording or a list of them. Dates are measured in `unit`, if it is given."""
    if type(x) is np.ndarray and type(dt) is float and t is None and unit is None:
        return Prepared([(*one_dimensional(x, missing), dt, None)], None, ())
    if type(x) is list and type(dt) is float and t is None and x and all(map(is_ready, x)):
        return Prepared([(each, None, dt, None) for each in x], step_in(dt, unit)[1], ())
    return gather(sources(x, dt, t, unit, missing))


def gather(parts: Sequence[Source]) -> Prepared:
    label = "Recording {}: {}" if len(parts) > 1 else "{1}"
    notes = (label.format(i, note) for i, part in enumerate(parts) for note in part.notes)
    return Prepared([part.recording for part in parts], parts[-1].unit, few_notes(notes))


def one_of(parts: Sequence[Source], index: int) -> Source:
    """A recording by its number, where each of those that a table joins counts as one."""
    for part in parts:
        starts = getattr(part.recording, "starts", [0])
        if index < len(starts):
            break
        index -= len(starts)
    if len(starts) == 1:
        return part
    values, _, dt, t = part.recording
    rest = slice(starts[index], None)
    return Source((values[rest], None, dt, None if t is None else t[rest] - t[rest][0]), part.unit)


def period_of(x: Any, given: float | None) -> float | None:
    """The period that was given, or else the one that the files of x state."""
    if given is not None or type(x) is np.ndarray:
        return given
    others = (each for each in (x if is_several(x) else [x]) if type(each) is not np.ndarray)
    stated: set[float | None] = {each.period for each in others if is_from_file(each)}
    if len(stated) > 1:
        raise InputError("the files state different periods, or only some do; give `period=`")
    return stated.pop() if stated else None


def few_notes(notes: Iterable[str]) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(notes))
    if len(distinct) <= _MOST_NOTES:
        return distinct
    return (*distinct[: _MOST_NOTES - 1], "Further notes of this kind were left out.")


def sources(
    x: Any, dt: Any, t: Any, unit: str | None, missing: Any = None, *, is_part: bool = False
) -> list[Source]:
    if not is_several(x):
        return [_source(x, dt, t, unit, missing, is_part)]
    parts, given = [], unit
    first_with_unit: dict[bool, int] = {}  # and the first without
    for index, arguments in enumerate(with_clocks(x, dt, t)):
        try:
            parts.append(_source(*arguments, unit, missing, is_part=True))
        except InputError as error:
            raise InputError(f"recording {index}: {error}") from None
        unit = parts[-1].unit
        if given is None and len(parts[-1].recording[0]):
            first_with_unit.setdefault(_has_unit(*arguments[:2], parts[-1].clock), index)
    if len(first_with_unit) > 1:
        raise InputError(
            f"recording {first_with_unit[True]} counts time by the {unit}, but recording "
            f"{first_with_unit[False]} names no unit; give it as `time_unit=`"
        )
    return parts


def _has_unit(x: Any, dt: Any, clock: Clock | None) -> bool:
    """Whether a recording's own step or times say what they count."""
    if dt is not None and step_in(dt, None)[1]:
        return True
    if is_from_file(x) and x.time_unit and (dt is None or (x.dt is None and x.t is None)):
        return True
    return clock is not None and clock.stamps.dtype.kind in "mM"


def is_several(x: Any) -> bool:
    """A sequence of numbers is one recording, and a sequence of sequences several."""
    return isinstance(x, list | tuple) and bool(x) and not is_single_value(x[0])


def is_from_file(x: Any) -> bool:
    return is_instance(x, "driftgp.files._recording", "Recording")


def is_single_value(value: Any) -> bool:
    if value is None or isinstance(value, float | int):
        return True
    if is_from_file(value) or is_instance(value, "driftgp._pooling.summary", "Summary"):
        return False
    return isinstance(value, str) or not getattr(value, "ndim", hasattr(value, "__len__"))


def with_clocks(xs: Sequence[Any], dt: Any, t: Any) -> Iterable[tuple[Any, Any, Any]]:
    """Each recording with its dt and t, which may be shared or given for each."""
    dts = [dt] * len(xs) if is_single_value(dt) else dt
    for_each = is_several(t) or getattr(t, "ndim", 1) == 2
    for_each = for_each or (isinstance(t, list | tuple) and bool(t) and t[0] is None)
    ts = t if for_each else [t] * len(xs)
    for name, given in (("dt", dts), ("t", ts)):
        if len(given) != len(xs):
            raise InputError(f"there are {len(xs)} recordings, but {name} has {len(given)} entries")
    return zip(xs, dts, ts, strict=True)


def source(
    x: Any, dt: Any, t: Any, unit: str | None, missing: Any = None, *, is_part: bool = False
) -> Source:
    """One recording. `is_part` says that it is one of several, or a chunk of one."""
    if is_from_file(x) and x.starts is not None:
        raise InputError(
            f"this takes one recording, but the table holds {len(x.starts):,}; choose one, or set "
            "`track=` to none in reading it if they are one"
        )
    return _source(x, dt, t, unit, missing, is_part)


def _source(x: Any, dt: Any, t: Any, unit: str | None, missing: Any, is_part: bool) -> Source:
    if dt is not None and t is not None:
        raise InputError("give either the step dt or the times t, not both")
    dt, unit = step_in(dt, unit)
    if is_instance(x, "driftgp._pooling.summary", "Summary"):
        raise InputError("this needs the samples themselves, not a Summary")
    if is_from_file(x):
        if x.dt is not None or x.t is not None or (x.starts is not None and t is not None):
            found = _from_file(x, dt, t, unit, missing)
        else:
            found = source(x.x, dt, t, unit or x.time_unit, missing, is_part=is_part)
            found = found._replace(notes=(*x.warnings, *x.notes, *found.notes))
        if x.starts is None:
            return found
        joined = Joined(found.recording)
        joined.starts = x.starts
        return found._replace(recording=cast("Recording", joined))

    if is_instance(x, "dask.dataframe", "Series"):
        x = x.compute()
    values, mask = one_dimensional(x, missing)
    if t is None:
        t = _own_times(x, dt)
    if t is None:
        return Source((values, mask, dt, None), unit)
    stamps = as_stamps(t)
    if len(stamps) != len(values):
        raise InputError(f"t has {len(stamps)} times but x has {len(values)} samples")
    clock = _clock(stamps, unit if dt is None else None, is_part)
    values, mask = real_array(
        clock.arrange(values if mask is None else np.ma.array(values, mask=mask)), "x"
    )
    if dt is not None:
        return _with_step((values, mask, clock.dt, clock.t), dt, unit, clock.notes)
    times = None if clock.t is None else np.require(clock.t, np.float64, ["C", "A"])
    return Source((values, mask, clock.dt, times), clock.unit, clock.notes, clock)


def one_dimensional(x: Any, missing: Any) -> tuple[NDArray[Any], Mask]:
    if type(x) is not np.ndarray and is_table(x):
        names = list(getattr(x, "column_names", x.columns))
        raise InputError(
            f"x is a table; choose one of its columns, {names!r:.200}, with "
            "driftgp.read(table, column), which also finds its times and tracks"
        )
    values, mask = real_array(x, "x", missing)
    check_shape(values.shape)
    return values, mask


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 1:
        return
    if not shape:
        raise InputError("x must be a sequence of samples, not a single value")
    remedy = (
        "use x.ravel()"
        if sum(length != 1 for length in shape) <= 1
        else "for several variables use fit_field; for rows that record one system use list(x), "
        "and for a fit of each row use fit_many"
    )
    raise InputError(f"x must be one-dimensional, but has shape {shape}; {remedy}")


def step_in(dt: Any, unit: str | None) -> tuple[float | None, str | None]:
    """dt as a plain number, and the full name of its unit."""
    if unit is not None:
        if not isinstance(unit, str):
            raise InputError(f"time_unit must be a name such as 'second', not {unit!r}")
        unit = unit_name(unit)
    if isinstance(dt, datetime.timedelta | np.timedelta64):
        seconds = float(elapsed([dt], np.timedelta64(0, "s"), "second")[0])
        unit = unit or natural_unit(seconds)
        return seconds / seconds_in(unit), unit
    if not is_single_value(dt):
        raise InputError("dt must be one number; pass sample times as t=")
    if dt is None or type(dt) is float:
        return dt, unit
    number = dt[()] if isinstance(dt, np.ndarray) else dt
    if isinstance(number, bool) or not isinstance(number, numbers.Real):
        raise InputError(f"dt must be a real number, not {dt!r}")
    return float(number), unit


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


def _clock(stamps: NDArray[Any], unit: str | None, is_part: bool) -> Clock:
    few = is_part and len(stamps) < _FEWEST_TELLING_STAMPS
    if len(stamps) > 1 and not (few and (stamps[1:] > stamps[:-1]).all()):
        return resolve_times(stamps, unit=unit)
    if not len(stamps):
        return Clock(None, np.empty(0), unit, stamps=stamps)
    if stamps.dtype.kind == "M" and skips_weekends(stamps):
        return resolve_times(stamps, unit=unit)
    if stamps.dtype.kind in "mM" and unit is None:
        unit = resolve_times(stamps).unit if len(stamps) > 1 else "second"
    times = elapsed(stamps, stamps[0], unit)
    if stamps.dtype.kind == "M" and unit == "business day":
        times = np.cumsum(without_weekends(np.diff(times, prepend=0)))
    return Clock(None, times, unit, stamps=stamps)


def _with_step(recording: Recording, dt: Any, unit: str | None, notes: tuple[str, ...]) -> Source:
    """A dt overrules the step of times that x carries, but not their order or their gaps."""
    if recording[3] is not None:
        notes = (*notes, "The times are uneven, but dt was given: the samples count as dt apart.")
    return Source((*recording[:2], dt, None), unit, notes)


def _from_file(file: Any, dt: Any, t: Any, unit: str | None, missing: Any) -> Source:
    if t is not None:
        raise InputError("this recording carries its own times; leave out t")
    values, mask = one_dimensional(file.x, missing)
    notes = (*file.warnings, *file.notes)
    if dt is not None:
        return _with_step((values, mask, file.dt, file.t), dt, unit, notes)
    unit = unit or file.time_unit
    scale = units_in(file.time_unit, unit)
    if file.t is None:
        return Source((values, mask, file.dt * scale, None), unit, notes)
    times = np.require(file.t if scale == 1 else file.t * scale, np.float64, ["C", "A"])
    dated = file.clock is not None and file.clock.stamps.dtype.kind in "mM"
    clock = file.clock if dated else Clock(None, times, unit, stamps=times)
    return Source((values, mask, None, times), unit, notes, clock)
