"""What a field answers, and how it is pooled, saved, drawn and run as a command."""

import csv
import json
import pickle

import dask.array
import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot

import driftgp
from driftgp.reference import field as reference
from field_models import path, scores, truth

POINTS = [[0.1, 0.2], [-1, 0.5]]


@pytest.fixture(scope="module")
def swirl():
    return path("swirl", 50_000, 0.05, 5)


@pytest.fixture(scope="module")
def field(swirl):
    return driftgp.fit_field(swirl, 0.05)


@pytest.fixture(scope="module")
def long():
    return path("swirl", 420_000, 0.01, 6)


@pytest.fixture(autouse=True)
def _no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def test_equilibria_have_their_places_and_kinds(field):
    rest = np.sqrt(1 - 1.125 / 3)
    left, saddle, right = field.equilibria()
    assert [(z.kind, z.stable) for z in (left, saddle)] == [("focus", True), ("saddle", False)]
    for zero, x in ((left, -rest), (saddle, 0), (right, rest)):
        assert (abs(zero.x - [x, 0.75 * x]) < 4 * zero.std).all()
        assert zero.std.max() < 0.05
        slope = [[3 - 9 * x * x, -1.5], [1.5, -2]]
        expected = sorted(np.linalg.eigvals(slope), key=lambda z: (-z.real, -z.imag))
        np.testing.assert_allclose(zero.eigenvalues, expected, atol=0.3)


def test_with_inertia_an_equilibrium_is_one_of_the_whole_flow():
    (centre,) = driftgp.fit_field(path("vdp", 50_000, 0.2, 11), 0.2, order=2).equilibria()
    assert not centre.stable
    assert centre.eigenvalues.sum() == pytest.approx(2, abs=0.15)
    assert centre.eigenvalues.prod() == pytest.approx(1, abs=0.15)


def test_the_formula_is_that_of_the_system(swirl):
    formula = driftgp.fit_field(swirl * [10, 1] + [0, 2], 0.05).formula(0.999)
    laws = (
        {"1": 30, "x": 3, "y": -15, "x^3": -0.03},
        {"1": 4, "x": 0.15, "y": -2},
        {"1": 100},
        {"1": 0.36, "x^2": 0.0036},
    )
    for found, law in zip((*formula.drift, *formula.variance), laws, strict=True):
        assert found.accepted
        assert found.coefficients == pytest.approx(law, rel=0.1)
        assert all(low < law[name] < high for name, _, (low, high) in found.terms)


def test_no_formula_is_given_where_none_fits():
    formula = driftgp.fit_field(path("toggle", 50_000, 0.1, 11), 0.1).formula()
    assert [each.accepted for each in (*formula.drift, *formula.variance)] == [0, 0, 1, 1]
    assert "no sum of terms" in repr(formula)


def test_a_simulation_has_the_moments_of_the_data(field, swirl):
    paths = field.simulate(3000, 0.2, seed=1, paths=4)
    np.testing.assert_allclose(np.cov(paths.reshape(-1, 2).T), np.cov(swirl.T), rtol=0.1)
    steps = np.diff(paths, axis=1).var((0, 1))
    np.testing.assert_allclose(steps, np.diff(swirl[::4], axis=0).var(0), rtol=0.06)
    assert np.array_equal(paths, field.simulate(3000, 0.2, seed=1, paths=4, threads=1))
    far = field.simulate(200, 0.05, [3, -3], seed=0)
    assert far[0].tolist() == [3, -3]
    assert abs(far[-1]).max() < 2.5


def kinds(diagnosis):
    return {finding.kind for finding in diagnosis.findings}


def test_the_diagnosis_tells_faults_apart(field, swirl):
    assert field.diagnose(path("swirl", 20_000, 0.05, 7), 0.05).ok
    assert "range" in kinds(field.diagnose(swirl + 3, 0.05))
    assert "misfit" in kinds(field.diagnose(swirl[::-1], 0.05))
    louder = np.concatenate([swirl[:25_000], 1.4 * swirl[25_000:]])
    assert "change" in kinds(field.diagnose(louder, 0.05))
    spiked = swirl.copy()
    spiked[::150, 0] += 1.5
    assert "jumps" in kinds(field.diagnose(spiked, 0.05))
    blurred = path("swirl", 50_000, 0.05, 11, exposure=1.0)
    assert "autocorrelation" in kinds(field.diagnose(blurred, 0.05))
    assert driftgp.fit_field(blurred, 0.05).diagnose(blurred, 0.05).ok
    assert len(field.diagnose(swirl, 0.05).plot()) == 4


