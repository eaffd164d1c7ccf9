"""Whether a fit explains a recording, and how far to trust each of its answers."""

from __future__ import annotations

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from driftgp import _core
from driftgp._inputs.arrays import is_several
from driftgp._inputs.recordings import one_of, sources, with_clocks
from driftgp._inputs.source import Source
from driftgp._results.remarks import Remark, Spelling
from driftgp._results.timestamps import time_at, time_text, with_stamps

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes

    from driftgp._inputs.arrays import Doubles

Fault: TypeAlias = Literal[
    "range",
    "wrapped",
    "smoothed",
    "oscillation",
    "jumps",
    "change",
    "autocorrelation",
    "memory",
    "misfit",
]
Trust: TypeAlias = Literal["holds", "roughly", "fails", "cannot tell"]

_VERDICTS = ("landscape", "time_scale", "forecasts")


class _Dated(Remark):
    """A remark on a moment, which every interface writes in the recording's own times."""

    time: Any

    @classmethod
    def at(cls, time: Any, fields: dict[str, Any]) -> _Dated:
        draft = cls(**fields)
        draft.time = time
        dated = cls(draft.worded(lambda *_: None), draft.code, draft.values)
        dated.time = time
        return dated

    def worded(self, spelling: Spelling) -> str:
        moment = ("" if self.time.dtype.kind == "M" else "t = ") + time_text(self.time)
        return super().worded(lambda term, value: moment if term == "t" else spelling(term, value))


@dataclass(frozen=True)
class Finding:
    """One way in which the recording contradicts the model."""

    kind: Fault
    message: Remark
    """What was seen, and what it means."""
    advice: Remark
    """What to do. Other settings are advised only once they have been tried."""
    allowed_for: bool = False
    """Whether the fit's bands are already wide enough for it."""

    @property
    def time(self) -> float | np.datetime64 | None:
        """When a change came, in the recording's own times."""
        return self.message.time if isinstance(self.message, _Dated) else None

    def __str__(self) -> str:
        return f"{self.message}. {self.advice}."


@dataclass(frozen=True)
class Verdict:
    """How far one kind of answer can be trusted."""

    trust: Trust
    off_by: float
    """The difference measured: a share of the samples for the landscape, and otherwise a factor
    of at least 1. NaN where the recording cannot tell."""
    reason: Remark

    def __str__(self) -> str:
        if self.trust not in ("roughly", "fails"):
            return f"{self.trust}. {self.reason}."
        is_share = self.off_by <= 1
        size = f"{self.off_by:.0%}" if is_share else f"a factor of {float(f'{self.off_by:.2g}'):g}"
        return f"{self.trust}, off by {size}. {self.reason}."


class Comparison(NamedTuple):
    """A statistic in the recording and under the fit, and the error of their difference."""

    at: Doubles
    observed: Doubles
    expected: Doubles
    error: Doubles


class Crossings(NamedTuple):
    """How often x passed from one of two levels to the other, either way."""

    low: float
    high: float
    counted: float
    expected: float
    error: float


@dataclass(frozen=True, eq=False, repr=False)
class ResidualChecks(ABC):
    """What the residuals show, of one variable or of a field."""

    findings: tuple[Finding, ...]
    """What contradicts the model. Causes come before their symptoms."""
    increments: int
    """The number of increments examined. Of a long recording, only stretches are."""
    autocorrelation: Comparison
    """The autocorrelation of the residuals, by lag in samples."""
    horizons: Comparison
    """The mean squared residual over several samples, relative to that of one step."""
    tails: Comparison
    """The share of residuals beyond a number of standard deviations."""
    periods: Comparison
    """The mean residual of successive periods, by sample."""
    noise: Comparison
    """The root mean squared residual of the same periods."""

    @property
    def ok(self) -> bool:
        """Whether nothing was found. A short recording may hide a fault."""
        return not self.findings

    @abstractmethod
    def _conclusion(self) -> str:
        """For the title, if there are findings."""

    def _verdicts(self) -> list[str]:
        return []

    def _text(self, word: Callable[[Remark], str]) -> str:
        lines = self._verdicts()
        for index, finding in enumerate(self.findings):
            repeats = any(later.advice == finding.advice for later in self.findings[index + 1 :])
            advice = "" if repeats else f" {word(finding.advice)}."
            lines.append(f"{finding.kind}: {word(finding.message)}.{advice}")
        found = "no fault found" if self.ok else self._conclusion()
        wrapper = textwrap.TextWrapper(96, "  ", "    ", break_on_hyphens=False)
        title = f"Diagnosis of {self.increments:,} increments: {found}"
        return "\n".join([title, *map(wrapper.fill, lines)])

    def __repr__(self) -> str:
        return self._text(str)


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(ResidualChecks):
    """A recording, set against a simulation of the fit.

    A residual is an increment's distance from its prediction, in predicted standard deviations.
    """

    landscape: Verdict
    """The verdict on the density, the potential and the weights of the states."""
    time_scale: Verdict
    """The verdict on rates and passage times."""
    forecasts: Verdict
    """The verdict on the spread of x after a given time."""
    density: Comparison
    """The histogram of x, and the fitted density as the sensor would see it."""
    crossings: tuple[Crossings, ...]
    """The crossings counted and predicted, between pairs of levels ever further apart."""

    def plot(self, axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
        """Draws the evidence on six matplotlib axes, new ones by default, and returns them.

        Given four, it draws the residuals alone.
        """
        from driftgp._results.diagnosis_plot import plot_diagnosis

        return plot_diagnosis(self, axes)

    def to_dict(self) -> dict[str, Any]:
        """The verdicts and the findings as plain values, with dates as ISO text."""
        verdicts = {name: asdict(getattr(self, name)) for name in _VERDICTS}
        findings = [
            asdict(finding)
            | {"code": finding.message.code, "values": finding.message.values}
            | {"time": time_text(time) if isinstance(time := finding.time, np.datetime64) else time}
            for finding in self.findings
        ]
        return {"ok": self.ok, **verdicts, "findings": findings}

    def _verdicts(self) -> list[str]:
        return [f"{name.replace('_', ' ')}: {getattr(self, name)}" for name in _VERDICTS]

    def _conclusion(self) -> str:
        return f"{len(self.findings)} finding{'s' * (len(self.findings) > 1)}"


def diagnose(
    fit: _core.Fit, x: Any, dt: Any, t: Any, unit: str | None, missing: float | None
) -> Diagnosis:
    origins = sources(x, dt, t, unit, missing)
    given = with_clocks(x, dt, t) if is_several(x) else [(x, dt, t)]
    origins = [with_stamps(one, *own[:2]) for one, own in zip(origins, given, strict=True)]
    fields = _core.diagnose(fit, [origin.recording for origin in origins], missing)
    for name in _VERDICTS:
        fields[name] = Verdict(**fields[name] | {"reason": Remark(**fields[name]["reason"])})
    fields["findings"] = tuple(_finding(each, origins) for each in fields["findings"])
    fields["crossings"] = tuple(Crossings(**each) for each in fields["crossings"])
    tables = {name: Comparison(**each) for name, each in fields.items() if isinstance(each, dict)}
    fields.update(tables)
    return Diagnosis(**fields)


def _finding(fields: dict[str, Any], origins: Sequence[Source]) -> Finding:
    message = Remark(**fields["message"])
    if "sample" in message.values:
        origin = one_of(origins, int(message.values["recording"]))
        (time,) = time_at(origin, np.array([int(message.values["sample"])]))
        message = _Dated.at(time, fields["message"])
    return Finding(fields["kind"], message, Remark(**fields["advice"]), fields["allowed_for"])
