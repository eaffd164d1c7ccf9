"""Which marks separate the cells of a text table, and the decimals of its numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from driftgp._errors import InputError
from driftgp.files._cells import is_number, kind
from driftgp.files._lines import SPACES, cells_in, cells_of, has_value, is_comment

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_HUNDREDS = re.compile(r"[+-]?(?!999)[1-9]\d\d")  # 999 is a code for a gap


def choose_delimiter(lines: list[str], decimal: str | None) -> str:
    """The one that leaves the least text unexplained. A tie goes to the earlier in the list."""

    def unexplained(delimiter: str) -> int:
        cells = (cell for line in lines for cell in cells_of(line, delimiter))
        # Spaces also cut words from numbers inside a cell, so they must explain clearly more.
        weight = 3 if delimiter == SPACES else 1
        return weight * sum(len(cell.replace(" ", "")) for cell in cells if kind(cell) == "text")

    present = [
        delimiter
        for delimiter in "\t;|,"
        if 2 * sum(len(cells_of(line, delimiter)) > 1 for line in lines) > len(lines)
        and delimiter != decimal
    ]
    readable = [
        delimiter
        for delimiter in (*present, SPACES)
        if 2 * sum(has_value(cells_of(line, delimiter)) for line in lines) > len(lines)
    ]
    if len(readable) == 1:
        return readable[0]
    best = min(readable or [*present, SPACES], key=unexplained)
    if best == "\t" and not unexplained(SPACES):  # tabs that only align: runs of unequal length
        widths = [{len(cells_of(line, mark)) for line in lines} for mark in ("\t", SPACES)]
        return SPACES if len(widths[0]) > len(widths[1]) == 1 else best
    return best


def one_number_a_line(lines: list[str], above: list[str], mark: str, decimal: str | None) -> bool:
    """Whether lines such as 12,5 or 1 234 hold one number each, rather than two about a mark."""
    lines = [line.strip() for line in lines]
    numbers = [line for line in lines if mark in line and kind(line) == "number"]
    others = [line for line in lines if mark in line and kind(line) != "number"]
    if len(numbers) <= 9 * len(others):
        return False
    if mark == "," and any(re.search(r"^-0,|,0\d", line) for line in numbers):
        return True  # no whole number looks like this
    heading = [line[:2000] for line in above if line.strip() and not is_comment(line)][-1:]
    names = len(cells_of(heading[0], mark)) if heading else 0
    if heading and re.search(r", |\([^)]*,|\[[^]]*,", heading[0]):  # as in "level, mm"
        names = 0
    parts = [line.partition(mark) for line in numbers]
    wholes = [int(whole) if re.fullmatch(r"[-+]?\d{1,18}", whole) else 0 for whole, _, _ in parts]
    steps = [b - a for a, b in pairwise(wholes)]
    rising = len(steps) > 3 and min(steps) > 0
    counts = rising and len(set(steps)) == 1
    if names == 1 and (mark == "," or not counts):
        return True
    if counts or (names and rising):
        return False
    if not names and any(mark not in line and kind(line) == "number" for line in lines):
        return True
    rests = {rest for _, _, rest in parts}
    tenths = len(rests) > 5 and all(len(rest) == 1 for rest in rests)
    if mark == SPACES or decimal or (names and not tenths):
        return False
    if tenths and not names and not rising:
        return True
    raise InputError(
        f"a line such as {numbers[0]} may hold one number or two; set `decimal=` to ',' for one "
        "with a decimal comma, or `delimiter=` to ',' for two"
    )


class DecimalMarks:
    """Those of the columns in a sample of rows, given `more` rows to look for thousands in."""

    def __init__(self, sample: Sequence[Sequence[str]], more: Iterable[Sequence[str]]) -> None:
        self._sample, self._more = sample, more

    def of(self, column: int) -> str | None:
        """The mark that a column shows, or else the rest of the table. None if there is no sign."""
        cells = [cell for cell in cells_in(self._sample, column) if kind(cell) == "number"]
        if lead := _lead_of_points(cells) or self._lead:
            return "." if lead > 0 else ","
        marked = [cell for cell in cells if "," in cell or "." in cell]
        doubtful = [cell for cell in marked if "," in cell]
        if marked and all(map(_THOUSANDS.fullmatch, marked)) and column in self._with_hundreds:
            doubtful = marked
        for cell in doubtful[:1]:
            comma, point = cell.replace(".", "").replace(",", "."), cell.replace(",", "")
            both = is_number(cell, ".") and is_number(cell, ",")
            doubt = f"may be {comma} or {point}" if both else "stands beside points"
            raise InputError(f"{cell} in column {column + 1} {doubt}; set `decimal=` to ',' or '.'")
        return "." if marked else None

    @cached_property
    def _lead(self) -> int:
        return _lead_of_points(cell for row in self._sample for cell in row)

    @cached_property
    def _with_hundreds(self) -> set[int]:
        """The columns with a number such as 938, beside which 1.204 may be in the thousands."""
        return {k for row in self._more for k, cell in enumerate(row) if _HUNDREDS.fullmatch(cell)}


def _lead_of_points(cells: Iterable[str]) -> int:
    return sum(is_number(cell, ".") - is_number(cell, ",") for cell in cells)
