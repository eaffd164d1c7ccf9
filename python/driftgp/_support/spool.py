"""Long arrays that are kept in a temporary file rather than in memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

MEMORY_LIMIT = 96 << 20  # bytes of one array
_ROOM = 1024  # times what is needed; pages cost nothing until they are written


class Spool:
    """An array that grows in memory up to the limit, and in a temporary file beyond it."""

    def __init__(self) -> None:
        self._memory: NDArray[Any] = np.empty(0)
        self._size = 0
        self._file: IO[bytes] | None = None

    def append(self, values: NDArray[Any]) -> None:
        """The first values decide the type, and the shape of a row."""
        if not self._size:
            self._memory = values[:0].copy()
        size, kept = self._size + len(values), self._memory[: self._size]
        if self._file is None and size > len(self._memory):
            most = MEMORY_LIMIT // values[:1].nbytes
            rows = 0 if size > most else min(most, _ROOM * size)
            self._memory = np.empty((rows, *kept.shape[1:]), kept.dtype)
            if rows:
                self._memory[: self._size] = kept
            else:
                self._file = _temporary_file()  # closed by `array`
                self._file.write(kept.view(np.uint8).data)
        if self._file is None:
            self._memory[self._size : size] = values
        else:
            self._file.write(np.ascontiguousarray(values, kept.dtype).view(np.uint8).data)
        self._size = size

    def array(self) -> NDArray[Any]:
        shape = (self._size, *self._memory.shape[1:])
        if self._file is None:
            self._memory.resize(shape, refcheck=False)
            return self._memory
        with self._file as file:
            file.flush()
            return np.memmap(file, self._memory.dtype, "r+", shape=shape)


def _temporary_file() -> IO[bytes]:
    import tempfile

    return tempfile.TemporaryFile()


def spooled(parts: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """A copy of the parts, end to end."""
    spool = Spool()
    for part in parts:
        spool.append(part)
    return spool.array()


def allocate(size: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """An empty array, mapped from a temporary file if it is long."""
    if size * dtype.itemsize <= MEMORY_LIMIT:
        return np.empty(size, dtype)
    with _temporary_file() as file:
        return np.memmap(file, dtype, "w+", shape=size)
