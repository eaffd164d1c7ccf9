"""Reads a file for a command, and says what was read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from driftgp._errors import InputError
from driftgp._inputs.forces import HarmonicBias
from driftgp._support.progress import ProgressOption
from driftgp._times.units import with_unit
from driftgp.cli._settings import Settings
from driftgp.files import Recording, read
from driftgp.files._formats import source_name
from driftgp.files._table import printable


def read_timed(
    file: str, settings: Settings, threads: int | None, progress: ProgressOption
) -> Recording:
    recording = settings.windows.get(file) or read(
        file, **settings.reading, threads=threads, progress=progress
    )
    if recording.dt is None and recording.t is None:
        raise InputError(
            f"{source_name(file)}: it has no times; give the step with `dt=` or `rate=`"
        )
    return recording


def check_one_pipe(files: Sequence[str]) -> None:
    if files.count("-") > 1:
        raise click.UsageError("standard input can be read only once")


def headline(file: str, recording: Recording) -> str:
    unit = recording.time_unit
    of = f" of {printable(recording.name)}" if recording.name else ""
    counted = "rows" if recording.tracks is None else "samples"
    if recording.tracks is not None:
        of += f" in {len(recording.tracks):,} recordings"
    clock = f"step {with_unit(recording.dt, unit)}" if recording.dt else "irregular times"
    bias = (
        f", centre {recording.force.centre:g}" if isinstance(recording.force, HarmonicBias) else ""
    )
    return f"{source_name(file)}: {recording.rows:,} {counted}{of}, {clock}{bias}"


def facts(file: str, recording: Recording) -> dict[str, Any]:
    bias = vars(recording.force) if isinstance(recording.force, HarmonicBias) else {}
    return {
        "file": file,
        "column": recording.name,
        "rows": recording.rows,
        "recordings": 1 if recording.tracks is None else len(recording.tracks),
        "dt": recording.dt,
        "bad_lines": recording.bad_lines,
        **bias,
    }
