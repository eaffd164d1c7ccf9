"""`driftgp field`: what it reads, prints and writes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import click
import numpy as np

from driftgp._errors import InputError
from driftgp._fields.answers import FieldDiagnosis, FieldEquilibrium, FieldFormula
from driftgp._fields.display import describe_field
from driftgp._fields.fit import FieldFit
from driftgp._fields.fitting import fit_field
from driftgp._fields.tracks import TIME
from driftgp._results.remarks import Remark
from driftgp.cli import _outputs, _reading
from driftgp.cli._messages import advice, tell, wording
from driftgp.cli._settings import Settings, as_typed
from driftgp.files import Recording
from driftgp.files._formats import source_name
from driftgp.files._table import printable


def run(
    files: Sequence[str],
    inputs: Sequence[str],
    side_by_side: bool,
    track_length: int | None,
    settings: Settings,
) -> None:
    _reading.check_one_pipe(files)
    _outputs.check_targets([*settings.targets.items()], files)
    recorded = tuple(name for name in inputs if name != TIME)
    columns = [*settings.reading["column"], *as_typed(recorded)]
    if recorded and len(columns) == len(recorded):
        raise click.UsageError("with --input, name the variables too, by --column")
    settings.reading["column"] = columns or None
    progress = settings.progress
    recordings = [_reading.read_timed(file, settings, settings.threads, progress) for file in files]
    for file, recording in zip(files, recordings, strict=True):
        about = source_name(file) if len(files) > 1 else None
        for note in () if settings.quiet else recording.notes:
            tell("note", note, about)
        for loss in recording.warnings:
            tell("warning", loss, about)

    tracks = [_beside(recordings)] if side_by_side else recordings
    tracks = [_with_headings(_cut(each, track_length), len(recorded)) for each in tracks]
    names = tracks[0].names
    driving = [*names[len(names) - len(recorded) :], *[TIME] * (TIME in inputs)]
    if TIME in inputs:  # It starts afresh in each.
        tracks = [one for each in tracks for one in each]
    x = tracks if len(tracks) > 1 else tracks[0]
    try:
        field = fit_field(
            x, inputs=driving, **settings.model, threads=settings.threads, progress=progress
        )
    except InputError as error:
        raise InputError(f"{', '.join(map(source_name, files))}: {wording(error)}") from None
    for remark in field.report.notes:
        if not settings.quiet and isinstance(remark, Remark):
            tell("note", remark)
    for warning in field.report.warnings:
        tell("warning", warning)
    _write(field, settings)
    if settings.targets.get("--out") == "-":
        return

    zeros, formula = field.equilibria(threads=settings.threads), field.formula()
    diagnosis = field.diagnose(x, inputs=driving)
    pairs = list(zip(files, recordings, strict=True))
    if settings.json:
        read = {"files": [_reading.facts(*pair) for pair in pairs]}
        _outputs.print_json(read | _document(field, zeros, formula, diagnosis))
        return
    lines = [_reading.headline(*pair) for pair in pairs]
    lines.append(describe_field(field)._replace(remarks=[]).text())
    lines.append("Equilibria" if zeros else "Equilibria: none that the data supports")
    lines += [f"  {zero}" for zero in zeros]
    lines += ["Formula", *(f"  {line}" for line in repr(formula).splitlines())]
    click.echo("\n".join([*lines, advice(diagnosis)]))


def _beside(recordings: Sequence[Recording]) -> Recording:
    """The columns of all the files, as one recording."""
    first = recordings[0]
    for other in recordings[1:]:
        same_tracks = np.array_equal(other.starts, first.starts)  # type: ignore[arg-type]
        if (len(other.x), other.dt) != (len(first.x), first.dt) or not same_tracks:
            raise InputError("files that are side by side need the same rows, step and tracks")
    return replace(
        first,
        x=np.column_stack([each.x for each in recordings]),
        names=tuple(name for each in recordings for name in each.names or [None]),
        periods=tuple(period for each in recordings for period in each.periods or [None]),
    )


def _cut(recording: Recording, length: int | None) -> Recording:
    """With a gap after every `length` rows."""
    if length is None or recording.dt is None:
        return recording
    if recording.starts is not None:
        raise click.UsageError("the file tells its tracks apart; leave out --track-length")
    cuts = np.arange(length, len(recording.x), length)
    x = np.insert(recording.x.astype(float), cuts, np.nan, axis=0)
    starts = np.arange(len(cuts) + 1) * (length + 1)
    return replace(recording, x=x, starts=starts, tracks=np.arange(len(starts)), clock=None)


def _with_headings(recording: Recording, inputs: int) -> Recording:
    """Headings that a terminal can show, and one for each input, which is passed on by name."""
    names = [printable(name) if name else None for name in recording.names]
    for k in range(1, inputs + 1):
        if names[-k] in (None, TIME) or names.count(names[-k]) > 1:
            names[-k] = f"u{inputs + 1 - k}"
    return replace(recording, names=tuple(names))


def _write(field: FieldFit, settings: Settings) -> None:
    if path := settings.targets.get("--out"):
        _outputs.write_table(
            path, {_outputs.as_text(name): each for name, each in field.table().items()}
        )
    if path := settings.targets.get("--save"):
        field.save(path)
    if path := settings.targets.get("--plot"):
        _outputs.write_picture(path, lambda: field.plot(threads=settings.threads))


def _document(
    field: FieldFit,
    zeros: Sequence[FieldEquilibrium],
    formula: FieldFormula,
    diagnosis: FieldDiagnosis,
) -> dict[str, Any]:
    facts = ("names", "order", "time_unit", "lag", "period", "support", "measurement_noise")
    return {
        **{name: getattr(field, name) for name in (*facts, "exposure", "coarseness")},
        **asdict(field.report),
        "equilibria": [
            asdict(zero) | {"eigenvalues": [(z.real, z.imag) for z in zero.eigenvalues.tolist()]}
            for zero in zeros
        ],
        "formula": asdict(formula),
        "diagnosis": {"ok": diagnosis.ok, "findings": [*map(asdict, diagnosis.findings)]},
        "table": field.table(),
    }
