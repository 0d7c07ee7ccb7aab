"""What the import of a file does to other files: it fills their tables, or patches their names."""

from __future__ import annotations

import ast
import contextlib
import sys
from collections.abc import Iterator

from ....syntax import fingerprint
from ....syntax.bindings import DEFS, Module, dotted
from ..dependencies import Dependencies, Part
from ..imports import imports_of
from ..sources import Sources, Unreadable
from . import subjects
from .subjects import Edit

_DISPLAYS = (ast.Dict, ast.List, ast.Set, ast.DictComp, ast.ListComp, ast.SetComp)
_CONTAINERS = ("dict", "list", "set", "deque", "Counter", "Dict", "Dictionary", "Map")
"""How their names end."""
_STANDARD = getattr(sys, "stdlib_module_names", ())


def edited_import_effects(sources: Sources, others: Sources, paths: list[str]) -> list[Edit]:
    """Gives the statements that only this version runs on import, with what they act on."""
    # Many files may newly import the same module, whose statements are read once.
    statements: dict[ast.stmt, tuple[Module, str]] = {}
    for path in filter(sources.exists, paths):
        with contextlib.suppress(Unreadable, RecursionError):
            other = others.module(path) if others.exists(path) else None
            for node, module in _only_in_this_version(sources, sources.module(path), others, other):
                cause = subjects.cause_of(module, node) if module.path == path else path
                statements.setdefault(node, (module, cause))
    found = []
    for node, (module, cause) in statements.items():
        with contextlib.suppress(RecursionError):
            touched = list(_touched_by(sources, module, node))
            found.append(Edit(cause, fingerprint.of_statement(node), touched))
    return found


def _only_in_this_version(
    sources: Sources, module: Module, others: Sources, other: Module | None
) -> Iterator[tuple[ast.stmt, Module]]:
    """The statements that its import runs, and that of the other version does not."""
    known = {fingerprint.of_statement(node) for node, _ in other.statements} if other else set()
    for node, _ in module.statements:
        if fingerprint.of_statement(node) not in known:
            yield node, module
    imported = {each.path for each in imports_of(others, other)} if other else set()
    seen = {module.path, "", *imported}
    pending = [module]
    while pending:
        for path in {each.path for each in imports_of(sources, pending.pop())} - seen:
            seen.add(path)
            with contextlib.suppress(Unreadable):
                pending.append(more := sources.module(path))
                yield from ((node, more) for node, _ in more.statements)


def _touched_by(sources: Sources, module: Module, node: ast.stmt) -> Iterator[str]:
    def reached(*expressions: ast.expr) -> list[Part]:
        start = ast.copy_location(ast.Expr(ast.Tuple(list(expressions), ast.Load())), node)
        parts = Dependencies(sources, module, "", start).parts
        return [each for each in parts if each[0] is not module]

    targets = getattr(node, "targets", None) or filter(None, [getattr(node, "target", None)])
    if patched := [each for each in targets if isinstance(each, (ast.Attribute, ast.Subscript))]:
        yield from map(subjects.statement, reached(*patched))
    acting = [*getattr(node, "decorator_list", ()), *getattr(node, "bases", ())]
    if isinstance(node, ast.Expr):
        acting.append(node.value)
    parts = reached(*acting) if acting else []
    classes = tuple(each.name for _, each in parts if isinstance(each, ast.ClassDef))
    yield from (subjects.statement(each) for each in parts if _can_be_filled(each[1], classes))


def _can_be_filled(node: ast.stmt, own_classes: tuple[str, ...]) -> bool:
    if isinstance(node, DEFS):
        return any(dotted(each)[-1:] == ["singledispatch"] for each in node.decorator_list)
    value = getattr(node, "value", None)
    if isinstance(value, ast.Call):
        return "".join(dotted(value.func)).endswith((*_CONTAINERS, *own_classes))
    return isinstance(value, _DISPLAYS)


def imported_for_effect(sources: Sources, module: Module) -> set[str]:
    """The libraries that it imports and never names, and their submodules that it has to."""
    used = {each.id for each in ast.walk(module.tree) if isinstance(each, ast.Name)}
    outside = {each.name for each in imports_of(sources, module) if not each.path}
    plain = (e for node, _ in module.statements if isinstance(node, ast.Import) for e in node.names)
    return {
        each.name
        for each in plain
        if each.name in outside and not each.asname
        if "." in each.name or (each.name not in used and each.name not in _STANDARD)
    }
