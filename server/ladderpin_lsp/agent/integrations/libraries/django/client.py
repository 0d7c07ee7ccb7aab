"""Hears the requests of Django's test client, which that of Django REST framework extends."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from ...common import clients, wsgi
from ...common.clients import Route
from . import urls, values

USER_IN_THE_ENVIRONMENT = "ladderpin.user"
_MOST_USERS = 4


def listen(module: Any) -> None:
    handle = module.ClientHandler.__call__

    def heard(handler: Any, environ: dict[str, Any]) -> Any:
        def send(request: Any) -> None:
            other = wsgi.with_another_request(environ, request)
            if request.user is not None:
                user = other[USER_IN_THE_ENVIRONMENT] = _users().get(pk=request.user)
                # What `force_authenticate` of Django REST framework sets.
                handler._force_user = user if getattr(handler, "_force_user", None) else None
            heard(handler, other)

        sent = wsgi.request_in(environ)._replace(users=_keys_of_users, routes=_routes)
        with clients.hearing(sent, send) as reply:

            def note_the_error(**_: object) -> None:
                reply.error = sys.exc_info()[1]

            module.got_request_exception.connect(note_the_error)
            try:
                response = handle(handler, environ)
            finally:
                module.got_request_exception.disconnect(note_the_error)
            match = response.wsgi_request.resolver_match
            reply.handlers = handlers_of(match.func, environ["REQUEST_METHOD"]) if match else []
            reply.status = response.status_code
            if reply.is_wanted:
                reply.answer = values.of_a_response(response, _content_of(response))
            return response

    module.ClientHandler.__call__ = heard


def handlers_of(view: Any, method: str) -> list[object]:
    if (kind := getattr(view, "cls", None) or getattr(view, "view_class", None)) is None:
        return [view]
    name = (getattr(view, "actions", None) or {}).get(method.lower(), method.lower())
    return [getattr(kind, name, None), kind]


def _routes() -> Iterator[Route]:
    for template, _, view in urls.patterns():
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            handlers = handlers_of(view, method)
            if handlers[0] and (len(handlers) > 1 or method in ("GET", "POST")):
                yield Route(method, f"/{template}", handlers)


def _content_of(response: Any) -> bytes:
    if not response.streaming:
        return bytes(response.content)
    if getattr(response, "is_async", False):
        return b""
    content, response._iterator = clients.peeked(response.streaming_content)
    return content


def _users() -> Any:
    return sys.modules["django.contrib.auth"].get_user_model()._default_manager


def _keys_of_users() -> list[object]:
    with contextlib.suppress(Exception):
        keys = _users().order_by("pk").values_list("pk", flat=True)[:_MOST_USERS]
        return [key if type(key) is int else str(key) for key in keys]
    return []
