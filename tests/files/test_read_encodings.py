"""Text that is compressed, or is not plain UTF-8."""

import gzip
import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import InputError, ModelWarning
from driftgp.files import _lines
from text_tables import X, read, table, with_line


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


def test_a_zip_of_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", table())
        archive.writestr("__MACOSX/._a.csv", "")
    np.testing.assert_array_equal(driftgp.read(tmp_path / "a.csv.zip").x, X)
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "a") as archive:
        archive.writestr("b.csv", table())
    with pytest.raises(InputError, match="2 files"):
        driftgp.read(tmp_path / "a.csv.zip")


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    parts=st.lists(
        st.sampled_from([b"1,2", b"34567", b"\n", b"\r", "µ".encode(), b"\xe2", b"\x1a"])
    ),
    size=st.integers(1, 5),
)
def test_plain_blocks_between_others_are_read_as_the_whole_is(parts, size):
    content = b"t,x\n" + b"".join(parts) + b"0\n"
    whole = io.TextIOWrapper(io.BytesIO(content), "utf-8", "replace").read()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_lines, "BLOCK_BYTES", size)
        blocks = b"".join(_lines.blocks_of(io.BytesIO(content), None))
    assert blocks.decode() == whole.replace("\x1a", "")
