"""What `fit_many` returns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._results.display import band_names, diffusivity_columns
from driftgp._results.fit import Fit

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

INDICATORS = ("restoring_rate", "diffusion")  # of a fit or a window, each with a band
INDICATOR_COLUMNS = tuple(column for name in INDICATORS for column in band_names(name))


class Fits(list[Fit | InputError]):
    """The fit of each recording, or its `InputError`."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> Fit | InputError: ...
    @overload
    def __getitem__(self, index: slice) -> Fits: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Fit | InputError | Fits:
        if isinstance(index, slice):
            return Fits(super().__getitem__(index))
        return super().__getitem__(index)

    def table(self, level: float = 0.95, *, diffusivity: bool = False) -> dict[str, NDArray[Any]]:
        """A row of features for each recording, as columns; NaN where it has no fit.

        `mean` (of x), `restoring_rate` (the mean of -a′) and `diffusion` (the root mean square of
        b) are averages over the data; the last two have columns `_low` and `_high`. `doubtful`
        marks a recording with no fit, or with warnings. `diffusivity` adds the mean of D = b²/2.
        """
        names = ("increments", "lag", "measurement_noise", "mean", *INDICATOR_COLUMNS)
        rows = np.full((len(self), len(names)), np.nan)
        doubtful = np.ones(len(self), bool)
        for index, fit in enumerate(self):
            if isinstance(fit, Fit):
                found = _core.features(fit._native, level)
                bands = (end for name in INDICATORS for end in found[name].values())
                facts = fit.report.increments, fit.lag, fit.measurement_noise
                rows[index] = *facts, found["mean"], *bands
                doubtful[index] = bool(fit.report.warnings)
        columns = dict(zip(names, rows.T, strict=True))
        if diffusivity:
            columns |= diffusivity_columns(columns)
        return {"recording": np.arange(len(self)), **columns, "doubtful": doubtful}

    def to_frame(self, level: float = 0.95, *, diffusivity: bool = False) -> pd.DataFrame:
        """`table` as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.table(level, diffusivity=diffusivity))
