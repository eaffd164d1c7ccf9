"""The tables that the benchmarks print, and keep in the docs."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
END = "<!-- End of the table. -->"


def markdown_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def replace_table(page: str, command: str, table: str) -> None:
    """Puts `table` after the comment that names `command`, in place of the one there."""
    path, start = DOCS / page, f"<!-- {command} writes this table. -->"
    before, _, rest = path.read_text(encoding="utf-8").partition(start)
    _, end, after = rest.partition(END)
    if not end:
        sys.exit(f"{path} lacks the marker {start}, or {END} after it")
    path.write_text(f"{before}{start}\n\n{table}\n\n{END}{after}", encoding="utf-8")
