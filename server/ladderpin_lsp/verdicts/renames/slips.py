"""Finds matches that the code supports, and that look like a slip made while renaming."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...model.outline import CLASS, is_file, last_word, owner_of
from ...model.refs import name_of
from ...model.renames import Renames
from .side import Side


class Slip(NamedTuple):
    candidates: tuple[str, ...]
    why: str


def slips_in(renames: Renames, old: Side, new: Side, told: Mapping[str, str]) -> dict[str, Slip]:
    found = dict(_crossed(renames, told))
    for name in renames.new_words.keys() - told.keys():
        if heir := next(_overrides_left_behind(name, renames, old, new), ""):
            why = f"`{name_of(heir)}` overrode it, and would not any more"
            found[name] = Slip((renames.now(name),), why)
    return found


def _crossed(renames: Renames, told: Mapping[str, str]) -> Iterator[tuple[str, Slip]]:
    """As when `low` has the code of `hi`, and `high` that of `lo`."""
    neighbours: dict[str, list[str]] = defaultdict(list)
    for name in sorted(renames.new_words.keys() - told.keys()):
        if not _is_alike(name, renames.now(name)):
            neighbours[owner_of(name)].append(name)
    for names in neighbours.values():
        for one, other in itertools.permutations(names, 2):
            if _is_alike(one, renames.now(other)) and _is_alike(other, renames.now(one)):
                candidates = (renames.now(other), renames.now(one))
                yield one, Slip(candidates, "it has the name of one and the code of the other")


def _is_alike(name: str, other: str) -> bool:
    words = (last_word(each).replace("_", "").lower() for each in (name, other))
    short, long = sorted(words, key=len)
    return len(short) > 1 and short in long


def _overrides_left_behind(name: str, renames: Renames, old: Side, new: Side) -> Iterator[str]:
    owner, word, now = owner_of(name), last_word(name), renames.now(name)
    if is_file(owner) or word.startswith("__"):
        return
    for heir in old.classes:
        if f"{heir}.{word}" in old.names and owner in old.lineage(heir)[1:]:
            heir_now, override = renames.now(heir), renames.now(f"{heir}.{word}")
            is_a_class = heir_now in new.outline and new.outline[heir_now].kind == CLASS
            if is_a_class and override in new.names and override != now:
                if new.member(heir_now, last_word(now)) == now:
                    yield override
