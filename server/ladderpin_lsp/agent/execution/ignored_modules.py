"""Keeps what is in a module that git ignores, such as `local_settings.py`, out of every answer.

One that the project can do without is absent, as it is in a clone. Any other is imported with
stand-ins for its values.
"""

from __future__ import annotations

import ast
import os
import re
import sys
from importlib.machinery import FileFinder, ModuleSpec, PathFinder
from types import FrameType
from typing import Any

from ...model.paths import from_the_root, is_ignored, is_library_file
from ...model.protocol.common import Tree
from ..sandbox.world.callers import has_a_fallback, package_of
from ..sandbox.world.environment import stand_in_for

_GENERATED = re.compile(r"generated|do not edit", re.IGNORECASE)
_HEADER = 600
_NUMBER = 30
_find_spec = FileFinder.find_spec


class IgnoredModules:
    def __init__(self, tree: Tree) -> None:
        self._root = tree.root
        self._ignored = frozenset(tree.ignored if tree.world else ())

    def has(self, file: str) -> bool:
        if not self._ignored or not file.endswith(".py") or is_library_file(file):
            return False
        return is_ignored(from_the_root(os.path.realpath(file), self._root), self._ignored)

    def hide_the_optional(self) -> None:
        def find_spec(finder: FileFinder, name: str, target: Any = None) -> ModuleSpec | None:
            spec = _find_spec(finder, name, target)
            is_private = spec is not None and self.has(spec.origin or "")
            return None if is_private and _is_optional(sys._getframe(1)) else spec

        if self._ignored:
            FileFinder.find_spec = find_spec  # type: ignore[method-assign,assignment]


def _is_optional(caller: FrameType) -> bool:
    """Whether the code that wants a module only asks if it exists, or can go on without it."""
    frame: FrameType | None = caller
    only_asks = True
    while frame and _is_part_of_importing(frame):
        only_asks = only_asks and frame.f_code.co_name != "_find_and_load"
        frame = frame.f_back
    if frame is None or is_library_file(frame.f_code.co_filename):
        return False
    return only_asks or has_a_fallback(frame)


def _is_part_of_importing(frame: FrameType) -> bool:
    is_a_finder = frame.f_code.co_name == "find_spec"
    return is_a_finder or package_of(frame).startswith(("importlib", "_frozen_importlib"))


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

    def _named(self, name: str, value: Any) -> Any:
        outer, self._name = self._name, name.strip("_") or self._name
        try:
            return value and self.visit(value)
        finally:
            self._name = outer

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign) -> ast.AST:
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        name = "".join(re.findall(r"\w+", ast.unparse(target))[-1:])
        if name not in ("__all__", "__slots__"):
            node.value = self._named(name, node.value)
        return node

    visit_AnnAssign = visit_Assign

    def visit_keyword(self, node: ast.keyword) -> ast.AST:
        node.value = self._named(node.arg or "", node.value)
        return node

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        """Its keys stay, since other code looks them up."""
        names = (str(each.value) if isinstance(each, ast.Constant) else "" for each in node.keys)
        node.values = [self._named(name, each) for name, each in zip(names, node.values)]
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        node.value = self.visit(node.value)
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
            return ast.Constant(stand_in_for(self._name))
        return node


def _names_a_module(text: str) -> bool:
    """As settings name an app, a backend or a middleware. Such a name is no secret."""
    parts = text.split(".")
    return all(map(str.isidentifier, parts)) and PathFinder.find_spec(parts[0]) is not None
