"""Named arrays as the columns of a table, whatever format they came from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftgp._errors import InputError
from driftgp._inputs.arrays import is_instance
from driftgp._support.pages import release
from driftgp._support.spool import spooled
from driftgp.files._table import Column, Request, Table, blaming_the_file

_KINDS = {"f": "number", "i": "number", "u": "number", "M": "date", "m": "clock"}
_PART = 1 << 20  # samples that are read at once


class Signal(NamedTuple):
    """An array, or a group of them, with what its file says of it."""

    values: Any
    dt: float | None = None
    time_unit: str | None = None
    unit: str = ""
    gap_codes: tuple[Any, ...] = ()


class Unread(str):
    """In place of a variable that cannot be read, what it is."""


class _Vector(NamedTuple):
    """Samples along one axis of an array, which may still be in its file."""

    column: Column
    array: Any
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    turned: bool = False
    gap_codes: tuple[Any, ...] = ()

    def part(self, start: int, stop: int | None) -> Any:
        values = self.array[(*self.before, slice(start, stop), *self.after)]
        if self.gap_codes and values.dtype.kind in "fiu":
            return with_gaps(values, holds_code(values, self.gap_codes))
        if is_instance(values, "numpy.ma", "MaskedArray") and values.dtype.kind in "fiu":
            return with_gaps(values.data, values.mask)
        release(values)
        return values


class ArrayTable(Table):
    """The samples of a matrix run along its longer side."""

    def __init__(self, variables: Any, request: Request, form: str = "arrays") -> None:
        self._form, self._vectors = form, list(_vectors("", variables, Signal(None)))
        if not self._vectors:
            raise InputError("it holds no vector or matrix of samples")
        self.turned = any(vector.turned for vector in self._vectors)
        super().__init__([vector.column for vector in self._vectors], request)

    def load(self, indices: Sequence[int], labels: Sequence[int] = ()) -> list[NDArray[Any]]:
        loaded = []
        for k in (*indices, *labels):
            vector = self._vectors[k]
            if isinstance(vector.array, np.memmap) and not self.request.copy:
                values = vector.part(0, None)
            else:
                with blaming_the_file(self._form):
                    starts = range(0, vector.array.shape[len(vector.before)], _PART)
                    values = spooled(vector.part(start, start + _PART) for start in starts)
            if vector.column.kind == "text":
                self.label_names[k], values = np.unique(values.astype(str), return_inverse=True)
            loaded.append(values)
        return loaded


def holds_code(values: NDArray[Any], codes: Sequence[float]) -> NDArray[np.bool_]:
    """A code such as -999.9 was rounded as the samples were."""
    with np.errstate(over="ignore"):
        rounded = np.array(codes, values.dtype if values.dtype.kind == "f" else np.float64)
    return np.isin(values, rounded[np.isfinite(rounded)])


def with_gaps(values: NDArray[Any], gaps: Any) -> NDArray[Any]:
    """A copy with NaN, in the narrowest floats that hold the values."""
    gap = np.array(np.nan, np.result_type(values.dtype, np.float32))
    return np.where(gaps, gap, values.astype(gap.dtype, copy=False))


def kind_and_examples(head: NDArray[Any]) -> tuple[str, tuple[str, ...]]:
    return _KINDS.get(head.dtype.kind, "text"), tuple(str(v).removesuffix(".0") for v in head)


def step_among(variables: Mapping[str, Any]) -> float | None:
    """The value of a scalar named dt."""
    step: Any = variables.get("dt")
    step = step.values if isinstance(step, Signal) else step
    if not isinstance(step, float | int) and getattr(step, "size", 0) != 1:
        return None
    step = np.asarray(step).reshape(())
    return float(step) if step.dtype.kind in "fiu" and 0 < step < np.inf else None


def _vectors(name: str, value: Any, said: Signal) -> Iterator[_Vector]:
    """Those in a variable. A step that is `said` of a group holds for its members."""
    if isinstance(value, Signal):
        value, said = value.values, value._replace(dt=value.dt or said.dt)
    if fields := getattr(getattr(value, "dtype", None), "names", None):
        records = value[()]
        value = {field: records[field] for field in fields}
    if isinstance(value, Unread):
        yield _Vector(Column((name,), "unread", (f"{value}, which cannot be read",)), None)
    elif isinstance(value, Mapping):
        said = said._replace(dt=step_among(value) or said.dt)
        for key, member in value.items():
            yield from _vectors(".".join(filter(None, (name, key))), member, said)
    elif isinstance(value, list):
        yield from _vectors_of_cells(name, value, said)
    elif all(shape := getattr(value, "shape", None) or ()):
        axes = [axis for axis, size in enumerate(shape) if size > 1]
        if len(axes) > 2:
            yield from _vectors(name, Unread(f"an array of {len(axes)} dimensions"), said)
        elif axes:
            yield from _vectors_of_matrix(name, value, axes, said)


def _vectors_of_matrix(name: str, array: Any, axes: list[int], said: Signal) -> Iterator[_Vector]:
    along = max(axes, key=lambda axis: array.shape[axis])
    across = next((axis for axis in axes if axis != along), None)
    for k in range(1 if across is None else array.shape[across]):
        at = tuple(k * (axis == across) for axis in range(len(array.shape)))
        own = f"{name}[{k + 1}]" if name and across is not None else name
        names = filter(None, (own, said.unit, own.rpartition(".")[2] if "." in own else ""))
        column = Column(tuple(names), "", (), said.dt, said.time_unit)
        vector = _Vector(
            column, array, at[:along], at[along + 1 :], along != axes[0], said.gap_codes
        )
        column.kind, column.examples = kind_and_examples(vector.part(0, 8))
        yield vector


def _vectors_of_cells(name: str, cells: list[Any], said: Signal) -> Iterator[_Vector]:
    """A cell or struct array has a recording in each element. Its matrices share their columns."""
    if cells and all(isinstance(cell, Mapping) for cell in cells):
        said = said._replace(dt=step_among(cells[0]) or said.dt)
        for key in cells[0]:
            yield from _vectors_of_cells(f"{name}.{key}", [each.get(key) for each in cells], said)
        return
    arrays = [np.asarray(None if isinstance(cell, list) else cell) for cell in cells]
    arrays = [array for array in arrays if array.size]
    if any(array.dtype.kind not in "fiu" for array in arrays) or all(a.size < 2 for a in arrays):
        return
    if shapes := [array.shape for array in arrays if array.ndim == 2]:
        heights, widths = zip(*shapes, strict=True)
        turn = (len({*heights}), max(heights)) < (len({*widths}), max(widths))
        arrays = [np.atleast_2d(array.T if turn else array) for array in arrays]
    arrays = [np.atleast_1d(array) for array in arrays]
    if len({array.shape[1:] for array in arrays}) > 1:
        yield from _vectors(name, Unread("a cell array of unlike matrices"), said)
        return
    for vector in _vectors(name, np.concatenate(arrays), said):
        vector.column.lengths = [len(array) for array in arrays]
        yield vector
