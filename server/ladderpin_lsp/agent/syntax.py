"""Syntax as text that layout, comments and the version of Python do not move."""

from __future__ import annotations

import ast
from collections.abc import Collection

from .scope import DEFS

BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_NOISE = ("kind", "type_comment", "type_ignores", "ctx")


def is_prose(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def canonical(node: object, without: Collection[str] = (), hints: bool = True) -> str:
    """`without` names fields of the top node. Without `hints`, a plain function's are left out."""
    if isinstance(node, list):
        return f"[{','.join(canonical(each, (), hints) for each in node if not is_prose(each))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    # A decorator may act on them.
    hints = hints or (isinstance(node, DEFS) and bool(node.decorator_list))
    unread = () if hints or isinstance(node, ast.AnnAssign) else ("annotation", "returns")
    fields = (
        f"{name}={canonical(value, (), hints)}"
        for name, value in ast.iter_fields(node)
        if value is not None and value != [] and name not in (*without, *_NOISE, *unread)
    )
    return f"{type(node).__name__}({','.join(fields)})"
