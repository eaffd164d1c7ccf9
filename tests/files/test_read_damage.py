"""Damaged lines, footers and repeated headings: what is lost is reported."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import InputError, ModelWarning
from driftgp.files import _lines
from text_tables import DAYS, FORMS, X, read, table, with_line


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


def test_a_last_line_that_was_cut_off_is_no_sample():
    np.testing.assert_array_equal(read(table("10{k:02},{x}", "t,x\n", below="10")).x, X)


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


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    text = with_line(with_line(FORMS["quotes"], 9, f'"{DAYS[7]}","7'), 15, '"7,"5"')
    with pytest.warns(ModelWarning, match="lines 9, 15"):
        assert np.flatnonzero(np.isnan(read(text).x)).tolist() == [7, 13]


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


def test_a_run_that_overflows_has_no_footer():
    with pytest.warns(ModelWarning, match="Unreadable.* lines 42, 43"):
        read(table("{x}", "x\n", "inf\n-Inf\n"))
