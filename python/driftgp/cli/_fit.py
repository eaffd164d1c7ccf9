"""`driftgp fit`: what it prints and writes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from driftgp._errors import InputError
from driftgp._results.display import describe_fit
from driftgp._results.remarks import Remark
from driftgp.cli import _outputs
from driftgp.cli._analysis import Analysis, analyses
from driftgp.cli._messages import advice, tell, wording
from driftgp.cli._options import Settings
from driftgp.files._formats import source_name
from driftgp.files._table import printable


def run(files: Sequence[str], settings: Settings) -> bool:
    """Whether every file was fitted, and its outputs written."""
    if files.count("-") > 1:
        raise click.UsageError("standard input can be read only once")
    if settings.together and len(files) == 1:  # then the recordings are in the file
        settings.reading["track"] = settings.reading["track"] or "any"
    groups = [files] if settings.together else [[file] for file in files]
    names = ["together"] if settings.together else files
    paths = {option: _outputs.per_file(path, names) for option, path in settings.targets.items()}
    _outputs.check_targets([(option, path) for option in paths for path in paths[option]], files)

    documents, all_fitted, all_written = [], True, True
    for k, analysis in enumerate(analyses(groups, settings)):
        if isinstance(analysis, InputError):
            tell("error", analysis)
            all_fitted = False
            documents.append({"file": groups[k][0], "error": wording(analysis)})
            continue
        _tell_remarks(analysis, settings.quiet, name_file=len(files) > 1)
        try:
            _write(analysis, {option: paths[option][k] for option in paths}, settings.threads)
        except BrokenPipeError:
            raise
        except OSError as error:
            tell("error", error)
            all_written = False
        if settings.json:
            documents.append(_document(analysis))
        elif settings.targets.get("--out") != "-":
            click.echo("\n" * (k > 0) + _text(analysis))
    if settings.json and (all_fitted or len(groups) > 1):
        _outputs.print_json(documents if len(groups) > 1 else documents[0])
    return all_fitted and all_written


def _tell_remarks(analysis: Analysis, quiet: bool, name_file: bool) -> None:
    for kind, remarks in (("note", [] if quiet else analysis.notes), ("warning", analysis.losses)):
        for file, remark in remarks:
            tell(kind, remark, source_name(file) if name_file else None)
    report = analysis.fit.report
    about = source_name(analysis.files[0]) if name_file and len(analysis.files) == 1 else None
    for note in [] if quiet else _core_notes(analysis):
        tell("note", advice(note), about)
    for warning in report.warnings:
        tell("warning", advice(warning), about)
    if not report.converged:
        tell("warning", f"The fit did not converge in {report.iterations} iterations.", about)


def _core_notes(analysis: Analysis) -> list[Remark]:
    """What the fit itself did, such as choosing a lag; the reader's notes are told apart."""
    return [note for note in analysis.fit.report.notes if isinstance(note, Remark)]


def _write(analysis: Analysis, paths: dict[str, str], threads: int | None) -> None:
    if "--out" in paths:
        _outputs.write_table(paths["--out"], analysis.fit.table())
    if "--save" in paths:
        analysis.fit.save(paths["--save"])
    if "--plot" in paths:
        label = printable(analysis.label)
        _outputs.write_picture(
            paths["--plot"], lambda: analysis.fit.plot(label=label, threads=threads)
        )


def _text(analysis: Analysis) -> str:
    lines = [*analysis.headlines, describe_fit(analysis.fit)._replace(remarks=[]).text()]
    lines.append("Equilibria" if analysis.equilibria else "Equilibria: none that the data supports")
    for point in analysis.equilibria:
        lines += [f"  {point}", *(f"    {warning}" for warning in point.warnings)]
    diagnosis = analysis.diagnosis
    lines.append(f"No diagnosis: {diagnosis}" if isinstance(diagnosis, str) else advice(diagnosis))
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
        "diagnosis": None if isinstance(diagnosis, str) else diagnosis.to_dict(),
        "curves": result.table(),
    }
