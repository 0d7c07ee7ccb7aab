"""Varies a request or a command that is written out, such as one that a test sent."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Callable
from urllib.parse import parse_qsl

from ....model.calls import REQUEST, Script, Value, substitutions
from ...integrations.common import bodies, routes
from ..trials import Inputs

Others = Callable[[Value], list[Value]]


def variants(script: Script, others: Others) -> Iterator[Script]:
    """Puts other values in each place of it, and of the world that it is made in."""
    if script.access == REQUEST:
        yield from _of_a_request(script, others)
    else:
        yield from (replace(script, call=call) for call in substitutions(script.call, others))
    for inputs in Inputs({}, world=script.world).substitutions(others):
        yield replace(script, world=inputs.world)


def _of_a_request(script: Script, others: Others) -> Iterator[Script]:
    """Varies the query, the body and the numbers in the path. The user and the route stay."""
    call = script.call
    path, mark, query = str(call.args[0]).partition("?")
    fields = {name: _as_a_value(text) for name, text in parse_qsl(query, keep_blank_values=True)}
    urls = [f"{path}?{bodies.as_query(varied)}" for varied in substitutions(fields, others)]
    segments = path.split("/")
    for index, segment in enumerate(segments):
        for number in others(int(segment)) if _is_a_number(segment) else ():
            varied_path = "/".join([*segments[:index], str(number), *segments[index + 1 :]])
            urls.append(varied_path + mark + query)
    body = {name: value for name, value in call.kwargs.items() if name != routes.USER}
    for varied_body in substitutions(body, others):
        yield replace(script, call=replace(call, kwargs={**call.kwargs, **varied_body}))
    yield from (replace(script, call=replace(call, args=(url,))) for url in urls)


def _is_a_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 20


def _as_a_value(text: str) -> Value:
    return int(text) if _is_a_number(text) else text
