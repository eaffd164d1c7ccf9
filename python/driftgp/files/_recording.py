"""What `read` returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._inputs.forces import HarmonicBias
from driftgp._times.clock import Clock


@dataclass(frozen=True, eq=False)
class Recording:
    """Samples from a table with their clock, ready for `fit`. At most one of `dt` and `t` is set.

    It may hold many recordings, end to end with a gap between them. Iterating gives each alone.
    """

    x: NDArray[Any]
    """The samples, oldest first. NaN is a gap: a missing value, a bad line or a missed tick.

    For a list of columns, it has a column for each.
    """
    dt: float | None = None
    """The step between samples, where it is regular."""
    t: NDArray[np.float64] | None = None
    """Strictly increasing times, where they are irregular."""
    time_unit: str | None = None
    """What `dt` and `t` count, if that is known."""
    notes: tuple[str, ...] = ()
    """What was decided in reading, in sentences for the user."""
    name: str | None = None
    """The heading of the first column of values, if it has one."""
    rows: int = 0
    """Rows of data in the file."""
    bad_lines: tuple[int, ...] = ()
    """Lines that could not be read, counted from 1."""
    warnings: tuple[str, ...] = ()
    """Where data was lost, or may have been misread."""
    clock: Clock | None = field(default=None, repr=False)
    """The file's own time stamps, where they were used for a single recording."""
    names: tuple[str | None, ...] = ()
    """The heading of each column of values."""
    periods: tuple[float | None, ...] = ()
    """The period of each column of values, if the file calls it an angle."""
    tracks: NDArray[Any] | None = None
    """The label of each recording, if there are several."""
    starts: NDArray[np.intp] | None = field(default=None, repr=False)
    """Where each of those recordings starts in `x`."""
    force: NDArray[np.float64] | HarmonicBias | None = None
    """A known applied force, in kT per unit of x, which `fit` takes."""
    source: str | None = None
    """The name of its file."""

    @property
    def period(self) -> float | None:
        """The period of the first column, which `fit` takes unless it is given another."""
        return self.periods[0] if self.periods else None

    def __iter__(self) -> Iterator[Recording]:
        starts = [0] if self.starts is None else self.starts.tolist()
        for start, stop in zip(starts, [*(each - 1 for each in starts[1:]), None], strict=True):
            x, t = self.x[start:stop], None if self.t is None else self.t[start:stop]
            force = self.force[start:stop] if isinstance(self.force, np.ndarray) else self.force
            yield replace(self, x=x, t=t, force=force, rows=len(x), tracks=None, starts=None)
