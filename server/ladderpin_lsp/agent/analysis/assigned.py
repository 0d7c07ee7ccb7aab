"""Finds the functions that a module makes by assignment, such as `double = lambda n: n * 2`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Union

from ...syntax.bindings import DEFS, Definition, Module, dotted, once, statements
from .sources import Sources

Assignment = Union[ast.Assign, ast.AnnAssign]
_MAKERS = frozenset(
    {"partial", "partialmethod", "cache", "lru_cache", "singledispatch", "vectorize"}
    | {"property", "cached_property", "staticmethod", "classmethod"}
    | {"itemgetter", "attrgetter", "methodcaller"}
)


def assigned_functions(sources: Sources, module: Module) -> dict[str, Assignment]:
    """By their names within the file. A second name for a function makes no new one."""
    return {
        name: node
        for name, node in _candidates(module)
        if _makes_a_function(node.value) or _calls_a_factory(sources, module, node.value)
    }


@once
def _candidates(module: Module) -> list[tuple[str, Assignment]]:
    return list(_assignments(module.tree.body, ""))


def _assignments(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, Assignment]]:
    for node, _ in statements(body):
        if isinstance(node, ast.ClassDef):
            yield from _assignments(node.body, f"{prefix}{node.name}.")
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            may_be_one = isinstance(node.value, (ast.Lambda, ast.Call, ast.IfExp))
            if may_be_one and isinstance(target, ast.Name):
                yield prefix + target.id, node


def _makes_a_function(value: ast.expr | None) -> bool:
    if isinstance(value, ast.IfExp):
        return _makes_a_function(value.body) or _makes_a_function(value.orelse)
    if not isinstance(value, ast.Call):
        return isinstance(value, ast.Lambda)
    return not _MAKERS.isdisjoint(dotted(_callee(value))[-1:])


def _callee(call: ast.Call) -> ast.expr:
    """Of `retry(3)(send)`, that is `retry`."""
    return _callee(call.func) if isinstance(call.func, ast.Call) else call.func


def _calls_a_factory(sources: Sources, module: Module, value: ast.expr | None) -> bool:
    parts = dotted(_callee(value)) if isinstance(value, ast.Call) else []
    for node, _, target in module.bindings.get(parts[0], ()) if parts else ():
        if target is None:
            return len(parts) == 1 and isinstance(node, DEFS) and _returns_a_function(node)
        *path, name = filter(None, [target.module, target.attribute, *parts[1:]])
        home = sources.imported(module, target._replace(module=".".join(path), attribute=""))
        found = (each.node for each in home.bindings.get(name, ())) if home else ()
        return any(isinstance(each, DEFS) and _returns_a_function(each) for each in found)
    return False


@once
def _returns_a_function(node: Definition) -> bool:
    body = [each for each, _ in statements(node.body)]
    inner = [[each.name] for each in body if isinstance(each, DEFS)]
    returned = (each.value for each in body if isinstance(each, ast.Return) and each.value)
    return any(_makes_a_function(each) or dotted(each) in inner for each in returned)
