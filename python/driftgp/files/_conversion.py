"""Columns of Arrow, of text or of any other type, as numbers and times in NumPy."""

from __future__ import annotations

import importlib
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from driftgp.files._cells import CLOCK, NUMBER, TO_PLAIN, ZONES, DateForm, date_form


class _Compute:
    """`pyarrow.compute` is slow to import, and clean files need none of it."""

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("pyarrow.compute"), name)


pc = _Compute()


def converted(array: Any, reading: str) -> Any:
    """Numbers or times in NumPy, or labels as Arrow's dictionary array.

    `reading` is a decimal mark, clock, zone, label, dmy, mdy, or either for a column of each.
    """
    kind = array.type
    if reading == "label":
        return array.dictionary_encode()
    if is_text(kind):
        if reading == "either":
            return np.column_stack([dates(array, "dmy"), dates(array, "mdy")])
        if reading in ("dmy", "mdy"):
            return dates(array, reading)
        parse = {"clock": clocks, "zone": zones}.get(reading)
        return parse(array) if parse else numbers(array, reading)
    if pa.types.is_date(kind):
        return to_numpy(array.cast(pa.timestamp("s")), "M8[s]")
    if pa.types.is_time(kind):
        return to_numpy(array.cast(pa.time64("ns")), "m8[ns]")
    if pa.types.is_temporal(kind):
        return to_numpy(array, f"{'M' if pa.types.is_timestamp(kind) else 'm'}8[{kind.unit}]")
    if pa.types.is_floating(kind):
        return to_numpy(array, f"f{kind.bit_width // 8}")
    return to_numpy(array.cast(pa.float64(), safe=False), "f8")


def without_missing(cells: Any, missing: frozenset[str]) -> Any:
    """Text without the spaces around it, and with null for each word that marks a gap."""
    cells = pc.utf8_trim_whitespace(cells)
    absent = pc.is_in(pc.utf8_lower(cells), pa.array(sorted(missing), cells.type))
    return pc.if_else(absent, None, cells)


def unreadable(cells: Any, values: Any) -> NDArray[np.bool_]:
    """Which cells hold something that could not be converted."""
    if isinstance(values, np.ndarray):
        read = np.isfinite(values) if values.ndim == 1 else np.isfinite(values).any(axis=1)
        if np.count_nonzero(read) + cells.null_count < len(cells):
            return np.asarray(np.asarray(cells.is_valid()) > read)
    return np.zeros(len(cells), bool)


def is_text(kind: Any) -> bool:
    return str(kind) in ("string", "large_string", "string_view")


def to_numpy(array: Any, dtype: str) -> NDArray[Any]:
    """Floats or times, with NaN or NaT for null. Arrow's own method would import pandas."""
    if array.null_count == len(array):
        return np.full(len(array), None, dtype)
    validity, data = array.buffers()
    part = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data, dtype, part.stop)[part]
    if not array.null_count:
        return values
    present = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[part]
    return np.where(present, values, np.array(None, dtype))


def matches(cells: Any, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False))


def numbers(cells: Any, decimal: str) -> NDArray[np.float64]:
    """The finite values of cells that have this decimal mark, and NaN for the others."""
    if pc.all(pc.string_is_ascii(cells)).as_py() is False:  # wide digits and narrow spaces
        cells = pc.utf8_normalize(pc.replace_substring_regex(cells, r"\p{No}", "?"), "NFKC")
    cells = pc.if_else(pc.match_substring_regex(cells, NUMBER[decimal]), cells, None)
    if decimal == "," or matches(cells, r"[^\d.eE+-]|-$").any():
        for old, new in {"[ '’.]" if decimal == "," else "[ '’,]": "", **TO_PLAIN}.items():
            cells = pc.replace_substring_regex(cells, old, new)
    values = to_numpy(cells.cast(pa.float64()), "f8")
    return np.where(np.isinf(values), np.nan, values)


