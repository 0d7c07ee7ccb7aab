"""Spells the project's names as the pinned answers have them, which may be from before a rename."""

from __future__ import annotations

import os
import sys

from ...model.earlier_names import STAND_IN, Fields, earlier_names
from ...model.outline import is_file, is_parameter, last_word, owner_of
from ...model.refs import name_of, path_of
from ..objects.names import Names


class Spelling:
    def __init__(self, fields: Fields, names: Names) -> None:
        self._earlier = earlier_names(fields)
        self._names = names
        self._members: dict[type, dict[str, str]] = {}

    def of_class(self, kind: type) -> str:
        for ref, word in self._earlier.items():
            if self._is_at(kind, ref):
                return word
        return kind.__name__

    def public_name(self, kind: type) -> str:
        """As `class_names.public_name` gave it then."""
        return next(name for name in map(self.of_class, kind.__mro__) if name[:1] != "_")

    def of_member(self, kind: type, field: str) -> str:
        return _respelled(field, self._members_of(kind)) if self._earlier else field

    def member_today(self, kind: type, field: str) -> str:
        if not self._earlier:
            return field
        return _respelled(field, {old: new for new, old in self._members_of(kind).items()})

    def of_function(self, ref: str) -> str:
        """Its name within its file."""
        if is_file(ref):
            return ""
        owner = self.of_function(owner_of(ref))
        word = self._earlier.get(ref, last_word(ref))
        return f"{owner}.{word}" if owner else word

    def of_parameter(self, word: str) -> str:
        """Respell a keyword, or a position, of the function whose answers these are."""
        found = (e for n, e in self._earlier.items() if is_parameter(n) and last_word(n) == word)
        return next(found, word)

    def of_table(self, word: str) -> str:
        return next((each for name, each in self._earlier.items() if name_of(name) == word), word)

    def of_stand_in(self, word: str) -> str:
        return self._earlier.get(f"{STAND_IN}.{word}", word)

    def _members_of(self, kind: type) -> dict[str, str]:
        if kind not in self._members:
            self._members[kind] = {
                last_word(name): word
                for name, word in self._earlier.items()
                if any(self._is_at(each, owner_of(name)) for each in kind.__mro__)
            }
        return self._members[kind]

    def _is_at(self, kind: type, ref: str) -> bool:
        """Another file may have a class of the same name, and a class may disown its module."""
        if is_file(ref) or name_of(ref) != kind.__qualname__:
            return False
        file = os.path.join(self._names.root, *path_of(ref).split("/"))
        if getattr(sys.modules.get(kind.__module__), "__file__", None) == file:
            return True
        homes = (each for each in self._names.own_modules() if each.__file__ == file)
        return any(vars(each).get(kind.__name__) is kind for each in homes)


def _respelled(field: str, words: dict[str, str]) -> str:
    word = field.removesuffix("()")
    return words.get(word, word) + field[len(word) :]