def test_the_diagnosis_passes_inertia_and_noise():
    x = path("duffing", 50_000, 0.05, 11, noise=0.01)
    assert driftgp.fit_field(x, 0.05, order=2).diagnose(x, 0.05).ok


def pooled_moments(summary):
    """The count of the pooled windows, and the sums of their entries and of their squares."""
    cells = summary._native.state()["ladder"][0]["moments"].reshape(-1, 45)
    count, mean, diagonal = cells[:, :1], cells[:, 1:9], np.equal(*np.triu_indices(8))
    return [
        count.sum(),
        *(count * mean).sum(0),
        *(count * mean**2 + cells[:, 9:][:, diagonal]).sum(0),
    ]


@settings(max_examples=6, deadline=None, derandomize=True, database=None)
@given(cuts=st.lists(st.integers(0, 280_000), max_size=4), stream=st.booleans())
def test_every_window_is_pooled_once_however_the_track_is_cut(long, cuts, stream):
    x = long.copy()
    x[1000::7001, 1] = np.nan
    summary = driftgp.FieldSummary(0.01, 2, lag=1)
    for chunk in np.split(x, sorted(cuts)):
        if stream:
            summary.extend(chunk)
        else:
            summary = summary.concat(driftgp.summarize_field(chunk, 0.01, lag=1))
    windows = np.diff(reference.windows(x, 4), axis=1, prepend=0).reshape(-1, 8)
    expected = [len(windows), *windows.sum(0), *(windows**2).sum(0)]
    np.testing.assert_allclose(pooled_moments(summary), expected, rtol=1e-8, atol=1e-7)
    assert summary.samples == len(x)


def test_streams_sums_and_dask_fit_as_well_as_the_array(long):
    noisy = long + 0.1 * np.random.default_rng(0).normal(size=long.shape)
    whole = driftgp.fit_field(noisy, 0.01)
    pooled = driftgp.fit_field(driftgp.summarize_field(noisy, 0.01))
    assert np.array_equal(pooled.drift(POINTS), whole.drift(POINTS))
    stream = driftgp.FieldSummary(0.01, 2)
    for chunk in np.split(noisy, 60):
        stream.extend(chunk)
    halves = sum(driftgp.summarize_field(half, 0.01) for half in np.split(noisy, 2))
    for x in (stream, halves, dask.array.from_array(noisy, chunks=(140_000, 1))):
        field = driftgp.fit_field(x, 0.01)
        assert field.lag == whole.lag > 1
        assert field.report.increments == pytest.approx(whole.report.increments, abs=8)
        assert scores(field, *truth("swirl"))[0] < 1.3 * scores(whole, *truth("swirl"))[0]


def test_a_summary_refuses_what_does_not_fit_and_stays_as_it_was(swirl):
    summary = driftgp.summarize_field(swirl, 0.05)
    before = pickle.dumps(summary)
    for act, cause in (
        (lambda: summary.extend(swirl[:, 0]), "has 2 variables"),
        (lambda: summary.extend(swirl * np.inf), "inf"),
        (lambda: summary + driftgp.FieldSummary(0.1, 2), "differ in dt"),
        (lambda: driftgp.fit_field(summary, order=2), "another order"),
    ):
        with pytest.raises(driftgp.InputError, match=cause):
            act()
    assert pickle.dumps(summary) == before


def test_fields_and_summaries_are_saved_whole(field, long, tmp_path):
    field.save(tmp_path / "field")
    for again in (driftgp.load(tmp_path / "field"), pickle.loads(pickle.dumps(field))):
        assert np.array_equal(again.drift.interval(POINTS), field.drift.interval(POINTS))
        assert (repr(again), repr(again.formula())) == (repr(field), repr(field.formula()))
    summary = driftgp.summarize_field(long[:200_000], 0.01, lag=2)
    summary.save(tmp_path / "summary")
    both = [each.extend(long[200_000:]) for each in (summary, driftgp.load(tmp_path / "summary"))]
    assert np.array_equal(*(driftgp.fit_field(each).drift(POINTS) for each in both))


