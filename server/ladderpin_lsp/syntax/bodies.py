"""A file as the bodies of its functions, and the skeleton that is left without them."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .bindings import Definition, once
from .fingerprint import is_prose


class Body(NamedTuple):
    name: str
    first: int
    last: int
    """The lines of its whole definition, decorators included."""
    digest: str


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode("utf-8", "surrogatepass")).hexdigest()[:16]


@once
def _is_a_generator(node: Definition) -> bool:
    return any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in ast.walk(node))


def split(functions: Iterable[tuple[str, Definition]], lines: Sequence[str]) -> tuple[int, str]:
    """A checksum of the skeleton, which keeps the docstrings, and the bodies as one text.

    A generator can be called without its body running, so it stays in the skeleton that it is one.
    """
    kept, bodies, start = list[str](), list[str](), 0
    for name, node in sorted(functions, key=lambda each: each[1].lineno):
        body = node.body[is_prose(node.body[0]) :]
        if body and not lines[body[0].lineno - 1][: body[0].col_offset].strip():
            inside, last = _first_line(body[0]) - 1, node.end_lineno or start
            text = lines[inside:last]
            yields = any("yield" in each for each in text) and _is_a_generator(node)
            kept += [*lines[start:inside], f"\0{yields}"]
            bodies.append(f"{name},{_first_line(node)},{last},{_digest(text)}")
            start = last
    return int(_digest([*kept, *lines[start:]]), 16), " ".join(bodies)


def _first_line(node: ast.stmt) -> int:
    return int(min([node.lineno, *(e.lineno for e in getattr(node, "decorator_list", ()))]))


def parsed(text: str) -> list[Body]:
    rows = (each.split(",") for each in text.split())
    return [Body(name, int(first), int(last), digest) for name, first, last, digest in rows]
