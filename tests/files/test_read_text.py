"""Text as people save it, against the numbers that were written into it."""

import gzip
import io
import threading
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import InputError, ModelWarning
from driftgp._support import spool
from driftgp.files import _lines

X = np.round(1500 * np.sin(np.arange(40.0) ** 2), 2)
DAYS = (np.datetime64("2024-01-01") + np.arange(40)).tolist()


def read(text, *args, **options):
    return driftgp.read(io.BytesIO(text.encode()), *args, **options)


def table(row="{day},{x}", above="date,level\n", below="", end="\n"):
    return above + "".join(row.format(day=DAYS[k], k=k, x=x) + end for k, x in enumerate(X)) + below


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


def with_line(text, number, line):
    lines = text.split("\n")
    lines[number - 1] = line
    return "\n".join(lines)


FORMS = {
    "plain": table(),
    "byte order mark": "\ufeff" + table(),
    "windows": table(above="date,level\r\n", end="\r\n"),
    "old mac": table(above="date,level\r", end="\r"),
    "double spaced": table(end="\r\r\n"),
    "no last line end": table().rstrip(),
    "tabs": table("{day}\t{x}", "date\tlevel\n"),
    "bars": table("{day} | {x}", "date | level\n"),
    "aligned": table("  {day} {x:12}", "  date   level\n"),
    "commented heading": table("{day} {x:e}", "# made by hand\n# date level\n"),
    "quotes": table('"{day}","{x}"', '"date","level"\n'),
    "spaces after commas": table("{day}, {x} ,", "date, Level ,\n"),
    "text with commas": table('{day},"Köln, ""Dom""\nNord",{x}', "date,site,level\n"),
    "title": table(above="Gauge 7, river Rhine, 2024\n\ndate,level\n"),
    "details": table(above="Exported,2024-03-01\nRate,1000\n2024-03-01,12\ndate,level\n"),
    "units": table(above="date,level\n,mm\n"),
    "groups": table("{day},{x},a", "When,What,\ndate,level,site\n"),
    "total after labels": table("a,{day},{x}", "site,date,level\n", "Total,,123\n"),
    "total": table(below="Total,123\n,\n\n"),
    "code fence": "```csv\n" + table() + "```\n",
    "decimal comma": european(table("{day};{x}", "date;level\n")),
    "decimal comma and spaces": european(table("{day} {x}", "date level\n")),
    "quoted decimal comma": european(table('{day}."{x}"', "date.level\n")),
    "thousands": table('{day},"{x:,}"'),
    "european thousands": european(table("{day};{x:,}", "date;level\n")),
    "narrow spaces": table("{day};{x:_}", "date;level\n").replace("_", "\u202f"),
    "minus sign": table().replace(",-", ",−"),
    "day first": table("{day:%d.%m.%Y},{x}"),
    "month first": table("{day.month}/{day.day}/{day:%y} 6:30 PM,{x}"),
    "month names": table("{day:%d %b %Y},{x}"),
    "compact dates": table("{day:%Y%m%d},{x}"),
    "serial dates": table("453{k:02},{x}"),
    "date in parts": table("{day:%Y,%m,%d},{x}", "Year,Month,Day,level\n"),
    "index": table("{k},{day},{x}", ",date,level\n"),
    "zone": table("{day}T00:00:00.000+01:00,{x}"),
    "hour alone": table("{day}T06,{x}"),
    "spaced dates": table("{day:%d %m %Y} 00:00,{x}"),
    "unpadded time": table("{day:%d.%m.%Y} 0:0:7,{x}"),
    "end of the day": table("{day} 24:00,{x}"),
    "named zone": table("{day:%b %d %Y} 10:00:00.25 CET,{x}"),
    "quoted line break": table('{day},{x},"a\nb"', "date,level,note\n"),
    "date and time apart": table("{day} 12:00:00 {x}", "date time level\n"),
    "newest first": "date,level\n" + "\n".join(table(above="").splitlines()[::-1]),
}


