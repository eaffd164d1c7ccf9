"""From a file to the result. Compare the rows of a group: `pytest bench/test_files_speed.py`.

The files take about 2 GB of temporary space.
"""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

import driftgp
from driftgp._times.resolve import resolve_times
from models import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")

ROWS, DT = 10**7, 0.01
TABLES = {
    "one column": lambda x: {"x": x.round(4)},
    "two columns": lambda x: {"t": (np.arange(ROWS) * DT).round(2), "x": x.round(6)},
    "all digits": lambda x: {"t": np.arange(ROWS) * DT, "x": x},
    "dated": lambda x: {"t": np.datetime64("2024", "s") + np.arange(ROWS), "x": x.round(4)},
}
TIMES = {
    "even": lambda k: k * DT,
    "dates": lambda k: k.astype("M8[s]"),
    "rounded": lambda k: np.round(k / 145, 2),
    "gaps": lambda k: (k + k // 1000) * DT,
    "irregular": lambda k: np.random.default_rng(0).uniform(0.01, 0.5, len(k)).cumsum(),
}


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def path():
    return MODELS["double_well"].simulate(ROWS, DT)


@pytest.fixture(scope="module", params=TABLES)
def csv(request, path, tmp_path_factory):
    file = tmp_path_factory.mktemp("csv") / f"{request.param}.csv"
    pyarrow.csv.write_csv(pa.table(TABLES[request.param](path)), file)
    yield file
    file.unlink()


@pytest.mark.parametrize("way", ["pyarrow", "pandas", "read and fit"])
def test_csv_in_python(benchmark, csv, way):
    benchmark.group = f"10^7 rows, {csv.stem}, in a running Python"
    dt = DT if csv.stem == "one column" else None
    if way == "read and fit":
        fit = benchmark.pedantic(lambda: driftgp.fit(driftgp.read(csv), dt), rounds=5)
        assert fit.report.increments > 0.99 * ROWS
    else:
        read_csv = pyarrow.csv.read_csv if way == "pyarrow" else pd.read_csv
        assert benchmark.pedantic(lambda: len(read_csv(csv)), rounds=5) == ROWS


@pytest.mark.parametrize("way", ["pyarrow.csv", "pandas", "driftgp fit"])
def test_csv_as_a_command(benchmark, csv, way):
    benchmark.group = f"10^7 rows, {csv.stem}, as a command"
    step = ["--dt", str(DT)] if csv.stem == "one column" else []
    if way == "driftgp fit":
        command = ["-m", "driftgp", "fit", csv, *step]
    else:
        command = [
            "-c",
            f"import {way}; print(format(len({way}.read_csv({str(csv)!r})), ','), 'rows')",
        ]
    assert b"10,000,000 rows" in benchmark.pedantic(python, command, rounds=3)


@pytest.mark.parametrize("order", ["by track", "by frame", "shuffled", "a list"])
def test_many_short_tracks(benchmark, path, order):
    benchmark.group = "reading and fitting 10^5 tracks of 10 samples"
    rows = np.arange(10**6)
    table = pd.DataFrame({"particle": rows // 10, "frame": rows % 10, "x": path[: 10**6]})
    if order == "a list":
        tracks = list(path[: 10**6].reshape(-1, 10))
        fit = benchmark.pedantic(driftgp.fit, [tracks, DT], rounds=10)
    else:
        table = table.sort_values("frame", kind="stable") if order == "by frame" else table
        table = table.sample(frac=1, random_state=0) if order == "shuffled" else table
        fit = benchmark.pedantic(lambda: driftgp.fit(driftgp.read(table, dt=DT)), rounds=10)
    assert fit.report.increments == 9 * 10**5


def test_npy_as_a_command(benchmark, path, tmp_path):
    benchmark.group = "10^8 samples in a cached .npy, as a command"
    file = tmp_path / "x.npy"
    np.save(file, np.tile(np.concatenate([path, path[::-1]]), 5))
    command = ["-m", "driftgp", "fit", file, "--dt", str(DT)]
    assert b"100,000,000 rows" in benchmark.pedantic(python, command, rounds=3, warmup_rounds=1)
    file.unlink()


@pytest.mark.parametrize("way", ["pyarrow", "driftgp simulate"])
def test_writing_a_simulation(benchmark, path, tmp_path, way):
    benchmark.group = "writing 10^6 rows, as a command"
    saved, file = tmp_path / "well.driftgp", tmp_path / "path.csv"
    driftgp.fit(path, DT).save(saved)
    command = ["-m", "driftgp", "simulate", saved, "-n", "1000000", "--out", file]
    if way == "pyarrow":
        table = f"pa.table({{'t': np.arange(10**6) * {DT}, 'x': np.random.rand(10**6)}})"
        imports = "import numpy as np, pyarrow as pa, pyarrow.csv"
        command = ["-c", f"{imports}; pa.csv.write_csv({table}, {str(file)!r})"]
    benchmark.pedantic(python, command, rounds=3)
    assert file.read_bytes().count(b"\n") == 10**6 + 1


@pytest.mark.parametrize("command", ["-cimport numpy", "-cimport driftgp", "-mdriftgp --help"])
def test_start(benchmark, command):
    benchmark.group = "starting Python"
    arguments = command.split() if command.startswith("-m") else [command]
    printed = benchmark.pedantic(python, arguments, rounds=10, warmup_rounds=1)
    assert (b"Usage" in printed) == ("--help" in command)


@pytest.mark.parametrize("kind", TIMES)
def test_times(benchmark, kind):
    benchmark.group = "finding the clock of 10^7 times"
    clock = benchmark.pedantic(resolve_times, [TIMES[kind](np.arange(ROWS))], rounds=5)
    assert (clock.dt is None) == (kind == "irregular")
