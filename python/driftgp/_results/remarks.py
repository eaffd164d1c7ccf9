"""What the core says of a result: a sentence, with its code and values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from driftgp import _core

Spelling: TypeAlias = Callable[[str, str], str | None]
"""How an interface writes a term with a value, such as ("lag", "4"). None leaves lag=4."""


class Remark(str):
    """A sentence for people, with the same fact for programs."""

    code: str
    """A name for the fact, such as "wild_values". Empty in a fit saved in format version 1."""
    values: dict[str, float]
    """The numbers in the sentence, by name."""

    def __new__(
        cls, text: str, code: str = "", values: Mapping[str, float] | None = None
    ) -> Remark:
        remark = super().__new__(cls, text)
        remark.code, remark.values = code, dict(values or {})
        return remark

    def worded(self, spelling: Spelling) -> str:
        """The sentence in the terms of another interface."""
        return _core.worded({"text": self, "code": self.code, "values": self.values}, spelling)


def remarks(entries: Iterable[dict[str, Any]]) -> tuple[Remark, ...]:
    return tuple(Remark(**entry) for entry in entries)
