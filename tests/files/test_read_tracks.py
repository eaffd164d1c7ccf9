"""Many recordings in one table, against the list of arrays that the table was made from."""

import io

import numpy as np
import pandas as pd
import polars
import pytest
import scipy.io

import driftgp
from driftgp import InputError, ModelWarning
from driftgp.files import _lines
from models import MODELS

DT = 0.05
TRACKS = [MODELS["ou"].simulate(30 + k, DT, seed=k).round(4) for k in range(24)]
LONG = pd.concat(
    pd.DataFrame({"particle": 3 * k, "frame": 5 * k + np.arange(len(x)), "x": x})
    for k, x in enumerate(TRACKS)
).reset_index(drop=True)
TIMED = LONG.assign(t=LONG.frame * DT).drop(columns="frame")
WIDE = np.array([x[:30] for x in TRACKS])


def as_text(frame, **options):
    return io.StringIO(frame.to_csv(**{"index": False} | options))


def assert_tracks(recording, expected=TRACKS, dt=DT):
    assert recording.dt == pytest.approx(dt)
    assert len(recording.tracks) == len(expected)
    for found, x in zip(recording, expected, strict=True):
        np.testing.assert_array_equal(found.x, x)


@pytest.mark.parametrize("source", [as_text, pd.DataFrame, polars.from_pandas])
@pytest.mark.parametrize(
    "rows", [LONG, LONG.sort_values("frame"), LONG.sample(frac=1, random_state=0), LONG[::-1]]
)
def test_rows_in_any_order(rows, source):
    recording = driftgp.read(source(rows), dt=DT)
    assert_tracks(recording)
    assert (recording.name, recording.tracks.tolist()) == ("x", list(range(0, 72, 3)))


def test_a_table_is_fitted_and_diagnosed_as_the_list_is():
    recording = driftgp.read(TIMED.sample(frac=1, random_state=0))
    whole, listed = driftgp.fit(recording), driftgp.fit(TRACKS, DT)
    xs = np.linspace(-1, 1, 5)
    assert whole.report.increments == listed.report.increments
    for fit in (whole, driftgp.fit(driftgp.summarize(recording))):
        np.testing.assert_allclose(fit.drift(xs), listed.drift(xs), atol=0.02)
        np.testing.assert_allclose(fit.diffusion(xs), listed.diffusion(xs), rtol=2e-3)
    assert str(listed.diagnose(recording)) == str(listed.diagnose(TRACKS, DT))
    with pytest.raises(InputError, match="the table holds 24"):
        driftgp.fit_windows(recording, window=100)


def test_a_diagnosis_tells_the_recordings_apart():
    paths = [MODELS["ou"].simulate(3000, DT, seed=k) for k in range(4)]
    paths[2][1500:] *= 2
    recording = driftgp.read(pd.DataFrame(np.transpose(paths)), track="columns", dt=DT)
    fit = driftgp.fit(paths[0], DT)
    assert "change" in [finding.kind for finding in fit.diagnose(recording).findings]
    assert str(fit.diagnose(recording)) == str(fit.diagnose(paths, DT))
    assert [each.report.increments for each in driftgp.fit_many(recording, lag=1)] == [2999] * 4


@pytest.mark.parametrize("block", [200, 1 << 20])
def test_labels_of_text_and_of_many_digits(block, monkeypatch):
    monkeypatch.setattr(_lines, "BLOCK_BYTES", block)
    for labels in ("cell " + LONG.particle.astype(str), 2**60 + LONG.particle):
        recording = driftgp.read(as_text(LONG.assign(particle=labels)), dt=DT)
        assert_tracks(recording)
        assert recording.tracks[1] == str(labels[30])
        assert_tracks(driftgp.read(LONG.assign(particle=labels), dt=DT))


def test_trackpy_keeps_its_frames_in_the_index_too():
    table = LONG.assign(y=-LONG.x, mass=9.5).set_index("frame", drop=False)
    recording = driftgp.read(table, ["x", "y"], rate=20)
    assert_tracks(recording, [np.column_stack([x, -x]) for x in TRACKS])
    assert_tracks(driftgp.read(table.drop(columns="frame"), "x", rate=20))