@pytest.mark.parametrize("column", [None, "level"])
@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_table(form, column):
    recording = read(FORMS[form], column)
    np.testing.assert_array_equal(recording.x, X)
    assert (recording.dt, recording.time_unit, recording.bad_lines) == (1, "day", ())


@pytest.mark.parametrize("form", FORMS)
def test_a_given_step_keeps_order_and_leaves_out_totals(form):
    np.testing.assert_array_equal(read(FORMS[form], "level", dt=0.5).x, X)


@pytest.mark.parametrize("form", ["plain", "windows", "old mac", "text with commas", "day first"])
def test_blocks_and_temporary_files_change_nothing(form, monkeypatch):
    monkeypatch.setattr(_lines, "BLOCK_BYTES", 333)
    monkeypatch.setattr(spool, "MEMORY_LIMIT", 100)
    recording = read(FORMS[form])
    assert isinstance(recording.x, np.memmap)
    np.testing.assert_array_equal(recording.x, X)
    assert recording.dt == 1


@pytest.mark.parametrize("above", ["", "level\n", "level, mm\n", "# EMG, 1 kHz\n"])
@pytest.mark.parametrize("digits", [1, 2, 4])
def test_a_decimal_comma_in_one_column_is_one_number(above, digits):
    x = np.round(np.random.default_rng(0).normal(50, 9, 200), digits)
    recording = read(above + "".join(european(f"{value:.{digits}f}\n") for value in x), 1)
    np.testing.assert_array_equal(recording.x, x)


def test_whole_numbers_with_a_heading_or_a_counter_are_two_columns():
    assert read("a,b\n12,51\n11,47\n13,52\n", "b", dt=1).x.tolist() == [51, 47, 52]
    assert read("".join(f"{k},{k * 7 % 5}\n" for k in range(9)), 2, time=1).dt == 1


@pytest.mark.parametrize(
    ("text", "cause", "remedy", "first"),
    [
        ("12,51\n11,47\n13,52\n", "one number or two", {"decimal": ","}, 12.51),
        ("12,51\n11,47\n13,52\n", "one number or two", {"delimiter": ",", "column": 2}, 51),
        ("Level,mm\n" + "".join(f"5,{k}\n" for k in range(9)), "or two", {"decimal": ","}, 5),
        ("3,1\n5,4\n9,2\n11,9\n16,5\n17,7\n", "one number or two", {"decimal": ","}, 3.1),
        ("x\n1,234\n2,345\n1,876\n", "may be 1.234 or 1234", {"decimal": "."}, 1234),
        ("x\n1.204\n938\n1.010\n", "may be 1204 or 1.204", {"decimal": ","}, 1204),
        (
            "t;x\n1;1,5\n2;2.5\n3;7\n",
            "stands beside points",
            {"decimal": ",", "missing": "2.5"},
            1.5,
        ),
        pytest.param(
            "x\n" + "0\n" * 6000 + "1,225\n", "goes on with 1,225", {"decimal": ","}, 0, id="late"
        ),
        ("d,x\n01/02/2024,7\n01/03/2024,8\n", "2024-02-01 or 2024-01-02", {"date_order": "dmy"}, 7),
        ("a,b\n1.5,7\n2.5,8\n", r"1  a  1\.5  2\.5\n +2  b  7  8", {"column": "b"}, 7),
    ],
)
def test_what_is_ambiguous_is_refused_until_settled(text, cause, remedy, first):
    with pytest.raises(InputError, match=cause):
        read(text, dt=1)
    assert read(text, dt=1, **remedy).x[0] == first


@pytest.mark.parametrize("line", [2, 3, 20])
@pytest.mark.parametrize("cell", ["about 5", "#DIV/0!", "inf", "1,5", "1.2.3", '"7', "1e999"])
def test_a_damaged_line_is_a_reported_gap(line, cell):
    with pytest.warns(ModelWarning, match=f"Unreadable.* line {line}"):
        recording = read(with_line(table(), line, f"{DAYS[line - 2]},{cell}"))
    assert (recording.bad_lines, recording.rows) == ((line,), 40)
    assert f"line {line}" in recording.warnings[0]
    np.testing.assert_array_equal(recording.x[line - 41 :], X[line - 1 :])
    assert np.isfinite(recording.x).sum() == 39


