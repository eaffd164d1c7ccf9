"""Format versions 1 and 2, which only Python wrote: ZIP archives of JSON and .npy arrays."""

from __future__ import annotations

import io
import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from driftgp import _core

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

_HEADER = "driftgp.json"
_HEADER_NAME_AT = 30  # ZIP puts the name of its first member here
_KINDS = ("Fit", "Summary", "FieldFit", "FieldSummary")
_COLUMNS = (
    *("kind", "step_class", "count", "time", "x", "q", "p"),
    *("xx", "xq", "qq", "qp", "step", "sq"),
)
_UNLINKED, _END, _START, _JUMP = 1, 2, 3, 128
_NEIGHBOURS = 256  # that each end of a summary keeps, where version 1 kept `lag`


def is_archive(name: str) -> bool:
    if not os.path.isfile(name):  # noqa: PTH113, as importing pathlib would slow the import
        return False
    with open(name, "rb") as file:  # noqa: PTH123
        start = file.read(_HEADER_NAME_AT + len(_HEADER))
    return start[:2] in (b"P", b"PK") and _HEADER.encode().startswith(start[_HEADER_NAME_AT:])


def read_archive(name: str) -> tuple[Any, dict[str, Any]]:
    import json
    from zipfile import ZIP_STORED, ZipFile

    with ZipFile(name) as archive:
        unread = {member.filename: member for member in archive.infolist()}

        def take(member: str) -> bytes:
            """Once each and uncompressed, so that a small file cannot fill the memory."""
            if unread[member].compress_type != ZIP_STORED:
                raise ValueError(f"{member} is compressed")
            return archive.read(unread.pop(member))

        def fetch(entry: dict[str, Any]) -> Any:
            if "$array" not in entry:
                return entry
            return np.load(io.BytesIO(take(entry["$array"])), allow_pickle=False)

        header = json.loads(take(_HEADER), object_hook=fetch)
    return upgraded(header)


def upgraded(header: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The core's result for the state under a header, and that state, which holds the labels."""
    version, kind, state = header["version"], header["kind"], header["state"]
    if version not in (1, 2) or kind not in _KINDS:
        raise ValueError("its version or its kind is unknown")
    if version == 1:
        state = _fit(state) if kind == "Fit" else _summary(state)
    added = {"forced": False, "evidence": {"x": [], "drift": [], "diffusion": []}}
    return getattr(_core, kind)(added | state), state


def upgraded_curve(state: dict[str, Any]) -> dict[str, Any]:
    return {"period": None} | state


def _fit(state: dict[str, Any]) -> dict[str, Any]:
    warnings = [{"text": text, "code": "", "values": {}} for text in state["report"]["warnings"]]
    return state | {
        "drift": upgraded_curve(state["drift"]),
        "diffusion": upgraded_curve(state["diffusion"]),
        "report": state["report"] | {"warnings": warnings, "notes": []},
        "inliers": state["tame"],
        "period": None,
        "exposure": 0.0,
        "lags": [],
        "frozen_run": math.inf,
    }


def _summary(state: dict[str, Any]) -> dict[str, Any]:
    span = state["range"]
    arrays: dict[str, Any] = {
        "range": [] if span is None else [span["low"], span["high"]],
        "ties": [0],
    }
    arrays |= _tables("cells", [_with_starts(state["cells"])])
    arrays |= _tables("periods", state["periods"]) | _tables("ladder", [])
    # Gaps stand in for the neighbours that version 1 did not keep. No increment reaches them.
    absent = max(_NEIGHBOURS - state["sampling"]["lag"], 0) if len(state["head"]["x"]) else 0
    for name, padding in (("head", (0, absent)), ("tail", (absent, 0))):
        x, t = state[name]["x"], state[name]["t"]
        arrays[f"{name}_x"] = np.pad(x, padding, constant_values=np.nan)
        arrays[f"{name}_t"] = np.pad(t, padding, "edge") if len(t) else t
        arrays[f"{name}_index"] = [0]
    return state | {"sampling": state["sampling"] | {"period": None}, "arrays": arrays}


def _with_starts(cells: NDArray[np.void]) -> NDArray[np.void]:
    """Version 1 knew a start only as the origin of an increment with none known before it."""
    cells = cells.copy()
    kind = cells["kind"]
    origins = cells[(kind == _UNLINKED) & (kind == _END).any()]
    kind[:] = np.where(kind > _END, _UNLINKED + _JUMP * (kind - _END), kind)
    starts = np.zeros(len(origins), cells.dtype)
    starts["kind"], starts["step"], starts["x"] = _START, 1, origins["x"]
    starts["count"] = starts["time"] = origins["count"]
    starts["xx"] = origins["xx"] * origins["count"] / origins["time"]
    return np.sort(np.concatenate([cells, starts]), order=["kind", "step_class", "x"])


def _tables(name: str, tables: Sequence[NDArray[np.void]]) -> dict[str, Any]:
    rows = [np.column_stack([cells[column] for column in _COLUMNS]).ravel() for cells in tables]
    return {name: np.concatenate([[], *rows]), f"{name}_rows": [len(cells) for cells in tables]}
