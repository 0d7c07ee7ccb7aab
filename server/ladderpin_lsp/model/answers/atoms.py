"""Plain values, to and from their `Atom`."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Sequence

from .tree import Atom, Node

_FLOAT = re.compile(r"-?(\d+\.\d+(e[+-]\d+)?|\d+e[+-]\d+)")
_LONGEST_DECIMAL_BITS = 2000
_LONGEST_PIECE = 200


def atom(value: object) -> Atom:
    # Python refuses to spell an integer of thousands of digits in decimal.
    if type(value) is int and value.bit_length() > _LONGEST_DECIMAL_BITS:
        return Atom(hex(value))
    return Atom(repr(value))


def float_in(node: Node) -> float | None:
    """None unless it is a finite float."""
    if isinstance(node, Atom) and _FLOAT.fullmatch(node.text):
        number = float(node.text)
        return number if math.isfinite(number) else None
    return None


def text_in(node: Node) -> str | bytes | None:
    if not isinstance(node, Atom) or node.text[-1] not in "'\"":
        return None
    if node.text[0] != "b" and "\\" not in node.text:
        return node.text[1:-1]
    text: str | bytes = ast.literal_eval(node.text)
    return text


def lines_of(text: str) -> list[str]:
    """With their line ends. Only a line feed ends one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def in_pieces(text: str | bytes) -> tuple[Atom, ...]:
    """Its lines, with a long one cut into several."""
    lines: Sequence[str | bytes] = lines_of(text) if isinstance(text, str) else [text]
    return tuple(
        atom(line[start : start + _LONGEST_PIECE])
        for line in lines
        for start in range(0, len(line), _LONGEST_PIECE)
    )
