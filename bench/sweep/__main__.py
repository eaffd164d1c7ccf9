"""Times each feature, and prints a Markdown table. Needs Linux, for the peak memory."""

import argparse
import json
import sys
from itertools import product
from pathlib import Path

from . import CACHE, ROOT, table
from .data import SHAPES, discard
from .features import FEATURES, INTERFACES
from .running import Case, Cost, measure

PAGE = ROOT / "docs" / "benchmarks.md"
SECOND_LOOK = 0.5  # seconds for each of two cases whose growth seems too steep


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.sweep", description=__doc__)
    for name, choices in (("features", FEATURES), ("interfaces", INTERFACES), ("data", SHAPES)):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=list(choices))
    parser.add_argument("--sizes", nargs="+", type=float, default=[1e2, 1e4, 1e6, 1e8])
    parser.add_argument("--by-data", action="store_true", help="a row for each kind of data")
    parser.add_argument(
        "--seconds", type=float, default=0.02, help="repeat each case for this long (default: 0.02)"
    )
    parser.add_argument(
        "--record", type=Path, help="add results to this file, and skip the cases that it holds"
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help=f"fail if ten times the input takes over {table.MOST_GROWTH} times as long",
    )
    parser.add_argument("--write", action="store_true", help=f"rewrite the table in {PAGE.name}")
    options = parser.parse_args()
    if min(options.sizes) < 100:
        parser.error("--sizes must be at least 100")
    return options


class Sweep:
    def __init__(self, record: Path | None) -> None:
        self.record = record
        self.results: dict[Case, Cost] = {}
        self.faults: list[str] = []
        self.known: dict[Case, Cost] = {}
        if record and record.exists():
            rows = map(json.loads, record.read_text().splitlines())
            self.known = {Case(*case): Cost(*cost) for case, cost in rows}

    def take(self, cases: list[Case], seconds: float) -> None:
        """Measures cases that differ only in their feature, and keeps the best of each."""
        features = [case.feature for case in cases]
        for case, cost in measure(features, *cases[0][1:], seconds) if cases else ():
            self.results[case] = min(cost, self.results.get(case, cost))
            if self.record:
                with self.record.open("a") as record:
                    print(json.dumps([case, self.results[case]]), file=record)

    def run(self, options: argparse.Namespace, shape: str, n: int) -> None:
        """Every case of one recording. The smaller ones have been run."""
        for interface in options.interfaces:
            names = (
                name for name in options.features if FEATURES[name].applies(interface, shape, n)
            )
            cases = [Case(name, interface, shape, n) for name in names]
            self.results |= {case: self.known[case] for case in cases if case in self.known}
            fresh = [case for case in cases if case not in self.known]
            self.take(fresh, options.seconds)
            self.faults += [f"{case} failed" for case in cases if case not in self.results]
            # A few runs may all have been disturbed, so both cases of a steep step get more.
            for small, large in table.too_steep(self.results) if options.check else ():
                if large in fresh:
                    self.take([small], SECOND_LOOK)
                    self.take([large], SECOND_LOOK)
        discard(shape, n)


def main() -> int:
    options = parse()
    CACHE.mkdir(parents=True, exist_ok=True)
    sweep = Sweep(options.record)
    for shape, n in product(options.data, sorted(map(int, options.sizes))):
        sweep.run(options, shape, n)
    order = sorted(sweep.results, key=lambda case: options.features.index(case.feature))
    results, faults = {case: sweep.results[case] for case in order}, sweep.faults

    print(table.markdown(results, options.by_data))
    if options.write:
        PAGE.write_text(table.into_page(PAGE.read_text(), results))
    for (_, case), growth in table.too_steep(results).items() if options.check else ():
        faults.append(f"{case} grows {growth:.1f}-fold for ten times the input")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
