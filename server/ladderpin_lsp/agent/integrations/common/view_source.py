"""Which parts of a request a view reads, where only its source says so."""

from __future__ import annotations

import ast
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from ...objects import type_hints
from ...objects.inspecting import is_a
from ...objects.names import Names
from ..framework import Framework
from .bodies import FORM, JSON
from .columns import A_FILE, Column, shape_for
from .routes import HEADERS, QUERY, WITH_A_BODY, Slot

_MOST_WRAPPERS = 10
_PLACES = (
    (r"\b(args|GET|query_params|values)$", QUERY),
    (r"\b(form|POST|files|FILES)$", FORM),
    (r"\b(headers|META)$", HEADERS),
    (r"\b(json|get_json\(.*\)|data|body|payload|loads\(.*\))( or \{\})?$", JSON),
)


class ViewSource:
    def __init__(self, functions: Iterable[Any], names: Names) -> None:
        """The project's own functions that these call are read with them."""
        self._names = names
        self._nodes: list[ast.AST] = []
        self.classes: list[type] = []
        seen: list[Any] = []
        for function in functions:
            for helper in self._read(function, seen):
                self._read(helper, seen)
        words = (getattr(n, "attr", None) or getattr(n, "value", None) for n in self._nodes)
        self.words = {each for each in words if isinstance(each, str)}

    def _read(self, function: Any, seen: list[Any]) -> list[Any]:
        """Gives the functions that it names. The wrappers of its decorators count as its own."""
        layers = [function]
        for layer in itertools.islice(layers, _MOST_WRAPPERS):
            layers += [layer.__wrapped__] if hasattr(layer, "__wrapped__") else []
        return [helper for layer in layers for helper in self._read_one(layer, seen)]

    def _read_one(self, function: Any, seen: list[Any]) -> list[Any]:
        code = getattr(function, "__code__", None)
        if code is None or code in seen or not self._names.is_own_file(code.co_filename):
            return []
        seen.append(code)
        try:
            nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(code)))))
        except (OSError, SyntaxError):
            return []
        self._nodes += nodes
        named = [_meaning(each, function.__globals__) for each in nodes]
        self.classes += [each for each in named if is_a(each, type)]
        return [each for each in named if is_a(each, FunctionType)]

    @property
    def groups(self) -> list[str]:
        """The names in calls such as `user.groups.filter(name="Editors")`."""
        calls = (
            e for e in self._nodes if isinstance(e, ast.Call) and "groups" in ast.unparse(e.func)
        )
        given = (node for call in calls for word in call.keywords for node in ast.walk(word))
        texts = (node.value for node in given if isinstance(node, ast.Constant))
        return list(dict.fromkeys(text for text in texts if isinstance(text, str)))

    def slots(self, method: str, peers: list[Framework], form_place: str = FORM) -> list[Slot]:
        """`form_place` is where the fields of a form or a schema that it mentions are sent."""
        found = list(self._keys())
        for kind in dict.fromkeys(self.classes) if method in WITH_A_BODY else ():
            columns = next(filter(None, (e.input_columns(kind, self._names) for e in peers)), [])
            found += [Slot(form_place, each) for each in columns]
        bodies = [each.place for each in found if each.place in (FORM, JSON)]
        body = bodies[-1] if bodies and method in WITH_A_BODY else None
        return [each for each in found if each.place in (QUERY, HEADERS, body)]

    def _keys(self) -> Iterator[Slot]:
        calls = [each for each in self._nodes if isinstance(each, ast.Call)]
        converted: dict[ast.AST, str] = {e.args[0]: ast.unparse(e.func) for e in calls if e.args}
        for node in self._nodes:
            if isinstance(node, ast.Subscript):
                holder, key, hints = node.value, node.slice, []
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
                if node.func.attr not in ("get", "getlist"):
                    continue
                holder, key = node.func.value, node.args[0]
                hints = [*(each.value for each in node.keywords), *node.args[1:]]
            else:
                continue
            place = next((p for words, p in _PLACES if re.search(words, ast.unparse(holder))), "")
            if place and isinstance(name := getattr(key, "value", None), str):
                yield from _slot_for(
                    place, name, ast.unparse(holder), node, hints, converted.get(node)
                )


def _slot_for(
    place: str, name: str, holder: str, node: ast.AST, hints: list[ast.expr], converter: str | None
) -> Iterator[Slot]:
    if holder.lower().endswith("files"):
        yield Slot(FORM, Column(name, A_FILE, required=True))
    elif name.startswith("HTTP_") or not holder.endswith("META"):
        if holder.endswith("META"):
            name = name.removeprefix("HTTP_").lower().replace("_", "-")
        kinds = [converter, *map(_kind_of, hints)]
        kind = next((each for each in kinds if each in ("int", "float", "bool")), "")
        shapes = [shape_for(each, name) for each in ([kind] if kind else _guess(name))]
        required = isinstance(node, ast.Subscript) or (place in (FORM, JSON) and not hints)
        yield Slot(place, Column(name, type_hints.union(shapes), required))


def _guess(name: str) -> list[str]:
    is_number = re.search(r"(^|_)(id|page|count|quantity|amount|price|limit|offset|age)$", name)
    return ["int", "str"] if is_number else ["str", "int"]


def _kind_of(node: ast.expr) -> str:
    return type(node.value).__name__ if isinstance(node, ast.Constant) else ast.unparse(node)


def _meaning(node: ast.AST, namespace: dict[str, Any]) -> object:
    if isinstance(node, ast.Attribute) and is_a(
        holder := _meaning(node.value, namespace), ModuleType
    ):
        return vars(holder).get(node.attr)
    return namespace.get(node.id) if isinstance(node, ast.Name) else None
