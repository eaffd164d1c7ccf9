"""What the default fit finds on each real recording, and how far to trust it.

DRIFTGP_DATA=folder python bench/real_recordings.py [--save] [--reports] [NAME ...]
"""

import argparse
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import driftgp

PAGE = Path(__file__).parents[1] / "docs" / "real-recordings.md"
MARKER = "<!-- python bench/real_recordings.py --save writes everything below. -->"
HEADER = (
    "Recording",
    "Landscape",
    "Time scale",
    "Forecasts",
    "Findings",
    "Increments",
    "Lag",
    "Sensor",
    "Stable states",
    "Restoring rate",
    "b",
)


@dataclass(frozen=True)
class Case:
    title: str
    load: Callable[[Path], Any]
    dt: float | None = None


def file(name: str, *column: Any, **reading: Any) -> Callable[[Path], Any]:
    return lambda folder: driftgp.read(folder / name, *column, **reading)


def bead(folder: Path) -> Any:
    return 1e6 * np.loadtxt(folder / "bead_in_water.txt")[:, 0]


def glacial_ngrip(folder: Path) -> Any:
    core = driftgp.read(folder / "NGRIP_10yr.csv", "d18O", time="Age_BP", age=True)
    return core.x[core.clock.stamp_at(np.arange(len(core.x))) > 11_700]


def cells(folder: Path) -> Any:
    return list(np.genfromtxt(folder / "cell_hopping_x.txt"))


def dihedral(folder: Path) -> Any:
    return list(np.loadtxt(folder / "alanine" / "5.psi").reshape(-1, 20))


CASES = {
    "bead": Case("Bead in a trap (µm, s)", bead, 1 / 145),
    "riboswitch": Case("Riboswitch (nm, s)", file("riboswitch.txt", rate=10_000)),
    "cyanobacteria": Case("Cyanobacteria (per sample)", file("cyanobacteria.csv", dt=1)),
    "ngrip": Case("NGRIP δ¹⁸O before 11,700 years ago (‰, year)", glacial_ngrip, 10.0),
    "grip": Case("GRIP δ¹⁸O (‰, year)", file("GRIPD18O.DAT", 2, time=3, age=True)),
    "may": Case("May's grazing model, simulated", file("MayData1D.mat", dt=0.01)),
    "pairwise": Case("Group polarisation, simulated", file("pairwise.csv", 1, dt=1)),
    "fish": Case("Fish polarisation, first column (s)", file("fish_polarisation.csv", 1, dt=0.12)),
    "treasury": Case("Treasury bill rate (%, year)", file("DTB3.csv", time_unit="year")),
    "sunspots": Case("Monthly sunspots (year)", file("SN_m_tot_V2.0.csv", 4, dt=1 / 12)),
    "daily": Case("Daily sunspots (day)", file("SN_d_tot_V2.0.csv", 5, dt=1, missing=-1)),
    "needle": Case("Needle EMG (mV, s)", file("emg_healthy.txt", 2, rate=4000)),
    "rest": Case("EMG at rest (counts, s)", file("emg_rest.txt", rate=1000)),
    "bursts": Case("EMG in bursts (counts, s)", file("emg_bursts.txt", rate=1000)),
    "grid": Case(
        "Grid frequency before an outage (s)", file("bus_voltage_freq_A.npz", "xx", time="tt")
    ),
    "cells": Case("Hopping cells, 149 tracks (µm, hour)", cells, 1 / 6),
    "membrane": Case(
        "Membrane proteins, x of 7,529 tracks (s)",
        file("membrane_tracks.txt", 2, track=1, rate=30),
    ),
    "psi": Case("Alanine ψ in water (degrees, ps)", dihedral, 1.0),
    "vacuum": Case("Alanine ψ in vacuum (radians, ps)", file("alanine/COLVAR", "psi")),
}


def short(value: float, digits: int = 2) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


def trust(verdict: driftgp.Verdict) -> str:
    if verdict.trust in ("holds", "cannot tell"):
        return verdict.trust
    size = f"{verdict.off_by:.0%}" if verdict.off_by <= 1 else f"×{short(verdict.off_by)}"
    return f"{verdict.trust}, {size}"


def sensor(fit: driftgp.Fit) -> str:
    """Only a part that alters the variance of an increment by 2% is named."""
    variance = np.average(fit.diffusion(fit.bins["x"]) ** 2, weights=fit.bins["time"]) * fit.step
    parts = [f"noise {short(fit.measurement_noise)}"] * int(
        2 * fit.measurement_noise**2 > 0.02 * variance
    )
    parts += [f"exposure {short(fit.exposure)}"] * int(fit.exposure / 3 > 0.02)
    return ", ".join(parts) or "none"


def row(title: str, fit: driftgp.Fit, diagnosis: driftgp.Diagnosis) -> list[str]:
    features = {name: column[0] for name, column in driftgp.Fits([fit]).table().items()}
    bands = [
        "{} [{}, {}]".format(*(short(features[name + end], 3) for end in ("", "_low", "_high")))
        for name in ("restoring_rate", "diffusion")
    ]
    states = [short(point.x, 3) for point in fit.equilibria() if point.stable]
    verdicts = (diagnosis.landscape, diagnosis.time_scale, diagnosis.forecasts)
    kinds = dict.fromkeys(finding.kind for finding in diagnosis.findings)
    return [
        title,
        *map(trust, verdicts),
        ", ".join(kinds) or "none",
        f"{fit.report.increments:,}",
        str(fit.lag),
        sensor(fit),
        ", ".join(states) or "none",
        *bands,
    ]


def examine(case: Case, folder: Path, print_reports: bool) -> list[str]:
    x = case.load(folder)
    try:
        fit = driftgp.fit(x, case.dt)
    except driftgp.InputError as error:
        return [case.title, *[""] * (len(HEADER) - 2), f"refused: {error}"]
    diagnosis = fit.diagnose(x, case.dt)
    if print_reports:
        print(f"# {case.title}", fit, *fit.equilibria(), diagnosis, "", sep="\n")
    return row(case.title, fit, diagnosis)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(CASES)}")
    parser.add_argument("--reports", action="store_true", help="print each fit and diagnosis")
    parser.add_argument("--save", action="store_true", help="write the table into the docs")
    options = parser.parse_args()
    if "DRIFTGP_DATA" not in os.environ:
        parser.error("DRIFTGP_DATA must name the folder of real recordings")
    if set(options.names) - set(CASES) or (options.save and options.names):
        parser.error(f"name some of {', '.join(CASES)}, or none in order to save")

    warnings.simplefilter("ignore", driftgp.ModelWarning)
    folder = Path(os.environ["DRIFTGP_DATA"])
    rows = [examine(CASES[name], folder, options.reports) for name in options.names or CASES]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (HEADER, ["---"] * len(HEADER), *rows))
    print(table)
    if options.save:
        text = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
        PAGE.write_text(f"{text}{MARKER}\n\n{table}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
