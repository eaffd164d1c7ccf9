"""Prints the tables of docs/fields.md."""

import time
import warnings

import click
import numpy as np

import driftgp
from field_models import SYSTEMS, path, scores, truth

from .peer import sfi_estimates
from .random_systems import score

SAMPLES = 200_000
# system, step, noise, exposure
CASES = [
    ("swirl", 0.01, 0, 0),
    ("swirl", 0.1, 0, 0),
    ("swirl", 0.01, 0.1, 0),
    ("swirl", 0.05, 0, 1),
    ("toggle", 0.1, 0, 0),
    ("holes", 0.02, 0, 0),
    ("muller", 0.01, 0, 0),
    ("hopf", 0.2, 0, 0),
    ("lorenz", 0.02, 0, 0),
    ("ring", 0.05, 0, 0),
    ("duffing", 0.05, 0, 0),
    ("duffing", 0.2, 0, 0),
    ("duffing", 0.05, 0.01, 0),
    ("vdp", 0.05, 0, 0),
    ("vdp", 0.2, 0, 0),
    ("swimmer", 0.05, 0, 0),
]


def label(name: str, dt: float, noise: float, exposure: float) -> str:
    return f"{name}, {dt}" + f", noise {noise}" * bool(noise) + ", exposure 1" * bool(exposure)


def timed_scores(name: str, dt: float, noise: float, exposure: float, seed: int) -> list[float]:
    x = path(name, SAMPLES, dt, seed, noise, exposure)
    start = time.process_time()
    field = driftgp.fit_field(x, dt, order=SYSTEMS[name][1], threads=1)
    seconds = time.process_time() - start
    return [*scores(field, *truth(name)), seconds]


@click.group()
def main() -> None:
    warnings.simplefilter("always", driftgp.ModelWarning)


@main.command()
@click.option("--seeds", default=10)
def systems(seeds: int) -> None:
    """Error, coverage and processor time on the named systems."""
    print("| System, step | Drift error | Coverage | Error of b | ms |\n|---|---|---|---|---|")
    for case in CASES:
        error, coverage, b, seconds = np.mean([timed_scores(*case, k) for k in range(seeds)], 0)
        print(f"| {label(*case)} | {error:.4f} | {coverage:.1%} | {b:.1%} | {1e3 * seconds:.0f} |")


@main.command()
@click.option("--first", default=0, help="The first seed.")
@click.option("--count", default=200)
def random(first: int, count: int) -> None:
    """How often a random system is over 5 sd off. Those that are, or that warn, are listed."""
    results = [score(seed) for seed in range(first, first + count)]
    for result in results:
        result["off"] = max(result.get("z_a", 0), result.get("z_b", 0)) > 5
        if result["off"] or result.get("warnings", True):
            print(result)
    print(
        "| Sensor | Systems | Refused | Warned | Over 5 sd, no warning "
        "| Coverage of a | Of b | Median error |"
    )
    print("|---" * 8 + "|")
    for name, parity in (("none", 0), ("noise or blur", 1)):
        own = [result for result in results if result["seed"] % 2 == parity]
        fitted = [result for result in own if "refused" not in result]
        warned = sum(bool(result["warnings"]) for result in fitted)
        silent = sum(result["off"] and not result["warnings"] for result in fitted)
        a, b, error = (
            [result[key] for result in fitted] for key in ("cover_a", "cover_b", "error")
        )
        print(
            f"| {name} | {len(own)} | {len(own) - len(fitted)} | {warned} | {silent} "
            f"| {np.mean(a):.1%} | {np.mean(b):.1%} | {np.median(error):.3f} |"
        )


@main.command()
@click.argument("rows", nargs=-1, type=click.IntRange(0, len(CASES) - 1))
@click.option("--degree", default=3, help="Of the peer's polynomials.")
@click.option("--parametric", is_flag=True, help="Run its parametric estimator too, which is slow.")
def peer(rows: tuple[int, ...], degree: int, parametric: bool) -> None:
    """Error and processor time beside StochasticForceInference, on the first seed of these rows."""
    for case in [CASES[row] for row in rows] or CASES:
        name, dt, noise, exposure = case
        (points, a, _), (error, _, _, seconds) = truth(name), timed_scores(*case, 0)
        print(f"{label(*case)}: driftgp {error:.4f} in {seconds:.3f} s", flush=True)
        x, noisy = path(name, SAMPLES, dt, 0, noise, exposure), bool(noise or exposure)
        for slow in [False, True][: 1 + parametric]:
            estimates = sfi_estimates(x, dt, SYSTEMS[name][1], points, degree, slow, noisy)
            for preset, drift, seconds in estimates:
                error = np.linalg.norm(drift - a) / np.linalg.norm(a)
                print(f"  {preset}, degree {degree}: {error:.4f} in {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
