"""The answers of the command line, against the Python API on the same numbers."""

import io
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import driftgp
from models import MODELS

DT = 0.1
WELL, HELD_OUT = (MODELS["double_well"].simulate(5000, DT, seed=seed) for seed in (0, 1))
SLOW, FAST = (
    [MODELS["ou"].simulate(1500, pace * DT, seed=10 * pace + k) for k in range(3)]
    for pace in (1, 3)
)


@pytest.fixture
def run(command_line):
    np.save("well.npy", WELL)
    np.save("later.npy", HELD_OUT)
    for folder, group in (("slow", SLOW), ("fast", FAST)):
        Path(folder).mkdir()
        for k, x in enumerate(group):
            np.save(f"{folder}/{k}.npy", x)
    return command_line


def as_json(value):
    return json.loads(json.dumps(value))


QUESTIONS = (
    "--barrier -1 1 --passage-time -1 1 --forecast -1 2 --test-drift cubic "
    "--test-diffusion constant --score later.npy --diffusivity"
)


def test_fit_gives_the_answers_of_python(run):
    status, out, _ = run(f"fit well.npy --dt {DT} {QUESTIONS} --json")
    found, fit = json.loads(out), driftgp.fit(WELL, DT)
    assert status == 0
    assert found["wells"] == as_json([asdict(well) for well in fit.wells()])
    for name in ("restoring_rate", "relaxation_time", "formula"):
        assert found[name] == as_json(asdict(getattr(fit, name)()))
    for name in ("barrier", "passage_time"):
        assert found[name] == as_json(asdict(getattr(fit, name)(-1, 1)))
    assert found["forecast"]["quantiles"]["0.05"] == fit.forecast(-1, 2).quantile(0.05)
    assert found["test"]["p_value"] == fit.test("cubic", "constant").p_value
    assert found["score"] == fit.score(HELD_OUT, DT)
    assert found["curves"]["diffusivity"] == (fit.table()["diffusion"] ** 2 / 2).tolist()


def test_fit_prints_and_draws_them(run):
    out = run(f"fit well.npy --dt {DT} {QUESTIONS} --plot well.svg")[1]
    for words in ("D = b^2/2", "well at x", "Relaxation time: ", "Barrier from -1 to 1", "x^3"):
        assert words in out
    picture = Path("well.svg").read_text(encoding="utf-8")
    assert "diffusion coefficient D" in picture
    assert "time ahead" in picture


def test_a_question_without_an_answer_costs_none_of_the_others(run):
    status, out, err = run(f"fit well.npy --dt {DT} --barrier 0 99 --forecast 1 1 --out c.csv")
    assert status == 1
    assert "error: no barrier: " in err
    assert "Forecast from x = 1" in out
    assert Path("c.csv").exists()


def test_the_held_out_file_is_not_overwritten(run):
    status, _, err = run(f"fit well.npy --dt {DT} --score later.npy --save later.npy")
    assert status == 2
    assert "would overwrite an input" in err


def test_features_has_a_row_for_each_track_and_file(run):
    pd.DataFrame({"id": np.repeat(["p,1", "q"], 1500), "x": np.concatenate(FAST[:2])}).to_csv(
        "tracks.csv", index=False
    )
    table = pd.read_csv(io.StringIO(run(f"features tracks.csv -c x --track id --dt {DT} -o -")[1]))
    assert list(table["recording"]) == ["tracks.csv: p,1", "tracks.csv: q"]

    status, out, err = run(f"features slow/0.npy absent.npy slow/1.npy --dt {DT} --out f.csv")
    exact = driftgp.fit_many(SLOW[:2], DT).table()["restoring_rate"]
    np.testing.assert_allclose(pd.read_csv("f.csv")["restoring_rate"], np.insert(exact, 1, np.nan))
    assert status == 1
    assert "absent.npy" in err
    assert "? absent.npy" in out


def test_compare_takes_folders_and_patterns(run):
    status, out, _ = run(f"compare slow fast/*.npy --dt {DT} --json --out c.csv --plot c.png")
    exact = driftgp.compare(driftgp.fit_many(SLOW, DT), driftgp.fit_many(FAST, DT))
    assert status == 0
    assert json.loads(out)["p_value"] == exact.p_value < 0.05
    np.testing.assert_allclose(
        pd.read_csv("c.csv")["drift_difference_low"], exact.drift.difference.low
    )
    assert Path("c.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare slow slow/1.npy --dt 1", "1.npy is in both groups"),
        ("compare slow nothing* --dt 1", "it names no files"),
        ("compare slow fast --dt 1 --out slow/0.npy", "would overwrite an input"),
        ("simulate well.npy -n 5", "well.npy"),
    ],
)
def test_mistakes_are_named(run, command, message):
    status, _, err = run(command)
    assert status != 0
    assert message in err


def test_simulate_writes_the_paths_of_a_saved_fit(run):
    run(f"fit well.npy --dt {DT} --save well.driftgp")
    table = pd.read_csv(io.StringIO(run("simulate well.driftgp -n 50 --paths 3 --seed 4")[1]))
    exact = driftgp.load("well.driftgp").simulate(50, DT, seed=4, paths=3)
    np.testing.assert_allclose(table[["x1", "x2", "x3"]].T, exact)
    np.testing.assert_allclose(table["t"], DT * np.arange(50))


def test_a_simulated_file_reads_back_exactly(run):
    fit = driftgp.fit(WELL, DT)
    fit.save("well.driftgp")
    assert run("simulate well.driftgp -n 5000 --seed 4 --out path.csv") == (0, "", "")
    path = driftgp.read("path.csv")
    np.testing.assert_array_equal(path.x, fit.simulate(5000, DT, seed=4, paths=1)[0])
    assert (path.name, path.dt) == ("x", pytest.approx(DT))
