"""The command line, against the Python API on the same numbers."""

import errno
import io
import json
import os
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import driftgp
from driftgp._support import progress
from models import MODELS

CURVES = ("x", "drift", "drift_low", "drift_high", "diffusion", "diffusion_low", "diffusion_high")
DT = 0.1


X, OTHER = (MODELS["ou"].simulate(3000, DT, seed=seed) for seed in (0, 1))


@pytest.fixture
def run(command_line):
    np.savetxt("a.csv", np.column_stack([DT * np.arange(len(X)), X]), "%.17g", ",", header="t,x")
    np.save("b.npy", OTHER)
    return command_line


def assert_curves(path, fit):
    table = np.genfromtxt(path, delimiter=",", names=True)
    assert table.dtype.names == CURVES
    for name, column in fit.table().items():
        np.testing.assert_array_equal(table[name], column)


def test_fit_prints_and_writes_what_python_gives(run):
    status, out, err = run("fit a.csv --time-unit s --out c.csv --save a.fit --plot a.png")
    assert status == 0
    for words in ("3,000 rows", "time unit: second", "stable at x", "Diagnosis"):
        assert words in out
    assert "note: The times are column 1 (t)." in err
    assert_curves("c.csv", driftgp.fit(X, DT))
    assert_curves("c.csv", driftgp.load("a.fit"))
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_model_options_reach_the_fit(run):
    options = "--scheme ito15 --method ukf --diffusion 1 --nu 3.5 --lengthscale 2 --sigma 3 --lag 2"
    out = run(f"fit a.csv {options} --out -").out
    kernel = driftgp.Matern(3.5, 2, 3)
    fit = driftgp.fit(X, DT, scheme="ito15", method="ukf", diffusion=1.0, kernel=kernel, lag=2)
    assert_curves(io.StringIO(out), fit)


def test_json_from_standard_input(run, monkeypatch):
    text = "\n".join(map(str, [*X[:100], -1e30, *X[100:]]))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    status, out, err = run("fit - --dt 1/10 --missing -1e30 --json --quiet")
    result = json.loads(out)
    assert (status, err, result["rows"], result["increments"]) == (0, "", 3001, 2998)
    (state,) = result["equilibria"]
    assert state["stable"]
    assert state["interval"][0] < 0 < state["interval"][1]
    assert tuple(result["curves"]) == CURVES


def test_one_bad_file_costs_none_of_the_others(run):
    status, out, err = run("fit a.csv gone.csv b.npy --rate 10 --json --out c.csv")
    assert status == 1
    assert "error: gone.csv: No such file" in err
    assert ["error" in result for result in json.loads(out)] == [False, True, False]
    assert_curves("c-a.csv", driftgp.fit(X, DT))
    assert_curves("c-b.csv", driftgp.fit(OTHER, DT))
    assert not Path("c-gone.csv").exists()


def test_files_of_one_name_get_outputs_of_their_own(run):
    Path("b.npy").rename("a.npy")
    assert run("fit a.csv a.npy --dt 0.1 --save {name}.fit").status == 0
    assert sorted(path.name for path in Path().glob("*.fit")) == ["a.csv.fit", "a.npy.fit"]


def test_together(run):
    assert run("fit a.csv b.npy --dt 0.1 --together --out c.csv").status == 0
    assert_curves("c.csv", driftgp.fit([X, OTHER], DT))


def test_windows_are_dated_as_the_file_is(run):
    days = np.datetime64("2000-01-01") + np.arange(len(X))
    Path("d.csv").write_text("".join(f"{day},{x}\n" for day, x in zip(days, X, strict=True)))
    status, out, _ = run("windows d.csv --window 1000 --step 1000 --json --out w.csv --plot w.svg")
    table = json.loads(out)["windows"]
    expected = driftgp.fit_windows(X, 1.0, 1000, 1000).table()
    assert status == 0
    assert table["restoring_rate"] == expected["restoring_rate"].tolist()
    assert [time[:10] for time in table["time"]] == [str(day) for day in days[500::1000]]
    assert Path("w.csv").read_text().splitlines()[0] == ",".join(table)
    assert "<svg" in Path("w.svg").read_text()
    assert "time unit: day" in run("windows d.csv").out


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("fit", 2, "Missing argument"),
        ("fit a.csv --colunm x", 2, "--column"),
        ("fit a.csv --dt 0", 2, "positive"),
        ("fit a.csv --dt 1 --rate 1", 2, "only one"),
        ("fit a.csv --out nowhere/c.csv", 2, "no folder nowhere"),
        ("fit a.csv --out c --save c", 2, "another output"),
        ("fit a.csv --plot c.xyz", 2, "must end in"),
        ("fit a.csv --out .", 2, "name of a file"),
        ("fit b.npy --out c.csv", 1, "--dt or --rate"),
        ("fit a.csv --column y --out c.csv", 1, "give --column a name"),
        ("fit a.csv --method ukf --out c.csv", 1, "method"),
        ("fit a.csv --out c.xlsx", 2, "writes CSV"),
        ("fit ~no-such-user.csv", 1, "No such file"),
        ("fit lag=3.csv", 1, "error: lag=3.csv: No such file"),
        ("fit .", 1, "directory"),
        ("windows a.csv --window 9999", 1, "window"),
    ],
)
def test_mistakes_end_in_a_message_and_write_nothing(run, command, status, cause):
    outcome = run(command)
    assert (outcome.status, outcome.out) == (status, "")
    assert cause in outcome.err
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "b.npy"]


