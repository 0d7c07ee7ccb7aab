"""Finds the edited settings, which code reads through its framework and not by an import."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ....model.refs import ref_of
from ....syntax import fingerprint
from ....syntax.bindings import Imported, Module, dotted
from ..dependencies import Dependencies
from ..mentions import members_of
from ..resolution import Bound, meanings_of
from . import routes, subjects
from .subjects import Edit, Version

_NAMED_FOR_SETTINGS = re.compile(r"settings|config|\bconf\b")
_ONLY_IN_SETTINGS = ("INSTALLED_APPS", "ROOT_URLCONF", "SECRET_KEY", "DEBUG")
_FOR_EVERY_VIEW = re.compile(
    r"MIDDLEWARE|ROOT_URLCONF|TEMPLATES|REST_FRAMEWORK|AUTHENTICATION_BACKENDS|APPEND_SLASH"
    r"|TIME_ZONE|LANGUAGE_CODE|USE_(TZ|I18N|THOUSAND_SEPARATOR)|(DATE|TIME|DATETIME)_FORMAT"
    r"|(LOGIN|LOG(IN|OUT)_REDIRECT|STATIC|MEDIA)_URL|DEFAULT_FROM_EMAIL|X_FRAME_OPTIONS"
)
"""Django reads these itself, while it answers a request."""


def edited_settings(mine: Version, theirs: Version) -> Iterator[Edit]:
    known = set(_settings_in(theirs))
    for name, cause, digest in _settings_in(mine):
        if (name, cause, digest) not in known:
            views = _every_view(mine) if _FOR_EVERY_VIEW.fullmatch(name) else []
            yield Edit(cause, digest, [subjects.setting(name), *views])


def _settings_in(version: Version) -> Iterator[tuple[str, str, str]]:
    """Gives the name of each, what declares it, and a digest of what it is made from."""
    module = version.module
    has_a_mark = any(name in module.bindings for name in _ONLY_IN_SETTINGS)
    if has_a_mark or _NAMED_FOR_SETTINGS.search(module.path):
        changed_in_place = (dotted(n)[:1] for s, _ in module.statements for n in _changed_by(s))
        names = [*module.bindings, *(name for first in changed_in_place for name in first)]
        for name in filter(str.isupper, dict.fromkeys(names)):
            yield name, ref_of(module.path, name), _digest_of(version, name)
        for statement, _ in module.statements:
            for field in members_of(statement)[1]:
                cause, digest = (
                    subjects.cause_of(module, statement),
                    fingerprint.of_statement(field),
                )
                bound = Module("", "", ast.Module([field], [])).bindings
                yield from ((name, cause, digest) for name in bound if name.isupper())
    for statement, _ in module.statements if "config" in module.text else ():
        for node in subjects.nodes_of(statement):
            for name, value in _configured_by(node):
                yield name, subjects.cause_of(module, statement), fingerprint.canonical(value)


def _changed_by(statement: ast.stmt) -> Iterator[ast.expr]:
    """Covers `A[key] = 1` and `A.append(1)`, where `A` may come from another file."""
    for target in getattr(statement, "targets", ()):
        while isinstance(target, ast.Subscript):
            target = target.value
        yield target
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        yield statement.value.func


def _digest_of(version: Version, name: str) -> str:
    module = version.module
    parts = [node for _, node in Dependencies(*version, name).all_parts()]
    parts += [s for s, _ in module.statements if [name] in (dotted(n)[:1] for n in _changed_by(s))]
    return "".join(map(fingerprint.of_statement, parts))


def _configured_by(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Covers `app.config["A"] = 1` and `app.config.update(A=1)`."""
    if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Subscript):
        if subjects.is_a_configuration(target.value):
            yield str(getattr(target.slice, "value", "")), node.value
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if subjects.is_a_configuration(node.func.value):
            yield from ((keyword.arg or "", keyword.value) for keyword in node.keywords)


def _every_view(version: Version) -> list[str]:
    views = []
    for meaning in meanings_of(*version, ("ROOT_URLCONF",)):
        value = getattr(meaning.node, "value", None) if isinstance(meaning, Bound) else None
        if isinstance(value, ast.Constant) and isinstance(value.value, str):
            if urls := version.sources.imported(version.module, Imported(value.value)):
                views += routes.views_below(Version(version.sources, urls))
    return views
