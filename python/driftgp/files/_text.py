"""Delimited and space-aligned text, read in blocks on several threads.

Arrow's CSV reader takes each block whose lines are all sound rows. Any other block is split and
converted by Arrow's string functions, which show the lines that are at fault.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._support.threads import in_order
from driftgp.files import _cells, _instruments, _lines
from driftgp.files._arrow import ArrowTable, Fields
from driftgp.files._cells import NUMBER
from driftgp.files._conversion import (
    converted,
    is_text,
    iso_type,
    matches,
    numbers,
    pc,
    unreadable,
    without_missing,
)
from driftgp.files._delimiters import DecimalMarks
from driftgp.files._layout import find_layout, least_width
from driftgp.files._ledger import BARE, BLANK, DAMAGED, HEADING, PROSE, SKIPPED, SOUND, Ledger
from driftgp.files._lines import SPACES, cells_of
from driftgp.files._table import Request, printable, too_many

_HEAD_BYTES, _HEAD_LINES = 1 << 18, 5000
_WIDEST = 200_000  # characters of a line that the layout is judged by
_FEW_LINES = 4
_TITLE = r'^ *"?(?i:{})s?:?"?[,;|\t ]'
_TOTAL = _TITLE.format("total|sum|mean|average")
_STATISTIC = _TITLE.format("avg|median|std|stdev|sd|min|minimum|max|maximum|count|n")
_BARE = r'^[ \t,;|"]*$'
_FIGURE = r'(^|[,;|\s"])[-+.]*\d'  # a cell or a word that starts as a number does
_MOST_THREADS = 8  # one thread cannot decode for more

Batch = tuple[list[Any], int, NDArray[np.intp] | None, str]
"""The fields, the number of lines, the state of each unless all are sound, and the first bad."""


class TextTable(ArrowTable):
    def __init__(
        self, blocks: Iterator[bytes], request: Request, share_read: Callable[[], float]
    ) -> None:
        self._blocks, self._share_read = blocks, share_read
        self._head = head = next(blocks, b"")
        end = head.find(b"\n", _HEAD_BYTES) + 1 or len(head)
        self._lines = _lines.join_quoted(head[:end].decode().split("\n", _HEAD_LINES)[:-1])
        self._dialect = dialect = _instruments.recognise(self._lines)
        lines = [line[:_WIDEST] * (k >= dialect.preamble) for k, line in enumerate(self._lines)]
        delimiter, self._mark = request.delimiter, request.decimal or dialect.decimal
        self._layout = layout = find_layout(lines, delimiter or dialect.delimiter, self._mark)
        body = (cells_of(line, layout.delimiter) for line in lines[layout.first_line :])
        self._marks = DecimalMarks(layout.sample, body)
        self._unmarked: set[int] = set()  # columns whose first lines show no decimal mark
        self.row_names: list[str | None] = []
        self._ledger = Ledger(layout.first_line)
        super().__init__(layout.columns, request)
        if len(layout.headings) > 1:
            last = printable(" ".join(layout.headings[-1]).strip())
            self.notes.append(f"The heading has {len(layout.headings)} rows, {last!r} among them.")
        self.restarts = dialect.restarts
        dialect.describe(self, self._lines[: layout.first_line])

    def runs_sideways(self) -> bool:
        """Whether its few lines are so long that the samples run along them."""
        numeric = sum(column.kind == "number" for column in self.columns)
        wide = numeric >= max(20, 0.9 * len(self.columns))
        return wide and sum(map(_lines.may_be_data, self._lines)) <= _FEW_LINES

    def place(self, row: int) -> str:
        return f"line {self._ledger.line_of(row)}"

    def rows(self) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """Those of the lines that are mostly numbers. A word that starts one is its name."""
        decimal = self._decimal(self._layout.usual_width // 2)
        parts, lines_before, lost, first = [], 0, 0, ""
        for block in chain([self._head], self._blocks):
            lines, cells, counts = self._split(block.translate(None, b"[]"))
            cells, starts = without_missing(cells, self.request.missing), np.cumsum(counts) - counts
            values, line = numbers(cells, decimal), np.repeat(np.arange(len(lines)), counts)
            bad = unreadable(cells, values)
            used = (np.bincount(line, 1.0 * np.isfinite(values) - bad) > 0) & ~_are_comments(lines)
            names = cells.take(pa.array(starts[used], mask=~bad[starts[used]]))
            self.row_names += names[:_FEW_LINES].to_pylist()
            keep = used[line]
            keep[starts] &= ~bad[starts]
            for at in np.flatnonzero(bad & keep)[: 1 - bool(lost)].tolist():
                place = f"value {at - starts[line[at]] + 1:,} of line {lines_before + line[at] + 1}"
                first = f"{place}, {printable(cells[at].as_py())!r}"
            parts.append((values[keep], np.bincount(line[keep], minlength=len(lines))[used]))
            lines_before, lost = lines_before + len(lines), lost + int(np.sum(bad & keep))
            self._ledger.add(len(lines), np.where(used, SOUND, SKIPPED), "")
        values, lengths = map(np.concatenate, zip(*parts, strict=True))
        if too_many(lost, len(values)):
            raise InputError(f"{lost:,} of its values cannot be read; the first is {first}")
        if lost:
            self.warnings.append(f"Unreadable values, treated as gaps: {lost:,}, first {first}.")
        return values, lengths

    def _decimal(self, column: int) -> str:
        mark = self._mark or self._marks.of(column)
        if mark is None:
            self._unmarked.add(column)
        return mark or "."

    def _batches(self, fields: Fields) -> Iterator[list[Any]]:
        if len(self._lines[self._layout.first_line]) > _WIDEST:
            raise InputError("its lines are too long, unless `track=` is set to rows")
        body = self._head.split(b"\n", self._layout.first_line)[-1]
        read_sound = self._sound_reader(fields)

        def read(block: bytes) -> Batch:
            block = _lines.squeezed(block) if self._layout.delimiter == SPACES else block
            return read_sound(block) or self._read_with_faults(block, fields)

        threads = min(self.request.threads, _MOST_THREADS)
        for batch, count, states, bad in in_order(read, chain([body], self._blocks), threads):
            self._ledger.add(count, states, bad)
            yield batch
            self.request.progress(self._share_read())
        self._rows, self.bad_lines, notes, warnings = self._ledger.close()
        self.notes, self.warnings = self.notes + notes, self.warnings + warnings

    def load(self, indices: Sequence[int], labels: Sequence[int] = ()) -> list[NDArray[Any]]:
        return [column[: self._rows] for column in super().load(indices, labels)]

    def _sound_reader(self, fields: Fields) -> Callable[[bytes], Batch | None]:
        layout, kind = self._layout, self.columns[0].kind
        mark = "," if "," in fields.values() else "."
        # A word in a first column of numbers marks a row such as a total, so it is always read.
        types = {"0": pa.float64()} if kind == "number" else {}
        types |= {str(k): self._type_of(k, reading) for k, reading in fields.items()}
        words = self.request.gap_words(mark)
        names = [*map(str, range(layout.usual_width))]
        options = (
            pa.csv.ReadOptions(use_threads=False, block_size=1 << 25, column_names=names),
            pa.csv.ParseOptions(delimiter=layout.delimiter, ignore_empty_lines=False),
            pa.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[*words, *map(str.upper, words), *map(str.title, words), "NaT"],
                strings_can_be_null=True,
                decimal_point=mark,
                check_utf8=False,
            ),
        )
        usable = not {".", ","} <= {*fields.values()} and max(fields) < layout.usual_width
        # Other first columns are not read as values, so they would let comments and totals pass.
        unchecked = kind != "number" and fields.get(0, "label") == "label"
        odd_start = re.compile(rb"\n *[#%/@&]" if kind == "text" else rb"\n *[#%/@&*A-Za-z]")

        def read(block: bytes) -> Batch | None:
            last = block[block.rfind(b"\n", 0, -1) + 1 : -1].decode()
            ends_early = re.match(f"{_TOTAL}|{_STATISTIC}|{_BARE}", last)
            if not usable or ends_early or (unchecked and odd_start.search(b"\n" + block)):
                return None
            try:
                table = pa.csv.read_csv(pa.BufferReader(block), *options)
            except pa.ArrowInvalid:
                return None
            if b'"' in block and len(table) != block.count(b"\n"):
                return None
            if all(each.null_count for each in table.columns) and b"\n\n" in b"\n" + block:
                return None
            batch = []
            for k, reading in fields.items():
                (cells,) = table[str(k)].chunks  # a block is smaller than `block_size`
                if is_text(cells.type) and pc.any(pc.starts_with(cells, " ")).as_py():
                    cells = without_missing(cells, words)
                cells = pc.utf8_rtrim_whitespace(cells) if reading == "label" else cells
                batch.append(converted(cells, reading))
                if unreadable(cells, batch[-1]).any():
                    return None
            return batch, len(table), None, ""

        return read

    def _type_of(self, column: int, reading: str) -> Any:
        if reading in (".", ","):
            return pa.float64()
        example, layout = self.columns[column].example, self._layout
        padded = layout.delimiter != SPACES and f" {example}" in self._lines[layout.first_line]
        return (reading != "label" and not padded and iso_type(example)) or pa.string()

    def _split(self, block: bytes) -> tuple[Any, Any, NDArray[np.intp]]:
        """The lines, all their cells, and how many each has."""
        delimiter = self._layout.delimiter
        text = (_lines.squeezed(block) if delimiter == SPACES else block)[:-1].decode()
        if '"' in text:
            lines = pa.array(joined := _lines.join_quoted(text.split("\n")))
            rows = pa.array([cells_of(line, delimiter) or [""] for line in joined])
        else:
            lines = pc.split_pattern(pa.array([text]), "\n").flatten()
            rows = pc.split_pattern(lines, delimiter)
        return lines, rows.flatten(), np.diff(rows.offsets).astype(np.intp)

    def _read_with_faults(self, block: bytes, fields: Fields) -> Batch:
        lines, flat, counts = self._split(block)
        for heading in lines.filter(pc.starts_with(lines, _instruments.FIELDS)).to_pylist():
            if self.restarts and heading.split() != self._lines[0].split():
                raise InputError("a restart changed its FIELDS; split the file at that line")
        starts, layout = np.cumsum(counts) - counts, self._layout

        def cells_at(k: int, rows: NDArray[np.bool_], reading: str = ".") -> Any:
            positions = pa.array(starts + k, mask=~rows | (counts <= k))
            return without_missing(flat.take(positions), self.request.gap_words(reading))

        blank, kinds = ~matches(lines, r"[^ \t]"), [column.kind for column in self.columns]
        skipped = _are_comments(lines) | (blank & (len(kinds) > 1 or layout.double_spaced))
        bare = matches(lines, f"{_BARE}|{self._dialect.breaks}")
        rows = ~skipped & ~bare
        titled = _are_totals(lines, flat.take(starts))
        titled |= matches(cells_at(0, rows & (kinds[0] in _cells.VALUES)), r"^\pL\D*$")
        # Whether each cell can be trusted to stand in its own column.
        if layout.delimiter == SPACES:
            least = least_width(kinds)
            shifted = "|".join([*NUMBER.values(), *([r"^\pL"] if len(kinds) == 1 else [])])
            whole = (counts >= least) & ~matches(cells_at(len(kinds), rows), shifted)
            whole &= ~matches(cells_at(max(least - 1, 0), counts < layout.usual_width), r"^\D+$")
        else:
            line = np.repeat(np.arange(len(lines)), counts)
            beyond = np.flatnonzero(np.arange(len(line)) - starts[line] >= len(kinds))
            filled = beyond[matches(flat.take(beyond), r"\S")]
            whole = np.bincount(line[filled], minlength=len(lines)) == 0
        # A lone short line may have been cut off, so its cells prove nothing. So may the last.
        short = rows & (counts < (layout.usual_width if len(lines) == 1 else max(fields) + 1))
        cut = short & ~np.append(short[1:], False) & ~np.append(False, short[:-1])
        batch, bad = [], rows & (titled | ~whole)
        for k, reading in fields.items():
            cells = cells_at(k, rows & whole & ~titled, reading)
            if k in self._unmarked:
                _refuse_late_comma(cells, k)
            values = converted(cells, reading)
            bad |= unreadable(cells, values)
            if reading == "label":
                batch.append(values.filter(pa.array(~skipped)))
            else:
                batch.append(np.where(cut, np.array(None, values.dtype), values.T).T[~skipped])
        numeric = ~titled & (2 * counts > layout.usual_width) & matches(lines, r"\d|(?i)\binf\b")
        states = np.select(
            [skipped, blank, bad & numeric, bad, bare | cut],
            [SKIPPED, BLANK, DAMAGED, PROSE, BARE],
            SOUND,
        )
        for k in np.flatnonzero(bad & ~matches(lines, _FIGURE))[:1000].tolist():
            row = cells_of(lines[k].as_py(), layout.delimiter)
            states[k] = self._as_heading(row, k > 0 and blank[k - 1]) or states[k]
        faults = [lines[k].as_py().strip() for k in np.flatnonzero(states >= PROSE)[:1].tolist()]
        return batch, len(lines), states, printable("".join(faults), 60)

    def _as_heading(self, row: list[str], after_blank: bool) -> int | None:
        """The state of a line of words that repeats the heading, or that heads another table."""
        layout = self._layout
        if row in layout.headings:
            return BARE
        shares_a_name = any(column.name in filter(None, row) for column in self.columns)
        set_apart = after_blank and layout.delimiter != SPACES
        as_wide = len(row) == layout.usual_width > 1
        return HEADING if as_wide and (shares_a_name or set_apart) else None


def _are_comments(lines: Any) -> NDArray[np.bool_]:
    return matches(lines, _lines.COMMENT.pattern) & ~matches(lines, _lines.SHEET_ERROR)


def _are_totals(lines: Any, firsts: Any) -> NDArray[np.bool_]:
    """Rare lines such as "Total,31", and lone ones such as "Max,4" at the end. Others are rows."""
    at_end = matches(lines, _STATISTIC) & (np.arange(len(lines)) >= len(lines) - 20)
    most = np.where(matches(lines, _TOTAL), max(3, len(lines) / 20), at_end)
    titles = np.asarray(firsts.dictionary_encode().indices) if most.any() else np.zeros(1, int)
    return np.asarray(np.bincount(titles)[titles] <= most)


def _refuse_late_comma(cells: Any, column: int) -> None:
    late = matches(cells, ",") & matches(cells, "|".join(NUMBER.values()))
    for cell in cells.take(np.flatnonzero(late)[:1]):
        raise InputError(
            f"column {column + 1} starts with whole numbers and goes on with {cell}; "
            "set `decimal=` to ',' or '.'"
        )
