"""The outside names that one statement mentions. Worked out once for all who reach it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...syntax.bindings import (
    DEFS,
    Definition,
    Imported,
    Module,
    all_nodes,
    dotted,
    imports_in,
    once,
    own_nodes,
    statements,
)
from ..sandbox import known_calls
from .set_order import makes_a_set

_WRITING_MODE = re.compile(r"[rbt]*[wax+][bt+]*")
_LOG_METHODS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical"})


class Mentions(NamedTuple):
    names: tuple[tuple[tuple[str, ...], Imported | None, bool], ...] = ()
    """Each with the local import that binds it, and whether it only goes into a log."""
    attributes: frozenset[str] = frozenset()
    effect_methods: tuple[str, ...] = ()
    makes_sets: bool = False
    prefixes: tuple[str, ...] = ()
    """How the names start that it builds for `getattr`."""
    opens_to_write: bool = False


@once
def members_of(statement: ast.stmt) -> tuple[list[Definition], list[ast.stmt]]:
    body = statements(statement.body) if isinstance(statement, ast.ClassDef) else ()
    members = [each for each, _ in body]
    methods = [each for each in members if isinstance(each, DEFS)]
    return methods, [each for each in members if not isinstance(each, DEFS)]


@once
def mentions_in(statement: ast.stmt) -> tuple[Mentions, Mentions]:
    """What runs on import, and what may run in a call."""
    if isinstance(statement, DEFS):
        return Mentions(), _mentions(all_nodes(statement), _locals_of(statement))
    # Its calls ran on import. What it merely mentions, or wraps in a lambda, may run later.
    nodes = list(own_nodes(statement))
    later = {each for n in nodes if isinstance(n, ast.Lambda) for each in ast.walk(n)}
    called = {each for n in nodes if isinstance(n, ast.Call) for each in ast.walk(n.func)}
    early = (called | {n for n in nodes if isinstance(n, ast.Call)}) - later
    at_import = _mentions([n for n in nodes if n in early], set())
    return at_import, _mentions([n for n in nodes if n not in early], set())


def _mentions(nodes: list[ast.AST], local: set[str]) -> Mentions:
    imports = {
        name: target
        for node in nodes
        if isinstance(node, (ast.Import, ast.ImportFrom))
        for name, target in imports_in(node)
    }
    members = [node for node in nodes if isinstance(node, ast.Attribute)]
    skipped = {*(node.value for node in members), *_annotations(nodes)}
    logged = set(_logged(nodes))
    names = [
        (tuple(parts), imports.get(parts[0]), node in logged)
        for node in nodes
        if node not in skipped
        and (parts := dotted(node))
        and (parts[0] in imports or parts[0] not in local)
    ]
    methods = [
        n.func for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Attribute)
    ]
    return Mentions(
        tuple(dict.fromkeys(names)),
        frozenset(node.attr for node in members),
        tuple(each.attr for each in methods if _is_effect(each)),
        any(map(makes_a_set, nodes)),
        tuple(filter(None, map(_looked_up, nodes))),
        any(map(_opens_to_write, nodes)),
    )


def _looked_up(node: ast.AST) -> str:
    if not (isinstance(node, ast.Call) and dotted(node.func) == ["getattr"] and node.args[1:]):
        return ""
    texts = (getattr(each, "value", None) for each in ast.walk(node.args[1]))
    text = next((each for each in texts if isinstance(each, str)), "")
    return text.partition("%")[0].partition("{")[0]


def _opens_to_write(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    by_name = isinstance(node.func, ast.Name)
    if getattr(node.func, "id" if by_name else "attr", "") != "open":
        return False
    modes = [*node.args[by_name:2], *(each.value for each in node.keywords if each.arg == "mode")]
    return any(_WRITING_MODE.fullmatch(str(getattr(each, "value", ""))) for each in modes)


def _is_effect(method: ast.Attribute) -> bool:
    on_path = isinstance(method.value, ast.Call) and dotted(method.value.func)[-1:] == ["Path"]
    return method.attr in known_calls.EFFECT_METHODS or (
        on_path and method.attr in known_calls.PATH_EFFECT_METHODS
    )


def _locals_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    """Names bound in the function's own scope. A nested scope's may hide nothing from the rest."""
    names = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
    names.update(Module("", "", ast.Module(function.body, [])).bindings)
    for node in all_nodes(function):
        if isinstance(node, ast.Global):
            names.difference_update(node.names)
    return names


def _annotations(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
            yield from ast.walk(annotation)


def _logged(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """What only goes into a log line or to `print` is no part of an answer."""
    for node in nodes:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            parts = dotted(node.value.func)
            if parts == ["print"] or (len(parts) > 1 and parts[-1] in _LOG_METHODS):
                yield from ast.walk(node)
