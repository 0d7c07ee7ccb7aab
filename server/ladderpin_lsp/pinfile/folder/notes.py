"""The last line of a block, which only the tool reads: digests, the outline, and what was read.

Its parts are about the declaration, the fitted rungs and the rungs under tests, and `|` parts
them. Each item is a letter, `=` and a value; or a class, `:` and the members that were read.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from ...model.strength import Unreached
from ..shapes import ShapeError
from . import items
from .words import read_word, read_words, write_word, write_words

MARK = "~"
Fields = Mapping[str, tuple[str, ...]]
_LIKE = re.compile(r"\^([0-9]{1,4})(?:,(.*))?")
_PAIR = re.compile(r"([0-9]{1,9})/([0-9]{1,9})")


class Notes:
    """One part of the line."""

    def __init__(self, values: Mapping[str, str], fields: Fields) -> None:
        self.values = values
        """By letter, as they are spelled."""
        self.fields = fields

    def word(self, letter: str, otherwise: str = "") -> str:
        return read_word(self.values[letter]) if letter in self.values else otherwise

    def words(self, letter: str) -> tuple[str, ...]:
        return read_words(self.values.get(letter, ""))

    def pair(self, letter: str) -> tuple[int, int] | None:
        if letter not in self.values:
            return None
        if not (found := _PAIR.fullmatch(self.values[letter])):
            raise ShapeError(f"`{letter}=` is not two numbers")
        return int(found[1]), int(found[2])

    def unreached(self, letter: str) -> Unreached | None:
        if letter not in self.values:
            return None
        found = re.findall(r"([0-9]{1,9})\.(\w+)", self.values[letter])
        return {int(number): digest for number, digest in found}


def write_unreached(unreached: Unreached | None) -> str | None:
    if unreached is None:
        return None
    return ",".join(f"{number}.{digest}" for number, digest in unreached.items())


def notes(fields: Fields | None = None, **values: str | None) -> Notes:
    """A value of None is left out."""
    return Notes({key: text for key, text in values.items() if text is not None}, fields or {})


def members_shown_in(answers: Iterable[str]) -> list[tuple[str, ...]]:
    """Gives the fields of each object in the longest answer, which need not be listed again."""
    found: dict[tuple[str, ...], None] = {}
    pending = [items.parse(max(answers, key=len, default=""))]
    for inside in pending:
        keys = (items.key_of(items.text_of(item)) for item in inside.items)
        found[tuple(key[:-1] for key in keys if key.endswith("="))] = None
        pending += (it for item in inside.items for it in item if isinstance(it, items.Items))
    return [names for names in found if names]


def write_line(parts: Sequence[Notes], known: Sequence[tuple[str, ...]]) -> str:
    """`known` has the lists of members that the answers of the block show."""
    earlier, spelled = list(known), []
    for part in parts:
        words = [f"{letter}={value}" for letter, value in part.values.items()]
        for kind, members in sorted(part.fields.items()):
            words.append(f"{write_word(kind).replace('=', '%3D')}:{_members(members, earlier)}")
            earlier.append(members)
        spelled.append(" ".join(words))
    return " ".join(f"{MARK} {' | '.join(spelled)}".rstrip(" |").split())


def _members(members: tuple[str, ...], earlier: Sequence[tuple[str, ...]]) -> str:
    """`^2,a,b` is the block's third list, with `a` and `b` added or taken out."""
    spellings = [write_words(members)]
    if list(members) == sorted(set(members)):
        differences = (sorted(set(members).symmetric_difference(other)) for other in earlier)
        spellings += (
            f"^{number},{write_words(names)}".rstrip(",")
            for number, names in enumerate(differences)
        )
    return min(spellings, key=len)


def read_line(line: str, known: Sequence[tuple[str, ...]]) -> list[Notes]:
    """Gives three parts, of which any may be empty."""
    earlier, parts = list(known), []
    for spelled in [*line.removeprefix(MARK).split("|"), "", ""][:3]:
        values, fields = {}, {}
        for item in spelled.split():
            kind, joint, members = item.partition(":")
            if item[1:2] == "=":
                values[item[0]] = item[2:]
            elif joint:
                earlier.append(_read_members(members, earlier))
                fields[read_word(kind)] = earlier[-1]
            else:
                raise ShapeError(f"`{item[:40]}` is neither LETTER=VALUE nor CLASS:MEMBERS")
        parts.append(Notes(values, fields))
    return parts


def _read_members(spelled: str, earlier: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    if not spelled.startswith("^"):
        return read_words(spelled)
    like = _LIKE.fullmatch(spelled)
    if not like or int(like[1]) >= len(earlier):
        raise ShapeError(f"`{spelled[:40]}` names no earlier list of members")
    return tuple(sorted(set(earlier[int(like[1])]).symmetric_difference(read_words(like[2] or ""))))