def test_a_short_line_of_aligned_text_shifts_no_column():
    with pytest.warns(ModelWarning, match="line 5"):
        recording = read(with_line(table("{k} {x} 7", ""), 5, "4 7"), 2, time=1)
    np.testing.assert_array_equal(recording.x, np.where(np.arange(40) == 4, np.nan, X))


def test_a_given_step_keeps_the_gaps_of_the_dates():
    recording = read(with_line(table(), 5, "# lost"), dt=0.5)
    np.testing.assert_array_equal(recording.x, np.where(np.arange(40) == 3, np.nan, X))
    assert (recording.dt, recording.time_unit) == (0.5, None)
    with pytest.warns(ModelWarning, match="out of order"):
        np.testing.assert_array_equal(read(with_line(table(), 5, f"2020-01-01,{X[3]}"), dt=1).x, X)


@pytest.mark.parametrize("above", ["Gauge\n\n", 'Gauge\n""\n', "level\n-\n", "level\nmm\n\n"])
def test_titles_and_units_above_one_column_are_no_samples(above):
    np.testing.assert_array_equal(read(table("{x}", above)).x, X)


def test_samples_along_rows():
    np.testing.assert_array_equal(read(",".join(map(str, X))).x, X)
    recording = read(f"t {' '.join(map(str, range(40)))}\nlevel {' '.join(map(str, X))}\n")
    np.testing.assert_array_equal(recording.x, X)
    assert (recording.dt, recording.name) == (1, "level")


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


def test_spaces_between_thousands_in_one_column():
    np.testing.assert_array_equal(read(table("{x:_}", "level\n").replace("_", " "), 1).x, X)


def test_a_last_line_that_was_cut_off_is_no_sample():
    np.testing.assert_array_equal(read(table("10{k:02},{x}", "t,x\n", below="10")).x, X)


def test_a_column_that_starts_late_is_not_mistaken_for_its_times():
    recording = read("t,x\n" + "".join(f"{k},{'' if k < 6000 else 7}\n" for k in range(6010)))
    assert (recording.name, recording.dt, np.nansum(recording.x)) == ("x", 1, 70)


def test_one_whole_number_among_many_casts_doubt_on_points_unless_it_is_a_code():
    with pytest.raises(InputError, match=r"may be 1204 or 1\.204"):
        read(with_line("1.204\n" * 3000, 1234, "938"))
    assert read(with_line("1.204\n" * 3000, 1234, "-999")).x[0] == 1.204


def test_a_date_with_an_absurd_part_costs_only_its_row():
    with pytest.warns(ModelWarning, match="want of a time: 1, the first at line 9"):
        recording = read(with_line(FORMS["date in parts"], 9, "2024,01,1e300,5"))
    np.testing.assert_array_equal(recording.x, np.where(np.arange(40) == 7, np.nan, X))


