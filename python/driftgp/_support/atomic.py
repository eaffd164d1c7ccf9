"""Files that appear whole or not at all."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from driftgp import _core


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that the core's `write_whole` puts at `path`, if the block ends without an error."""
    content = io.BytesIO()
    yield content
    _core.write_whole(os.fspath(path), content.getvalue())


def is_read_only(path: Path) -> bool:
    """Whether a file is protected, so that writing it would be refused."""
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)
