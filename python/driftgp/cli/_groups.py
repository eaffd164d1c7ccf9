"""`driftgp features` and `driftgp compare`, which fit each recording on its own."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from driftgp._errors import InputError
from driftgp._fitting.groups import GroupComparison, compare
from driftgp._fitting.many import fit_many
from driftgp._results.display import Description, band_names, with_band
from driftgp._results.fit import Fit
from driftgp._results.fits import INDICATORS, Fits
from driftgp.cli import _outputs, _reading
from driftgp.cli._messages import tell
from driftgp.cli._settings import Settings
from driftgp.files._formats import source_name
from driftgp.files._table import printable


class Group(NamedTuple):
    names: list[str]
    fits: Fits
    notes: list[str]  # of the reader


def run_features(files: Sequence[str], settings: Settings) -> bool:
    """Whether every recording was fitted."""
    _outputs.check_targets(list(settings.targets.items()), files)
    names, fits, notes = _fit_each(files, settings)
    _tell_once(notes, settings)
    table = fits.table(diffusivity=settings.diffusivity) | {"recording": np.array(names)}
    if path := settings.targets.get("--out"):
        _outputs.write_table(path, table | {"recording": np.array([*map(_outputs.as_text, names)])})
    if settings.json:
        _outputs.print_json(table)
    elif path != "-":
        shown = [*INDICATORS, *["diffusivity"] * settings.diffusivity]
        rows = [["recording", "mean x", *(f"{name.replace('_', ' ')} [95%]" for name in shown)]]
        for k, name in enumerate(names):
            bands = (with_band(*(table[end][k] for end in band_names(each))) for each in shown)
            rows.append(
                [f"{'? ' * int(table['doubtful'][k])}{name}", f"{table['mean'][k]:.6g}", *bands]
            )
        legend = ["? Not fitted, or fitted with a warning."] * int(table["doubtful"].any())
        plural = "s" * (len(names) > 1)
        title = f"Fit{plural} of {len(names):,} recording{plural}"
        click.echo(Description(title, [], rows, legend).text())
    return all(isinstance(each, Fit) for each in fits)


def run_compare(first: str, second: str, settings: Settings) -> bool:
    """Whether every recording was fitted."""
    files = _files_of(first), _files_of(second)
    ones, others = ({Path(file).resolve() for file in group} for group in files)
    if shared := ones & others:
        raise click.UsageError(f"{min(shared).name} is in both groups")
    _outputs.check_targets(list(settings.targets.items()), [*files[0], *files[1]])
    groups = [_fit_each(each, settings) for each in files]
    _tell_once([*groups[0].notes, *groups[1].notes], settings)
    result = compare(groups[0].fits, groups[1].fits, threads=settings.threads)
    if path := settings.targets.get("--plot"):
        _outputs.write_picture(path, lambda: result.plot(labels=(first, second)))
    if path := settings.targets.get("--out"):
        _outputs.write_table(path, _curves(result))
    if settings.json:
        facts = {name: getattr(result, name) for name in ("p_value", "aspects", "sizes")}
        _outputs.print_json(facts | {"curves": _curves(result)})
    elif path != "-":
        aspects = (f"  {name.replace('_', ' ')}: p = {p:.2g}" for name, p in result.aspects.items())
        click.echo("\n".join([repr(result), "Each aspect on its own", *aspects]))
    return all(isinstance(each, Fit) for group in groups for each in group.fits)


def _files_of(group: str) -> list[str]:
    """A file, the files of a folder, or those that match a pattern."""
    if Path(group).is_file():
        return [group]
    pattern = str(Path(glob.escape(group), "*")) if Path(group).is_dir() else group
    names = glob.glob(pattern)  # noqa: PTH207, since Path.glob takes no absolute pattern
    if files := sorted(name for name in names if Path(name).is_file()):
        return files
    raise InputError(f"{group}: it names no files")


def _fit_each(files: Sequence[str], settings: Settings) -> Group:
    """A fit for each file, or for each track of a file that has several. Tells what goes wrong."""
    group = Group([], Fits(), [])
    for file in files:
        source = source_name(file)
        try:
            whole = _reading.read_timed(file, settings, settings.threads, False)
        except InputError as error:
            tell("error", error)
            group.names.append(source)
            group.fits.append(error)
            continue
        group.notes.extend(whole.notes)
        for loss in whole.warnings:
            tell("warning", loss, source)
        tracks = [] if whole.tracks is None else whole.tracks.tolist()
        names = [f"{source}: {printable(str(track))}" for track in tracks] or [source]
        fits = fit_many(whole, **settings.model, threads=settings.threads, progress=False)
        for name, fit in zip(names, fits, strict=True):
            if isinstance(fit, InputError):
                tell("error", fit, name)
            for warning in fit.report.warnings if isinstance(fit, Fit) else ():
                tell("warning", warning, name)
        group.names.extend(names)
        group.fits.extend(fits)
    return group


def _tell_once(notes: Sequence[str], settings: Settings) -> None:
    for note in () if settings.quiet else dict.fromkeys(notes):
        tell("note", note)


def _curves(result: GroupComparison) -> dict[str, Any]:
    columns = {"x": result.x}
    for curve in ("drift", "diffusion"):
        for part, band in getattr(result, curve)._asdict().items():
            columns |= zip(band_names(f"{curve}_{part}"), band, strict=True)
    return columns
