"""Saving, loading and pickling. The core has the format, which docs/saved-files.md describes."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from driftgp import _core
from driftgp._errors import InputError
from driftgp._results import migration

if TYPE_CHECKING:
    from numpy.typing import NDArray

Labels = dict[str, Any]


class Stored(ABC):
    """A result that can be saved and pickled."""

    @abstractmethod
    def _parts(self) -> tuple[Any, Labels]:
        """The core's result, and those of the `Labels` of storage.hpp that apply to it."""

    @abstractmethod
    def _restore(self, native: Any, labels: Labels) -> None: ...

    def __getstate__(self) -> bytes:
        return _content(*self._parts())

    def __setstate__(self, state: bytes | dict[str, Any]) -> None:
        content = state if isinstance(state, bytes) else _content(*migration.upgraded(state))
        self._restore(*_with_stamps(*_core.from_bytes(content, "this pickle")))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file that `driftgp.load`, C++ and C read. It appears whole or not at all."""
        _core.write_whole(os.fspath(path), self.__getstate__())


def read_saved(name: str) -> tuple[Any, Labels]:
    """The parts of a result, from a file of this release or of an earlier one."""
    saved = None if migration.is_archive(name) else _core.load(name)
    try:
        return _with_stamps(
            *saved or _core.from_bytes(_content(*migration.read_archive(name)), "its content")
        )
    except Exception as error:  # zipfile, json and NumPy each have many ways to say it
        raise InputError(f"{name} is truncated or damaged ({error})") from error


def _content(native: Any, labels: Labels) -> bytes:
    plain: Labels = {"missing": None, "names": []} | labels
    plain["ends"] = [_plain_end(**end) for end in labels.get("ends", ())]
    # A note may quote the name of a file, which need not be Unicode.
    plain["notes"] = [note.encode(errors="replace").decode() for note in labels["notes"]]
    return _core.to_bytes(native, plain)


def _plain_end(stamp: NDArray[Any], **rest: Any) -> dict[str, Any]:
    number, ticks = (stamp[0], 0) if stamp.dtype.kind == "f" else (0, stamp.astype(np.int64)[0])
    return rest | {"type": stamp.dtype.str, "number": float(number), "ticks": int(ticks)}


def _with_stamps(native: Any, labels: Labels) -> tuple[Any, Labels]:
    for end in labels["ends"]:
        dtype, number, ticks = np.dtype(end.pop("type")), end.pop("number"), end.pop("ticks")
        if dtype.kind not in "fimM":
            raise ValueError("a stamp must be a number, a duration or a date")
        end["stamp"] = np.array([number if dtype.kind == "f" else ticks]).astype(dtype)
    return native, labels
