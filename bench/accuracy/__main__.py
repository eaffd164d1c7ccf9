"""Scores methods on simulated paths, and prints them beside the stored scores of the others."""

import argparse
import sys

from ..pages import replace_table
from . import scores, tables
from .cases import CASES
from .methods import METHODS


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.accuracy", description=__doc__)
    parser.add_argument(
        "--methods",
        nargs="*",
        choices=METHODS,
        default=["kolmogorov", "euler", "ito15"],
        help="the methods to run (default: driftgp's three schemes)",
    )
    parser.add_argument("--models", nargs="+", choices=sorted({case.model for case in CASES}))
    parser.add_argument("--rows", nargs="+", type=int, help="rows of the table, counted from 1")
    parser.add_argument("--seeds", type=int, default=20, help="paths for each row (default: 20)")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--save", action="store_true", help="store the scores and update the docs")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be at least 1")

    cases = [
        case
        for row, case in enumerate(CASES, start=1)
        if case.model in (options.models or [case.model]) and row in (options.rows or [row])
    ]
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    results = {method: scores.load(method) for method in METHODS}
    for method in options.methods:
        for case in cases:
            result = results[method][case.label] = scores.score(method, case, seeds)
            print(f"{method}: {case.label}: {result}", file=sys.stderr)
            if options.save:
                scores.save(method, case.label, result)

    print(tables.report(results, cases))
    if options.save:
        replace_table(
            "accuracy.md", "python -m bench.accuracy --save", tables.digest(results, CASES)
        )


if __name__ == "__main__":
    main()