def clocks(cells: Any) -> NDArray[np.timedelta64]:
    """Times of day or durations: h:m, h:m:s, m:s.f or 2 days h:m:s."""
    *fields, fraction, half = pc.extract_regex(cells, CLOCK).flatten()
    days, hours, minutes, seconds = (numbers(pc.ascii_lpad(f, 1, "0"), ".") for f in fields)
    hours = np.where(matches(half, "."), hours % 12 + 12 * matches(half, "[Pp]"), hours)
    whole = ((24 * days + hours) * 60 + minutes) * 60 + seconds
    whole[matches(fraction, ".") & ~matches(fields[3], ".")] /= 60  # a stopwatch shows no hours
    return _duration(whole) + _fraction(fraction)


def zones(cells: Any) -> NDArray[np.timedelta64]:
    """What takes a local time to UTC, for the names of zones."""
    hours = pa.array(ZONES.values(), pa.float64()).take(pc.index_in(cells, pa.array(ZONES.keys())))
    return _duration(-3600 * to_numpy(hours, "f8"))


def iso_type(cell: str) -> Any:
    """The type that Arrow reads dates like this one as, without being told their form."""
    time = r"[T ]\d\d(?::\d\d(?::\d\d(?:\.\d{1,6})?)?)?(Z|[+-]\d\d:?\d\d)?"
    match = re.fullmatch(rf"\d{{4}}-\d\d-\d\d(?:{time})?", cell)
    return match and pa.timestamp("us", "UTC" if match[1] else None)


def dates(cells: Any, order: str) -> NDArray[np.datetime64]:
    """Dates with any time of day, in UTC. `order` is dmy or mdy, for those like 01/02/2024."""
    first = (cells[0].as_py() if len(cells) else None) or ""
    if stamp := iso_type(first):
        with suppress(pa.ArrowInvalid):
            return to_numpy(cells.cast(stamp), "M8[us]")
    found = np.full(len(cells), None, "M8[us]")
    left, tried = np.arange(len(cells)), set[DateForm | None]([None])
    forms = [date_form(first)]
    while len(tried) < 100:  # a column of dates has a few forms, not hundreds
        for form in filter(None, forms):
            some = cells if len(left) == len(cells) else cells.take(left)
            found[left] = _in_form(some, form, order)
            left = left[np.isnat(found[left])]
        tried.update(forms)
        examples = cells.take(left).drop_null() if len(left) else ()
        forms = list(
            {date_form(cell.as_py()) for cell in examples[:: len(examples) // 99 + 1]} - tried
        )
        if not forms:
            break
    return found


def _in_form(cells: Any, form: DateForm, order: str) -> NDArray[np.datetime64]:
    shift = np.array(form.seconds, "m8[s]")
    if form.has_fraction:  # strptime knows whole seconds only
        parts = pc.extract_regex(cells, r"^(?P<a>.*[:\d]\d)[.,](?P<fraction>\d*)(?P<b>[^.,]*)$")
        before, fraction, after = parts.flatten()
        cells, shift = pc.binary_join_element_wise(before, after, ""), shift + _fraction(fraction)
    spelled = form.strptime.replace("%1", f"%{order[0]}").replace("%2", f"%{order[1]}")
    parsed = pc.strptime(cells, spelled, "us", error_is_null=True)
    read = to_numpy(parsed, "M8[us]").copy()
    # %Y also takes a year of two digits, and before Arrow 27 the 31st of April is the 1st of May.
    read[read < np.datetime64("0100")] = np.datetime64("NaT", "us")
    early = np.flatnonzero(to_numpy(pc.day(parsed).cast(pa.float64()), "f8") <= 3)
    for day in ("29", "30", "31") if "%d" in spelled and len(early) else ():
        late = pc.strptime(cells.take(early), spelled.replace("%d", day), "s", error_is_null=True)
        read[early[np.asarray(late.is_valid())]] = np.datetime64("NaT", "us")
    if "Q" in spelled:  # the quarter was read as a month
        months = read.astype("M8[M]")
        read[:] = months + 2 * (months - read.astype("M8[Y]"))
    return np.asarray(read + shift)


def _fraction(digits: Any) -> NDArray[np.timedelta64]:
    micro = pc.utf8_slice_codeunits(pc.ascii_rpad(digits, 6, "0"), 0, 6)
    return to_numpy(micro.cast(pa.int64()), "m8[us]")


def _duration(seconds: NDArray[np.float64]) -> NDArray[np.timedelta64]:
    with np.errstate(invalid="ignore"):  # NaN becomes NaT
        return np.rint(1e6 * seconds).astype("m8[us]")
