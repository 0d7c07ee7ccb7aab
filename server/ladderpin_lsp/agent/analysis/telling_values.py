"""Gives the values on which an operator, a method or a format tends to part from its like."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

from ...model.calls import Value

_BY_OPERATIONS: dict[str, tuple[Value, ...]] = {
    "FloorDiv Div Mod divmod fmod int trunc floor ceil": (-7, -2.5, 2.5),
    "round quantize": (0.5, 2.5, 0.125, 2.675),
    "isdigit isdecimal isnumeric isalnum isalpha": ("\u00b2", "\u00bd", "\u0663", "_"),
    "splitlines": ("\r", "\x0c", "\u2028"),
    "split strip lstrip rstrip isspace": ("\t", "  ", "\u00a0"),
    "lower upper casefold title capitalize": ("\u00df", "\u0130", "'s"),
    "match fullmatch search": ("\n",),
}
_BY_OPERATION = {name: found for names, found in _BY_OPERATIONS.items() for name in names.split()}
_IN_A_FORMAT = re.compile(r"(?:%|\{[^{}:]*:)[-+ #<>^=]*(\d{0,3})[,_]?(?:\.(\d{1,2}))?[a-zA-Z%}]")
_MOST_DIGITS = 9


def operations_in(nodes: Iterable[ast.AST]) -> list[str]:
    """Names each operator and each function that is called, and spells out each format."""
    found = []
    for node in nodes:
        if isinstance(node, (ast.BinOp, ast.AugAssign)):
            found.append(type(node.op).__name__)
        elif isinstance(node, ast.Call):
            found.append(getattr(node.func, "attr", getattr(node.func, "id", "")))
        elif isinstance(node, ast.FormattedValue) and node.format_spec:
            texts = (getattr(part, "value", None) for part in ast.walk(node.format_spec))
            found += [f"{{:{text}}}" for text in texts if isinstance(text, str)]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            found += [format[0] for format in _IN_A_FORMAT.finditer(node.value)]
    return found


def telling_values(operation: str) -> Iterator[Value]:
    """For a format, these are a value as long as its width, and those at its last digit."""
    yield from _BY_OPERATION.get(operation, ())
    if format := _IN_A_FORMAT.fullmatch(operation):
        yield from (int(digits) for digits in format.groups() if digits)
        places = int(format[2] or 0)
        if places <= _MOST_DIGITS:
            yield from (float(f"1.{'0' * places}{rest}") for rest in ("5", "49", "51"))
