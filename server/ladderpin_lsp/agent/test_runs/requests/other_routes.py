"""Sends a test's request on to other routes of the edited handlers, signed in as it is."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterator
from urllib.parse import quote

from ...integrations.common import handlers
from ...integrations.common.clients import Request, Route
from .other_values import Values

_SLOT = re.compile(r"\{(\w+)\}")
_MOST_ROUTES, _URLS_A_ROUTE = 10, 3


def near(
    request: Request, refs: Collection[str], values: Values, root: str
) -> Iterator[tuple[str, list[str]]]:
    """Gives methods, each with a few URLs of one route. Those most like its own come first."""
    steps = request.url.partition("?")[0].split("/")
    wanted = [e for e in request.routes() if handlers.ref_of_the_first(e.handlers, root) in refs]
    wanted.sort(key=lambda route: (-_shared(route, steps), route.method != request.method))
    for route in wanted[:_MOST_ROUTES]:
        parts, shared = route.template.split("/"), _shared(route, steps)
        choices = [
            [steps[at]] if at < shared else _filled(part, parts[at - 1], values)
            for at, part in enumerate(parts)
        ]
        urls = itertools.islice(map("/".join, itertools.product(*choices)), _URLS_A_ROUTE)
        yield (
            route.method,
            [url for url in urls if (route.method, url.split("/")) != (request.method, steps)],
        )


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