def test_trackmate_has_four_headings_and_spots_without_a_track():
    heading = (
        "LABEL,ID,TRACK_ID,POSITION_X,POSITION_T,FRAME\nLabel,Spot ID,Track ID,X,T,Frame\n"
        "Label,Spot ID,Track ID,X,T,Frame\n,,,(micron),(sec),\n"
    )
    spots = LONG.sample(frac=1, random_state=0).itertuples()
    rows = "".join(f"ID{k},{k},{track},{x},{f * DT:.2f},{f}\n" for k, track, f, x in spots)
    recording = driftgp.read(io.StringIO(f"{heading}{rows}ID0,0,,7.5,0.1,2\n"), "POSITION_X")
    assert_tracks(recording)
    assert recording.time_unit == "second"
    assert "no recording: 1." in " ".join(recording.notes)


@pytest.mark.parametrize("options", [{}, {"time": "frame"}])
@pytest.mark.parametrize("columns", [["frame", "x"], ["frame", "x", "particle"]])
def test_skipped_frames_are_gaps(columns, options):
    x = MODELS["ou"].simulate(500, DT)
    kept = np.random.default_rng(0).random(500) > 0.35
    kept[[0, -1]] = True
    table = pd.DataFrame({"frame": np.arange(500), "x": x, "particle": 0})[kept][columns]
    recording = driftgp.read(table, "x", dt=DT, **options)
    np.testing.assert_array_equal(recording.x, np.where(kept, x, np.nan))
    assert (recording.dt, recording.tracks) == (DT, None)


def test_a_step_is_that_of_one_frame():
    assert_tracks(driftgp.read(LONG.assign(frame=5 * LONG.frame), dt=DT), dt=5 * DT)
    assert driftgp.read(LONG).time_unit == "frame"
    with pytest.raises(InputError, match="frames have no length in seconds"):
        driftgp.read(LONG, time_unit="s")
    for times in (TIMED.t, 50 * LONG.frame):
        with pytest.raises(InputError, match="does not count frames"):
            driftgp.read(TIMED.assign(t=times), time="t", dt=DT)


@pytest.mark.parametrize("kind", ["random", "two rates"])
def test_uneven_times_are_kept(kind):
    rng = np.random.default_rng(0)
    steps = [
        rng.uniform(0.01, 0.1, len(x)) if kind == "random" else np.full(len(x), 1.0 + k % 2)
        for k, x in enumerate(TRACKS)
    ]
    recording = driftgp.read(TIMED.assign(t=np.concatenate([*map(np.cumsum, steps)])))
    for found, x, step in zip(recording, TRACKS, steps, strict=True):
        np.testing.assert_array_equal(found.x, x)
        np.testing.assert_allclose(np.diff(found.t), step[1:], rtol=1e-9)
    assert np.all(np.diff(recording.t) > 0)


def test_tracks_share_a_rounded_clock_or_a_calendar():
    assert_tracks(driftgp.read(TIMED.assign(t=(LONG.frame / 25.6).round(3))), dt=1 / 25.6)
    months = (np.datetime64("2000-01") + LONG.frame.to_numpy()).astype("M8[s]")
    assert_tracks(driftgp.read(TIMED.assign(t=months)), dt=1 / 12)


