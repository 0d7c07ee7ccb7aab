"""Matches the attributes of a class, or the parameters of a function, between two versions."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...model.outline import CLASS, KEYWORDS_FOLLOW, last_word, member_name
from .likeness import replaced_uses, replacements
from .side import Side

Pair = tuple[str, str]
_GETATTR = "__getattr__"


def candidates(
    old: Side, old_ref: str, new: Side, new_ref: str, replaced: Collection[Pair]
) -> dict[str, list[str]]:
    """For each member that is gone, the new ones that have its place or its uses.

    Only a word that is gone can have been renamed, so two that swap are never a rename.
    `replaced` has the words that anything in the project now uses in place of others.
    """
    before, now = old.outline[old_ref], new.outline[new_ref]
    if before.members == now.members:
        return {}
    gone = {each for each in before.members if each not in (*now.members, KEYWORDS_FOLLOW)}
    came = {each for each in now.members if each not in (*before.members, KEYWORDS_FOLLOW)}
    if before.kind == CLASS:
        gone = {each for each in gone if not new.member(new_ref, each)}
        came = {each for each in came if not old.member(old_ref, each)}
    own_uses = set(_replaced_within(old, old_ref, new, new_ref))
    evidence = {*replacements(before.members, now.members), *own_uses}
    found = {}
    for word in sorted(gone):
        words = [each for each in sorted(came) if (word, each) in evidence]
        if not words and before.kind == CLASS:
            words = [each for each in sorted(came) if (word, each) in replaced]
        if before.kind == CLASS and new.member(new_ref, _GETATTR):
            had_one = bool(old.member(old_ref, _GETATTR))
            words = [each for each in words if not _may_be_its_store(word, each, had_one)]
        if words:
            found[member_name(old_ref, before, word)] = [
                member_name(new_ref, now, each) for each in words
            ]
    return found


def _may_be_its_store(word: str, new_word: str, had_getattr: bool) -> bool:
    """`__getattr__` may go on serving a public attribute, out of one that is new."""
    return not word.startswith("_") and (new_word.startswith("_") or not had_getattr)


def _replaced_within(old: Side, old_ref: str, new: Side, new_ref: str) -> Iterator[Pair]:
    methods = ((each, f"{new_ref}.{last_word(each)}") for each in old.children(old_ref))
    for one, other in ((old_ref, new_ref), *methods):
        if other in new.outline:
            yield from replaced_uses(old.outline[one], new.outline[other])
