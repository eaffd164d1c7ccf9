"""Opens a saved result of any kind."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from driftgp import _core
from driftgp._pooling.summary import Summary
from driftgp._results.fit import Fit
from driftgp._results.storage import read_saved

if TYPE_CHECKING:
    from driftgp._fields.fit import FieldFit
    from driftgp._fields.summary import FieldSummary


def load(path: str | os.PathLike[str]) -> Fit | Summary | FieldFit | FieldSummary:
    """Reads a saved fit, field or summary, from any language. No code from the file is run."""
    native, labels = read_saved(os.fspath(path))
    result = object.__new__(_kind_of(native))
    result._restore(native, labels)
    return result


def _kind_of(native: Any) -> type[Fit | Summary | FieldFit | FieldSummary]:
    if isinstance(native, _core.Fit | _core.Summary):
        return Fit if isinstance(native, _core.Fit) else Summary
    from driftgp._fields.fit import FieldFit
    from driftgp._fields.summary import FieldSummary

    return FieldFit if isinstance(native, _core.FieldFit) else FieldSummary
