"""Made-up inputs that are well typed, and yet that no caller means."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from ....model.calls import WORLD, Call, Value, walk
from ...world.journal import FILE

_OF_FIXED_WIDTH = ("numpy.", "pandas.")
_LARGEST_IN_AN_ARRAY = 2**31
"""The product of two such numbers still fits in 64 bits."""


def any_in(given: list[Value], scene: Sequence[Call]) -> bool:
    """Harmless rewrites part on these: `Path(p)` and `open(p)`, or `a / 7 * 9` and `9 * a / 7`."""
    files = {str(each.args[0]) for each in scene if each.path == f"{WORLD}.{FILE}"}
    return any(_may_wrap_round(each) or _takes_for_a_folder(each, files) for each in walk(given))


def _may_wrap_round(value: Value) -> bool:
    if not (type(value) is Call and value.path.startswith(_OF_FIXED_WIDTH)):
        return False
    return any(type(each) is int and abs(each) > _LARGEST_IN_AN_ARRAY for each in walk(value))


def _takes_for_a_folder(value: Value, files: set[str]) -> bool:
    return type(value) is str and value.endswith(("/", "/.")) and posixpath.normpath(value) in files
