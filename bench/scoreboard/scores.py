"""How the default fit does on one problem."""

import warnings
from dataclasses import dataclass

import numpy as np

import driftgp

from .problems import Problem

FAR = 5  # standard deviations
Z95 = 1.96


@dataclass(frozen=True)
class Score:
    design: str
    step: float
    level: bool  # b is constant
    flagged: bool  # the fit warned, or the data was refused
    worst: float = np.nan  # the largest error of either curve, in standard deviations
    coverage: tuple[float, float] = (np.nan, np.nan)  # of the 95% bands of a and b

    @property
    def silently_wrong(self) -> bool:
        return not self.flagged and not self.worst <= FAR  # a NaN is wrong too


def score(problem: Problem) -> Score:
    """Taken evenly over the central 99% of the data, for a and for log b."""
    kind = (problem.design, problem.step, problem.ratio == 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they are read from the report
        try:
            fit = driftgp.fit(problem.x, problem.dt, t=problem.t)
        except driftgp.InputError:
            return Score(*kind, flagged=True)
        x = np.concatenate(problem.x) if isinstance(problem.x, list) else problem.x
        xs = np.linspace(*np.nanquantile(x[:: max(1, len(x) // 200_000)], [0.005, 0.995]), 200)
        a = _errors(fit.drift(xs), problem.model.drift(xs), *fit.drift.interval(xs))
        b = _errors(
            *np.log([fit.diffusion(xs), problem.model.diffusion(xs), *fit.diffusion.interval(xs)])
        )
    coverage = (float(np.mean(a <= Z95)), float(np.mean(b <= Z95)))
    return Score(*kind, bool(fit.report.warnings), float(np.max([a, b])), coverage)


def _errors(found: np.ndarray, truth: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """In standard deviations, from the 95% band."""
    return np.abs(found - truth) / ((high - low) / (2 * Z95))
