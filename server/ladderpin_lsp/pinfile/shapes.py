"""Checks the parts of a JSON document as they are read."""

from __future__ import annotations

from typing import Any, TypeVar

_NAMES = {dict: "an object", list: "a list", str: "a string", int: "an integer", bool: "a boolean"}

T = TypeVar("T")


class ShapeError(Exception):
    """A JSON document is not as its format says."""


def expect(value: Any, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        raise ShapeError(f"{what} is missing" if value is None else f"{what} is not {_NAMES[kind]}")
    return value


def optional(owner: dict[str, Any], key: str, kind: type[T], what: str = "") -> T:
    value = owner.get(key)
    return kind() if value is None else expect(value, kind, what or f"`{key}`")
