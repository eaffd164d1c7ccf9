"""`driftgp simulate`."""

from __future__ import annotations

import warnings

import numpy as np

from driftgp._errors import InputError, ModelWarning
from driftgp._loading import load
from driftgp._results.fit import Fit
from driftgp.cli import _outputs


def run(
    saved: str,
    samples: int,
    dt: float | None,
    x0: float | None,
    paths: int,
    seed: int | None,
    out: str,
) -> None:
    _outputs.check_targets([("--out", out)], [saved])
    fit = load(saved)
    if not isinstance(fit, Fit):
        raise InputError(
            f"{saved}: it holds no fit of one variable, as `driftgp fit --save` writes"
        )
    step = dt or fit.step / fit.lag
    warnings.simplefilter("always", ModelWarning)  # Paths do not carry their own.
    rows = fit.simulate(samples, step, x0, seed, paths=paths)
    names = [f"x{k + 1}" for k in range(paths)] if paths > 1 else ["x"]
    times = np.arange(samples) / (1 / step)  # 3 / 10 is written 0.3, but 3 * 0.1 is not
    _outputs.write_numbers(out, {"t": times, **dict(zip(names, rows, strict=True))})
