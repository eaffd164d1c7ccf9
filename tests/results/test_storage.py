"""save, load and pickle."""

import contextlib
import io
import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import InputError
from models import MODELS

X = MODELS["cir"].simulate(20_000, 0.25)
SERIES = pd.Series(X, pd.date_range("2020", periods=len(X), freq="h"))
XS = np.linspace(0.2, 3, 7)
KEPT = Path(__file__).parents[1] / "saved"


def answers(fit):
    curves = [
        [curve(XS), *curve.interval(XS), curve.derivative(XS), *curve.sample(XS, 2, seed=1)]
        for curve in (fit.drift, fit.diffusion)
    ]
    facts = ["kernel", "diffusion_kernel", "report", "domain", "log_likelihood", "missing"]
    return np.array(curves).tolist(), [getattr(fit, name) for name in facts], str(fit)


@pytest.fixture(params=["file", "pickle"])
def round_trip(request, tmp_path):
    def through_file(result):
        result.save(tmp_path / "result")
        return driftgp.load(str(tmp_path / "result"))

    return through_file if request.param == "file" else lambda it: pickle.loads(pickle.dumps(it))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "fit"
    driftgp.fit(X[:500], 0.25).save(path)
    return path


@pytest.mark.parametrize("model", [{}, {"scheme": "ito15", "diffusion": "constant"}])
def test_a_restored_fit_gives_identical_answers(round_trip, model):
    fit = driftgp.fit(SERIES[:3000][::-1], missing=np.float32(-1), **model)
    assert answers(round_trip(fit)) == answers(fit)
    assert pickle.loads(pickle.dumps(fit.drift))(1.0) == fit.drift(1.0)


def test_the_table_of_lags_is_restored(round_trip, saved):
    lags = [{"lag": 2**k, "b": 1.0 + k, "low": 0.5, "high": 9.0} for k in range(2)]
    fit = driftgp.Fit(driftgp._core.Fit(driftgp.load(saved)._native.state() | {"lags": lags}))
    assert {name: list(column) for name, column in round_trip(fit).lag_table().items()} == {
        "lag": [1, 2],
        "diffusion": [1, 2],
        "diffusion_low": [0.5, 0.5],
        "diffusion_high": [9, 9],
    }


def test_a_restored_summary_goes_on_identically(round_trip):
    for summary, rest in [
        (driftgp.summarize(X[:12_000], 0.25, lag=2, missing=-1), X[12_000:]),
        (driftgp.summarize(SERIES[:12_000]), SERIES[12_000:]),
        (driftgp.Summary(), SERIES),
    ]:
        restored = round_trip(summary)
        assert answers(driftgp.fit(restored.extend(rest))) == answers(
            driftgp.fit(summary.extend(rest))
        )


def layout(value, path=""):
    """The path of each key in a header, and of each field in its record arrays."""
    if isinstance(value, np.ndarray):
        return {f"{path}/{name}" for name in value.dtype.names or ()}
    if isinstance(value, list):
        return {key for item in value for key in layout(item, path)}
    items = value.items() if isinstance(value, dict) else ()
    return {key for name, it in items for key in (f"{path}/{name}", *layout(it, f"{path}/{name}"))}


def stored_header(path):
    with np.load(path) as archive:
        return json.loads(
            archive["driftgp.json"],
            object_hook=lambda entry: archive[entry["$array"]] if "$array" in entry else entry,
        )


def stored_layout(path):
    header = stored_header(path)
    return header["version"], layout(header["state"])


@pytest.mark.parametrize("name", ["kolmogorov", "summary"])
def test_the_keys_of_version_2_are_still_written_and_are_documented(name, tmp_path):
    """If this fails, raise the version. The kept files are never written again."""
    kept = KEPT / f"{name}-2.driftgp"
    driftgp.load(kept).save(tmp_path / "again")
    version, keys = stored_layout(kept)
    assert stored_layout(tmp_path / "again") == (version, keys)
    keys = {key for key in keys if "/values/" not in key}  # Each remark names its own.
    page = (KEPT.parents[1] / "docs" / "saved-files.md").read_text(encoding="utf-8")
    assert [key for key in keys if f"`{key.rpartition('/')[2]}`" not in page] == []


