"""Binary formats, written by the libraries that users write them with."""

import sys
import wave

import edfio
import h5py
import netCDF4
import nptdms
import numpy as np
import openpyxl
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse
from scipy.io import wavfile

import driftgp
from driftgp import InputError, ModelWarning
from driftgp._support import spool

X = np.sin(np.arange(50.0) ** 2)
T = np.arange(50) * 0.25
HOURS = pd.date_range("2023-10-28", periods=50, freq="h", tz="Europe/Berlin")


def test_npy_is_mapped_on_request_and_keeps_its_type(tmp_path):
    np.save(tmp_path / "a.npy", X.astype(np.float32))
    recording = driftgp.read(tmp_path / "a.npy", rate=4, missing=-999, copy=False)
    assert isinstance(recording.x, np.memmap)
    assert (recording.x.dtype, recording.dt, recording.time_unit) == (np.float32, 0.25, "second")


@pytest.mark.parametrize(
    "array", [np.column_stack([T, X]), np.array([T, X]), np.rec.fromarrays([T, X], names="t,x")]
)
def test_npy_tables(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    recording = driftgp.read(tmp_path / "a.npy", 2, time=1)
    np.testing.assert_array_equal(recording.x, X)
    assert recording.dt == 0.25


def test_a_missing_code_in_whole_numbers_leaves_the_file_alone(tmp_path):
    np.save(tmp_path / "a.npy", np.array([3, -1, 4], np.int16))
    np.testing.assert_array_equal(driftgp.read(tmp_path / "a.npy", missing=-1).x, [3, np.nan, 4])
    assert np.load(tmp_path / "a.npy").tolist() == [3, -1, 4]


def test_npz_with_a_step(tmp_path):
    np.savez(tmp_path / "a.npz", x=X, dt=0.25)
    recording = driftgp.read(tmp_path / "a.npz")
    assert (recording.name, recording.dt) == ("x", 0.25)
    assert "step: 0.25" in recording.notes[0]


def test_pickles_are_not_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.array([1, None]))
    with pytest.raises(InputError, match="pickle"):
        driftgp.read(tmp_path / "a.npz")


def test_matlab_structs(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"run": {"x": X, "who": "me"}, "t": T[:, None]})
    recording = driftgp.read(tmp_path / "a.mat")
    np.testing.assert_array_equal(recording.x, X)
    assert (recording.name, recording.dt) == ("run.x", 0.25)


def test_matlab_7_3(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["data"] = np.array([T, X])
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    np.testing.assert_array_equal(driftgp.read(tmp_path / "a.mat", "data[2]", time=1).x, X)


def test_wav_gives_its_rate_and_asks_for_a_channel(tmp_path):
    samples = (1000 * np.column_stack([X, -X])).astype(np.int16)
    wavfile.write(tmp_path / "a.WAV", 8000, samples)
    with pytest.raises(InputError, match="channel 2"):
        driftgp.read(tmp_path / "a.WAV")
    recording = driftgp.read(tmp_path / "a.WAV", 2, time_unit="ms")
    np.testing.assert_array_equal(recording.x, samples[:, 1])
    assert (recording.dt, recording.time_unit) == (0.125, "millisecond")


@pytest.mark.parametrize("stamps", [HOURS, [stamp.isoformat() for stamp in HOURS]])
def test_parquet_streams_with_nulls_and_zones(tmp_path, monkeypatch, stamps):
    monkeypatch.setattr(spool, "MEMORY_LIMIT", 200)
    counts = pd.array([*range(40), None, *range(41, 50)], "Int32")
    frame = pd.DataFrame({"when": stamps, "count": counts, "site": "a"})
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=16)
    recording = driftgp.read(tmp_path / "a.parquet")
    np.testing.assert_array_equal(recording.x, counts.to_numpy(float, na_value=np.nan))
    assert (recording.dt, recording.time_unit, type(recording.x)) == (1, "hour", np.memmap)


