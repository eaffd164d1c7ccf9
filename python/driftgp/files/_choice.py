"""Which columns hold the values, the times and the tracks: as told, as is plain, or not at all."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from driftgp._errors import InputError
from driftgp.files import _headings
from driftgp.files._cells import ZONES
from driftgp.files._headings import counts_frames, fold, is_age, is_before_present, is_time_name
from driftgp.files._table import Column, Table

_DATES = ("date", "year_last")


class Typed(str):
    """A column as it was typed on a command line, where 2 may be a name or a position."""


class SeveralColumns(InputError):
    """Nothing shows which of them holds the values, or the times."""


@dataclass
class Choice:
    values: list[int]
    #: None, one, a date with its time of day and zone, or year, month, day ...
    times: list[int] = field(default_factory=list)
    #: None or one. It is loaded beside the values, so that it follows them.
    force: list[int] = field(default_factory=list)
    #: Columns that tell recordings apart, and those that would show the table to mix series.
    tracks: list[int] = field(default_factory=list)
    suspects: list[int] = field(default_factory=list)
    #: A row is one sample ("long") or one year ("months"), or recordings are "rows" or "columns".
    shape: str = "long"
    age: bool = False
    counts_frames: bool = False
    as_matrix: bool = False
    #: The argument `track`, as it was given.
    track: Any = None


def choose(
    table: Table, column: Any, time: Any, track: Any, force: Any, dt: float | None, age: bool
) -> Choice:
    """The columns to load. Whatever the user did not say is noted on the table."""
    if not (columns := table.columns):
        raise InputError("it has no columns")
    choice = Choice(_find_all(table, column, "column"), _find_all(table, time, "time"), age=age)
    choice.track, choice.as_matrix = track, isinstance(column, list | tuple)
    choice.force = _find_all(table, force, "force")
    if len(choice.force) > 1 or {*choice.force} & {*choice.values, *choice.times}:
        table.refuse("the force must be one column, other than the values and the times")
    free = [k for k in range(len(columns)) if k not in choice.values + choice.times + choice.force]
    if track in ("rows", "columns"):
        choice.shape = "rows" if (track == "rows") != table.turned else "columns"
    elif track in (None, "any"):
        choice.tracks = [k for k in free if _headings.names_tracks(columns[k])]
        rest = (columns[k] for k in free if k not in choice.tracks)
        if not choice.values and not any(_may_hold_values(each) for each in rest):
            choice.tracks = []  # as in a table of times and counts of "cell"
    elif track != "none":
        choice.tracks = _find_all(table, track, "track")
    if not choice.values + choice.force and choice.shape == "long" and _holds_months(columns):
        table.notes.append("Each row is a year, and was read as its twelve months.")
        return Choice(list(range(1, 13)), [0], shape="months")
    free = [k for k in free if k not in choice.tracks and not columns[k].aside]
    if not choice.times and len(columns) > 1:
        choice.times = _evident_time(columns, free, choice, dt)
    finer = _finer_times(columns, choice.times[0]) if len(choice.times) == 1 else []
    if not choice.values:
        free = [k for k in free if k not in choice.times + finer]
        _choose_values(table, choice, free, dt)
    if choice.force and choice.shape != "long":
        raise InputError("`force=` needs a table with a row for each sample")
    if choice.shape == "rows":
        if column is not None or time is not None:
            raise InputError("with a recording in each row, leave out `column=` and `time=`")
        return Choice([], shape="rows", age=age)
    for k in choice.values + choice.force:
        if columns[k].kind not in ("number", "missing"):
            table.refuse(f"{table.label(k)} does not hold real numbers")
    if len(choice.times) == 1:
        choice.times += [k for k in finer if k not in choice.values]
        _check_times(table, choice, time is not None, dt)
    else:
        _check_rows_in_order(table, choice, free, dt)
    if track != "none" and not choice.tracks and choice.shape == "long":
        firsts = [columns[k].examples[:2] for k in choice.times]
        shared = bool(firsts) and all(len(set(cells)) == 1 for cells in firsts)
        others = (k for k in free if k not in choice.values + choice.times)
        choice.suspects = [k for k in others if _headings.may_name_series(columns[k], shared)]
    return choice


def _find_all(table: Table, wanted: Any, option: str) -> list[int]:
    several = wanted if isinstance(wanted, list | tuple) else [] if wanted is None else [wanted]
    return [_find(table, each, option) for each in several]


def _find(table: Table, wanted: Any, option: str) -> int:
    """The index of the column with this name, or at this position from 1."""
    columns, told = table.columns, re.fullmatch(r"(name|position):(\d+)", str(wanted))
    how, text = told.groups() if told else ("position" * (not isinstance(wanted, str)), str(wanted))
    named = [k for k, each in enumerate(columns) if text in each.names[:1]]
    named = named or [k for k, each in enumerate(columns) if fold(text) in map(fold, each.names)]
    placed = [int(text) - 1] if text.isdecimal() and 1 <= int(text) <= len(columns) else []
    if isinstance(wanted, Typed) and not told and named and placed and named != placed:
        remedy = f"give `{option}=` name:{text} or position:{text}"
        table.refuse(f"{text} is both a name and a position; {remedy}")
    found = {"name": named, "position": placed}.get(how, named or placed)
    if len(found) > 1:
        table.refuse(f"several columns are named {text!r}; give `{option}=` a position")
    if found and columns[found[0]].kind == "unread":
        table.refuse(f"{table.label(*found)} is {columns[found[0]].example}")
    if not found:
        table.refuse(f"it has no column {wanted!r}; give `{option}=` a name, or a position from 1")
    return found[0]


def _evident_time(
    columns: Sequence[Column], free: list[int], choice: Choice, dt: float | None
) -> list[int]:
    """The columns that, by their kind or else their name, hold times."""
    frames = [k for k in free if counts_frames(columns[k]) and choice.track != "none"][:1]
    numeric = [k for k in free if columns[k].kind == "number"]
    signs = (is_time_name, is_before_present, *[is_age] * choice.age)
    named = [k for k in numeric if any(sign(columns[k]) for sign in signs)]
    if choice.values and len({columns[k].names for k in named}) == 1:  # each channel has its own
        named = [k for k in named if k < choice.values[0]][-1:] or named
    dated = [k for k in free if columns[k].kind in _DATES]
    clocks = [k for k in free if columns[k].kind == "clock"]
    return (frames if dt else []) or dated or clocks or named or frames


def _finer_times(columns: Sequence[Column], time: int) -> list[int]:
    """The columns that complete a time: a time of day and a zone, or month, day and so on."""
    if columns[time].kind in _DATES:
        clocks = [k for k, column in enumerate(columns) if column.kind == "clock"]
        named = [k for k in clocks if _headings.is_named(columns[k], "time( of day)?")]
        found = [time + 1] if time + 1 in clocks else named[:1]
        following = range(max([time, *found]) + 1, len(columns))[:1]
        return found + [k for k in following if columns[k].example in ZONES]
    numeric = [k for k, column in enumerate(columns) if column.kind == "number"]
    found = []
    for part in ("year|yr", "month|mon?", "day|dy", "hour|hr", "minute|min", "second|sec"):
        matches = [k for k in numeric if _headings.is_named(columns[k], part)]
        if len(matches) != 1:
            break
        found += matches
    return found[1:] if found[:1] == [time] else []


def _may_hold_values(column: Column) -> bool:
    clock = counts_frames(column) or is_time_name(column)
    return column.kind in ("number", "missing") and not clock


def _holds_months(columns: Sequence[Column]) -> bool:
    """Whether the rows are years, each followed by its twelve months."""
    years = columns[0].numbers()
    if len(columns) < 13 or len(years) < 2 or not 1000 < years[0] < 2500:
        return False
    names = " ".join(fold(column.name)[:3] for column in columns[1:13])
    unnamed = len(columns) < 15 and names.split() in ([], [*map(str, range(1, 13))])
    return all(np.abs(np.diff(years)) == 1) and bool(unnamed or re.match("jan feb .* de.$", names))


def _choose_values(table: Table, choice: Choice, free: list[int], dt: float | None) -> None:
    columns = table.columns
    counts = columns[0].examples[:3] in (("0", "1", "2"), ("1", "2", "3"))
    is_index = counts and not columns[0].names and all(each.names for each in columns[1:])
    free = [k for k in free if (k or not is_index) and _may_hold_values(columns[k])] or free
    numeric = [k for k in free if columns[k].kind == "number"]
    # A column may be empty for as far as the file has been seen.
    numeric = numeric or [k for k in free if columns[k].kind == "missing" and columns[k].names]
    if not numeric:
        table.refuse("it has no column of numbers to fit")
    if choice.track == "any" and len(numeric) > 1 and not choice.tracks:
        choice.shape = "columns" if choice.times else _direction(table, numeric)
    if choice.shape == "columns":
        rising = [k for k in numeric if _headings.rises_evenly(columns[k].numbers())]
        choice.times = choice.times or rising[:1]
        numeric = [k for k in numeric if k not in rising] or numeric
    elif choice.shape == "long" and len(numeric) > 1:
        timed = choice.times or dt or columns[numeric[0]].dt
        advice = "" if timed else ", and any times with `time=`"
        if len(numeric) > 4 and not choice.tracks:
            advice += ", or set `track=` to rows or columns if each is a recording"
        reason = f"several columns could hold the values; choose with `column=`{advice}"
        table.refuse(reason, SeveralColumns)
    elif choice.shape == "long" and len(columns) > 1:
        table.notes.append(f"The values are {table.label(numeric[0])}.")
    choice.values = numeric


def _direction(table: Table, numeric: list[int]) -> str:
    """Whether recordings are the rows or the columns: neighbours in time are the more alike."""
    cells = np.array([*zip(*(table.columns[k].numbers() for k in numeric), strict=False)])
    steps = (np.abs(np.diff(cells, axis=axis)) for axis in (1, 0))
    along, down = (np.median(d[d >= 0]) if (d >= 0).any() else np.inf for d in steps)
    if not (along > 1.5 * down or down > 1.5 * along):
        table.refuse("its recordings may be its rows or its columns; set `track=` to either")
    return "columns" if along > down else "rows"


def _check_times(table: Table, choice: Choice, told: bool, dt: float | None) -> None:
    stamps, name = table.columns[choice.times[0]], table.label(*choice.times)
    if choice.times[0] in choice.values:
        table.refuse(f"{name} cannot hold both the values and the times")
    if stamps.kind == "text":
        table.refuse(f"{name} holds neither numbers nor dates in a known form")
    choice.counts_frames = counts_frames(stamps) or bool(told and dt)
    if choice.counts_frames and not (counts_frames(stamps) or _headings.counts_ticks(stamps)):
        raise InputError(
            f"{name} does not count frames; give only one of `time=`, `dt=` and `rate=`"
        )
    if (not told or len(choice.times) > 1) and (dt is None or choice.counts_frames):
        table.notes.append(f"The times are {name}.")
    if not choice.age and stamps.kind == "number" and is_before_present(stamps):
        choice.age = True
        table.notes.append(f"By its name, {name} counts backwards from the present.")
    elif not choice.age and is_age(stamps):
        table.notes.append(f"If {name} counts backwards, set `age=`.")


def _check_rows_in_order(table: Table, choice: Choice, free: list[int], dt: float | None) -> None:
    """Without a step, a table whose times were not found must have no column that could be."""
    columns = table.columns
    has_step = dt or columns[choice.values[0]].dt
    if choice.times and dt is None:
        table.refuse("several columns could hold the times; choose with `time=`")
    choice.times = []
    for k in free:
        if columns[k].kind == "text" and is_time_name(columns[k]):
            unknown = f"{table.label(k)} holds neither numbers nor dates in a known form"
            if not has_step:
                table.refuse(f"{unknown}; give `dt=` or `rate=` to take the rows in order")
            table.notes.append(f"The rows were taken in order, as {unknown}.")
    others = [k for k in free if columns[k].kind == "number" and k not in choice.values]
    for k in others if dt else ():
        if _headings.skips_steps(columns[k]):
            table.notes.append(
                f"The given step was taken to lie between rows. If it is one count of "
                f"{table.label(k)}, name that column with `time=`."
            )
    if others and not has_step and not choice.tracks:
        table.refuse("choose the times with `time=`, or give `dt=` or `rate=`", SeveralColumns)
