"""What the text of a module says about its functions."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import FunctionType, ModuleType

from ...syntax.bindings import DEFS, Definition
from ..objects.target import Target, undecorated
from .seeds.clues import Clues, whole_numbers_in
from .strategies.comparisons import Watched

_MOST_HELPERS_WATCHED = 8


class ModuleIndex:
    def __init__(self, module: ModuleType, tree: ast.Module) -> None:
        self._module = module
        nodes = [node for node in ast.walk(tree) if isinstance(node, DEFS)]
        self._by_line = {min([n.lineno, *(d.lineno for d in n.decorator_list)]): n for n in nodes}
        self.functions: dict[str, Definition] = {node.name: node for node in reversed(nodes)}
        self.table_values = [
            node.value
            for top in tree.body
            if isinstance(top, (ast.Expr, ast.Assign)) and not isinstance(top.value, ast.Constant)
            for node in ast.walk(top)
            if isinstance(node, ast.Constant) and isinstance(node.value, (str, int, float))
        ]
        classes = (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
        self.numbers_by_class = {node.name: whole_numbers_in(node) for node in classes}
        self._words = {
            name: {getattr(e, "id", None) or getattr(e, "attr", None) for e in ast.walk(node)}
            for name, node in self.functions.items()
        }

    def node_of(self, function: FunctionType | None) -> Definition | None:
        if function is None or function.__code__.co_filename != self._module.__file__:
            return None
        return self._by_line.get(function.__code__.co_firstlineno)

    def assigns_to_an_attribute(self, name: str) -> bool:
        nodes = ast.walk(self.functions[name]) if name in self.functions else ()
        return any(isinstance(e, ast.Attribute) and isinstance(e.ctx, ast.Store) for e in nodes)

    def callers_of_a_private(self, name: str) -> list[str]:
        """Lists the functions that mention a private one, and none for a public one."""
        owner, _, word = name.rpartition(".")
        if word[0] != "_" or word.endswith("__"):
            return []
        callers = (e for e, words in self._words.items() if e != word and word in words)
        return [f"{owner}.{caller}" if owner else caller for caller in callers]

    def with_its_helpers(self, target: Target, clues: Clues) -> Iterator[Watched]:
        """Gives the function, and those of this module that it mentions."""
        if target.function and (node := self.node_of(target.function)):
            yield Watched(target.function, node, target.owner)
        for name in sorted(clues.names & self.functions.keys())[:_MOST_HELPERS_WATCHED]:
            for owner in (None, target.owner):
                home = self._module if owner is None else owner
                function = undecorated(vars(home).get(name), name)
                if function and function is not target.function:
                    if node := self.node_of(function):
                        yield Watched(function, node, owner)
