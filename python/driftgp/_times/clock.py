"""When samples were taken, and how to put them in that order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from driftgp._errors import InputError
from driftgp._times.ticks import Indices

REVERSED = "The samples run newest first, and were reversed."
SORTED = "The rows were sorted by their times."


def no_indices() -> Indices:
    return np.empty(0, np.intp)


@dataclass(frozen=True)
class Clock:
    """When the samples were taken. Exactly one of `dt` and `t` is set.

    Both describe `arrange(x)`, not `x` itself.
    """

    dt: float | None
    #: Strictly increasing. Dates count from the oldest; plain numbers keep their origin.
    t: NDArray[np.float64] | None
    #: Such as "second" or "year". None for plain numbers whose unit was not given.
    unit: str | None
    #: What was decided about the times, in sentences for the user.
    notes: tuple[str, ...] = ()
    #: The stamps as they were given, oldest first.
    stamps: NDArray[Any] = field(default_factory=no_indices, repr=False)
    newest_first: bool = False
    #: Samples, counted from the oldest, that are dropped because they repeat a stamp.
    dropped: Indices = field(default_factory=no_indices, repr=False)
    #: Samples that follow missed ticks, and the number of NaN that go before each.
    gaps: Indices = field(default_factory=no_indices, repr=False)
    missed: Indices = field(default_factory=no_indices, repr=False)

    def arrange(
        self, x: Any, allocate: Callable[[int, np.dtype[Any]], NDArray[Any]] = np.empty
    ) -> Any:
        """The samples oldest first, with NaN at missed ticks: `x` or a view of it, if that will do.

        A masked array stays masked where it is not copied, and gets NaN where it is.
        """
        size = len(self.stamps)
        if len(x) != size:
            raise InputError(f"x has {len(x)} samples but t has {size} times; they must match")
        if self.newest_first:
            x = x[::-1]
        if not len(self.gaps) and not len(self.dropped):
            return x
        x = np.asanyarray(x)
        dtype = x.dtype if x.dtype.kind == "f" else np.result_type(x.dtype, np.float32)
        if np.ma.isMaskedArray(x):
            x = np.ma.filled(x.astype(dtype), np.nan)
        x = np.delete(x, self.dropped, axis=0) if len(self.dropped) else np.asarray(x)
        gaps = self._gaps_among_kept()
        present = np.ones(len(x) + int(self.missed.sum()), bool)
        present[np.repeat(gaps, self.missed) + np.arange(len(present) - len(x))] = False
        arranged = allocate(len(present) * x[0].size, dtype).reshape(-1, *x.shape[1:])
        arranged[~present] = np.nan
        arranged[present] = x
        return arranged

    def stamp_at(self, positions: ArrayLike) -> NDArray[Any]:
        """The stamps, as given, of arranged samples. A missed tick gets the next sample's."""
        gaps, inserted = self._gaps_among_kept(), np.cumsum([0, *self.missed])
        passed = np.searchsorted(gaps + inserted[1:], positions, "right")
        kept = np.minimum(positions - inserted[passed], np.append(gaps, len(self.stamps))[passed])
        skipped = np.searchsorted(self.dropped - np.arange(len(self.dropped)), kept, "right")
        stamps: NDArray[Any] = self.stamps[kept + skipped]
        return stamps

    def _gaps_among_kept(self) -> Indices:
        return self.gaps - np.searchsorted(self.dropped, self.gaps)
