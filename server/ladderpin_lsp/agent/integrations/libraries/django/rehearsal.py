"""Pays once, in a process that stays, for what Django sets up on its first request.

A process that has not rehearsed must give the same answers. So none of the project's code runs
here, and nothing is left behind but imports, compiled patterns and Django's own caches.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Iterator

from . import values
from .models import Models

_IMPORTED_LATE = (
    "django.contrib.sessions.backends.cache",
    "django.contrib.sessions.serializers",
    "django.core.cache.backends.locmem",
    "django.core.handlers.base",
    "django.shortcuts",
    "django.test.client",
    "django.views.decorators.http",
    "django.views.generic",
)
_QUERIES = 10
"""Python speeds a function up after its first few calls."""


def rehearse(models: Models) -> None:
    _import_what_a_request_needs()
    _compile_lazy_patterns()
    for model in models.every():
        model._meta.get_fields(include_hidden=True)
    with _without_signals():
        for _ in range(_QUERIES):
            _query(models)
            _answer_a_request()


def _import_what_a_request_needs() -> None:
    from django.conf import settings

    middleware = [name.rpartition(".")[0] for name in settings.MIDDLEWARE]
    for name in (*_IMPORTED_LATE, *middleware):
        # The import that needs it will meet the same error, and report it.
        with contextlib.suppress(Exception):
            importlib.import_module(name)


def _compile_lazy_patterns() -> None:
    from django.utils.functional import SimpleLazyObject

    for name, module in list(sys.modules.items()):
        if name.startswith("django."):
            for each in list(vars(module).values()):
                make = vars(each)["_setupfunc"] if type(each) is SimpleLazyObject else None
                if getattr(make, "__module__", "") == "django.utils.regex_helper":
                    _ = each.pattern


@contextlib.contextmanager
def _without_signals() -> Iterator[None]:
    from django.dispatch import Signal

    send, Signal.send = Signal.send, lambda *_, **__: []
    try:
        yield
    finally:
        Signal.send = send


def _query(models: Models) -> None:
    from django.db import DEFAULT_DB_ALIAS, transaction

    things = models.spare.objects.using(DEFAULT_DB_ALIAS)
    with transaction.atomic():
        things.create(name="abc", number=things.count())
        things.filter(name="abc").order_by("number").first().save(using=DEFAULT_DB_ALIAS)
        transaction.set_rollback(True)


def _answer_a_request() -> None:
    from django.http import JsonResponse
    from django.test.client import RequestFactory
    from django.urls import path

    request = RequestFactory().generic("GET", "/things/1/?page=1", HTTP_HOST="example.com")
    path("things/<int:key>/", str).resolve(request.path[1:])
    values.of_a_response(JsonResponse({"at": request.get_full_path(), **request.GET.dict()}))
