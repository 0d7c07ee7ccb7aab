"""Answers that were pinned before a rename keep their text, and are compared in the old names.

A digest cannot be respelled, so the agent spells what it reads as the pinned answers do. It learns
how from one more key among the fields of a ladder, which lasts until that ladder is recorded again.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Callable

from .answers.parser import TOKEN
from .effects import TABLES
from .outline import last_word

RENAMED = "<renamed>"
STAND_IN = "::StandIn"
"""The owner of the members of a stand-in."""
_WAS = " was "
_BEFORE_A_CLASS = re.compile(r"(\.|<|\b(raises|raised|extends|argument) |& )$")

Fields = Mapping[str, Sequence[str]]


def earlier_names(fields: Fields) -> Mapping[str, str]:
    """For a full name of today, the last word that the answers have for it."""
    return _parsed(tuple(fields.get(RENAMED, ())))


@functools.lru_cache(maxsize=256)
def _parsed(lines: tuple[str, ...]) -> dict[str, str]:
    return {name: word for name, _, word in (each.rpartition(_WAS) for each in lines)}


def with_earlier_names(fields: Fields, names: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    found = {key: tuple(each) for key, each in fields.items() if key != RENAMED}
    lines = tuple(sorted(name + _WAS + word for name, word in names.items()))
    return {**found, RENAMED: lines} if lines else found


def _todays_words(fields: Fields) -> dict[str, str]:
    return {word: last_word(name) for name, word in earlier_names(fields).items()}


def fields_of_today(
    fields: Fields, has_member: Callable[[str, str], bool]
) -> dict[str, tuple[str, ...]]:
    """For reading answers afresh. Another class may still have a member of the old name."""
    words = _todays_words(fields)

    def todays(text: str) -> str:
        return re.sub(r"\w+", lambda found: words.get(found[0], found[0]), text)

    def members(key: str, names: Sequence[str]) -> tuple[str, ...]:
        if key.startswith("<") and key != TABLES:
            return tuple(names)
        kept = [each for each in names if has_member(todays(key), each.removesuffix("()"))]
        return tuple(sorted(each if each in kept else todays(each) for each in names))

    if not words:
        return {key: tuple(names) for key, names in fields.items()}
    return {todays(key): members(key, names) for key, names in fields.items() if key != RENAMED}


def in_todays_names(text: str, fields: Fields) -> str:
    """An answer, or a part of one, as a reader of today's code would expect it."""
    if not (words := _todays_words(fields)):
        return text

    def respelled(token: re.Match[str]) -> str:
        if token[0] not in words:
            return token[0]
        before, after = text[max(token.start() - 12, 0) : token.start()], text[token.end() :][:1]
        is_a_name = after in ("(", ".", "=") or _BEFORE_A_CLASS.search(before)
        return words[token[0]] if is_a_name or token[0][0].isupper() else token[0]

    return TOKEN.sub(respelled, text)
