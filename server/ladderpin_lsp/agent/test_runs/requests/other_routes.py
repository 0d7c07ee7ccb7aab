"""Sends what a test sent on to other routes or commands, signed in and set up as it is."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterator
from urllib.parse import quote, unquote

from ...integrations.common import handlers
from ...integrations.common.clients import CommandLine, Message, Route
from .changes import spelled
from .masks import Masks
from .other_values import Values

_SLOT = re.compile(r"\{(\w+)\}")
_MOST_ROUTES, _URLS_A_ROUTE = 10, 3


def leading_to(
    refs: Collection[str], message: Message, values: Values, masks: Masks, root: str
) -> Iterator[list[str]]:
    """Gives a few changes for each route of these handlers. Those most like its own come first."""
    if isinstance(message, CommandLine):
        method, steps = "", ["", *message.words]
    else:
        method, steps = message.method, message.url.partition("?")[0].split("/")
    wanted = [e for e in message.routes() if handlers.ref_of_the_first(e.handlers, root) in refs]
    wanted.sort(key=lambda route: (-_shared(route, steps), route.method != method))
    for route in wanted[:_MOST_ROUTES]:
        parts, shared = route.template.split("/"), _shared(route, steps)
        choices = [
            [steps[at]] if at < shared else _filled(part, parts[at - 1], values)
            for at, part in enumerate(parts)
        ]
        paths = itertools.islice(itertools.product(*choices), _URLS_A_ROUTE)
        yield [
            f"to {route.method} {masks.on_a_url('/'.join(path))}"
            if route.method
            else f"as {spelled(list(map(unquote, path[1:])), masks)}"
            for path in paths
            if (route.method, list(path)) != (method, steps)
        ]


def _shared(route: Route, steps: list[str]) -> int:
    """Counts the first steps of a path that the route could have too."""
    pairs = zip(route.template.split("/"), steps)
    alike = itertools.takewhile(lambda it: it[0] == it[1] or (it[1] and _SLOT.search(it[0])), pairs)
    return len(list(alike))


def _filled(part: str, before: str, values: Values) -> list[str]:
    if not (slot := _SLOT.search(part)):
        return [part]
    keys = values.keys_for(slot[1], before) or [1]
    return [_SLOT.sub(quote(str(key), safe=""), part) for key in keys]
