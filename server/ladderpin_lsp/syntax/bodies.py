"""A file as the bodies of its functions, and the skeleton that is left without them."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .bindings import Definition, functions_in, once
from .fingerprint import is_prose

_LEFT_OUT = "\0"


class Body(NamedTuple):
    name: str
    digest: str


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode("utf-8", "surrogatepass")).hexdigest()[:16]


@once
def _is_a_generator(node: Definition) -> bool:
    return any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in ast.walk(node))


def split(module: ast.Module, lines: Sequence[str]) -> tuple[int, str]:
    """A checksum of the skeleton, which keeps the docstrings, and the bodies as one text.

    A generator can be called without its body running, so it stays in the skeleton that it is one.
    """
    kept: list[str] = list(lines)
    for start, stop in _gaps_in(module.body):
        kept[start:stop] = [_LEFT_OUT] * (stop - start)
    bodies = []
    for name, node, _ in sorted(functions_in(module.body), key=lambda each: each[1].lineno):
        body = node.body[is_prose(node.body[0]) :]
        if body and not lines[body[0].lineno - 1][: body[0].col_offset].strip():
            start, stop = _first_line(body[0]) - 1, node.end_lineno or 0
            text = lines[start:stop]
            yields = any("yield" in each for each in text) and _is_a_generator(node)
            bodies.append(f"{name},{_digest(text)}")
            start = _before_comments(lines, start, node)
            kept[start:stop] = [f"\0{yields}", *[_LEFT_OUT] * (stop - start - 1)]
    return int(_digest(each for each in kept if each != _LEFT_OUT), 16), " ".join(bodies)


def _gaps_in(block: list[ast.stmt]) -> Iterator[tuple[int, int]]:
    """The indexes of the lines between its statements, which hold comments or nothing."""
    for node, following in zip(block, block[1:]):
        if (start := node.end_lineno or node.lineno) < (stop := _first_line(following) - 1):
            yield start, stop
    for node in block:
        if isinstance(node, ast.ClassDef):
            yield from _gaps_in(node.body)


def _before_comments(lines: Sequence[str], start: int, node: Definition) -> int:
    """The index of the first of the comments and empty lines that come before a body."""
    docstring = node.body[: is_prose(node.body[0])]
    heading = (node.returns, *node.args.defaults, *node.args.kw_defaults, *docstring)
    earliest = max([node.lineno, *(each.end_lineno or 0 for each in heading if each)])
    while start > earliest and lines[start - 1].strip()[:1] in ("", "#"):
        start -= 1
    return start


def _first_line(node: ast.stmt) -> int:
    return int(min([node.lineno, *(e.lineno for e in getattr(node, "decorator_list", ()))]))


def parsed(text: str) -> list[Body]:
    return [Body(*row.split(",")) for row in text.split()]
