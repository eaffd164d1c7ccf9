"""Many recordings whose rows share a table, laid end to end with a gap after each.

No increment crosses a gap, so one pass over the result treats them as independent. Nothing here
does Python work for each recording.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._times.clock import SORTED
from driftgp._times.resolve import MOST_REPEATS, resolve_times
from driftgp._times.stamps import elapsed
from driftgp._times.ticks import Indices

_MOST_RUNNING = 0.6  # of the long steps; if more follow one another, they are no chance losses


class Tracks(NamedTuple):
    x: NDArray[Any]
    dt: float | None
    t: NDArray[np.float64] | None
    unit: str | None
    #: Where each recording starts in `x`, and its first row in the table.
    starts: Indices
    first_rows: Indices
    notes: list[str]
    warnings: list[str]


def lay_end_to_end(
    x: NDArray[Any],
    labels: Sequence[NDArray[Any]],
    stamps: NDArray[Any] | None,
    counts_frames: bool,
    unit: str | None,
    place: Callable[[int], str],
) -> Tracks:
    """Rows that agree in all `labels` are one recording, in the order of `stamps` or of the table.

    Frames are ticks as they stand. Other stamps get the clock that all their values share.
    """
    track = np.zeros(len(x), np.intp) if not labels else _codes(labels[0])
    for label in map(_codes, labels[1:]):
        track = _codes(track * (label.max() + 1) + label)
    notes: list[str] = []
    tick: float | None = 1.0
    if stamps is None:
        ticks, order = np.arange(len(x)), _sorting(track)
    else:
        if counts_frames:
            ticks = stamps.astype(np.intp)
        else:
            moments = np.unique(stamps)
            clock = resolve_times(moments, unit=unit)
            missed = np.zeros(len(moments), np.intp)
            missed[clock.gaps] = clock.missed
            ticks = (np.cumsum(missed + 1))[np.searchsorted(moments, stamps)]
            tick, unit = clock.dt, clock.unit
            notes += [note for note in clock.notes if not note.startswith("Gaps")]
        rank = _codes(ticks)
        order = _sorting(track * (rank.max() + 1) + rank)
    if order is not None:
        x, track, ticks = x[order], track[order], ticks[order] if stamps is not None else ticks

    def row(samples: Any) -> Any:
        return samples if order is None else order[samples]

    firsts = np.flatnonzero(np.concatenate([[True], track[1:] != track[:-1]]))
    notes += [SORTED] * (order is not None and len(firsts) == 1)
    steps = np.empty(len(x), np.intp)  # step k leads to sample k
    np.subtract(ticks[1:], ticks[:-1], out=steps[1:])
    steps[firsts] = -1
    repeats = np.flatnonzero(steps == 0)
    if len(repeats) > max(3, MOST_REPEATS * len(x)):
        raise InputError(
            f"{len(repeats):,} of {len(x):,} rows repeat a time of their recording, the first at "
            f"{place(row(repeats[0]))}; set `track=` to every column that tells recordings apart, "
            "or to none if there is only one"
        )
    if len(firsts) + len(repeats) == len(x):
        raise InputError("each of its recordings has one sample only; see `track=`")
    stride = _stride(steps) if tick else None
    if stride is None:
        spacing = np.minimum(steps, 1)
    else:
        spacing = steps if stride == 1 else steps // stride
        if len(skips := np.flatnonzero(spacing > 1)):
            first = place(row(skips[0]))
            notes.append(f"Gaps in the times: {len(skips):,}, the first before {first}.")
            if spacing[skips].sum(dtype=float) > 2 * len(x):  # so that pauses cost no memory
                spacing[skips] = np.minimum(spacing[skips], 2 * len(x) // len(skips))
    spacing[firsts], spacing[0] = 2, 0
    positions = np.cumsum(spacing)
    laid = np.full((positions[-1] + 1, *x.shape[1:]), np.nan, np.result_type(x.dtype, np.float32))
    laid[positions] = x
    clashes = repeats[(np.abs(x[repeats] - x[repeats - 1]) > 0).any(axis=tuple(range(1, x.ndim)))]
    laid[positions[clashes]] = np.nan
    warnings = [
        f"Times at which a recording has two values, treated as gaps: {len(clashes):,}, the first "
        f"at {place(row(first))}."
        for first in clashes[:1]
    ]
    layout = (positions[firsts], row(firsts), notes, warnings)
    if stamps is None or (tick and stride):
        return Tracks(laid, tick and stride and tick * stride, None, unit, *layout)
    unit = "day" if unit == "business day" else unit
    times = elapsed(stamps if order is None else stamps[order], stamps[0], unit)
    lengths = np.diff(times, prepend=times[0])
    lengths[firsts] = 2 * np.median(lengths[spacing == 1])
    t = np.interp(np.arange(len(laid)), positions, np.cumsum(lengths) - lengths[0])
    return Tracks(laid, None, t, unit, *layout)


def _codes(values: NDArray[Any]) -> Indices:
    """Whole numbers from 0 to 2³¹ that are ordered as the values are."""
    values = values.astype(np.intp) if values.dtype.kind == "i" and values.itemsize < 8 else values
    low, high = values.min(), values.max()
    if float(high) - float(low) < 2**31:
        shifted = values - low if low else values
        codes = shifted.astype(np.intp, copy=False)
        if values.dtype.kind != "f" or np.array_equal(codes, shifted):
            return codes
    return np.searchsorted(np.unique(values), values)


def _sorting(keys: Indices) -> Indices | None:
    """The stable order of keys that are not negative, or None if they have it."""
    if np.all(keys[1:] >= keys[:-1]):
        return None
    bits = len(keys).bit_length()
    if int(keys.max()) >> (63 - bits):
        return np.argsort(keys, kind="stable")
    # Sorting numbers is several times faster than sorting indices, so each carries its index.
    packed = keys << bits
    packed |= np.arange(len(keys), dtype=np.min_scalar_type(-len(keys)))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def _stride(steps: Indices) -> int | None:
    """The ticks in a step, or None if the longer steps are the rule in some recordings."""
    if steps.max() == 1:
        return 1
    steps = steps[steps > 0]
    stride = 1 if steps.min() == 1 else int(np.gcd.reduce(steps))
    long = steps > stride
    running = np.count_nonzero(long[1:] & long[:-1])
    return None if running > max(2, _MOST_RUNNING * np.count_nonzero(long)) else stride
