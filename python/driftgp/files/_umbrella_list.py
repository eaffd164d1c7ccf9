"""A list of umbrella windows: a file, a centre and a spring on each line, as WHAM takes it."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

from driftgp._errors import InputError
from driftgp.files._formats import expanded
from driftgp.files._lines import SPACES, blocks_of, cells_of
from driftgp.files._table import approximately, blaming_the_file, printable

# A tie goes to the earlier: spaces also split "a, 1, 2", and tabs may stand among spaces.
_DELIMITERS = (";", ",", SPACES, "\t")


class Line(NamedTuple):
    file: str | None
    centre: float
    spring: float

    @property
    def is_sound(self) -> bool:
        return math.isfinite(self.centre) and 0 <= self.spring < math.inf


def lines_of(path: str | os.PathLike[str]) -> list[Line]:
    """The windows, under the delimiter that explains the most lines."""
    rows, folder = _rows_of(path), expanded(path).parent
    lines = max(
        (_split([*rows.values()], delimiter, folder) for delimiter in _DELIMITERS),
        key=lambda lines: sum(line.is_sound + math.isfinite(line.spring) for line in lines),
    )
    for (number, row), line in zip(rows.items(), lines, strict=True):
        if not line.is_sound:
            raise InputError(
                f"{path}: line {number} must hold {'a file, ' * bool(line.file)}a centre and a "
                f"spring that is not negative, but is {printable(row, 60)!r}"
            )
    return lines


def _rows_of(path: str | os.PathLike[str]) -> dict[int, str]:
    """By their numbers, without comments, empty rows, and titles or headings above the first."""
    try:
        with blaming_the_file(), expanded(path).open("rb") as stream:
            text = b"".join(blocks_of(stream, None)).decode()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__
    bare = (re.sub(r'(^"?|\s)#.*', "", line).strip() for line in text.split("\n"))
    filled = ((number, row) for number, row in enumerate(bare, 1) if row.strip(',;" \t'))
    if rows := dict(dropwhile(lambda item: not re.search(r"\d", item[1]), filled)):
        return rows
    raise InputError(f"{path}: it lists no windows")


def _split(rows: Sequence[str], delimiter: str, folder: Path) -> list[Line]:
    table = [cells_of(row, delimiter) for row in rows]
    first = table[0]
    # A file may be named by its centre alone.
    named = math.isnan(approximately(first[0])) or (
        len(first) > 2 and (folder / first[0]).is_file()
    )
    lines = []
    for cells in table:
        centre, spring, *_ = *map(approximately, cells[named:]), math.nan, math.nan
        lines.append(Line(str(folder / expanded(cells[0])) if named else None, centre, spring))
    return lines


def files_of(lines: Sequence[Line], files: Any, path: str | os.PathLike[str]) -> list[str]:
    given = [files] if isinstance(files, str | os.PathLike) else list(files or ())
    names = [line.file for line in lines if line.file]
    if names and given:
        raise InputError(f"{path}: it names its own files; give no others")
    if not names and len(given) != len(lines):
        raise InputError(
            f"{path}: it has {len(lines)} centres and springs but names no files; give a file for "
            f"each{f', not {len(given)}' * bool(given)}"
        )
    names = names or [os.fspath(file) for file in given]
    seen: set[Path] = set()
    for name in names:
        if (found := expanded(name).resolve()) in seen:
            raise InputError(f"{path}: {name} is given for two windows")
        seen.add(found)
    return names
