"""Fits a simulated double well and the sunspot record, and draws both."""

from __future__ import annotations

import textwrap
import time
from importlib import resources
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from driftgp._fitting.single import fit
from driftgp._results.plotting import panels
from driftgp._simulation import simulate
from driftgp.cli._outputs import check_targets, write_picture

if TYPE_CHECKING:
    from driftgp._inputs.arrays import Doubles
    from driftgp._results.fit import Fit
    from driftgp._results.plotting import Panels


def sunspots() -> Doubles:
    """The monthly sunspot number from January 1749 to June 2009.

    From the NOAA National Geophysical Data Center; in the public domain.
    """
    with (resources.files("driftgp") / "data" / "sunspots_monthly.csv").open() as file:
        return np.loadtxt(file, delimiter=",", skiprows=1, usecols=1)


def run(output: str) -> None:
    """Prints what the default fits find, and saves their picture as `output`."""
    can_draw = find_spec("matplotlib") is not None
    if can_draw:
        check_targets([("--plot", output)], inputs=[])
    print("1. A simulated double well: dx = 3(x - x^3) dt + dW, sampled every 0.1")
    well = _study(simulate(_well_drift, 1.0, 100_000, 0.1, x0=1.0, seed=0), 0.1)
    _say(f"Mean time from -1 to 1: {well.passage_time(-1, 1)}; the true value is 8.31")

    print("\n2. Monthly sunspots, 1749-2009 (NOAA National Geophysical Data Center); time in years")
    sun = _study(sunspots(), 1 / 12)
    _say("The Sun has an eleven-year cycle, so a first-order model holds only roughly.")

    if not can_draw:
        print("\nFor a picture of the curves and their bands, install the extra `plot`.")
        return
    write_picture(output, lambda: _draw(well, sun))
    print(f"\nThe curves and their bands are drawn in {output}. Its grey dots are naive binned")
    print("estimates, which a coarse step or measurement noise biases.")


def _draw(well: Fit, sun: Fit) -> Panels:
    axes = panels(None, 2, 3)
    well.plot(axes[:3], label="x of the double well")
    x = np.linspace(*well.support, 200)
    for panel, truth in zip(axes[:2], (_well_drift(x), np.ones_like(x)), strict=True):
        panel.plot(x, truth, "k--", lw=1, label="truth")
    axes[0].legend(fontsize="small", frameon=False)
    sun.plot(axes[3:], label="sunspot number")
    return axes


def _well_drift(x: Doubles) -> Doubles:
    return 3 * (x - x**3)


def _study(x: Doubles, dt: float) -> Fit:
    start = time.perf_counter()
    result = fit(x, dt)
    _say(f"Fitted {len(x):,} samples in {1e3 * (time.perf_counter() - start):.1f} ms")
    _say(result)
    for equilibrium in result.equilibria():
        _say(f"Equilibrium: {equilibrium}")
    _say(result.diagnose(x, dt))
    return result


def _say(what: object) -> None:
    print(textwrap.indent(str(what), "   "))
