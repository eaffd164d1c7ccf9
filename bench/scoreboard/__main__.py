"""Scores the bands of the default fit on random problems, by design and by step."""

import argparse
import sys
from pathlib import Path

from . import problems, sensors, tables
from .scores import score

PAGE = Path(__file__).parents[2] / "docs" / "accuracy.md"
END = "<!-- End of the table. -->"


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
        save(table, "--sensors --save" if options.sensors else "--save")


def save(table: str, flags: str) -> None:
    start = f"<!-- python -m bench.scoreboard {flags} writes this table. -->"
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(start)
    _, end, after = rest.partition(END)
    if not end:
        sys.exit(f"{PAGE} lacks the marker {start}, or {END} after it")
    PAGE.write_text(f"{before}{start}\n\n{table}\n\n{END}{after}", encoding="utf-8")


if __name__ == "__main__":
    main()
