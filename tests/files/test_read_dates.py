"""Dates, times of day and units of time in text."""

import numpy as np
import pytest

from driftgp import InputError, ModelWarning
from text_tables import DAYS, FORMS, X, read, table, with_line


def test_a_given_step_keeps_the_gaps_of_the_dates():
    recording = read(with_line(table(), 5, "# lost"), dt=0.5)
    np.testing.assert_array_equal(recording.x, np.where(np.arange(40) == 3, np.nan, X))
    assert (recording.dt, recording.time_unit) == (0.5, None)
    with pytest.warns(ModelWarning, match="out of order"):
        np.testing.assert_array_equal(read(with_line(table(), 5, f"2020-01-01,{X[3]}"), dt=1).x, X)


@pytest.mark.parametrize(
    ("stamp", "dt", "unit"),
    [
        (lambda k: f"01/{k % 12 + 1:02}/{1990 + k // 12}", 1 / 12, "year"),
        (lambda k: f"{k % 12 + 1}/1/{1990 + k // 12}", 1 / 12, "year"),
        (lambda k: f"{1990 + k // 4}Q{k % 4 + 1}", 1 / 4, "year"),
        (lambda k: f"{1990 + k // 12}{k % 12 + 1:02}", 1 / 12, "year"),
        (lambda k: f"{1 + k // 24:02}.02.2024 {k % 24}:00", 1, "hour"),
        (lambda k: f"{(20 + k) % 24}:15:00", 1, "hour"),
        (lambda k: f"202402{1 + k // 24:02}{k % 24:02}", 1, "hour"),
        (lambda k: f"20240229{k // 2:02}{k % 2 * 30:02}", 30, "minute"),
        (lambda k: f"2024022900{k // 6:02}{k % 6 * 10:02}", 10, "second"),
        (lambda k: 1_700_010_100 + 10 * k, 10, None),
        (lambda k: f"20240229T00{k:02}00", 1, "minute"),
        (lambda k: f"2024-02-29_00:{k:02}:00", 1, "minute"),
        (lambda k: f"{DAYS[k]:%a %d %b %Y}", 1, "day"),
        (lambda k: f"{DAYS[k]:%d%b%Y}", 1, "day"),
        (lambda k: f"{k % 12 + 1}/{1990 + k // 12}", 1 / 12, "year"),
        (lambda k: f"{DAYS[0].replace(month=k % 12 + 1):%b}-{67 + k // 12}", 1 / 12, "year"),
        (lambda k: f"{1990 + k // 12}M{k % 12 + 1:02}", 1 / 12, "year"),
        (lambda k: f"{k % 12 + 1}/15/{67 + k // 12}", 1 / 12, "year"),
        (lambda k: f"{k // 24:02}:{k % 24 * 2.5:04.1f}", 2.5, "second"),
        (lambda k: f"{k // 24} days {k % 24:02}:00:00", 1, "hour"),
        (lambda k: 45299 + k // 5 * 7 + k % 5, 1, "business day"),
    ],
)
def test_stamps_that_only_the_whole_column_explains(stamp, dt, unit):
    recording = read("date,x\n" + "".join(f"{stamp(k)},{x}\n" for k, x in enumerate(X)))
    np.testing.assert_array_equal(recording.x, X)
    assert (recording.dt, recording.time_unit) == (pytest.approx(dt), unit)


def test_a_date_with_an_absurd_part_costs_only_its_row():
    with pytest.warns(ModelWarning, match="want of a time: 1, the first at line 9"):
        recording = read(with_line(FORMS["date in parts"], 9, "2024,01,1e300,5"))
    np.testing.assert_array_equal(recording.x, np.where(np.arange(40) == 7, np.nan, X))


def test_headings_give_the_unit_and_the_direction_of_time():
    assert read(table("{k},{x}", "T,V\n")).dt == 1
    assert read(table("{k},{x}", "Time (ms),V\n")).time_unit == "millisecond"
    np.testing.assert_array_equal(read(table("{k},{x}", "Age_BP,d18O\n")).x, X[::-1])
    np.testing.assert_array_equal(read(table("{k},{x}", "age,d18O\n"), age=True).x, X[::-1])
    np.testing.assert_array_equal(read(table("{x}", ""), dt=10, age=True).x, X[::-1])


def test_times_are_converted_from_the_unit_of_their_heading():
    recording = read(table("{k},{x}", "Time (ms),V\n"), time_unit="s")
    assert (recording.dt, recording.time_unit) == (0.001, "second")
    assert read(table("{k}0,{x}", "Age (yr BP),V\n"), time_unit="kyr").dt == 0.01


def test_two_digit_years_newest_first():
    rows = [f"15.{k % 12 + 1:02}.{67 + k // 12},{x}\n" for k, x in enumerate(X)]
    recording = read("".join(rows[::-1]))
    np.testing.assert_array_equal(recording.x, X)
    assert recording.clock.stamps[0] == np.datetime64("1967-01-15")


def test_what_is_assumed_of_times_is_noted():
    assert "hours and minutes" in " ".join(read(table("00:{k:02},{x}")).notes)
    assert "taken in order" in " ".join(read(table("week {k},{x}"), dt=1).notes)


def test_offsets_carry_a_clock_through_the_end_of_summer_time():
    stamps = ["01:30+02:00", "02:00+02:00", "02:30+02:00", "02:00+01:00", "02:30+01:00"]
    recording = read("".join(f"2023-10-29 {stamp},{k}\n" for k, stamp in enumerate(stamps)))
    assert (recording.dt, recording.time_unit, len(recording.x)) == (30, "minute", 5)


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-02-29T13:05:09.25+05:30", "2024-02-29T07:35:09.25"),
        ("2024-02-29 13:05:09,123456789-0330", "2024-02-29T16:35:09.123456"),
        ("2024/2/29 1:05 PM", "2024-02-29T13:05"),
        ("2/29/24 12:05:09 am EST", "2024-02-29T05:05:09"),
        ("29.02.2024 13:05:09.5", "2024-02-29T13:05:09.5"),
        ("Thursday, 29 February 2024 23:59:60", "2024-03-01"),
        ("29FEB2024:13:05:09", "2024-02-29T13:05:09"),
        ("20240229T130509Z", "2024-02-29T13:05:09"),
        ("2024-Q3", "2024-07-01"),
    ],
)
def test_a_date_among_those_of_another_spelling(cell, moment):
    text = f"when;x\n2023-01-01;1\n2023-01-02;2\n2023-01-05;3\n{cell};4\n"
    recording = read(text, date_order="mdy" if "/24" in cell else None)
    assert recording.clock.stamps[-1] == np.datetime64(moment)


