"""Places by its name an entry that has no outline to go by.

It is a port to or from another language, or its pin was written before pins had an outline.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ..model.frozen import frozen
from ..model.functions import Function
from ..model.pin import Entry
from ..model.refs import name_of


@frozen
class Match:
    candidates: tuple[Function, ...] = ()
    rivals: tuple[str, ...] = ()
    """Other vanished refs that the one candidate could equally be."""

    @property
    def function(self) -> Function | None:
        return self.candidates[0] if len(self.candidates) == 1 and not self.rivals else None


def match_moves(
    gone: Iterable[Entry],
    new: Iterable[Function],
    gone_unpinned: Iterable[str] = (),
    elsewhere: Iterable[Entry] = (),
) -> dict[str, Match]:
    """Match by name and arity.

    A vanished function that was never pinned is a rival too. Entries `elsewhere` are outside the
    paths of the run and have not gone, so they match only a port to another language.
    """
    by_name = defaultdict(list)
    for function in new:
        by_name[_folded(function.ref)].append(function)
    candidates = {entry.ref: _candidates(entry, by_name[_folded(entry.ref)]) for entry in gone}
    for entry in elsewhere:
        ports = [each for each in by_name[_folded(entry.ref)] if each.language != entry.language]
        candidates[entry.ref] = _candidates(entry, ports)
    claims = defaultdict(list)
    for ref, functions in candidates.items():
        for function in functions:
            claims[function.ref].append(ref)
    for ref in gone_unpinned:
        for function in by_name[_folded(ref)]:
            if name_of(function.ref) == name_of(ref):
                claims[function.ref].append(ref)
    return {
        ref: Match(
            functions,
            tuple(sorted({rival for each in functions for rival in claims[each.ref]} - {ref})),
        )
        for ref, functions in candidates.items()
    }


def _candidates(entry: Entry, functions: list[Function]) -> tuple[Function, ...]:
    if not entry.vector:
        return tuple(
            e
            for e in functions
            if (e.language, name_of(e.ref)) == (entry.language, name_of(entry.ref))
        )
    named = [
        each
        for each in functions
        if each.site.binds(entry.arity)
        and (each.language != entry.language or name_of(each.ref) == name_of(entry.ref))
    ]
    return tuple([each for each in named if each.site.arity == entry.arity] or named)


def _folded(ref: str) -> str:
    """`parse_url`, `parseUrl` and `parseURL` are one name; `_parse_url` is another."""
    name = name_of(ref)
    stem = name.lstrip("_")
    return name[: len(name) - len(stem)] + stem.replace("_", "").lower()