@pytest.mark.parametrize(
    ("name", "increments", "unit", "expected"),
    [
        ("kolmogorov", 599, "day", [-1.22925535, 0.24714780, 1.02374741, 0.14781437, -0.06867639]),
        ("ito15", 119, None, [-1.45401332, 0.67297629, 0.95161105, 0.04990373, -0.13615094]),
    ],
)
def test_a_fit_of_version_1_gives_the_answers_that_it_gave(name, increments, unit, expected):
    fit = driftgp.load(KEPT / f"{name}-1.driftgp")
    (state,) = fit.equilibria()
    curves = [fit.drift(1), fit.drift.std(1), fit.diffusion(1), fit.diffusion.std(1)]
    assert [*curves, state.x] == pytest.approx(expected, abs=1e-7)
    assert (fit.scheme, fit.report.increments, fit.time_unit) == (name, increments, unit)


def test_a_fit_of_version_2_gives_the_answers_that_it_gave():
    """It is of an angle, whose sensor froze for a time."""
    fit = driftgp.load(KEPT / "kolmogorov-2.driftgp")
    x = 1 + 2 * np.pi
    curves = [fit.drift(x), fit.drift.std(x), fit.diffusion(x), fit.diffusion.std(x)]
    assert curves == pytest.approx([-0.21130549, 0.11059898, 0.96488011, 0.03754243], abs=1e-7)
    assert (fit.period, fit.report.increments, fit.time_unit) == (2 * np.pi, 2799, "second")
    assert [note.code for note in fit.report.notes] == ["taken_as_angle", "frozen_sensor"]
    assert list(fit.lag_table()["lag"]) == [1, 2, 4, 8, 16, 32]


def test_a_summary_of_version_2_is_fitted_and_goes_on():
    """It holds 10,000 rounded samples of dx = -x dt + dW, with a wild one and 399 frozen ones."""
    summary = driftgp.load(KEPT / "summary-2.driftgp")
    with pytest.warns(driftgp.ModelWarning, match="1 wild value"):
        fit = driftgp.fit(summary.extend([0.1, 0.2]))
    assert (summary.lag, fit.report.increments, fit.step) == (None, 10_001 - 399 - 1 - 2, 0.5)
    assert [fit.drift(1), fit.diffusion(0)] == pytest.approx([-1, 1], abs=0.15)


def test_a_summary_of_version_1_is_fitted_and_goes_on():
    """It holds 10,000 samples of dx = -x dt + dW, half a day apart, up to noon on 2033-09-08."""
    summary = driftgp.load(KEPT / "summary-1.driftgp")
    fit = driftgp.fit(summary, scheme="euler", kernel=driftgp.Matern(2.5, 2, 3), diffusion=1.0)
    assert [fit.drift(1), fit.drift.std(1)] == pytest.approx([-0.795885, 0.047208], abs=1e-3)
    later = np.array(["2033-09-09T00", "2033-09-09T12"], "M8[h]")
    fit = driftgp.fit(summary.extend([0.1, -999], later))
    assert (fit.report.increments, fit.step, fit.time_unit) == (10_000, pytest.approx(0.5), "day")
    assert [fit.drift(1), fit.diffusion(0)] == pytest.approx([-1, 1], abs=0.15)


def test_a_summary_of_version_1_keeps_its_lag_beside_a_new_one():
    rest = MODELS["ou"].simulate(20_000, 0.5)
    old, new = driftgp.load(KEPT / "summary-1.driftgp"), driftgp.summarize(rest, 0.5)
    for both in (old + new, new + old):
        assert (both.lag, both.samples) == (1, 30_000)
        assert driftgp.fit(both).report.increments == 29_998


@pytest.mark.parametrize("name", ["kolmogorov", "summary"])
def test_a_pickle_of_version_1_loads_as_its_file_does(name):
    path = KEPT / f"{name}-1.driftgp"
    loaded = driftgp.load(path)
    unpickled = object.__new__(type(loaded))
    unpickled.__setstate__(stored_header(path))
    assert pickle.dumps(unpickled) == pickle.dumps(loaded)


