"""A copy of a statement with other names in it."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import Any

from .bindings import DEFS, dotted
from .shapes import locals_of

_TAKE_NAMES = {"getattr", "setattr", "hasattr", "delattr", "patch", "object", "spy"}
"""Functions to which a string is the name of something, as it is to `patch.object`."""


def respelled(statement: ast.stmt, words: Mapping[str, str], of_variables: bool) -> ast.stmt:
    """Any other string is data, and stays."""
    kept: set[str] = set()
    if isinstance(statement, DEFS) and not of_variables:
        kept = locals_of(statement) | {each.arg for each in statement.args.args}

    def anew(text: str) -> str:
        return re.sub(r"\w+", lambda found: words.get(found[0], found[0]), text)

    result: ast.stmt = _copied(statement)
    for node in ast.walk(result):
        if isinstance(node, ast.Call) and _TAKE_NAMES.intersection(dotted(node.func)[-1:]):
            for each in node.args[:2]:
                if isinstance(each, ast.Constant) and isinstance(each.value, str):
                    each.value = anew(each.value)
                    break
        elif not isinstance(node, ast.Constant):
            is_a_variable = isinstance(node, (ast.Name, ast.arg))
            for field, value in ast.iter_fields(node):
                if isinstance(value, str) and not (is_a_variable and value in kept):
                    setattr(node, field, anew(value))
    return result


def _copied(part: Any) -> Any:
    """`copy.deepcopy` would also copy all that is remembered on the nodes."""
    if isinstance(part, list):
        return [_copied(each) for each in part]
    if isinstance(part, ast.AST):
        return type(part)(**{field: _copied(value) for field, value in ast.iter_fields(part)})
    return part
