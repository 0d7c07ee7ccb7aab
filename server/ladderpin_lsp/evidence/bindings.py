"""Binds a test by its syntax, with everything in its file that it depends on."""

from __future__ import annotations

import ast
from typing import NamedTuple

from ..model.source import digest_of_text
from ..syntax.bindings import Module, imports_in
from ..syntax.fingerprint import canonical

_IMPORTS = (ast.Import, ast.ImportFrom)


class Binding(NamedTuple):
    test: str
    imports: str
    source: str
    """Just the bound statements, which are all that `verify` runs."""


def bind(module: Module, name: str) -> Binding | None:
    """None if the file has no such test."""
    if name not in module.bindings:
        return None
    tops = {inner: top for top in module.tree.body for inner in ast.walk(top)}
    needed: set[ast.stmt] = {tops[star.node] for star in module.stars}
    names, pending = {name}, [name, "pytestmark"]
    while pending:
        for top in {tops[each.node] for each in module.bindings.get(pending.pop(), ())} - needed:
            needed.add(top)
            mentioned = {each.id for each in ast.walk(top) if isinstance(each, ast.Name)}
            pending += mentioned - names
            names |= mentioned
    statements = [each for each in module.tree.body if each in needed]
    # A formatter may sort, split and merge imports, so they count as a set of names.
    imports = {
        f"{alias} {target!r}"
        for top in statements
        for node in ast.walk(top)
        if isinstance(node, _IMPORTS)
        for alias, target in _targets(node)
        if node is not top or alias in (*names, "*")
    }
    source = ast.unparse(ast.Module(statements, []))
    code = canonical(_WithoutImports().visit(ast.parse(source)))
    return Binding(digest_of_text(code), digest_of_text("\n".join(sorted(imports))), source)


def _targets(node: ast.Import | ast.ImportFrom) -> list[tuple[str, tuple[object, ...]]]:
    pairs = zip(imports_in(node), node.names)
    return [(alias, (*target, each.name)) for (alias, target), each in pairs]


class _WithoutImports(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST | None:
        return None if isinstance(node, _IMPORTS) else self.generic_visit(node)
