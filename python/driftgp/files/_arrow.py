"""Tables that Arrow reads in batches: DataFrames, Parquet, and the base of text."""

from __future__ import annotations

import json
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._support.pages import chunks
from driftgp._support.spool import Spool, spooled
from driftgp.files._arrays import kind_and_examples
from driftgp.files._conversion import converted, is_text, unreadable, without_missing
from driftgp.files._dates import date_order
from driftgp.files._delimiters import DecimalMarks
from driftgp.files._layout import column_kind
from driftgp.files._table import (
    Column,
    Request,
    Table,
    approximately,
    blaming_the_file,
    printable,
    require,
)

_HEAD_ROWS = 120  # from which the kind of a column is judged

Fields = dict[int, str]
"""Columns, and the reading that `converted` takes for each."""
Parts = Callable[[list[int]], Iterable[list[Any]]]
"""Gives these columns as arrays of Arrow, for some rows at a time."""


class ArrowTable(Table):
    @abstractmethod
    def _batches(self, fields: Fields) -> Iterator[list[Any]]:
        """What `converted` gives for each column, for some rows at a time."""

    @abstractmethod
    def _decimal(self, column: int) -> str: ...

    def load(self, indices: Sequence[int], labels: Sequence[int] = ()) -> list[NDArray[Any]]:
        fields = {k: self._reading(k, k in labels) for k in (*indices, *labels)}
        spools = {k: Spool() for k in fields}
        words: dict[int, list[Any]] = {k: [] for k in fields if fields[k] == "label"}
        for batch in self._batches(fields):
            for k, values in zip(fields, batch, strict=True):
                if k in words:  # numbered within the batch, after those of earlier ones
                    words[k].append(values.dictionary)
                    values = converted(values.indices, ".") + sum(map(len, words[k][:-1]))
                spools[k].append(values)
        loaded = {k: self._settled(k, fields[k], spools[k].array(), words) for k in fields}
        for k in labels:
            if any((np.abs(part) >= 2**53).any() for part in chunks(loaded[k])):
                self.refuse(f"{self.label(k)} goes on with over 15 digits; store it as text")
        return [loaded[k] for k in (*indices, *labels)]

    def _reading(self, k: int, is_label: bool) -> str:
        column = self.columns[k]
        # A float holds only 15 digits, and cannot tell 1.1 from 1.10.
        inexact = any(len(cell) > 15 or approximately(cell) % 1 > 0 for cell in column.examples)
        if is_label and (column.kind != "number" or inexact):
            return "label"
        if column.kind in ("date", "year_last"):
            settled = column.kind == "date" or re.match(r"\d+\.", column.example)
            return self.request.date_order or ("dmy" if settled else "either")
        return {"clock": "clock", "text": "zone"}.get(column.kind) or self._decimal(k)

    def _settled(self, k: int, reading: str, values: NDArray[Any], words: Any) -> NDArray[Any]:
        """A column, with what only all of it shows, and a note of how it was read."""
        example = self.columns[k].example
        if reading == "either":
            order = date_order(values, example)
            reading, values = ("dmy", "mdy")[order], spooled(chunks(values[:, order]))
        if reading == "label":  # one number for a label in all batches
            unique = pa.concat_arrays(words[k]).dictionary_encode()
            self.label_names[k] = unique.dictionary
            numbers = np.append(converted(unique.indices, "."), np.nan)
            for part in chunks(values):
                part[:] = numbers[np.nan_to_num(part, nan=-1).astype(np.intp)]
        elif self.columns[k].kind == "year_last":
            self.notes.append(f"Dates were read {'day' if reading == 'dmy' else 'month'} first.")
        elif reading == ",":
            self.notes.append(f"Commas in column {k + 1} were read as decimal marks.")
        elif reading == "clock" and re.fullmatch(r"\d+:\d\d", example):
            self.notes.append(f"Times such as {example} were read as hours and minutes.")
        return values


