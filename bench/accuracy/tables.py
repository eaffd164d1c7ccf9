"""The scores as Markdown."""

import numpy as np

from models import MODELS

from ..pages import markdown_table
from .cases import Case
from .scores import Score

Results = dict[str, dict[str, Score]]  # by method, then by the label of the case
CASE_HEADING = "model, Δ, N"
FAMILIES = {
    "driftgp": ["kolmogorov"],
    "Paper": ["euler", "ito15"],
    "KM": ["kramersmoyal"],
    "SFI": ["sfi-linear", "sfi-parametric"],
}


def report(results: Results, cases: list[Case]) -> str:
    results = {method: scores for method, scores in results.items() if scores}
    sections = {
        "Drift: RMSE": _errors(results, cases, "drift", 1),
        "Diffusion: relative RMS error, in percent": _errors(results, cases, "diffusion", 100),
        "Coverage of the 95% bands, and runs with a warning, in percent": _rates(results, cases),
        "Models": markdown_table(
            ["model", "equation"],
            [[name, MODELS[name].formula] for name in sorted({case.model for case in cases})],
        ),
    }
    return "\n\n".join(f"### {title}\n\n{table}" for title, table in sections.items())


def digest(results: Results, cases: list[Case]) -> str:
    """One table for the docs: the default fit beside the best of each family of methods."""

    def least(case: Case, methods: list[str], key: str) -> float:
        found = (results[method].get(case.label) for method in methods)
        return min((score[key] for score in found if score), default=np.inf)

    def row(case: Case) -> list[str]:
        default = results["kolmogorov"][case.label]
        drifts = [least(case, methods, "drift") for methods in FAMILIES.values()]
        peer = least(case, FAMILIES["KM"] + FAMILIES["SFI"], "diffusion")
        return [
            case.label,
            *(f"**{_figure(each)}**" if each == min(drifts) else _figure(each) for each in drifts),
            *(_figure(100 * error) for error in (default["diffusion"], peer)),
            *(f"{default[key]:.0%}" for key in ("drift_coverage", "diffusion_coverage")),
        ]

    heading = [f"a: {family}" for family in FAMILIES]
    heading += ["b: driftgp, %", "b: peer, %", "a covered", "b covered"]
    return markdown_table([CASE_HEADING, *heading], [row(case) for case in cases])


def _errors(results: Results, cases: list[Case], key: str, unit: float) -> str:
    def cell(score: Score, best: float | None) -> str:
        if not score:
            return "–"
        text, untuned = _figure(score[key] * unit), score.get(f"{key}_untuned")
        if score[key] == best:
            text = f"**{text}**"
        return text if untuned is None else f"{text} ({_figure(untuned * unit)})"

    rows = []
    for case in cases:
        found = [scores.get(case.label, {}) for scores in results.values()]
        best = min((score[key] for score in found if score), default=None)
        rows.append([case.label, *(cell(score, best) for score in found)])
    seeds = [
        " to ".join(map(str, sorted({min(counts), max(counts)})))
        for scores in results.values()
        for counts in [[score.get("seeds") for score in scores.values() if score] or [0]]
    ]
    return markdown_table([CASE_HEADING, *results], [*rows, ["*seeds*", *seeds]])


def _rates(results: Results, cases: list[Case]) -> str:
    columns = {
        "kolmogorov a": ("kolmogorov", "drift_coverage"),
        "kolmogorov b": ("kolmogorov", "diffusion_coverage"),
        "kolmogorov warned": ("kolmogorov", "warned"),
        "euler a": ("euler", "drift_coverage"),
        "ito15 a": ("ito15", "drift_coverage"),
    }

    def cell(case: Case, method: str, key: str) -> str:
        rate = results.get(method, {}).get(case.label, {}).get(key)
        return "–" if rate is None else f"{100 * rate:.1f}".removesuffix(".0")

    rows = [[case.label, *(cell(case, *column) for column in columns.values())] for case in cases]
    return markdown_table([CASE_HEADING, *columns], rows)


def _figure(value: float) -> str:
    """Two significant digits, or a dash where there is no score."""
    if value == np.inf:
        return "–"
    decimals = int(np.clip(1 - np.floor(np.log10(value)), 0, 6)) if value > 0 else 0
    return f"{value:.{decimals}f}"
