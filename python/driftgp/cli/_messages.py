"""Messages on standard error."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import click

from driftgp._results.remarks import Remark

if TYPE_CHECKING:
    from driftgp._results.diagnosis import ResidualChecks

_OPTION = re.compile(r"`(\w+)=`")


def _spelling(term: str, value: str) -> str:
    if term == "fit_windows":
        return "driftgp windows"
    if term == "fit_field":
        return "driftgp field"
    if term == "inputs":
        return f"--input {value}".rstrip()
    return f"--{term.replace('_', '-')} {value}".rstrip()


def wording(message: str | BaseException) -> str:
    """A message of the library, with each `argument=` that it names spelled as an option."""
    if isinstance(message, Remark):
        return message.worded(_spelling)
    if isinstance(message, MemoryError):
        return "there is not enough memory"
    if isinstance(message, OSError) and message.strerror:
        return f"{message.filename or 'cannot write'}: {message.strerror}"
    return _OPTION.sub(lambda match: _spelling(match[1], ""), str(message))


def advice(diagnosis: ResidualChecks) -> str:
    """The same for all that a diagnosis says."""
    return diagnosis._text(wording)


def tell(kind: str, message: str | BaseException, source: str | None = None) -> None:
    """Prints a note, a warning or an error, about a file if one is named."""
    about = f"{source}: " if source else ""
    click.echo(f"{kind}: {about}{wording(message)}", err=True)
