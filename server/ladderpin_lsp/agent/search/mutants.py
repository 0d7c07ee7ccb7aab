"""Copies of a function with one small slip each. A rung that shows one up is worth keeping."""

from __future__ import annotations
import __future__

import ast
import contextlib
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from ...syntax.bindings import Definition
from ..execution.target import nested_codes
from .clues import meaningful_nodes

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.GtE),
    ast.LtE: (ast.Lt, ast.Gt),
    ast.Gt: (ast.GtE, ast.LtE),
    ast.GtE: (ast.Gt, ast.Lt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.FloorDiv,),
    ast.FloorDiv: (ast.Div,),
    ast.Mod: (ast.FloorDiv,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
}


_OPPOSITES = {
    one: other
    for pair in (("startswith", "endswith"), ("lstrip", "rstrip"), ("partition", "rpartition"))
    for one, other in (pair, pair[::-1])
}


class Mutant(NamedTuple):
    lines: range
    """Those of its statement. Empty for a default, which any call may depend on."""
    attribute: str
    value: Any
    constants: tuple[Any, ...] = ()
    """Those in the expression that slipped."""


def _others(value: object) -> list[Any]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, (int, float)):
        return [value + 1, value - 1]
    if isinstance(value, str):
        return [value[:-1] + "\a"]
    return [value[:-1] + b"\a"] if isinstance(value, bytes) else []


def _edits(node: ast.AST) -> Iterator[tuple[str, Any]]:
    if isinstance(node, ast.Constant):
        yield from (("value", each) for each in _others(node.value))
    elif isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            for other in _OPERATORS[type(operator)]:
                yield "ops", [*node.ops[:index], other(), *node.ops[index + 1 :]]
    elif isinstance(node, (ast.BinOp, ast.BoolOp, ast.AugAssign)):
        yield from (("op", other()) for other in _OPERATORS.get(type(node.op), ()))
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield "operand", ast.copy_location(ast.UnaryOp(ast.Not(), node.operand), node)
    elif isinstance(node, (ast.If, ast.IfExp)):
        for value in (True, False):
            yield "test", ast.copy_location(ast.Constant(value), node.test)
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        yield "value", ast.copy_location(ast.Constant(None), node.value)
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if node.func.attr in ("strip", "lower", "upper", "lstrip", "rstrip") and not node.args:
            same = ast.Attribute(node.func.value, "__str__", ast.Load())
            yield "func", ast.copy_location(same, node.func)
        if node.func.attr in _OPPOSITES:
            opposite = ast.Attribute(node.func.value, _OPPOSITES[node.func.attr], ast.Load())
            yield "func", ast.copy_location(opposite, node.func)
    elif isinstance(node, ast.Assign) and isinstance(
        node.targets[0], (ast.Attribute, ast.Subscript)
    ):
        yield "targets", [ast.copy_location(ast.Name("_", ast.Store()), node)]
    if isinstance(node, ast.Call) and len(node.args) > 1:
        first, second, *rest = node.args
        if isinstance(first, ast.Name) and isinstance(second, ast.Name):
            yield "args", [second, first, *rest]


def mutants_of(
    function: FunctionType, node: Definition, owner: type | None, most: int
) -> Iterator[Mutant]:
    defaults = function.__defaults__ or ()
    for index, default in enumerate(defaults):
        for other in _others(default)[:1]:
            yield Mutant(
                range(0), "__defaults__", (*defaults[:index], other, *defaults[index + 1 :])
            )
    for name, default in (function.__kwdefaults__ or {}).items():
        for other in _others(default)[:1]:
            yield Mutant(
                range(0), "__kwdefaults__", {**(function.__kwdefaults__ or {}), name: other}
            )
    top: ast.stmt = node
    if owner is not None:
        top = ast.parse(f"class {owner.__name__}: pass").body[0]
        top.body = [node]  # type: ignore[attr-defined]
    module = ast.Module([top], [])
    lines = {}
    for statement in (each for each in ast.walk(node) if isinstance(each, ast.stmt)):
        body = getattr(statement, "body", None)
        last = max(body[0].lineno - 1, statement.lineno) if body else statement.end_lineno or 0
        lines.update(dict.fromkeys(ast.walk(statement), range(statement.lineno, last + 1)))
    edits = [(each, *edit) for each in meaningful_nodes(node) for edit in _edits(each)]
    for place, field, value in edits[:: len(edits) // most + 1]:
        original = getattr(place, field)
        setattr(place, field, value)
        try:
            code = _compiled(module, function.__code__)
        finally:
            setattr(place, field, original)
        if code is not None:
            named = function.__globals__
            found = (
                each.value if isinstance(each, ast.Constant) else named.get(getattr(each, "id", ""))
                for each in ast.walk(place)
            )
            constants = (each for each in found if type(each) in (int, float, str, bytes))
            yield Mutant(lines[place], "__code__", code, tuple(constants)[:3])


def _compiled(module: ast.Module, like: CodeType) -> CodeType | None:
    with contextlib.suppress(SyntaxError, ValueError):
        flags = like.co_flags & __future__.annotations.compiler_flag
        for code in nested_codes(
            compile(module, like.co_filename, "exec", flags, dont_inherit=True)
        ):
            if code.co_name == like.co_name and code.co_freevars == like.co_freevars:
                return code
    return None


@contextlib.contextmanager
def applied(function: FunctionType, mutant: Mutant) -> Iterator[None]:
    original = getattr(function, mutant.attribute)
    setattr(function, mutant.attribute, mutant.value)
    try:
        yield
    finally:
        setattr(function, mutant.attribute, original)
