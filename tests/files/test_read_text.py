"""Text as people save it, against the numbers that were written into it."""

import io
import threading

import numpy as np
import pytest

import driftgp
from driftgp import InputError, ModelWarning
from driftgp._support import spool
from driftgp.files import _lines
from text_tables import FORMS, X, european, read, table, with_line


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


@pytest.mark.parametrize("above", ["Gauge\n\n", 'Gauge\n""\n', "level\n-\n", "level\nmm\n\n"])
def test_titles_and_units_above_one_column_are_no_samples(above):
    np.testing.assert_array_equal(read(table("{x}", above)).x, X)


def test_samples_along_rows():
    np.testing.assert_array_equal(read(",".join(map(str, X))).x, X)
    recording = read(f"t {' '.join(map(str, range(40)))}\nlevel {' '.join(map(str, X))}\n")
    np.testing.assert_array_equal(recording.x, X)
    assert (recording.dt, recording.name) == (1, "level")


def test_spaces_between_thousands_in_one_column():
    np.testing.assert_array_equal(read(table("{x:_}", "level\n").replace("_", " "), 1).x, X)


def test_a_column_that_starts_late_is_not_mistaken_for_its_times():
    recording = read("t,x\n" + "".join(f"{k},{'' if k < 6000 else 7}\n" for k in range(6010)))
    assert (recording.name, recording.dt, np.nansum(recording.x)) == ("x", 1, 70)


def test_one_whole_number_among_many_casts_doubt_on_points_unless_it_is_a_code():
    with pytest.raises(InputError, match=r"may be 1204 or 1\.204"):
        read(with_line("1.204\n" * 3000, 1234, "938"))
    assert read(with_line("1.204\n" * 3000, 1234, "-999")).x[0] == 1.204


def test_missing_values():
    text = "x\n1\nNA\n2\n\n3\n-999.0\n4\n<LOD\n5\n#N/A\n6\n\n"
    recording = read(text, missing=[-999, "<LOD"])
    assert recording.x[::2].tolist() == [1, 2, 3, 4, 5, 6]
    assert np.isnan(recording.x[1::2]).all()
    assert (recording.bad_lines, recording.dt, recording.rows) == ((), None, 11)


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


def test_several_columns_share_one_clock():
    text = with_line(table("{day},{x},{k}", "date,u,v\n"), 5, "# lost")
    recording = read(text, ["v", 2], missing=7)
    expected = np.column_stack([np.arange(40), X])
    expected[3] = expected[7, 0] = np.nan
    np.testing.assert_array_equal(recording.x, expected)
    assert (recording.names, recording.dt) == (("v", "u"), 1)


@pytest.mark.parametrize("total", [",9", ",0512"])
def test_one_line_that_could_be_a_number_does_not_decide_the_delimiter(total):
    with pytest.warns(ModelWarning, match="want of a time: 1"):
        np.testing.assert_array_equal(read(table(below=f"{total}\n")).x, X)


@pytest.mark.parametrize("stride", [1, 1000])
def test_a_step_that_may_be_that_of_a_simulation_is_noted(stride):
    text = "#step z\n" + "".join(f"{k * stride} {np.sin(k):.3f}\n" for k in range(50))
    by_row = driftgp.read(io.StringIO(text), "z", dt=0.5)
    assert (by_row.dt, any("`time=`" in note for note in by_row.notes)) == (0.5, stride > 1)
    assert driftgp.read(io.StringIO(text), "z", time="step", dt=0.5).dt == 0.5 * stride
