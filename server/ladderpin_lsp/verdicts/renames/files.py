"""Matches the files that are gone with those that are new, by what they declare."""

from __future__ import annotations

from collections import defaultdict

from ...model.outline import last_word
from ...model.refs import path_of
from .side import Side

_LEAST_SHARE = 0.5


def moved_files(old: Side, new: Side) -> dict[str, str]:
    ranks: dict[tuple[str, str], tuple[float, int]] = {}
    for path in old.files - new.files:
        words = set(map(last_word, old.children(path)))
        homes = {path_of(ref) for word in words for ref in new.namesakes(word)} - old.files
        for home in homes:
            theirs = set(map(last_word, new.children(home)))
            share = len(words & theirs) / len(words | theirs)
            if share >= _LEAST_SHARE:
                ranks[path, home] = share, _common_ending(path, home)
    rivals = defaultdict(list)
    for pair, rank in ranks.items():
        for path in pair:
            rivals[path].append(rank)
    return {
        path: home
        for (path, home), rank in sorted(ranks.items())
        if all(sum(other >= rank for other in rivals[each]) == 1 for each in (path, home))
    }


def _common_ending(one: str, other: str) -> int:
    """In parts of the path."""
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")))
    alike = [mine == theirs for mine, theirs in pairs]
    return [*alike, False].index(False)
