"""`driftgp fit`: what it prints and writes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, TypeAlias

import click
import numpy as np

from driftgp._errors import InputError
from driftgp._results.display import describe_fit, with_band
from driftgp._results.fit import Fit
from driftgp._results.remarks import Remark
from driftgp.cli import _outputs, _reading
from driftgp.cli._analysis import Analysis, analyses
from driftgp.cli._answers import draw
from driftgp.cli._messages import advice, tell, wording
from driftgp.cli._settings import Settings
from driftgp.files import read_umbrellas
from driftgp.files._formats import source_name
from driftgp.files._table import printable

Columns: TypeAlias = dict[str, Any]

_FREE_ENERGY = ("free_energy", "free_energy_low", "free_energy_high")
_PRINTED_EVERY = 10  # rows of the table


def run_umbrellas(path: str, files: Sequence[str], per_radian: bool, settings: Settings) -> bool:
    """Fits the windows of a list as recordings of one system."""
    if settings.reading["force"] is not None:
        raise click.UsageError("give only one of --force and --umbrellas")
    for option, target in settings.targets.items():
        (named,) = _outputs.per_file(target, ["together"])
        _outputs.check_targets([(option, named)], [path, *files])
    windows = read_umbrellas(
        path,
        files,
        per_radian=per_radian,
        period=settings.model["period"],
        **settings.reading,
        threads=settings.threads,
        progress=False,
    )
    by_file = {str(window.source): window for window in windows}
    return run([*by_file], replace(settings, together=True, windows=by_file))


def run(files: Sequence[str], settings: Settings) -> bool:
    """Whether every file was fitted, and its outputs written."""
    _reading.check_one_pipe(files)
    if settings.together and len(files) == 1 and not settings.reading["force"]:
        # The recordings are the tracks of that file.
        settings.reading["track"] = settings.reading["track"] or "any"
    groups = [files] if settings.together else [[file] for file in files]
    names = ["together"] if settings.together else files
    paths = {option: _outputs.per_file(path, names) for option, path in settings.targets.items()}
    targets = [(option, path) for option in paths for path in paths[option]]
    _outputs.check_targets(targets, [*files, *settings.questions.get("score", ())])

    forced = bool(settings.windows) or settings.reading["force"] is not None
    documents: list[dict[str, Any]] = []
    all_fitted, all_written = True, True
    for k, analysis in enumerate(analyses(groups, settings)):
        if isinstance(analysis, InputError):
            tell("error", analysis)
            all_fitted = False
            documents.append({"file": groups[k][0], "error": wording(analysis)})
            continue
        _tell_remarks(analysis, settings.quiet, name_file=len(files) > 1)
        for fault in analysis.answers.errors:
            tell("error", fault, source_name(groups[k][0]) if len(groups) > 1 else None)
            all_written = False
        table = _table(analysis.fit, forced, settings)
        try:
            _write(analysis, table, {option: paths[option][k] for option in paths}, settings)
        except BrokenPipeError:
            raise
        except OSError as error:
            tell("error", error)
            all_written = False
        if settings.json:
            documents.append(_document(analysis) | {"forced": forced, "curves": table})
        elif settings.targets.get("--out") != "-":
            click.echo("\n" * (k > 0) + _text(analysis, table))
    if settings.json and (all_fitted or len(groups) > 1):
        _outputs.print_json(documents if len(groups) > 1 else documents[0])
    return all_fitted and all_written


def _tell_remarks(analysis: Analysis, quiet: bool, name_file: bool) -> None:
    for kind, remarks in (("note", [] if quiet else analysis.notes), ("warning", analysis.losses)):
        counts = Counter(remark for _, remark in dict.fromkeys(remarks))
        for file, remark in remarks:
            if counts[remark] < max(len(analysis.files), 2):
                tell(kind, remark, source_name(file) if name_file else None)
            elif file == analysis.files[0]:
                tell(kind, remark, "every file")
    report = analysis.fit.report
    about = source_name(analysis.files[0]) if name_file and len(analysis.files) == 1 else None
    for note in [] if quiet else _core_notes(analysis):
        tell("note", note, about)
    for warning in report.warnings:
        tell("warning", warning, about)
    if not report.converged:
        tell("warning", f"The fit did not converge in {report.iterations} iterations.", about)


def _core_notes(analysis: Analysis) -> list[Remark]:
    """What the fit itself did, such as choosing a lag; the reader's notes are told apart."""
    return [note for note in analysis.fit.report.notes if isinstance(note, Remark)]


def _table(result: Fit, forced: bool, settings: Settings) -> Columns:
    """The curves and, under a force, the free energy in kT above its lowest point."""
    table = result.table(diffusivity=settings.diffusivity)
    if forced:
        band = result.potential(table["x"], 0.95, threads=settings.threads)
        shifted = np.subtract(band, np.nanmin(band.value))
        table |= zip(_FREE_ENERGY, shifted, strict=True)
    return table


def _write(analysis: Analysis, table: Columns, paths: dict[str, str], settings: Settings) -> None:
    if "--out" in paths:
        _outputs.write_table(paths["--out"], table)
    if "--save" in paths:
        analysis.fit.save(paths["--save"])
    if "--plot" in paths:
        label = printable(analysis.label)
        options = {"diffusivity": settings.diffusivity, "threads": settings.threads}
        _outputs.write_picture(
            paths["--plot"], lambda: draw(analysis.fit, analysis.answers.forecast, label, **options)
        )


def _text(analysis: Analysis, table: Columns) -> str:
    description = describe_fit(analysis.fit, "diffusivity" in table)
    lines = [*analysis.headlines, description._replace(remarks=[]).text()]
    lines.append("Equilibria" if analysis.equilibria else "Equilibria: none that the data supports")
    for point in analysis.equilibria:
        lines += [f"  {point}", *(f"    {warning}" for warning in point.warnings)]
    lines += analysis.answers.lines
    if _FREE_ENERGY[0] in table:
        lines.append("Free energy in kT, with its 95% band")
        rows = np.column_stack([table[name] for name in ("x", *_FREE_ENERGY)])
        shown = rows[_PRINTED_EVERY // 2 :: _PRINTED_EVERY]
        lines += [f"  x = {x:<10.5g} {with_band(*band)}" for x, *band in shown]
    elif isinstance(analysis.diagnosis, str):
        lines.append(f"No diagnosis: {analysis.diagnosis}")
    else:
        lines.append(advice(analysis.diagnosis))
    return "\n".join(lines)


def _document(analysis: Analysis) -> dict[str, Any]:
    result, diagnosis, inputs = analysis.fit, analysis.diagnosis, analysis.inputs
    together = {"files": inputs, "rows": sum(each["rows"] for each in inputs)}
    return {
        **(inputs[0] if len(inputs) == 1 else together),
        "time_unit": result.time_unit,
        "scheme": result.scheme,
        "method": result.method,
        "lag": result.lag,
        "period": result.period,
        "exposure": result.exposure,
        "increments": result.report.increments,
        "dropped": result.report.dropped,
        "converged": result.report.converged,
        "support": result.support,
        "walls": result.walls,
        "measurement_noise": result.measurement_noise,
        "log_likelihood": result.log_likelihood,
        "kernel": asdict(result.kernel),
        "notes": [*(wording(note) for _, note in analysis.notes), *_core_notes(analysis)],
        "warnings": [*(wording(loss) for _, loss in analysis.losses), *result.report.warnings],
        "equilibria": [asdict(point) for point in analysis.equilibria],
        **analysis.answers.document,
        "diagnosis": None if isinstance(diagnosis, str) else diagnosis.to_dict(),
    }
