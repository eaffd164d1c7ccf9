"""Tables that Arrow reads in batches: DataFrames, Parquet, and the base of text."""

from __future__ import annotations

import json
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._support.pages import chunks
from driftgp._support.spool import Spool
from driftgp.files._conversion import converted, is_text, to_numpy, unreadable, without_missing
from driftgp.files._dates import date_order
from driftgp.files._delimiters import DecimalMarks
from driftgp.files._layout import column_kind
from driftgp.files._table import Column, Request, Table, blaming_the_file, printable, require

Fields = dict[int, list[str]]
"""Columns, and the ways to read each: by a decimal mark, or as dmy, mdy, clock, zone or label."""


class ArrowTable(Table):
    @abstractmethod
    def _batches(self, fields: Fields) -> Iterator[list[Any]]:
        """What `converted` gives for each way to read each column, for some rows at a time."""

    def _kept(self) -> slice:
        """The rows that are data, once all batches are read."""
        return slice(None)

    @abstractmethod
    def _decimal(self, column: int) -> str: ...

    def load(self, indices: Sequence[int], labels: Sequence[int] = ()) -> list[NDArray[Any]]:
        readings = {k: self._readings(k, k in labels) for k in (*indices, *labels)}
        spools = {(k, reading): Spool() for k in readings for reading in readings[k]}
        words: dict[int, list[Any]] = {k: [] for k in labels}
        for batch in self._batches(readings):
            for (k, reading), values in zip(spools, batch, strict=True):
                if reading == "label":  # numbered within the batch, after those of earlier ones
                    earlier = sum(map(len, words[k]))
                    words[k].append(values.dictionary)
                    values = to_numpy(values.indices.cast(pa.float64()), "f8") + earlier
                spools[k, reading].append(values)
        kept = self._kept()
        loaded = {}
        for k, ways in readings.items():
            found = {reading: spools[k, reading].array()[kept] for reading in ways}
            reading = date_order(found, self.columns[k]) if len(ways) > 1 else ways[0]
            loaded[k] = found[reading]
            if reading == "label":
                self._renumber(k, loaded[k], pa.concat_arrays(words[k]).dictionary_encode())
            self._note(k, reading)
        return [loaded[k] for k in (*indices, *labels)]

    def _readings(self, k: int, is_label: bool) -> list[str]:
        column = self.columns[k]
        if is_label and (column.kind != "number" or max(map(len, column.examples)) > 15):
            return ["label"]  # a float holds only 15 digits
        if column.kind in ("date", "year_last"):
            settled = column.kind == "date" or re.match(r"\d+\.", column.examples[0])
            order = self.request.date_order or ("dmy" if settled else None)
            return [order] if order else ["dmy", "mdy"]
        return [{"clock": "clock", "text": "zone"}.get(column.kind) or self._decimal(k)]

    def _renumber(self, k: int, codes: NDArray[np.float64], words: Any) -> None:
        """Gives a label one number in all batches."""
        self.label_names[k] = words.dictionary
        numbers = np.append(to_numpy(words.indices.cast(pa.float64()), "f8"), np.nan)
        for part in chunks(codes):
            part[:] = numbers[np.nan_to_num(part, nan=-1).astype(np.intp)]

    def _note(self, k: int, reading: str) -> None:
        example = "".join(self.columns[k].examples[:1])
        if self.columns[k].kind == "year_last" and reading != "label":
            self.notes.append(f"Dates were read {'day' if reading == 'dmy' else 'month'} first.")
        elif reading == ",":
            self.notes.append(f"Commas in column {k + 1} were read as decimal marks.")
        elif reading == "clock" and re.fullmatch(r"\d+:\d\d", example):
            self.notes.append(f"Times such as {example} were read as hours and minutes.")


