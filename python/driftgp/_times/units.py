"""The units of time."""

from __future__ import annotations

import unicodedata

from driftgp._errors import InputError

DAY = 86400.0
YEAR = 365.25 * DAY
# Each unit's full name, its length in seconds, and its other spellings.
_UNITS = (
    ("femtosecond", 1e-15, "fs fsec"),
    ("picosecond", 1e-12, "ps psec"),
    ("nanosecond", 1e-9, "ns nsec nanosec"),
    ("microsecond", 1e-6, "us usec μs μsec microsec"),
    ("millisecond", 1e-3, "ms msec millisec milli"),
    ("second", 1.0, "s sec"),
    ("minute", 60.0, "min"),
    ("hour", 3600.0, "h hr"),
    ("day", DAY, "d"),
    ("business day", DAY, ""),
    ("week", 7 * DAY, "w wk"),
    ("month", YEAR / 12, "mo mon"),
    ("year", YEAR, "y yr a annum"),
    ("decade", 10 * YEAR, ""),
    ("century", 100 * YEAR, "centuries"),
    ("kyr", 1e3 * YEAR, "ka ky kyear kiloyear millennium millennia"),
    ("Myr", 1e6 * YEAR, "myr ma my mya myear megayear millionyear millionsofyear"),
)
SECONDS_IN = {name: seconds for name, seconds, _ in _UNITS}
_FULL_NAMES = {
    spelling: name
    for name, _, others in _UNITS
    for spelling in (name.replace(" ", ""), *others.split())
}


def unit_name(unit: str) -> str:
    """The full name of a unit of time. One that is not known, such as "frame", stays as it is."""
    word = unicodedata.normalize("NFKC", unit).lower().replace(" ", "").removesuffix(".")
    singular = word.removesuffix("s") if len(word) > 2 else word  # "as" is no plural of "a"
    return _FULL_NAMES.get(word) or _FULL_NAMES.get(singular, unit)


def seconds_in(unit: str) -> float:
    """The length of a unit that dates can be measured in."""
    name = unit_name(unit)
    if name not in SECONDS_IN:
        raise InputError(
            f"times cannot be measured in {unit!r}; the time unit must be one of: "
            + ", ".join(SECONDS_IN)
        )
    return SECONDS_IN[name]


def natural_unit(step_seconds: float) -> str:
    """The unit in which people would quote a step of this length."""
    for name, least in (("year", 28 * DAY), ("day", DAY), ("hour", 3600), ("minute", 60)):
        if step_seconds >= 0.99 * least:
            return name
    return "second"


def units_in(given: str | None, wanted: str | None) -> float:
    """How many of the `wanted` unit make one of the `given`."""
    if given is None or wanted is None or given == wanted:
        return 1.0
    if given not in SECONDS_IN:
        raise InputError(f"times in {given!r} cannot be converted to {wanted!r}")
    weekly = max(SECONDS_IN[given], seconds_in(wanted)) > DAY  # five business days fill a week
    lengths = SECONDS_IN | ({"business day": 7 / 5 * DAY} if weekly else {})
    return lengths[given] / lengths[wanted]


def with_unit(value: float, unit: str | None) -> str:
    """A length of time in words, such as "0.25 seconds"."""
    number = f"{value:.6g}"
    if number != "1" and unit in (*SECONDS_IN, "frame") and not unit.endswith("yr"):
        unit = "centuries" if unit == "century" else f"{unit}s"
    return f"{number} {unit}" if unit else number
