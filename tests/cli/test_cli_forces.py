"""Known forces on the command line, against the Python API on the same numbers."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

import driftgp
from driftgp import HarmonicBias

DT, KT, SPRING = 0.05, 0.5, 4.0  # the spring is in kT
CENTRES = (-1.0, 0.0, 1.0)
RATE = 1 + SPRING  # of dx = (-x + force) dt + √2 dW, whose free energy is x² / 2


def window(centre, seed):
    keep = np.exp(-RATE * DT)
    kicks = np.random.default_rng(seed).normal(0, np.sqrt((1 - keep**2) / RATE), 4000)
    return SPRING * centre / RATE + lfilter([1], [1, -keep], kicks)


XS = [window(centre, seed) for seed, centre in enumerate(CENTRES)]


@pytest.fixture
def run(command_line):
    for k, (x, centre) in enumerate(zip(XS, CENTRES, strict=True)):
        table = np.column_stack([DT * np.arange(len(x)), x, KT * SPRING * (centre - x)])
        np.savetxt(f"{k}.csv", table, "%.17g", ",", header="t,x,f")
    Path("list").write_text("".join(f"{k}.csv {c} {KT * SPRING}\n" for k, c in enumerate(CENTRES)))
    return command_line


@pytest.mark.parametrize("way", ["0.csv 1.csv 2.csv --together --force f", "--umbrellas list"])
def test_a_forced_fit_gives_the_free_energy(run, way):
    status, out, err = run(f"fit {way} --kT {KT} --out curves.csv")
    assert (status, "Free energy in kT" in out, "iagnosis" in out) == (0, True, False)
    assert err.count("column 2") == err.count("every file: The values are column 2") == 1

    table = np.genfromtxt("curves.csv", delimiter=",", names=True)
    fit = driftgp.fit(XS, DT, force=[HarmonicBias(centre, SPRING) for centre in CENTRES])
    value, low, high = fit.potential(table["x"], 0.95)
    for name, expected in (("", value), ("_low", low), ("_high", high)):
        np.testing.assert_allclose(table[f"free_energy{name}"], expected - value.min(), atol=1e-3)
    inner = np.abs(table["x"]) < 1.2
    assert np.std((table["free_energy"] - table["x"] ** 2 / 2)[inner]) < 0.1

    document = json.loads(run(f"fit {way} --kT {KT} --json")[1])
    assert document["forced"]
    assert document["curves"]["free_energy"] == list(table["free_energy"])


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("fit", 2, "Missing argument"),
        ("fit 0.csv --force f", 1, "--force needs --kT"),
        ("windows 0.csv --force f", 1, "--force needs --kT"),
        ("fit --umbrellas list", 1, "need --kT"),
        ("fit --umbrellas list --force f --kT 1", 2, "only one of"),
        ("fit 0.csv --per-radian", 2, "is for the springs"),
        ("fit --umbrellas list --kT 0.5 --out list", 2, "would overwrite an input"),
        ("fit --umbrellas list --kT 0.5 --out 1.csv", 2, "would overwrite an input"),
    ],
)
def test_mistakes_end_in_a_message(run, command, status, words):
    found, _, err = run(command)
    assert (found, words in err) == (status, True)


def test_only_a_free_recording_is_scored(run):
    status, out, err = run(f"fit 0.csv --force f --kT {KT} --score 1.csv")
    assert (status, "Score" in out) == (1, False)
    assert "cannot allow for the force" in err

    np.savetxt("free.csv", np.column_stack([DT * np.arange(len(XS[1])), XS[1]]), "%.17g", ",")
    out = run(f"fit --umbrellas list --kT {KT} -c 2 -t 1 --score free.csv --json")[1]
    fit = driftgp.fit(XS, DT, force=[HarmonicBias(centre, SPRING) for centre in CENTRES])
    assert json.loads(out)["score"] == pytest.approx(fit.score(XS[1], DT), abs=1e-3)


def test_features_and_compare_take_the_force_out(run):
    fits = driftgp.fit_many(XS, DT, force=[HarmonicBias(centre, SPRING) for centre in CENTRES])
    table = json.loads(run(f"features 0.csv 1.csv 2.csv --force f --kT {KT} --json")[1])
    np.testing.assert_allclose(table["restoring_rate"], fits.table()["restoring_rate"], atol=1e-3)
    found = json.loads(run(f"compare 0.csv 1.csv --force f --kT {KT} --json")[1])
    assert found["p_value"] == pytest.approx(driftgp.compare(fits[0], fits[1]).p_value, abs=1e-3)


def test_a_note_on_both_groups_is_told_once(run):
    assert run(f"compare 0.csv 1.csv --force f --kT {KT}").err.count("values are column 2") == 1
