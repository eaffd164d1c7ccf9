"""Saving, loading and pickling. The core has the format, which docs/saved-files.md describes."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, cast

import numpy as np

import driftgp
from driftgp import _core as _native_core
from driftgp._errors import InputError
from driftgp._results import migration

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from driftgp._fields.fit import FieldFit
    from driftgp._fields.summary import FieldSummary
    from driftgp._pooling.summary import Summary
    from driftgp._results.fit import Fit

_core = cast("Any", _native_core)


class Stored(ABC):
    """A result that can be saved and pickled."""

    @abstractmethod
    def _state(self) -> dict[str, Any]:
        """All that it knows, as plain values and arrays."""

    @abstractmethod
    def _restore(self, state: dict[str, Any]) -> None: ...

    def __getstate__(self) -> bytes:
        state = self._state()
        labels: dict[str, Any] = {"missing": None, "names": []} | state
        labels["ends"] = [_plain_end(**end) for end in state.get("ends", ())]
        # A note may quote the name of a file, which need not be Unicode.
        labels["notes"] = [note.encode(errors="replace").decode() for note in state["notes"]]
        content: bytes = _core.to_bytes(type(vars(self)["_native"])(state), labels)
        return content

    def __setstate__(self, content: bytes | dict[str, Any]) -> None:
        if isinstance(content, bytes):
            self._restore(_opened(*_core.from_bytes(content, "this pickle"))[1])
        else:
            self._restore(migration.upgraded(content))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file that `driftgp.load`, C++ and C read. It appears whole or not at all."""
        _core.write_whole(os.fspath(path), self.__getstate__())


def load(path: str | os.PathLike[str]) -> Fit | Summary | FieldFit | FieldSummary:
    """Reads a saved fit, field or summary, from any language. No code from the file is run."""
    name = os.fspath(path)
    saved = None if migration.is_archive(name) else _core.load(name)
    try:
        kind, state = migration.read_archive(name) if saved is None else _opened(*saved)
        result: Fit | Summary | FieldFit | FieldSummary = object.__new__(getattr(driftgp, kind))
        result._restore(state)
    except Exception as error:  # zipfile, json and NumPy each have many ways to say it
        raise InputError(f"{name} is truncated or damaged ({error})") from error
    return result


def _opened(native: Any, labels: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The kind and the state of what the core has read."""
    ends = [_end_with_stamp(**end) for end in labels["ends"]]
    return type(native).__name__, native.state() | labels | {"ends": ends}


def _plain_end(stamp: NDArray[Any], **rest: Any) -> dict[str, Any]:
    number, ticks = (stamp[0], 0) if stamp.dtype.kind == "f" else (0, stamp.astype(np.int64)[0])
    return rest | {"type": stamp.dtype.str, "number": float(number), "ticks": int(ticks)}


def _end_with_stamp(type: str, number: float, ticks: int, **rest: Any) -> dict[str, Any]:
    kind = np.dtype(type).kind
    if kind not in "fimM":
        raise ValueError("a stamp must be a number, a duration or a date")
    return rest | {"stamp": np.array([number if kind == "f" else ticks]).astype(type)}


def entry(state: dict[str, Any], key: str, kind: Any) -> Any:
    """An entry of a state that was read back. The core checks its own."""
    if not isinstance(state[key], kind):
        raise ValueError(f"{key} cannot be {state[key]!r:.40}")
    return state[key]


def provenance(state: dict[str, Any]) -> tuple[str | None, tuple[str, ...]]:
    """The time unit and the notes of a state that was read back."""
    notes = tuple(entry(state, "notes", list))
    if not all(isinstance(note, str) for note in notes):
        raise ValueError("notes must be text")
    return entry(state, "time_unit", str | None), notes