def rewritten(path, folder, change=lambda header: None, members=()):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(folder / "changed", "w") as new:
        header = json.loads(old.read("driftgp.json"))
        change(header)
        contents = {name: old.read(name) for name in old.namelist()}
        for name, content in (
            contents | {"driftgp.json": json.dumps(header)} | dict(members)
        ).items():
            new.writestr(name, content)
    return folder / "changed"


def test_newer_files_and_pickles_are_refused(saved, tmp_path, monkeypatch):
    newer = rewritten(saved, tmp_path, lambda header: header.update(version=3, state=None))
    with pytest.raises(InputError, match=r"version 3.*upgrade"):
        driftgp.load(newer)
    with monkeypatch.context() as future:
        future.setattr(driftgp._results.storage, "VERSION", 3)
        pickled = pickle.dumps(driftgp.load(saved))
    with pytest.raises(InputError, match="version 3"):
        pickle.loads(pickled)


def test_foreign_files_are_refused(tmp_path):
    np.savez(tmp_path / "arrays.npz", x=X)
    (tmp_path / "text").write_text("1,2")
    (tmp_path / "pickled").write_bytes(pickle.dumps(driftgp.Summary(1)))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="not a saved driftgp"):
            driftgp.load(path)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.data())
def test_damage_is_refused_or_harmless(saved, data):
    content, damaged = bytearray(saved.read_bytes()), saved.with_name("damaged")
    at = data.draw(st.integers(0, len(content) - 1))
    damaged.write_bytes(content[:at])
    with pytest.raises(InputError, match="truncated"):
        driftgp.load(damaged)

    content[at] ^= 1 << data.draw(st.integers(0, 7))
    damaged.write_bytes(content)
    with contextlib.suppress(InputError):
        assert answers(driftgp.load(damaged)) == answers(driftgp.load(saved))


def test_inconsistent_content_is_refused(saved, tmp_path):
    for change in (
        lambda header: header["state"].pop("lag"),
        lambda header: header["state"].update(scheme=3),
        lambda header: header["state"]["drift"].update(mean=[1.0]),
        lambda header: header.update(kind="Path"),
        lambda header: header.update(version=0),
        lambda header: header["state"].update(time_unit=3),
        lambda header: header["state"].update(missing="x"),
        lambda header: header["state"].update(notes="a note"),
        lambda header: header["state"].update(notes=[1]),
    ):
        with pytest.raises(InputError, match="damaged"):
            driftgp.load(rewritten(saved, tmp_path, change))


@pytest.mark.parametrize(
    "change",
    [
        lambda ends: ends.pop(),
        lambda ends: ends[0].update(stamp=1.0),
        lambda ends: ends[0].update(time="noon"),
        lambda ends: ends[1].update(coarse_step=[]),
    ],
)
def test_inconsistent_ends_of_a_summary_are_refused(tmp_path, change):
    driftgp.summarize(SERIES[:100]).save(tmp_path / "summary")
    path = rewritten(tmp_path / "summary", tmp_path, lambda header: change(header["state"]["ends"]))
    with pytest.raises(InputError, match="damaged"):
        driftgp.load(path)


def test_loading_runs_no_code(saved, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    array = io.BytesIO()
    np.save(array, np.array([Trap()]))
    with pytest.raises(InputError, match="damaged"):
        driftgp.load(rewritten(saved, tmp_path, members={"0.npy": array.getvalue()}))
    assert not (tmp_path / "ran").exists()


def test_a_failed_save_leaves_the_old_file(saved, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("no space left")

    fit, path = driftgp.load(saved), tmp_path / "fit"
    path.write_text("old")
    with pytest.raises(FileNotFoundError, match="absent"):
        fit.save(tmp_path / "absent" / "fit")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        fit.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_saving_keeps_links_and_permissions(saved, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    driftgp.load(saved).save(link)
    assert target.read_bytes() == saved.read_bytes()
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
