"""Finds the regular clock, if there is one, behind times that never decrease.

Stamps of a clock with step dt, rounded to a resolution q, have steps within q of dt, and so have
their sums: rounding errors do not add up. Those of irregular times do, which tells the two apart.
Estimates come from a few thousand probes; only `steps_outside` reads every stamp.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._support.pages import spans

Indices = NDArray[np.intp]

_PROBES = 2048  # steps that an estimate reads
_GLANCE = 256  # steps that are read to rule a clock out
_STRETCHES = 16  # parts of a recording whose errors are compared
_WOBBLE = 0.1  # of a step: calendar months differ this much from their mean
_SLIP = 0.0025  # of a span: in decimal years, a day is this much shorter in a leap year
_MOST_ODD = 0.25  # with a greater share of gaps and repeats, times are irregular
_FEW_ODD = 0.011  # up to this share, a double step is a missed tick rather than rounding
_MOST_ODD_IF_COARSE = 0.05  # in place of _MOST_ODD, where rounding exceeds half a step
_GOLDEN = (np.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Ticks:
    """A regular clock. Step k leads from stamp k to stamp k + 1."""

    step: float
    gaps: Indices  # steps that skip ticks
    repeats: Indices  # steps of zero that rounding does not explain
    jitter: float  # how far the other steps stray, beyond floating-point error


def step_blocks(t: NDArray[Any], start: int, stop: int) -> Iterator[tuple[int, NDArray[Any]]]:
    """Steps start to stop - 1 in blocks, each with the index of its first."""
    for first, last in spans(t, start, stop):
        yield first, t[first + 1 : last + 1] - t[first:last]


def steps_outside(t: NDArray[Any], low: float, high: float, start: int, stop: int) -> Indices:
    """Which of the steps start to stop - 1 are below `low` or above `high`."""
    found = [
        first + np.flatnonzero((steps < low) | (steps > high))
        for first, steps in step_blocks(t, start, stop)
        if steps.min() < low or steps.max() > high
    ]
    return np.concatenate([np.empty(0, np.intp), *found])


def typical_step(t: NDArray[Any]) -> float:
    """The median distance from a stamp to the next different one."""
    moves = _moves(t, 0, len(t) - 1, _PROBES)
    middle = (len(moves) - 1) // 2
    return float(np.partition(moves, middle)[middle])


def find_ticks(t: NDArray[Any], shortest: float, longest: float) -> Ticks | None:
    """The clock behind `t`, whose steps have these extremes, or None if `t` is irregular."""
    steps = len(t) - 1
    noise = _noise(t, 0, steps)
    if shortest > 0 and longest - shortest <= min(2 * noise, _WOBBLE * shortest):
        none = np.empty(0, np.intp)
        return Ticks(_tidy(float(t[-1] - t[0]) / steps, noise / steps), none, none, 0.0)
    if _is_scattered(t, noise):
        return None
    exact = _fit_clock(t, np.array([0, steps]), np.zeros(1))
    if exact and len(exact.gaps) + len(exact.repeats) <= max(3, _FEW_ODD * steps):
        return exact
    if steps < 16 and shortest > 0:  # too few to tell rounding from chance
        return exact
    return _fit_clock(t, *_resolutions(t)) or exact


def _is_scattered(t: NDArray[Any], noise: float) -> bool:
    """Whether a glance rules a clock out. The search takes as long as the fit of a short recording.

    Most steps of a clock lie within its wobble or, if its stamps are rounded, take a few values.
    """
    if len(t) <= _GLANCE // 4:
        return False
    probes = _probes(0, len(t) - 1, _GLANCE)
    steps = np.sort(t[probes + 1] - t[probes])
    half = len(steps) // 2
    widest = (1 + _WOBBLE) / (1 - _WOBBLE)
    repeated = np.count_nonzero(steps[1:] - steps[:-1] <= 4 * noise)
    return bool(
        repeated < _MOST_ODD / 2 * len(steps) and (steps[half:] > widest * steps[:-half]).all()
    )


def find_loose_ticks(t: NDArray[Any]) -> Ticks | None:
    """A tick for each stamp, if the stamps stray by whole steps but always come back.

    So it is where a regular sample is stamped with the time of the nearest event. The least,
    the median or the greatest errors then agree between stretches; those of irregular times do not.
    """
    if len(t) < 16 * _STRETCHES:
        return None
    edges = np.linspace(0, len(t), _STRETCHES + 1).astype(np.intp)
    rows = [_probes(start, stop, _PROBES) for start, stop in pairwise(edges.tolist())]
    step = float(t[-1] - t[0]) / (len(t) - 1)
    errors = np.array([np.quantile(t[k] - t[0] - k * step, [0.1, 0.5, 0.9]) for k in rows])
    slopes = np.polyfit(edges[:-1], errors, 1)[0]
    strays = np.ptp(errors - np.outer(edges[:-1], slopes), axis=0)
    if strays.min() > step:
        return None
    slope = slopes[strays.argmin()]
    none = np.empty(0, np.intp)
    jitter = float(np.ptp(np.diff(t[:_PROBES])))
    return Ticks(_tidy(step + float(slope), step / len(t)), none, none, jitter)


def _probes(start: int, stop: int, count: int) -> Indices:
    """Indices spread evenly over a range, by the golden ratio so as to miss no periodic pattern."""
    if stop - start <= count:
        return np.arange(start, stop)
    return start + (_golden(count) * (stop - start)).astype(np.intp)


@cache
def _golden(count: int) -> NDArray[np.float64]:
    return np.sort(np.arange(count) * _GOLDEN % 1)


def _moves(t: NDArray[Any], start: int, stop: int, count: int) -> NDArray[np.float64]:
    """Distances from some stamps to the next different one, which is at most stamp `stop`."""
    here = t[_probes(start, int(np.searchsorted(t, t[stop])), count)]
    moves: NDArray[np.float64] = (t[np.searchsorted(t, here, "right")] - here).astype(np.float64)
    return moves


def _noise(t: NDArray[Any], start: int, stop: int) -> float:
    """The floating-point error of a step between these stamps."""
    if t.dtype.kind != "f":
        return 0.0
    return 2 * float(np.spacing(max(abs(t[start]), abs(t[stop]))))


def _resolutions(t: NDArray[Any]) -> tuple[Indices, NDArray[np.float64]]:
    """Edges of stretches of steps, and the resolution of the stamps in each (0 if none shows).

    Stamps that keep a number of digits or bits lose resolution at each power of ten or two.
    """
    steps = len(t) - 1
    top = max(abs(float(t[0])), abs(float(t[-1])))
    powers = np.concatenate(
        [
            2.0 ** (np.floor(np.log2(top)) - np.arange(12)),
            10.0 ** (np.floor(np.log10(top)) - np.arange(4)),
        ]
    ).astype(t.dtype)
    # The step across an edge belongs to the coarser side.
    cuts = np.concatenate([np.searchsorted(t, powers) - 1, np.searchsorted(t, -powers, "right")])
    edges = np.unique(np.clip([0, *cuts, steps], 0, steps))
    stretches = list(pairwise(edges.tolist()))
    resolution = np.array([_lattice(t, start, stop) for start, stop in stretches])
    # A short stretch may show too coarse a lattice, but none is coarser than one farther from 0.
    outside_in = np.argsort([-abs(float(t[start]) + float(t[stop])) for start, stop in stretches])
    resolution[outside_in] = np.minimum.accumulate(resolution[outside_in])
    resolution[np.isinf(resolution)] = typical_step(t)
    return edges, resolution


def _lattice(t: NDArray[Any], start: int, stop: int) -> float:
    """What the steps of a stretch are all multiples of: 0 if nothing, infinite if too few show."""
    inner = (start + 1, stop - 1)  # a step across an edge mixes two resolutions
    moves = np.sort(_moves(t, *inner, 256)) if stop - start > 2 else np.empty(0)
    if not len(moves):
        return np.inf
    noise = _noise(t, start, stop)
    spacings = np.diff(moves, prepend=0)
    spacing = float(spacings[spacings > 2 * noise].min(initial=moves[0]))
    multiples = np.rint(moves / spacing)
    fits = np.abs(moves - multiples * spacing) <= 2 * noise * (multiples + 1)
    return spacing if fits.all() else 0.0


def _fit_clock(t: NDArray[Any], edges: Indices, resolution: NDArray[np.float64]) -> Ticks | None:
    """The clock that explains `t`, given the resolution between each two edges."""
    steps = len(t) - 1
    stretches = list(pairwise(edges.tolist()))
    noise = np.array([_noise(t, start, stop) for start, stop in stretches])
    probes = _probes(0, steps, _PROBES)
    probed = (t[probes + 1] - t[probes]).astype(np.float64)
    stretch = np.searchsorted(edges, probes, "right") - 1
    rounding = np.where(resolution > 0, 1.001 * resolution + noise, 0)

    # The first round allows for the median being a rounded step; the second has the true one.
    step, wobble = typical_step(t), 2 * _WOBBLE
    for last_round in (False, True):
        if last_round:  # a clock that ticks on the lattice is not rounded
            rounding = np.where(np.abs(resolution / step - 1) < _FEW_ODD, 0, rounding)
        tolerance = np.maximum(rounding, wobble * step)
        # A median of rounded steps may be far above the true step, never far below.
        low = step - tolerance if last_round or not resolution.any() else 0 * tolerance
        high = step + tolerance
        even = (low[stretch] <= probed) & (probed <= high[stretch])
        if even.mean() < 1 - _MOST_ODD:
            return None
        odd = np.concatenate(
            [steps_outside(t, low[k], high[k], *ends) for k, ends in enumerate(stretches)]
        )
        step, runs, counted = _mean_step(t, odd)
        wobble = _WOBBLE
        if not counted:
            return None

    lengths = t[odd + 1] - t[odd]
    coarse = tolerance.max() > step / 2  # then almost any step passes, so gaps must be rare
    if len(odd) > (_MOST_ODD_IF_COARSE if coarse else _MOST_ODD) * steps:
        return None
    if np.any((lengths > 0) & (lengths < 0.5 * step)):
        return None
    if np.sum(np.diff(odd) == 1) > max(2, len(odd) / 2):  # gap upon gap is a change of rate
        return None
    if _errors_add_up(t, step, odd, edges, tolerance):
        return None
    jitter = float(np.ptp(probed[even]))
    error = max(jitter, noise.max()) * runs**0.5 / counted
    jitter = jitter if jitter > min(2 * noise.max(), _WOBBLE * step) else 0.0
    return Ticks(_tidy(step, error), odd[lengths > 0], odd[lengths == 0], jitter)


def _mean_step(t: NDArray[Any], odd: Indices) -> tuple[float, int, int]:
    """The mean of all steps but the odd ones, the runs that they form, and their number."""
    first = np.concatenate([[0], odd + 1])
    last = np.concatenate([odd, [len(t) - 1]])
    probes = _probes(0, len(t) - 1, _PROBES)
    if np.mean(t[probes + 1] == t[probes]) > 0.4:
        # A run starts and ends part-way through a stamp, so measure between changes of stamp.
        first, last = np.searchsorted(t, t[first], "right"), np.searchsorted(t, t[last])
    first, last = first[last > first], last[last > first]
    counted = int(np.sum(last - first))
    total = float(np.sum(t[last].astype(np.result_type(t, np.int64)) - t[first]))
    return (total / counted, len(first), counted) if total > 0 else (0.0, 0, 0)


def _errors_add_up(
    t: NDArray[Any], step: float, odd: Indices, edges: Indices, tolerance: NDArray[np.float64]
) -> bool:
    """Whether spans of many steps stray farther from the clock than single steps may."""
    steps = len(t) - 1
    per_stamp = max(1, int(tolerance.max() / step))
    for span in (4 * per_stamp, 16 * per_stamp, 64 * per_stamp, 256 * per_stamp):
        first = _probes(0, steps - span + 1, _PROBES)
        first = first[np.searchsorted(odd, first) == np.searchsorted(odd, first + span)]
        if not len(first):
            break
        ends = np.searchsorted(edges, [first, first + span - 1], "right") - 1
        allowed = tolerance[ends].max(axis=0) + _SLIP * span * step
        if np.mean(np.abs(t[first + span] - t[first] - span * step) > allowed) > 0.1:
            return True
    return False


def _tidy(step: float, error: float) -> float:
    """A round step, or the step of a round rate, if one lies within the error of the estimate.

    Times that were summed step by step carry a greater error than their last digit.
    """
    for digits in range(4):
        for candidate in (float(f"{step:.{digits}e}"), 1 / float(f"{1 / step:.{digits}e}")):
            if abs(candidate - step) <= min(max(error, 1e-10 * step), 1e-3 * step):
                return candidate
    return step
