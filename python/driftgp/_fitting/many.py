"""One fit for each of many recordings."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from driftgp import _core
from driftgp._errors import InputError, ModelWarning
from driftgp._inputs.arrays import is_instance, is_single_value
from driftgp._inputs.options import (
    Diffusion,
    Matern,
    Method,
    Outliers,
    Scheme,
    model_options,
    sampling_options,
    step_in,
)
from driftgp._inputs.recordings import for_each, period_of
from driftgp._inputs.source import Source, adapt, check_single
from driftgp._results.fit import Fit
from driftgp._results.fits import Fits
from driftgp._results.remarks import remarks
from driftgp._support.progress import Progress, ProgressOption


def fit_many(
    recordings: Iterable[Any],
    dt: float | Sequence[float | None] | None = None,
    *,
    t: Any = None,
    force: Any = None,
    scheme: Scheme = "kolmogorov",
    method: Method | None = None,
    kernel: Matern | None = None,
    diffusion: Diffusion = "function",
    diffusion_kernel: Matern | None = None,
    measurement_noise: float | None = None,
    exposure: float | None = None,
    lag: int | None = None,
    period: float | None = None,
    missing: float | None = None,
    outliers: Outliers = "drop",
    time_unit: str | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Fits:
    """What `fit` gives for each recording, in order, on native threads.

    `recordings` may be the rows of a 2-D array. `dt`, `t` and `force` are shared, or given for
    each. A recording that cannot be fitted has its `InputError` in its place, and one
    `ModelWarning` counts such recordings and the fits that carry warnings.
    """
    options = model_options(locals())
    recordings = _listed(recordings)
    period = period_of(recordings, period)
    sampling = sampling_options(lag, missing, period)
    # A bad step or unit that all share is no fault of one recording.
    _core.Summary(step_in(dt if is_single_value(dt) else None, time_unit)[0], sampling, 0)
    inputs = [
        _attempt(*one, time_unit, missing, period) for one in for_each(recordings, dt, t, force)
    ]
    usable = [one.recording for one in inputs if isinstance(one, Source)]
    if usable and all(step is None and times is None for *_, step, times in usable):
        raise InputError("the step is missing: give dt, or the times t")

    with Progress("fit_many", progress) as report:
        outcomes = iter(_core.fit_many(usable, options, sampling, threads, report))
    results = [
        as_result(next(outcomes), one, missing) if isinstance(one, Source) else one
        for one in inputs
    ]
    warn_about(results, "recording")
    return Fits(results)


def _listed(recordings: Any) -> list[Any]:
    if is_instance(recordings, "pandas", "DataFrame"):
        raise InputError("for a fit of each column, pass [table[name] for name in table]")
    if isinstance(recordings, dict):
        raise InputError("recordings must be a sequence; pass the values() of this dict")
    listed = list(recordings) if isinstance(recordings, Iterable) else None
    if listed is None or (listed and isinstance(listed[0], numbers.Number | str)):
        raise InputError("fit_many takes a sequence of recordings; for one recording use fit")
    return listed


def _attempt(x: Any, *arguments: Any) -> Source | InputError:
    try:
        check_single(x)
        return adapt(x, *arguments)
    except InputError as error:
        return error.with_traceback(None)


def as_result(outcome: _core.Fit | str, origin: Source, missing: float | None) -> Fit | InputError:
    if isinstance(outcome, str):
        return InputError(outcome)
    return Fit(outcome, origin.unit, origin.notes, missing)


def warn_about(results: Sequence[Fit | InputError], noun: str) -> None:
    """One warning for a whole batch, attributed to the caller's caller."""
    if concerns := batch_concerns(results, noun):
        warnings.warn("\n".join(concerns), ModelWarning, stacklevel=3)


def batch_concerns(
    results: Sequence[Fit | InputError], noun: str, word: Callable[[str], str] = str
) -> list[str]:
    """How many results failed and how many are in doubt, with the first reason for each."""
    failed, doubted = [], []
    for index, result in enumerate(results):
        if isinstance(result, InputError):
            failed.append((index, str(result)))
        elif concerns := remarks(result._native.warnings()):
            doubted.append((index, word(concerns[0])))
    return [
        f"{len(cases)} of {len(results)} {noun}s {what}. "
        f"The first is {noun} {cases[0][0]}: {cases[0][1]}"
        for cases, what in (
            (failed, "could not be fitted"),
            (doubted, "gave a fit with warnings"),
        )
        if cases
    ]