def test_a_workbook_with_a_title_and_two_sheets(tmp_path):
    book = openpyxl.Workbook()
    stamps = pd.date_range("2024", periods=50, freq="6h").to_pydatetime()
    for row in [["Gauge"], [], ["when", "level"], *zip(stamps, X, strict=True), ["Mean", 0.1]]:
        book.active.append(row)
    book.active["B10"] = "broken"
    book.create_sheet("notes").append(["nothing"])
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(ModelWarning, match="line 10"):
        assert "sheet 'Sheet'" in driftgp.read(tmp_path / "a.xlsx").notes[0]
    book.copy_worksheet(book.active)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="2  notes"):
        driftgp.read(tmp_path / "a.xlsx")
    with pytest.warns(ModelWarning, match="line 10"):
        recording = driftgp.read(tmp_path / "a.xlsx", sheet=1)
    np.testing.assert_allclose(recording.x, np.where(np.arange(50) == 6, np.nan, X), rtol=1e-14)
    assert (recording.dt, recording.time_unit, recording.bad_lines) == (6, "hour", (10,))


@pytest.mark.parametrize(
    "ending",
    ["npy", "npz", "mat", "wav", "parquet", "xlsx", "gz", "zip", "h5", "nc", "tdms", "edf"],
)
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04" + bytes(range(200))])
def test_a_damaged_file_is_refused_by_name(tmp_path, ending, content):
    (tmp_path / f"a.{ending}").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.{ending}: "):
        driftgp.read(tmp_path / f"a.{ending}")


@pytest.mark.parametrize(
    ("ending", "module"),
    [
        ("xlsx", "python_calamine"),
        ("hdf5", "h5py"),
        ("tdms", "nptdms"),
        ("edf", "edfio"),
        ("mat", "scipy.io.matlab"),
        ("wav", "scipy.io.wavfile"),
    ],
)
def test_a_missing_library_names_its_extra(tmp_path, monkeypatch, ending, module):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / f"a.{ending}").touch()
    with pytest.raises(InputError, match=rf"pip install 'driftgp\[{ending}\]'"):
        driftgp.read(tmp_path / f"a.{ending}")


@pytest.mark.parametrize("error", [ZeroDivisionError, OSError])
@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
def test_an_error_of_the_caller_is_not_blamed_on_the_file(tmp_path, write, error):
    def failing(share):
        raise error

    path = tmp_path / write.replace("to_", "a.")
    getattr(pd.DataFrame({"x": X}), write)(path, index=False)
    with pytest.raises(error):
        driftgp.read(path, progress=failing)


@pytest.mark.parametrize("limit", [200, 1 << 20])
def test_a_recording_does_not_change_with_its_source(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(spool, "MEMORY_LIMIT", limit)
    np.save(tmp_path / "a.npy", np.column_stack([T**2, X]))
    frame = pd.DataFrame({"t": T**2, "x": X})
    recordings = [driftgp.read(source, 2, time=1) for source in (tmp_path / "a.npy", frame)]
    np.save(tmp_path / "a.npy", np.zeros((50, 2)))
    frame.iloc[:, :] = 0.0
    for recording in recordings:
        np.testing.assert_array_equal([recording.t, recording.x], [T**2, X])


def test_wav_of_24_bits_has_its_stored_values(tmp_path):
    stored = np.rint(8e6 * X).astype("<i4")
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 3, 1000, 0, "NONE", ""))
        file.writeframes(stored.view(np.uint8).reshape(-1, 4)[:, :3].tobytes())
    np.testing.assert_array_equal(driftgp.read(tmp_path / "a.wav").x, stored)


@pytest.mark.parametrize(("unit", "dt"), [("D", 1), ("M", 1 / 12), ("Q", 1 / 4), ("h", 1)])
def test_periods_of_pandas_are_their_dates(tmp_path, unit, dt):
    frame = pd.DataFrame({"x": X}, pd.period_range("2020", periods=50, freq=unit))
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (tmp_path / "a.parquet", frame):
        recording = driftgp.read(source)
        assert recording.clock.stamps[0] == np.datetime64("2020-01-01")
        assert recording.dt == pytest.approx(dt)


