"""The small edits that mutants are made of: one family to choose rungs, and one to rate them.

No edit is in both, so a rating counts only edits that had no say in the choice.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from typing import Any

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
_OTHER_OPERATORS: dict[type, type] = {
    ast.Lt: ast.NotEq,
    ast.Gt: ast.NotEq,
    ast.LtE: ast.Eq,
    ast.GtE: ast.Eq,
    ast.Add: ast.Mult,
    ast.Sub: ast.Mod,
    ast.Mult: ast.Sub,
    ast.Div: ast.Sub,
    ast.FloorDiv: ast.Sub,
    ast.Mod: ast.Sub,
    ast.BitAnd: ast.BitXor,
    ast.BitOr: ast.Sub,
}
_METHODS = {
    "strip": ("lstrip", "rstrip"),
    "lstrip": ("rstrip", "strip"),
    "rstrip": ("lstrip", "strip"),
    "startswith": ("endswith", "__contains__"),
    "endswith": ("startswith", "__contains__"),
    "partition": ("rpartition",),
    "rpartition": ("partition",),
    "split": ("rsplit",),
    "rsplit": ("split",),
    "find": ("rfind",),
    "rfind": ("find",),
    "match": ("search", "fullmatch"),
    "fullmatch": ("match",),
    "search": ("match",),
    "get": ("__getitem__",),
}
_OFTEN_FORGOTTEN = ("strip", "lstrip", "rstrip", "lower", "upper", "casefold")
_FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "sorted": "list"}
_FUNCTIONS |= {"round": "int", "reversed": "iter"}
_UNLIKELY, _OTHER_UNLIKELY = "\a", "\b"
"""Characters that no code looks for."""


def _with(node: Any, **fields: Any) -> Any:
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def _with_operator(node: ast.Compare, index: int, operator: type) -> ast.AST:
    other: ast.AST = _with(node, ops=[*node.ops[:index], operator(), *node.ops[index + 1 :]])
    return other


def near_values(value: object) -> list[Any]:
    """Gives the values just beside a constant, or beside the default of a parameter."""
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, (int, float)):
        return [value + 1, value - 1]
    if isinstance(value, str):
        return [value[:-1] + _UNLIKELY]
    return [value[:-1] + _UNLIKELY.encode()] if isinstance(value, bytes) else []


def for_choosing(node: ast.AST) -> Iterator[ast.AST]:
    """The slips of people and of autofixes."""
    if isinstance(node, ast.Constant):
        yield from map(ast.Constant, near_values(node.value))
    elif isinstance(node, ast.Compare):
        yield from _of_a_comparison(node)
    elif isinstance(node, (ast.BinOp, ast.BoolOp, ast.AugAssign)):
        yield from (_with(node, op=other()) for other in _OPERATORS.get(type(node.op), ()))
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield ast.UnaryOp(ast.Not(), node)
    elif isinstance(node, (ast.If, ast.IfExp)):
        yield from _with_a_fixed_test(node)
    elif isinstance(node, ast.Call):
        yield from _of_a_call(node)
    elif isinstance(node, (ast.Break, ast.Continue)):
        yield ast.Continue() if isinstance(node, ast.Break) else ast.Break()
    elif isinstance(node, ast.ExceptHandler) and isinstance(node.type, ast.Tuple):
        for dropped in node.type.elts:
            others = [each for each in node.type.elts if each is not dropped]
            yield _with(node, type=_with(node.type, elts=others))
    elif _only_acts(node):
        yield ast.Pass()


def for_branches_in_a_line(node: ast.AST) -> list[ast.AST]:
    """Makes a conditional expression always take one side, which no trace of lines can see."""
    return _with_a_fixed_test(node) if isinstance(node, ast.IfExp) else []


def _with_a_fixed_test(node: ast.If | ast.IfExp) -> list[ast.AST]:
    return [_with(node, test=ast.Constant(outcome)) for outcome in (True, False)]


def _only_acts(node: ast.AST) -> bool:
    if isinstance(node, ast.Assign):
        return isinstance(node.targets[0], (ast.Attribute, ast.Subscript))
    is_a_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    return is_a_call or isinstance(node, ast.Delete)


def _of_a_comparison(node: ast.Compare) -> Iterator[ast.AST]:
    for index, operator in enumerate(node.ops):
        yield from (_with_operator(node, index, each) for each in _OPERATORS[type(operator)])
    last = node.comparators[-1]
    if len(node.ops) == 1 and isinstance(last, ast.Constant) and last.value is None:
        is_false = ast.UnaryOp(ast.Not(), node.left)
        yield is_false if isinstance(node.ops[0], ast.Is) else ast.UnaryOp(ast.Not(), is_false)


def _of_a_call(node: ast.Call) -> Iterator[ast.AST]:
    called = node.func
    if isinstance(called, ast.Attribute):
        if called.attr in _OFTEN_FORGOTTEN:
            yield called.value
        for other in _METHODS.get(called.attr, ()):
            yield _with(node, func=_with(called, attr=other))
    elif isinstance(called, ast.Name) and called.id in _FUNCTIONS:
        yield _with(node, func=_with(called, id=_FUNCTIONS[called.id]))
    elif isinstance(called, ast.Name) and called.id == "abs" and node.args:
        yield node.args[0]
    for keyword in (each for each in node.keywords if each.arg):
        yield _with(node, keywords=[each for each in node.keywords if each is not keyword])
    if len(node.args) > 1:
        first, second, *rest = node.args
        if isinstance(first, ast.Name) and isinstance(second, ast.Name):
            yield _with(node, args=[second, first, *rest])


def for_rating(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.Constant):
        yield from map(ast.Constant, _far_values(node.value))
    elif isinstance(node, ast.Compare) and type(node.ops[0]) in _OTHER_OPERATORS:
        yield _with_operator(node, 0, _OTHER_OPERATORS[type(node.ops[0])])
    elif isinstance(node, (ast.BinOp, ast.AugAssign)) and type(node.op) in _OTHER_OPERATORS:
        yield _with(node, op=_OTHER_OPERATORS[type(node.op)]())
    elif isinstance(node, ast.BoolOp):
        yield from (node.values[0], node.values[-1])
    elif isinstance(node, (ast.Return, ast.Assign, ast.Yield)) and node.value is not None:
        if not isinstance(node.value, ast.Constant):
            yield _with(node, value=ast.Constant(None))
    elif isinstance(node, ast.Raise):
        yield ast.Raise(ast.Name("Exception", ast.Load()), None)
    elif isinstance(node, (ast.For, ast.While)):
        yield _with(node, body=[*node.body, ast.Break()])


def _far_values(value: object) -> list[Any]:
    if isinstance(value, bool):
        return []
    if isinstance(value, (int, float)):
        return [value + 2] if value + 2 != value + 1 else []
    if isinstance(value, str):
        return [_OTHER_UNLIKELY + value[1:]]
    return [_OTHER_UNLIKELY.encode() + value[1:]] if isinstance(value, bytes) else []
