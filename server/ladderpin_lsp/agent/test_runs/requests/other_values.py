"""Values for a varied request: from the rows, from earlier requests, and from the edit."""

from __future__ import annotations

import contextlib
import datetime
import re
import uuid
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Callable

from ....model.protocol.suite import RequestSearch
from ...integrations.common import bodies
from ...integrations.common.clients import Message, Reply, Request
from ...world.world import World
from .changes import FILLER

_MOST_ROWS, _MOST_OF_A_KIND, _LONGEST_TEXT = 12, 4, 400
"""Of each table the last rows count, since the test has made those."""
_WHOLE_NUMBER = re.compile(r"-?\d{1,15}")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?))?(.*)")
_STORED_UUID = re.compile(r"[0-9a-f]{12}[1-7][0-9a-f]{3}[89ab][0-9a-f]{15}")
_date = datetime.date
"""Bound before a library puts its own class there."""


def leaves_of(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Gives each plain value in it by its dotted path. Of a list, only the first two items."""
    items = (
        value.items()
        if type(value) is dict
        else enumerate(value[:2])
        if type(value) is list
        else ()
    )
    for key, item in items:
        inner = f"{path}.{key}" if path else str(key)
        if type(item) in (dict, list) and item:
            yield from leaves_of(item, inner)
        elif not isinstance(item, (tuple, bytes)):
            yield inner, item


class Surroundings:
    """What one test has sent, got and stored so far."""

    def __init__(self, world: World, headers: Collection[tuple[str, str]]) -> None:
        self._world = world
        self._headers = headers
        self._seen: list[tuple[Message, Reply]] = []

    def note(self, message: Message, reply: Reply) -> None:
        self._seen.append((message, reply))

    def values(self) -> Values:
        by_name: dict[str, list[Any]] = {}
        for name, value in (*self._exchanged(), *self._stored()):
            is_plain = type(value) in (int, float) or (
                type(value) is str and len(value) < _LONGEST_TEXT
            )
            if is_plain and value not in by_name.setdefault(name, []):
                by_name[name].append(value)
        return Values(by_name)

    def _exchanged(self) -> Iterator[tuple[str, Any]]:
        yield from ((f"header.{name}", value) for name, value in self._headers)
        for message, reply in self._seen:
            parts = [reply.answer.fields.get("body") if reply.answer else None]
            if isinstance(message, Request):
                parts.append(bodies.fields_of(message.url.partition("?")[2]))
                parts.append(bodies.read(message.body, message.headers.get("content-type", ""))[1])
            for part in parts:
                yield from ((path.rpartition(".")[2], value) for path, value in leaves_of(part))

    def _stored(self) -> Iterator[tuple[str, Any]]:
        for tables in self._world.database.of_tests.contents().values():
            for table in sorted(tables.keys() - self._world.database.not_in_answers):
                for row in list(tables[table].values())[: -_MOST_ROWS - 1 : -1]:
                    for column, value in sorted(row.items()):
                        is_a_uuid = type(value) is str and _STORED_UUID.fullmatch(value)
                        yield (
                            f"{table}.{column}",
                            str(uuid.UUID(str(value))) if is_a_uuid else value,
                        )


class Values:
    def __init__(self, by_name: dict[str, list[Any]]) -> None:
        self.by_name = by_name

    def only(self, is_wanted: Callable[[Any], bool]) -> Values:
        return Values({name: list(filter(is_wanted, e)) for name, e in self.by_name.items()})

    def beside(self, value: Any) -> list[Any]:
        """Gives others from the columns that hold this value, such as another owner's key."""
        if value == "":
            return []
        columns = (
            values
            for name, values in self.by_name.items()
            if str(value) in map(str, values) and not name.startswith("header.")
            if not _WHOLE_NUMBER.fullmatch(str(value)) or name.endswith(".id")
        )
        return _a_few((other for values in columns for other in values), but=value)

    def sent_as(self, header: str, value: str) -> list[str]:
        return _a_few(self.by_name.get(f"header.{header}", ()), but=value)

    def _called(self, name: str) -> list[Any]:
        plain = plain_name(name)
        named = (
            v for key, v in self.by_name.items() if plain_name(key.rpartition(".")[2]) == plain
        )
        return _a_few(value for values in named for value in values)

    def keys_for(self, name: str, collection: str) -> list[Any]:
        """Gives values for a slot of a URL, best from a table named like the step before."""
        noun, column = (
            plain_name(collection).rstrip("s"),
            "id" if re.search("(id|pk)$", name) else name,
        )
        stored = (
            value
            for key, values in self.by_name.items()
            if noun and noun in plain_name(key.partition(".")[0])
            if key.partition(".")[2] in (name, column)
            for value in values
        )
        return _a_few([*stored, *self._called(name)])

    def _of_the_kind(self, is_of_it: Callable[[Any], object]) -> list[Any]:
        every = (value for values in self.by_name.values() for value in values)
        return list(dict.fromkeys(filter(is_of_it, every)))

    def instead_of(self, name: str, value: Any, search: RequestSearch) -> list[Any]:
        if type(value) is bool:
            return [not value, None]
        if value in ("true", "false"):
            return ["false" if value == "true" else "true"]
        if type(value) in (int, float) or _WHOLE_NUMBER.fullmatch(str(value)):
            number = value if type(value) is float else int(value)
            stored = self._of_the_kind(
                lambda it: type(it) is int or _WHOLE_NUMBER.fullmatch(str(it))
            )
            others = [*_around(search.numbers), *self._called(name), *_a_few(map(int, stored))]
            others += [number + 1, number - 1, 0, -1, None]
        elif type(value) is str and (moment := _MOMENT.fullmatch(value)):
            others = [*self._moments_like(moment), None]
        else:
            others = [*self.beside(value), *self._called(name), *search.texts, "", None]
            others += [FILLER * length for length in _around(search.numbers) if 0 < length < 5000]
            others += [value.swapcase(), f" {value} ", "<a&b>"] if type(value) is str else [1, "a"]
        return [other for other in dict.fromkeys(others) if str(other) != str(value)]

    def _moments_like(self, moment: re.Match[str]) -> Iterator[str]:
        """Gives the stored ones exactly, and the days on either side."""
        stored = filter(
            None, (_MOMENT.fullmatch(e) for e in self._of_the_kind(lambda it: type(it) is str))
        )
        for other in (*stored, moment):
            yield (
                f"{other[1]}T{other[2]}{other[3]}"
                if moment[2] and other[2]
                else other[1] + moment[0][10:]
            )
        with contextlib.suppress(ValueError, OverflowError):
            day = _date.fromisoformat(moment[1]).toordinal()
            yield from (f"{_date.fromordinal(day + step)}{moment[0][10:]}" for step in (1, -1))

    def for_a_new_field(self, name: str, search: RequestSearch) -> list[Any]:
        others = [
            *self._called(name)[:2],
            *_around(search.numbers),
            True,
            *search.texts[:2],
            "a",
            2,
        ]
        return list(dict.fromkeys(others))


def plain_name(name: str) -> str:
    """The same for `--due-date`, `due_date` and `dueDate`."""
    return re.sub(r"[\W_]", "", name.lower())


def names_in(search: RequestSearch) -> set[str]:
    """Gives the plain words of the edit. `team_id` and `owner__team` also name `team`."""
    parts = (part for word in search.words for part in (word, *word.split("__")))
    return {plain_name(e) for part in parts for e in (part, part.removesuffix("_id"))} - {""}


def _around(numbers: Iterable[int]) -> list[int]:
    return [number + step for number in numbers for step in (0, 1, -1)]


def _a_few(values: Iterable[Any], but: object = None) -> list[Any]:
    return [value for value in dict.fromkeys(values) if str(value) != str(but)][:_MOST_OF_A_KIND]
