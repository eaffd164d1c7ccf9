"""Scores the bands of the default fit on random problems, by design and by step."""

import argparse
import sys

from ..pages import replace_table
from . import problems, sensors, tables
from .scores import score


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.scoreboard", description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=800, help="problems (default: 800)")
    parser.add_argument("--sensors", action="store_true", help="record through a random sensor")
    parser.add_argument("--save", action="store_true", help="update the table in the docs")
    options = parser.parse_args()
    if options.count < 1 or options.first_seed < 0:
        parser.error("--count must be at least 1, and --first-seed at least 0")

    source = sensors if options.sensors else problems
    seeds = range(options.first_seed, options.first_seed + options.count)
    scores = []
    for seed in seeds:
        scores.append(score(source.problem(seed)))
        print(f"{seed}: {scores[-1]}", file=sys.stderr)

    table = tables.report(scores, source.DESIGNS, f"seeds {seeds[0]} to {seeds[-1]}")
    print(table)
    if options.save:
        flags = "--sensors --save" if options.sensors else "--save"
        replace_table("accuracy.md", f"python -m bench.scoreboard {flags}", table)


if __name__ == "__main__":
    main()
