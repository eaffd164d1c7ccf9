"""save, load and pickle."""

import contextlib
import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
import zlib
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


def parts_of(path):
    """The version, the header and the arrays of a file, read without driftgp."""
    first, body = path.read_bytes().split(b"\n", 1)
    name, version, checksum = first.split()
    assert (name, int(checksum)) == (b"driftgp", zlib.crc32(body))
    header, arrays = body.split(b"\n", 1)
    return int(version), json.loads(header), arrays


def sealed(body, version=3):
    return b"driftgp %d %d\n" % (version, zlib.crc32(body)) + body


def rewritten(path, folder, change):
    _, header, arrays = parts_of(path)
    change(header)
    (folder / "changed").write_bytes(sealed(json.dumps(header).encode() + b"\n" + arrays))
    return folder / "changed"


def test_the_file_is_laid_out_as_documented(saved):
    _, header, arrays = parts_of(saved)
    fit, state = driftgp.load(saved), header["state"]
    first, count = state["bins"]["$array"]
    assert np.frombuffer(arrays, "<f8", count, 8 * first).tobytes() == fit.bins.tobytes()
    assert (header["kind"], state["longest_step"]) == ("Fit", "Infinity")
    assert state["log_likelihood"] == fit.log_likelihood


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*-3.driftgp")), ids=lambda path: path.stem)
def test_a_file_of_version_3_is_written_again_as_it_was(kept, tmp_path):
    """If this fails, raise the version. The kept files are never written again."""
    driftgp.load(kept).save(tmp_path / "again")
    assert parts_of(tmp_path / "again") == parts_of(kept)


def test_the_arrays_of_a_summary_are_documented():
    page = (KEPT.parents[1] / "docs" / "saved-files.md").read_text(encoding="utf-8")
    names = parts_of(KEPT / "long-forced-summary-3.driftgp")[1]["state"]["arrays"]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_fits_of_version_3_give_the_answers_that_they_gave():
    fit, field = (driftgp.load(KEPT / f"{name}-3.driftgp") for name in ("kolmogorov", "field"))
    curves = [fit.drift(1), fit.drift.std(1), fit.diffusion(1), *field.drift([1, -1])]
    assert curves == pytest.approx([-0.94589199, 0.39207594, 1.03519087, -0.93306049, 1.16583316])
    assert (fit.time_unit, fit.missing, field.names) == ("day", -999, ("x", "y"))
    assert [warning.code for warning in fit.report.warnings] == ["wild_values"]


def test_summaries_of_version_3_are_fitted():
    """They are of dx = -x dt + dW. Two were under a force, and the field has two variables."""
    for name in ("summary", "forced-summary", "long-forced-summary"):
        fit = driftgp.fit(driftgp.load(KEPT / f"{name}-3.driftgp"))
        assert [fit.drift(1), fit.diffusion(0)] == pytest.approx([-1, 1], abs=0.15)
    field = driftgp.fit_field(driftgp.load(KEPT / "field-summary-3.driftgp"))
    assert field.drift([1, -1]) == pytest.approx([-1, 1], abs=0.3)


def test_any_path_and_any_note_are_kept(tmp_path):
    summary = driftgp.summarize(X[:100], 0.25, time_unit="ms")
    summary._notes = ('"Δt"\n\0 🧪', "\udcff.csv")
    summary.save(tmp_path / "größe 測定")
    loaded = driftgp.load(tmp_path / "größe 測定")
    assert (loaded.time_unit, loaded._notes) == (summary.time_unit, (summary._notes[0], "?.csv"))


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8", "m8[ms]", "M8[ns]"])
def test_the_stamps_of_a_summary_are_kept_exactly(round_trip, dtype):
    t = (np.arange(200) * 3 + (2**60 + 1 if dtype[0] in "iM" else 7)).astype(dtype)
    restored = round_trip(driftgp.summarize(X[:200], t=t))
    assert [(end.stamp.dtype, end.stamp[0]) for end in restored._ends] == [
        (t.dtype, t[0]),
        (t.dtype, t[-1]),
    ]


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


@pytest.mark.parametrize("name", ["kolmogorov-1", "summary-1", "kolmogorov-2", "summary-2"])
def test_an_old_pickle_loads_as_its_file_does(name):
    path = KEPT / f"{name}.driftgp"
    loaded = driftgp.load(path)
    unpickled = object.__new__(type(loaded))
    with np.load(path) as archive:
        header = json.loads(
            archive["driftgp.json"],
            object_hook=lambda entry: archive[entry["$array"]] if "$array" in entry else entry,
        )
    unpickled.__setstate__(header)
    assert pickle.dumps(unpickled) == pickle.dumps(loaded)


def test_a_pickle_that_the_first_release_wrote_loads():
    """It has 150 and 400 samples of dx = -x dt + dW, twelve hours apart from 2020."""
    old = pickle.loads((KEPT / "results-1.pickle").read_bytes())
    expected = pytest.approx([-0.04673722788853957, 0.00788201814319759])
    assert [old["fit"].drift(1), old["curve"].std(1)] == expected
    later = pd.Series([0.1], pd.to_datetime(["2020-07-19"]))
    fit = driftgp.fit(old["summary"].extend(later))
    assert (fit.report.increments, fit.step, fit.time_unit) == (400, pytest.approx(12), "hour")


