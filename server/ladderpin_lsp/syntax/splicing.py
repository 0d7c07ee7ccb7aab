"""Puts definitions from one version of a file into another."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from .bindings import DEFS, statements


def with_definition_from(donor: Sequence[str], lines: Sequence[str], name: str) -> list[str]:
    """Gives `lines` with the donor's text for a dotted name, if both define it equally often.

    Raises SyntaxError if either does not parse.
    """
    theirs, ours = _spans_of(name, donor), _spans_of(name, lines)
    spliced = list(lines)
    if len(theirs) == len(ours):
        for source, target in reversed(list(zip(theirs, ours))):
            spliced[target] = donor[source]
    return spliced


def definition_in(lines: Sequence[str], name: str) -> list[str]:
    """Gives the lines that define a dotted name. Raises SyntaxError if they do not parse."""
    return [line for span in _spans_of(name, lines) for line in lines[span]]


def start_of(lines: Sequence[str], name: str) -> int:
    """Gives the index of the first line that defines a dotted name, or 0."""
    return next((span.start for span in _spans_of(name, lines)), 0)


def definitions_that_differ(
    one: Sequence[str], other: Sequence[str], names: Iterable[str]
) -> set[str]:
    """Raises SyntaxError if either does not parse."""
    versions = [] if one == other else [(it, ast.parse("\n".join(it))) for it in (one, other)]

    def texts_of(name: str) -> set[str]:
        return {repr([lines[span] for span in _spans_in(name, tree)]) for lines, tree in versions}

    return {name for name in names if len(texts_of(name)) > 1}


def _spans_of(name: str, lines: Sequence[str]) -> list[slice]:
    return _spans_in(name, ast.parse("\n".join(lines)))


def _spans_in(name: str, tree: ast.Module) -> list[slice]:
    found: list[ast.AST] = [tree]
    for word in name.split("."):
        bodies = (node.body for node in found if isinstance(node, (ast.Module, ast.ClassDef)))
        found = [node for body in bodies for node, _ in statements(body) if _defines(node, word)]
    return [_span(node) for node in found if isinstance(node, ast.stmt)]


def _defines(node: ast.stmt, word: str) -> bool:
    if isinstance(node, (*DEFS, ast.ClassDef)):
        return node.name == word
    targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
    is_an_assignment = isinstance(node, (ast.Assign, ast.AnnAssign))
    return is_an_assignment and any(getattr(target, "id", "") == word for target in targets)


def _span(node: ast.stmt) -> slice:
    decorators = getattr(node, "decorator_list", ())
    return slice(min(part.lineno for part in (node, *decorators)) - 1, node.end_lineno)
