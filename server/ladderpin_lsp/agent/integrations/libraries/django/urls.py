"""The requests that reach a view of Django's."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from typing import Any

from ....objects.names import Names
from ....objects.target import Target
from ...common import bodies, routes
from ...common.columns import KEY, Column, shape_for
from ...common.entrances import runs_the_code_of
from ...common.routes import Slot
from ...common.view_source import ViewSource
from ...framework import Framework

_METHODS = ("get", "post", "put", "patch", "delete")
_VERBS = {"GET": "view", "POST": "add", "PUT": "change", "PATCH": "change", "DELETE": "delete"}
_MOST_SPECIAL_USERS = 3
_HELPERS = ("permission_classes", "pagination_class", "filter_backends", "filterset_class")


def entrances(target: Target, names: Names, peers: list[Framework]) -> Iterator[Target]:
    for template, converters, view in patterns():
        path = [_path_slot(name, converters) for name in re.findall(r"\{(\w+)\}", template)]
        for method, source in _methods(view, target, names):
            is_an_api = hasattr(view, "cls") or "loads" in source.words
            slots = source.slots(method, peers, bodies.JSON if is_an_api else bodies.FORM)
            user = routes.a_user(*_special_users(view, method, source))
            yield routes.route(target, method, f"/{template}", [*path, *slots, user])


def _special_users(view: Any, method: str, source: ViewSource) -> list[str]:
    """Gives a user for each permission and each group that the view seems to ask for."""
    kind = getattr(view, "cls", None) or getattr(view, "view_class", None)
    required = getattr(kind, "permission_required", None) or ()
    permissions = [required] if isinstance(required, str) else [" ".join(required)] * bool(required)
    permissions += sorted(filter(_is_a_permission, source.words))
    checks = str(getattr(kind, "permission_classes", ""))
    if "DjangoModelPermissions" in checks and (rows := getattr(kind, "queryset", None)) is not None:
        about = rows.model._meta
        permissions.append(f"{about.app_label}.{_VERBS[method]}_{about.model_name}")
    users = [routes.WHO_MAY + names for names in dict.fromkeys(permissions)]
    return [*users, *(routes.MEMBER_OF + name for name in source.groups)][:_MOST_SPECIAL_USERS]


def _is_a_permission(text: str) -> bool:
    from django.apps import apps

    label, _, name = text.partition(".")
    return label in apps.app_configs and name.isidentifier() and "_" in name


def patterns() -> Iterator[tuple[str, Any, Any]]:
    """Gives the template of each URL, its converters and its view."""
    from django.urls import get_resolver

    return _patterns(get_resolver().url_patterns, "", {})


def _patterns(listed: Any, prefix: str, above: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    from django.utils.regex_helper import normalize

    for each in listed:
        text, variables = normalize(each.pattern.regex.pattern)[0]
        template = prefix + re.sub(r"%\((\w+)\)s", r"{\1}", text)
        converters = {**above, **each.pattern.converters}
        if hasattr(each, "url_patterns"):
            yield from _patterns(each.url_patterns, template, converters)
        elif "format" not in variables:
            yield template, converters, each.callback


def _path_slot(name: str, converters: dict[str, Any]) -> Slot:
    converter = type(converters.get(name)).__name__
    shape = shape_for("UUID" if converter == "UUIDConverter" else "str", name, as_text=True)
    is_key = converter == "IntConverter" or (
        converter == "NoneType" and re.search("pk$|id$|^_", name)
    )
    return Slot(routes.PATH, Column(name, KEY if is_key else shape, required=True))


def _methods(view: Any, target: Target, names: Names) -> Iterator[tuple[str, ViewSource]]:
    kind = getattr(view, "cls", None) or getattr(view, "view_class", None)
    if kind is None:
        if runs_the_code_of(view, target):
            source = ViewSource([view, target.function], names)
            asked = [each.upper() for each in _METHODS if each.upper() in source.words]
            only_posts = (
                ["POST"] if "require_POST" in inspect.getsource(target.function or view) else []
            )
            yield from ((each, source) for each in only_posts or dict.fromkeys(["GET", *asked]))
        return
    actions = getattr(view, "actions", None) or {e: e for e in _METHODS if hasattr(kind, e)}
    handlers = {k: getattr(kind, name) for k, name in actions.items() if k in _METHODS}
    direct = {k: each for k, each in handlers.items() if runs_the_code_of(each, target)}
    if not direct and not _takes_part(target, kind):
        return
    for method, handler in (direct or handlers).items():
        if method == "put" and not direct and not hasattr(view, "cls"):
            continue
        helpers = [
            each
            for _, each in inspect.getmembers(kind, inspect.isfunction)
            if each not in handlers.values()
        ]
        source = ViewSource([handler, target.function, *helpers], names)
        source.classes += _forms_of(kind, getattr(view, "initkwargs", {}))
        yield method.upper(), source


def _takes_part(target: Target, view: type) -> bool:
    """Whether the view's class has the method, or names the class that has it."""
    named = [getattr(view, name, None) for name in _HELPERS]
    helpers = [
        each for value in named for each in (value if isinstance(value, (list, tuple)) else [value])
    ]
    return target.owner is not None and any(
        isinstance(each, type) and target.owner in each.__mro__ for each in (view, *helpers)
    )


def _forms_of(view: Any, given: dict[str, Any]) -> list[type]:
    named = [
        given.get(name) or getattr(view, name, None) for name in ("serializer_class", "form_class")
    ]
    if not any(named) and getattr(view, "model", None) and getattr(view, "fields", None):
        from django.forms import modelform_factory

        return [modelform_factory(view.model, fields=view.fields)]
    return [each for each in named if isinstance(each, type)]
