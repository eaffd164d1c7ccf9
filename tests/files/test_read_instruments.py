"""The files of simulation codes, loggers and oscilloscopes, as each of them writes a series."""

import io
import math

import numpy as np
import pandas as pd
import pytest

import driftgp
from driftgp import InputError
from models import MODELS

X = MODELS["ou"].simulate(120, 0.2).round(5)


def read(text, *args, **options):
    return driftgp.read(io.StringIO(text), *args, **options)


def lines(row, start=0, stop=120, first=None):
    ticks = enumerate(X[start:stop], start if first is None else first)
    return "".join(row.format(k=k, t=0.2 * k, x=x, y=-x) + "\n" for k, x in ticks)


def lvm(columns, row, segments=1):
    """With a header for each segment."""
    top = "LabVIEW Measurement|\nSeparator|Tab\nDecimal_Separator|.\n***End_of_Header***|\n"
    header = (
        "|\nChannels|2||\nSamples|120|120|\nTime|10:00:00.5|10:00:00.5|\nX_Dimension|Time|Time|\n"
        f"X0|0.0E+0|0.0E+0|\nDelta_X|0.200000|0.200000|\n***End_of_Header***|||\n{columns}|Comment\n"
    )
    size = 120 // segments
    parts = (header + lines(row, k, k + size) for k in range(0, 120, size))
    return (top + "".join(parts)).replace("|", "\t")


FIELDS, PLUMED_ROW = "#! FIELDS time d1 d2\n", " {t:f} {x} {y}"
XVG = (
    '# gmx\n@    xaxis  label "Time (ps)"\n@    yaxis  label "(nm)"\n@TYPE xy\n@ view 0.15, 0.15\n'
)
OPENMM = (
    '#"Progress (%)","Step","Time (ps)","Box Volume (nm^3)","Elapsed Time (s)","Time Remaining"\n'
)
FILES = {
    "plumed": (FIELDS + lines(PLUMED_ROW), "d1", "picosecond"),
    "restart at the last time": (
        FIELDS + lines(PLUMED_ROW, 0, 71) + FIELDS + lines(PLUMED_ROW, 70),
        "d1",
        "picosecond",
    ),
    "restart from a checkpoint": (
        FIELDS
        + lines(PLUMED_ROW, 0, 70)
        + lines(" {t:f} 9 9", 70, 80)
        + FIELDS
        + lines(PLUMED_ROW, 70),
        "d1",
        "picosecond",
    ),
    "xvg": (XVG + lines("{t:10.4f} {x:10.5f}") + "&\n", None, "picosecond"),
    "xvg legends": (
        XVG + '@ s0 legend "y"\n@ s1 legend "x"\n' + lines("{t:.4f}\t{y}\t{x}"),
        "x",
        "picosecond",
    ),
    "openmm": (OPENMM + lines("{k}.0%,{k}00,{t},{x},{k}.37,1:05"), None, "picosecond"),
    "lvm": (lvm("X_Value|left|right", "|{x}|{y}"), "left", "second"),
    "lvm with times": (lvm("X_Value|left|right", "{t:f}|{x}|{y}", 3), "left", "second"),
    "lvm with times for each": (
        lvm("X_Value|left|X_Value|right", "{k}|{y}|{t:f}|{x}").replace(".", ","),
        "right",
        "second",
    ),
    "keysight": ("x-axis,1,2\nsecond,Volt,Volt\n" + lines("{t:+.4E},{x:+E},{y:+E}"), "1", "second"),
    "rigol": (
        "X,CH1,Start,Increment,\nSequence,Volt,-1.2e+01,2.0e-01\n" + lines("{k},{x:e},"),
        None,
        "second",
    ),
    "tektronix": (
        "Model,MSO4104\nSample Interval,0.2\nRecord Length,120\n\nTIME,CH1\n" + lines("{t:e},{x}"),
        None,
        None,
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_names_times_and_units_come_from_the_file(name):
    text, column, unit = FILES[name]
    recording = read(text, column)
    np.testing.assert_array_equal(recording.x, X)
    assert (recording.dt, recording.time_unit, recording.tracks) == (0.2, unit, None)


def test_no_increment_joins_the_segments_of_a_log_without_times():
    x = read(lvm("X_Value|left|right", "|{x}|{y}", 3), "left").x
    np.testing.assert_array_equal(x[np.isfinite(x)], X)
    assert np.isfinite(np.diff(x)).sum() == 117


@pytest.mark.parametrize("first", [0, 1])
def test_a_restart_that_resets_the_times_begins_a_recording(first):
    text = FIELDS + lines(PLUMED_ROW, 0, 70) + FIELDS + lines(PLUMED_ROW, 70, first=first)
    assert [each.x.tolist() for each in read(text, "d1")] == [X[:70].tolist(), X[70:].tolist()]
    with pytest.raises(InputError, match="changed its FIELDS"):
        read(text + "#! FIELDS time d2 d1\n" + lines(PLUMED_ROW, first=200), "d1")


@pytest.mark.parametrize(
    ("low", "high", "period"),
    [("-pi", "pi", 2 * math.pi), ("0", "2*pi", 2 * math.pi), ("-4", "4.5", 8.5)],
)
def test_the_period_of_a_colvar_reaches_the_fit(low, high, period):
    text = f"{FIELDS}#! SET min_d2 {low}\n#! SET max_d2 {high}\n{lines(PLUMED_ROW)}"
    assert read(text, ["d1", "d2"]).periods == (None, period)
    recording = read(text, "d2")
    assert driftgp.summarize(recording).period == driftgp.fit(recording).period == period
    assert driftgp.summarize([recording, recording], period=50).period == 50


@pytest.mark.parametrize(
    "above", ["  1990 1999\n", "Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec\n"]
)
@pytest.mark.parametrize("order", [1, -1])
def test_years_by_months_are_one_series(above, order):
    x = np.append(X[:-2], [-99.99, -99.99])
    rows = [f" {1990 + k} " + " ".join(map(str, year)) for k, year in enumerate(x.reshape(10, 12))]
    recording = read(above + "\n".join(rows[::order]) + "\n  -99.99\n  an index\n")
    np.testing.assert_array_equal(recording.x, [*X[:-2], np.nan, np.nan])
    assert (recording.dt, recording.time_unit) == (pytest.approx(1 / 12), "year")
    assert read(above + "\n".join(rows), 2, time=1).x.tolist() == X[::12].tolist()


def test_a_column_of_zones_carries_a_gauge_through_the_end_of_summer_time():
    stamps = pd.date_range("2021-11-06 12:00", periods=120, freq="15min", tz="America/New_York")
    rows = (f"A\t01\t{at:%Y-%m-%d %H:%M\t%Z}\t{x}\n" for at, x in zip(stamps, X, strict=True))
    heading = "# gauge\nagency_cd\tsite_no\tdatetime\ttz_cd\t1_00060\n5s\t15s\t20d\t6s\t14n\n"
    recording = read(heading + "".join(rows), 5)
    np.testing.assert_array_equal(recording.x, X)
    assert (recording.dt, recording.time_unit) == (15, "minute")
    assert recording.clock.stamps[0] == np.datetime64("2021-11-06T16:00")
