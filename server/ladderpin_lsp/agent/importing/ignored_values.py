"""Rewrites the source of a module that git ignores, with a stand-in for each value in it."""

from __future__ import annotations

import ast
import re
from importlib.machinery import PathFinder
from typing import Any

from ..world.environment import stand_in_for

_GENERATED = re.compile(r"generated|do not edit", re.IGNORECASE)
_HEADER = 600
_NUMBER = 30
_BY_SHAPE = (
    (r"-?\d+(\.\d+)?", str(_NUMBER)),
    (r"\d{4}-\d\d-\d\d", "2024-03-14"),
    (r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", "12345678-1234-4234-8234-123456789012"),
)
"""The module may go on to parse such a text."""
_NAME_OF_A_SETTING = re.compile(r"[a-z_.-]{1,30}|[A-Z_]{1,40}|\(\)|")
_HOLDS_PRIVATE_KEYS = re.compile(r"(key|token|secret|password|user|account|email|client)s\b", re.I)


def with_stand_ins(text: str) -> str:
    """Generated code needs its tables, so there only the plain constants are replaced."""
    module = ast.parse(text)
    if not _GENERATED.search(text[:_HEADER]):
        return ast.unparse(_StandIns().visit(module))
    for node in module.body:
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and _is_a_plain_constant(node):
            _StandIns().visit(node)
    return ast.unparse(module)


def _is_a_plain_constant(node: ast.Assign | ast.AnnAssign) -> bool:
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    has_a_call = any(isinstance(each, ast.Call) for each in ast.walk(node))
    return isinstance(target, ast.Name) and not has_a_call


class _StandIns(ast.NodeTransformer):
    """Each value gets the stand-in that a variable of its name would."""

    def __init__(self) -> None:
        self._name = "value"
        self._keys: dict[object, str] = {}

    def _named(self, name: str, value: Any) -> Any:
        outer, self._name = self._name, name.strip("_") or self._name
        try:
            return value and self.visit(value)
        finally:
            self._name = outer

    def _key(self, key: Any, table: str) -> Any:
        """One that reads as the name of a setting stays, since other code looks it up."""
        if not isinstance(key, ast.Constant):
            return key and self.visit(key)
        if isinstance(key.value, int) and abs(key.value) < _NUMBER:
            return key
        is_a_name = isinstance(key.value, str) and _NAME_OF_A_SETTING.fullmatch(key.value)
        if is_a_name and not _HOLDS_PRIVATE_KEYS.search(table):
            return key
        return ast.Constant(self._keys.setdefault(key.value, f"key_{len(self._keys) + 1}"))

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign) -> ast.AST:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        spelled = [ast.unparse(self.visit(each)) for each in targets]
        name = "".join(re.findall(r"\w+", spelled[0])[-1:])
        if name not in ("__all__", "__slots__"):
            node.value = self._named(name, node.value)
        return node

    visit_AnnAssign = visit_Assign

    def visit_keyword(self, node: ast.keyword) -> ast.AST:
        node.value = self._named(node.arg or "", node.value)
        return node

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        node.keys = [self._key(each, self._name) for each in node.keys]
        names = (str(each.value) if isinstance(each, ast.Constant) else "" for each in node.keys)
        node.values = [self._named(name, each) for name, each in zip(names, node.values)]
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        node.value = self.visit(node.value)
        if isinstance(node.slice, ast.Constant):
            node.slice = self._key(node.slice, ast.unparse(node.value))
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        value = node.value
        if isinstance(value, bool):
            return ast.Constant(False)
        if isinstance(value, (int, float)):
            return ast.Constant(type(value)(_NUMBER))
        if isinstance(value, bytes):
            return ast.Constant(stand_in_for(self._name).encode())
        if isinstance(value, str) and not _names_a_module(value):
            alike = (each for shape, each in _BY_SHAPE if re.fullmatch(shape, value))
            return ast.Constant(next(alike, stand_in_for(self._name)))
        return node


def _names_a_module(text: str) -> bool:
    """As settings name an app, a backend or a middleware. Such a name is no secret."""
    parts = text.split(".")
    return all(map(str.isidentifier, parts)) and PathFinder.find_spec(parts[0]) is not None
