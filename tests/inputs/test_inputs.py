"""What fit accepts as x, dt and t, and what it refuses."""

import datetime
import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import InputError, Matern, ModelWarning
from models import MODELS, random_times

X = MODELS["ou"].simulate(2000, 0.25)
COUNTS = np.round(X * 25 + 100)  # exact in every type from uint8 on
XS = np.linspace(-1, 1, 5)
HOURS = pd.date_range("2024-03-01", periods=len(X), freq="h")
FIXED = {"scheme": "euler", "kernel": Matern(2.5, 100.0, 100.0), "diffusion": 25.0}


def assert_same(fit, expected, rtol=0.0):
    assert fit.report.increments == expected.report.increments
    xs = np.linspace(*expected.support, 7)
    np.testing.assert_allclose(fit.drift(xs), expected.drift(xs), rtol=rtol)
    np.testing.assert_allclose(fit.diffusion(xs), expected.diffusion(xs), rtol=rtol)


def with_gap(x):
    return np.where(np.arange(len(x)) == 700, np.nan, x)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    dtype=st.sampled_from(["u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g", "O"]),
    order=st.sampled_from("<>"),
    stride=st.sampled_from([1, -1, 3, -2]),
    masked=st.booleans(),
    model=st.sampled_from([{}, FIXED]),
)
def test_any_type_and_layout_equals_plain_doubles(dtype, order, stride, masked, model):
    x = np.zeros(len(X) * abs(stride), np.dtype(dtype).newbyteorder(order))
    x = (np.ma.array(x, mask=False) if masked else x)[::stride]
    x[:] = COUNTS
    if masked:
        x[700] = np.ma.masked
    x.flags.writeable = False
    plain = with_gap(COUNTS) if masked else COUNTS
    assert_same(driftgp.fit(x, 0.25, **model), driftgp.fit(plain, 0.25, **model))


def packed_field(x):
    records = np.zeros(len(x), [("flag", "u1"), ("x", "f8")])
    records["x"] = x
    return records["x"]


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        memoryview,
        packed_field,
        pd.Series,
        lambda x: [x],
        lambda x: [None if np.isnan(value) else value for value in x],
        lambda x: pd.Series(x).astype("Float64"),
        lambda x: pd.Series(x).astype("Int32"),
        lambda x: pd.Series(x).astype("Float64").astype(object),
    ],
)
def test_containers_equal_an_array(convert):
    x = with_gap(COUNTS)
    assert_same(driftgp.fit(convert(x), 0.25), driftgp.fit(x, 0.25))


@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
def test_mapped_strided_and_masked_samples_are_not_copied(tmp_path, dtype):
    np.save(tmp_path / "x.npy", np.tile(COUNTS, 500).astype(dtype))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    for x in (mapped, mapped[::-2], np.ma.masked_less(mapped, 60, copy=False)):
        tracemalloc.start()
        samples = driftgp.summarize(x, 0.25).samples
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert samples == len(x)
        assert peak < len(x) / 10


@pytest.mark.parametrize(
    ("x", "arguments", "cause"),
    [
        ([], {}, "short|empty"),
        (X[:3], {}, "too short"),
        (np.ones(100), {}, "constant"),
        (np.append(X, np.inf), {}, r"x\[2000\] is infinite"),
        (X + 0j, {}, "complex"),
        (X > 0, {}, "booleans"),
        (HOURS, {}, "dates"),
        (X.reshape(2, -1), {}, r"list\(x\).*fit_many"),
        (X[:, None], {}, "ravel"),
        (1.0, {}, "single value"),
        (None, {}, "single value"),
        ("data.csv", {}, "driftgp.read"),
        (iter(X), {}, "iterator"),
        ([1.0, None, "2"], {}, r"x\[2\] is '2'"),
        ([1.0, [2.0, 3.0]], {}, "mixes numbers and sequences"),
        (pd.DataFrame({"volts": X}), {}, "volts"),
        ([X, X + 0j], {}, "recording 1: .*complex"),
        ([X, X], {"dt": [0.1]}, "2 recordings, but dt has 1"),
        (X, {"dt": None}, "step is missing"),
        (X, {"dt": 0}, "positive"),
        (X, {"dt": np.nan}, "positive"),
        (X, {"dt": "0.1"}, "real number"),
        (X, {"dt": np.complex128(1)}, "real number"),
        (X, {"diffusion": np.complex128(1)}, "real number"),
        (X, {"dt": True}, "real number"),
        (X, {"dt": np.arange(2000)}, "t="),
        (X, {"t": np.arange(2000)}, "not both"),
        (X, {"dt": None, "t": np.arange(5)}, "5 times"),
        (X, {"dt": None, "t": X}, "not in order"),
        (X, {"scheme": "milstein"}, "'kolmogorov', 'euler', 'ito15', not 'milstein'"),
        (X, {"scheme": "euler", "method": "ukf"}, "ukf|method"),
        (X, {"kernel": 2.5}, "Matern"),
        (X, {"kernel": Matern(nu=2)}, "nu"),
        (X, {"kernel": Matern(sigma="big")}, "sigma"),
        (X, {"diffusion": "linear"}, "a number or one of 'constant', 'function'"),
        (X, {"outliers": False}, "'drop', 'keep'"),
        (X, {"lag": 1.5}, "lag"),
        (X, {"lag": 2**40}, "lag"),
        (X, {"threads": 0}, "threads"),
        (X, {"progress": "bar"}, "progress"),
        (X, {"time_unit": 1}, "time_unit"),
    ],
)
def test_bad_input_is_refused_with_its_cause(x, arguments, cause):
    with pytest.raises(InputError, match=cause):
        driftgp.fit(x, **{"dt": 0.25} | arguments)


