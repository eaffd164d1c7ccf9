"""Measures cases, each in a process of its own so that its peak memory is its own."""

import multiprocessing
import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from . import ROOT, data
from .features import FEATURES, SEVERAL

SLOW = 25  # budgets; the first run of a case that takes so long is as good as a later one


class Case(NamedTuple):
    feature: str
    interface: str
    shape: str
    n: int


class Cost(NamedTuple):
    seconds: float
    memory: int


@cache
def cpp_program() -> Path:
    """Builds the library of this tree, and the program that times it."""
    build = ROOT / "build" / "sweep"
    eigen = f"-DCMAKE_PREFIX_PATH={sysconfig.get_path('purelib')}"
    configure = ["-S", ROOT / "bench" / "sweep", "-B", build, "-DCMAKE_BUILD_TYPE=Release", eigen]
    for arguments in (configure, ["--build", build, "--parallel", str(os.cpu_count())]):
        subprocess.run(["cmake", *arguments], stdout=subprocess.DEVNULL, check=True)
    return build / "in_cpp"


def wants_more(times: list[float], budget: float) -> bool:
    """Runs go on for `budget` seconds, and a second one follows unless the first was slow."""
    return sum(times) < (budget if len(times) > 1 else SLOW * budget)


def measure(
    features: list[str], interface: str, shape: str, n: int, budget: float
) -> Iterator[tuple[Case, Cost]]:
    """The best run of each feature. One that fails is left out."""
    with tempfile.TemporaryDirectory() as folder:
        if interface != "cli":
            yield from _in_one_program(features, interface, shape, n, budget, folder)
            return
        for feature in features:
            case = Case(feature, interface, shape, n)
            words, costs = _words(case, Path(folder)), list[Cost]()
            with suppress(subprocess.CalledProcessError):
                while not costs or sum(cost.seconds for cost in costs) < budget:
                    costs.append(_command(words, folder))
                yield case, min(costs)


def _elsewhere(work: Callable[..., None], *arguments: object) -> None:
    """A command inherits our peak memory, so we hold no data."""
    with multiprocessing.Pool(1) as pool:
        pool.apply(work, arguments)


def _file(shape: str, n: int, ending: str) -> Path:
    if not (file := data.file_of(shape, n, ending)).exists():
        _elsewhere(data.prepare, shape, n, ending)
    return file


def _in_one_program(
    features: list[str], interface: str, shape: str, n: int, budget: float, folder: str
) -> Iterator[tuple[Case, Cost]]:
    times = _file(shape, n, "t.npy") if shape == "irregular" else ""
    values = _file(shape, n, "x.npy")
    if "csv" in features:
        _file(shape, n, "csv")
    if interface == "cpp":
        command = [cpp_program(), n, budget, data.DT, values, times]
    else:
        command = [sys.executable, "-m", f"{__package__}.in_python", shape, n, budget]
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    printed = subprocess.check_output(
        [*map(str, command), *features],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        text=True,
    )
    for feature, seconds, memory in map(str.split, printed.splitlines()):
        yield Case(feature, interface, shape, n), Cost(float(seconds), int(memory))


def _words(case: Case, folder: Path) -> list[str]:
    """The arguments of a command. The files that it reads are made here."""
    name, _, shape, n = case
    feature, irregular = FEATURES[name], shape == "irregular"
    words = str(feature.cli).split()
    clock = ["--time", "1", "--column", "2"] if irregular else ["--dt", str(data.DT)]
    if "FOLDER" in str(feature.cli):
        _elsewhere(data.split, shape, n, SEVERAL, folder)
        words = [word.replace("FOLDER", str(folder)) for word in words]
        if words[-1].endswith("*"):  # as a shell would
            words[-1:] = sorted(map(str, folder.glob("*.npy")))
        return [*words, *clock, "--quiet"]
    file = str(_file(shape, n, feature.reads or ("table.npy" if irregular else "x.npy")))
    if "SAVED" not in words:
        return [*words, file, *clock, "--quiet"]
    _command(["fit", file, *clock, "--save", "saved.driftgp"], str(folder))
    return [{"SAVED": "saved.driftgp", "N": str(n)}.get(word, word) for word in words]


def _command(words: list[str], folder: str) -> Cost:
    command = [sys.executable, "-m", "driftgp", *words]
    start = perf_counter()
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    with child:
        messages = child.stderr.read() if child.stderr else b""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.stderr.buffer.write(messages)
        raise subprocess.CalledProcessError(child.returncode, command)
    return Cost(perf_counter() - start, 1024 * usage.ru_maxrss)
