"""The examples in the README and docs of the first release, run on this tree.

It needs the git history: `pytest bench/test_release.py`. Commands that install the package or run
its tests and benchmarks are left out.
"""

import os
import re
import subprocess
import sys
import sysconfig
import textwrap

import numpy as np
import pandas as pd
import pytest

from models import MODELS
from project.test_cpp import ROOT, build, installed, project, run  # noqa: F401, a fixture

RELEASE = "e3b67b7"
X = MODELS["double_well"].simulate(10_000, 0.05)


def git(*arguments):
    return subprocess.check_output(["git", "-C", ROOT, *arguments], encoding="utf-8")


def files_of(folder):
    return git("ls-tree", "--name-only", RELEASE, f"{folder}/").split()


def blocks(page, language):
    text = git("show", f"{RELEASE}:{page}")
    found = re.findall(f"^ *```{language}\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    return [textwrap.dedent(block) for block in found]


def succeeds(command, folder):
    path = os.pathsep.join([str(folder), sysconfig.get_path("scripts"), os.environ["PATH"]])
    settings = os.environ | {"MPLBACKEND": "agg", "PATH": path}
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


PAGES = ["README.md", *(name for name in files_of("docs") if name.endswith(".md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_of_a_page_runs(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    succeeds([sys.executable, "page.py"], tmp_path)


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """The files and programs that the commands name."""
    folder, t = tmp_path_factory.mktemp("recordings"), 0.05 * np.arange(len(X))
    dates = pd.date_range("1990", periods=len(X), name="date")
    pd.DataFrame({"rate": X}, dates).to_csv(folder / "rates.csv")
    pd.DataFrame({"frequency": X, "load": t}, dates).to_csv(folder / "grid.csv")
    core = pd.DataFrame({"Age": t, "d18O": np.where(t == 10, -999, X[::-1])})
    core.to_csv(folder / "core.csv", index=False)
    np.savetxt(folder / "bead.txt", np.column_stack([X, t]))
    for name in ("trials", "curves"):
        (folder / name).mkdir()
    for k, half in enumerate(np.split(X, 2)):
        np.save(folder / f"trials/{k}.npy", half)
    for name, line in {
        "sensor-dump": "cut -d ' ' -f 1 bead.txt",
        "driftgp": f'"{sys.executable}" -m driftgp "$@"',
    }.items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.mark.parametrize("line", blocks("docs/command-line.md", "sh")[0].splitlines())
def test_a_command_runs(line, recordings):
    assert succeeds(["bash", "-o", "pipefail", "-c", line], recordings)


def test_the_fragment_of_cpp_runs(installed, tmp_path):  # noqa: F811
    include, body = blocks("docs/cpp.md", "cpp")[0].split("\n", 1)
    body = body.replace("/* ... */", f"{{{', '.join(map(repr, X.tolist()))}}}")
    source = f"""{include}
        bool read_more(std::vector<double>&) {{ static int calls; return ++calls < 3; }}
        int main() {{ {body} return !(a > 0 && b > 0 && paper.drift(0.5) > 0); }}"""
    succeeds([project(tmp_path, "CXX", installed, page=source) / "page"], tmp_path)


def test_the_fragment_of_c_runs(installed, tmp_path):  # noqa: F811
    source = f"""#include <driftgp/driftgp.h>
        #include <stdio.h>
        int main(void) {{
          double x[] = {{{", ".join(map(repr, X.tolist()))}}}, points[] = {{0.5}};
          double value[1], low[1], high[1];
          size_t n = {len(X)}, count = 1;
          {blocks("docs/cpp.md", "c")[0]}
          return !(0 < *low && *low < *value && *value < *high);
        }}"""
    succeeds([project(tmp_path, "C", installed, page=source) / "page"], tmp_path)


def test_the_example_project_builds_and_runs(installed, tmp_path):  # noqa: F811
    for name in files_of("cpp/examples"):
        (tmp_path / name.rpartition("/")[2]).write_text(git("show", f"{RELEASE}:{name}"))
    strict = "-Wall -Wextra -Wpedantic -Werror"
    flags = f"-DCMAKE_CXX_FLAGS={strict}", f"-DCMAKE_C_FLAGS=-std=c99 {strict}"
    programs = build(tmp_path, tmp_path / "build", installed, *flags)
    for name in ("fit_cpp", "stream_c"):
        done = run(programs / name, 0.05, X)
        assert (done.returncode, len(done.stdout.splitlines())) == (0, 12), done.stderr