@pytest.mark.parametrize("option", ["fit --out", "fit --save", "fit --plot", "windows --out"])
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_never_overwritten(run, option, link):
    before = Path("a.csv").read_bytes()
    link(Path("link.png"), "a.csv")
    outcome = run(f"{option} link.png a.csv")
    assert (outcome.status, Path("a.csv").read_bytes()) == (2, before)
    assert "overwrite an input" in outcome.err


def test_lost_lines_are_reported_even_when_quiet(run):
    Path("a.csv").write_text(Path("a.csv").read_text().replace("\n1,", "\n1,about "))
    for command in ("fit", "windows"):
        status, out, err = run(f"{command} a.csv --quiet --json")
        assert status == 0
        assert "warning: Unreadable, and treated as gaps: line 12." in err
        assert "line 12" in json.loads(out)["warnings"][0]


def test_a_failed_write_names_its_file_and_costs_none_of_the_others(run, monkeypatch):
    write_whole = driftgp._core.write_whole

    def full_once(path, content):
        monkeypatch.setattr(driftgp._core, "write_whole", write_whole)
        raise OSError(errno.ENOSPC, "No space left", path)

    monkeypatch.setattr(driftgp._core, "write_whole", full_once)
    status, _, err = run("fit a.csv b.npy --dt 0.1 --quiet --out c.csv")
    assert (status, err) == (1, "error: c-a.csv: No space left\n")
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "b.npy", "c-b.csv"]


