"""Finds the views that an edit to a table of URLs concerns."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from ....model.refs import ref_of
from ....syntax import fingerprint
from ....syntax.bindings import DEFS, Imported, Module, dotted, imports_in, once
from ..import_time import ROUTE_DECORATORS
from ..resolution import Bound, meanings_of
from ..sources import Sources
from . import subjects
from .classes import with_its_bases
from .subjects import Edit, Version

_A_WEB_FRAMEWORK = re.compile(r"\b(django|rest_framework|flask\w*|fastapi|starlette)\b")
_WITH_A_PATTERN = (
    *("path", "re_path", "url", "register", "add_url_rule"),
    *("add_api_route", "add_route", "Route", "mount"),
)
_WITH_THE_VIEW_FIRST = ("include_router", "register_blueprint", "add_resource")
_NAMES = ("name", "endpoint")
_A_SLOT = re.compile(r"(?<!\?P)<(?:(\w+):)?\w+>|\{[A-Za-z_]\w*(?::(\w+))?\}")
_SLOT_PATTERNS = {"int": r"\d+", "path": ".+", "uuid": "[0-9a-f-]{36}"}


class _Route(NamedTuple):
    table: str
    """The list or the router that it is in."""
    pattern: str
    call: ast.Call
    statement: ast.stmt
    targets: list[ast.expr]
    """The expressions that name its view, or the further routes that it leads to."""
    name: str


def edited_routes(mine: Version, theirs: Version) -> Iterator[Edit]:
    """Gives the routes that only this version has, or that hide one another only here."""
    known = {_digest(theirs, route) for route in _routes_in(theirs.module)}
    for route in _routes_in(mine.module):
        if (digest := _digest(mine, route)) not in known:
            reached = list(_reached_from(mine, route, set()))
            names = [subjects.route(found.name) for _, found in reached if found.name]
            views = [view for version, found in reached for view in _views_of(version, found)]
            yield Edit(_cause_of(mine.module, route), digest, [*views, *names])
    hidden_before = {key for key, _ in _hidden(theirs)}
    for key, route in _hidden(mine):
        if key not in hidden_before:
            yield Edit(_cause_of(mine.module, route), "".join(key), list(_views_of(mine, route)))


def views_below(version: Version) -> list[str]:
    """Gives every view that the routes of this file lead to."""
    seen: set[ast.Call] = set()
    reached = (
        e for route in _routes_in(version.module) for e in _reached_from(version, route, seen)
    )
    return [view for its_version, route in reached for view in _views_of(its_version, route)]


def _cause_of(module: Module, route: _Route) -> str:
    cause = subjects.cause_of(module, route.statement)
    is_a_router = cause == module.path and route.table in module.bindings
    return ref_of(module.path, route.table) if is_a_router else cause


@once
def _routes_in(module: Module) -> list[_Route]:
    found = []
    is_for_the_web = _A_WEB_FRAMEWORK.search(module.text)
    for statement, _ in module.statements:
        decorators = getattr(statement, "decorator_list", ())
        nodes = subjects.nodes_of(statement) if is_for_the_web else decorators
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            if route := _route_of(call, statement, call in decorators):
                found.append(route)
    return found


def _route_of(call: ast.Call, statement: ast.stmt, decorates: bool) -> _Route | None:
    *receiver, word = dotted(call.func) or [""]
    if not call.args:
        return None
    first, keywords = call.args[0], {keyword.arg: keyword.value for keyword in call.keywords}
    pattern = first.value if isinstance(first, ast.Constant) else ""
    named = (getattr(keywords.get(key), "value", None) for key in _NAMES)
    name = next((text for text in named if isinstance(text, str)), "")
    if decorates and receiver and word in ROUTE_DECORATORS and isinstance(statement, DEFS):
        targets: list[ast.expr] = [ast.Name(statement.name, ast.Load())]
        name = name or statement.name
    elif word in _WITH_THE_VIEW_FIRST:
        targets = [first]
    elif word in _WITH_A_PATTERN and (word != "register" or pattern):
        targets = [*call.args[1:], *keywords.values()]
    else:
        return None
    assigned = getattr(statement, "targets", [getattr(statement, "target", statement)])
    table = dotted(assigned[0]) or receiver
    return _Route("".join(table[:1]), str(pattern), call, statement, targets, name)


def _digest(version: Version, route: _Route) -> str:
    """Covers its view, its prefix and its converters, and none of the routes that it leads to."""
    module, call = version.module, route.call
    holds_routes = any(isinstance(n, ast.List) for arg in call.args[1:] for n in ast.walk(arg))
    texts = [route.table, fingerprint.canonical([call.args[0]] if holds_routes else call)]
    texts += (
        [] if holds_routes else [view.name + view.module.path for view in _named(version, route)]
    )
    names = [node.id for node in ast.walk(call.args[0]) if isinstance(node, ast.Name)]
    names += [_converters_in(module).get(slot[1], "") for slot in _A_SLOT.finditer(route.pattern)]
    bound = (binding.node for name in names for binding in module.bindings.get(name, ()))
    return "".join([*texts, *map(fingerprint.of_whole_statement, bound)])


@once
def _converters_in(module: Module) -> dict[object, str]:
    """Gives the name of the class that each word in a pattern, as in `<year:n>`, stands for."""
    calls = (getattr(node, "value", None) for node, _ in module.statements)
    return {
        getattr(call.args[1], "value", ""): ast.unparse(call.args[0])
        for call in calls
        if isinstance(call, ast.Call) and len(call.args) == 2
        if dotted(call.func)[-1:] == ["register_converter"]
    }


def _named(version: Version, route: _Route) -> Iterator[Bound]:
    """Gives what the project binds to the names in a route's targets."""
    imports = _imports_in(route.statement)
    for parts in (name for target in route.targets for name in _names_in(target)):
        meanings = meanings_of(*version, tuple(parts), imports.get(parts[0]))
        yield from (meaning for meaning in meanings if isinstance(meaning, Bound))


