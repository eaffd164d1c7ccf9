"""Opens a source as a table: a DataFrame by its type, and a file by the ending of its name.

Arrow is imported only for the formats that it reads.
"""

from __future__ import annotations

import importlib
import os
import re
import sys
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from driftgp._errors import InputError
from driftgp._inputs.arrays import is_table
from driftgp.files import _arrays, _containers, _workbook
from driftgp.files._lines import blocks_of
from driftgp.files._table import NOT_TEXT, Request, Table, blaming_the_file

_ARRAYS = {
    **dict.fromkeys([".npy", ".npz"], ("NumPy arrays", _containers.from_numpy)),
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], ("HDF5", _containers.from_hdf5)),
    **dict.fromkeys([".nc", ".nc4", ".cdf"], ("NetCDF", _containers.from_netcdf)),
    ".mat": ("MATLAB data", _containers.from_matlab),
    ".wav": ("WAV", _containers.from_wave),
    ".tdms": ("TDMS", _containers.from_tdms),
    ".edf": ("EDF", _containers.from_edf),
}
_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_COMPRESSED = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zip": "zipfile"}
BINARY_ENDINGS = (*_ARRAYS, *_PARQUET, *_WORKBOOKS, *_COMPRESSED)


def expanded(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111, as Path's own fails on a name like ~a.csv


def source_name(source: Any) -> str:
    if isinstance(source, (str, os.PathLike)):
        return "standard input" if source == "-" else os.fspath(source)
    return "the table" if is_table(source) else str(getattr(source, "name", "the stream"))


def open_table(source: Any, request: Request, stack: ExitStack) -> Table:
    """The table in a DataFrame, a file, standard input ("-") or a stream. `stack` closes it."""
    is_stdin = isinstance(source, str) and source == "-"
    path = expanded(source) if isinstance(source, str | os.PathLike) and not is_stdin else None
    suffix, size = path.suffix.lower() if path else "", 0
    if request.sheet is not None and suffix not in _WORKBOOKS:
        raise InputError("only a spreadsheet has sheets; leave out `sheet=`")
    if is_table(source):
        from driftgp.files._arrow import from_frame

        return from_frame(source, request)
    if is_stdin and sys.stdin is None:
        raise InputError("it is closed")
    stream = sys.stdin.buffer if is_stdin else source
    if path:
        with blaming_the_file():
            stream, size = stack.enter_context(path.open("rb")), path.stat().st_size
    if path and suffix in _ARRAYS:
        form, variables_in = _ARRAYS[suffix]
        with blaming_the_file(form):
            return _arrays.ArrayTable(variables_in(path, stack), request, form)
    if suffix in _PARQUET:
        from driftgp.files._arrow import from_parquet

        return from_parquet(stream, request)
    if path and suffix in _WORKBOOKS:
        sheet, decimal, notes = _workbook.sheet_as_text(path, request.sheet)
        request = replace(
            request, delimiter="\t", decimal=request.decimal or decimal, encoding=None
        )
        text = _as_text(sheet, request, lambda: 0.0)
        text.notes[:0] = notes
        return text
    with blaming_the_file():
        opened = _unpacked(stream, suffix, stack) if suffix in _COMPRESSED else stream
    return _as_text(opened, request, lambda: min(stream.tell() / size, 1) if size else 0.0)


def _unpacked(stream: IO[bytes], suffix: str, stack: ExitStack) -> Any:
    library = importlib.import_module(_COMPRESSED[suffix])
    if suffix != ".zip":
        return stack.enter_context(library.open(stream))
    archive = stack.enter_context(library.ZipFile(stream))
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX|(^|/)\.", name)]
    if len(names) != 1:
        raise InputError(f"it holds {len(names)} files, not one; unpack it first")
    return stack.enter_context(archive.open(names[0]))


def _as_text(stream: IO[Any], request: Request, share_read: Any) -> Table:
    from driftgp.files._text import TextTable

    blocks = blocks_of(stream, request.encoding)
    head = next(blocks, b"")
    start = head[:4096].decode(errors="ignore")
    controls = len(re.findall(r"[\0-\x08\x0e-\x19]", start))
    if controls and controls + start.count(NOT_TEXT) > len(start) / 20:
        raise InputError(
            f"it is a binary file, and of those only names ending in {', '.join(BINARY_ENDINGS)} "
            "are read; export it as text, or name the `encoding=` if it is text"
        )
    text = TextTable(chain([head], blocks), request, share_read)
    if not text.runs_sideways():
        return text
    values, lengths = text.rows()
    rows = np.split(values, np.cumsum(lengths)[:-1])
    named = {
        name or f"line {k}": row
        for k, (name, row) in enumerate(zip(text.row_names, rows, strict=False), 1)
    }
    table = _arrays.ArrayTable(named if text.row_names != [None] else {"": values}, request)
    table.turned, table.warnings = True, text.warnings
    table.notes.append("The samples run along the lines, which were read as columns.")
    return table
