"""The installed library, used from outside the tree by C++ and C programs."""

import io
import os
import re
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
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


def project(folder, language, installed, **sources):
    """Builds a program from each source, in a project that has only this language."""
    lines = ["cmake_minimum_required(VERSION 3.24)", f"project(user {language})"]
    lines.append("find_package(driftgp REQUIRED)")
    for name, source in sources.items():
        file = name + {"C": ".c", "CXX": ".cpp"}[language]
        (folder / file).write_text(source, encoding="utf-8")
        lines += [
            f"add_executable({name} {file})",
            f"target_link_libraries({name} driftgp::driftgp)",
        ]
    (folder / "CMakeLists.txt").write_text("\n".join(lines))
    return build(folder, folder / "build", installed)


def documented(language):
    page = (ROOT / "docs/cpp.md").read_text(encoding="utf-8")
    return re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1]


@pytest.fixture(scope="module")
def in_c(installed, tmp_path_factory):
    return project(
        tmp_path_factory.mktemp("c"),
        "C",
        installed,
        version="#include <driftgp/driftgp.h>\n#include <stdio.h>\n"
        "int main(void) { puts(driftgp_version()); }\n",
        relay=Path(__file__).with_name("relay.c").read_text(encoding="utf-8"),
        page=documented("c"),
    )


def test_a_project_in_c_alone_links_the_static_library(in_c):
    assert subprocess.check_output(in_c / "version", text=True).strip() == driftgp.__version__


def test_the_documented_programs_trade_a_fit_with_python(installed, in_c, tmp_path):
    in_cpp = project(tmp_path, "CXX", installed, page=documented("cpp"))
    x = MODELS["ou"].simulate(5000, 0.01)
    np.savetxt(tmp_path / "samples.txt", x)
    subprocess.run(in_cpp / "page", cwd=tmp_path, check=True, capture_output=True)
    fit = driftgp.load(tmp_path / "trap.driftgp")
    assert fit.drift(0.5) == pytest.approx(driftgp.fit(x, 0.01).drift(0.5), rel=1e-9)
    printed = subprocess.check_output(in_c / "page", cwd=tmp_path, text=True)
    assert f"{fit.restoring_rate().value:g} " in printed


TIMES = 1000 + 0.25 * np.arange(3000)
PAIR = np.column_stack([MODELS["ou"].simulate(3000, 0.25, seed=seed) for seed in (1, 2)])
POINT = [0.5, -0.5]


def relay(in_c, folder, rows):
    text = "\n".join(map(repr, np.column_stack([TIMES, PAIR])[rows].ravel().tolist()))
    printed = subprocess.check_output(in_c / "relay", input=text, text=True, cwd=folder)
    loaded = [driftgp.load(folder / name) for name in ("one", "fit-é", "two", "field")]
    return [float(number) for number in printed.split()], *loaded


def assert_are_of_all_samples(fit, field):
    assert fit.report.increments == 2999
    assert fit.drift(0.5) == pytest.approx(driftgp.fit(PAIR[:, 0], 0.25).drift(0.5), rel=1e-3)
    assert field.drift(POINT) == pytest.approx(driftgp.fit_field(PAIR, 0.25).drift(POINT))


def test_python_goes_on_from_what_c_saved(in_c, tmp_path):
    _, one, fit, two, field = relay(in_c, tmp_path, slice(1000))
    assert fit.drift(0.5) == pytest.approx(driftgp.fit(one).drift(0.5), rel=1e-9)
    assert field.drift(POINT) == pytest.approx(driftgp.fit_field(two).drift(POINT), rel=1e-9)
    one.extend(PAIR[1000:, 0], TIMES[1000:])
    assert_are_of_all_samples(driftgp.fit(one), driftgp.fit_field(two.extend(PAIR[1000:])))


def test_c_goes_on_from_what_python_saved(in_c, tmp_path):
    one = driftgp.summarize(PAIR[:1000, 0], t=TIMES[:1000], time_unit="day")
    two = driftgp.summarize_field(pd.DataFrame(PAIR[:1000], columns=["θ", "y"]), 0.25)
    fit, field = driftgp.fit(one), driftgp.fit_field(two)
    for name, result in {"one": one, "fit-é": fit, "two": two, "field": field}.items():
        result.save(tmp_path / name)
    expected = [fit.drift(0.5), *field.drift(POINT)]

    printed, one, fit, two, field = relay(in_c, tmp_path, slice(1000, 2000))
    assert printed == pytest.approx(expected, rel=1e-12)
    assert (fit.time_unit, field.names) == ("day", ("θ", "y"))
    one.extend(PAIR[2000:, 0], TIMES[2000:])
    assert_are_of_all_samples(driftgp.fit(one), driftgp.fit_field(two.extend(PAIR[2000:])))


def test_as_a_subdirectory_it_is_optimised_and_installs_nothing(tmp_path):
    settings = f"-DDRIFTGP_SOURCE={ROOT}", "-DBUILD_SHARED_LIBS=ON", EIGEN
    cmake("-S", ROOT / "cpp/examples", "-B", tmp_path, "-G", "Ninja", *settings)
    assert "-O3" in (tmp_path / "build.ninja").read_text()
    assert "Python" not in (tmp_path / "CMakeCache.txt").read_text().replace("Python extension", "")
    cmake("--install", tmp_path, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_includes_point_one_way():
    layers = (
        "support wording prior input curve summary process|inference sensor scalar|paper|field "
        "forced . "
        "answers|forms simulate diagnose predict batch io c"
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
