"""Loads the chosen columns of a table of any shape as one sample to a row."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._support.pages import chunks
from driftgp._support.spool import spooled
from driftgp._times.stamps import as_stamps
from driftgp.files._arrays import holds_code, with_gaps
from driftgp.files._choice import Choice
from driftgp.files._dates import dates_from_parts
from driftgp.files._headings import rises_evenly
from driftgp.files._table import Table, approximately


class Samples:
    """Values `x` with any `stamps`. Those that agree in all `labels` are one recording."""

    def __init__(self, table: Table, choice: Choice) -> None:
        self.table, self.choice = table, choice
        self.place: Callable[[int], str] = table.place
        self.stamps: NDArray[Any] | None = None
        self.labels: list[NDArray[Any]] = []
        self.names: Any = None  # spells out the first of the labels
        if choice.shape == "rows":
            self._from_rows()
        else:
            labels = choice.tracks + choice.suspects
            numbers = choice.values + choice.force
            loaded = iter(table.load(numbers + choice.times, labels))
            values, times = ([next(loaded) for _ in ks] for ks in (numbers, choice.times))
            if not len(values[0]):
                raise InputError("it has no rows")
            if times:
                summed = len(times) == 1 or times[0].dtype.kind == "M"
                stamps = sum(times[1:], times[0]) if summed else dates_from_parts(times)
                self.stamps = as_stamps(stamps)
            if choice.shape == "columns":
                self._from_columns(values)
            elif choice.shape == "months":
                self._from_months(values, times[0])
            else:
                self._from_long(values, dict(zip(labels, loaded, strict=True)))
        self.x: NDArray[Any] = _without(self.x, [*map(approximately, table.request.missing)])
        if choice.force and _is_empty(self.x[:, -1]):
            table.refuse(f"{table.label(*choice.force)} has no values")
        if _is_empty(self.x[:, :-1] if choice.force else self.x):
            table.refuse(f"{table.label(*choice.values[:1]) or 'it'} has no values")

    def keep(self, kept: NDArray[np.bool_]) -> None:
        def some(values: NDArray[Any]) -> NDArray[Any]:
            return spooled(part[k] for part, k in zip(chunks(values), chunks(kept), strict=True))

        place = self.place
        self.x, self.labels = some(self.x), [*map(some, self.labels)]
        self.stamps = None if self.stamps is None else some(self.stamps)
        self.place = lambda row: place(int(np.flatnonzero(kept)[row]))

    def _end_to_end(self, lengths: Any) -> None:
        self.labels = [np.repeat(np.arange(1, len(lengths) + 1), lengths)]

    def _from_long(self, values: list[NDArray[Any]], labels: dict[int, NDArray[Any]]) -> None:
        table, choice, self.x = self.table, self.choice, values[0]
        if any(len(each) != len(self.x) for each in values):
            table.refuse("the chosen columns differ in length")
        if choice.as_matrix or choice.force:
            self.x = spooled(map(np.column_stack, zip(*map(chunks, values), strict=True)))
        usable = {k: c for k, c in labels.items() if len(c) == len(self.x) and not _is_empty(c)}
        if choice.track not in (None, "any") and (unusable := labels.keys() - usable.keys()):
            table.refuse(f"{table.label(*unusable)} does not hold a label for each value")
        labels = usable
        for k in labels.keys() & choice.suspects:
            if _shows_series(labels[k], self.stamps):
                table.refuse(
                    f"its rows mix several series, which {table.label(k)} tells apart; name it in "
                    "`track=` to fit them as recordings of one system, or set `track=` to none if "
                    "they are one"
                )
        if lengths := table.columns[choice.values[0]].lengths:
            self._end_to_end(lengths)
        # A column such as "trial" may only number the rows.
        elif tracks := [k for k in choice.tracks if k in labels and not _all_differ(labels[k])]:
            table.notes.append(f"Recordings are told apart by {table.label(*tracks)}.")
            self.labels, self.names = [labels[k] for k in tracks], table.label_names.get(tracks[0])
            labelled = np.logical_and.reduce([np.isfinite(codes) for codes in self.labels])
            if not labelled.any():
                table.refuse(f"{table.label(*tracks)} is empty")
            if lost := len(labelled) - np.count_nonzero(labelled):
                table.notes.append(f"Rows left out because they belong to no recording: {lost:,}.")
                self.keep(labelled)

    def _from_rows(self) -> None:
        (x, lengths), notes = self.table.rows(), self.table.notes
        if len(lengths) > 1 and rises_evenly(x[int(np.isnan(x[0])) : lengths[0]]):
            notes.append("The first row counts the samples, and was left out.")
            x, lengths = x[lengths[0] :], lengths[1:]
        starts = np.cumsum(lengths) - lengths
        if len(starts) > 4 and _all_differ(x[starts]) and not np.any(x[starts] % 1):
            notes.append("The first column numbers the recordings, and was left out.")
            x, lengths = np.delete(x, starts), lengths - 1
        notes.append("Each row is a recording.")
        self.x = x
        self._end_to_end(lengths)

    def _from_columns(self, values: list[NDArray[Any]]) -> None:
        table, lengths = self.table, [*map(len, values)]
        table.notes.append(f"Each {'row' if table.turned else 'column'} of values is a recording.")
        if self.stamps is not None:
            if {*lengths} != {len(self.stamps)}:
                table.refuse("its values and its times differ in length")
            self.stamps = np.tile(self.stamps, len(values))
        self.x, self.place = np.concatenate(values), lambda row: table.place(row % lengths[0])
        names = [table.columns[k].name or str(k + 1) for k in self.choice.values]
        self.names = np.array([None, *names])
        self._end_to_end(lengths)

    def _from_months(self, values: list[NDArray[Any]], years: NDArray[Any]) -> None:
        table, rows = self.table, np.arange(len(years))[:: -1 if years[0] > years[-1] else 1]
        self.x = x = np.column_stack(values)[rows].ravel().astype(np.float64)
        for extreme in {np.fmin.reduce(x), np.fmax.reduce(x)}:
            if re.fullmatch(r"-?(999+(\.9+)?|99\.9+)|-99|-9\.9+", f"{extreme:g}"):
                table.notes.append(f"The value {extreme:g} was taken to mark a gap.")
                x[x == extreme] = np.nan
        self.stamps = dates_from_parts([np.repeat(years[rows], 12), np.arange(len(x)) % 12 + 1.0])
        self.place = lambda k: table.place(rows[k // 12])


def _is_empty(values: NDArray[Any]) -> bool:
    return all(np.isnan(part).all() for part in chunks(values))


def _all_differ(codes: NDArray[Any]) -> bool:
    return bool(np.all(codes[1:] > codes[:-1]))


def _shows_series(codes: NDArray[Any], stamps: NDArray[Any] | None) -> bool:
    """Whether labels recur, other than as a rare change in a series that goes on."""
    if all(np.all((part == codes[0]) | np.isnan(part)) for part in chunks(codes)):
        return False
    _, which, counts = np.unique(codes, return_inverse=True, return_counts=True)
    recurring = codes[(counts[which] > 1) & np.isfinite(codes)]
    changes = np.count_nonzero(np.diff(recurring)) * (2 * len(recurring) > len(codes))
    goes_on = stamps is not None and (_all_differ(stamps) or _all_differ(stamps[::-1]))
    return bool(changes > (max(2, len(codes) / 1000) if goes_on else 0))


def _without(x: NDArray[Any], marks: Sequence[float]) -> NDArray[Any]:
    """The samples with NaN for each mark. They are copied only if they hold one."""
    codes = [mark for mark in marks if np.isfinite(mark)]
    if not codes or not any(holds_code(part, codes).any() for part in chunks(x)):
        return x
    return spooled(with_gaps(part, holds_code(part, codes)) for part in chunks(x))
