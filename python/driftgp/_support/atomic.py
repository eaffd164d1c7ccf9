"""Files that appear whole or not at all."""

import errno
import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an error.

    A device, a pipe or a stream of this process, such as /dev/stdout, is written to instead.
    """
    target = Path(path).resolve()
    draft = target.parent / f".driftgp-{os.urandom(8).hex()}"
    try:
        descriptor = open_descriptor(path)
        if descriptor is not None or (Path(path).exists() and not Path(path).is_file()):
            content = io.BytesIO()  # a writer may seek, which a stream cannot
            yield content
            with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:  # noqa: PTH123
                stream.write(content.getbuffer())
            return
        if is_read_only(target):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def is_read_only(path: Path) -> bool:
    """Whether a file is protected. Renaming another over it would not ask."""
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


def open_descriptor(path: str | os.PathLike[str]) -> int | None:
    """Standard output, standard error or the N of /dev/fd/N, if `path` leads to that stream."""
    name = Path(path).name
    numbered = [int(name)] if name.isdecimal() and Path(path).parent.name == "fd" else []
    for descriptor in (*numbered, 1, 2):
        with suppress(OSError):
            if os.path.samestat(Path(path).stat(), os.fstat(descriptor)):
                return descriptor
    return None
