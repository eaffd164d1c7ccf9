"""A field as text for a terminal and as HTML for a notebook."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from driftgp._results.display import Description, notes_and_warnings, position, with_band
from driftgp._times.units import with_unit

if TYPE_CHECKING:
    from driftgp._fields.fit import FieldFit


def describe_field(field: FieldFit) -> Description:
    report, names = field.report, field.names
    ranges = (
        f"{name} from {position(low, high - low)} to {position(high, high - low)}"
        for name, (low, high) in zip(names, field.support, strict=True)
    )
    lag = f" (lag {field.lag})" if field.lag > 1 else ""
    facts = [
        f"{report.increments:,} increments of step {with_unit(field.step, field.time_unit)}{lag}; "
        f"coarseness {field.coarseness:.2f}; exposure {field.exposure:.2f}",
        "; ".join(ranges),
    ]

    count, mean, _ = field.cells
    drift, error, b = field.drift(mean), field.drift.std(mean), field.diffusion(mean)
    rows = [["", "size of a", "its error", "b [5%, 95% of the data]", "measurement noise"]]
    for i, name in enumerate(field._driven_names()):
        sizes = (np.sqrt(count @ each[:, i] ** 2 / count.sum()) for each in (drift, error))
        order = np.argsort(b[:, i])
        quantiles = np.interp([0.5, 0.05, 0.95], np.cumsum(count[order]) / count.sum(), b[order, i])
        noise = f"{field.measurement_noise[i]:.3g}"
        rows.append([name, *(f"{each:.3g}" for each in sizes), with_band(*quantiles), noise])

    law = f"d{'xv'[field.order - 1]} = a dt + B dW"
    title = f"Field of {law} over ({', '.join(names)})"
    return Description(title, facts, rows, notes_and_warnings(report))
