"""Runs the Python blocks of each page in order, as a reader would, in an empty folder."""

import re
import textwrap
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import driftgp

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```python\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\](?:\(|: )(?!\w+:)([^)#\s]+)")  # inline, or the definition of a reference


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=lambda page: page.name
)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    text, namespace = text_of(page), {"__name__": "__main__"}
    try:
        for block in BLOCK.finditer(text):
            # Blank lines in front make a traceback point at the line of the page.
            source = "\n" * text.count("\n", 0, block.start(1)) + textwrap.dedent(block[1])
            exec(compile(source, str(page), "exec"), namespace)
    finally:
        pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_and_pictures_of_a_page_exist(page):
    targets = LINK.findall(BLOCK.sub("", text_of(page)))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^::: .*\.(\w+)$", text_of(ROOT / "docs/api.md"), re.MULTILINE)
    assert set(driftgp.__all__) - set(listed) == {"__version__"}


def test_the_manual_stays_short_enough_to_read():
    assert sum(len(text_of(page).split()) for page in PAGES) < 18_000
