"""Carries out a change to a test's request. It is given in words, which follow the request's own:

to GET /plans?until=3        with items.0.size=None        without name
with header x-key='abc'      without header cookie         as user 2
as ['list', '--all']         with input 'n\\n'              with title='x' * 81
"""

from __future__ import annotations

import ast
import re
from typing import Any

from ...integrations.common import bodies
from ...integrations.common.clients import Message, Request
from .masks import Masks

ABSENT = object()
FILLER = "x"
_FILLED = re.compile(rf"'{FILLER}' \* (\d+)")


def body_of(request: Request) -> tuple[str, Any]:
    """An empty body counts as an empty form."""
    content_type = request.headers.get("content-type", "")
    return bodies.read(request.body, content_type) if request.body else (bodies.FORM, {})


def spelled(value: object, masks: Masks) -> str:
    is_filled = type(value) is str and len(value) > 3 and not value.strip(FILLER)
    return f"'{FILLER}' * {len(str(value))}" if is_filled else repr(masks.put_on(value))


def applied(change: str, message: Message, masks: Masks) -> Message:
    """Raises if the message has no such part."""
    if isinstance(message, Request):
        return _applied_to_a_request(change, message, masks)
    if change.startswith("as "):
        return message._replace(words=tuple(_value_of(change.removeprefix("as "), masks)))
    return message._replace(typed=_value_of(change.removeprefix("with input "), masks))


def _applied_to_a_request(change: str, request: Request, masks: Masks) -> Request:
    verb, _, rest = change.partition(" ")
    if verb == "to":
        method, url = rest.split(" ")
        return request._replace(method=method, url=masks.taken_off(url))
    if verb == "as":
        return request._replace(user=_value_of(rest.removeprefix("user "), masks))
    field, _, text = rest.partition("=")
    value = _value_of(text, masks) if text else ABSENT
    if field.startswith("header "):
        _put(headers := dict(request.headers), [field.removeprefix("header ")], value)
        return request._replace(headers=headers)
    kind, body = body_of(request)
    _put(body, field.split("."), value)
    content, content_type = bodies.written(kind, body)
    return request._replace(headers={**request.headers, "content-type": content_type}, body=content)


def _value_of(text: str, masks: Masks) -> Any:
    filled = _FILLED.fullmatch(text)
    return FILLER * int(filled[1]) if filled else masks.taken_off(ast.literal_eval(text))


def _put(holder: Any, path: list[str], value: object) -> None:
    key = int(path[0]) if type(holder) is list else path[0]
    if len(path) > 1:
        _put(holder[key], path[1:], value)
    elif value is ABSENT:
        del holder[key]
    else:
        holder[key] = value
