"""Reads all the project code that a function can reach, on every path, for what it touches."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from . import vocabulary
from .scope import DEFS, Imported, Module, dotted, imports_in, own_nodes, statements
from .sources import Sources

_SET_WORDS = frozenset({"set", "frozenset", "hash", "keys", "items"})
_LOG_METHODS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical"})


class _Place(NamedTuple):
    module: Module
    owner: str
    in_call: bool
    """False for code that only runs on import, where containment deals with any effect."""


class Reach:
    def __init__(self, sources: Sources, module: Module, name: str) -> None:
        self.effect = ""
        self.ambient = ""
        self.uses_sets = False
        self._sources = sources
        self._start = (module, name)
        self._seen: set[tuple[object, ...]] = set()
        self._attributes: set[str] = set()
        self._methods: list[tuple[_Place, ast.FunctionDef | ast.AsyncFunctionDef]] = []
        self._suspect_methods: dict[str, _Place] = {}
        self._pending: list[tuple[_Place, ast.stmt]] = []
        self._follow(_Place(module, name, True), module, [name])
        while self._pending:
            self._read(*self._pending.pop(0))
            for place, method in self._methods:
                if method.name in self._attributes or method.name.startswith("__"):
                    self._queue(place, method)
        own_methods = {method.name for _, method in self._methods}
        for method_name, place in self._suspect_methods.items():
            if method_name not in own_methods:
                self._note_effect(place, f".{method_name}")

    def _queue(self, place: _Place, node: ast.stmt) -> None:
        if (node, place.in_call) not in self._seen:
            self._seen.add((node, place.in_call))
            self._pending.append((place, node))

    def _read(self, place: _Place, statement: ast.stmt) -> None:
        if isinstance(statement, DEFS):
            return self._read_nodes(place, list(ast.walk(statement)), _locals_of(statement))
        if isinstance(statement, ast.ClassDef):
            for member, _ in statements(statement.body):
                if isinstance(member, DEFS):
                    self._methods.append((place, member))
                else:
                    self._queue(place, member)
        # Its calls ran on import. What it merely mentions, or wraps in a lambda, may run later.
        nodes = list(own_nodes(statement))
        later = {each for n in nodes if isinstance(n, ast.Lambda) for each in ast.walk(n)}
        called = {each for n in nodes if isinstance(n, ast.Call) for each in ast.walk(n.func)}
        early = (called | {n for n in nodes if isinstance(n, ast.Call)}) - later
        self._read_nodes(place._replace(in_call=False), [n for n in nodes if n in early], set())
        self._read_nodes(place, [n for n in nodes if n not in early], set())

    def _read_nodes(self, place: _Place, nodes: list[ast.AST], local: set[str]) -> None:
        imports = {
            name: target
            for node in nodes
            if isinstance(node, (ast.Import, ast.ImportFrom))
            for name, target in imports_in(node)
        }
        inner = {node.value for node in nodes if isinstance(node, ast.Attribute)}
        annotations, logged = set(_annotations(nodes)), set(_logged(nodes))
        for node in nodes:
            word = getattr(node, "id", None) or getattr(node, "attr", None)
            self.uses_sets |= isinstance(node, (ast.Set, ast.SetComp)) or word in _SET_WORDS
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                self._read_method_call(place, node.func)
            if isinstance(node, ast.Attribute):
                self._attributes.add(node.attr)
                if node.attr in vocabulary.STACK_ATTRIBUTES:
                    self._note_ambient(place, vocabulary.STACK, node.attr)
            if node in inner or node in annotations or not (parts := dotted(node)):
                continue
            ambient = self.ambient
            if parts[0] in imports:
                self._follow_import(place, place.module, imports[parts[0]], parts[1:])
            elif parts[0] not in local:
                self._follow(place, place.module, parts)
            if node in logged:
                self.ambient = ambient

    def _read_method_call(self, place: _Place, method: ast.Attribute) -> None:
        on_path = isinstance(method.value, ast.Call) and dotted(method.value.func)[-1:] == ["Path"]
        if place.in_call and (
            method.attr in vocabulary.EFFECT_METHODS
            or (on_path and method.attr in vocabulary.PATH_EFFECT_METHODS)
        ):
            self._suspect_methods.setdefault(method.attr, place)

    def _follow(self, place: _Place, module: Module, parts: list[str]) -> None:
        name = parts[0]
        for node, _, target in module.bindings.get(name, ()):
            if target:
                self._follow_import(place, module, target, parts[1:])
            else:
                self._queue(_Place(module, name, place.in_call), node)
        if name not in module.bindings:
            self._note_library(place, ".".join(["builtins", *parts]))
            for star in module.stars:
                if star.target and name != "open":
                    self._follow_import(place, module, star.target._replace(attribute=""), parts)

    def _follow_import(
        self, place: _Place, importer: Module, target: Imported, parts: list[str]
    ) -> None:
        if (key := (importer, target, *parts, place.in_call)) in self._seen:
            return
        self._seen.add(key)
        parts = [*filter(None, target.module.split(".")), *filter(None, [target.attribute]), *parts]
        for cut in range(len(parts), -1 if target.level else 0, -1):
            module = self._sources.imported(importer, Imported(".".join(parts[:cut]), target.level))
            if module is not None:
                return self._follow(place, module, parts[cut:]) if parts[cut:] else None
        if not target.level:
            self._note_library(place, ".".join(parts))

    def _note_library(self, place: _Place, name: str) -> None:
        shown = name.removeprefix("builtins.")
        if place.in_call and vocabulary.look_up(vocabulary.EFFECTS, name):
            self._note_effect(place, shown)
        if what := vocabulary.look_up(vocabulary.AMBIENT, name):
            self._note_ambient(place, what, shown)

    def _note_effect(self, place: _Place, call: str) -> None:
        self.effect = self.effect or f"{self._who(place)} calls `{call}`"

    def _note_ambient(self, place: _Place, what: str, name: str) -> None:
        self.ambient = self.ambient or f"{self._who(place)} reads {what} (`{name}`)"

    def _who(self, place: _Place) -> str:
        if (place.module, place.owner) == self._start:
            return "it"
        where = "" if place.module is self._start[0] else f" in {place.module.path}"
        return f"`{place.owner}`{where}, which it uses,"


def _locals_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    """Names bound in the function's own scope. A nested scope's may hide nothing from the rest."""
    names = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
    names.update(Module("", "", ast.Module(function.body, [])).bindings)
    for node in ast.walk(function):
        if isinstance(node, ast.Global):
            names.difference_update(node.names)
    return names


def _annotations(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        if annotation := getattr(node, "annotation", None) or getattr(node, "returns", None):
            yield from ast.walk(annotation)


def _logged(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """What only goes into a log line or to `print` is no part of an answer."""
    for node in nodes:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            parts = dotted(node.value.func)
            if parts == ["print"] or (len(parts) > 1 and parts[-1] in _LOG_METHODS):
                yield from ast.walk(node)
