"""Digests that tell whether code was edited. Those of syntax ignore layout and comments."""

from __future__ import annotations

import ast
import hashlib
import zlib
from collections.abc import Collection, Iterable, Sequence

from .bindings import DEFS, Definition, once

BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
NOISE = ("kind", "type_comment", "type_ignores", "ctx")


def is_prose(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def canonical(node: object, without: Collection[str] = (), hints: bool = True) -> str:
    """`without` names fields of the top node. Without `hints`, a plain function's are left out."""
    if isinstance(node, list):
        items = [canonical(each, (), hints) for each in node if not is_prose(each)]
        return f"[{','.join(items)}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    # A decorator may act on them.
    hints = hints or (isinstance(node, DEFS) and bool(node.decorator_list))
    unread = () if hints or isinstance(node, ast.AnnAssign) else ("annotation", "returns")
    fields = []
    for name in node._fields:
        if name in NOISE or name in without or name in unread:
            continue
        value = getattr(node, name, None)
        if value is not None and value != []:
            fields.append(f"{name}={canonical(value, (), hints)}")
    return f"{type(node).__name__}({','.join(fields)})"


@once
def of_statement(node: ast.stmt) -> str:
    """Members of a class count by themselves, as do the statements under a top-level `if`."""
    return _digest(canonical(node, () if isinstance(node, DEFS) else BLOCKS, hints=False))


@once
def of_whole_statement(node: ast.stmt) -> str:
    try:
        return "" if is_prose(node) else _digest(canonical(node))
    except RecursionError:
        return "too deep"


def of_function(definitions: Sequence[Definition]) -> str:
    """What a pin records, to tell later whether the function was edited. Its name is no part."""
    return _digest("".join(map(_without_its_name, definitions)))[:8]


@once
def _without_its_name(definition: Definition) -> str:
    return canonical(definition, without=("name",))


def of_class(node: ast.ClassDef) -> str:
    """The same of a class, apart from its methods."""
    fields = [statement for statement in node.body if not isinstance(statement, DEFS)]
    return _digest(canonical(node, without=("name", "body")) + canonical(fields))[:8]


def of_tables(statements: Iterable[ast.stmt]) -> str:
    """Of the assignments among these, in whatever order they come. Their names are no part."""
    assignments = (each for each in statements if isinstance(each, (ast.Assign, ast.AnnAssign)))
    values = sorted(set(map(_of_its_value, assignments)))
    return _digest("".join(values))[:8] if values else ""


@once
def _of_its_value(assignment: ast.Assign | ast.AnnAssign) -> str:
    return _digest(canonical(assignment.value))


def of_lines(node: ast.stmt, lines: Sequence[str]) -> int:
    """Moves with any keystroke, and is cheap enough to take of every function on every save."""
    return zlib.crc32("".join(lines[node.lineno - 1 : node.end_lineno]).encode(errors="replace"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()
