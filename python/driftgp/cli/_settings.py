"""The options of a command, sorted by what they are for."""

from __future__ import annotations

import inspect
from dataclasses import dataclass, field
from typing import Any

import click

from driftgp._inputs.options import Matern
from driftgp._support.progress import ProgressOption
from driftgp.files import Recording, read
from driftgp.files._choice import Typed


@dataclass(frozen=True)
class Settings:
    reading: dict[str, Any]  # for `read`
    model: dict[str, Any]  # for `fit`
    targets: dict[str, str]  # the path given to --out, --plot and --save
    threads: int | None
    together: bool
    json: bool
    quiet: bool
    diffusivity: bool
    questions: dict[str, tuple[Any, ...]]  # the values given for each answer asked for
    windows: dict[str, Recording] = field(default_factory=dict)  # of --umbrellas, by their files

    @property
    def progress(self) -> ProgressOption:
        return False if self.quiet else None


def as_typed(columns: str | tuple[str, ...] | None) -> Any:
    if isinstance(columns, tuple):
        return [*map(Typed, columns)]
    return None if columns is None else Typed(columns)


def _questions(options: dict[str, Any]) -> dict[str, tuple[Any, ...]]:
    asked = {name: options.get(name) or () for name in ("barrier", "passage_time", "forecast")}
    asked["test"] = options.get("test_drift"), options.get("test_diffusion")
    asked["score"] = (options.get("score"),)
    return {name: given for name, given in asked.items() if any(v is not None for v in given)}


def settings_of(options: dict[str, Any]) -> Settings:
    if options["dt"] and options["rate"]:
        raise click.UsageError("give only one of --dt and --rate")
    if options["json"] and options["out"] == "-":
        raise click.UsageError("--json and --out - both print; choose one")
    names = ("scheme", "method", "diffusion", "measurement_noise", "exposure", "outliers")
    model = {name: options[name] for name in (*names, "lag", "period", "order") if name in options}
    for prefix in ("", "diffusion_") if "scheme" in options else ():
        given = {name: options[prefix + name] for name in ("nu", "lengthscale", "sigma")}
        given = {name: value for name, value in given.items() if value is not None}
        model[f"{prefix}kernel"] = Matern(**given) if given else None
    for_read = inspect.signature(read).parameters.keys() & options.keys() - {"threads"}
    reading: dict[str, Any] = {name: options[name] for name in for_read} | {"copy": False}
    for name in reading.keys() & {"column", "time", "track", "force"}:
        reading[name] = as_typed(reading[name])
    if options["track"] in ((), ("rows",), ("columns",), ("any",), ("none",)):
        reading["track"] = next(iter(options["track"]), None)
    return Settings(
        reading,
        model,
        {
            f"--{name}": options[name]
            for name in ("out", "plot", "save")
            if options.get(name) is not None
        },
        options["threads"],
        options.get("together", False),
        options["json"],
        options["quiet"],
        options.get("diffusivity", False),
        _questions(options),
    )
