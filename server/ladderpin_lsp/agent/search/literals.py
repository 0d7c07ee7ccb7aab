"""Writes a live object down as a value that a rung can hold."""

from __future__ import annotations

import ast
from typing import Any

from ...model.calls import ATOMS, Unsupported, Value, value_of
from ..execution.adapters import registry


def literal(thing: Any, depth: int = 0) -> Value:
    """A copy of a live object as a value, if it is small and plain."""
    kind = type(thing)
    if kind in ATOMS:
        if (kind in (str, bytes) and len(thing) > 120) or (
            kind is int and thing.bit_length() > 400
        ):
            raise Unsupported
        return thing
    if call := registry.call_that_makes(thing):
        try:
            return value_of(ast.parse(call, mode="eval").body, {})
        except SyntaxError:
            raise Unsupported from None
    if kind not in (list, tuple, set, dict) or depth > 3 or len(thing) > 12:
        raise Unsupported
    if kind is dict:
        return {literal(key, depth + 1): literal(each, depth + 1) for key, each in thing.items()}
    return kind(literal(each, depth + 1) for each in thing)
