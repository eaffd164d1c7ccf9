import os
from pathlib import Path
from typing import NamedTuple

import pytest

from driftgp.cli import main


@pytest.fixture
def real_data():
    """The folder of real recordings."""
    if "DRIFTGP_DATA" not in os.environ:
        pytest.skip("DRIFTGP_DATA does not name the folder of real recordings")
    return Path(os.environ["DRIFTGP_DATA"])


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command_line(capsys, tmp_path, monkeypatch):
    """Runs `driftgp` in an empty folder, on a line of words or a list of them."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        with pytest.raises(SystemExit) as stopped:
            main(command.split() if isinstance(command, str) else [*map(str, command)])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
