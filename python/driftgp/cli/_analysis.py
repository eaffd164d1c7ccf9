"""Reads, fits and diagnoses the files of `driftgp fit`, several at once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from driftgp._errors import InputError
from driftgp._fitting.single import fit
from driftgp._results.answers import Equilibrium
from driftgp._results.diagnosis import Diagnosis
from driftgp._results.fit import Fit
from driftgp._support.pages import release
from driftgp._support.progress import Progress, ProgressOption
from driftgp._support.spool import MEMORY_LIMIT
from driftgp._support.threads import thread_count
from driftgp.cli import _reading
from driftgp.cli._answers import Answers, answer
from driftgp.cli._messages import wording
from driftgp.cli._settings import Settings
from driftgp.files import Recording
from driftgp.files._formats import source_name


@dataclass
class Analysis:
    """What is known of one file, or of several that were fitted together. It holds no samples."""

    files: Sequence[str]
    headlines: list[str]
    inputs: list[dict[str, Any]]
    label: str
    fit: Fit
    equilibria: list[Equilibrium]
    answers: Answers
    diagnosis: Diagnosis | str  # or why there is none
    notes: list[tuple[str, str]]  # each with its file
    losses: list[tuple[str, str]]  # the warnings of the reader, likewise


def analyses(
    groups: Sequence[Sequence[str]], settings: Settings
) -> Iterator[Analysis | InputError]:
    """The analysis of each group, in order. Several groups share the processors."""
    progress = settings.progress
    if len(groups) == 1:
        yield _attempt(groups[0], settings, settings.threads, progress)
        return
    stopped = threading.Event()

    def stop_if_asked(_: float) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt

    processors = thread_count(settings.threads)
    threads = max(processors // len(groups), 1)
    with ThreadPoolExecutor(processors) as pool, Progress("files", progress) as report:
        try:
            attempts = [
                partial(_attempt, each, settings, threads, stop_if_asked) for each in groups
            ]
            # Ctrl-C can end a wait for standard input only on the main thread.
            results: list[Callable[[], Analysis | InputError]] = [
                attempt if "-" in group else pool.submit(attempt).result
                for group, attempt in zip(groups, attempts, strict=True)
            ]
            for done in range(1, len(groups) + 1):
                result = results.pop(0)()
                report.hide()
                yield result
                report(done / len(groups))
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)


def _attempt(
    files: Sequence[str], settings: Settings, threads: int | None, progress: ProgressOption
) -> Analysis | InputError:
    try:
        recordings = [_reading.read_timed(file, settings, threads, progress) for file in files]
    except InputError as error:
        return error
    x = recordings if len(files) > 1 else recordings[0]
    try:
        with Progress("fit", progress) as report:
            result = fit(
                x, **settings.model, threads=threads, progress=_releasing(recordings, report)
            )
        equilibria = result.equilibria(threads=threads)
    except InputError as error:
        return InputError(f"{', '.join(map(source_name, files))}: {wording(error)}")
    diagnosis: Diagnosis | str
    try:
        diagnosis = result.diagnose(x)
    except InputError as error:
        diagnosis = str(error)
    pairs = list(zip(files, recordings, strict=True))
    return Analysis(
        files,
        [_reading.headline(*pair) for pair in pairs],
        [_reading.facts(*pair) for pair in pairs],
        recordings[0].name or "x",
        result,
        equilibria,
        answer(result, settings, threads),
        diagnosis,
        [(file, note) for file, recording in pairs for note in recording.notes],
        [(file, loss) for file, recording in pairs for loss in recording.warnings],
    )


def _releasing(recordings: Sequence[Recording], report: Progress) -> Callable[[float], None]:
    """Reports progress, and on the way lets go of the mapped samples that have been read."""
    long = [recording.x for recording in recordings if recording.x.nbytes > MEMORY_LIMIT]

    def on_progress(share: float) -> None:
        report(share)
        for samples in long:
            release(samples)

    return on_progress