class TypedTable(ArrowTable):
    """Columns that have types already. Those of text are read as in a text file."""

    def __init__(self, names: list[str], heads: list[Any], parts: Parts, request: Request) -> None:
        self._parts, self.request = parts, request
        super().__init__([*map(self._column, names, heads)], request)

    def _batches(self, fields: Fields) -> Iterator[list[Any]]:
        rows = 0
        for arrays in self._parts(list(fields)):
            batch = []
            for (k, reading), array in zip(fields.items(), arrays, strict=True):
                batch.append(converted(cells := self._plain(array, reading), reading))
                if is_text(cells.type) and len(bad := np.flatnonzero(unreadable(cells, batch[-1]))):
                    raise InputError(
                        f"column {k + 1} holds {printable(cells[int(bad[0])].as_py())!r} in row "
                        f"{rows + bad[0] + 1}; if that marks a gap, name it in `missing=`"
                    )
            rows += len(arrays[0])
            yield batch

    def _plain(self, array: Any, reading: str) -> Any:
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
        if not is_text(array.type):
            return array
        return without_missing(array.cast(pa.large_string()), self.request.gap_words(reading))

    def _column(self, name: str, head: Any) -> Column:
        head, names = self._plain(head, "."), (name,) if name else ()
        if is_text(head.type) or pa.types.is_null(head.type):
            examples = tuple(cell or "" for cell in head.to_pylist())
            return Column(names, column_kind(examples), examples)
        if not re.match(
            r"u?int\d|halffloat|float|double|decimal|date|time|duration", str(head.type)
        ):
            return Column(names, "text", (str(head.type),))
        return Column(names, *kind_and_examples(converted(head[:8], ".")))

    def _decimal(self, column: int) -> str:
        cells = self.columns[column].examples
        if "," not in "".join(cells):
            return "."
        return self.request.decimal or DecimalMarks([[cell] for cell in cells], []).of(0) or "."


def from_frame(frame: Any, request: Request) -> Table:
    """A DataFrame of pandas or polars, or a table of Arrow."""
    if hasattr(frame, "iloc"):
        named = [(name, frame.iloc[:, k]) for k, name in enumerate(frame.columns)]
        for k, name in enumerate(frame.index.names):
            index = frame.index.get_level_values(k)
            if name not in frame.columns and (name or index.dtype.kind not in "iu"):
                named.append((name or "index", index.to_series()))
    else:
        named = [(name, frame[name]) for name in getattr(frame, "column_names", frame.columns)]
    names = [str(name) for name, _ in named]
    heads = [_to_arrow(getattr(series, "iloc", series)[:_HEAD_ROWS]) for _, series in named]
    return TypedTable(names, heads, lambda ks: [[_to_arrow(named[k][1]) for k in ks]], request)


def from_parquet(stream: Any, request: Request) -> Table:
    import pyarrow.parquet

    with blaming_the_file("Parquet"):
        file = pyarrow.parquet.ParquetFile(stream)
        head = next(file.iter_batches(_HEAD_ROWS, use_threads=False), None)
    if head is None:
        raise InputError("it has no rows")
    stored = head.schema.names
    if twice := [name for name in stored if stored.count(name) > 1]:
        raise InputError(f"several of its columns are named {printable(twice[0])!r}")
    # pandas makes up a name for an index without one, and keeps an even one as its description.
    indices = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    ranges = {each["name"]: each for each in indices if isinstance(each, dict) and each["name"]}
    names = [*dict.fromkeys([*stored, *ranges])]

    def column(batch: Any, name: str, row: int) -> Any:
        if name in stored:
            return _dated(batch, name)
        return pa.array(
            ranges[name]["start"] + ranges[name]["step"] * (row + np.arange(len(batch)))
        )

    def batches(chosen: list[str]) -> Iterator[Any]:
        threaded = request.threads >= len(chosen) > 1  # one for each column, or none
        with blaming_the_file("Parquet"):
            for group in range(file.num_row_groups):
                yield from file.iter_batches(1 << 18, [group], chosen, threaded)

    def parts(ks: list[int]) -> Iterator[list[Any]]:
        rows = 0
        for batch in batches([names[k] for k in ks if k < len(stored)]):
            yield [column(batch, names[k], rows) for k in ks]
            request.progress((rows := rows + len(batch)) / file.metadata.num_rows)

    shown = [re.sub(r"^__index_level_\d+__$", "", str(name)) for name in names]
    return TypedTable(shown, [column(head, name, 0) for name in names], parts, request)


def _to_arrow(series: Any) -> Any:
    if not hasattr(series, "iloc"):
        return series.to_arrow() if hasattr(series, "to_arrow") else series
    if str(series.dtype).startswith("period"):
        series = series.dt.to_timestamp()
    try:
        return pa.array(series.to_numpy() if series.dtype in (float, int) else series)
    except (pa.ArrowException, TypeError):  # objects of several types are read by their text
        return pa.array(series.astype(str), from_pandas=True)


def _dated(batch: Any, name: str) -> Any:
    """A column, with dates for the periods of pandas, which are stored as their numbers."""
    field, array = batch.schema.field(name), batch[name]
    stored = json.loads((field.metadata or {}).get(b"ARROW:extension:metadata") or "{}")
    if not (frequency := getattr(field.type, "freq", None) or stored.get("freq")):
        return array
    pandas = require("pandas", "parquet")
    ordinals = getattr(array, "storage", array).fill_null(pandas.NaT.value)
    periods = pandas.arrays.PeriodArray(np.array(ordinals), dtype=pandas.PeriodDtype(frequency))
    return _to_arrow(pandas.Series(periods))
