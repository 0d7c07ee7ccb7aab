"""Numbers that may differ from one process to the next, and so must not steer a search."""

from __future__ import annotations

import ast

from ....model.calls import Value, walk

_SMALLEST = 1 << 32
"""No address is smaller on a 64-bit system, and next to no hash."""


def takes_addresses(module: ast.Module) -> bool:
    """Even the hash of None or of an empty range is made from an address."""
    called = (each.func for each in ast.walk(module) if isinstance(each, ast.Call))
    return any(isinstance(each, ast.Name) and each.id in ("id", "hash") for each in called)


def may_hold_one(value: Value) -> bool:
    return any(type(each) is int and abs(each) >= _SMALLEST for each in walk([value]))
