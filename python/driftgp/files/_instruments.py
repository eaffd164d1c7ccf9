"""What the files of simulation codes and instruments say above their tables."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from driftgp.files._table import Table, approximately

FIELDS = "#! FIELDS"  # starts a file of PLUMED, and each restart


class Dialect(NamedTuple):
    """How a file differs from plain text."""

    #: Adds to the table what the lines above it say.
    describe: Callable[[Table, list[str]], None] = lambda table, above: None
    restarts: bool = False
    preamble: int = 0  # lines that are no part of the table, though they hold numbers
    delimiter: str | None = None
    decimal: str | None = None
    breaks: str = r"^\b$"  # the lines that part segments of the data; here none


def recognise(lines: list[str]) -> Dialect:
    start = "\n".join(lines[:200])
    if start.startswith("LabVIEW Measurement"):
        return _labview(lines)
    signs = {
        FIELDS: Dialect(_plumed, restarts=True),
        r'#"(Progress|Step|Time|.* Energy)': Dialect(_openmm, restarts=True),
        r"([#@].*\n)*@( +xaxis|TYPE)": Dialect(_gromacs, restarts=True),
        r"X,.*,Start,Increment,?\nSequence,": Dialect(_rigol, preamble=2, delimiter=","),
    }
    return next((dialect for sign, dialect in signs.items() if re.match(sign, start)), Dialect())


def _openmm(table: Table, above: list[str]) -> None:
    for column in table.columns:
        column.aside = column.name in ("Step", "Elapsed Time (s)", "Time Remaining")


def _rigol(table: Table, above: list[str]) -> None:
    """An oscilloscope that numbers its samples, and gives their step under "Increment"."""
    below = dict(zip(*(line.split(",") for line in above[:2]), strict=False))
    for column, name in zip(table.columns, above[0].split(",Start")[0].split(","), strict=False):
        column.names = (name,)
    table.columns[0].names, table.columns[0].time_unit = ("X", "frame"), "second"
    table.columns[0].dt = approximately(below.get("Increment", "")) or None


def _plumed(table: Table, above: list[str]) -> None:
    ends = dict(re.findall(r"^#! SET (m(?:in|ax)_\S+) +(\S+)", "\n".join(above), re.M))
    for column, name in zip(table.columns, above[0].split()[2:], strict=False):
        column.names = (name, "(ps)") if name == "time" else (name,)
        low, high = (_angle(ends.get(f"{end}_{name}", "")) for end in ("min", "max"))
        column.period = high - low if high > low else None
    table.notes.append("PLUMED counts time in picoseconds, unless its input set other UNITS.")


def _gromacs(table: Table, above: list[str]) -> None:
    pattern = r'^@ *(xaxis|yaxis|s\d+|legend string \d+) +(?:label |legend )? *"(.*)"'
    texts = dict(re.findall(pattern, "\n".join(above), re.M))
    for k, column in enumerate(table.columns):
        keys = [f"s{k - 1}", f"legend string {k - 1}", "yaxis"] if k else ["xaxis"]
        column.names = tuple(texts[key] for key in keys if texts.get(key))


def _labview(lines: list[str]) -> Dialect:
    """Each segment may have a header of its own, whose lines start with a tag."""
    preamble = next((k for k, line in enumerate(lines) if line.startswith("X_Value")), 0)
    delimiter = "," if lines[0].rstrip().endswith(",") else "\t"
    rows = (line.split(delimiter) for line in lines[:preamble])
    tags = {tag: [cell for cell in cells if cell] for tag, *cells in rows}

    def describe(table: Table, above: list[str]) -> None:
        unit = "second" if tags.get("X_Dimension", ["Time"])[0] == "Time" else None
        steps = iter(tags.get("Delta_X", []))
        for column in table.columns:
            if column.name == "X_Value":
                column.names += ("time (s)",) if unit else ()
            else:
                column.dt, column.time_unit = approximately(next(steps, "")) or None, unit

    decimal = "".join(tags.get("Decimal_Separator", [])) or None
    return Dialect(describe, False, preamble, delimiter, decimal, breaks=r"^[A-Za-z*]")


def _angle(text: str) -> float:
    """The end of a period as PLUMED writes it, such as -pi, 2*pi or 1.5."""
    factor, pi, _ = text.lower().partition("pi")
    factor = factor.rstrip("*") + "1" * (factor in ("", "-", "+"))
    return approximately(factor) * (math.pi if pi else 1) if text else math.nan
