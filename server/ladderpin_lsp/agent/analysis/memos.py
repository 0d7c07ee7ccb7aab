"""Functions that remember a result, so that one test may use what was computed under another."""

from __future__ import annotations

import ast
import re

from ...syntax.bindings import Definition, Module, all_nodes, dotted, functions_in, once
from .dependencies import Dependencies
from .sources import Sources

_CACHES = re.compile(r"cache|memo", re.IGNORECASE)


@once
def _holders(node: Definition) -> set[str] | None:
    """The names under which it stores something. None if it remembers in any case."""
    decorators = [ast.unparse(each) for each in node.decorator_list]
    if any(_CACHES.search(each) and "property" not in each for each in decorators):
        return None
    found = set()
    for each in all_nodes(node):
        if isinstance(each, ast.Global):
            return None
        is_stored = isinstance(getattr(each, "ctx", None), ast.Store)
        if isinstance(each, (ast.Subscript, ast.Attribute)):
            if is_stored or getattr(each, "attr", "") == "setdefault":
                found.update(dotted(each.value)[:1])
    return found


def remembered_in(sources: Sources, module: Module) -> tuple[str, ...]:
    """The refs of those in this module, and of all that they use."""
    found: set[str] = set()
    for name, node, _ in functions_in(module.tree.body):
        holders = _holders(node)
        if holders is None or any(each == "cls" or each in module.bindings for each in holders):
            found |= Dependencies(sources, module, name).uses
    return tuple(sorted(found))
