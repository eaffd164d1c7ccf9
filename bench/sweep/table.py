"""The results as Markdown."""

import re
from collections import defaultdict
from itertools import pairwise
from math import log10

from ..pages import markdown_table
from .running import Case, Cost

MOST_GROWTH = 12  # in time, for ten times the input
#: The rows that the documentation shows.
EXCERPT = {
    "`fit`": ("fit", "python"),
    "`fit` in C++": ("fit", "cpp"),
    "`driftgp fit`": ("fit", "cli"),
    "`fit` with a force": ("fit_force", "python"),
    "`extend`": ("stream", "python"),
    "`extend` by 1,000": ("short_chunks", "python"),
    "Dask": ("dask", "python"),
    "`fit_windows`": ("fit_windows", "python"),
    "`diagnose`": ("diagnose", "python"),
    "`fit_field`": ("field", "python"),
}


def growths(results: dict[Case, Cost]) -> dict[tuple[Case, Case], float]:
    """How many times longer each case takes than the next smaller one, for a tenfold input."""
    return {
        (small, large): (results[large].seconds / results[small].seconds)
        ** (1 / log10(large.n / small.n))
        for small, large in pairwise(sorted(results))
        if small[:3] == large[:3]
    }


def too_steep(results: dict[Case, Cost]) -> dict[tuple[Case, Case], float]:
    return {pair: growth for pair, growth in growths(results).items() if growth > MOST_GROWTH}


def into_page(page: str, results: dict[Case, Cost]) -> str:
    """The page, with an excerpt in place of the first table under "Every feature"."""
    sizes = sorted({case.n for case in results})
    head, lines = ["Feature", *(f"N = {_size(n)}" for n in sizes), "Peak MB"], []
    for label, row in EXCERPT.items():
        if cases := {case: cost for case, cost in results.items() if case[:2] == row}:
            lines.append([label, *_cells(cases, sizes, marked=False)])
    before, heading, rest = page.partition("## Every feature\n")
    table = markdown_table(head, lines) + "\n"
    rest, found = re.subn(r"(^\|.*\n)+", lambda _: table, rest, count=1, flags=re.M)
    if not found:
        raise ValueError('the page has no table under "Every feature"')
    return before + heading + rest


def markdown(results: dict[Case, Cost], by_data: bool) -> str:
    """A row for each feature and interface. Unless `by_data`, it shows the worst of the data."""
    rows = defaultdict(list)
    for case in results:
        rows[case[: 3 if by_data else 2]].append(case)
    sizes = sorted({case.n for case in results})
    growth = {large: factor for (_, large), factor in growths(results).items()}
    head = ["Feature", "Through", "Data"][: 3 if by_data else 2]
    head += [*(f"N = {_size(n)}" for n in sizes), "Peak MB", "Growth"]
    lines = []
    for label, cases in rows.items():
        cells = [*label, *_cells({case: results[case] for case in cases}, sizes, marked=True)]
        steepest = max((growth[case] for case in cases if case in growth), default=None)
        lines.append([*cells, f"{steepest:.1f}" if steepest else ""])
    return markdown_table(head, lines)


def _cells(row: dict[Case, Cost], sizes: list[int], marked: bool) -> list[str]:
    """The slowest time at each size, and the peak memory."""
    times = [
        [(cost.seconds, case.shape) for case, cost in row.items() if case.n == n] for n in sizes
    ]
    peak = max(cost.memory for cost in row.values())
    return [*(_slowest(each, marked) if each else "" for each in times), f"{peak / 1e6:,.0f}"]


def _size(n: int) -> str:
    return f"1e{round(log10(n))}" if log10(n).is_integer() and n > 100 else f"{n:,}"


def _slowest(times: list[tuple[float, str]], marked: bool) -> str:
    """The longest time, `marked` with the initial of its data where that is twice the shortest."""
    (least, _), (most, shape) = min(times), max(times)
    rounded = float(f"{most:.2g}")
    text = f"{rounded:g} s" if rounded >= 1 else f"{1000 * rounded:g} ms"
    return f"{text} {shape[0].upper()}" if marked and most > 2 * least else text