def test_a_dated_series_carries_its_times():
    series, expected = pd.Series(X, HOURS), driftgp.fit(X, 1.0)
    for dated in (series, series[::-1], series.tz_localize("UTC").tz_convert("Europe/Oslo")):
        assert_same(driftgp.fit(dated), expected)
    assert_same(driftgp.fit(series.drop(HOURS[700])), driftgp.fit(with_gap(X), 1.0))
    assert_same(driftgp.fit(series, time_unit="min"), driftgp.fit(X, 60.0))
    assert_same(driftgp.fit(X, datetime.timedelta(hours=1)), expected)

    assert_same(driftgp.fit(pd.Series(X, pd.date_range("2020", periods=len(X)).date)), expected)

    printed = str(driftgp.fit(series[::-1]))
    assert "time unit: hour" in printed
    assert "newest first" in printed


def test_dt_overrules_the_step_of_an_index_but_not_its_order():
    assert_same(driftgp.fit(pd.Series(X, HOURS)[::-1], 0.25), driftgp.fit(X, 0.25))


def test_recordings_share_one_time_unit():
    slow = pd.Series(X[::24], HOURS[::24])
    fit = driftgp.fit([pd.Series(X, HOURS), slow])
    assert fit.time_unit == "hour"
    assert_same(fit, driftgp.fit([X, X[::24]], [1.0, 24.0]))


def test_what_read_returns_is_accepted_everywhere(tmp_path):
    pd.Series(X, HOURS, name="x").to_csv(tmp_path / "hourly.csv", index_label="time")
    pd.Series(X[::2], HOURS[::2], name="x").to_csv(tmp_path / "slower.csv", index_label="time")
    hourly, slower = (driftgp.read(tmp_path / name) for name in ("hourly.csv", "slower.csv"))
    expected = driftgp.fit(hourly.x, 1.0)
    assert_same(driftgp.fit(hourly), expected)
    assert_same(driftgp.fit_many([hourly, slower])[0], expected)
    assert_same(driftgp.fit(driftgp.summarize(hourly)), expected)
    assert_same(driftgp.fit(hourly, time_unit="minute"), driftgp.fit(hourly.x, 60.0))
    assert driftgp.fit_windows(hourly, window=1000).table()["time"][0] == HOURS[500]
    with pytest.raises(InputError, match="step 1, but the chunk has 2"):
        driftgp.summarize(hourly).extend(slower)


def test_short_recordings_keep_their_exact_times():
    t = random_times(2000)
    x = MODELS["ou"].simulate_at(t)
    fit = driftgp.fit(list(x.reshape(-1, 5)), t=list(t.reshape(-1, 5)))
    assert fit.report.increments == 1600
    assert fit.step == pytest.approx(np.diff(t.reshape(-1, 5)).mean())


def test_a_fit_warns_once_at_the_callers_line():
    with pytest.warns(ModelWarning, match="wild") as caught:
        fit = driftgp.fit(np.append(X, -999), 0.25)
    assert [warning.filename for warning in caught] == [__file__]
    assert str(caught[0].message) == "\n".join(fit.report.warnings)


def test_curves_keep_the_shape_of_their_points():
    drift, grid = driftgp.fit(X, 0.25).drift, np.array([[1, 0, -1], [2, 1, 0]]).T
    assert isinstance(drift(1), float)
    np.testing.assert_array_equal(drift(grid), [[drift(x) for x in row] for row in grid])
    assert drift.std(grid).shape == drift.interval(grid)[1].shape == (3, 2)
    assert drift.derivative([]).shape == (0,)
    assert drift.sample(grid, 4).shape == (4, 3, 2)
    np.testing.assert_array_equal(drift.sample(XS, 2, seed=1), drift.sample(XS, 2, seed=1))
    assert (drift.sample(XS, 2) != drift.sample(XS, 2)).all()
    for bad in (lambda: drift(1j), lambda: drift.sample(XS, -1), lambda: drift.sample(XS, 1, -1)):
        with pytest.raises(InputError):
            bad()