def test_results_do_not_share_a_line_with_the_progress_bar(run, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr(progress, "_is_watched", lambda: True)
    err = run("fit b.npy a.csv --dt 0.1").err
    assert "files:  50%" in err
    assert "\rnote: a.csv" in err


def test_one_thread_starts_no_other(run, monkeypatch):
    monkeypatch.delattr(threading.Thread, "start")
    assert run("fit a.csv --threads 1").status == run("windows a.csv --threads 1").status == 0


def test_closed_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert run("fit - --dt 1") == (1, "", "error: standard input: it is closed\n")


def test_text_from_a_file_stays_text(run):
    name = r"=$\oops$<b>"
    Path("$<.csv").write_text("\n".join([name, *map(str, X)]))
    options = ["--dt", "0.1", "--time-unit", name, "--out", "c.csv", "--plot", "c.svg"]
    for command in ("fit", "windows"):
        assert f"$<.csv: 3,000 rows of {name}" in run([command, "$<.csv", *options]).out
        assert "oops" not in Path("c.csv").read_text()
        assert ElementTree.parse("c.svg").getroot().tag.endswith("svg")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_ends_a_wait_for_standard_input(run):
    command = [sys.executable, "-m", "driftgp", "fit", "b.npy", "-", "--dt", "0.1", "--quiet"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, **pipes, preexec_fn=heed_ctrl_c) as process:
        assert process.stdout.readline().startswith(b"b.npy")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert not process.stderr.read().strip()


def test_a_closed_pipe_ends_the_command_quietly(run):
    command = [sys.executable, "-m", "driftgp", "fit", "a.csv", "--quiet", "--out", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_help_and_version(run):
    assert "driftgp fit rates.csv" in run("fit --help").out
    assert run("--version") == (0, f"driftgp {driftgp.__version__}\n", "")


def test_as_a_program_in_a_locale_without_unicode(run):
    Path("k.csv").write_text("Höhe\n" + "\n".join(map(str, X)), encoding="utf-8")
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "driftgp", "fit", "k.csv", "--dt", "0.1"]
    assert b"3,000 rows of H" in subprocess.check_output(command, env=ascii_only)


def test_help_imports_no_reader_or_plotting_library():
    heavy = {"pandas", "scipy", "pyarrow", "matplotlib", "driftgp.files"}
    code = f"import sys, driftgp.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


@pytest.fixture
def fit_real(run, real_data):
    def fit_real(name, options):
        path = real_data / name
        status, out, err = run(["fit", str(path), *options.split(), "--json"])
        assert status == 0, err
        return json.loads(out)

    return fit_real


@pytest.mark.parametrize(
    ("name", "options", "rows", "dt"),
    [
        ("sunspots_monthly.csv", "", 3126, 1 / 12),
        ("SN_m_tot_V2.0.csv", "-c 4 -t 3", 3296, 1 / 12),
        ("SN_d_tot_V2.0.csv", "-c 5 -t 4 --missing -1", 73931, 1 / 365.2425),
        ("emg_healthy.txt", "-c 2 -t 1", 50860, 1 / 4000),
        ("emg_rest.txt", "--rate 1000", 100000, 1 / 1000),
        ("emg_bursts.txt", "--rate 1000", 63880, 1 / 1000),
        ("DTB3.csv", "--time-unit year", 17188, 7 / 5 / 365.25),
        ("bead_in_water.txt", "-c 1 -t 2", 29999, 1 / 145),
        ("NGRIP_10yr.csv", "-c d18O -t Age_BP --age", 4985, 10),
        ("GRIPD18O.DAT", "-c 2 -t 3 --age", 5425, None),
        ("MayData1D.mat", "--dt 0.01", 300000, 0.01),
        ("bus_voltage_freq_A.npz", "", 23100, 0.05),
    ],
)
def test_real_recordings(fit_real, name, options, rows, dt):
    result = fit_real(name, options)
    assert (result["rows"], result["dt"]) == (rows, dt and pytest.approx(dt, rel=1e-5))
    assert result["bad_lines"] == []
    assert np.isfinite(np.array(list(result["curves"].values()), float)).all()


def test_both_forms_of_the_monthly_sunspots_agree(fit_real):
    first, second = (fit_real(f"SN_m_tot_V2.0.{end}", "-c 4 -t 3") for end in ("csv", "txt"))
    assert first["curves"] == second["curves"]


def test_the_damaged_emg_has_two_gaps(fit_real):
    result = fit_real("emg_healthy_damaged.txt", "-c 2 -t 1")
    assert (result["rows"], result["bad_lines"]) == (50860, [639, 41464])
    assert result["increments"] == 50859 - 4


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout")
@pytest.mark.parametrize("mode", ["a", "r+"])
def test_a_log_behind_standard_output_is_added_to(run, mode):
    Path("log.txt").write_text("earlier\n")
    command = [sys.executable, "-m", "driftgp", "fit", "a.csv", "-q", "--out", "/dev/stdout"]
    with Path("log.txt").open(mode) as log:
        log.seek(0, os.SEEK_END)
        subprocess.run(command, stdout=log, check=True)
    lines = Path("log.txt").read_text().splitlines()
    assert lines[:2] == ["earlier", ",".join(CURVES)]
    assert lines[202].startswith("a.csv: 3,000 rows")


def test_a_read_only_file_is_kept(run):
    Path("kept").write_text("old")
    Path("kept").chmod(0o444)
    assert "permission denied" in run("fit a.csv --save kept").err
    with pytest.raises(PermissionError, match="kept"):
        driftgp.fit(X, DT).save("kept")
    assert Path("kept").read_text() == "old"


def test_a_picture_needs_no_backend_of_the_environment(run):
    command = [sys.executable, "-m", "driftgp", "fit", "a.csv", "-q", "--plot", "a.png"]
    subprocess.check_output(command, env=os.environ | {"MPLBACKEND": "not-installed"})
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_the_demo_runs_without_matplotlib(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, out, _ = run("demo")
    assert status == 0
    assert "Mean time from -1 to 1" in out
    assert not Path("driftgp-demo.png").exists()


def test_period_exposure_and_lag_reach_the_fit(run):
    result = json.loads(run("fit a.csv --period 4pi --exposure 0.5 --lag 2 --json").out)
    assert (result["period"], result["exposure"], result["lag"]) == (4 * np.pi, 0.5, 2)
    assert json.loads(run("fit a.csv --json").out)["lag"] == driftgp.fit(X, DT).lag


def test_the_recordings_of_one_file(run):
    paths = X.reshape(30, 100)
    np.savetxt("rows.txt", paths)
    np.savetxt("long.csv", np.c_[np.repeat(range(30), 100), X], delimiter=",", header="who,x")
    assert "--track to rows or columns" in run("fit rows.txt --dt 0.1").err
    for options in ("rows.txt --together", "rows.txt --track rows", "long.csv --track who"):
        result = json.loads(run(f"fit {options} --dt 0.1 --lag 1 --json").out)
        assert (result["recordings"], result["increments"]) == (30, 2970)
    assert "the table holds 30" in run("windows long.csv --track who --dt 0.1").err


def test_a_number_that_is_a_name_and_a_position_is_asked_about(run):
    columns = np.c_[DT * np.arange(3000), X, OTHER]
    np.savetxt("s.csv", columns, delimiter=",", header="x-axis,1,2\nsecond,V,V", comments="")
    assert "2 is both a name and a position" in run("fit s.csv -c 2").err
    for column, name in (("name:2", "2"), ("position:2", "1"), ("3", "2")):
        assert json.loads(run(f"fit s.csv -c {column} --json").out)["column"] == name


def test_the_membrane_and_the_dihedral_take_one_command_each(fit_real):
    membrane = fit_real("membrane_tracks.txt", "-c xPos --rate 30")
    assert (membrane["recordings"], membrane["rows"]) == (7529, 160_772)
    psi = fit_real("alanine/COLVAR", "-c psi")
    assert (psi["period"], psi["dt"], psi["time_unit"]) == (2 * np.pi, 0.2, "picosecond")
