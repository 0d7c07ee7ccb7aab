"""Compiles the project so that each function notes that it ran.

    def f(a):               def f(a):
        return a                MARK((ref, 0)); return a

An edit to a function that did not run cannot move a result. Unlike a tracer, a mark costs libraries
and our own code nothing, follows threads, and leaves `sys.settrace` to others.
"""

from __future__ import annotations

import ast
import re
from types import CodeType
from typing import Any

from ...model.refs import ref_of
from ...syntax.bindings import functions_in
from ...syntax.fingerprint import is_prose
from ..sandbox.mark_log import MARK, UNMARKED

_COMPILES_BYTECODE = re.compile(r"numba|jit\b|guvectorize")
"""Numba turns bytecode into machine code, and would not know a mark."""


def compiled(file: str, path: str, text: str, tree: ast.Module | None = None) -> CodeType:
    """`path` is the file as refs name it. `tree` saves parsing it, and is left as it was."""
    tree = tree or ast.parse(text, file)
    if not _COMPILES_BYTECODE.search(text):
        functions = [(name, node, node.body) for name, node, _ in functions_in(tree.body)]
        try:
            for name, node, body in functions:
                start = int(is_prose(body[0]))
                first = body[min(start, len(body) - 1)]
                node.body = [*body[:start], statement(ref_of(path, name), 0, first), *body[start:]]
            return compile(tree, file, "exec", dont_inherit=True)
        except RecursionError:
            # A text may be more deeply nested than a tree.
            pass
        finally:
            for _, node, body in functions:
                node.body = body
    return compile(f"{text}\n{MARK}({UNMARKED!r})\n", file, "exec", dont_inherit=True)


def statement(ref: str, number: int, place: ast.AST) -> ast.stmt:
    found: ast.stmt = on_the_first_line(ast.Expr(expression(ref, number, place)), place)
    return found


def expression(ref: str, number: int, place: ast.AST) -> ast.expr:
    """Its value is None."""
    return call(MARK, place, constant((ref, number)))


def constant(value: Any) -> ast.expr:
    return ast.Constant(value)


def call(name: str, place: ast.AST, *arguments: ast.expr) -> ast.expr:
    node = ast.Call(ast.Name(name, ast.Load()), list(arguments), [])
    for part in (node.func, *arguments):
        if not hasattr(part, "lineno"):
            on_the_first_line(part, place)
    placed: ast.expr = on_the_first_line(node, place)
    return placed


def on_the_first_line(node: Any, place: Any) -> Any:
    node.lineno = node.end_lineno = place.lineno
    node.col_offset = node.end_col_offset = place.col_offset
    return node
