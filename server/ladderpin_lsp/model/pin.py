"""What a pin holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

DEFAULT_NAME = "behaviour.pin.json"
DETERMINISTIC = "deterministic"
UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Entry:
    """The answers of one function on the shared ladder."""

    ref: str
    language: str
    arity: int
    ladder: str
    vector: tuple[str, ...]
    determinism: str = UNCHECKED
    determinism_detail: str = ""
    python: str = ""
    """The minor version that gave these answers, where it is known."""


@dataclass(frozen=True)
class Reason:
    """Why someone changed the pin for a ref."""

    text: str
    when: str
    action: str = "accepted"


@dataclass(frozen=True)
class Scope:
    """The root and the pinned paths, each relative to the folder of the pin."""

    root: str
    paths: tuple[str, ...]


@dataclass(frozen=True)
class Pin:
    entries: Mapping[str, Entry]
    not_pinned: Mapping[str, str]
    reasons: Mapping[str, tuple[Reason, ...]]
    """Oldest first."""
    scope: Scope | None = None
    lists_methods: bool = False
    """False in a pin from ladderpin 0.1.3, which sees top-level functions alone."""
    python: str = ""
    created: str = ""

    @property
    def unchecked(self) -> int:
        return sum(entry.determinism != DETERMINISTIC for entry in self.entries.values())
