"""Spreadsheets. A sheet goes through the text reader, which knows titles, units and totals."""

from __future__ import annotations

import csv
import datetime
import io
import re
from pathlib import Path

from driftgp._errors import InputError
from driftgp.files import _cells
from driftgp.files._table import blaming_the_file, printable, require

# A time of day that passes 24 hours shows as a date just after the start of either date system.
_EPOCHS = {1900: datetime.datetime(1899, 12, 31), 1904: datetime.datetime(1904, 1, 1)}
_HEAD_ROWS = 999  # by which a sheet and its columns are judged


def sheet_as_text(path: Path, sheet: str | int | None) -> tuple[io.StringIO, str | None, list[str]]:
    """A sheet with a line for each row and tabs between cells, its decimal mark, and any notes."""
    calamine = require("python_calamine", "xlsx")
    with blaming_the_file("a spreadsheet"):
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))

    def rows_of(name: str, **options: int) -> list[list[object]]:
        with blaming_the_file("a spreadsheet"):
            return list(book.get_sheet_by_name(name, load_merged_cells=False).to_python(**options))

    with book:
        names: list[str] = book.sheet_names
        if sheet is not None:
            chosen = [name for name in names if name == sheet] or [
                name for k, name in enumerate(names, 1) if str(k) == str(sheet)
            ]
        elif len(names) > 1:
            chosen = [name for name in names if _has_samples(rows_of(name, nrows=_HEAD_ROWS))]
        else:
            chosen = names
        if len(chosen) != 1:
            problem = "it has several sheets" if sheet is None else f"it has no sheet {sheet!r}"
            listing = "".join(f"\n  {k}  {printable(name)}" for k, name in enumerate(names, 1))
            raise InputError(f"{problem}; choose one with `sheet=`:{listing}")
        rows = rows_of(chosen[0], skip_empty_area=False)
    found = sheet is None and len(names) > 1
    notes = [f"The data is in sheet {printable(chosen[0])!r}."] if found else []
    timed = {
        k for row in rows[:_HEAD_ROWS] for k, cell in enumerate(row) if type(cell) is datetime.time
    }
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([_as_text(cell, k in timed) for k, cell in enumerate(row)] for row in rows)
    text.seek(0)
    # Only numbers that were typed as text leave the mark in doubt.
    typed = (
        cell for row in rows for cell in row if isinstance(cell, str) and re.search("[.,]", cell)
    )
    return (
        text,
        None if any(_cells.kind(cell.strip()) == "number" for cell in typed) else ".",
        notes,
    )


def _has_samples(rows: list[list[object]]) -> bool:
    """Whether a sheet has more rows of numbers than a page of remarks would."""
    return sum(any(_cells.kind(_as_text(cell)) == "number" for cell in row) for row in rows) >= 10


def _as_text(cell: object, is_time: bool = False) -> str:
    if is_time and isinstance(cell, datetime.date) and cell.year in _EPOCHS:
        cell = datetime.datetime.fromisoformat(cell.isoformat()) - _EPOCHS[cell.year]
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return " ".join(str(cell).splitlines())