class TypedTable(ArrowTable):
    """Columns that have types already. Those of text are read as in a text file."""

    def __init__(self, names: Sequence[str], heads: Sequence[Any], request: Request) -> None:
        self.request = request
        super().__init__([*map(self._column, names, map(self._plain, heads))], request)

    @abstractmethod
    def _arrays(self, indices: Sequence[int]) -> Iterator[list[Any]]:
        """These columns, for some rows at a time."""

    def _batches(self, fields: Fields) -> Iterator[list[Any]]:
        indices, rows = list(fields), 0
        for arrays in self._arrays(indices):
            batch = []
            for k, cells in zip(indices, map(self._plain, arrays), strict=True):
                batch += (ways := [converted(cells, way) for way in fields[k]])
                if is_text(cells.type) and len(bad := np.flatnonzero(unreadable(cells, ways))):
                    raise InputError(
                        f"column {k + 1} holds {printable(cells[int(bad[0])].as_py())!r} in row "
                        f"{rows + bad[0] + 1}; if that marks a gap, name it in `missing=`"
                    )
            rows += len(arrays[0])
            yield batch

    def _plain(self, array: Any) -> Any:
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
        array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
        if not is_text(array.type):
            return array
        return without_missing(array.cast(pa.large_string()), self.request.missing)

    def _column(self, name: str, head: Any) -> Column:
        type_, types = head.type, pa.types
        if is_text(type_):
            examples = tuple(cell or "" for cell in head.to_pylist())
            return Column((name,) if name else (), column_kind(examples), examples)
        if types.is_time(type_) or types.is_duration(type_):
            kind = "clock"
        elif types.is_date(type_) or types.is_timestamp(type_):
            kind = "date"
        else:
            numeric = types.is_integer(type_) or types.is_floating(type_) or types.is_decimal(type_)
            kind = "number" if numeric else "text"
        values = converted(head[:8], ".") if kind != "text" else [type_]
        examples = tuple(f"{each:.17g}" if kind == "number" else str(each) for each in values)
        return Column((name,) if name else (), kind, examples)

    def _decimal(self, column: int) -> str:
        cells = self.columns[column].examples
        if "," not in "".join(cells):
            return "."
        return self.request.decimal or DecimalMarks([[cell] for cell in cells], []).of(0) or "."


class FrameTable(TypedTable):
    """A DataFrame of pandas or polars, or a table of Arrow."""

    def __init__(self, frame: Any, request: Request) -> None:
        if hasattr(frame, "iloc"):
            named = [(name, frame.iloc[:, k]) for k, name in enumerate(frame.columns)]
            for k, name in enumerate(frame.index.names):
                index = frame.index.get_level_values(k)
                if name not in frame.columns and (name or index.dtype.kind not in "iu"):
                    named.append((name or "index", index.to_series()))
        else:
            named = [(name, frame[name]) for name in getattr(frame, "column_names", frame.columns)]
        self._series = [series for _, series in named]
        heads = [_to_arrow(getattr(series, "iloc", series)[:120]) for series in self._series]
        super().__init__([str(name) for name, _ in named], heads, request)

    def _arrays(self, indices: Sequence[int]) -> Iterator[list[Any]]:
        yield [_to_arrow(self._series[k]) for k in indices]


class ParquetTable(TypedTable):
    def __init__(self, file: Any, request: Request) -> None:
        import pyarrow.parquet

        with blaming_the_file("Parquet"):
            self._file = pyarrow.parquet.ParquetFile(file)
            head = next(self._file.iter_batches(120, use_threads=False), None)
        if head is None:
            raise InputError("it has no rows")
        self._names: list[str] = head.schema.names
        if twice := [name for name in self._names if self._names.count(name) > 1]:
            raise InputError(f"several of its columns are named {printable(twice[0])!r}")
        # pandas stores an index without a name under this one.
        names = [re.sub(r"^__index_level_\d+__$", "", name) for name in self._names]
        super().__init__(names, [_dated(head, name) for name in self._names], request)

    def _arrays(self, indices: Sequence[int]) -> Iterator[list[Any]]:
        names, rows = [self._names[k] for k in indices], 0
        for batch in self._read(names):
            yield [_dated(batch, name) for name in names]
            rows += len(batch)
            self.request.progress(rows / self._file.metadata.num_rows)

    def _read(self, names: list[str]) -> Iterator[Any]:
        threaded = self.request.threads >= len(names) > 1  # one for each column, or none
        with blaming_the_file("Parquet"):
            for group in range(self._file.num_row_groups):
                yield from self._file.iter_batches(1 << 18, [group], names, threaded)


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
