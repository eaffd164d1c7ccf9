"""What the commands write. Paths are checked before any work, and files appear whole."""

from __future__ import annotations

import json
import math
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._support.atomic import is_read_only, replacing
from driftgp.files._formats import BINARY_ENDINGS, expanded

_FORMULA_MARKS = ("=", "+", "-", "@")  # with which a spreadsheet would run a cell


def check_targets(targets: Sequence[tuple[str, str]], inputs: Sequence[str]) -> None:
    """Refuses a path, given with its option, that cannot or must not be written."""
    protected = {_identity(name) for name in inputs}
    taken = set()
    for option, target in targets:
        path = Path(target)
        if target == "-" and option == "--out":
            continue
        if target == "-" or path.is_dir():
            raise click.UsageError(f"{option} needs the name of a file, not {target!r}")
        if not path.parent.is_dir():
            raise click.UsageError(f"{option} {target}: there is no folder {path.parent}")
        if path.is_file() and _identity(target) in protected:
            raise click.UsageError(f"{option} {target} would overwrite an input")
        if is_read_only(path) or not (path.exists() or os.access(path.parent, os.W_OK)):
            raise click.UsageError(f"{option} {target}: permission denied")
        if path.resolve() in taken:
            raise click.UsageError(f"{option} {target} would overwrite another output")
        taken.add(path.resolve())
        if option == "--out" and path.suffix.lower() in (*BINARY_ENDINGS, ".json", ".png", ".pdf"):
            raise click.UsageError(f"--out writes CSV, so its name cannot end in {path.suffix}")
        if option == "--plot":
            _check_picture(path)


def per_file(target: str, files: Sequence[str]) -> list[str]:
    """A path for each file's result: with the file's name in place of {name}, or added."""
    if "{name}" not in target:
        if len(files) == 1:
            return [target]
        if target == "-" or Path(target).is_dir():
            raise click.UsageError(
                f"each file needs an output of its own; give a name such as 'curves-{{name}}.csv', "
                f"not {target!r}"
            )
        target = str(Path(target).with_stem(Path(target).stem + "-{name}"))
    paths = [Path("stdin" if file == "-" else file) for file in files]
    choices = (
        [path.stem for path in paths],
        [path.name for path in paths],
        [f"{path.resolve().parent.name}-{path.stem}" for path in paths],
        [f"{k}-{path.stem}" for k, path in enumerate(paths, 1)],
    )
    names = next(names for names in choices if len(set(names)) == len(names))
    return [target.replace("{name}", name) for name in names]


def write_table(target: str, columns: Mapping[str, NDArray[Any]]) -> None:
    """CSV whose numbers read back exactly. A missing one is empty."""
    rows = zip(*map(plain, columns.values()), strict=True)
    lines = [columns, *(("" if cell is None else str(cell) for cell in row) for row in rows)]
    text = "".join(",".join(line) + "\n" for line in lines)
    if target == "-":
        click.echo(text, nl=False)
    else:
        with replacing(target) as file:
            file.write(text.encode())


def write_numbers(target: str, columns: Mapping[str, NDArray[np.float64]]) -> None:
    """The same for a long table of finite numbers, which repays the import of Arrow."""
    import pyarrow as pa
    import pyarrow.csv

    arrays = [  # pa.array would import pandas
        pa.Array.from_buffers(pa.float64(), len(column), [None, pa.py_buffer(column)])
        for column in columns.values()
    ]
    table = pa.Table.from_arrays(arrays, [*columns])
    with nullcontext(sys.stdout.buffer) if target == "-" else replacing(target) as file:
        file.write(f"{','.join(columns)}\n".encode())
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
        file.flush()


def as_text(name: str) -> str:
    """As a cell of CSV that stays text."""
    text = "'" * name.lstrip().startswith(_FORMULA_MARKS) + name
    return '"' + text.replace('"', '""') + '"' if {*text} & {*',;"'} else text


def write_picture(target: str, draw: Callable[[], Sequence[Any]]) -> None:
    """Saves the figure of the axes that `draw` returns."""
    from matplotlib import pyplot

    figure = draw()[0].figure
    try:
        with replacing(target) as file:
            figure.savefig(file, format=Path(target).suffix[1:].lower() or "png", dpi=150)
    finally:
        pyplot.close(figure)


def print_json(result: Any) -> None:
    click.echo(json.dumps(plain(result), indent=2, allow_nan=False))


def plain(value: Any) -> Any:
    """A value in the types of JSON: dates as ISO text, and None for what is not finite."""
    if isinstance(value, np.ndarray):
        value = (np.datetime_as_string(value) if value.dtype.kind == "M" else value).tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _identity(name: str) -> tuple[int, int] | None:
    """What makes a file the same under any name or link."""
    if name == "-" and sys.stdin is None:
        return None
    try:
        status = os.fstat(sys.stdin.fileno()) if name == "-" else expanded(name).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _check_picture(path: Path) -> None:
    os.environ["MPLBACKEND"] = "agg"  # matplotlib fails on import if this names an absent one
    try:
        import matplotlib
        from matplotlib.backend_bases import FigureCanvasBase
    except ImportError as error:
        raise InputError("pictures need matplotlib; run: pip install 'driftgp[plot]'") from error
    matplotlib.use("agg")
    endings = sorted(set(FigureCanvasBase.get_supported_filetypes()) - {"pgf", "raw", "rgba"})
    if path.suffix and path.suffix[1:].lower() not in endings:
        raise click.UsageError(f"the picture {path} must end in one of: {', '.join(endings)}")
