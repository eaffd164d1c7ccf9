"""Accounts for the lines of a text table that are not sound rows."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp.files._table import too_many

# What a line is. All but the skipped are rows, which keeps the step between the others. A bare line
# has no values: it holds only delimiters, repeats the heading or was cut short. The last three are
# faults: words, the heading of another table, and a row of numbers that cannot be read.
SOUND, SKIPPED, BLANK, BARE, PROSE, HEADING, DAMAGED = range(7)
_LONGEST_FOOTER = 200  # lines of prose


class Ledger:
    """Lines are numbered from 1, as an editor does, and rows from 0."""

    def __init__(self, lines_above: int) -> None:
        self._above = self._last = lines_above
        self._unsound = [np.empty((2, 0), np.intp)]  # the number and the state of each
        self._counts = np.zeros(DAMAGED + 1, np.intp)
        self._first_bad = ""

    def add(self, count: int, states: NDArray[np.intp] | None, first_bad: str) -> None:
        """Takes the next lines. A file that is no table is refused before its end is read."""
        if states is not None:
            numbers = np.flatnonzero(states) + self._last + 1
            self._unsound.append(np.array([numbers, states[states > 0]]))
            self._counts += np.bincount(states, minlength=DAMAGED + 1)
        self._last, self._first_bad = self._last + count, self._first_bad or first_bad
        if self._counts[PROSE:].sum() > max(1000, self._last / 2):
            self.close()
        if self._counts.sum() - self._counts[SOUND] > max(10**6, 0.9 * self._last):
            raise InputError(f"nine tenths of its first {self._last:,} lines hold no data")

    def close(self) -> tuple[int, list[int], list[str], list[str]]:
        """The number of rows above any footer, the bad lines among them, notes and warnings."""
        numbers, states = np.concatenate(self._unsound, axis=1)
        at_end = numbers[::-1] == self._last - np.arange(len(numbers))
        at_end &= (states[::-1] != DAMAGED) & (np.cumsum(states[::-1] == PROSE) <= _LONGEST_FOOTER)
        below = np.logical_and.accumulate(at_end)[::-1]
        bad = numbers[~below & (states >= PROSE)]
        lines = self._last - self._above
        for line in numbers[~below & (states == HEADING)][:1]:
            raise InputError(f"another table starts at line {line}; split the file there")
        if too_many(len(bad), lines):
            raise InputError(
                f"{len(bad):,} of the first {lines:,} lines cannot be read ({_listed(bad)}), such "
                f"as {self._first_bad!r}; if a word marks missing values, name it in `missing=`, "
                "and for decimal commas set `decimal=`"
            )
        remarks = {
            "Empty, and treated as missing values": numbers[~below & (states == BLANK)],
            "Ignored below the data": numbers[below & (states >= PROSE)],
        }
        notes = [f"{what}: {_listed(which)}." for what, which in remarks.items() if len(which)]
        lost = f"Unreadable, and treated as gaps: {_listed(bad)}. The first is {self._first_bad!r}."
        rows = lines - np.count_nonzero(below | (states == SKIPPED))
        return int(rows), bad.tolist(), notes, [lost] if len(bad) else []

    def line_of(self, row: int) -> int:
        numbers, states = np.concatenate(self._unsound, axis=1)
        skipped = numbers[states == SKIPPED] - self._above
        rows_before = skipped - np.arange(1, len(skipped) + 1)
        return self._above + row + int(np.searchsorted(rows_before, row, "right")) + 1


def _listed(lines: NDArray[np.intp]) -> str:
    more = f" and {len(lines) - 8:,} more" if len(lines) > 8 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:8]))}{more}"