def test_parquet_with_times_of_day_and_sparse_notes(tmp_path):
    stamps = HOURS.tz_convert("UTC")
    notes = [None] * 49 + ["checked"]
    columns = {"date": stamps.date, "time": stamps.time, "x": X, "note": notes}
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    recording = driftgp.read(tmp_path / "a.parquet")
    np.testing.assert_array_equal(recording.x, X)
    assert (recording.dt, recording.time_unit) == (1, "hour")
    pyarrow.parquet.write_table(pa.table([X, X], ["v", "v"]), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="several of its columns are named 'v'"):
        driftgp.read(tmp_path / "a.parquet", 1)


@pytest.mark.parametrize("make", [pd.DataFrame, polars.DataFrame, pa.table])
def test_text_in_a_frame_is_read_as_in_a_file(make):
    days = [f"{day:%d/%m/%Y}" for day in pd.date_range("2024", periods=50)]
    cells = [f"{x:.4f}".replace(".", ",") for x in X]
    recording = driftgp.read(make({"date": days, "x": ["n/a", *cells[1:]]}))
    np.testing.assert_allclose(recording.x, [np.nan, *X[1:]], atol=5e-5)
    assert (recording.dt, recording.time_unit) == (1, "day")
    with pytest.raises(InputError, match="'broken' in row 50"):
        driftgp.read(make({"date": days, "x": [*cells[1:], "broken"]}))


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return book


def test_times_of_day_in_a_workbook_run_past_midnight(tmp_path):
    book = workbook(tmp_path / "a.xlsx", [["time", "x"], *zip(0.5 + T / 6, X, strict=True)])
    for cell in book.active["A"][1:]:
        cell.number_format = "h:mm:ss"
    book.save(tmp_path / "a.xlsx")
    recording = driftgp.read(tmp_path / "a.xlsx")
    np.testing.assert_allclose(recording.x, X, rtol=1e-14)
    assert (recording.dt, recording.time_unit) == (1, "hour")


def test_numbers_in_a_workbook_are_never_ambiguous(tmp_path):
    workbook(tmp_path / "a.xlsx", [["price"], [101.221], [102], [101.141]])
    assert driftgp.read(tmp_path / "a.xlsx").x.tolist() == [101.221, 102, 101.141]


def test_a_step_inside_a_struct_and_what_matlab_alone_can_read(tmp_path):
    thing = scipy.io.matlab.MatlabObject(np.array([[(T,)]], [("data", object)]), "datetime")
    variables = {"run": {"dt": 0.2, "x": X}, "s": scipy.sparse.csc_matrix(X), "when": thing}
    scipy.io.savemat(tmp_path / "a.mat", variables)
    assert driftgp.read(tmp_path / "a.mat", "run.x").dt == 0.2
    with pytest.raises(InputError, match=r"\(s\) is a MATLAB sparse matrix, which cannot be read"):
        driftgp.read(tmp_path / "a.mat", "s")


