"""From a file to a recording."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError, ModelWarning
from driftgp._inputs.recordings import step_in
from driftgp._support.pages import chunks
from driftgp._support.progress import Progress, ProgressOption
from driftgp._support.threads import thread_count
from driftgp.files import _cells
from driftgp.files._assembly import assemble
from driftgp.files._choice import choose
from driftgp.files._formats import Source, open_table, source_name
from driftgp.files._recording import Recording
from driftgp.files._table import NOT_TEXT, Spool

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def read(
    path: Source,
    column: str | int | Sequence[str | int] | None = None,
    *,
    time: str | int | None = None,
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
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Recording:
    """Reads one recording from a file, for `fit`.

    Args:
        path: Text, a spreadsheet, .parquet, .npy, .npz, .mat or .wav; "-" for standard input; or
            an open stream of text.
        column: The values, by name or by position from 1. Needed if several columns could be.
            A list gives `x` a column for each.
        time: The times, likewise. A single column of dates, or one named as time, is found.
        dt: The step between rows, in place of `time`.
        rate: Rows per unit of time (per second, by default), in place of `dt`.
        time_unit: The unit to measure dates in, or the name of what plain numbers count.
        missing: Numbers or words that mark a gap, besides empty cells, NaN, NA and the like.
        age: The times count backwards, as years before present do.
        sheet: The sheet of a workbook, by name or by position from 1.
        delimiter, decimal, date_order: For text that leaves them open.
        encoding: Of text that is not UTF-8.
        threads, progress: As for `fit`.

    Raises:
        InputError: The file cannot be read, or could be read in more than one way.

    Warns:
        ModelWarning: Lines were lost, or the times are in doubt. It is in `warnings` too.
    """
    if not isinstance(path, str | os.PathLike) and not hasattr(path, "read"):
        raise InputError(f"read takes a path or an open stream, not {path!r:.60}")
    if sum(option is not None for option in (time, dt, rate)) > 1:
        raise InputError("give only one of `time=`, `dt=` and `rate=`")
    dt, time_unit = step_in(dt, time_unit)
    for name, value in (("dt", dt), ("rate", rate)):
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise InputError(f"`{name}=` must be a positive number, not {value!r}")
    if rate is not None:
        dt, time_unit = 1 / float(rate), time_unit or "second"
    delimiter = _DELIMITER_NAMES.get(str(delimiter), delimiter)
    _check_text_options(delimiter, decimal, date_order, encoding)
    words, numbers = _missing_marks(missing)
    text_options = {"delimiter": delimiter, "decimal": decimal, "date_order": date_order}
    threads = thread_count(threads)
    with Progress("read", progress) as report:
        try:
            with open_table(path, sheet, encoding, missing=words, **text_options) as table:
                wanted: list[Any] = list(column) if isinstance(column, list | tuple) else [column]
                choices = [choose(table, each, time, dt, age) for each in wanted]
                choice, values = choices[0], [each.value for each in choices]
                loaded = table.load([*values, *choice.times], threads, report)
            x, times = loaded[0], loaded[len(values) :]
            if isinstance(column, list | tuple):
                x = np.column_stack(loaded[: len(values)])
            table.notes = list(dict.fromkeys(table.notes))
            table.warnings = [_explained(each, encoding) for each in table.warnings]
            table.notes = [_explained(each, encoding) for each in table.notes]
            recording = assemble(table, choice, _without(x, numbers), times, dt, time_unit)
            names = tuple(next(iter(table.columns[k].names), None) for k in values)
            recording = replace(recording, names=names)
        except InputError as error:
            message = f"{source_name(path)}: {_explained(str(error), encoding)}"
            raise InputError(message) from error.__cause__
    if recording.warnings:
        message = "\n".join(f"{source_name(path)}: {each}" for each in recording.warnings)
        warnings.warn(message, ModelWarning, stacklevel=2)
    return recording


def _explained(message: str, encoding: str | None) -> str:
    """A message that quotes the file, with the meaning of any mark for what is not text."""
    if NOT_TEXT not in message:
        return message
    return (
        f"{message}\n{NOT_TEXT} marks bytes that are not text in {encoding or 'UTF-8'}. If the "
        "file has another encoding, such as cp1252 or utf-16, name it with `encoding=`; a binary "
        "format is known by the ending of its name."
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


def _missing_marks(missing: Any) -> tuple[list[str], list[float]]:
    several = isinstance(missing, Iterable) and not isinstance(missing, str)
    marks = [] if missing is None else list(missing) if several else [missing]
    if not all(isinstance(mark, str | Real) for mark in marks):
        raise InputError(f"`missing=` must be a number, a word or a list of them, not {missing!r}")
    values = [_cells.number(mark, "," if "," in mark else ".") for mark in map(str, marks)]
    return list(map(str, marks)), [value for value in values if value is not None]


def _without(x: NDArray[Any], marks: Sequence[float]) -> NDArray[Any]:
    """The samples with NaN for each mark. They are copied only if they hold one."""
    with np.errstate(over="ignore"):
        codes = np.array(marks, x.dtype if x.dtype.kind == "f" else np.float64)
    if not marks or not any(np.isin(part, codes).any() for part in chunks(x)):
        return x
    if x.ndim > 1:
        return np.where(np.isin(x, codes), np.nan, x)
    spool = Spool(np.result_type(x.dtype, np.float32))
    for part in chunks(x):
        spool.append(np.where(np.isin(part, codes), np.nan, part))
    return spool.array()
