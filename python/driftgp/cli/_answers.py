"""What `driftgp fit` says of the system: the answers that it always gives, and those asked for."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from driftgp._errors import InputError
from driftgp._results.answers import Answer
from driftgp._results.display import with_band
from driftgp._results.fit import Fit
from driftgp._results.forecast import Forecast
from driftgp.cli import _reading
from driftgp.cli._messages import wording
from driftgp.cli._settings import Settings
from driftgp.files._formats import source_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_QUANTILES = (0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975)


@dataclass
class Answers:
    lines: list[str] = field(default_factory=list)
    document: dict[str, Any] = field(default_factory=dict)  # the same, for JSON
    errors: list[str] = field(default_factory=list)  # of the questions that have no answer
    forecast: Forecast | None = None


class _Asker:
    """Each method adds one answer."""

    def __init__(self, fit: Fit, settings: Settings, threads: int | None) -> None:
        self.fit, self.settings, self.threads, self.found = fit, settings, threads, Answers()

    def wells(self) -> None:
        wells = self.fit.wells(threads=self.threads)
        self.add("wells", [*map(asdict, wells)], "Wells" if wells else "Wells: none", *wells)

    def rates(self) -> None:
        self.number("restoring_rate", self.fit.restoring_rate(threads=self.threads))
        self.number("relaxation_time", self.fit.relaxation_time(threads=self.threads))

    def formula(self) -> None:
        self.found.document["formula"] = None
        with suppress(InputError):  # The paper's schemes have none.
            formula = self.fit.formula()
            self.add("formula", asdict(formula), "Formula", *repr(formula).splitlines())

    def barrier(self, start: float, target: float) -> None:
        climb = self.fit.barrier(start, target, threads=self.threads)
        self.number("barrier", climb, f" from {start:g} to {target:g}, in kT")

    def passage_time(self, start: float, target: float) -> None:
        time = self.fit.passage_time(start, target, threads=self.threads)
        self.number("passage_time", time, f" from {start:g} to {target:g}")

    def test(self, drift: Any, diffusion: Any) -> None:
        found = self.fit.test(drift, diffusion)
        self.add("test", asdict(found), repr(found))

    def forecast(self, x0: float, horizon: float) -> None:
        law = self.found.forecast = self.fit.forecast(x0, horizon, threads=self.threads)
        facts = {name: getattr(law, name) for name in ("x0", "horizon", "mean", "std", "warnings")}
        quantiles = dict(zip(_QUANTILES, law.quantile(_QUANTILES).tolist(), strict=True))
        self.add("forecast", facts | {"quantiles": quantiles}, repr(law))

    def score(self, file: str) -> None:
        settings = self.settings
        if settings.windows:  # --kT was for their springs.
            settings = replace(settings, reading=settings.reading | {"kT": None})
        score = self.fit.score(_reading.read_timed(file, settings, self.threads, False))
        self.add("score", score, f"Score on {source_name(file)}: {score:.4f}")

    def number(self, name: str, answer: Answer, detail: str = "") -> None:
        title = name.replace("_", " ").capitalize() + detail
        value = with_band(answer.value, *answer.interval).replace("nan", "unknown")
        self.add(name, asdict(answer), f"{title}: {value}", *answer.warnings)

    def add(self, name: str, document: Any, title: str, *details: object) -> None:
        self.found.document[name] = document
        self.found.lines += [title, *(f"  {detail}" for detail in details)]


def answer(fit: Fit, settings: Settings, threads: int | None) -> Answers:
    """A question that has no answer costs none of the others."""
    asker = _Asker(fit, settings, threads)
    for name, values in {"wells": (), "rates": (), "formula": (), **settings.questions}.items():
        ask: Callable[..., None] = getattr(asker, name)
        try:
            ask(*values)
        except InputError as error:
            asker.found.errors.append(f"no {name.replace('_', ' ')}: {wording(error)}")
    return asker.found


def draw(fit: Fit, forecast: Forecast | None, label: str, **options: Any) -> list[Axes]:
    """The picture of the fit, and beside it the fan of the forecast, if there is one."""
    from driftgp._results.plotting import panels

    axes = list(panels(None, *((1, 3) if forecast is None else (2, 2))))
    fit.plot(axes[:3], label=label, **options)
    if forecast is not None:
        forecast.plot(axes[3], label=label)
    return axes