@pytest.mark.parametrize("part", ["drift", "log_variance", "support", "drift_terms", "names"])
def test_a_damaged_field_is_refused(field, part):
    header = {"version": 2, "kind": "FieldFit", "state": field._native.state() | field._parts()[1]}
    header["state"][part] = header["state"][part][:1]
    with pytest.raises(ValueError, match=r"does not agree|each column"):
        object.__new__(driftgp.FieldFit).__setstate__(header)


def test_a_frame_gives_its_names_and_dates_and_they_stay_text(swirl):
    dates = pd.date_range("2020", periods=5000, freq="h")
    frame = pd.DataFrame(swirl[:5000], dates, ["$a$", "<b>"]).drop(dates[100:110])
    field = driftgp.fit_field(frame, time_unit="day")
    assert (field.names, field.step) == (("$a$", "<b>"), pytest.approx(1 / 24))
    assert field.report.increments == 5000 - 10 - 6
    assert "&lt;b&gt;" in field._repr_html_()
    assert not field.plot()[0].xaxis.label.get_parse_math()
    assert driftgp.fit_field(frame, inputs="$a$").names == ("<b>", "$a$")


def test_pictures_cover_every_axis_and_fade_away_from_the_data(field):
    flow, diffusion = field.plot()
    assert sum(len(line.get_xdata()) for line in flow.lines) == 3  # the equilibria
    opacity = diffusion.images[0].get_array()[..., 3]
    assert opacity[36, 36] == 1
    assert opacity[0, -1] < 0.1
    three = driftgp.fit_field(path("lorenz", 50_000, 0.02, 11)[:5000], 0.02)
    assert [panel.get_ylabel() for panel in three.plot()] == ["y", "y", "z", "z"]
    assert "x = 5" in three.plot(plane=("y", 2), at={"x": 5})[0].get_title()


def test_the_command_gives_pythons_answer(swirl, tmp_path, command_line):
    file, out, saved = (tmp_path / name for name in ("xy.csv", "out.csv", "saved"))
    np.savetxt(file, swirl[:5000], "%.17g", ",", header="=x,wind", comments="")
    options = "-c", "=x", "--input", "wind", "--dt", 0.05
    status, printed, _ = command_line(
        ["field", file, *options, "--json", "--out", out, "--save", saved]
    )
    expected = driftgp.fit_field(swirl[:5000, 0], 0.05, inputs=swirl[:5000, 1])
    assert status == 0
    assert json.loads(printed)["table"]["drift_=x"] == expected.table()["drift_x"].tolist()
    assert np.array_equal(driftgp.load(saved).drift(POINTS), expected.drift(POINTS))
    assert next(csv.reader(out.read_text().splitlines()))[:2] == ["'=x", "wind"]
    status, _, error = command_line(["field", file, "-c", 1, "-c", 2, "--dt", 0.05, "--lag", 100])
    assert (status, "too little data" in error) == (1, True)


lenient = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")


@lenient
def test_fish_are_drawn_back_and_are_quieter_at_the_rim(real_data):
    field = driftgp.fit_field(driftgp.read(real_data / "fish_polarisation.csv", [1, 2], dt=0.12))
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    rim = 0.9 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert ((field.drift(rim) * rim).sum(1) < 0).all()
    assert field.diffusion(rim).mean() < 0.9 * field.diffusion([0, 0]).mean()


@lenient
def test_cells_speed_up_on_entering_the_bridge(real_data):
    cells = list(np.loadtxt(real_data / "cell_hopping_x.txt"))
    rightward, leftward = driftgp.fit_field(cells, 1 / 6, order=2).drift([[-8, 50], [8, -50]])
    assert rightward > 0 > leftward


@lenient
def test_alanine_keeps_its_basins(real_data):
    angles = np.column_stack(
        [np.loadtxt(real_data / f"alanine/5.{name}") for name in ("phi", "psi")]
    )
    field = driftgp.fit_field(angles.reshape(-1, 20, 2), 1.0, period=360)

    def shares(x):
        basin = 2 * ((x[..., 0] + 110) % 360 < 110) + ((x[..., 1] + 120) % 360 < 150)
        return np.bincount(basin.ravel()) / basin.size

    ratios = shares(field.simulate(300, 1.0, seed=0, paths=10)) / shares(angles)
    assert abs(np.log(ratios[:3])).max() < np.log(1.5)  # The last holds under a tenth of the data.
