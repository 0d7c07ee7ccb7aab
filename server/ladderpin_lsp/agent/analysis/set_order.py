"""Tells whether the order of a set can decide an answer. If so, the gate tries more hash seeds."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

from ...syntax.bindings import DEFS, all_nodes, children, dotted, once, own_nodes

_SET_WORDS = frozenset({"set", "frozenset", "hash"})
_BLIND_FUNCTIONS = frozenset({"sorted", "len", "bool", "isinstance", "issubclass", "min", "max"})
_BLIND_METHODS = frozenset(
    {"add", "update", "discard", "remove", "clear", "issubset", "issuperset", "isdisjoint"}
)


class _Flow(NamedTuple):
    is_loose: bool
    """Whether it makes a set that goes somewhere other than into a variable."""
    holders: frozenset[str]
    """The variables and attributes that it gives a set."""
    readers: frozenset[str]
    """Those that it uses in a way in which an order could show."""


def makes_a_set(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        views = (getattr(getattr(e, "func", None), "attr", "") for e in (node.left, node.right))
        return any(view in ("keys", "items") for view in views)
    return isinstance(node, (ast.Set, ast.SetComp)) or getattr(node, "id", "") in _SET_WORDS


def may_show(statements: Iterable[ast.stmt], name: str) -> bool:
    """`statements` are all that the function called `name` can reach."""
    flows = list(map(_flow_in, statements))
    holders = frozenset[str]().union(*(flow.holders for flow in flows))
    return name.rpartition(".")[2] in holders or any(
        flow.is_loose or not holders.isdisjoint(flow.readers) for flow in flows
    )


@once
def _flow_in(statement: ast.stmt) -> _Flow:
    nodes = list(all_nodes(statement) if isinstance(statement, DEFS) else own_nodes(statement))
    parents = {child: node for node in nodes for child in children(node)}
    is_loose, holders, readers = False, set[str](), set[str]()
    for node in nodes:
        if not makes_a_set(node):
            is_read = isinstance(getattr(node, "ctx", None), ast.Load)
            if is_read and not _is_blind_to_order(parents.get(node), node):
                readers.add(_word_of(node))
            continue
        parent = parents.get(node)
        # From the name to its call, or to the whole of a hint or of a tuple of classes.
        while isinstance(parent, (ast.Subscript, ast.Tuple)) or _is_called(parent, node):
            assert parent
            node, parent = parent, parents.get(parent)
        if isinstance(statement, DEFS) and statement.name == "__hash__":
            holders.add(statement.name)
        elif isinstance(node, ast.Call) and dotted(node.func) == ["hash"]:
            is_loose = True
        elif (words := _receivers(parent)) and all(words):
            holders.update(words)
        elif not _is_blind_to_order(parent, node):
            is_loose = True
    return _Flow(is_loose, frozenset(holders), frozenset(readers))


def _is_called(parent: ast.AST | None, node: ast.AST) -> bool:
    return isinstance(parent, ast.Call) and parent.func is node


def _word_of(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")


def _receivers(parent: ast.AST | None) -> list[str]:
    """Gives the words to which this assigns. One is empty for an item or a tuple."""
    if isinstance(parent, ast.Assign):
        return list(map(_word_of, parent.targets))
    if isinstance(parent, ast.AnnAssign):
        return [_word_of(parent.target)]
    return [parent.arg] if isinstance(parent, ast.arg) else []


def _is_blind_to_order(parent: ast.AST | None, node: ast.AST) -> bool:
    if isinstance(parent, ast.Call):
        is_plain = not parent.keywords and parent.func is not node
        return is_plain and ".".join(dotted(parent.func)) in _BLIND_FUNCTIONS
    if isinstance(parent, ast.Attribute):
        return parent.attr in _BLIND_METHODS
    return isinstance(parent, (ast.Compare, ast.UnaryOp)) or getattr(parent, "test", None) is node
