"""Delimited and space-aligned text, read in blocks on several threads.

Arrow's CSV reader takes each block whose lines are all sound rows. Any other block is split and
converted by Arrow's string functions, which show the lines that are at fault.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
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
    unreadable,
    without_missing,
)
from driftgp.files._delimiters import DecimalMarks
from driftgp.files._layout import find_layout
from driftgp.files._ledger import BARE, BLANK, DAMAGED, PROSE, SKIPPED, SOUND, Ledger
from driftgp.files._lines import SPACES, cells_of
from driftgp.files._table import Request, printable

_HEAD_BYTES, _HEAD_LINES = 1 << 18, 5000
_WIDEST = 200_000  # characters of a line that the layout is judged by
_FEW_LINES = 4
_TOTAL = r'^ *"?(?i:total|sum|mean|average)s?:?"?[,;|\t ]'
_BARE = r'^[ \t,;|"]*$'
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
            bad = unreadable(cells, [values])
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
            if lines_before > max(10**6, 10 * sum(len(lengths) for _, lengths in parts)):
                raise InputError(f"nine tenths of its first {lines_before:,} lines hold no data")
        values, lengths = map(np.concatenate, zip(*parts, strict=True))
        if lost > max(3, len(values) / 20):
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

    def _kept(self) -> slice:
        rows, self.bad_lines, notes, warnings = self._ledger.close()
        self.notes, self.warnings = self.notes + notes, self.warnings + warnings
        return slice(rows)

    def _sound_reader(self, fields: Fields) -> Callable[[bytes], Batch | None]:
        layout, kind = self._layout, self.columns[0].kind
        marks = sorted({ways[0] for ways in fields.values()} & {".", ","})
        # A word in a first column of numbers marks a row such as a total, so it is always read.
        types = {"0": pa.float64()} if kind == "number" else {}
        types |= {str(k): self._type_of(k, ways[0]) for k, ways in fields.items()}
        words = [case(word) for word in self.request.missing for case in (str.upper, str.title)]
        options = (
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=1 << 25,
                column_names=list(map(str, range(layout.usual_width))),
            ),
            pa.csv.ParseOptions(delimiter=layout.delimiter, ignore_empty_lines=False),
            pa.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[*self.request.missing, *words, "NaT"],
                strings_can_be_null=True,
                decimal_point=marks[-1] if marks else ".",
                check_utf8=False,
            ),
        )
        usable = len(marks) < 2 and max(fields) < layout.usual_width
        # Other first columns are not read as values, so they would let comments and totals pass.
        unchecked = kind != "number" and fields.get(0, ["label"]) == ["label"]
        odd_start = re.compile(rb"\n *[#%/@&]" if kind == "text" else rb"\n *[#%/@&*A-Za-z]")

        def read(block: bytes) -> Batch | None:
            last = block[block.rfind(b"\n", 0, -1) + 1 : -1].decode()
            ends_early = re.match(f"{_TOTAL}|{_BARE}", last)
            if not usable or ends_early or (unchecked and odd_start.search(b"\n" + block)):
                return None
            try:
                table = pa.csv.read_csv(pa.BufferReader(block), *options).combine_chunks()
            except pa.ArrowInvalid:
                return None
            if b'"' in block and len(table) != _count_lines(block):
                return None
            if all(each.null_count for each in table.columns) and b"\n\n" in b"\n" + block:
                return None
            batch = []
            for k, ways in fields.items():
                cells = table[str(k)].chunk(0)
                if is_text(cells.type) and pc.any(pc.starts_with(cells, " ")).as_py():
                    cells = without_missing(cells, self.request.missing)
                cells = pc.utf8_rtrim_whitespace(cells) if ways == ["label"] else cells
                batch += (found := [converted(cells, way) for way in ways])
                if unreadable(cells, found).any():
                    return None
            return batch, len(table), None, ""

        return read

    def _type_of(self, column: int, reading: str) -> Any:
        if reading in (".", ","):
            return pa.float64()
        example, layout = "".join(self.columns[column].examples[:1]), self._layout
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
        self._dialect.check(block)
        lines, flat, counts = self._split(block)
        starts, width = np.cumsum(counts) - counts, len(self.columns)

        def cells_at(k: int, rows: NDArray[np.bool_]) -> Any:
            positions = pa.array(starts + k, mask=~rows | (counts <= k))
            return without_missing(flat.take(positions), self.request.missing)

        blank = ~matches(lines, r"[^ \t]")
        skipped = _are_comments(lines) | (blank & (width > 1 or self._layout.double_spaced))
        bare = matches(lines, f"{_BARE}|{self._dialect.breaks}")
        rows = ~skipped & ~bare
        titled = matches(lines, _TOTAL)
        if self.columns[0].kind in _cells.VALUES:
            titled |= matches(cells_at(0, rows), r"^\pL\D*$")
        whole = self._are_whole(flat, counts, cells_at(width, rows)) & ~titled
        # A lone short line may have been cut off, so its cells prove nothing.
        short = rows & (counts <= max(fields))
        cut = short & ~np.append(short[1:], False) & ~np.append(False, short[:-1])
        batch: list[Any] = []
        bad = rows & ~whole
        for k, ways in fields.items():
            cells = cells_at(k, rows & whole)
            if k in self._unmarked:
                _refuse_late_comma(cells, k)
            found = [converted(cells, way) for way in ways]
            bad |= unreadable(cells, found)
            batch += [_kept(values, cut, skipped) for values in found]
        numeric = ~titled & (2 * counts > self._layout.usual_width) & matches(lines, r"\d")
        states = np.select(
            [skipped, blank, bad & numeric, bad, bare | cut],
            [SKIPPED, BLANK, DAMAGED, PROSE, BARE],
            SOUND,
        )
        first_bad = lines[int(bad.argmax())].as_py().strip() if bad.any() else ""
        return batch, len(lines), states, printable(first_bad, 60)

    def _are_whole(self, flat: Any, counts: NDArray[np.intp], extra: Any) -> NDArray[np.bool_]:
        """In which lines each cell can be trusted to stand in its own column."""
        kinds = [column.kind for column in self.columns]
        if self._layout.delimiter == SPACES:
            least = max(k for k, kind in enumerate(["number", *kinds]) if kind in _cells.VALUES)
            shifted = "|".join([*NUMBER.values(), *([r"^\pL"] if len(kinds) == 1 else [])])
            return (counts >= least) & ~matches(extra, shifted)
        if counts.max() <= len(kinds):
            return np.ones(len(counts), bool)
        line = np.repeat(np.arange(len(counts)), counts)
        beyond = np.arange(len(line)) - (np.cumsum(counts) - counts)[line] >= len(kinds)
        return np.asarray(np.bincount(line, beyond & matches(flat, r"\S")) == 0)


def _are_comments(lines: Any) -> NDArray[np.bool_]:
    return matches(lines, _lines.COMMENT.pattern) & ~matches(lines, _lines.SHEET_ERROR)


def _count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _kept(values: Any, cut: NDArray[np.bool_], skipped: NDArray[np.bool_]) -> Any:
    if isinstance(values, np.ndarray):
        return np.where(cut, np.array(None, values.dtype), values)[~skipped]
    return values.take(np.flatnonzero(~skipped))


def _refuse_late_comma(cells: Any, column: int) -> None:
    late = matches(cells, ",") & matches(cells, "|".join(NUMBER.values()))
    for cell in cells.take(np.flatnonzero(late)[:1]):
        raise InputError(
            f"column {column + 1} starts with whole numbers and goes on with {cell}; "
            "set `decimal=` to ',' or '.'"
        )
