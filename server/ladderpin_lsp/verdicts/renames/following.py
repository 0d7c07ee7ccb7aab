"""Applies renames to the entries of a pin, so that they can be put to today's code."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property

from ...model.earlier_names import (
    STAND_IN,
    Fields,
    earlier_names,
    fields_of_today,
    with_earlier_names,
)
from ...model.outline import (
    CLASS,
    FUNCTION,
    Declaration,
    Outline,
    is_file,
    is_parameter,
    last_word,
    member_name,
    owner_of,
)
from ...model.pin import Entry, Fitted
from ...model.refs import PYTHON, path_of
from ...model.renamed_calls import CallRenames, renamed_call
from ...model.renames import Renames
from ...model.tested import Tested
from .calls import CallTables, module_parts
from .likeness import replaced_uses
from .matcher import match
from .side import Side

_WORD = re.compile(r"\w+")
_ENUMERATIONS = ("Enum", "Flag", "Choices")
_DIGEST = re.compile(r"#[0-9a-f]{16}")


class Following:
    """The way from one version of a project to another."""

    def __init__(self, old: Outline, new: Outline, renames: Renames) -> None:
        self.old = old
        self.new = new
        self.renames = renames
        self._new_words = renames.new_words

    @staticmethod
    def between(old: Outline, new: Outline, told: Mapping[str, str]) -> Following:
        return Following(old, new, match(old, new, told))

    def backwards(self) -> Following:
        return Following(self.new, self.old, self.renames.backwards())

    def after(self, earlier: Mapping[str, str]) -> Following:
        """These renames on top of those that led to the old version."""
        names = {name: self.renames.now(then) for name, then in earlier.items()}
        return Following(self.old, self.new, Renames({**names, **self.renames.names}))

    @cached_property
    def has_shapes(self) -> bool:
        """They are taken only where a name was lost."""
        return any(each.shape for each in self.new.values())

    def has_moved(self, ref: str) -> bool:
        now = self.renames.now(ref)
        return now != ref and now in self.new

    def home_of(self, ref: str) -> str:
        """Where it is now. One that is gone keeps its ref, even if its owner has moved."""
        return self.renames.now(ref) if self.has_moved(ref) else ref

    def old_in_todays_names(self) -> Outline:
        """Give the old outline as it would read if nothing but the renames had happened."""
        words = {
            last_word(old): word for old, word in self._new_words.items() if is_file(owner_of(old))
        }

        def respelled(ref: str, old: Declaration) -> Declaration:
            members = (
                self._new_words.get(member_name(ref, old, each), each) for each in old.members
            )
            bases = tuple(words.get(base, base) for base in old.bases)
            like = self.new[self.renames.now(ref)] if self.is_only_renamed(ref) else old
            return replace(like, members=tuple(members), bases=bases)

        return {self.renames.now(ref): respelled(ref, old) for ref, old in self.old.items()}

    def fields_of_today(self, fields: Fields) -> dict[str, tuple[str, ...]]:
        return fields_of_today(fields, lambda *words: self._now_side.has_member(*words))

    @cached_property
    def _now_side(self) -> Side:
        return Side(self.new)

    @cached_property
    def _tables(self) -> CallTables:
        return CallTables(self.renames, self._now_side)

    def for_calls(self, ref: str) -> CallRenames:
        """Of those to the function that had this ref."""
        return self._tables.for_module(path_of(self.renames.now(ref)))

    @cached_property
    def word_pairs(self) -> set[tuple[str, str]]:
        """Each word that code had, with one that it may have instead. Modules count too."""
        pairs = {(last_word(old), word) for old, word in self._new_words.items()}
        for names in self.renames.names.items():
            old, new = (set(module_parts(e if is_file(e) else path_of(e))) for e in names)
            pairs |= {(one, other) for one in old - new for other in new - old}
        return pairs

    @property
    def earlier_words(self) -> dict[str, str]:
        return {new: old for old, new in sorted(self.word_pairs)}

    def is_only_renamed(self, ref: str) -> bool:
        """Whether a declaration reads as it did, but for the renames."""
        before, now = self.old.get(ref), self.new.get(self.renames.now(ref))
        if before is None or now is None or before.shape != now.shape:
            return False
        return self.word_pairs.issuperset(replaced_uses(before, now))

    def entry(self, entry: Entry) -> Entry:
        """With its calls in today's names, and a note of those that its answers have."""
        if not self.renames.names or entry.language != PYTHON:
            return entry
        fitted = entry.fitted and self._fitted(entry.ref, entry.fitted)
        tested = entry.tested and self._tested(entry.ref, entry.tested)
        return replace(entry, fitted=fitted, tested=tested)

    def _fitted(self, ref: str, fitted: Fitted) -> Fitted:
        renames = self.for_calls(ref)
        calls = {each: renamed_call(each, renames) for each in fitted.calls}
        return replace(
            fitted,
            calls=tuple(calls[each] for each in fitted.calls),
            origins={calls.get(call, call): origin for call, origin in fitted.origins.items()},
            fields=self._fields(ref, fitted.fields, fitted.answers),
            code=self._code(ref, fitted.code),
        )

    def _tested(self, ref: str, tested: Tested) -> Tested:
        calls = (each for test in tested.tests.values() for each in test.calls)
        texts = [text for each in calls for text in (each.call, each.answer)]
        fields = self._fields(ref, tested.fields, texts)
        return replace(tested, fields=fields, code=self._code(ref, tested.code))

    def _code(self, ref: str, pinned: str) -> str:
        """A function in which only names have changed does not count as edited."""
        if self.is_only_renamed(ref) and pinned == self.old[ref].code:
            return self.new[self.renames.now(ref)].code
        return pinned

    def _fields(
        self, ref: str, fields: Fields, texts: Collection[str]
    ) -> dict[str, tuple[str, ...]]:
        known = {self._now(ref, name): word for name, word in earlier_names(fields).items()}
        text = " ".join([*texts, *fields, *(each for names in fields.values() for each in names)])
        words, has_digests = set(_WORD.findall(text)), bool(_DIGEST.search(text))
        found = {
            name: word
            for name, word in self.earlier_names(ref).items()
            if word in words or (has_digests and self._may_hide_in_a_digest(name))
        }
        names = {name: word for name, word in {**found, **known}.items() if word != last_word(name)}
        return with_earlier_names(fields, names)

    def _now(self, ref: str, name: str) -> str:
        if owner_of(name) == STAND_IN:
            return f"{STAND_IN}.{self.for_calls(ref).member('', last_word(name))}"
        return self.renames.now(name)

    def earlier_names(self, ref: str) -> dict[str, str]:
        """All that the answers of one function could need. See `model.earlier_names`."""
        found = {
            self.renames.now(old): last_word(old)
            for old in self._new_words
            if not is_parameter(old) or owner_of(old) == ref
        }
        members = self.for_calls(ref).members.items()
        return found | {f"{STAND_IN}.{word}": key[1:] for key, word in members if key[0] == "."}

    def _may_hide_in_a_digest(self, name: str) -> bool:
        """A class or a member of an enumeration. Every field that is read is listed by name."""
        if name in self.new:
            return self.new[name].kind == CLASS
        owner = self.new.get(owner_of(name))
        return owner is not None and any(each.endswith(_ENUMERATIONS) for each in owner.bases)


def renamed(entry: Entry, ref: str) -> Entry:
    """The entry with its calls made to another ref, as if that were the only rename."""
    outline = {ref: Declaration(FUNCTION)}
    if not is_file(owner_of(ref)):
        outline[owner_of(ref)] = Declaration(CLASS)
    names = {owner_of(entry.ref): owner_of(ref), entry.ref: ref}
    renames = Renames({old: new for old, new in names.items() if old != new})
    return Following({}, outline, renames).entry(entry)