def test_a_fit_shows_itself_as_text_html_and_a_frame():
    fit = driftgp.fit(X + 1e6, 0.25, time_unit="<b>$")
    rows = [line.split() for line in str(fit).splitlines()[4:9]]
    shown = np.array([row[:2] for row in rows], float)
    np.testing.assert_allclose(shown[:, 0] - 1e6, np.percentile(X, [5, 25, 50, 75, 95]), atol=0.03)
    np.testing.assert_allclose(shown[:, 1], fit.drift(shown[:, 0]), atol=0.01)
    assert "&lt;b&gt;$" in fit._repr_html_()

    frame = fit.to_frame(XS + 1e6, level=0.5)
    np.testing.assert_array_equal(frame["diffusion_low"], fit.diffusion.interval(frame.x, 0.5)[0])


def test_importing_loads_no_optional_package():
    check = "import sys, driftgp; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert not {"pandas", "matplotlib", "dask", "scipy", "tqdm", "pyarrow"} & set(loaded)


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype("f2"),
        lambda x: x.astype(">f2"),
        lambda x: x.astype(">f4"),
        lambda x: np.ma.array(x.astype("f4"), mask=np.zeros(len(x), bool)),
        lambda x: pd.Series(x).astype("f2"),
        lambda x: pd.Series(x).astype("Float32"),
        lambda x: pd.Series(x).astype("float32[pyarrow]"),
        lambda x: pd.Series(x).astype("Sparse[float32]"),
        lambda x: np.array(list(x.astype("f4")), object),
    ],
)
@pytest.mark.parametrize("code", [101.3, -99_999.9])
def test_a_missing_code_is_found_however_it_was_rounded(convert, code):
    t = np.arange(len(X)) + 5 * (np.arange(len(X)) > 300)  # with a gap, for which x is copied
    with np.errstate(over="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        x = convert(np.nan_to_num(with_gap(COUNTS), nan=code))
    expected = driftgp.fit(with_gap(COUNTS), 1.0)
    for fit in (
        driftgp.fit(x, 1.0, missing=code),
        driftgp.fit_many([x], 1.0, missing=code)[0],
        driftgp.fit_windows(x, 1.0, len(x), missing=code)[0],
        driftgp.fit(driftgp.Summary(1.0, missing=code).extend(x)),
    ):
        assert fit.report.increments == expected.report.increments
        assert (
            fit.diagnose(x, 1.0).increments == expected.diagnose(with_gap(COUNTS), 1.0).increments
        )
    assert driftgp.fit(x, t=t, missing=code).report.increments == expected.report.increments - 1


@pytest.mark.parametrize("order", [1, -1])
def test_recordings_with_and_without_a_unit_are_not_mixed_silently(order):
    recordings, steps = [pd.Series(X, HOURS), X][::order], [None, 1.0][::order]
    with pytest.raises(InputError, match=r"by the hour.*names no unit"):
        driftgp.fit(recordings, steps)
    assert_same(driftgp.fit(recordings, steps, time_unit="hour"), driftgp.fit([X, X], 1.0))


def test_a_fit_simulates_at_a_duration_in_its_own_unit():
    fit, step = driftgp.fit(X, t=HOURS), np.timedelta64(30, "m")
    np.testing.assert_array_equal(fit.simulate(9, step, seed=0), fit.simulate(9, 0.5, seed=0))
    with pytest.raises(InputError, match="no time unit"):
        driftgp.fit(X, 1).simulate(9, step)


def test_windows_of_a_file_are_timed_in_the_unit_asked_for(tmp_path):
    np.savetxt(tmp_path / "a", np.c_[np.arange(len(X)), X], delimiter=",", header="time (ms),x")
    windows = driftgp.fit_windows(driftgp.read(tmp_path / "a"), window=len(X), time_unit="s")
    assert windows.table()["time"].tolist() == [1.0]


def test_a_wall_is_given_and_printed():
    walled, free = (
        driftgp.fit(np.abs(MODELS["ou"].simulate(20_000, 0.05)), 0.05),
        driftgp.fit(X, 0.25),
    )
    assert (walled.walls, free.walls) == ((pytest.approx(0, abs=0.01), None), (None, None))
    assert "x is bounded below at x = " in str(walled)
    assert "wall" not in str(free)
