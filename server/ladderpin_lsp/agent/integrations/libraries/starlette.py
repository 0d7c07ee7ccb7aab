"""Sends a request to an ASGI application, and hears those that tests send to Starlette's."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

from ...objects import await_or_enter
from ...world.journal import Record
from ..common import clients, routes
from ..common.clients import Request
from ..framework import Framework
from .pydantic import problems

Event = dict[str, Any]


class Starlette(Framework):
    module = "starlette.applications"

    def patch(self, module: Any) -> None:
        """Every client ends here: Starlette's own, and those of httpx."""
        serve = module.Starlette.__call__

        async def heard(app: Any, scope: Any, receive: Any, send: Any) -> None:
            if scope["type"] != "http" or not clients.LISTENERS:
                return await serve(app, scope, receive, send)  # type: ignore[no-any-return]
            unread = [await receive()]
            while unread[-1].get("more_body"):
                unread.append(await receive())
            sent: list[Event] = []

            async def receive_again() -> Any:
                return unread.pop(0) if unread else await receive()

            async def send_and_keep(event: Event) -> None:
                sent.append(event)
                await send(event)

            def send_another(request: Any) -> None:
                import asyncio

                # This is a fork, in which the loop of its parent must not run.
                asyncio._set_running_loop(None)
                await_or_enter.run(exchange(app, request, as_it_came))

            as_it_came = dict(scope)
            request = _request_in(scope, unread)._replace(routes=lambda: _routes(app))
            with clients.hearing(request, send_another) as reply:
                try:
                    await serve(app, scope, receive_again, send_and_keep)
                finally:
                    reply.handlers = _handlers(scope.get("endpoint"), scope["method"])
                reply.status = sent[0]["status"] if sent else 0
                reply.answer = _response_in(sent) if sent and reply.is_wanted else None

        module.Starlette.__call__ = heard


def _handlers(endpoint: Any, method: str) -> list[object]:
    is_a_class = isinstance(endpoint, type)
    return [getattr(endpoint, method.lower(), None), endpoint] if is_a_class else [endpoint]


def routes_of(app: Any) -> list[Any]:
    """Newer releases of FastAPI keep the routes of an included router within it."""
    routing = sys.modules.get("fastapi.routing")
    return list(getattr(routing, "iter_route_contexts", list)(app.routes))


def _routes(app: Any) -> Iterator[clients.Route]:
    for route in routes_of(app):
        for method in sorted(set(getattr(route, "methods", None) or ()) - {"HEAD"}):
            yield clients.Route(method, route.path_format, _handlers(route.endpoint, method))


def _request_in(scope: Mapping[str, Any], events: Sequence[Event]) -> Request:
    url, query = quote(scope["path"], "/:@,+=~"), scope.get("query_string", b"").decode("latin-1")
    headers = {name.lower(): value for name, value in _as_text(scope["headers"])}
    return Request(scope["method"], f"{url}?{query}" if query else url, headers, _body_in(events))


def _as_text(headers: Any) -> list[tuple[str, str]]:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]


def _body_in(events: Sequence[Event]) -> bytes:
    return b"".join(event.get("body", b"") for event in events)


def _response_in(sent: Sequence[Event]) -> Record:
    status = sent[0]["status"]
    answer = routes.response(status, _as_text(sent[0].get("headers", ())), _body_in(sent))
    if status == 422:
        with contextlib.suppress(KeyError, TypeError):
            shown: Any = answer.fields["body"]
            answer.fields["body"] = {"detail": problems(shown["detail"])}
    return answer


async def exchange(app: Any, request: Request, base: Mapping[str, Any]) -> Record:
    """`base` has the rest of the scope, such as the state of the application."""
    import asyncio

    path, _, query = request.url.partition("?")
    headers = {"host": "example.com", **request.headers, "content-length": str(len(request.body))}
    scope = {
        "type": "http",
        "asgi": {"version": "3.0"},
        "http_version": "1.1",
        "scheme": "https",
        "root_path": "",
        "client": ("192.0.2.1", 50000),
        "server": ("example.com", 443),
        **base,
        "method": request.method,
        "path": unquote(path),
        "raw_path": path.encode(),
        "query_string": query.encode(),
        "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
    }
    unread, sent, over = [request.body], [], asyncio.Event()

    async def receive() -> dict[str, object]:
        if unread:
            return {"type": "http.request", "body": unread.pop()}
        await over.wait()
        return {"type": "http.disconnect"}

    async def send(event: Event) -> None:
        sent.append(event)
        if event["type"] == "http.response.body" and not event.get("more_body"):
            over.set()

    await app(scope, receive, send)
    return _response_in(sent)
