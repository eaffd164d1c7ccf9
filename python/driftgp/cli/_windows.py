"""`driftgp windows`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import click

from driftgp._errors import InputError
from driftgp._fitting.many import batch_concerns
from driftgp._fitting.windows import fit_windows
from driftgp._results.fit import Fit
from driftgp._results.windows import Windows
from driftgp.cli import _outputs, _reading
from driftgp.cli._messages import tell, wording
from driftgp.cli._settings import Settings


def _trend(windows: Windows) -> dict[str, Any] | None:
    try:
        return asdict(windows.trend())
    except InputError:
        return None


def run(file: str, window: int | None, step: int | None, settings: Settings) -> None:
    paths = {
        option: _outputs.per_file(path, [file])[0] for option, path in settings.targets.items()
    }
    _outputs.check_targets(list(paths.items()), [file])
    progress = settings.progress
    recording = _reading.read_timed(file, settings, settings.threads, progress)
    for note in () if settings.quiet else recording.notes:
        tell("note", note)
    window = window or max(len(recording.x) // 4, 1)
    windows = fit_windows(
        recording, None, window, step, **settings.model, threads=settings.threads, progress=progress
    )
    if not any(isinstance(each, Fit) for each in windows):
        raise InputError(f"no window could be fitted; in the first, {windows[0]}")
    concerns = [*map(wording, recording.warnings), *batch_concerns(windows, "window", wording)]
    for concern in concerns:
        tell("warning", concern)

    table = windows.table(diffusivity=settings.diffusivity)
    if "--out" in paths:
        _outputs.write_table(paths["--out"], table)
    if "--plot" in paths:
        _outputs.write_picture(
            paths["--plot"], lambda: windows.plot(diffusivity=settings.diffusivity)
        )
    if settings.json:
        _outputs.print_json(
            {
                **_reading.facts(file, recording),
                "time_unit": windows.time_unit,
                "notes": [wording(note) for note in recording.notes],
                "warnings": concerns,
                "trend": _trend(windows),
                "windows": table,
            }
        )
    elif paths.get("--out") != "-":
        click.echo(_reading.headline(file, recording))
        click.echo(windows._describe(wording).text())
