"""One outline, with the questions that are asked of it while two are matched."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from ...model.outline import CLASS, Outline, full_names, last_word, owner_of
from ...model.refs import path_of
from ...syntax.shapes import word_of


class Side:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self._children: dict[str, list[str]] = defaultdict(list)
        self._top_level: dict[str, list[str]] = defaultdict(list)
        for ref in sorted(outline):
            self._children[owner_of(ref)].append(ref)
            if owner_of(ref) == path_of(ref):
                self._top_level[last_word(ref)].append(ref)

    @cached_property
    def files(self) -> set[str]:
        return set(map(path_of, self.outline))

    @cached_property
    def names(self) -> set[str]:
        return {*full_names(self.outline), *self.files}

    @cached_property
    def words(self) -> set[str]:
        return set(map(last_word, self.names))

    def children(self, owner: str) -> list[str]:
        """The refs directly in a file or a class."""
        return self._children.get(owner, [])

    def namesakes(self, word: str) -> list[str]:
        """The refs of that name at the top level of any file."""
        return self._top_level.get(word, [])

    def words_used_in(self, path: str) -> set[str]:
        return self._uses_by_file.get(path, set())

    @cached_property
    def _uses_by_file(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for ref, declaration in self.outline.items():
            found[path_of(ref)].update(map(word_of, declaration.uses))
        return found

    @cached_property
    def classes(self) -> list[str]:
        return [ref for ref, each in self.outline.items() if each.kind == CLASS]

    def lineage(self, ref: str) -> list[str]:
        """A class, and then those of the project that it extends, nearest first."""
        found = [ref]
        for each in found:
            bases = (self._class_named(name, each) for name in self.outline[each].bases)
            found += [base for base in bases if base and base not in found]
        return found

    def _class_named(self, word: str, heir: str) -> str:
        classes = [e for e in self.namesakes(word) if e != heir and self.outline[e].kind == CLASS]
        classes = [each for each in classes if path_of(each) == path_of(heir)] or classes
        return classes[0] if len(classes) == 1 else ""

    def has_member(self, class_word: str, word: str) -> bool:
        classes = (e for e in self.namesakes(class_word) if self.outline[e].kind == CLASS)
        return any(self.member(each, word) for each in classes)

    def member(self, ref: str, word: str) -> str:
        """The full name of what a class has or inherits under that word, or else empty."""
        return next((n for e in self.lineage(ref) if (n := f"{e}.{word}") in self.names), "")
