"""An answer as one line of text, which `parser` reads back."""

from __future__ import annotations

import re

from .tree import (
    ASYNC_ENTER,
    ASYNC_ITERATOR,
    AWAIT,
    DICT,
    ENTER,
    ITERATOR,
    LIST,
    PIECES,
    SELF,
    SET,
    TUPLE,
    Atom,
    Change,
    Cycle,
    Digest,
    Field,
    Function,
    Items,
    Node,
    Object,
    Observed,
    Opaque,
    Pair,
    Raised,
    Unread,
)

WORD = r"[^\W\d]\w*"
CONSTANTS = ("None", "True", "False", "nan", "inf")
MANNERS = (AWAIT, ENTER, ASYNC_ENTER)
_RESERVED = {*CONSTANTS, *MANNERS, SET, ITERATOR, ASYNC_ITERATOR, PIECES, SELF}
_RESERVED |= {"function", "raises", "argument"}
_DOTTED = re.compile(rf"{WORD}(\.{WORD})*")
_FIELD = re.compile(rf"{WORD}(\(\))?")


def spell_answer(observed: Observed) -> str:
    text = spell(observed.ending)
    if observed.manner:
        text = f"{observed.manner} {text}"
    if not observed.reached:
        text += " before the call"
    notes = [f"{place_of(each)} is now {spell(each.value)}" for each in observed.changes]
    notes += [f"{_name(each.target)} {each.verb} {spell(each.value)}" for each in observed.effects]
    return "; ".join([text, *notes])


def place_of(change: Change) -> str:
    return f"{change.owner}.{field_name(change.field)}" if change.field else change.owner


def field_name(name: str) -> str:
    return name if _FIELD.fullmatch(name) else repr(name)


def spell(node: Node) -> str:
    if isinstance(node, Atom):
        return node.text
    if isinstance(node, Items):
        return _items(node)
    if isinstance(node, Pair):
        return f"{spell(node.key)}: {spell(node.value)}"
    if isinstance(node, Object):
        content = [] if node.content is None else [spell(node.content)]
        return f"{_name(node.type)}({', '.join([*content, *map(_field, node.fields)])})"
    if isinstance(node, Raised):
        return _raised(node)
    if isinstance(node, Function):
        calls = (f"{each.name} -> {spell(each.value)}" for each in node.calls)
        return f"function({', '.join(calls)})"
    if isinstance(node, Opaque):
        return f"<{node.type if _DOTTED.fullmatch(node.type) else repr(node.type)}>"
    if isinstance(node, Cycle):
        return f"<cycle {node.levels}>"
    if isinstance(node, Digest):
        count = f"{node.count} " if node.count != 1 else ""
        floats = f" ~{node.floats}" if node.floats else ""
        return f"<{count}#{node.shape}{floats}>"
    return "..." if isinstance(node, Unread) else node.text


def _items(node: Items) -> str:
    parts = ", ".join(map(spell, node.parts))
    if node.kind == LIST:
        return f"[{parts}]"
    if node.kind == TUPLE:
        return f"({parts},)" if len(node.parts) == 1 else f"({parts})"
    if node.kind == DICT or (node.kind == SET and node.parts):
        return f"{{{parts}}}"
    return "set()" if node.kind == SET else f"{node.kind}([{parts}])"


def _raised(node: Raised) -> str:
    text = f"raises {_name(node.type)}"
    if node.fields:
        text += f"({', '.join(map(_field, node.fields))})"
    if node.bases:
        text += f" extends {' & '.join(map(_name, node.bases))}"
    return text


def _field(field: Field) -> str:
    return f"{field_name(field.name)}={spell(field.value)}"


def _name(name: str) -> str:
    plain = _DOTTED.fullmatch(name) and name.partition(".")[0] not in _RESERVED
    return name if plain else repr(name)
