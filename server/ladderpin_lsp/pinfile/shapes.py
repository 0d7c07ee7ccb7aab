"""Checks the parts of a stored file as they are read."""

from __future__ import annotations

from typing import Any, TypeVar

from ..model.pin import Scope
from ..model.text import shorten

_NAMES = {dict: "an object", list: "a list", str: "a string", int: "an integer", bool: "a boolean"}

T = TypeVar("T")


class ShapeError(Exception):
    """A stored file is not as its format says."""


class VersionError(Exception):
    """A stored file has a version that this release cannot read."""


def expect(value: Any, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        raise ShapeError(f"{what} is missing" if value is None else f"{what} is not {_NAMES[kind]}")
    return value


def optional(owner: dict[str, Any], key: str, kind: type[T], what: str = "") -> T:
    value = owner.get(key)
    return kind() if value is None else expect(value, kind, what or f"`{key}`")


def in_the_project(path: str) -> str:
    """Such a path is given to pytest, which would take one that starts with a dash for a flag."""
    if not path or path[0] in "/-@" or ".." in path.split("/") or "\0" in path:
        raise ShapeError(f"{shorten(path, 80)!r} names a file outside the project")
    return path


def test_name(name: str) -> str:
    path, joint, _ = name.partition("::")
    if not joint:
        raise ShapeError(f"the test {shorten(name, 80)!r} is not of the form FILE::NAME")
    return in_the_project(path) and name


def scope_in(owner: dict[str, Any]) -> Scope | None:
    if "root" not in owner:
        return None
    paths = (expect(path, str, "a pinned path") for path in optional(owner, "paths", list))
    return Scope(expect(owner["root"], str, "`root`"), tuple(paths))
