"""Writes a live object down as a value that a rung can hold."""

from __future__ import annotations

import ast
from typing import Any, Callable, NoReturn

from ...model.calls import ATOMS, Unsupported, Value, value_of
from . import adapters
from .inspecting import type_of

_LONGEST_TEXT, _MOST_BITS, _MOST_ITEMS, _MOST_LEVELS = 120, 400, 12, 3


def _unsupported(_: object) -> NoReturn:
    raise Unsupported


def is_huge(thing: object) -> bool:
    """Says whether it is a number too long for a call. Python may even refuse to spell it."""
    return type(thing) is int and thing.bit_length() > _MOST_BITS


def literal(thing: Any, other: Callable[[Any], Value] = _unsupported, depth: int = 0) -> Value:
    """A copy of a live object as a value, if it is small and plain. `other` gets the rest."""
    kind = type_of(thing)
    if kind in ATOMS:
        if (kind in (str, bytes) and len(thing) > _LONGEST_TEXT) or is_huge(thing):
            raise Unsupported
        return thing
    if call := adapters.call_that_makes(thing):
        try:
            return value_of(ast.parse(call, mode="eval").body, {})
        except SyntaxError:
            raise Unsupported from None
    if kind not in (list, tuple, set, dict):
        return other(thing)
    if depth > _MOST_LEVELS or len(thing) > _MOST_ITEMS:
        raise Unsupported

    def inner(each: Any) -> Value:
        return literal(each, other, depth + 1)

    if kind is dict:
        return {inner(key): inner(each) for key, each in list(thing.items())}
    return kind(map(inner, list(thing)))
