"""What `read` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftgp._times.clock import Clock


@dataclass(frozen=True, eq=False)
class Recording:
    """Samples from a file with their clock, ready for `fit`. At most one of `dt` and `t` is set."""

    #: Oldest first. NaN is a gap: a missing value, an unreadable line or a missed tick.
    #: For a list of columns, it has a column for each.
    x: NDArray[Any]
    dt: float | None
    #: Strictly increasing times, where they are irregular.
    t: NDArray[np.float64] | None
    #: What `dt` and `t` count, if that is known.
    time_unit: str | None
    #: What was decided in reading, in sentences for the user.
    notes: tuple[str, ...]
    #: The heading of the column of values, if it has one.
    name: str | None
    #: Rows of data in the file.
    rows: int
    #: Lines that could not be read, counted from 1.
    bad_lines: tuple[int, ...] = ()
    #: Where data was lost, or may have been misread.
    warnings: tuple[str, ...] = ()
    #: The file's own time stamps, where they were used.
    clock: Clock | None = field(default=None, repr=False)
    #: The heading of each column of values.
    names: tuple[str | None, ...] = ()
