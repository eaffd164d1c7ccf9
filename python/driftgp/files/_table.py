"""What the readers of all formats share: a request, and columns to choose from."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError

NOT_TEXT = "\ufffd"  # stands for a byte that did not decode, or for NUL
_MOST_LISTED = 30  # columns


@dataclass(frozen=True)
class Request:
    """The arguments of `read` that concern the format."""

    sheet: str | int | None
    delimiter: str | None
    decimal: str | None
    date_order: str | None
    encoding: str | None
    missing: frozenset[str]
    copy: bool
    threads: int
    progress: Callable[[float], object]

    def gap_words(self, reading: str) -> frozenset[str]:
        """Without codes such as -999, which mark gaps in the values but not in times or labels."""
        other = "." if reading == "," else ","
        return frozenset(w for w in self.missing if other in w or not np.isfinite(approximately(w)))


@dataclass
class Column:
    #: Its heading, then any others above or below it, such as a unit. May be empty.
    names: tuple[str, ...]
    #: Number, date, year_last, clock (a time of day or a duration), text or missing.
    kind: str
    examples: tuple[str, ...]
    #: What the file says of it: its step with the unit, and its period if it is an angle.
    dt: float | None = None
    time_unit: str | None = None
    period: float | None = None
    #: The lengths of the recordings that it holds end to end, if it came from a cell array.
    lengths: list[int] | None = None
    #: Whether it counts steps or times the computer, and so is not chosen unless it is named.
    aside: bool = False

    @property
    def name(self) -> str:
        return "".join(self.names[:1])

    @property
    def example(self) -> str:
        return "".join(self.examples[:1])

    def numbers(self) -> list[float]:
        return [*map(approximately, self.examples[:8])]


class Table(ABC):
    """An open file. `columns` is known from its start; `load` or `rows` reads it, once."""

    turned = False  # its columns are the rows of a matrix
    restarts = False  # a simulation wrote it, which may have gone back to a checkpoint

    def __init__(self, columns: Sequence[Column], request: Request) -> None:
        self.columns, self.request = columns, request
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.bad_lines: list[int] = []
        self.label_names: dict[int, Any] = {}

    @abstractmethod
    def load(self, indices: Sequence[int], labels: Sequence[int] = ()) -> list[NDArray[Any]]:
        """These columns and then the labels, as numbers or times. NaN and NaT are missing.

        A label that is no number is given as its position in `label_names`.
        """

    def rows(self) -> tuple[NDArray[Any], NDArray[np.intp]]:
        """All numbers, row after row, and how many each row has."""
        numeric = [k for k, column in enumerate(self.columns) if column.kind == "number"]
        columns = self.load(numeric)
        if len({len(column) for column in columns}) != 1:
            raise InputError("it has no rows, as its arrays differ in length")
        return np.column_stack(columns).ravel(), np.full(len(columns[0]), len(numeric))

    def place(self, row: int) -> str:
        """Where the user finds a row of the loaded columns."""
        return f"row {row + 1}"

    def label(self, *indices: int) -> str:
        names = {k: printable(self.columns[k].name) for k in indices}
        return " with ".join(f"column {k + 1}" + f" ({v})" * bool(v) for k, v in names.items())

    def refuse(self, problem: str, kind: type[InputError] = InputError) -> NoReturn:
        """Raises the problem, with the columns and a few values of each."""
        shown = self.columns[:_MOST_LISTED]
        width = max(len(printable(column.name)) for column in shown)
        lines = [f"{problem}. Its columns are:"]
        for k, column in enumerate(shown, 1):
            cells = "  ".join(printable(cell, 60) or "(empty)" for cell in column.examples[:3])
            lines.append(f"{k:>4}  {printable(column.name):<{width}}  {cells}")
        if more := len(self.columns) - len(shown):
            lines.append(f"      and {more:,} more")
        raise kind("\n".join(lines))


def too_many(lost: int, total: int) -> bool:
    """Whether a file that loses this much was misunderstood, rather than damaged."""
    return lost > max(3, total / 20)


@contextmanager
def blaming_the_file(form: str | None = None) -> Iterator[None]:
    """Wraps the calls of a library alone. Each has its own errors for a damaged file."""
    try:
        yield
    except (MemoryError, InputError):
        raise
    except Exception as error:
        reason = f"it cannot be read{f' as {form}' if form else ''}: {printable(str(error), 200)}"
        raise InputError(reason if form else getattr(error, "strerror", None) or reason) from error


def require(module: str, extra: str) -> Any:
    """Imports the library that reads a format."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"this format is read by {module.partition('.')[0]}, which is not installed; "
            f"run: pip install 'driftgp[{extra}]'"
        ) from error


def approximately(cell: str) -> float:
    """A number that only guides a choice, or that a program wrote. NaN for any other cell."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


def printable(text: str, limit: int = 40) -> str:
    """Text from a file, made short and safe for a terminal."""
    text = "".join(
        c if c.isprintable() else NOT_TEXT if c == "\0" else " " for c in text[: limit + 1]
    )
    return text if len(text) <= limit else text[: limit - 3] + "..."
