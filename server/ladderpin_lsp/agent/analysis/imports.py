"""What a file imports, and from where."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...syntax.bindings import Imported, Module, all_nodes, dotted, once
from ..world.callers import goes_on_after_an_error
from . import import_paths
from .sources import Sources

_LISTS_OF_MODULES = ("_APPS", "MIDDLEWARE", "_BACKENDS")


class Import(NamedTuple):
    name: str
    """Absolute and dotted, as far as its statement goes."""
    path: str
    """The project's file that has it. Empty if there is none."""


@once
def _targets(statement: ast.stmt) -> list[Imported]:
    found = []
    for node in all_nodes(statement):
        if isinstance(node, ast.Import):
            found += [Imported(each.name) for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            found += [Imported(node.module or "", node.level, each.name) for each in node.names]
    return found


def imports_of(sources: Sources, module: Module) -> Iterator[Import]:
    """Wherever in the file they are."""
    for target in dict.fromkeys(e for each in module.tree.body for e in _targets(each)):
        member = "" if target.attribute == "*" else target.attribute
        name = ".".join(filter(None, [target.module, member]))
        path = sources.find(module, Imported(name, target.level))
        if path is None and member and _has(sources.imported(module, target), member):
            path = sources.find(module, target)
        yield Import(_absolute(name, target.level, module.path, sources), path or "")
    for name in dict.fromkeys(_named_in_settings(module)):
        yield Import(name, sources.find(module, Imported(name)) or "")


def optional_packages(sources: Sources, module: Module) -> tuple[str, ...]:
    """The top-level names from outside the project that it imports under `try`, or asks about."""
    names = {name for statement in module.tree.body for name in _optional_in(statement)}
    return tuple(sorted(name for name in names if not sources.find(module, Imported(name))))


@once
def _optional_in(statement: ast.stmt) -> set[str]:
    found = []
    for node in all_nodes(statement):
        if isinstance(node, (ast.Try, ast.With)) and goes_on_after_an_error(node):
            found += [e.module for guarded in node.body for e in _targets(guarded) if not e.level]
        elif isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
            if dotted(node.func)[-1:] in (["find_spec"], ["import_module"], ["__import__"]):
                found.append(str(node.args[0].value))
    return set(filter(str.isidentifier, (name.partition(".")[0] for name in found)))


def _named_in_settings(module: Module) -> Iterator[str]:
    """The packages that a framework is told to import, as by `INSTALLED_APPS`."""
    for name, bindings in module.bindings.items():
        if name.endswith(_LISTS_OF_MODULES):
            nodes = (node for each in bindings for node in all_nodes(each.node))
            texts = (each.value for each in nodes if isinstance(each, ast.Constant))
            firsts = (each.partition(".")[0] for each in texts if isinstance(each, str))
            yield from filter(str.isidentifier, firsts)


def _has(module: Module | None, name: str) -> bool:
    """A package that lacks a name may have a submodule which is built, or ignored."""
    if module is None:
        return False
    return (
        name in module.bindings
        or bool(module.stars)
        or module.rewrites_itself
        or ("__getattr__" in module.bindings)
    )


def _absolute(name: str, level: int, path: str, sources: Sources) -> str:
    if not level:
        return name
    above = import_paths.package_parent(path, sources.exists)
    packages = path[len(above) :].lstrip("/").split("/")[:-level]
    return ".".join(filter(None, [*packages, name]))
