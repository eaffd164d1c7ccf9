"""The installed library, used from outside the tree by C++ and C programs."""

import io
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import driftgp
from models import MODELS

ROOT = Path(__file__).parents[2]
SOURCES = ROOT / "cpp/src"
PATH = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
EIGEN = f"-DCMAKE_PREFIX_PATH={sysconfig.get_path('purelib')}"


def cmake(*arguments):
    done = subprocess.run(
        ["cmake", *arguments], env=os.environ | {"PATH": PATH}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def build(source, folder, *settings):
    cmake("-S", source, "-B", folder, "-G", "Ninja", *settings)
    cmake("--build", folder)
    return folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Reuses the build that pip left behind, since compiling the core takes minutes."""
    folder = tmp_path_factory.mktemp("library")
    built = sorted(ROOT.glob("build/*/libdriftgp.a"), key=os.path.getmtime)
    tree = built[-1].parent if built else build(ROOT, folder / "build", EIGEN)
    cmake("--install", tree, "--component", "library", "--prefix", folder / "first")
    moved = (folder / "first").rename(folder / "moved")  # the package must be relocatable
    return f"-DCMAKE_PREFIX_PATH={moved}"


@pytest.fixture(scope="module")
def examples(installed, tmp_path_factory):
    strict = "-Wall -Wextra -Wpedantic -Werror"
    flags = f"-DCMAKE_CXX_FLAGS={strict}", f"-DCMAKE_C_FLAGS=-std=c99 {strict}"
    return build(ROOT / "cpp/examples", tmp_path_factory.mktemp("examples"), installed, *flags)


def run(program, dt, x):
    samples = "\n".join(map(repr, x.tolist()))
    return subprocess.run([program, str(dt)], input=samples, capture_output=True, text=True)


@pytest.mark.parametrize(("program", "chunk"), [("fit_cpp", 20_000), ("stream_c", 4096)])
def test_examples_give_pythons_answer(examples, program, chunk):
    x = MODELS["double_well"].simulate(20_000, 0.05)
    printed = np.genfromtxt(io.StringIO(run(examples / program, 0.05, x).stdout), names=True)

    summary = driftgp.Summary(0.05)
    for first in range(0, len(x), chunk):
        summary.extend(x[first : first + chunk])
    expected = driftgp.fit(summary).table(np.linspace(x.min(), x.max(), 11))
    assert len(printed.dtype.names) == 5
    for name in printed.dtype.names:
        np.testing.assert_allclose(printed[name], expected[name], rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("program", ["fit_cpp", "stream_c"])
def test_examples_report_bad_input(examples, program):
    done = run(examples / program, 0.1, np.ones(100))
    assert done.returncode == 1
    assert "constant" in done.stderr


def test_a_project_in_c_alone_links_the_static_library(installed, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.24)\nproject(only_c C)\nfind_package(driftgp REQUIRED)\n"
        "add_executable(main main.c)\ntarget_link_libraries(main driftgp::driftgp)\n"
    )
    (tmp_path / "main.c").write_text(
        "#include <driftgp/driftgp.h>\n#include <stdio.h>\n"
        "int main(void) { puts(driftgp_version()); }\n"
    )
    program = build(tmp_path, tmp_path / "build", installed) / "main"
    assert subprocess.check_output(program, text=True).strip() == driftgp.__version__


def test_as_a_subdirectory_it_is_optimised_and_installs_nothing(tmp_path):
    settings = f"-DDRIFTGP_SOURCE={ROOT}", "-DBUILD_SHARED_LIBS=ON", EIGEN
    cmake("-S", ROOT / "cpp/examples", "-B", tmp_path, "-G", "Ninja", *settings)
    assert "-O3" in (tmp_path / "build.ninja").read_text()
    assert "Python" not in (tmp_path / "CMakeCache.txt").read_text().replace("Python extension", "")
    cmake("--install", tmp_path, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_includes_point_one_way():
    layers = (
        "support wording prior input curve summary process|inference sensor scalar|paper|field . "
        "answers simulate diagnose predict batch io c"
    )
    height = {name: i for i, layer in enumerate(layers.split()) for name in layer.split("|")}
    for file in SOURCES.rglob("*.?pp"):
        own = str(file.parent.relative_to(SOURCES))
        for other in set(re.findall(r'#include "(\w+)/', file.read_text())) - {own, "driftgp"}:
            assert height[other] < height[own], f"{file} includes {other}/"


def test_no_two_headers_define_one_name(tmp_path):
    """Otherwise the linker may keep the code of one for both."""
    (tmp_path / "all.cpp").write_text("".join(f'#include "{h}"\n' for h in SOURCES.rglob("*.hpp")))
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.24)\nproject(headers CXX)\n"
        "find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)\n"
        "add_library(headers OBJECT all.cpp)\ntarget_link_libraries(headers Eigen3::Eigen)\n"
        f'target_include_directories(headers PRIVATE "{SOURCES}" "{ROOT}/cpp/include")\n'
    )
    build(tmp_path, tmp_path / "build", EIGEN, "-DCMAKE_CXX_STANDARD=20")


def test_the_cpp_tests_pass(installed, tmp_path):
    program = build(ROOT / "cpp/tests", tmp_path, installed) / "driftgp_tests"
    done = subprocess.run(program, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
