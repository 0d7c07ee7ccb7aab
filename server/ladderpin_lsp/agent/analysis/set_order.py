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
_BLIND_WORD = "exclude"
"""Schemas take the fields to leave out as a set, and only look names up in it."""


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


def whose_sets_may_show(statements: Iterable[ast.stmt], name: str) -> list[ast.stmt]:
    """`statements` are all that the function called `name` can reach."""
    flows = {statement: _flow_in(statement) for statement in statements}
    read = {name.rpartition(".")[2]}.union(*(flow.readers for flow in flows.values()))
    return [it for it, flow in flows.items() if flow.is_loose or not read.isdisjoint(flow.holders)]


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
        elif parent is statement and isinstance(statement, DEFS):
            # A hint of its result counts unless it is a literal, which speaks for itself.
            is_loose |= not isinstance(getattr(statement.body[-1], "value", None), ast.Set)
        elif isinstance(node, ast.Call) and dotted(node.func) == ["hash"]:
            is_loose = True
        elif (words := _receivers(parent)) and all(words):
            holders.update({*words} - {_BLIND_WORD})
        elif not (_is_blind_to_order(parent, node) or _is_a_set_of_one(node)):
            is_loose = True
    return _Flow(is_loose, frozenset(holders), frozenset(readers))


def _is_a_set_of_one(node: ast.AST) -> bool:
    return isinstance(node, ast.Set) and list(map(type, node.elts)) == [ast.Constant]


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
    if isinstance(parent, ast.keyword):
        return parent.arg == _BLIND_WORD
    if isinstance(parent, ast.Attribute):
        return parent.attr in _BLIND_METHODS
    return isinstance(parent, (ast.Compare, ast.UnaryOp)) or getattr(parent, "test", None) is node
