"""Finds the constants and classes that some functions can have read, by the names that they use.

A constant does not run, so nothing shows that it was read. This errs towards too many.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from ..model.outline import CLASS, FUNCTION, Outline, last_word, owner_of
from ..model.pin import Pin
from ..model.refs import path_of
from ..model.renames import Renames
from ..syntax.bindings import once
from ..syntax.shapes import word_of


def declarations_of(pin: Pin, renames: Renames) -> Declarations:
    return Declarations(pin.outline, renames) if renames.names else _as_pinned(pin)


@once
def _as_pinned(pin: Pin) -> Declarations:
    return Declarations(pin.outline, Renames())


class Declarations:
    """Those of a pin's outline, by the refs that they have now."""

    def __init__(self, outline: Outline, renames: Renames) -> None:
        self._outline = {renames.now(ref): declaration for ref, declaration in outline.items()}
        self._by_word: dict[str, set[str]] = defaultdict(set)
        """A class also goes by its attributes, since its objects can arrive by any way."""
        for ref, declaration in outline.items():
            if declaration.kind != FUNCTION:
                now = renames.now(ref)
                for word in (last_word(ref), last_word(now), *declaration.members):
                    self._by_word[word].add(now)
        named = {word_of(name) for each in outline.values() for name in each.uses}
        self._unnamed = [
            renames.now(ref)
            for ref, declaration in outline.items()
            if declaration.kind != FUNCTION and last_word(ref) not in named
            if declaration.kind != CLASS or declaration.bases
        ]

    def reached(
        self,
        ran: Collection[str],
        named: Collection[str],
        words: Collection[str],
        files: Collection[str],
        uses_a_library: bool,
    ) -> set[str]:
        """Gives the refs of those, and of the functions that `ran`.

        `named` has what the first function names, `words` are from its rungs, and `files` are
        those that it imported.
        """
        pending = {*ran, *(ref for ref in named if self._is_data(ref))}
        pending.update(ref for word in words for ref in self._going_by(word, files))
        if uses_a_library:
            # Only a library reads what the project never names, such as a setting or a URL table.
            pending.update(ref for ref in self._unnamed if path_of(ref) in files)
        found: set[str] = set()
        while pending:
            found |= pending
            pending = {other for ref in pending for other in self._next_to(ref, files)} - found
        return found

    def _is_data(self, ref: str) -> bool:
        return ref in self._outline and self._outline[ref].kind != FUNCTION

    def _going_by(self, word: str, files: Collection[str]) -> set[str]:
        return {ref for ref in self._by_word.get(word, ()) if path_of(ref) in files}

    def _next_to(self, ref: str, files: Collection[str]) -> set[str]:
        """Its class, the classes within it, and what it names."""
        names = self._outline[ref].uses if ref in self._outline else ()
        found = {other for name in names for other in self._going_by(word_of(name), files)}
        return found | set(filter(self._is_data, [owner_of(ref), f"{ref}.Meta", f"{ref}.Config"]))
