"""Tests of simple forms, and formulas."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._inputs.arrays import Doubles
from driftgp._inputs.functions import Function, of_a_float
from driftgp._results.display import with_band

Form: TypeAlias = (
    Literal["zero", "constant", "linear", "quadratic", "cubic", "power"] | Sequence[Function]
)


def half_width(level: float) -> float:
    """Of a central normal interval, in standard deviations."""
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(f"level must lie between 0 and 1, not {level!r}")
    return -NormalDist().inv_cdf((1 - float(level)) / 2)


class Term(NamedTuple):
    name: str
    """Such as "x^2 y" or "sin(phi - psi)"; "1" for a constant."""
    coefficient: float
    interval: tuple[float, float]


def _written(terms: Iterable[Term]) -> str:
    text = ""
    for name, value, (low, high) in terms:
        size = with_band(abs(value), *((low, high) if value > 0 else (-high, -low)))
        text += f" {'+' if value > 0 else '-'} {size}" + f" {name}" * (name != "1")
    return text.removeprefix(" +").strip() or "0"


@dataclass(frozen=True)
class TermSum:
    """The shortest sum of terms of degree up to 3 that the data accepts."""

    terms: tuple[Term, ...]
    accepted: bool
    """If not, no such sum is enough, and these terms are only the best that there is."""

    @property
    def coefficients(self) -> dict[str, float]:
        return {term.name: term.coefficient for term in self.terms}

    def __str__(self) -> str:
        return _written(self.terms) if self.accepted else "no sum of terms up to degree 3 fits"


def to_sum(fields: dict[str, Any], names: Sequence[str], periods: Doubles, z: float) -> TermSum:
    terms = []
    for term in fields["terms"]:
        powers = zip(names, term["powers"], strict=True)
        factors = [name + f"^{power}" * (power > 1) for name, power in powers if power]
        phase = ""
        for name, turns, period in zip(names, term["waves"], periods, strict=True):
            if turns:  # An angle in degrees is written as it is, like one in radians.
                usual = period == 360 or math.isclose(period, math.tau, rel_tol=1e-5)
                count = f"{abs(turns)} " * (abs(turns) > 1)
                angle = f"{count}{name}" if usual else f"{2 * abs(turns)}pi {name}/{period:g}"
                phase += f" {'+' if turns > 0 else '-'} {angle}"
        if phase:
            factors.append(f"{'sin' if term['sine'] else 'cos'}({phase[3:]})")
        value, half = term["coefficient"], z * term["std"]
        terms.append(Term(" ".join(factors) or "1", value, (value - half, value + half)))
    return TermSum(tuple(terms), fields["accepted"])


@dataclass(frozen=True, repr=False)
class Formula:
    """A sum of terms for the drift, and one for b²."""

    drift: TermSum
    variance: TermSum

    def __repr__(self) -> str:
        return f"a: {self.drift}\nb^2: {self.variance}"


def find_formula(fit: _core.Fit, level: float) -> Formula:
    z, periods = half_width(level), np.array([fit.field("period") or 0.0])
    sums = _core.formula(fit)
    return Formula(**{name: to_sum(each, ["x"], periods, z) for name, each in sums.items()})


@dataclass(frozen=True, eq=False, repr=False)
class CurveTest:
    """One curve, set against a form."""

    form: str
    """The name of the form, or "functions"."""
    p_value: float
    """Small if the curve departs from the form."""
    names: tuple[str, ...]
    """The coefficients' names: "1", "x", "x^2" ...; "factor" and "exponent"; or "f1(x)" ..."""
    coefficients: Doubles
    intervals: Doubles
    """A row (low, high) for each coefficient. They hold if the form does."""

    def __repr__(self) -> str:
        terms = [*map(Term, self.names, self.coefficients, map(tuple, self.intervals))]
        if self.form == "power":
            factor, exponent = terms
            equation = f"{_written([factor._replace(name='|x|^')])}"
            equation += f"({with_band(exponent.coefficient, *exponent.interval)})"
        else:
            equation = _written(terms)
        return f"{equation}; p = {self.p_value:.2g}"


@dataclass(frozen=True, eq=False, repr=False)
class FormTest:
    """The drift, the diffusion or both, each set against a form."""

    p_value: float
    """The p-value of all the forms. A small one rejects them; a large one proves nothing."""
    drift: CurveTest | None
    diffusion: CurveTest | None

    @property
    def coefficients(self) -> Doubles:
        """The coefficients of the drift, then those of the diffusion."""
        return np.concatenate([each.coefficients for each in self._tested().values()])

    @property
    def intervals(self) -> Doubles:
        """A row (low, high) for each coefficient."""
        return np.concatenate([each.intervals for each in self._tested().values()])

    def _tested(self) -> dict[str, CurveTest]:
        return {name: each for name, each in (("a", self.drift), ("b", self.diffusion)) if each}

    def __repr__(self) -> str:
        tested = self._tested().items()
        forms = " and ".join(f"{name} ({each.form})" for name, each in tested)
        lines = (f"  {name}: {each}" for name, each in tested)
        return "\n".join([f"Test of the form of {forms}: p = {self.p_value:.2g}", *lines])


def weigh_forms(
    fit: _core.Fit, drift: Form | None, diffusion: Form | None, level: float
) -> FormTest:
    forms = {"drift": _checked(drift, "drift"), "diffusion": _checked(diffusion, "diffusion")}
    with np.errstate(all="ignore"):
        found = _core.test(fit, forms["drift"], forms["diffusion"], level)
    tests = {name: found[name] and _curve_test(found[name], form) for name, form in forms.items()}
    return FormTest(found["p_value"], **tests)


def _checked(form: Any, name: str) -> Any:
    """A list of functions of a float. The core checks anything that is no list of functions."""
    if callable(form):
        form = [form]
    if not isinstance(form, list | tuple):
        return form
    if not all(map(callable, form)):
        raise InputError(f"the list for {name} must hold functions of x, such as lambda x: x**2")
    demand = "a function of a form must return a real number"
    return [of_a_float(function, demand, []) for function in form]


def _curve_test(fields: dict[str, Any], form: str | list[Any]) -> CurveTest:
    names = ["factor", "exponent"] if form == "power" else ["1", "x", "x^2", "x^3"]
    if isinstance(form, list):
        form, names = "functions", [f"f{k + 1}(x)" for k in range(len(form))]
    values = fields["coefficients"]
    intervals = np.reshape([[*each.values()] for each in fields["intervals"]], (-1, 2))
    return CurveTest(form, fields["p_value"], tuple(names[: len(values)]), values, intervals)
