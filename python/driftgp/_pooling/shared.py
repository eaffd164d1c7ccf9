"""What the summaries of one variable and of a field have in common."""

from __future__ import annotations

import os
import threading
import weakref
from typing import TYPE_CHECKING, Any

from driftgp._errors import InputError
from driftgp._results.storage import Stored

if TYPE_CHECKING:
    from typing_extensions import Self

_living: weakref.WeakSet[Pooled] = weakref.WeakSet()


class Pooled(Stored):
    """A native summary under a lock, with the unit and the notes of its times."""

    time_unit: str | None
    """The unit of time, where the input names one."""
    _native: Any
    _notes: tuple[str, ...]
    _lock: threading.RLock

    def _make_lock(self) -> None:
        if not hasattr(self, "_lock"):
            self._lock = threading.RLock()
            _living.add(self)

    def __radd__(self, other: int) -> Self:
        """Lets `sum` start from 0."""
        return self._snapshot() if isinstance(other, int) and other == 0 else NotImplemented

    def _snapshot(self) -> Self:
        """A copy that other threads do not extend."""
        copy = type(self).__new__(type(self))
        copy._make_lock()
        with self._lock:
            vars(copy).update(vars(self), _lock=copy._lock, _native=self._native.copy())
        return copy

    def _common_unit(self, other: Pooled) -> str | None:
        if self.time_unit and other.time_unit and self.time_unit != other.time_unit:
            raise InputError(
                f"one summary counts time by the {self.time_unit} and the other by the "
                f"{other.time_unit}; make both with one time_unit"
            )
        return self.time_unit or other.time_unit


def _free_locks() -> None:
    """The thread that held a summary's lock does not exist in the child of a fork."""
    for summary in _living:
        summary._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