@once
def _imports_in(statement: ast.stmt) -> dict[str, Imported]:
    imports = (
        n for n in subjects.nodes_of(statement) if isinstance(n, (ast.Import, ast.ImportFrom))
    )
    return {name: target for node in imports for name, target in imports_in(node)}


def _names_in(node: ast.AST) -> list[list[str]]:
    """Leaves out a function that only wraps a view, since other routes use it too."""
    if parts := dotted(node):
        return [parts]
    if not isinstance(node, ast.Call):
        return [name for child in ast.iter_child_nodes(node) for name in _names_in(child)]
    inner = [name for argument in node.args for name in _names_in(argument)]
    is_a_class = getattr(node.func, "attr", "") == "as_view"
    return _names_in(node.func) if is_a_class or not inner else inner


def _views_of(version: Version, route: _Route) -> Iterator[str]:
    for bound in _named(version, route):
        yield from map(subjects.statement, with_its_bases(version.sources, bound))


def _reached_from(
    version: Version, route: _Route, seen: set[ast.Call]
) -> Iterator[tuple[Version, _Route]]:
    """Gives the route, and all those that it includes."""
    if route.call in seen:
        return
    seen.add(route.call)
    yield version, route
    sources = version.sources
    below = [
        (bound.module, inner)
        for bound in _named(version, route)
        for inner in _routes_in(bound.module)
        if inner.table == bound.name
    ]
    for module in _included_by(sources, version.module, route):
        below += [(module, inner) for inner in _routes_in(module)]
    nested = {node for target in route.targets for node in ast.walk(target)}
    below += [(version.module, e) for e in _routes_in(version.module) if e.call in nested]
    for module, inner in below:
        yield from _reached_from(Version(sources, module), inner, seen)


def _included_by(sources: Sources, module: Module, route: _Route) -> Iterator[Module]:
    """Follows `include("shop.urls")`, and `include(urls)` after an import of that module."""
    for call in route.targets:
        if isinstance(call, ast.Call) and dotted(call.func)[-1:] == ["include"] and call.args:
            named = getattr(call.args[0], "elts", call.args)[:1]
            targets = [Imported(n.value) for n in named if isinstance(getattr(n, "value", 0), str)]
            for first, *rest in filter(None, map(dotted, named)):
                for target in filter(None, (e.target for e in module.bindings.get(first, ()))):
                    whole = ".".join(filter(None, [target.module, target.attribute, *rest]))
                    targets.append(Imported(whole, target.level))
            yield from filter(None, (sources.imported(module, target) for target in targets))


def _hidden(version: Version) -> Iterator[tuple[tuple[str, str], _Route]]:
    """Gives each route that an earlier one of its table may take requests from, with a key."""
    earlier: dict[str, list[re.Pattern[str]]] = {}
    for route in (route for route in _routes_in(version.module) if route.pattern):
        example = _A_SLOT.sub("1", route.pattern).strip("^$")
        patterns = earlier.setdefault(route.table, [])
        for pattern in (pattern for pattern in patterns if pattern.match(example)):
            yield (pattern.pattern, _digest(version, route)), route
        with contextlib.suppress(re.error):
            patterns.append(re.compile(_as_a_regex(route)))


def _as_a_regex(route: _Route) -> str:
    if dotted(route.call.func)[-1] in ("re_path", "url"):
        return route.pattern
    slots = _A_SLOT.sub(lambda slot: _SLOT_PATTERNS.get(slot[1] or slot[2], "[^/]+"), route.pattern)
    return f"{slots}$"
