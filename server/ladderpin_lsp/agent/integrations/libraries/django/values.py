"""How Django's own objects are read, and those that the search can give a function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .....model.calls import Call, Value
from ....objects.adapter import Adapter
from ....world.journal import Record
from ...common import bodies, routes
from . import forms
from .models import of_a_query

_STOCK_HEADERS = (
    r"(allow|vary|content-language): .*|set-cookie: (csrftoken|sessionid|messages)=.*"
    r"|x-frame-options: DENY|x-content-type-options: nosniff"
    r"|(referrer|cross-origin-opener)-policy: same-origin"
)
_STOCK_PAGE = b'\n<!doctype html>\n<html lang="en">\n<head>\n  <title>'
_OF_A_FIELD = ("creation_counter", "default_validators", "validators", "error_messages")


def of_a_response(it: Any, content: bytes | None = None) -> Record:
    if not getattr(it, "is_rendered", True):
        it.render()
    cookies = [("set-cookie", each.OutputString()) for each in it.cookies.values()]
    # Django's own error pages say no more than their status.
    content = it.getvalue() if content is None else content
    content = b"" if it.status_code >= 400 and content.startswith(_STOCK_PAGE) else content
    return routes.response(it.status_code, [*it.items(), *cookies], content, _STOCK_HEADERS)


def _is_rendered(it: Any) -> bool:
    return getattr(it, "is_rendered", True) and not it.streaming


def _requests_with(keys: Sequence[str]) -> Iterator[Value]:
    for value in ("abc", "2") if keys else ():
        fields = dict.fromkeys(keys[:6], value)
        yield Call("world.request", ("GET", f"/?{bodies.as_query(fields)}"), {"user": "owner"})
        yield Call("world.request", ("POST", "/"), {"form": fields, "user": "owner"})


ADAPTERS = (
    Adapter("Model", "django", members=lambda it: [e.attname for e in it._meta.concrete_fields]),
    Adapter("QuerySet", "django", plain=lambda it: Record("QuerySet", **of_a_query(it))),
    Adapter("HttpResponseBase", "django", plain=of_a_response, is_at_rest=_is_rendered),
    Adapter("Promise", "django", plain=str),
    Adapter("ValidationError", "django", parts=forms.codes_in),
    Adapter("Q", "django", fields=("connector", "negated", "children")),
    Adapter("Field", "django", hidden=_OF_A_FIELD),
    Adapter("BaseManager", "django", hidden=("creation_counter", "db")),
    Adapter("Page", "django", content=list, fields=("number",), is_at_rest=lambda _: False),
    Adapter("EmailMessage", "django", fields=("subject", "body", "from_email", "to")),
    Adapter(
        "a request",
        "django",
        hints=("HttpRequest", "WSGIRequest"),
        examples=tuple(
            Call("world.request", (method, "/"), {"user": user} if user else {})
            for method, user in (
                ("GET", "owner"),
                ("GET", ""),
                ("GET", "other"),
                ("POST", "owner"),
            )
        ),
        examples_with=_requests_with,
        parameter_names=("request",),
        needs_import=True,
    ),
    Adapter(
        "a row",
        "django",
        hints=("Model",),
        examples=(Call("world.thing"),),
        parameter_names=("instance",),
        needs_import=True,
    ),
    Adapter(
        "a user",
        "django",
        hints=("User", "AbstractUser", "AbstractBaseUser"),
        examples=tuple(Call("world.user", (each,)) for each in ("owner", "other", "staff")),
        parameter_names=("user", "owner", "author"),
        needs_import=True,
    ),
)
