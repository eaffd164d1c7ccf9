"""Text as blocks of whole lines, and lines as rows of cells."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import IO, Any

import numpy as np
import webencodings

from driftgp._errors import InputError
from driftgp.files._cells import VALUES, kind
from driftgp.files._table import blaming_the_file

BLOCK_BYTES = 1 << 21
SPACES = " "  # as a delimiter: any run of spaces and tabs
# #N/A and #DIV/0! are cells of a spreadsheet. @ and & are the directives of an .xvg file.
COMMENT = re.compile(r"^\s*(?:#|%|//|@ |@TYPE|@target|&\s*$)")
SHEET_ERROR = r"^\s*#(?:N/A|[A-Z/0]+[!?])"
_DIGIT = re.compile(r"\d")
_LONGEST_LINE = 1 << 24
_LONGEST_ROW = 20  # lines, where quoted text has line breaks
_INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\x1a"


def blocks_of(stream: IO[Any], encoding: str | None) -> Iterator[bytes]:
    """UTF-8 that ends with a line feed, outside quotes. What does not decode becomes U+FFFD.

    A last line without its line feed is a block of its own.
    """
    with blaming_the_file():
        rest = b""
        for piece in _pieces_of(stream, encoding):
            block = rest + piece
            cut = _outside_quotes(block, block.rfind(b"\n") + 1)
            if len(rest := block[cut:]) > _LONGEST_LINE:
                raise InputError("a line is over 16 MB long; the samples must run down a column")
            if cut:
                yield block[:cut]
        if rest:
            yield rest.removesuffix(b"\n") + b"\n"


def _pieces_of(stream: IO[Any], encoding: str | None) -> Iterator[bytes]:
    """As UTF-8, with line feeds and without invisible marks."""
    first = stream.read(BLOCK_BYTES)
    if encoding and isinstance(first, str):
        raise InputError("this stream is already text; leave out `encoding=`")
    marked = webencodings.IncrementalDecoder("utf-8")  # honours a byte-order mark
    decoder = codecs.getincrementaldecoder(encoding)("replace") if encoding else marked
    newlines, was_plain = io.IncrementalNewlineDecoder(None, translate=True), False
    for piece in chain([first], iter(lambda: stream.read(BLOCK_BYTES), first[:0]), [first[:0]]):
        is_utf8 = marked.encoding is webencodings.UTF8
        plain = is_utf8 and piece.isascii() and b"\r" not in piece and b"\x1a" not in piece
        if plain and was_plain:  # Then neither decoder holds a part of it.
            yield piece
            continue
        text = piece if isinstance(piece, str) else decoder.decode(piece, final=not piece)
        text, was_plain = newlines.decode(text), plain
        for mark in _INVISIBLE:
            text = text.replace(mark, "") if mark in text else text
        yield text.encode(errors="backslashreplace")


def squeezed(block: bytes) -> bytes:
    """Aligned text with one space between its cells, and none around them."""
    if b" " not in block and b"\t" not in block:
        return block
    codes = np.frombuffer(block.replace(b"\t", b" "), np.uint8)
    keep = codes != ord(" ")
    keep[1:] |= codes[:-1] > ord(" ")
    codes = codes if keep.all() else codes[keep]
    trailing = (codes[:-1] == ord(" ")) & (codes[1:] == ord("\n"))
    return (np.delete(codes, np.flatnonzero(trailing)) if trailing.any() else codes).tobytes()


def join_quoted(lines: list[str]) -> list[str]:
    """Moves the lines that continue a quoted cell up to its first, and leaves comments for them."""
    lines = lines.copy()
    for first, last in pairwise([k for k, line in enumerate(lines) if line.count('"') % 2]):
        start, end = (lines[k].replace('""', "") for k in (first, last))
        opens = re.search(r'(^|[,;|\s])"[^"]*$', start) and not is_comment(start)
        if opens and re.match(r'[^"]*"($|[,;|\s])', end) and last - first < _LONGEST_ROW:
            lines[first : last + 1] = [" ".join(lines[first : last + 1]), *"#" * (last - first)]
    return lines


def cells_of(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ").strip(" ") if delimiter == SPACES else line
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # a stray quote spoils only its own cell
        cells = line.split(None if delimiter == SPACES else delimiter)
    return [cell.strip() for cell in cells]


def cells_in(rows: Sequence[Sequence[str]], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row)]


def is_comment(line: str) -> bool:
    return bool(COMMENT.match(line) and not re.match(SHEET_ERROR, line))


def may_be_data(line: str) -> bool:
    return _DIGIT.search(line) is not None and not is_comment(line)


def has_value(row: list[str]) -> bool:
    return any(kind(cell) in VALUES for cell in row)


def _outside_quotes(block: bytes, cut: int) -> int:
    """The start of the row that a cut would split, or else the cut."""
    if block.find(b'"', max(0, cut - 4096), cut) < 0:
        return cut
    start, quotes = cut, np.count_nonzero(np.frombuffer(block, np.uint8, cut) == ord('"'))
    for _ in range(_LONGEST_ROW):
        if quotes % 2 == 0:
            return start
        start, stop = block.rfind(b"\n", 0, max(start - 1, 0)) + 1, start
        quotes -= block.count(b'"', start, stop)
    return cut
