"""From a file to a recording."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from driftgp._errors import InputError, ModelWarning
from driftgp._inputs.arrays import is_table
from driftgp._inputs.options import step_in
from driftgp._support.progress import Progress, ProgressOption
from driftgp._support.threads import thread_count
from driftgp.files import _cells
from driftgp.files._assembly import assemble
from driftgp.files._choice import choose
from driftgp.files._formats import open_table, source_name
from driftgp.files._recording import Recording
from driftgp.files._samples import Samples
from driftgp.files._table import NOT_TEXT, Request

MEANING_OF_KT = (
    "the thermal energy in the same unit: 2.494 for kJ/mol or 0.5962 for kcal/mol at 300 K, or 1 "
    "for kT itself"
)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def read(
    path: Any,
    column: str | int | Sequence[str | int] | None = None,
    *,
    track: str | int | Sequence[str | int] | None = None,
    time: str | int | None = None,
    force: str | int | None = None,
    kT: float | None = None,
    dt: float | None = None,
    rate: float | None = None,
    time_unit: str | None = None,
    missing: float | str | Iterable[float | str] | None = None,
    age: bool = False,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    encoding: str | None = None,
    copy: bool = True,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Recording:
    """Reads a recording, or many, from a file or a DataFrame, for `fit`.

    Args:
        path: A file, "-" for standard input, an open stream of text, or a DataFrame.
        column: The values, by name or by position from 1. Needed if several columns could be.
            A list gives `x` a column for each.
        track: The columns that tell recordings apart; one such as "particle" is found. "rows" or
            "columns" makes each a recording, "any" finds out which, and "none" means that there
            is only one.
        time: The column of times. A single column of dates, or one named as time, is found.
        force: The column of a known applied force, which `fit` then takes from the result.
        kT: The thermal energy, in the unit of that force times that of x. It is 2.494 kJ/mol or
            0.5962 kcal/mol at 300 K, and 1 for a force that is in kT already.
        dt: The step between rows, or between frames where a column counts them.
        rate: Rows per unit of time (per second, by default), in place of `dt`.
        time_unit: The unit to measure dates in, or the name of what plain numbers count.
        missing: Numbers or words that mark a gap, besides empty cells, NaN, NA and the like.
        age: The times count backwards, as years before present do.
        sheet: The sheet of a workbook, by name or by position from 1.
        delimiter: What separates the fields of text, if that cannot be told from the file.
        decimal: The decimal mark, if values such as 1,234 leave it open.
        date_order: "dmy" or "mdy", if dates such as 01/02/2024 leave it open.
        encoding: The encoding of text that is not UTF-8.
        copy: False leaves a .npy mapped, so the file must not change while it is in use.
        threads: As for `fit`.
        progress: As for `fit`.

    Raises:
        InputError: The file cannot be read, or could be read in more than one way.

    Warns:
        ModelWarning: Lines were lost, or the times are in doubt. It is in `warnings` too.
    """
    if not (isinstance(path, str | os.PathLike) or is_table(path) or hasattr(path, "read")):
        raise InputError(f"read takes a path, an open stream or a DataFrame, not {path!r:.60}")
    if dt is not None and rate is not None:
        raise InputError("give only one of `dt=` and `rate=`")
    if isinstance(column, list | tuple) and not column:
        raise InputError("`column=` is an empty list")
    if force is not None and kT is None:
        raise InputError(f"`force=` needs `kT=`, {MEANING_OF_KT}")
    if force is None and kT is not None:
        raise InputError("`kT=` only scales a force; name its column with `force=`")
    dt, time_unit = step_in(dt, time_unit)
    check_positive(dt=dt, rate=rate, kT=kT)
    if rate is not None:
        dt, time_unit = 1 / float(rate), time_unit or "second"
    delimiter = _DELIMITER_NAMES.get(str(delimiter), delimiter)
    _check_text_options(delimiter, decimal, date_order, encoding)
    options = (sheet, delimiter, decimal, date_order, encoding, _missing_words(missing), copy)
    with Progress("read", progress) as report, ExitStack() as stack:
        request = Request(*options, thread_count(threads), report)
        try:
            table = open_table(path, request, stack)
            choice = choose(table, column, time, track, force, dt, age)
            samples = Samples(table, choice)
            rows, recording = len(samples.x), assemble(samples, dt, time_unit)
        except InputError as error:
            message = f"{source_name(path)}: {_explained(str(error), encoding)}"
            raise type(error)(message) from error.__cause__
    if kT is not None:
        x, applied = recording.x[:, :-1], np.divide(recording.x[:, -1], kT, dtype=np.float64)
        recording = replace(recording, x=x if choice.as_matrix else x[:, 0], force=applied)
    chosen = [table.columns[k] for k in choice.values] if choice.shape == "long" else []
    periods = tuple(each.period for each in chosen) or (None,)
    names = tuple(each.name or None for each in chosen) or (None,)
    table.notes += [f"The file gives the period: {period:g}." for period in periods if period]
    recording = replace(
        recording,
        notes=tuple(_explained(each, encoding) for each in table.notes),
        warnings=tuple(_explained(each, encoding) for each in table.warnings),
        bad_lines=tuple(table.bad_lines),
        rows=rows,
        source=source_name(path),
        name=names[0],
        names=names,
        periods=periods,
    )
    if recording.warnings:
        message = "\n".join(f"{source_name(path)}: {each}" for each in recording.warnings)
        warnings.warn(message, ModelWarning, stacklevel=2)
    return recording


def check_positive(**given: Any) -> None:
    for name, value in given.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise InputError(f"`{name}=` must be a positive number, not {value!r}")


def _explained(message: str, encoding: str | None) -> str:
    """A message that quotes the file, with the meaning of any mark for what is not text."""
    if NOT_TEXT not in message:
        return message
    return (
        f"{message}\n{NOT_TEXT} marks bytes that are not text in {encoding or 'UTF-8'}. If the "
        "file has another encoding, such as cp1252, name it with `encoding=`."
    )


def _check_text_options(
    delimiter: str | None, decimal: str | None, date_order: str | None, encoding: str | None
) -> None:
    if delimiter is not None and delimiter not in list("\t ,;|:!&^~=/"):
        raise InputError(f"`delimiter=` must be tab, space or a mark such as ';': {delimiter!r}")
    if decimal not in (None, ".", ","):
        raise InputError(f"`decimal=` must be '.' or ',', not {decimal!r}")
    if date_order not in (None, "dmy", "mdy"):
        raise InputError(f"`date_order=` must be dmy or mdy, not {date_order!r}")
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, TypeError) as error:
        raise InputError(f"`encoding=` names no known encoding: {encoding!r}") from error


def _missing_words(missing: Any) -> frozenset[str]:
    several = isinstance(missing, Iterable) and not isinstance(missing, str)
    marks = [] if missing is None else list(missing) if several else [missing]
    if not all(isinstance(mark, str | Real) for mark in marks):
        raise InputError(f"`missing=` must be a number, a word or a list of them, not {missing!r}")
    return _cells.MISSING | {str(mark).strip().lower() for mark in marks}
