"""The variables in files of NumPy, MATLAB, HDF5, NetCDF, WAV, TDMS and EDF, by their libraries."""

from __future__ import annotations

import struct
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from driftgp._errors import InputError
from driftgp.files._arrays import Signal, Unread, step_among
from driftgp.files._table import require

_MATLAB_NUMBERS = ("double", "single", "int", "uint", "cell", "struct")


def from_numpy(path: Path, stack: ExitStack) -> Any:
    with path.open("rb") as file:
        if not file.read(6).startswith((b"PK", np.lib.format.MAGIC_PREFIX)):
            raise InputError("it is not a NumPy file, though its name says so")
        file.seek(0)
        if file.peek(2).startswith(b"PK"):
            return dict(np.load(file, allow_pickle=False))
    return {"": np.load(path, mmap_mode="r", allow_pickle=False)}


def from_matlab(path: Path, stack: ExitStack) -> Any:
    matlab = require("scipy.io.matlab", "mat")
    with path.open("rb") as file:
        if matlab.matfile_version(file)[0] >= 2:  # version 7.3
            return _from_hdf5(stack.enter_context(require("h5py", "mat").File(path)))
        variables = matlab.loadmat(file, simplify_cells=True)
    return _from_scipy({k: v for k, v in variables.items() if not k.startswith("__")})


def _from_scipy(value: Any) -> Any:
    """What SciPy loads for a datetime or a table is only its place in MATLAB's own memory."""
    if type(value).__name__.startswith("Matlab") or hasattr(value, "toarray"):
        return Unread(f"a MATLAB {'sparse matrix' if hasattr(value, 'toarray') else 'object'}")
    if isinstance(value, dict):
        return {name: _from_scipy(member) for name, member in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    return [*map(_from_scipy, value)] if isinstance(value, list) else value


def from_hdf5(path: Path, stack: ExitStack) -> Any:
    return _from_hdf5(stack.enter_context(require("h5py", "hdf5").File(path)))


def _from_hdf5(item: Any, depth: int = 0) -> Any:
    attributes, made_by_matlab = item.attrs, _text(item.attrs.get("MATLAB_class", ""))
    if "MATLAB_sparse" in attributes:
        return Unread("a MATLAB sparse matrix")
    if made_by_matlab and not made_by_matlab.startswith(_MATLAB_NUMBERS):
        return None if made_by_matlab == "char" else Unread(f"a MATLAB {made_by_matlab}")
    if "MATLAB_empty" in attributes or depth > 20:  # links may form a loop
        return np.empty(0)
    if isinstance(item, Mapping):
        members = {
            k: _from_hdf5(v, depth + 1) for k, v in item.items() if v is not None and k[0] != "#"
        }
        return members if made_by_matlab else Signal(members, step_among(attributes))
    if item.dtype.metadata and "ref" in item.dtype.metadata:
        return [_from_hdf5(item.file[reference], depth + 1) for reference in item[()].flat]
    if made_by_matlab:
        return item[()].T.squeeze()
    codes = (np.ravel(attributes.get(name, [])) for name in ("_FillValue", "missing_value"))
    gaps = tuple(code for each in codes if each.dtype.kind in "fiu" for code in each)
    return Signal(item, step_among(attributes), None, _text(attributes.get("units", "")), gaps)


def _text(attribute: Any) -> str:
    return attribute.decode(errors="replace") if isinstance(attribute, bytes) else str(attribute)


def from_netcdf(path: Path, stack: ExitStack) -> Any:
    def members(group: Any) -> dict[str, Any]:
        own = {k: Signal(v, unit=str(getattr(v, "units", ""))) for k, v in group.variables.items()}
        return own | {name: members(each) for name, each in group.groups.items()}

    return members(stack.enter_context(require("netCDF4", "netcdf").Dataset(path)))


def from_wave(path: Path, stack: ExitStack) -> Any:
    wavfile = require("scipy.io.wavfile", "wav")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Chunk", wavfile.WavFileWarning)  # such as of a title
        rate, samples = wavfile.read(path)
    with path.open("rb") as file:
        header = file.read(1 << 20)
    # SciPy moves samples of 3, 5, 6 or 7 bytes to the top of a wider integer.
    layout = f"{'>' if header.startswith(b'RIFX') else '<'}10xH8xH"
    channels, frame_bytes = struct.unpack_from(layout, header, header.index(b"fmt "))
    if padding := samples.itemsize - frame_bytes // channels:
        samples = samples >> 8 * padding
    columns = samples.reshape(len(samples), channels).T
    return {f"channel {k}": Signal(v, 1 / rate, "second") for k, v in enumerate(columns, 1)}


def from_tdms(path: Path, stack: ExitStack) -> Any:
    groups = require("nptdms", "tdms").TdmsFile.read(path).groups()
    return {
        f"{group.name}.{channel.name}" if len(groups) > 1 else channel.name: Signal(
            channel[:],
            channel.properties.get("wf_increment"),
            channel.properties.get("wf_xunit_string") or "second",
        )
        for group in groups
        for channel in group.channels()
    }


def from_edf(path: Path, stack: ExitStack) -> Any:
    recording = require("edfio", "edf").read_edf(path, header_encoding="latin-1")
    if not recording.is_continuous:
        raise InputError("its data records have pauses between them (EDF+D); split it there")
    labels = recording.labels
    return {
        f"{each.label} {k}" if labels.count(each.label) > 1 else each.label: Signal(
            each.data, 1 / each.sampling_frequency, "second"
        )
        for k, each in enumerate(recording.signals, 1)
    }