def test_missing_values():
    text = "x\n1\nNA\n2\n\n3\n-999.0\n4\n<LOD\n5\n#N/A\n6\n\n"
    recording = read(text, missing=[-999, "<LOD"])
    assert recording.x[::2].tolist() == [1, 2, 3, 4, 5, 6]
    assert np.isnan(recording.x[1::2]).all()
    assert (recording.bad_lines, recording.dt, recording.rows) == ((), None, 11)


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
    ("text", "options", "cause"),
    [
        ("", {}, "empty"),
        ("date,level\n", {}, "no numbers"),
        (table(), {"column": "depth"}, "no column 'depth'"),
        (table(), {"column": 0}, "position from 1"),
        (table(), {"column": "date"}, "does not hold real numbers"),
        (table(), {"dt": 1, "time": 1}, "only one of"),
        (table(), {"rate": 0}, "positive"),
        (table(), {"time_unit": "fortnight"}, "fortnight"),
        (table("{k} {x}", ""), {"column": 2}, "choose the times"),
        (table("{day},{day},{x}", "a,b,c\n"), {}, "could hold the times"),
        (table("{day},{x},{x}", "date,v,v\n"), {"column": "v"}, "several columns are named"),
        (table("{day},A,{x}\n{day},B,1", "date,site,x\n"), {}, "several series"),
        (table("{x},{k}", "T,y\n"), {"column": "y"}, "choose the times"),
        (table("{day},{k},5"), {"column": 2}, "heading names 2 columns"),
        (table(below="\n# note\n2023-01-01,5\n"), {}, "not in order.* line 44 "),
        (table("week {k},{x}"), {}, r"column 1 \(date\) holds neither"),
        (with_line(FORMS["compact dates"], 9, "1e300,1"), {}, "not in order.* line 10 "),
        (with_line(FORMS["serial dates"], 9, "1e300,1"), {}, "not in order.* line 10 "),
        (table().replace(",-", ",<"), {}, "cannot be read"),
    ],
)
def test_refusals_name_the_cause(text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **options)


def test_compressed_and_decoded_text(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(table().encode()))
    shares = []
    np.testing.assert_array_equal(driftgp.read(tmp_path / "a.csv.gz", progress=shares.append).x, X)
    assert shares[-1] == 1
    np.testing.assert_array_equal(driftgp.read(io.StringIO(table())).x, X)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_byte_order_mark_is_honoured(encoding):
    content = ("\ufeff" * encoding.endswith("be") + table(above="date,Höhe\n")).encode(encoding)
    np.testing.assert_array_equal(driftgp.read(io.BytesIO(content), "Höhe").x, X)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-32"])
def test_other_wide_encodings_are_refused_until_they_are_named(encoding):
    content = table().encode(encoding)
    with pytest.raises(InputError, match="`encoding=`"):
        driftgp.read(io.BytesIO(content))
    np.testing.assert_array_equal(driftgp.read(io.BytesIO(content), encoding=encoding).x, X)


@pytest.mark.parametrize("row", ["{day};{x:_}", "{x:_}"])
def test_numbers_in_another_encoding_are_refused_until_it_is_named(row):
    content = table(row, "").replace("_", "\u00a0").encode("cp1252")
    with pytest.raises(InputError, match=r"not text in UTF-8.*`encoding=`"):
        driftgp.read(io.BytesIO(content))
    np.testing.assert_array_equal(driftgp.read(io.BytesIO(content), encoding="cp1252").x, X)


def test_other_bytes_in_prose_do_no_harm_and_in_a_name_are_explained():
    content = table(above="Measured in Köln\n\ndate,Höhe\n").encode("latin-1")
    np.testing.assert_array_equal(driftgp.read(io.BytesIO(content)).x, X)
    with pytest.raises(InputError, match=r"(?s)no column 'Höhe'.*`encoding=`"):
        driftgp.read(io.BytesIO(content), "Höhe")
    assert driftgp.read(io.BytesIO(content), "Höhe", encoding="latin-1").name == "Höhe"


@pytest.mark.parametrize("cell", [b"1\xa0234", b"\x9612", b"1\x00\x002"])
def test_a_byte_that_is_no_text_is_never_dropped_from_a_number(cell):
    content = with_line(table("{x}", ""), 9, "@").encode().replace(b"@", cell)
    with pytest.warns(ModelWarning, match="`encoding=`"):
        recording = driftgp.read(io.BytesIO(content))
    np.testing.assert_array_equal(recording.x, np.where(np.arange(40) == 8, np.nan, X))
    assert recording.bad_lines == (9,)


