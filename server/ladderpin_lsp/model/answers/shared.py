"""Answers of the shared ladder, which are JSON, as trees."""

from __future__ import annotations

import json

from .atoms import atom, float_in, text_in
from .digests import digest_of
from .printer import spell
from .tree import DICT, LIST, Atom, Items, Node, Pair, children_of, with_children

_EXACT_INTEGERS = 2**53
_FAR_APART = 2**20
"""Integers below this differ by more than any tolerance that is of use."""
_JSON_WORDS = {"None": "null", "True": "true", "False": "false"}
_JSON_WORDS |= {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def tree_of(text: str) -> Node | None:
    """None if it is not JSON, as a text that was cut short is not."""
    try:
        return _node(json.loads(text))
    except (ValueError, RecursionError):
        return None


def _node(value: object) -> Node:
    if isinstance(value, list):
        return Items(LIST, tuple(map(_node, value)))
    if isinstance(value, dict):
        return Items(DICT, tuple(Pair(atom(key), _node(each)) for key, each in value.items()))
    return atom(value)


def with_floats(node: Node) -> Node:
    """assay spells a whole float as an integer, so an integer may be a float that was rounded."""
    if not isinstance(node, Atom):
        return with_children(node, [with_floats(each) for each in children_of(node)])
    if not node.text.lstrip("-").isdigit() or len(node.text) > 300:
        return node
    number = int(node.text)
    may_be_float = abs(number) < _FAR_APART or abs(number) >= _EXACT_INTEGERS
    return atom(float(number)) if may_be_float and float(number) == number else node


def float_digest(text: str) -> str:
    """For an answer that the vector holds only as a hash. Empty if it has no float to round."""
    tree = tree_of(text)
    return spell(digest_of([with_floats(tree)])) if tree and _has_float(tree) else ""


def _has_float(node: Node) -> bool:
    return float_in(node) is not None or any(map(_has_float, children_of(node)))


def as_json(node: Node) -> str:
    """For a reader whose function is not in Python."""
    if isinstance(node, Pair):
        return f"{as_json(node.key)}: {as_json(node.value)}"
    if isinstance(node, Items):
        parts = ", ".join(map(as_json, node.parts))
        return f"{{{parts}}}" if node.kind == DICT else f"[{parts}]"
    if (text := text_in(node)) is not None:
        return json.dumps(text, ensure_ascii=False)
    return _JSON_WORDS.get(spell(node), spell(node))
