"""The statements of a function, numbered so that layout and comments do not move the numbers."""

from __future__ import annotations

import ast
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .bindings import Definition, once
from .fingerprint import BLOCKS, canonical, is_prose

_MAY_HAVE_NO_CODE = ("Global", "Nonlocal", "Pass", "Try", "TryStar")
"""In some version of Python, so that no call could be seen to reach them."""


class Placed(NamedTuple):
    node: ast.stmt
    block: list[ast.stmt]
    starts_a_run: bool
    """Whether it can be passed over when the one before it is reached, other than by an error."""
    clause: ast.AST | None
    """The `except` or `case` of which it is the first, and which counts as part of it."""


class Statement(NamedTuple):
    first: int
    last: int
    """Its lines, without those of its blocks."""
    starts_a_run: bool
    digest: str


def _has_code(node: ast.stmt) -> bool:
    is_only_a_hint = isinstance(node, ast.AnnAssign) and node.value is None
    is_endless = isinstance(node, ast.While) and isinstance(node.test, ast.Constant)
    is_never_seen = type(node).__name__ in _MAY_HAVE_NO_CODE
    return not (is_prose(node) or is_only_a_hint or is_endless or is_never_seen)


def _clauses_of(node: ast.stmt) -> list[Any]:
    return [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]


def placed_in(block: list[ast.stmt], clause: ast.AST | None = None) -> Iterator[Placed]:
    """In the order of the text."""
    starts_a_run = True
    for node in block:
        if _has_code(node):
            yield Placed(node, block, starts_a_run, clause)
            starts_a_run, clause = False, None
        clauses = {id(each.body): each for each in _clauses_of(node)}
        for inner in _blocks_of(node):
            yield from placed_in(inner, clauses.get(id(inner)))
            starts_a_run = True


def _blocks_of(node: ast.stmt) -> list[list[ast.stmt]]:
    blocks = [getattr(node, "body", []), *(each.body for each in _clauses_of(node))]
    return [*filter(None, [*blocks, getattr(node, "orelse", []), getattr(node, "finalbody", [])])]


def spelled(definitions: Sequence[Definition]) -> str:
    """As one text, which costs little to pass on, since few are ever read."""
    return " ".join(filter(None, map(_spelled_alone, definitions)))


@once
def _spelled_alone(definition: Definition) -> str:
    words = []
    for node, _, starts_a_run, clause in placed_in(definition.body):
        blocks = _blocks_of(node)
        last = max(blocks[0][0].lineno - 1, node.lineno) if blocks else node.end_lineno
        digest = zlib.crc32((canonical(node, BLOCKS) + canonical(clause, BLOCKS)).encode()) & 0xFFFF
        words.append(f"{node.lineno},{last},{starts_a_run:d},{digest:04x}")
    return " ".join(words)


def parsed(text: str) -> list[Statement]:
    rows = (each.split(",") for each in text.split())
    return [Statement(int(a), int(b), run == "1", digest) for a, b, run, digest in rows]
