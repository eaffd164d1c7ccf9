"""What the files of simulation codes and instruments say above their tables."""

from __future__ import annotations

import math
import re

from driftgp._errors import InputError
from driftgp.files._table import Table, approximately


class Dialect:
    """Plain text. The others differ from it in what they set."""

    preamble = 0  # lines that are no part of the table, though they hold numbers
    delimiter: str | None = None
    decimal: str | None = None
    breaks = r"^\b$"  # the lines that part segments of the data; here none

    def __init__(self, lines: list[str]) -> None:
        self._first = lines[0] if lines else ""

    def describe(self, table: Table, above: list[str]) -> None:
        """Adds to the table what the lines above it say."""

    def check(self, block: bytes) -> None:
        """Refuses lines that change what the columns mean."""


class OpenMM(Dialect):
    def describe(self, table: Table, above: list[str]) -> None:
        table.restarts = True
        for column in table.columns:
            column.aside = bool({*column.names} & {"Step", "Elapsed Time (s)", "Time Remaining"})


class Rigol(Dialect):
    """An oscilloscope that numbers its samples, and gives their step under "Increment"."""

    preamble, delimiter = 2, ","

    def describe(self, table: Table, above: list[str]) -> None:
        below = dict(zip(*(line.split(",") for line in above[:2]), strict=False))
        for column, name in zip(
            table.columns, self._first.split(",Start")[0].split(","), strict=False
        ):
            column.names = (name,)
        table.columns[0].names, table.columns[0].time_unit = ("X", "frame"), "second"
        table.columns[0].dt = approximately(below.get("Increment", "")) or None


class Plumed(Dialect):
    def describe(self, table: Table, above: list[str]) -> None:
        table.restarts = True
        ends = dict(re.findall(r"^#! SET (m(?:in|ax)_\S+) +(\S+)", "\n".join(above), re.M))
        for column, name in zip(table.columns, self._first.split()[2:], strict=False):
            column.names = (name, "(ps)") if name == "time" else (name,)
            low, high = (_angle(ends.get(f"{end}_{name}", "")) for end in ("min", "max"))
            column.period = high - low if high > low else None
        table.notes.append("PLUMED counts time in picoseconds, unless its input set other UNITS.")

    def check(self, block: bytes) -> None:
        for fields in re.findall(r"^#! FIELDS.*", block.decode(), re.M):
            if fields.split() != self._first.split():
                raise InputError("a restart changed its FIELDS; split the file at that line")


class Xvg(Dialect):
    """The plots of GROMACS."""

    def describe(self, table: Table, above: list[str]) -> None:
        table.restarts = True
        pattern = r'^@ *(xaxis|yaxis|s\d+|legend string \d+) +(?:label |legend )? *"(.*)"'
        texts = dict(re.findall(pattern, "\n".join(above), re.M))
        for k, column in enumerate(table.columns):
            keys = [f"s{k - 1}", f"legend string {k - 1}", "yaxis"] if k else ["xaxis"]
            column.names = tuple(texts[key] for key in keys if texts.get(key))


class Lvm(Dialect):
    """LabVIEW. Each segment may have a header of its own, whose lines start with a tag."""

    breaks = r"^[A-Za-z*]"

    def __init__(self, lines: list[str]) -> None:
        self.preamble = next((k for k, line in enumerate(lines) if line.startswith("X_Value")), 0)
        self.delimiter = "," if lines[0].rstrip().endswith(",") else "\t"
        rows = (line.split(self.delimiter) for line in lines[: self.preamble])
        self._tags = {tag: [cell for cell in cells if cell] for tag, *cells in rows}
        self.decimal = "".join(self._tags.get("Decimal_Separator", [])) or None

    def describe(self, table: Table, above: list[str]) -> None:
        unit = "second" if self._tags.get("X_Dimension", ["Time"])[0] == "Time" else None
        steps = iter(self._tags.get("Delta_X", []))
        for column in table.columns:
            if column.names[:1] == ("X_Value",):
                column.names += ("time (s)",) if unit else ()
            else:
                column.dt, column.time_unit = approximately(next(steps, "")) or None, unit


def recognise(lines: list[str]) -> Dialect:
    start = "\n".join(lines[:200])
    signs = {
        Plumed: "#! FIELDS",
        OpenMM: r'#"(Progress|Step|Time|.* Energy)',
        Lvm: "LabVIEW Measurement",
        Rigol: r"X,.*,Start,Increment,?\nSequence,",
        Xvg: r"([#@].*\n)*@( +xaxis|TYPE)",
    }
    return next((kind for kind, sign in signs.items() if re.match(sign, start)), Dialect)(lines)


def _angle(text: str) -> float:
    """The end of a period as PLUMED writes it, such as -pi, 2*pi or 1.5."""
    factor, pi, _ = text.lower().partition("pi")
    factor = factor.rstrip("*") + "1" * (factor in ("", "-", "+"))
    return approximately(factor) * (math.pi if pi else 1) if text else math.nan