def test_two_columns_name_a_track_and_one_alone_is_refused():
    table = LONG.assign(movie=LONG.particle // 36, particle=LONG.particle % 36)
    table["frame"] = table.groupby(["movie", "particle"]).cumcount()
    with pytest.raises(InputError, match=r"repeat a time of their recording.*`track=`"):
        driftgp.read(table, "x", dt=DT)
    assert_tracks(driftgp.read(table, "x", track=["movie", "particle"], dt=DT))


def test_two_values_at_one_time_are_a_gap_and_a_repeated_row_is_harmless():
    assert_tracks(driftgp.read(pd.concat([LONG, LONG[5:7]]), dt=DT))
    with pytest.warns(ModelWarning, match="two values"):
        first, *_ = driftgp.read(pd.concat([LONG, LONG[5:6].assign(x=9)]), dt=DT)
    assert np.flatnonzero(np.isnan(first.x)).tolist() == [5]


@pytest.mark.parametrize("dt", [None, DT])
@pytest.mark.parametrize("name", ["site", "sensor_id", "what"])
@pytest.mark.parametrize("interleaved", [False, True])
def test_several_series_are_never_read_as_one(name, dt, interleaved):
    table = TIMED.assign(t=DT * TIMED.groupby("particle").cumcount())
    table = table.assign(**{name: "no. " + table.pop("particle").astype(str)})[["t", name, "x"]]
    table = table.sort_values("t", kind="stable") if interleaved else table
    with pytest.raises(InputError, match="`track=`"):
        driftgp.read(as_text(table), dt=dt)
    assert_tracks(driftgp.read(as_text(table), track=name, dt=dt))


def test_labels_without_times_and_times_without_labels():
    untimed = LONG.drop(columns="frame")
    assert_tracks(driftgp.read(untimed, dt=DT))
    with pytest.raises(InputError, match=r"column 1 \(id\) tells apart"):
        driftgp.read(untimed.rename(columns={"particle": "id"}), "x", dt=DT)
    np.testing.assert_array_equal(driftgp.read(untimed, "x", track="none", dt=DT).x, LONG.x)
    restarting = pd.DataFrame({"t": DT * LONG.groupby("particle").cumcount(), "x": LONG.x})
    assert_tracks(driftgp.read(restarting))
    assert_tracks(driftgp.read(restarting, dt=2), dt=2)


@pytest.mark.parametrize(
    "other", [{"trial": range(30)}, {"id": range(30)}, {"site": ["a"] + ["b"] * 29}]
)
def test_labels_that_part_nothing_leave_one_recording(other):
    recording = driftgp.read(pd.DataFrame({**other, "x": TRACKS[0]}), "x", dt=DT)
    np.testing.assert_array_equal(recording.x, TRACKS[0])


@pytest.mark.parametrize("matrix", [WIDE, WIDE[:, :12], WIDE[:3]])
@pytest.mark.parametrize("side", ["rows", "columns"])
@pytest.mark.parametrize("ending", ["txt", "npy"])
def test_a_recording_to_a_row_or_a_column(tmp_path, matrix, side, ending):
    path = tmp_path / f"a.{ending}"
    (np.save if ending == "npy" else np.savetxt)(path, matrix if side == "rows" else matrix.T)
    for track in (side, "any"):
        assert_tracks(driftgp.read(path, track=track, dt=DT), matrix)


def test_rows_of_any_length_with_a_heading_and_names():
    lines = [",".join([f"cell{k}", *map(str, x)]) for k, x in enumerate(TRACKS)]
    assert_tracks(driftgp.read(io.StringIO("\n".join(["Tracks", *lines])), track="rows", dt=DT))
    numbered = as_text(pd.DataFrame(WIDE), index=True)
    assert_tracks(driftgp.read(numbered, track="rows", dt=DT), WIDE)


def test_columns_beside_their_times():
    table = pd.DataFrame(WIDE.T).add_prefix("bead ").assign(time=DT * np.arange(30))
    recording = driftgp.read(as_text(table), track="columns")
    assert_tracks(recording, WIDE)
    assert recording.tracks[2] == "bead 2"
    assert_tracks(driftgp.read(as_text(table, header=False), track="columns"), WIDE)


def test_cell_and_struct_arrays(tmp_path):
    def cells(items):
        array = np.empty(len(items), object)
        for k, item in enumerate(items):
            array[k] = item
        return array

    timed = [np.column_stack([DT * np.arange(len(x)), x]) for x in TRACKS]
    structs = np.rec.fromarrays(
        [cells([each[:, k] for each in timed]) for k in (0, 1)], names="t,x"
    )
    for variable, options in [
        (cells(TRACKS), {"dt": DT}),
        (cells(timed), {"column": 2, "time": 1}),
        (cells([each.T for each in timed]), {"column": "data[2]", "time": 1}),
        (structs, {}),
    ]:
        scipy.io.savemat(tmp_path / "a.mat", {"data": variable})
        assert_tracks(driftgp.read(tmp_path / "a.mat", **options))


def test_the_membrane_tracks(real_data):
    recording = driftgp.read(real_data / "membrane_tracks.txt", "xPos", rate=30)
    assert len(recording.tracks) == 7529
    assert np.nanmean(np.diff(recording.x) ** 2) * 30 / 2 == pytest.approx(4.34, rel=0.02)


@pytest.mark.parametrize("dt", [None, DT])
def test_rows_that_take_turns_are_told_from_a_rounded_clock(dt):
    stamps = np.arange(WIDE.size) // len(WIDE)
    with pytest.raises(InputError, match="take turns"):
        driftgp.read(pd.DataFrame({"t": stamps, "x": WIDE.T.ravel()}), dt=dt)
    x = MODELS["ou"].simulate(WIDE.size, DT)
    np.testing.assert_array_equal(driftgp.read(pd.DataFrame({"t": stamps, "x": x}), dt=dt).x, x)


def test_columns_that_only_look_like_tracks_or_values():
    counts = driftgp.read(pd.DataFrame({"time": range(6), "cell": [3, 4, 4, 5, 4, 3]}))
    assert (counts.x.tolist(), counts.tracks) == ([3, 4, 4, 5, 4, 3], None)
    assert_tracks(driftgp.read(LONG.assign(time=DT * LONG.frame), dt=DT))
    with pytest.raises(InputError, match="no columns"):
        driftgp.read(pd.DataFrame())


def test_a_code_for_gaps_is_still_a_label_and_a_frame():
    assert_tracks(driftgp.read(as_text(LONG), dt=DT, missing=3), TRACKS)


@pytest.mark.parametrize("order", ["particle", "frame"])
def test_tracks_run_past_midnight(order):
    moments = pd.Timestamp("2024-01-01 23:00") + pd.to_timedelta(LONG.frame, "min")
    table = LONG.assign(time=moments.dt.strftime("%H:%M:%S")).sort_values(order, kind="stable")
    assert_tracks(driftgp.read(as_text(table.drop(columns="frame"))), dt=1)


def test_shuffled_times_of_day_pass_no_midnight():
    table = LONG.assign(time=pd.to_timedelta(27 * LONG.groupby("particle").cumcount(), "min"))
    assert_tracks(driftgp.read(table.drop(columns="frame").sample(frac=1, random_state=0)), dt=27)


def test_labels_that_outgrow_a_float_are_never_merged():
    labels = np.where(LONG.particle, 2**60 + LONG.particle, 0)
    with pytest.raises(InputError, match="over 15 digits"):
        driftgp.read(LONG.assign(particle=labels), dt=DT)


@pytest.mark.parametrize(
    "source", [as_text, pd.DataFrame, lambda table: table.astype({"particle": object})]
)
def test_labels_that_start_late_still_part_the_tracks(source):
    untracked = pd.DataFrame({"particle": [None] * 6000, "x": 0.5})
    labelled = LONG.assign(particle="p" + LONG.particle.astype(str))[["particle", "x"]]
    assert_tracks(driftgp.read(source(pd.concat([untracked, labelled])), "x", dt=DT))
    assert driftgp.read(source(untracked), "x", dt=DT).tracks is None
    with pytest.raises(InputError, match="does not hold a label for each value"):
        driftgp.read(source(untracked), "x", track="particle", dt=DT)


def test_labels_that_are_one_number_stay_two():
    table = LONG.assign(particle="1." + (1 + LONG.particle // 3).astype(str))
    assert_tracks(driftgp.read(as_text(table), track="particle", dt=DT))


def test_narrow_integers_do_not_wrap_round(tmp_path):
    ages = LONG.groupby("particle").cumcount(ascending=False).to_numpy(np.uint8)
    labels = (3 * LONG.particle - 100).to_numpy(np.int8)
    np.savez(tmp_path / "a.npz", run=labels, age=ages, x=LONG.x, few=[1, 2])
    assert_tracks(driftgp.read(tmp_path / "a.npz", "x", age=True), dt=1)
    with pytest.raises(InputError, match="does not hold a label for each value"):
        driftgp.read(tmp_path / "a.npz", "x", track="few", dt=DT)
