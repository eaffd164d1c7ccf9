"""Simulated recordings, cached as files."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from . import CACHE

DT = 0.02
SHAPES = ["smooth", "rounded", "heavy", "gappy", "irregular"]
LONGEST_SIMULATED = 10**7  # longer recordings repeat this one, and are not kept
SPRING = 0.5  # of the known force, -SPRING · x


def file_of(shape: str, n: int, ending: str) -> Path:
    """The endings are "x.npy", "t.npy" (irregular data only), "csv", and "table.npy".

    The columns of the table are t and x for irregular data, and otherwise x, a second variable
    and the force.
    """
    return CACHE / f"{shape}-{n}.{ending}"


def prepare(shape: str, n: int, ending: str) -> None:
    """Writes the file, unless it is there."""
    target = file_of(shape, n, ending)
    if target.exists():
        return
    partial = target.with_name(f"partial-{target.name}")
    _WRITERS[ending](partial, shape, n)
    partial.replace(target)


def discard(shape: str, n: int) -> None:
    """Removes the files of a recording that is cheap to make again, and large."""
    if n > LONGEST_SIMULATED:
        for file in CACHE.glob(f"{shape}-{n}.*"):
            file.unlink()


def split(shape: str, n: int, count: int, folder: Path) -> None:
    """Writes the recording in pieces: 0.npy, 1.npy and so on."""
    for number, piece in enumerate(np.array_split(_load(shape, n), count)):
        np.save(folder / f"{number}.npy", piece)


def _load(shape: str, n: int, ending: str = "x.npy") -> np.ndarray:
    prepare(shape, n, ending)
    return np.load(file_of(shape, n, ending), mmap_mode="r")


def _columns(shape: str, n: int) -> list[np.ndarray]:
    return (
        [_load(shape, n, "t.npy"), _load(shape, n)] if shape == "irregular" else [_load(shape, n)]
    )


def _to_and_fro(values: np.ndarray, n: int) -> np.ndarray:
    """A stationary process in one variable is reversible, so it can turn back without a seam."""
    return np.resize(np.concatenate([values, values[-2:0:-1]]), n)


def _table(shape: str, n: int) -> np.ndarray:
    x = _load(shape, n)
    return np.column_stack(
        _columns(shape, n) if shape == "irregular" else [x, x[::-1], -SPRING * x]
    )


def _samples(shape: str, n: int) -> np.ndarray:
    from models import MODELS

    if n > LONGEST_SIMULATED:
        return _to_and_fro(_load(shape, LONGEST_SIMULATED), n)
    if shape == "rounded":
        return _load("smooth", n).round(2)
    if shape == "gappy":
        return np.where(np.random.default_rng(2).random(n) < 0.05, np.nan, _load("smooth", n))
    if shape == "irregular":
        return MODELS["double_well"].simulate_at(_load(shape, n, "t.npy"), seed=1)
    return MODELS["heavy_tails" if shape == "heavy" else "double_well"].simulate(n, DT, seed=1)


def _write_times(path: Path, shape: str, n: int) -> None:
    from models import random_times

    if n <= LONGEST_SIMULATED:
        np.save(path, random_times(n, 0.1 * DT, 1.9 * DT))
    else:
        steps = np.diff(_load(shape, LONGEST_SIMULATED, "t.npy"))
        times = np.resize(np.concatenate([steps[:1], steps, steps[:0:-1]]), n)
        np.save(path, np.cumsum(times, out=times))


def _write_csv(path: Path, shape: str, n: int) -> None:
    import pyarrow.csv

    columns = [column.round(6) for column in _columns(shape, n)]
    pyarrow.csv.write_csv(pyarrow.table(columns, names=["t", "x"][-len(columns) :]), path)


_WRITERS: dict[str, Callable[[Path, str, int], None]] = {
    "x.npy": lambda path, shape, n: np.save(path, _samples(shape, n)),
    "t.npy": _write_times,
    "table.npy": lambda path, shape, n: np.save(path, _table(shape, n)),
    "csv": _write_csv,
}
