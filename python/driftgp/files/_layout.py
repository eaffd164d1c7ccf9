"""How a text table is laid out, from its first lines: delimiter, header, kinds of column."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from driftgp._errors import InputError
from driftgp.files._cells import VALUES
from driftgp.files._cells import kind as kind_of
from driftgp.files._delimiters import choose_delimiter, one_number_a_line
from driftgp.files._lines import SPACES, cells_in, cells_of, has_value, is_comment, may_be_data
from driftgp.files._table import Column, printable

_SAMPLE = 120  # lines
_MOST_HEADINGS = 4  # rows, as TrackMate writes
_FIGURES = re.compile(r"[-+.,;|\s]*\d[-+.,;|*\s\deE]*")
_PROSE = re.compile(r"[^\W\d]{2},? [^\W\d]{2,},? [^\W\d]{2}")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    first_line: int  # of the data, from 0
    columns: list[Column]
    sample: list[list[str]]  # rows from all over the lines that were seen
    usual_width: int  # the number of fields on most lines
    double_spaced: bool
    headings: list[list[str]]


def find_layout(lines: list[str], delimiter: str | None, decimal: str | None) -> Layout:
    """The layout of a file that starts with these lines."""
    candidates = [k for k, line in enumerate(lines[:4000]) if may_be_data(line)]
    # Prose above a short table must not outvote it.
    dense = [k for k in _spread(candidates, 4 * _SAMPLE) if not _PROSE.search(lines[k][:2000])]
    sample = _spread(dense if len(dense) > 2 else candidates, _SAMPLE)
    seen = [lines[k] for k in sample]
    if not seen:
        raise InputError("there are no numbers in its first lines" if any(lines) else "it is empty")
    if delimiter is None:
        delimiter = choose_delimiter([lines[k][:2000] for k in _spread(sample, 40)], decimal)
        whole_lines = sum(kind_of(line.strip()) == "number" for line in seen)
        if delimiter in (",", SPACES) and 4 * whole_lines > len(seen):
            start = next(k for k in candidates if kind_of(lines[k].strip()) == "number")
            run = [line for line in lines[start : start + 2 * _SAMPLE] if may_be_data(line)]
            if one_number_a_line(run, lines[:start], delimiter, decimal):
                delimiter = SPACES if delimiter == "," else "\t"
    rows = [row for line in seen if has_value(row := cells_of(line, delimiter))]
    if not rows:
        raise InputError(f"there are no columns of numbers in it: {printable(seen[0], 60)!r}")
    width = Counter(map(len, rows)).most_common(1)[0][0]
    rows = [row for row in rows if len(row) >= width or delimiter != SPACES]
    kinds = [column_kind(cells_in(rows, k)) for k in range(width)]
    first = _first_data_line(lines, candidates, delimiter, kinds)
    headings = _headings(lines[:first], delimiter, kinds, first)
    body = lines[first : first + 200]
    examples = [cells_of(line, delimiter) for line in body[:16] if may_be_data(line)][:8]
    kinds += ["missing"] * (max([width, *map(len, headings)]) - width)
    columns = [
        Column(tuple(filter(None, cells_in(headings, k))), kind, tuple(cells_in(examples, k)))
        for k, kind in enumerate(kinds)
    ]
    double_spaced = not any(a.strip() and b.strip() for a, b in pairwise(body))
    return Layout(delimiter, first, columns, rows, width, double_spaced, headings)


def _spread(items: list[int], count: int) -> list[int]:
    return [items[k * len(items) // count] for k in range(count)] if len(items) > count else items


def least_width(kinds: Sequence[str]) -> int:
    """The number of cells up to the last that holds a value."""
    return max((k + 1 for k, kind in enumerate(kinds) if kind in VALUES), default=0)


def column_kind(cells: Sequence[str]) -> str:
    counts = Counter(map(kind_of, cells))
    words = counts.pop("text", 0)
    counts.pop("missing", 0)
    if not counts or words > 2 * counts.total():
        return "text" if words else "missing"
    return counts.most_common(1)[0][0]


def _agreement(row: list[str], kinds: list[str]) -> tuple[int, int]:
    """How many cells in the columns of values hold such a value, and how many something else."""
    found = [
        (kind_of(cell), kind) for cell, kind in zip(row, kinds, strict=False) if kind in VALUES
    ]
    right = sum(seen == kind for seen, kind in found)
    return right, sum(seen != "missing" for seen, _ in found) - right


def _first_data_line(
    lines: list[str], candidates: list[int], delimiter: str, kinds: list[str]
) -> int:
    def is_data(index: int) -> bool:
        row = cells_of(lines[index], delimiter)
        right, wrong = _agreement(row, kinds)
        if len(row) > 1 and row == ["", *map(str, range(len(row) - 1))]:  # pandas' default names
            return False
        return right > 0 and not wrong and len(row) >= least_width(kinds)

    def is_heading(index: int) -> bool:
        right, wrong = _agreement(cells_of(lines[index], delimiter), kinds)
        return not right and wrong >= sum(kind in VALUES for kind in kinds) > 0

    first = next((k for k in candidates if is_data(k)), None)
    if first is None:
        raise InputError(f"no line is a row of numbers: {printable(lines[candidates[0]], 60)!r}")
    # Numbers among the details above a table are cut off from it by its heading.
    details = range(first + 1, min(first + 4, len(lines) - 5))
    late = [k for k in details if is_heading(k) and lines[k] not in lines[:first]]
    if len(kinds) > 1 and late:
        first = next((k for k in candidates if k > late[-1] and is_data(k)), first)
    # Many lines of figures right above are rows that went wrong, not a title.
    figures = len([*takewhile(_FIGURES.fullmatch, reversed(lines[:first]))])
    first -= figures * (figures > 2 * _MOST_HEADINGS)
    # Rows with a damaged or missing cell, between the heading and the first sound row, are data.
    start = first
    for index in range(first - 1, -1, -1):
        row = cells_of(lines[index], delimiter)
        right, wrong = _agreement(row, kinds)
        if is_comment(lines[index]) or (wrong and not right):
            return start if is_heading(index) else first
        if right or (any(row) and "-" not in row):  # a dash is for "no unit"
            start = index
    return first


def _headings(above: list[str], delimiter: str, kinds: list[str], first: int) -> list[list[str]]:
    """The rows that name the columns, the fullest first."""
    width, least = len(kinds), least_width(kinds)
    while above and above[-1].strip() in ("", "#"):
        above = above[:-1]
    rows: list[list[str]] = []
    for line in reversed(above[-_MOST_HEADINGS:]):
        commented = is_comment(line)
        line = line.lstrip("#%/ ") if commented else line
        row = cells_of(line, delimiter)
        if delimiter == SPACES and len(row) != width:
            row = re.split(r"\s{2,}|\t", line.strip())  # names with spaces in them
            if len(row) != width and len(cells_of(line, delimiter)) == width - 1 > 0:
                row = ["", *cells_of(line, delimiter)]  # R and pandas do not name the index
            if commented and width == 1:
                break
        exact = commented or delimiter == SPACES
        if not any(row) or (len(row) != width if exact else len(row) < least):
            short = delimiter == "," and not rows and not commented and 1 < len(row) < least
            if short and not has_value(row) and not any(map(_PROSE.search, row)):
                raise InputError(
                    f"the heading names {len(row)} columns, but line {first + 1} has {width}; "
                    "if commas stand inside numbers, save the file with semicolons or quotes"
                )
            break
        rows.insert(0, row)
        if commented:
            break
    return sorted(rows, key=lambda row: -len(set(row) - {""}))
