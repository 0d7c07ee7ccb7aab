"""What was renamed or moved between two outlines."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field

from .frozen import frozen
from .outline import last_word, owner_of, split_name

REMOVED = ""
"""What a user says that a name has become, if it was not renamed."""


@frozen
class Renames:
    names: Mapping[str, str] = field(default_factory=dict)
    """Each full name, with what it is now. What merely went along with its owner is left out."""
    doubts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Each name that is gone, with those that it may have become."""
    why_in_doubt: Mapping[str, str] = field(default_factory=dict)
    """For those doubts that the candidates alone do not explain."""

    def now(self, name: str) -> str:
        if name in self.names or not self.names:
            return self.names.get(name, name)
        owner, rest = split_name(name)
        return self.now(owner) + rest if owner else name

    def candidates_for(self, name: str) -> tuple[str, ...]:
        """Also where the doubt is about its class."""
        if name in self.doubts or not self.doubts:
            return self.doubts.get(name, ())
        owner, rest = split_name(name)
        return tuple(each + rest for each in self.candidates_for(owner)) if owner else ()

    def doubt_about(self, name: str) -> str:
        """It, or the owner of it that is in doubt. Empty if there is none."""
        return name if not name or name in self.doubts else self.doubt_about(owner_of(name))

    @property
    def new_words(self) -> dict[str, str]:
        """Those of `names` that did not only move, each with its new last word."""
        words = {old: last_word(new) for old, new in self.names.items() if owner_of(old)}
        return {old: word for old, word in words.items() if word != last_word(old)}

    def backwards(self) -> Renames:
        return Renames({new: old for old, new in self.names.items()})