def test_matlab_7_3_cells_and_objects(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["#refs#/a"], file["#refs#/b"] = X[None, :20], X[None, 20:]
        cells = np.array([[file["#refs#/a"].ref], [file["#refs#/b"].ref]], h5py.ref_dtype)
        file["runs"], file["when"] = cells, np.array([[0xDD000000, 2, 1, 1, 1, 1]], np.uint32)
        classes = {"#refs#/a": "double", "#refs#/b": "double", "runs": "cell", "when": "datetime"}
        for name, kind in classes.items():
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert [len(each.x) for each in driftgp.read(tmp_path / "a.mat", dt=1)] == [20, 30]
    with pytest.raises(InputError, match="is a MATLAB datetime"):
        driftgp.read(tmp_path / "a.mat", "runs", time="when")


def test_hdf5_with_a_step_on_a_group_or_times_with_a_unit(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["run/x"], file["run/who"] = X, "me"
        file["run"].attrs["dt"] = 0.25
    recording = driftgp.read(tmp_path / "a.h5")
    np.testing.assert_array_equal(recording.x, X)
    assert (recording.name, recording.dt) == ("run.x", 0.25)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["run/x"], file["run/time"] = X, T
        file["run/time"].attrs["units"] = "ms"
    assert driftgp.read(tmp_path / "a.h5", "x", time_unit="s").dt == 0.00025


@pytest.mark.parametrize(("dtype", "code"), [("f4", -999.9), ("f8", 1e20), ("i2", -9999)])
@pytest.mark.parametrize("name", ["_FillValue", "missing_value"])
def test_the_fill_value_of_hdf5_is_a_gap(tmp_path, name, dtype, code):
    stored = np.where(T == 1, code, 100 * X).astype(dtype)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"] = stored
        file["x"].attrs[name] = [code]
    found = driftgp.read(tmp_path / "a.h5", dt=1).x
    np.testing.assert_array_equal(found, np.where(T == 1, np.nan, stored))
    assert np.isnan(found).sum() == 1


@pytest.mark.parametrize("version", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_netcdf_is_unpacked_and_masked(tmp_path, version):
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format=version) as file:
        file.createDimension("valid", 50), file.createDimension("lat", 1)
        times = file.createVariable("valid", "f8", ["valid"])
        times.units, times[:] = "hours since 2020-01-01 00:00:00", T
        level = file.createVariable("level", "i2", ["valid", "lat"], fill_value=-9999)
        level.scale_factor = 0.001
        level[:] = np.ma.array(X, mask=T == 1)
    recording = driftgp.read(tmp_path / "a.nc")
    np.testing.assert_allclose(recording.x, np.where(T == 1, np.nan, X), atol=6e-4)
    assert (recording.dt, recording.time_unit) == (0.25, "hour")


def test_each_channel_of_tdms_and_edf_has_its_own_step(tmp_path):
    channels = {"fast": (X, 0.02), "slow": (X[:10], 0.1)}
    with nptdms.TdmsWriter(str(tmp_path / "a.tdms")) as file:
        file.write_segment(
            [
                nptdms.ChannelObject("g", k, x, {"wf_increment": dt})
                for k, (x, dt) in channels.items()
            ]
        )
    signals = [edfio.EdfSignal(x, 1 / dt, label=k) for k, (x, dt) in channels.items()]
    edfio.Edf(signals).write(tmp_path / "a.edf")
    for name in ("a.tdms", "a.edf"):
        for channel, (x, dt) in channels.items():
            recording = driftgp.read(tmp_path / name, channel)
            np.testing.assert_allclose(recording.x, x, atol=1e-4)
            assert (recording.dt, recording.time_unit) == (dt, "second")


@pytest.mark.parametrize(
    "content",
    [np.tile(X, 9).tobytes(), b"ABF2" + np.arange(999, dtype="i2").tobytes(), bytes(999)],
    ids=range(3),
)
def test_an_unknown_binary_file_is_refused_without_its_bytes(tmp_path, content):
    (tmp_path / "a.abf").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.abf: it is a binary file") as refusal:
        driftgp.read(tmp_path / "a.abf")
    assert str(refusal.value).isascii()


def test_parquet_keeps_an_index_of_evenly_spaced_frames(tmp_path):
    frame = pd.DataFrame({"x": X}, pd.RangeIndex(10, 260, 5, name="frame"))
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=16)
    recording = driftgp.read(tmp_path / "a.parquet", dt=0.1)
    np.testing.assert_array_equal(recording.x, X)
    assert recording.dt == 0.5


def test_months_of_numpy_are_times(tmp_path):
    np.savez(tmp_path / "a.npz", t=np.arange(50).astype("M8[M]"), x=X)
    assert driftgp.read(tmp_path / "a.npz").dt == pytest.approx(1 / 12)
