"""Saved files: a ZIP archive of a JSON header and .npy arrays. See docs/saved-files.md."""

from __future__ import annotations

import io
import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from driftgp._errors import InputError
from driftgp._results.migration import upgraded

if TYPE_CHECKING:
    from driftgp._fields.fit import FieldFit
    from driftgp._fields.summary import FieldSummary
    from driftgp._pooling.summary import Summary
    from driftgp._results.fit import Fit

VERSION = 2
_HEADER = "driftgp.json"
_HEADER_NAME_AT = 30  # ZIP puts the name of its first member here
_ARRAY = "$array"


class Stored(ABC):
    """A result that can be saved and pickled."""

    @abstractmethod
    def _state(self) -> dict[str, Any]:
        """All that it knows, as plain values and arrays."""

    @abstractmethod
    def _restore(self, state: dict[str, Any]) -> None: ...

    def __getstate__(self) -> dict[str, Any]:
        return {"version": VERSION, "kind": type(self).__name__, "state": self._state()}

    def __setstate__(self, header: dict[str, Any]) -> None:
        _check_version(header["version"], "this pickle")
        self._restore(upgraded(header))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file that `driftgp.load` reads. It appears whole or not at all."""
        import json
        from zipfile import ZipFile, ZipInfo

        from driftgp._support.atomic import replacing

        members: dict[str, bytes] = {}

        def set_aside(array: Any) -> dict[str, str]:
            name, content = f"{len(members)}.npy", io.BytesIO()
            np.save(content, array, allow_pickle=False)
            members[name] = content.getvalue()
            return {_ARRAY: name}

        header = json.dumps(self.__getstate__(), default=set_aside, indent=1).encode()
        with replacing(path) as file, ZipFile(file, "w") as archive:
            for name, content in ({_HEADER: header} | members).items():
                archive.writestr(ZipInfo(name), content)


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


class _NewerVersionError(InputError):
    pass


def _check_version(version: object, source: str) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"{version!r:.40} is no version")
    if version > VERSION:
        raise _NewerVersionError(
            f"{source} has format version {version}, but this driftgp reads only up to {VERSION}; "
            "upgrade driftgp"
        )


def load(path: str | os.PathLike[str]) -> Fit | Summary | FieldFit | FieldSummary:
    """Reads what the `save` of a fit, a field or a summary wrote. No code from the file is run."""
    name = os.fspath(path)
    with open(name, "rb") as file:  # noqa: PTH123, as importing pathlib would slow the import
        start = file.read(_HEADER_NAME_AT + len(_HEADER))
        if len(start) < _HEADER_NAME_AT + len(_HEADER) and b"PK".startswith(start[:2]):
            raise InputError(f"{name} is empty or truncated")
        if start[_HEADER_NAME_AT:] != _HEADER.encode():
            raise InputError(
                f"{name} is not a saved driftgp fit or summary; for a recording use driftgp.read"
            )
        try:
            return _read(file, name)
        except _NewerVersionError as error:
            raise InputError(str(error)) from None
        except Exception as error:  # zipfile, json and NumPy each have many ways to say it
            raise InputError(f"{name} is truncated or damaged ({error})") from error


def _read(file: BinaryIO, name: str) -> Fit | Summary | FieldFit | FieldSummary:
    import json
    from zipfile import ZIP_STORED, ZipFile

    with ZipFile(file) as archive:
        unread = {member.filename: member for member in archive.infolist()}

        def take(member: str) -> bytes:
            """Once each and uncompressed, so that a small file cannot fill the memory."""
            if unread[member].compress_type != ZIP_STORED:
                raise ValueError(f"{member} is compressed")
            return archive.read(unread.pop(member))

        def fetch(entry: dict[str, Any]) -> Any:
            if _ARRAY not in entry:
                return entry
            return np.load(io.BytesIO(take(entry[_ARRAY])), allow_pickle=False)

        text = take(_HEADER)
        _check_version(json.loads(text)["version"], name)
        header = json.loads(text, object_hook=fetch)
    if header["kind"] in ("FieldFit", "FieldSummary"):
        import driftgp._fields.fit  # noqa: F401, which defines both
    kinds: dict[str, Any] = {kind.__name__: kind for kind in Stored.__subclasses__()}
    result: Fit | Summary | FieldFit | FieldSummary = object.__new__(kinds[header["kind"]])
    result._restore(upgraded(header))
    return result
