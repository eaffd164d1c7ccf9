"""The way in for x, dt, t and force: tells one recording from several, and adapts each once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from driftgp._errors import InputError
from driftgp._inputs.arrays import is_from_file, is_ready, is_several, is_single_value
from driftgp._inputs.forces import force_for_each
from driftgp._inputs.options import step_in
from driftgp._inputs.source import Source, adapt

_MOST_NOTES = 6


class Given(NamedTuple):
    """One recording or a list of them, as the user passed it."""

    x: Any
    dt: Any
    t: Any
    force: Any


class Prepared(NamedTuple):
    """Recordings as the core reads them, in one unit of time."""

    recordings: list[tuple[Any, ...]]
    unit: str | None
    notes: tuple[str, ...]


def prepare(
    x: Any, dt: Any, t: Any, unit: str | None, missing: Any, force: Any = None, period: Any = None
) -> Prepared:
    plain = type(dt) is float and t is None and force is None and unit is None
    if plain and type(x) is list and x and all(map(is_ready, x)):  # as for 100,000 short tracks
        return Prepared([(each, None, None, None, dt, None) for each in x], None, ())
    return gather(sources(x, dt, t, unit, missing, force, period))


def gather(parts: Sequence[Source]) -> Prepared:
    if len(parts) == 1:
        return Prepared([parts[0].recording], parts[0].unit, few_notes(parts[0].notes))
    notes = (f"Recording {i}: {note}" for i, part in enumerate(parts) for note in part.notes)
    return Prepared([part.recording for part in parts], parts[-1].unit, few_notes(notes))


def sources(
    x: Any,
    dt: Any,
    t: Any,
    unit: str | None,
    missing: Any = None,
    force: Any = None,
    period: Any = None,
    is_part: bool = False,
) -> list[Source]:
    """One recording or a list of them. Dates are measured in `unit`, or in that of the first."""
    if not is_several(x):
        return [adapt(x, dt, t, force, unit, missing, period, is_part)]
    parts, given = [], unit
    arguments = list(for_each(x, dt, t, force))
    for index, each in enumerate(arguments):
        try:
            parts.append(adapt(*each, unit, missing, period, True))
        except InputError as error:
            raise InputError(f"recording {index}: {error}") from None
        unit = parts[-1].unit
    if given is None and unit is not None:
        _check_all_have_units(parts, arguments)
    return parts


def for_each(xs: Sequence[Any], dt: Any, t: Any, force: Any) -> Iterable[tuple[Any, Any, Any, Any]]:
    """Each recording with its dt, t and force, which may be shared or given for each."""
    return zip(xs, *_clocks(xs, dt, t), force_for_each(xs, force), strict=True)


def with_clocks(xs: Sequence[Any], dt: Any, t: Any) -> Iterable[tuple[Any, Any, Any]]:
    return zip(xs, *_clocks(xs, dt, t), strict=True)


def _clocks(xs: Sequence[Any], dt: Any, t: Any) -> tuple[Sequence[Any], Sequence[Any]]:
    dts = [dt] * len(xs) if is_single_value(dt) else dt
    several = is_several(t) or getattr(t, "ndim", 1) == 2
    several = several or (isinstance(t, list | tuple) and bool(t) and t[0] is None)
    ts = t if several else [t] * len(xs)
    for name, given in (("dt", dts), ("t", ts)):
        if len(given) != len(xs):
            raise InputError(f"there are {len(xs)} recordings, but {name} has {len(given)} entries")
    return dts, ts


def _check_all_have_units(parts: Sequence[Source], arguments: Sequence[tuple[Any, ...]]) -> None:
    """A plain number must not borrow the unit of another recording's dates."""
    first: dict[bool, int] = {}  # with a unit of its own, and without
    for index, (part, (x, dt, *_)) in enumerate(zip(parts, arguments, strict=True)):
        stated = is_from_file(x) and x.time_unit and (dt is None or (x.dt is None and x.t is None))
        dated = part.clock is not None and part.clock.stamps.dtype.kind in "mM"
        if len(part.values):
            first.setdefault(bool(stated or dated or step_in(dt, None)[1]), index)
    if len(first) > 1:
        raise InputError(
            f"recording {first[True]} counts time by the {parts[-1].unit}, but recording "
            f"{first[False]} names no unit; give it as `time_unit=`"
        )


def period_of(x: Any, given: float | None) -> float | None:
    """The period that was given, or else the one that the files of x state."""
    if given is not None or type(x) is np.ndarray:
        return given
    others = (each for each in (x if is_several(x) else [x]) if type(each) is not np.ndarray)
    stated: set[float | None] = {each.period for each in others if is_from_file(each)}
    if len(stated) > 1:
        raise InputError("the files state different periods, or only some do; give `period=`")
    return stated.pop() if stated else None


def one_of(parts: Sequence[Source], index: int) -> Source:
    """A recording by its number, where each of those that a table joins counts as one."""
    for part in parts:
        count = 1 if part.starts is None else len(part.starts)
        if index < count:
            break
        index -= count
    if part.starts is None or count == 1:
        return part
    rest = slice(part.starts[index], None)
    times = None if part.t is None else part.t[rest] - part.t[rest][0]
    return Source(part.values[rest], dt=part.dt, t=times, unit=part.unit)


def few_notes(notes: Iterable[str]) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(notes))
    if len(distinct) <= _MOST_NOTES:
        return distinct
    return (*distinct[: _MOST_NOTES - 1], "Further notes of this kind were left out.")