def test_a_day_that_does_not_exist_costs_its_row():
    with pytest.warns(ModelWarning, match="line 9"):
        recording = read(with_line(FORMS["day first"], 9, "31.02.2024,5"))
    np.testing.assert_array_equal(recording.x, np.where(np.arange(40) == 7, np.nan, X))


@pytest.mark.parametrize(
    ("heading", "seconds"),
    [
        *[("Time (fs)", 1e-15), ("time [psec]", 1e-12), ("t/ns", 1e-9), ("Time (μs)", 1e-6)],
        *[("Time (µs)", 1e-6), ("time_msec", 1e-3), ("TIME (MINS)", 60), ("Time (a)", 31557600)],
        *[("Age (ka BP)", 31557600e3), ("Time (Myr)", 31557600e6), ("time (Ma)", 31557600e6)],
    ],
)
def test_units_in_their_usual_spellings(heading, seconds):
    assert read(table("{k},{x}", f"{heading},V\n"), time_unit="s").dt == pytest.approx(
        seconds, abs=0, rel=1e-12
    )


@pytest.mark.parametrize("above", ["Time (tau),V\n", "Time,V\n(tau),(V)\n"])
def test_an_unknown_unit_is_kept_and_never_relabelled(above):
    assert read(table("{k},{x}", above)).time_unit == "tau"
    with pytest.raises(InputError, match="'tau' cannot be converted to 'second'"):
        read(table("{k},{x}", above), time_unit="s")


@pytest.mark.parametrize("code", [0, "3"])
def test_a_code_for_gaps_is_still_a_time(code):
    recording = read(with_line(table("{k},{x}", "t,x\n"), 2, f"0,{code}"), missing=code)
    np.testing.assert_array_equal(recording.x[1:], X[1:])
    assert np.isnan(recording.x[0])


@pytest.mark.parametrize("heading", ["time,date,x", "date,x,time"])
def test_a_time_of_day_completes_its_date_from_any_column(heading):
    row = heading.replace("time", "{day:%m}:{day:%d}").replace("date", "{day}").replace("x", "{x}")
    recording = read(table(row, f"{heading}\n"))
    assert recording.clock.stamps[-1] == np.datetime64("2024-02-09T02:09")


def test_milliseconds_that_look_like_dates_stay_milliseconds():
    recording = read(table("15{k:02}01,{x}", "Time (ms),x\n"))
    assert (recording.dt, recording.time_unit) == (100, "millisecond")
