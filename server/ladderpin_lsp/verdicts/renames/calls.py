"""Works out how each module's calls are to be respelled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...model.outline import FUNCTION, is_file, is_parameter, last_word, owner_of
from ...model.refs import path_of
from ...model.renamed_calls import CallRenames
from ...model.renames import Renames
from .side import Side

CONSTRUCTORS = ("__init__", "__new__")


class _Rule(NamedTuple):
    table: str
    """A field of `CallRenames`."""
    key: str
    word: str
    about: str = ""
    """The class or function that the key names, if a namesake of it could be meant."""
    old_word: str = ""


def module_parts(path: str) -> list[str]:
    parts = path.removesuffix(".py").split("/")
    return parts[:-1] if parts[-1] == "__init__" else parts


def module_names(old_path: str, new_path: str) -> dict[str, str]:
    """Each dotted name by which a file may have been imported, with the one that it has now."""
    old, new = module_parts(old_path), module_parts(new_path)
    return {
        ".".join(old[cut:]): ".".join(old[cut:] if _ends_with(new, old[cut:]) else new[cut:])
        for cut in range(len(old))
        if _ends_with(new, old[cut:]) or new[cut:]
    }


def _ends_with(parts: list[str], ending: list[str]) -> bool:
    return parts[-len(ending) :] == ending


class CallTables:
    def __init__(self, renames: Renames, now: Side) -> None:
        self._renames = renames
        self._now = now
        self._own: dict[str, dict[str, str]] = defaultdict(dict)
        """For a class or a function as it is named now, its members that have new words."""
        for old, word in renames.new_words.items():
            if not is_file(owner_of(old)):
                self._own[renames.now(owner_of(old))][last_word(old)] = word
        self._rules = [*self._top_level(), *self._of_classes(), *self._of_any_class()]
        self._known: dict[str, CallRenames] = {}

    def for_module(self, path: str) -> CallRenames:
        """`path` is where the function that is called stands now."""
        if path not in self._known:
            tables: dict[str, dict[str, str]] = defaultdict(dict)
            for rule in self._rules:
                if not rule.about or self._is_meant(rule, path):
                    tables[rule.table][rule.key] = rule.word
            self._known[path] = CallRenames(tables["names"], tables["members"], tables["keywords"])
        return self._known[path]

    def _is_meant(self, rule: _Rule, path: str) -> bool:
        if path_of(rule.about) == path:
            return True
        word = rule.old_word if rule.table == "names" else last_word(rule.about)
        others = [each for each in self._now.namesakes(word) if each != rule.about]
        if any(path_of(each) == path for each in others):
            return False
        used = self._now.words_used_in(path)
        return not others or (rule.word in used and rule.old_word not in used)

    def _top_level(self) -> Iterator[_Rule]:
        for old, new in self._renames.names.items():
            if is_file(old):
                for ref in self._now.children(new):
                    yield from self._dotted(f"{old}::{last_word(ref)}", ref)
            elif is_file(owner_of(old)):
                yield from self._dotted(old, new)
                if last_word(old) != last_word(new):
                    yield _Rule("names", last_word(old), last_word(new), new, last_word(old))
        for ref, words in self._own.items():
            if is_file(owner_of(ref)) and self._is_a_function(ref):
                for old, new in words.items():
                    yield _Rule("keywords", f"{last_word(ref)}({old})", new, ref, old)

    def _is_a_function(self, ref: str) -> bool:
        return ref in self._now.outline and self._now.outline[ref].kind == FUNCTION

    def _dotted(self, old: str, new: str) -> Iterator[_Rule]:
        for before, now in module_names(path_of(old), path_of(new)).items():
            yield _Rule("names", f"{before}.{last_word(old)}", f"{now}.{last_word(new)}")

    def _of_classes(self) -> Iterator[_Rule]:
        for ref in self._now.classes if self._own else ():
            name, lineage = last_word(ref), self._now.lineage(ref)
            for owner in reversed(lineage):
                for old, new in self._own.get(owner, {}).items():
                    if not self._now.member(ref, old):
                        yield _Rule("members", f"{name}.{old}", new, ref, old)
                for method in self._now.children(owner):
                    if self._own.get(method) and self._now.member(ref, last_word(method)) == method:
                        for old, new in self._own[method].items():
                            key = f"{name}.{last_word(method)}({old})"
                            yield _Rule("keywords", key, new, ref, old)
            for old, new in self._keywords_of_constructor(lineage).items():
                yield _Rule("keywords", f"{name}({old})", new, ref, old)

    def _keywords_of_constructor(self, lineage: list[str]) -> dict[str, str]:
        """One that takes `**kwargs` hands them up. A class with none takes its fields."""
        found: dict[str, str] = {}
        for owner in reversed(lineage):
            written = [ref for e in CONSTRUCTORS if self._is_a_function(ref := f"{owner}.{e}")]
            for ref in written:
                taken = self._now.outline[ref].members
                found = {old: new for old, new in found.items() if old not in taken}
                found.update(self._own.get(ref, {}))
            if not written:
                found.update(self._own.get(owner, {}))
        return found

    def _of_any_class(self) -> Iterator[_Rule]:
        """For an object whose class the call does not show, such as one from a factory."""
        left = {_without_its_class(each) for each in self._now.names} if self._own else set()
        words: dict[tuple[str, str], set[str]] = defaultdict(set)
        for old, word in self._renames.new_words.items():
            owner = self._renames.now(owner_of(old))
            if is_parameter(old):
                words["keywords", _without_its_class(f"{owner}({last_word(old)})")].add(word)
            elif not is_file(owner):
                words["members", f".{last_word(old)}"].add(word)
        for (table, key), found in words.items():
            if key and key not in left and len(found) == 1:
                yield _Rule(table, key, found.pop())


def _without_its_class(name: str) -> str:
    """`.total` or `.total(vat)`. Empty for what belongs to no class."""
    _, dot, rest = name.rpartition("::")[2].rpartition(".")
    return dot + rest if dot and not is_file(name) else ""