def test_newer_files_and_pickles_are_refused(saved, tmp_path):
    (tmp_path / "newer").write_bytes(sealed(b"anything", version=4))
    with pytest.raises(InputError, match=r"version 4.*upgrade"):
        driftgp.load(tmp_path / "newer")
    with pytest.raises(InputError, match="pickle has format version 4"):
        pickle.loads(pickle.dumps(driftgp.load(saved)).replace(b"driftgp 3", b"driftgp 4"))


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
    whole = data.draw(st.sampled_from([saved, KEPT / "ito15-1.driftgp"]))
    content, damaged = bytearray(whole.read_bytes()), saved.with_name("damaged")
    at = data.draw(st.integers(0, len(content) - 1))
    damaged.write_bytes(content[:at])
    with pytest.raises(InputError, match="truncated"):
        driftgp.load(damaged)

    content[at] ^= 1 << data.draw(st.integers(0, 7))
    damaged.write_bytes(content)
    with contextlib.suppress(InputError):
        assert answers(driftgp.load(damaged)) == answers(driftgp.load(whole))


def test_inconsistent_content_is_refused(saved, tmp_path):
    for change in (
        lambda header: header["state"].pop("lag"),
        lambda header: header["state"].update(scheme=3),
        lambda header: header["state"].update(lag=2**32 + 1),
        lambda header: header["state"].update(step=-1),
        lambda header: header["state"]["drift"].update(mean={"$array": [0, 1]}),
        lambda header: header["state"].update(bins={"$array": [0, 8]}),
        lambda header: header.update(kind="Path"),
        lambda header: header.update(kind="Summary"),
        lambda header: header["labels"].update(time_unit=3),
        lambda header: header["labels"].update(missing="x"),
        lambda header: header["labels"].update(notes="a note"),
        lambda header: header["labels"].update(notes=[1]),
    ):
        with pytest.raises(InputError, match="damaged"):
            driftgp.load(rewritten(saved, tmp_path, change))


@pytest.mark.parametrize(
    "change",
    [
        lambda ends: ends.pop(),
        lambda ends: ends[0].update(type="O"),
        lambda ends: ends[0].update(time="noon"),
        lambda ends: ends[1].update(coarse_step=[]),
    ],
)
def test_inconsistent_ends_of_a_summary_are_refused(tmp_path, change):
    driftgp.summarize(SERIES[:100]).save(tmp_path / "summary")
    path = rewritten(
        tmp_path / "summary", tmp_path, lambda header: change(header["labels"]["ends"])
    )
    with pytest.raises(InputError, match="damaged"):
        driftgp.load(path)


def test_sums_under_a_force_that_hold_no_increment_are_refused(tmp_path):
    x = np.tile(SERIES, 1 + 20_000 // len(SERIES))
    driftgp.summarize(x, 0.01, force=np.cos(np.arange(len(x)))).save(tmp_path / "summary")
    _, header, arrays = parts_of(tmp_path / "summary")
    numbers, places = np.frombuffer(arrays, "<f8").copy(), header["state"]["arrays"]

    def array(name):
        first, count = places[name]["$array"]
        return numbers[first : first + count]

    # A table is its lag and its octave, then nine sums for every fourth bin.
    array("force_moves").reshape(-1, 2 + 9 * int(array("force_bins")[2]) // 4)[:, 2:] = 0
    array("head_x")[:] = array("tail_x")[:] = np.nan
    (tmp_path / "empty").write_bytes(
        sealed(json.dumps(header).encode() + b"\n" + numbers.tobytes())
    )
    with pytest.raises(InputError, match="damaged"):
        driftgp.fit(driftgp.load(tmp_path / "empty"))


def test_a_small_file_cannot_fill_the_memory_or_the_stack(saved, tmp_path):
    everything = len(parts_of(saved)[2]) // 8
    for place in ([0, 2**61], [2**64 - 1, 2], [everything, 1], [0, everything]):
        lie = {"knots": {"$array": place}}
        path = rewritten(saved, tmp_path, lambda it, lie=lie: it["state"]["drift"].update(lie))
        with pytest.raises(InputError, match="does not fit"):
            driftgp.load(path)
    path.write_bytes(sealed(b'{"kind":' + b"[" * 300_000 + b"]" * 300_000 + b"}\n"))
    with pytest.raises(InputError, match="damaged"):
        driftgp.load(path)


def test_loading_an_old_file_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    array = io.BytesIO()
    np.save(array, np.array([Trap()]))
    with (
        zipfile.ZipFile(KEPT / "ito15-1.driftgp") as old,
        zipfile.ZipFile(tmp_path / "trap", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, array.getvalue() if name == "0.npy" else old.read(name))
    with pytest.raises(InputError, match="damaged"):
        driftgp.load(tmp_path / "trap")
    assert not (tmp_path / "ran").exists()


def test_a_failed_save_leaves_the_old_file(saved, tmp_path):
    resource = pytest.importorskip("resource")
    fit, path = driftgp.load(saved), tmp_path / "fit"
    path.write_text("old")
    with pytest.raises(FileNotFoundError, match="absent"):
        fit.save(tmp_path / "absent" / "fit")
    with pytest.raises(IsADirectoryError):
        fit.save(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large.*fit"):
            fit.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    path.chmod(0o444)
    with pytest.raises(PermissionError):
        fit.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout")
def test_saving_to_standard_output_adds_to_it(saved, tmp_path):
    (tmp_path / "log").write_bytes(b"before")
    program = f"import driftgp; driftgp.load({str(saved)!r}).save('/dev/stdout')"
    with (tmp_path / "log").open("ab") as log:
        subprocess.run([sys.executable, "-c", program], stdout=log, check=True)
    assert (tmp_path / "log").read_bytes() == b"before" + saved.read_bytes()


def test_saving_keeps_links_and_permissions(saved, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    driftgp.load(saved).save(link)
    assert target.read_bytes() == saved.read_bytes()
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
