"""What web frameworks have in common: a request for the search to fill in, and a response."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import quote

from ....model.answers.tree import RESPONSE
from ....model.calls import REQUEST, Call, Script, Value
from ...objects.names import Unbound
from ...objects.target import Target
from ...world.journal import Record
from ...world.network import decoded
from . import bodies
from .bodies import FORM, JSON, as_query, as_word
from .columns import UPLOADS, USERS, Column, one_of
from .entrances import entrance

PATH, QUERY, HEADERS, USER = "path", "query", "headers", "user"
WHOLE_BODY = "body"
WHO_MAY, MEMBER_OF = "may ", "in "
"""How the name of a user starts who is the owner, with just some permissions or one group."""
WITH_A_BODY = ("POST", "PUT", "PATCH")

_SET_BY_ALL = r"content-length: .*|content-type: (application/json|text/html).*"
_OF_COMPRESSION = "content-encoding: gzip|vary: Accept-Encoding"
_KEPT_BY_FRAMEWORKS = re.compile(r"_?csrf.*|_auth_user_(hash|backend)|_id|_fresh")


class Slot(NamedTuple):
    place: str
    column: Column


def a_user(*special: str) -> Slot:
    return Slot(
        USER, Column(USER, one_of("owner", None, *special, "other", "staff"), required=True)
    )


def route(target: Target, method: str, template: str, slots: Sequence[Slot]) -> Target:
    """`template` has `{name}` for each slot of the path."""
    if any(slot.column.shape in UPLOADS for slot in slots):
        slots = [slot._replace(place=FORM) if slot.place == JSON else slot for slot in slots]
    slots = list({(each.place, each.column.name): each for each in slots}.values())

    def script_for(values: Mapping[int, Value]) -> Script:
        given: dict[str, dict[str, Value]] = {}
        for number, value in values.items():
            given.setdefault(slots[number].place, {})[slots[number].column.name] = value
        in_the_path = given.get(PATH, {})
        filled = re.sub(r"\{(\w+)\}", lambda name: as_word(in_the_path.get(name[1], 1)), template)
        url = quote(filled, safe="/:@,+=", errors="replace")
        if query := as_query(given.get(QUERY, {})):
            url += f"?{query}"
        options: dict[str, Value] = {}
        for place in (JSON, FORM):
            if any(each.place == place for each in slots):
                options[place] = given.get(place, {})
        if WHOLE_BODY in given:
            (options[JSON],) = given[WHOLE_BODY].values()
        if HEADERS in given:
            options[HEADERS] = {name: as_word(each) for name, each in given[HEADERS].items()}
        if user := given.get(USER, {}).get(USER):
            options[USER] = user
        return Script(Call(method, (url,), options), access=REQUEST)

    return replace(entrance(target, [each.column for each in slots], script_for), access=REQUEST)


def body_of(options: Mapping[str, Any]) -> tuple[bytes, dict[str, str]]:
    """The bytes of a request, and all its headers."""
    headers = {name.lower(): str(each) for name, each in options.get(HEADERS, {}).items()}
    if not all(each.isascii() and each.isprintable() for each in headers.values()):
        raise Unbound
    for kind in filter(options.__contains__, (JSON, FORM)):
        body, content_type = bodies.written(kind, options[kind])
        return body, {"content-type": content_type, **headers}
    return b"", headers


def key_of_user(options: Mapping[str, Any]) -> int | None:
    if str(options.get(USER)).startswith((WHO_MAY, MEMBER_OF)):
        return USERS["owner"]
    if options.get(USER) not in (None, *USERS):
        raise Unbound
    return USERS.get(options.get(USER) or "")


def with_state(answer: Record, name: str, value: object) -> None:
    """What a framework keeps for the next request, such as its session, shows as a header."""
    headers: Any = answer.fields["headers"]
    if isinstance(value, dict):
        value = {k: v for k, v in value.items() if not _KEPT_BY_FRAMEWORKS.fullmatch(str(k))}
    headers[name] = value


def response(
    status: int, headers: Iterable[tuple[str, str]], content: bytes, stock: str = ""
) -> Record:
    """`stock` matches the headers, as `name: value`, that the framework sets by itself."""
    every = [(name.lower(), value) for name, value in headers]
    kind = dict(every).get("content-type", "")
    if ("content-encoding", "gzip") in every and content:
        import gzip

        content, stock = gzip.decompress(content), f"{stock}|{_OF_COMPRESSION}"
    body = decoded(content, kind)
    if "html" in kind and isinstance(body, str):
        # How a template is indented is no part of the page.
        body = "\n".join(filter(None, map(str.strip, body.split("\n"))))
    own: dict[str, str] = {}
    for name, value in every:
        if not re.fullmatch(f"{_SET_BY_ALL}|{stock}", f"{name}: {value}"):
            own[name] = f"{own[name]}, {value}" if name in own else value
    return Record(RESPONSE, status=int(status), body=body, headers=own)
