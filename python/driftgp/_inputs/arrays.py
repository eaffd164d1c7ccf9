"""Turns what users pass into arrays of real numbers."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Iterator
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from driftgp._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

Doubles: TypeAlias = "NDArray[np.float64]"
Mask: TypeAlias = "NDArray[np.bool_] | None"
Seed: TypeAlias = "int | np.random.Generator | None"

_READ_IN_PLACE = frozenset(map(np.dtype, "dfbhiqBHIQ"))
_KINDS = {
    "b": "booleans",
    "c": "complex numbers; take the real part, the modulus or the unwrapped phase",
    "M": "dates; pass them as t",
    "m": "durations; pass them as t",
    "S": "text",
    "T": "text",
    "U": "text",
    "V": "records; choose one field",
}


def is_instance(value: object, module: str, name: str) -> bool:
    """Whether `value` is a `module.name`, without importing the module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_ready(values: object) -> bool:
    """Whether the core can read this as it is, as one recording."""
    if type(values) is not np.ndarray:
        return False
    return values.ndim == 1 and values.dtype in _READ_IN_PLACE and values.flags.aligned


def is_dask(value: object) -> bool:
    return is_instance(value, "dask.array", "Array")


def is_table(value: object) -> bool:
    kinds = (("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "Table"))
    return any(is_instance(value, *kind) for kind in kinds)


def is_from_file(x: Any) -> bool:
    return is_instance(x, "driftgp.files._recording", "Recording")


def is_summary(x: Any) -> bool:
    return is_instance(x, "driftgp._pooling.summary", "Summary")


def is_single_value(value: Any) -> bool:
    if value is None or isinstance(value, float | int | str):
        return True
    if is_from_file(value) or is_summary(value):
        return False
    return not getattr(value, "ndim", hasattr(value, "__len__"))


def is_several(x: Any) -> bool:
    """A sequence of numbers is one recording, and a sequence of sequences several."""
    return isinstance(x, list | tuple) and bool(x) and not is_single_value(x[0])


def len_of(x: Any) -> Any:
    """The number of samples or entries: None if x has no length, NaN if Dask does not know it."""
    x = x.x if is_from_file(x) else x
    return x.shape[0] if getattr(x, "shape", ()) else len(x) if hasattr(x, "__len__") else None


def one_dimensional(x: Any, missing: Any) -> tuple[NDArray[Any], Mask]:
    if type(x) is not np.ndarray and is_table(x):
        names = list(getattr(x, "column_names", x.columns))
        raise InputError(
            f"x is a table; choose one of its columns, {names!r:.200}, with "
            "driftgp.read(table, column), which also finds its times and tracks"
        )
    values, mask = real_array(x, "x", missing)
    check_shape(values.shape)
    return values, mask


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 1:
        return
    if not shape:
        raise InputError("x must be a sequence of samples, not a single value")
    remedy = (
        "use x.ravel()"
        if sum(length != 1 for length in shape) <= 1
        else "for several variables use fit_field; for rows that record one system use list(x), "
        "and for a fit of each row use fit_many"
    )
    raise InputError(f"x must be one-dimensional, but has shape {shape}; {remedy}")


def real_array(values: Any, name: str, missing: Any = None) -> tuple[NDArray[Any], Mask]:
    """An array that the core can read, and its mask. It is a view wherever one is possible.

    A `missing` code such as -999.9 was rounded when it was stored, so the core must learn the type
    of the samples. Where it cannot, the code becomes NaN here.
    """
    mask = None
    if type(values) is not np.ndarray:
        if is_instance(values, "numpy.ma", "MaskedArray") and values.mask is not np.ma.nomask:
            mask = np.ascontiguousarray(values.mask).reshape(values.shape)
        values = _as_array(values, name)
    if values.dtype in _READ_IN_PLACE and values.flags.aligned:
        return values, mask
    if values.dtype.kind in _KINDS:
        raise InputError(f"{name} must hold real numbers, not {_KINDS[values.dtype.kind]}")
    if values.dtype.kind == "O":
        return _from_objects(values, name, missing), mask
    native = values.dtype.newbyteorder("=")
    if native == np.float16:
        return np.where(_is_code(values, missing), np.nan, values).astype(np.float32), mask
    return values.astype(native if native in _READ_IN_PLACE else np.float64), mask


def _as_array(values: Any, name: str) -> NDArray[Any]:
    if isinstance(values, str | os.PathLike):
        raise InputError(f"{name} must hold real numbers, not text; for a file use driftgp.read")
    if isinstance(values, Iterator):
        raise InputError(
            f"{name} is an iterator; make it a list, or pass its chunks to Summary.extend"
        )
    if is_instance(values, "pandas", "Series"):  # pandas.NA is a gap
        if values.dtype == object:
            return np.asarray(values.to_numpy(na_value=np.nan))
        if not isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
            stored = getattr(values.dtype, "numpy_dtype", getattr(values.dtype, "subtype", float))
            dtype = stored if values.dtype.kind == "f" else np.float64
            return np.asarray(values.to_numpy(dtype, na_value=np.nan))
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} mixes numbers and sequences, or sequence lengths") from error


def _is_code(values: NDArray[Any] | np.floating[Any], missing: Any) -> Any:
    with np.errstate(over="ignore"):
        return isinstance(missing, Real) and values == np.array(missing, values.dtype)


def _from_objects(values: NDArray[Any], name: str, missing: Any) -> Doubles:
    """None is a gap. Text is refused, though NumPy would parse it."""
    numbers = np.empty(values.shape)
    for position, value in enumerate(values.flat):
        try:
            if isinstance(value, str | bytes | np.complexfloating):
                raise TypeError
            narrow = isinstance(value, np.float16 | np.float32)
            is_gap = value is None or (narrow and _is_code(value, missing))
            numbers.flat[position] = np.nan if is_gap else float(value)
        except (TypeError, ValueError, OverflowError):
            where = f"{name}[{position}]" if values.ndim else "it"
            raise InputError(
                f"{name} must hold real numbers, but {where} is {value!r:.60}"
            ) from None
    return numbers


def points(xs: Any, name: str = "xs") -> Doubles:
    """Positions at which to evaluate a curve, in their own shape. Masked ones become NaN."""
    values, mask = real_array(xs, name)
    if mask is not None:
        values = np.where(mask, np.nan, values)
    return np.asarray(values, np.float64, order="C")


def seed_of(seed: Seed) -> int:
    """The 64-bit seed that the core takes."""
    if seed is None or is_instance(seed, "numpy.random", "Generator"):
        return int(np.random.default_rng(seed).integers(2**64, dtype=np.uint64))
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
        raise InputError(
            f"seed must be an integer from 0 to 2**64 - 1, a NumPy Generator or None, not {seed!r}"
        )
    return operator.index(seed)
