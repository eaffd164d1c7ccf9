"""Brings the state of a file or pickle of format version 1 up to version 2."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

_COLUMNS = (
    *("kind", "step_class", "count", "time", "x", "q", "p"),
    *("xx", "xq", "qq", "qp", "step", "sq"),
)
_UNLINKED, _END, _START, _JUMP = 1, 2, 3, 128
_NEIGHBOURS = 256  # that each end of a summary keeps, where version 1 kept `lag`


def upgraded(header: dict[str, Any]) -> dict[str, Any]:
    """The state under a header, as the present version has it."""
    state: dict[str, Any] = header["state"]
    if header["kind"] != "Fit":
        return state if header["version"] > 1 else _summary(state)
    added = {"forced": False, "evidence": {"x": [], "drift": [], "diffusion": []}}
    return added | (state if header["version"] > 1 else _fit(state))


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