def test_a_mark_of_no_width_costs_no_first_sample():
    text = "\ufeff" + table("{x}", "")
    for recording in (read(text), read(text, encoding="utf-8"), driftgp.read(io.StringIO(text))):
        np.testing.assert_array_equal(recording.x, X)


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "utf-8"},
        {"encoding": 8},
        {"progress": "yes"},
        {"threads": 0},
        {"dt": "1"},
        {"rate": "1"},
        {"time_unit": 60},
        {"missing": object()},
        {"delimiter": 9},
    ],
)
def test_a_bad_argument_is_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        driftgp.read(io.StringIO(table()), **options)


def test_what_is_no_file_is_refused():
    with pytest.raises(InputError, match="a path, an open stream or a DataFrame"):
        driftgp.read(X)


@pytest.mark.parametrize("threads", [1, 3])
def test_reading_keeps_to_its_threads(threads, tmp_path, monkeypatch):
    monkeypatch.setattr(_lines, "BLOCK_BYTES", 100)
    (tmp_path / "a.csv").write_text(table())
    before, counts = threading.active_count(), []
    recording = driftgp.read(
        tmp_path / "a.csv",
        threads=threads,
        progress=lambda _: counts.append(threading.active_count()),
    )
    np.testing.assert_array_equal(recording.x, X)
    assert max(counts) - before in ([0] if threads == 1 else range(1, threads + 1))
    np.testing.assert_array_equal(driftgp.read(tmp_path / "a.csv", progress=True).x, X)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.text('0123456789.,;-:/" \t\r\n\n\nx#', max_size=60))
@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
def test_any_text_is_read_or_refused(text):
    try:
        recording = read(text, 1, dt=1)
    except InputError:
        return
    assert np.isfinite(recording.x).any()
    assert not np.isinf(recording.x).any()


def test_several_columns_share_one_clock():
    text = with_line(table("{day},{x},{k}", "date,u,v\n"), 5, "# lost")
    recording = read(text, ["v", 2], missing=7)
    expected = np.column_stack([np.arange(40), X])
    expected[3] = expected[7, 0] = np.nan
    np.testing.assert_array_equal(recording.x, expected)
    assert (recording.names, recording.dt) == (("v", "u"), 1)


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


@pytest.mark.parametrize("row", ["2024-02-30 12:61,5.5", "2024-02-10,5.5 mm", "2024-02-10,5,7"])
def test_unreadable_rows_at_the_end_are_no_footer(row):
    with pytest.warns(ModelWarning, match="Unreadable.* lines 42, 43"):
        assert read(table(below=f"{row}\n" * 2 + "Exported by hand\n")).bad_lines == (42, 43)
    with pytest.raises(InputError, match="20 of the first 60 lines cannot be read"):
        read(table(below=f"{row}\n" * 20))


def test_damage_in_one_long_line_is_counted_in_values():
    cells = [*map(str, X[:30]), "-Inf", *map(str, X[31:])]
    with pytest.warns(ModelWarning, match="values, treated as gaps: 1, first value 31 of line 1"):
        recording = read(",".join(cells))
    np.testing.assert_array_equal(recording.x, np.where(np.arange(40) == 30, np.nan, X))


def test_a_huge_cell_costs_only_its_row():
    with pytest.warns(ModelWarning, match="line 9"):
        recording = read(with_line(table(), 9, f"{DAYS[7]},{'1' * 100_000}x"))
    assert np.flatnonzero(np.isnan(recording.x)).tolist() == [7]


@pytest.mark.parametrize("options", [{}, {"track": "rows"}])
def test_endless_empty_lines_are_refused(options, monkeypatch):
    class Endless:
        pieces = iter([table("{k},{x},{x}", "t,a,b\n")])

        def read(self, size):
            return next(self.pieces, "\n" * size)

    monkeypatch.setattr(_lines, "BLOCK_BYTES", 1 << 18)
    with pytest.raises(InputError, match="lines hold no data"):
        driftgp.read(Endless(), None if options else "a", threads=1, **options)


