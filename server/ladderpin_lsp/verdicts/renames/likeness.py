"""How much a declaration that is gone resembles one that is new."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...model.outline import FUNCTION, Declaration, last_word
from ...syntax.shapes import EMPTY, word_of
from .side import Side


class Overlap(NamedTuple):
    shared: int
    total: int
    in_the_old: int

    @property
    def kept(self) -> float:
        return self.shared / self.in_the_old if self.in_the_old else 0

    @property
    def share(self) -> float:
        return self.shared / self.total if self.total else 0


def overlap(old: Side, old_ref: str, new: Side, new_ref: str) -> Overlap:
    """Of their parts. A name that only one version declares tells nothing either way."""
    mine, theirs = _parts(old, old_ref, new), _parts(new, new_ref, old)
    sketches = zip(old.outline[old_ref].sketch, new.outline[new_ref].sketch)
    places = [one == other for one, other in sketches if (one, other) != (EMPTY, EMPTY)]
    shared, total = (sum(each.values()) for each in (mine & theirs, mine | theirs))
    in_the_old = sum(mine.values()) + len(old.outline[old_ref].sketch.replace(EMPTY, ""))
    return Overlap(shared + sum(places), total + len(places), in_the_old)


def _parts(side: Side, ref: str, other: Side) -> Counter[str]:
    declaration = side.outline[ref]
    parts = Counter(
        name
        for name in declaration.uses
        if word_of(name) not in side.words or word_of(name) in other.words
    )
    if declaration.kind != FUNCTION:
        parts.update([declaration.shape, *(f"has {each}" for each in declaration.members)])
    for child in side.children(ref):
        parts.update([f"has {last_word(child)}", side.outline[child].shape])
    return parts


def replacements(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each word, with the one that stands in its place among neighbours that stayed."""
    if old != new:
        steps = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        for step, start, end, new_start, new_end in steps:
            if step == "replace" and end - start == new_end - new_start:
                yield from zip(old[start:end], new[new_start:new_end])


def replaced_uses(old: Declaration, new: Declaration) -> Iterator[tuple[str, str]]:
    """The words that one version of a declaration uses where the other uses another."""
    is_alike = old.shape == new.shape and len(old.uses) == len(new.uses)
    for one, other in zip(old.uses, new.uses) if is_alike else replacements(old.uses, new.uses):
        if word_of(one) != word_of(other):
            yield word_of(one), word_of(other)
