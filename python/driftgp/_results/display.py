"""Results as text for a terminal and as HTML for a notebook."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from driftgp._results.fit import Fit, Report

_PERCENTILES = (5, 25, 50, 75, 95)
_HEADINGS = {"drift": "drift a(x)", "diffusion": "diffusion b(x)", "diffusivity": "D = b^2/2"}
UNNAMED_UNIT = "that of the step or times given"


class Description(NamedTuple):
    title: str
    facts: Sequence[str]
    rows: Sequence[Sequence[str]]
    """A table whose first row is its header."""
    remarks: Sequence[str]

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        table = ["   ".join(map(str.rjust, row, widths)) for row in self.rows]
        remarks = [textwrap.fill(remark, 96, subsequent_indent="  ") for remark in self.remarks]
        body = "\n".join([*self.facts, *table, *remarks])
        return f"{self.title}\n{textwrap.indent(body, '  ')}"

    def html(self) -> str:
        from html import escape

        def tagged(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        body = "".join(f"<tr>{tagged('td', row)}</tr>" for row in self.rows[1:])
        table = f"<table><thead><tr>{tagged('th', self.rows[0])}</tr></thead>{body}</table>"
        # The classes keep MathJax away from dollar signs in a unit or a note.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{tagged("b", [self.title])}'
            f"{tagged('div', self.facts)}{table}{tagged('div', self.remarks)}</div>"
        )


def band_names(name: str) -> tuple[str, str, str]:
    """The columns of a table that hold a value and the ends of its interval."""
    return name, f"{name}_low", f"{name}_high"


def as_diffusivity(b: Any) -> Any:
    """D = b²/2. It rises with b, so the ends of a band stay its ends."""
    return b**2 / 2


def diffusivity_columns(table: Mapping[str, Any]) -> dict[str, Any]:
    """D with its band, from the columns of b."""
    pairs = zip(band_names("diffusivity"), band_names("diffusion"), strict=True)
    return {name: as_diffusivity(table[of_b]) for name, of_b in pairs}


def with_band(value: float, low: float, high: float) -> str:
    """With enough digits to tell the ends of the interval apart."""
    digits = next((n for n in range(3, 17) if high - low >= abs(value) * 10.0 ** (2 - n)), 3)
    band = "" if low == high else f" [{_rounded(low, digits)}, {_rounded(high, digits)}]"
    return _rounded(value, digits) + band


def _rounded(value: float, digits: int) -> str:
    """2570 rather than 2.57e+03."""
    return f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"


def position(x: float, spread: float) -> str:
    """x with enough digits to place it within the data, however far that lies from zero."""
    digits = 3 + math.ceil(math.log10(max(abs(x) / spread, 1))) if spread > 0 else 6
    return f"{x:.{min(digits + 1, 17)}g}"


def notes_and_warnings(report: Report) -> list[str]:
    notes = [f"Note: {note}" for note in report.notes]
    return notes + [f"Warning: {warning}" for warning in report.warnings]


def describe_fit(fit: Fit, diffusivity: bool = False) -> Description:
    report, (low, high) = fit.report, fit.support
    scheme = fit.scheme if fit.method is None else f"{fit.scheme}, {fit.method}"
    lag = f" (lag {fit.lag})" if fit.lag > 1 else ""
    facts = [
        f"{report.increments:,} increments of mean step {fit.step:.4g}{lag}; "
        f"x from {position(low, high - low)} to {position(high, high - low)}",
        f"time unit: {fit.time_unit or UNNAMED_UNIT}; "
        f"measurement noise: {fit.measurement_noise:.3g}",
    ]

    if fit.forced:
        facts.append("recorded under a known force; the curves are those without it")
    if fit.period is not None:
        facts.append(f"x is taken modulo {fit.period:.6g}")
    sides = zip(("below", "above"), fit.walls, strict=True)
    walls = [f"{side} at x = {position(x, high - low)}" for side, x in sides if x is not None]
    if walls:
        facts.append(f"x is bounded {' and '.join(walls)}")

    bins = fit.bins
    edges = np.column_stack([bins["low"], bins["high"]]).ravel()
    below = np.repeat(np.cumsum([0, *bins["count"]]), 2)[1:-1]
    points = np.interp(_PERCENTILES, 100 * below / below[-1], edges)
    table = fit.table(points, diffusivity=diffusivity)
    names = [name for name in _HEADINGS if name in table]
    rows = [["x", *(f"{_HEADINGS[name]} [95%]" for name in names)]]
    for k, x in enumerate(points):
        bands = ([table[end][k] for end in band_names(name)] for name in names)
        rows.append([position(x, high - low), *(with_band(*band) for band in bands)])

    remarks = notes_and_warnings(report)
    if not report.converged:
        remarks.append(f"Not converged after {report.iterations} iterations.")
    return Description(f"Fit of dx = a(x) dt + b(x) dW ({scheme})", facts, rows, remarks)
