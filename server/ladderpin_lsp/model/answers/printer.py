"""An answer as one line of text, which `parser` reads back."""

from __future__ import annotations

import re

from ..effects import PRINTS, STDOUT
from .tree import (
    ASYNC_ENTER,
    ASYNC_ITERATOR,
    AWAIT,
    DICT,
    ENTER,
    EXIT,
    ITERATOR,
    LIST,
    NOTHING,
    PIECES,
    RESPONSE,
    SELF,
    SET,
    TUPLE,
    Atom,
    Change,
    Cycle,
    Digest,
    Effect,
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
_RESERVED |= {"function", "raises", "argument", "exit", PRINTS}
STATUS = re.compile(r"[1-5][0-9][0-9]")
_DOTTED = re.compile(rf"{WORD}(\.{WORD})*")
_FIELD = re.compile(rf"{WORD}(\(\))?")


def spell_answer(observed: Observed) -> str:
    text = spell_ending(observed.ending)
    if observed.manner:
        text = f"{observed.manner} {text}"
    if not observed.reached:
        text += " before the call"
    notes = [f"{place_of(each)} is now {spell(each.value)}" for each in observed.changes]
    return "; ".join([text, *notes, *map(_effect, observed.effects)])


def _in_short(node: Node) -> str:
    """`exit 0` for a command, and `201 {'total': 10}` for a response."""
    if not isinstance(node, Object) or node.content is not None:
        return ""
    names = [each.name for each in node.fields]
    if node.type == EXIT and names == ["code"]:
        return f"exit {spell(node.fields[0].value)}"
    if node.type == RESPONSE and names == ["status", "body", "headers"]:
        status, body, headers = (spell(each.value) for each in node.fields)
        if STATUS.fullmatch(status):
            return f"{status} {body}" + ("" if headers == "{}" else f" with {headers}")
    return ""


def _effect(effect: Effect) -> str:
    target = [] if (effect.target, effect.verb) == (STDOUT, PRINTS) else [_name(effect.target)]
    value = [] if effect.value == NOTHING else [spell(effect.value)]
    return " ".join([*target, effect.verb, *value])


def spell_ending(node: Node) -> str:
    return _in_short(node) or spell(node)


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
    parts = ", ".join([each.text if type(each) is Atom else spell(each) for each in node.parts])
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
