"""Lists the changes that are worth making to a test's request, in the words of `changes.py`."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from ....model.protocol.suite import RequestSearch
from ...integrations.common import bodies
from ...integrations.common.clients import CommandLine, Message, Request
from . import other_routes
from .changes import ABSENT, body_of, spelled
from .masks import Masks
from .other_values import Values, leaves_of, names_in, plain_name
from .reading import SET_BY_CLIENTS

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_FIELD = re.compile(r"[\w-]+(\.[\w-]+)*")
_MOST_NEW_FIELDS = 6
_TURNS_OF_A_NAMED_PART = 4
Parts = Iterator[tuple[str, Iterable[str]]]
"""For each part of a message, its name and its changes, the likeliest to tell first."""


def worth_trying(
    of_rows: Parts, message: Message, values: Values, masks: Masks, search: RequestSearch, root: str
) -> list[str]:
    """The parts of the message take turns. One that the edit names has several for one."""
    lister = _Lister(values, masks, search)
    elsewhere = other_routes.leading_to(search.handlers, message, values, masks, root)
    parts = (
        lister.of_a_request(message)
        if isinstance(message, Request)
        else lister.of_a_command(message)
    )
    named = names_in(search)
    ranked = [
        (turn / (_TURNS_OF_A_NAMED_PART if plain_name(name) in named else 1), place, change)
        for place, (name, changes) in enumerate([*(("", e) for e in elsewhere), *parts, *of_rows])
        for turn, change in enumerate(itertools.islice(changes, search.variations), 1)
    ]
    return list(dict.fromkeys(change for *_, change in sorted(ranked)))[: search.variations]


class _Lister:
    def __init__(self, values: Values, masks: Masks, search: RequestSearch) -> None:
        self._values = values
        self._masks = masks
        self._search = search

    def _instead_of(self, name: str, value: object) -> list[Any]:
        first, *rest = self._values.instead_of(name, value, self._search) or [None]
        return [first, ABSENT, *rest]

    def of_a_request(self, request: Request) -> Parts:
        path, _, query_text = request.url.partition("?")
        steps, query = path.split("/"), bodies.fields_of(query_text)
        kind, body = body_of(request)

        def to(steps: list[str], query: dict[str, Any], method: str = request.method) -> str:
            text = bodies.as_query({k: v for k, v in query.items() if v is not ABSENT})
            return f"to {method} {self._masks.on_a_url('/'.join(steps) + (text and f'?{text}'))}"

        def with_field(field: str, value: object) -> str:
            is_absent = value is ABSENT or (value is None and kind == bodies.FORM)
            return (
                f"without {field}" if is_absent else f"with {field}={spelled(value, self._masks)}"
            )

        yield from (("", changes) for changes in self._as_others(request))
        for at, step in enumerate(steps):
            stored = (quote(str(other), safe="") for other in self._values.beside(step))
            yield "", [to([*steps[:at], other, *steps[at + 1 :]], query) for other in stored]
        for name, value in query.items():
            yield name, [to(steps, {**query, name: e}) for e in self._instead_of(name, value)]
        fields = dict(leaves_of(body))
        names = {field: field.rpartition(".")[2] for field in fields if _FIELD.fullmatch(field)}
        for field, name in names.items():
            yield name, [with_field(field, e) for e in self._instead_of(name, fields[field])]
        is_for_the_body = type(body) is dict and request.method not in ("GET", "DELETE")
        sent = set(map(plain_name, [*query, *names.values()]))
        new = (name for name in self._search.names if plain_name(name) not in sent)
        for name in itertools.islice(new, _MOST_NEW_FIELDS):
            values = self._values.for_a_new_field(name, self._search)
            changes = (
                with_field(name, value) if is_for_the_body else to(steps, {**query, name: value})
                for value in values
            )
            yield "", list(changes)
        yield "", [to(steps, query, method) for method in _METHODS if method != request.method]

    def _as_others(self, request: Request) -> Iterator[list[str]]:
        for name, value in request.headers.items():
            if name == "cookie" and value:
                yield ["without header cookie"]
            elif not (SET_BY_CLIENTS.fullmatch(name) or name in ("accept", "user-agent")):
                others = [*self._values.sent_as(name, value), *self._values.beside(value)]
                changes = (f"with header {name}={spelled(e, self._masks)}" for e in others)
                yield [f"without header {name}", *changes]
        yield [f"as user {spelled(key, self._masks)}" for key in request.users()]

    def of_a_command(self, line: CommandLine) -> Parts:
        words, end = list(line.words), len(line.words)

        def replaced(start: int, stop: int, *new: object) -> str:
            return f"as {spelled([*words[:start], *map(str, new), *words[stop:]], self._masks)}"

        yield "", [f"with input {text!r}" for text in ("n\n", "y\n", "") if text != line.typed]
        for at, word in enumerate(words):
            name, is_a_value = words[at - 1] if at else "", at and word[:1] != "-"
            others = self._values.instead_of(name, word, self._search) if is_a_value else ()
            values = (replaced(at, at + 1, other) for other in others if other is not None)
            yield name if is_a_value else word, [replaced(at, at + 1), *values]
        for flag, *value in (option for option in line.options if option[0] not in words):
            more = self._values.for_a_new_field(flag, self._search) if value else ()
            values = (replaced(end, end, flag, other) for other in more)
            yield flag, [replaced(end, end, flag, *value), *values]
