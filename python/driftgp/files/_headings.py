"""What the heading of a column, with its first cells, says about it."""

from __future__ import annotations

import re
import unicodedata

import numpy as np
from numpy.typing import ArrayLike

from driftgp._times.units import SECONDS_IN, unit_name
from driftgp.files._table import Column, printable

_TIME = re.compile(
    r"(t|tt|times?|timestamp|date|datetime|year|seconds?|elapsed(?:[ _]time)?|position_t|x-axis)"
    r"(?:[ _/]+(\w+)|[ _/]*[(\[]\s*([^)\]]*?)\s*[)\]])?"
)
_NO_UNIT = re.compile(r"utc|gmt|local|unix|epoch|posix|ce|ad|decimal|(cal )?(bp|b2k)|.*[:/].*")
_BEFORE_PRESENT = re.compile(r"(?<![a-z])([km]?a|[km]?yrs?)?(bp|b2k|before present)(?![a-z])")
_NUMBERED = r"(?:[ _.]?(?:id|no\.?|nr|n°|#|number|index))?"
_FRAME = re.compile(rf"(?:frames?|slice){_NUMBERED}")
_STEP = re.compile(rf"(?:time[ _]?)?steps?{_NUMBERED}")
_TRACK = re.compile(
    rf"(?:particle|track|trajectory|traj|trial|run|replicate|walker|cell){_NUMBERED}"
)
_SERIES = re.compile(rf"(?:.*[ _.])?id|(?:site|station|subject|animal|individual){_NUMBERED}")
_SOURCE = re.compile(rf"(?:sensor|channel|device|variable|parameter|symbol|ticker){_NUMBERED}")


def fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name[:200]).strip().lower()


def is_named(column: Column, pattern: re.Pattern[str] | str) -> bool:
    return any(re.fullmatch(pattern, fold(name)) for name in column.names)


def _holds_labels(column: Column) -> bool:
    whole = not any(value % 1 > 0 for value in column.numbers())
    return column.kind in ("text", "missing") or (column.kind == "number" and whole)


def names_tracks(column: Column) -> bool:
    """Whether it is one such as "particle", whose labels are recordings of one system."""
    return is_named(column, _TRACK) and _holds_labels(column)


def may_name_series(column: Column, shares_times: bool) -> bool:
    """Whether it is one such as "site", whose labels would be series of any kind."""
    if shares_times and column.kind == "text" and len({*column.examples[:2]}) == 2:
        return True
    telling = is_named(column, _SOURCE) and (shares_times or column.kind == "text")
    return (telling or is_named(column, _SERIES)) and _holds_labels(column)


def counts_frames(column: Column) -> bool:
    return column.kind == "number" and is_named(column, _FRAME) and _holds_labels(column)


def counts_ticks(column: Column) -> bool:
    """Whether a step can be the length of one count: it goes up by one, or is named a count."""
    if column.kind != "number" or not _holds_labels(column) or stated_unit(column) in SECONDS_IN:
        return False
    by_one = 1 in np.abs(np.diff(column.numbers()))
    return by_one or not (is_time_name(column) or is_age(column) or not column.names)


def skips_steps(column: Column) -> bool:
    """Whether it numbers the steps of a simulation, of which only some were saved."""
    return is_named(column, _STEP) and bool(np.any(np.diff(column.numbers()[:2]) > 1))


def counts_days(column: Column) -> bool:
    """Whether numbers under this heading would be dates as spreadsheets count them."""
    return is_named(column, r"dat(e|um)(?![a-z]).*|datetime.*")


def stated_unit(column: Column) -> str | None:
    """The unit in a heading such as "time (ms)" or in a row below it, be it known or not."""
    unknown = None
    for name in map(fold, column.names):
        name = re.sub(r" since [^)\]]*", "", name)  # as in NetCDF
        bracketed = re.search(r"[(\[]\s*([^)\]]+?)\s*[)\]]$", name)
        suffix = re.search(r"(?<=\w[ _/])\w+$", name) if _TIME.fullmatch(name) else None
        word = bracketed[1] if bracketed else suffix[0] if suffix else name
        if unit_name(word) in SECONDS_IN and (len(name) > 1 or name == "s"):
            return unit_name(word)
        if (bracketed or name in (f"t/{word}", f"time/{word}")) and not _NO_UNIT.fullmatch(word):
            unknown = unknown or printable(word.removesuffix("s") if len(word) > 4 else word)
    years = r"(?<![a-z])([km]?(?:yrs?|years?)|[km]a)(?:bp|b2k)?(?![a-z])"
    found = re.search(years, fold(" ".join(column.names)))
    return unit_name(found[1]) if found else unknown


def is_age(column: Column) -> bool:
    return is_named(column, r"(.*[^a-z])?age([^a-z].*)?")


def is_before_present(column: Column) -> bool:
    """Whether the heading reads like "Age (yrs BP)". BP alone may be blood pressure."""
    heading = fold(" ".join(column.names))
    return bool(_BEFORE_PRESENT.search(heading) and re.search(r"age|yr|year|ka|time", heading))


def is_time_name(column: Column) -> bool:
    """Whether a heading says time. "t (K)" does not, nor "T" unless it rises evenly."""
    for name in column.names:
        if match := _TIME.fullmatch(fold(name)):
            unit = match[2] or match[3]
            if not unit or unit_name(unit) in SECONDS_IN or (match[3] and len(match[1]) > 2):
                return name != "T" or rises_evenly(column.numbers())
    return is_named(column, r"\w+ since \d.*")


def rises_evenly(values: ArrayLike) -> bool:
    steps = np.diff(values)
    return len(steps) > 2 and bool(0 < steps.max() < 1.05 * steps.min())
