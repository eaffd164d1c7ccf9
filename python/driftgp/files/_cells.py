"""How numbers, dates, times of day and missing values are spelled.

Each is described once, by a pattern. `kind` tries them on one cell, to find the layout of a table,
and `_conversion` has Arrow apply them to whole columns.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

VALUES = ("number", "date", "year_last", "clock")
MISSING = frozenset(
    {"", ".", "..", "-", "--", "—", "–", "?", "***", "****"}
    | {"na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none", "missing"}
)
_ZONE_NAMES = {  # by their hours east of Greenwich
    **{-10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT"},
    **{-4: "AST EDT", -3: "ADT", 0: "Z UTC GMT WET", 1: "CET BST WEST", 2: "CEST EET"},
    **{3: "EEST", 9: "JST", 10: "AEST", 11: "AEDT", 12: "NZST", 13: "NZDT"},
}
ZONES = {name: hours for hours, names in _ZONE_NAMES.items() for name in names.split()}


def _number_pattern(point: str, other: str) -> str:
    groups = "|".join(rf"(?:[{mark}]\d\d\d)+" for mark in (other, " ", "'’"))
    plain = rf"(?:\d+(?:[{point}]\d*)?|[{point}]\d+)(?:[eEdD][-+−–]?\d+)?"
    size = rf"(?:{plain}|[1-9]\d?\d?(?:{groups})(?:[{point}]\d*)?)"
    return rf"^(?:[-+−–]?{size}|\({size}\)|{size}-)$"  # accountants write (1) and 1- for -1


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
TO_PLAIN = {",": ".", "[−–]": "-", "[dD]": "e", r"^\((.*)\)$|^(.*)-$": r"-\1\2"}
CLOCK = (
    r"^(?:(?P<days>\d{1,5}) days?,? )?(?P<h>\d{1,4}):(?P<m>[0-5]?\d)(?::(?P<s>[0-5]?\d|60))?"
    r"(?:[.,](?P<fraction>\d*))? ?(?P<half>[AaPp][Mm])?$"
)
_D, _M = r"(?:[012]?\d|3[01])", r"(?:0\d|1[012])"
_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY_FORMS = {  # for strptime. %1 and %2 are the day and the month, in an order still to be found
    rf"\d{{4}}([-/. ]){_D}\1{_D}": r"%Y\1%m\1%d",
    rf"{_D}([-/. ]){_D}\1\d{{4}}": r"%1\1%2\1%Y",
    rf"{_D}([-/.]){_D}\1\d\d": r"%1\1%2\1%y",
    rf"\d{{4}}{_M}[0-3]\d(?=[T_ ]\d\d:?\d\d)": "%Y%m%d",
    rf"\d{{4}}([-/M]){_M}": r"%Y\1%m",
    r"\d{4}([- ]?Q)[1-4]": r"%Y\1%m",
    rf"(?:\d|{_M})/\d{{4}}": "%m/%Y",
    rf"{_D}([-/. ]*){_NAME}([-/., ]*)\d{{4}}": r"%d\1%b\2%Y",
    rf"{_D}([-/. ]+){_NAME}([-/., ]+)\d\d": r"%d\1%b\2%y",
    rf"{_NAME}([-/. ]+){_D}([-/., ]+)\d{{4}}": r"%b\1%d\2%Y",
    rf"{_NAME}([-/., ]+)\d{{4}}": r"%b\1%Y",
    rf"{_NAME}-\d\d": "%b-%y",
    rf"\d{{4}}([-/. ]){_NAME}\1{_D}": r"%Y\1%b\1%d",
    rf"\d{{4}}([-/. ]){_NAME}": r"%Y\1%b",
}
_FLAGS = re.IGNORECASE | re.ASCII
_WEEKDAY = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*(\.?,? +)"
_TIME = (
    r"(?:(?P<gap>[T_:]|,? +)(?P<h>[01]?\d|2[0-4])"
    r"(?:(?P<colon>:?)[0-5]?\d(?:(?P=colon)(?P<s>[0-5]?\d|60)(?P<fraction>[.,]\d*)?)?(?P<m>))?"
    rf"(?P<half> *[ap]m)?(?P<zone> *(?P<name>{'|'.join(ZONES)})?"
    r"(?:(?P<hours>[+-][01]\d):?(?P<minutes>[0-5]\d)?)?))?"
)


class DateForm(NamedTuple):
    """How to read the dates that are spelled as one cell is."""

    strptime: str
    seconds: int  # to add, for a zone and for what strptime refuses: hour 24 and second 60
    has_fraction: bool


def is_number(cell: str, decimal: str) -> bool:
    return re.match(NUMBER[decimal], unicodedata.normalize("NFKC", cell), re.ASCII) is not None


@lru_cache(maxsize=4096)
def kind(cell: str) -> str:
    """One of missing, number, clock, date, year_last and text."""
    if cell.lower() in MISSING:
        return "missing"
    if is_number(cell, ".") or is_number(cell, ","):
        return "number"
    if re.match(CLOCK, cell, re.ASCII):
        return "clock"
    form = date_form(cell)
    return "text" if form is None else "year_last" if "%1" in form.strptime else "date"


def date_form(cell: str) -> DateForm | None:
    if len(cell) > 80 or not re.search(r"\d\d", cell):
        return None
    weekday = re.match(_WEEKDAY, cell)
    moment = cell[weekday.end() :] if weekday else cell
    for pattern, day in _DAY_FORMS.items():
        # With the time, each pattern takes a millisecond to compile.
        match = re.match(pattern, moment, _FLAGS) and re.fullmatch(pattern + _TIME, moment, _FLAGS)
        if not match or (match["gap"] == ":" and "%b" not in day):
            continue
        form = (f"%a{weekday[1]}" if weekday else "") + match.expand(day)
        hour, second, colon = match["h"], match["s"], match["colon"]
        if hour:
            form += match["gap"] + ("24" if hour == "24" else "%I" if match["half"] else "%H")
            form += f"{colon}%M" * (match["m"] is not None)
            form += f"{colon}{'60' if second == '60' else '%S'}" * bool(second)
            form += " %p" * bool(match["half"]) + match["zone"]
        sign, hours = (match["hours"] or "+")[0], int(match["hours"] or 0)
        east = 60 * (ZONES.get(str(match["name"]).upper(), 0) + hours)
        east += int(sign + (match["minutes"] or "0"))
        late = 86_400 * (hour == "24") + 60 * (second == "60")
        return DateForm(form, late - 60 * east, bool(match["fraction"]))
    return None
