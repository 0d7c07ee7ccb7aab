"""Finds the line of a file that a line of its lifted source stands for."""

from __future__ import annotations

import ast

from .bindings import DEFS


def lines_in_the_file(lifted: str, source: str) -> dict[int, int]:
    """Maps the line of each lifted statement to that on which it starts in the source.

    Lifted source has the file's functions, with a statement on each line and no comments.
    The map is empty if this Python cannot parse them.
    """
    try:
        copies, originals = (_functions_in(ast.parse(text)) for text in (lifted, source))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    lines: dict[int, int] = {}
    for name in copies.keys() & originals.keys():
        if len(copies[name]) == len(originals[name]):
            lines.update(zip(copies[name], originals[name]))
    return lines


def _functions_in(module: ast.Module) -> dict[str, list[int]]:
    """Gives for each top-level function the lines of its statements, always in the same order."""
    kinds = (ast.stmt, ast.ExceptHandler)
    return {
        function.name: [node.lineno for node in ast.walk(function) if isinstance(node, kinds)]
        for function in module.body
        if isinstance(function, DEFS)
    }
