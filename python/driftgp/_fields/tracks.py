"""Turns x, its clock and its inputs into the tracks that the core reads."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._inputs.arrays import (
    is_from_file,
    is_instance,
    is_several,
    is_single_value,
    is_table,
    real_array,
)
from driftgp._inputs.options import step_in
from driftgp._inputs.recordings import few_notes, with_clocks
from driftgp._inputs.source import adapt, check_one_clock

TIME = "time"
MOST_COORDINATES = 6
_SAME_STEP = 1e-3  # relative; rounded time stamps give steps that differ by less
_SHORTEST_TRACK = 4  # shorter ones add nothing, and their times may not show the step


class Column(NamedTuple):
    values: Any
    name: str | None = None
    period: float | None = None


@dataclass(frozen=True)
class Tracks:
    """Tracks with the same columns, on one clock."""

    columns: list[list[tuple[Any, ...]]]
    dt: float | None
    unit: str | None
    variables: int
    names: tuple[str | None, ...]
    """Of the variables and the recorded inputs, like `periods`."""
    periods: tuple[float | None, ...]
    time_input: bool
    notes: tuple[str, ...] = ()

    def sampling(
        self, order: Any, period: Any, lag: Any, missing: Any, outliers: Any
    ) -> dict[str, Any]:
        """What the core takes, checked by it."""
        if self.dt is None:
            raise InputError("the step is missing: give dt, or regular times t")
        sampling = {
            "dt": self.dt,
            "variables": self.variables,
            "inputs": len(self.names) - self.variables,
            "time_input": self.time_input,
            "order": order,
            "periods": _periods(self.periods if period is None else period, self),
            "lag": lag,
            "missing": missing,
            "outliers": outliers,
        }
        return _core.FieldSummary([], sampling, 1, None).sampling()

    def check_like(self, sampling: dict[str, Any], what: str) -> None:
        """Refuses columns or a step other than those of a field or a summary."""
        own = self.variables, len(self.names) - self.variables
        if own != (wanted := (sampling["variables"], sampling["inputs"])):
            raise InputError(
                f"{what} has {wanted[0]} variables and {wanted[1]} recorded inputs, but this has "
                f"{own[0]} and {own[1]}"
            )
        if self.dt is not None and not math.isclose(self.dt, sampling["dt"], rel_tol=_SAME_STEP):
            raise InputError(f"{what} has the step {sampling['dt']:g}, but this has {self.dt:g}")


def _periods(period: Any, tracks: Tracks) -> list[float]:
    if is_single_value(period):  # that of every variable
        period = [period] * tracks.variables + [None] * (len(tracks.names) - tracks.variables)
    entries = list(period)
    if tracks.time_input and len(entries) == len(tracks.names) + 1 and entries[-1] is None:
        entries.pop()
    if len(entries) != len(tracks.names):
        raise InputError(
            f"period needs an entry, or None, for each of the {len(tracks.names)} variables and "
            f"recorded inputs, not {len(entries)}"
        )
    values, _ = real_array([1 if each is None else each for each in entries], "period")
    if values.ndim != 1 or not (values > 0).all():
        raise InputError(f"a period must be a positive number or None, not {period!r:.60}")
    return [0.0 if each is None else float(each) for each in entries]


def gather_tracks(x: Any, dt: Any, t: Any, inputs: Any, unit: str | None, missing: Any) -> Tracks:
    """One track or a list of them."""
    check_one_clock(dt, t)
    if _is_rows(x):
        x = real_array(x, "x", missing)[0]
    if is_from_file(x) and x.starts is not None and any(map(_is_time, _listed(inputs))):
        x = list(x)  # The time starts afresh in each.
    elif getattr(x, "ndim", None) == 3:
        x = list(x)
    if not is_several(x):
        return _track(x, dt, t, inputs, unit, missing)

    shared = all(isinstance(each, str) for each in _listed(inputs))
    if not shared and (not hasattr(inputs, "__len__") or len(inputs) != len(x)):
        raise InputError(f"there are {len(x)} tracks, so inputs needs an entry for each")
    parts = []
    for index, (one, step, times) in enumerate(with_clocks(x, dt, t)):
        try:
            parts.append(
                _track(one, step, times, inputs if shared else inputs[index], unit, missing)
            )
        except InputError as error:
            raise InputError(f"track {index}: {error}") from None
        unit = parts[-1].unit
    return _together(parts)


def _together(parts: Sequence[Tracks]) -> Tracks:
    first = next((part for part in parts if part.dt is not None), parts[0])
    for index, part in enumerate(parts):
        shape = part.variables, part.names, part.time_input
        if shape != (first.variables, first.names, first.time_input):
            raise InputError(f"track {index} does not have the same columns as the others")
        if part.dt and first.dt and not math.isclose(part.dt, first.dt, rel_tol=_SAME_STEP):
            raise InputError(
                f"all tracks need the same step, but track {index} has {part.dt:g} and an "
                f"earlier one {first.dt:g}"
            )
    notes = [note for part in parts for note in part.notes]
    lengths = {len(part.columns[0][0][0]) for part in parts}
    if first.variables == 1 and 1 < len(parts) <= MOST_COORDINATES and len(lengths) == 1:
        notes.append(
            f"The list was taken as {len(parts)} tracks of one variable; for {len(parts)} "
            "variables, pass numpy.column_stack(x)."
        )
    return replace(first, columns=[part.columns[0] for part in parts], notes=few_notes(notes))


def _is_rows(x: Any) -> bool:
    """Whether x is a table written as nested lists, rather than a list of tracks."""
    if not (is_several(x) and isinstance(x[0], list | tuple)):
        return False
    return 0 < len(x[0]) <= MOST_COORDINATES < len(x) and is_single_value(x[0][0])


def _is_time(entry: Any) -> bool:
    return isinstance(entry, str) and entry == TIME


def _listed(inputs: Any) -> list[Any]:
    """The entries of `inputs`: names, or arrays of one or more columns."""
    if isinstance(inputs, list | tuple) and not _is_rows(inputs):
        is_values = bool(inputs) and is_single_value(inputs[0]) and not isinstance(inputs[0], str)
        return [inputs] if is_values else list(inputs)
    return [] if inputs is None else [inputs]


def _columns(x: Any, what: str, missing: Any) -> list[Column]:
    if is_table(x):
        names = getattr(x, "column_names", x.columns)
        return [Column(x[name], str(name)) for name in names]
    if is_from_file(x):
        if x.force is not None:
            raise InputError("a field takes no force; read its column as one of the inputs")
        values = x.x if x.x.ndim == 2 else x.x[:, None]
        labels, periods = (each or [None] * values.shape[1] for each in (x.names, x.periods))
        return list(map(Column, values.T, labels, periods))
    if is_instance(x, "pandas", "Series"):
        return [Column(x, None if x.name is None else str(x.name))]
    values, mask = real_array(x, what, missing)
    if values.ndim not in (1, 2):
        raise InputError(f"{what} must have a row for each sample, but has shape {values.shape}")
    if values.ndim == 2 and not 0 < values.shape[1] <= MOST_COORDINATES:
        is_wide = values.shape[1] > len(values)
        hint = "; transpose it, or for rows that are tracks use list(x)" if is_wide else ""
        raise InputError(
            f"{what} has shape {values.shape}: too {'many' if values.shape[1] else 'few'} "
            f"variables, as there can be 1 to {MOST_COORDINATES}, each in a column{hint}"
        )
    whole = values if mask is None else np.ma.array(values, mask=mask)
    return [Column(whole)] if values.ndim == 1 else list(map(Column, whole.T))


def _track(x: Any, dt: Any, t: Any, inputs: Any, unit: str | None, missing: Any) -> Tracks:
    variables, recorded = _columns(x, "x", missing), []
    entries = _listed(inputs)
    for entry in entries:
        if not isinstance(entry, str):
            recorded += _columns(entry, "inputs", missing)
        elif entry != TIME:
            names = [column.name for column in variables]
            if entry not in names:
                raise InputError(
                    f'inputs must be samples, "time" or the names of columns of x, but x has no '
                    f"column {entry!r}"
                )
            recorded.append(variables.pop(names.index(entry)))
    if not variables:
        raise InputError("there must be at least one variable that is not an input")
    columns = [*variables, *recorded]
    if len({len(column.values) for column in columns}) > 1:
        raise InputError(
            f"x has {len(columns[0].values)} samples, but inputs has "
            f"{' and '.join(str(len(column.values)) for column in recorded)}"
        )

    if t is None and dt is None and is_instance(x, "pandas", "DataFrame"):
        t = x.index if x.index.dtype.kind in "mM" else None
    if len(columns[0].values) < _SHORTEST_TRACK and t is not None:
        columns, t = [each._replace(values=np.empty(0)) for each in columns], None
    found = []
    for index, column in enumerate(columns):
        values = column.values
        if is_from_file(x):  # It knows the clock.
            values = replace(x, x=values, tracks=None, starts=None)
        try:
            found.append(adapt(values, dt, t, None, unit, missing))
        except InputError as error:
            if not str(error).startswith("x must hold"):
                raise
            raise InputError(f"column {column.name or index!r} of {error}") from None
    if found[0].t is not None:
        raise InputError(
            "the times are irregular, and fit_field needs a regular clock, which may have gaps; "
            "resample the recording, or give `dt=` to take the samples as evenly spaced"
        )
    return Tracks(
        [[each.recording for each in found]],
        found[0].dt,
        found[0].unit,
        len(variables),
        tuple(column.name for column in columns),
        tuple(column.period for column in columns),
        any(map(_is_time, entries)),
        found[0].notes,
    )


def blank_tracks(dt: Any, variables: Any, inputs: Any, unit: str | None) -> Tracks:
    """No samples, for `inputs` that holds a count, "time", or both."""
    entries = list(inputs) if isinstance(inputs, list | tuple) else [inputs or 0]
    counts = [variables, *(entry for entry in entries if not _is_time(entry))]
    if not all(isinstance(n, int | np.integer) and 0 <= n <= MOST_COORDINATES for n in counts):
        raise InputError(
            f'variables and inputs must be counts up to {MOST_COORDINATES}; inputs may be "time"'
        )
    unknown = (None,) * sum(counts)
    return Tracks([], *step_in(dt, unit), variables, unknown, unknown, any(map(_is_time, entries)))