def test_a_zip_of_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", table())
        archive.writestr("__MACOSX/._a.csv", "")
    np.testing.assert_array_equal(driftgp.read(tmp_path / "a.csv.zip").x, X)
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "a") as archive:
        archive.writestr("b.csv", table())
    with pytest.raises(InputError, match="2 files"):
        driftgp.read(tmp_path / "a.csv.zip")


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


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    text = with_line(with_line(FORMS["quotes"], 9, f'"{DAYS[7]}","7'), 15, '"7,"5"')
    with pytest.warns(ModelWarning, match="lines 9, 15"):
        assert np.flatnonzero(np.isnan(read(text).x)).tolist() == [7, 13]


@pytest.mark.parametrize("code", [0, "3"])
def test_a_code_for_gaps_is_still_a_time(code):
    recording = read(with_line(table("{k},{x}", "t,x\n"), 2, f"0,{code}"), missing=code)
    np.testing.assert_array_equal(recording.x[1:], X[1:])
    assert np.isnan(recording.x[0])


@pytest.mark.parametrize("between", ["t,y,x\n", "t,depth,flow\n", "\nwhen,p,q\n,Pa,m\n"])
def test_a_second_table_is_not_read_under_the_heading_of_the_first(between):
    first = table("{k},{x},1", "t,x,y\n")
    with pytest.raises(InputError, match=f"another table starts at line {42 + (between < ' ')}"):
        read(first + table("{k},1,{x}", between), "x")
    np.testing.assert_array_equal(read(first + between, "x").x, X)


@pytest.mark.parametrize("row", [1, 3, 7])
def test_a_repeated_heading_costs_no_row(row):
    recording = read(with_line(table(), row + 2, f"date,level\n{DAYS[row]},{X[row]}"))
    np.testing.assert_array_equal(recording.x, X)


@pytest.mark.parametrize("total", [",9", ",0512"])
def test_one_line_that_could_be_a_number_does_not_decide_the_delimiter(total):
    with pytest.warns(ModelWarning, match="want of a time: 1"):
        np.testing.assert_array_equal(read(table(below=f"{total}\n")).x, X)


@pytest.mark.parametrize("label", ["a", "total", "Mean temperature", "Max"])
def test_statistics_below_labels_are_a_footer_and_labels_are_not(label):
    text = table(label + ",{x}", "name,x\n", "Std,3.3\nMin,1\nN,40\n")
    np.testing.assert_array_equal(read(text).x, X)


def test_a_value_that_was_cut_off_with_its_line_is_no_sample():
    np.testing.assert_array_equal(read(table("{k},{x},1", "t,x,y\n", "40,12"), "x").x, X)


def test_a_flag_hides_no_missing_cell_of_aligned_text():
    with pytest.warns(ModelWarning, match="line 5"):
        recording = read(with_line(table("{k} {x} 7 A", ""), 5, "4 7 A"), 2, time=1)
    np.testing.assert_array_equal(recording.x, np.where(np.arange(40) == 4, np.nan, X))


def test_unreadable_rows_at_the_start_are_no_title():
    text = table("{k}.00-10.25", "") + table("{k}.00 -9.25", "")
    with pytest.raises(InputError, match=r"40 of the first 80 lines cannot be read \(lines 1, 2"):
        read(text, 2, dt=1)


@pytest.mark.parametrize("heading", ["time,date,x", "date,x,time"])
def test_a_time_of_day_completes_its_date_from_any_column(heading):
    row = heading.replace("time", "{day:%m}:{day:%d}").replace("date", "{day}").replace("x", "{x}")
    recording = read(table(row, f"{heading}\n"))
    assert recording.clock.stamps[-1] == np.datetime64("2024-02-09T02:09")


def test_milliseconds_that_look_like_dates_stay_milliseconds():
    recording = read(table("15{k:02}01,{x}", "Time (ms),x\n"))
    assert (recording.dt, recording.time_unit) == (100, "millisecond")


def test_a_run_that_overflows_has_no_footer():
    with pytest.warns(ModelWarning, match="Unreadable.* lines 42, 43"):
        read(table("{x}", "x\n", "inf\n-Inf\n"))
