"""Loads the chosen columns of a table of any shape as one sample to a row."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._support.pages import chunks
from driftgp._support.spool import spooled
from driftgp.files._choice import Choice, label, refuse
from driftgp.files._dates import dates_from_parts
from driftgp.files._headings import rises_evenly
from driftgp.files._table import Table, approximately


@dataclass
class Samples:
    x: NDArray[Any]
    stamps: NDArray[Any] | None
    place: Callable[[int], str]
    #: Samples that agree in all of these are one recording. `names` spells out the first.
    labels: list[NDArray[Any]] = field(default_factory=list)
    names: Any = None

    def keep(self, kept: NDArray[np.bool_]) -> None:
        def some(values: NDArray[Any]) -> NDArray[Any]:
            return spooled(part[k] for part, k in zip(chunks(values), chunks(kept), strict=True))

        place = self.place
        self.x, self.labels = some(self.x), [*map(some, self.labels)]
        self.stamps = None if self.stamps is None else some(self.stamps)
        self.place = lambda row: place(int(np.flatnonzero(kept)[row]))


def load(table: Table, choice: Choice, as_matrix: bool) -> Samples:
    if choice.shape == "rows":
        samples = _from_rows(table)
    else:
        labels = choice.tracks + choice.suspects
        loaded = table.load(choice.values + choice.times, labels)
        values, times = (
            loaded[: len(choice.values)],
            loaded[len(choice.values) :][: len(choice.times)],
        )
        if not len(values[0]):
            raise InputError("it has no rows")
        if choice.shape == "columns":
            samples = _from_columns(table, choice, values, _joined(times))
        elif choice.shape == "months":
            samples = _from_months(table, values, times[0])
        else:
            if any(len(each) != len(values[0]) for each in values):
                refuse(table.columns, "the chosen columns differ in length")
            x = (
                spooled(map(np.column_stack, zip(*map(chunks, values), strict=True)))
                if as_matrix
                else values[0]
            )
            samples = Samples(x, _joined(times), table.place)
            _label(
                table,
                choice,
                samples,
                dict(zip(labels, loaded[len(loaded) - len(labels) :], strict=True)),
            )
    codes = [approximately(word) for word in table.request.missing]
    samples.x = _without(samples.x, [code for code in codes if np.isfinite(code)])
    if all(np.isnan(part).all() for part in chunks(samples.x)):
        refuse(table.columns, f"{label(table.columns, *choice.values[:1]) or 'it'} has no values")
    return samples


def _joined(times: list[NDArray[Any]]) -> NDArray[Any] | None:
    if len(times) < 2:
        return times[0] if times else None
    return sum(times[1:], times[0]) if times[0].dtype.kind == "M" else dates_from_parts(times)


def _label(table: Table, choice: Choice, samples: Samples, labels: dict[int, NDArray[Any]]) -> None:
    labels = {k: codes for k, codes in labels.items() if len(codes) == len(samples.x)}
    for k in labels.keys() & choice.suspects:
        if _shows_series(labels[k], samples.stamps):
            refuse(
                table.columns,
                f"its rows mix several series, which {label(table.columns, k)} tells apart; name "
                "it in `track=` to fit them as recordings of one system, or set `track=` to none "
                "if they are one",
            )
    if lengths := table.columns[choice.values[0]].lengths:
        samples.labels = [np.repeat(np.arange(1, len(lengths) + 1), lengths)]
    # A column such as "trial" may only number the rows.
    elif tracks := [k for k in choice.tracks if k in labels and not _all_differ(labels[k])]:
        table.notes.append(f"Recordings are told apart by {label(table.columns, *tracks)}.")
        samples.labels, samples.names = (
            [labels[k] for k in tracks],
            table.label_names.get(tracks[0]),
        )
        labelled = np.logical_and.reduce([np.isfinite(codes) for codes in samples.labels])
        if not labelled.any():
            refuse(table.columns, f"{label(table.columns, *tracks)} is empty")
        if lost := len(labelled) - np.count_nonzero(labelled):
            table.notes.append(f"Rows left out because they belong to no recording: {lost:,}.")
            samples.keep(labelled)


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


def _from_rows(table: Table) -> Samples:
    x, lengths = table.rows()
    if len(lengths) > 1 and rises_evenly(x[int(np.isnan(x[0])) : lengths[0]]):
        table.notes.append("The first row counts the samples, and was left out.")
        x, lengths = x[lengths[0] :], lengths[1:]
    starts = np.cumsum(lengths) - lengths
    if len(starts) > 4 and _all_differ(x[starts]) and not np.any(x[starts] % 1):
        table.notes.append("The first column numbers the recordings, and was left out.")
        x, lengths = np.delete(x, starts), lengths - 1
    table.notes.append("Each row is a recording.")
    return Samples(x, None, table.place, [np.repeat(np.arange(1, len(lengths) + 1), lengths)])


def _from_columns(
    table: Table, choice: Choice, values: list[NDArray[Any]], stamps: NDArray[Any] | None
) -> Samples:
    table.notes.append(f"Each {'row' if table.turned else 'column'} of values is a recording.")
    lengths = [len(each) for each in values]
    if stamps is not None and {*lengths} != {len(stamps)}:
        refuse(table.columns, "its values and its times differ in length")
    names = ["".join(table.columns[k].names[:1]) or str(k + 1) for k in choice.values]
    return Samples(
        np.concatenate(values),
        None if stamps is None else np.tile(stamps, len(values)),
        lambda row: table.place(row % lengths[0]),
        [np.repeat(np.arange(len(values)), lengths)],
        np.array(names, object),
    )


def _from_months(table: Table, values: list[NDArray[Any]], years: NDArray[Any]) -> Samples:
    order = slice(None, None, -1 if years[0] > years[-1] else 1)
    x = np.column_stack(values)[order].ravel().astype(np.float64)
    for extreme in {np.fmin.reduce(x), np.fmax.reduce(x)}:
        if re.fullmatch(r"-?(999+(\.9+)?|99\.9+)|-99|-9\.9+", f"{extreme:g}"):
            table.notes.append(f"The value {extreme:g} was taken to mark a gap.")
            x[x == extreme] = np.nan
    stamps = dates_from_parts([np.repeat(years[order], 12), np.arange(len(x)) % 12 + 1.0])
    return Samples(x, stamps, lambda k: table.place(range(len(years))[order][k // 12]))


def _without(x: NDArray[Any], marks: Sequence[float]) -> NDArray[Any]:
    """The samples with NaN for each mark. They are copied only if they hold one."""
    with np.errstate(over="ignore"):
        codes = np.array(marks, x.dtype if x.dtype.kind == "f" else np.float64)
    if not marks or not any(np.isin(part, codes).any() for part in chunks(x)):
        return x
    gap = np.array(np.nan, np.result_type(x.dtype, np.float32))
    return spooled(
        np.where(np.isin(part, codes), gap, part.astype(gap.dtype)) for part in chunks(x)
    )
