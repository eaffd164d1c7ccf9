"""The scores as Markdown."""

from collections.abc import Iterable

import numpy as np

from ..pages import markdown_table
from .scores import FAR, Score

STEPS = {"fine": (0, 0.03), "middle": (0.03, 0.3), "coarse": (0.3, np.inf)}
COLUMNS = [
    "problems",
    "warned or refused",
    f"over {FAR} sd off, no warning",
    "a covered",
    "b covered",
]


def report(scores: list[Score], designs: Iterable[str], title: str) -> str:
    groups = {design: [one for one in scores if one.design == design] for design in designs}
    for name, (low, high) in STEPS.items():
        for shape, level in (("level", True), ("varying", False)):
            groups[f"{name} step, b {shape}"] = [
                one for one in scores if low <= one.step < high and one.level == level
            ]
    groups["**all**"] = scores
    rows = [[name, *_cells(group)] for name, group in groups.items() if group]
    return markdown_table([title, *COLUMNS], rows)


def _cells(scores: list[Score]) -> list[str]:
    counts = (sum(one.flagged for one in scores), sum(one.silently_wrong for one in scores))
    quiet = [one.coverage for one in scores if not one.flagged]
    return [
        str(len(scores)),
        *(f"{count} ({count / len(scores):.1%})" for count in counts),
        *([f"{share:.1%}" for share in np.mean(quiet, axis=0)] if quiet else ["–", "–"]),
    ]
