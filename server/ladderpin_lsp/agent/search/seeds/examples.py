"""Calls and values from the project's tests, doctests and docs, which are read and not run."""

from __future__ import annotations

import ast
import contextlib
import doctest
import functools
import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ....model.calls import Call, Script, Unsupported, Value, call_of, value_of, walk
from ....model.source import read_for_display
from ....syntax.bindings import DEFS, dotted

_LARGEST_FILE = 1 << 20
_MOST_ROWS = 60


@dataclass
class Examples:
    scripts: dict[str, list[Script]] = field(default_factory=dict)
    """By the last name that each calls."""
    near: dict[str, list[Value]] = field(default_factory=dict)
    """Values in the tests or docstrings that mention a name."""
    values: list[Value] = field(default_factory=list)

    def absorb(self, other: Examples) -> None:
        for name, scripts in other.scripts.items():
            self.scripts.setdefault(name, []).extend(scripts)
        for name, values in other.near.items():
            self.near.setdefault(name, []).extend(values)
        self.values += other.values


def for_module(root: str, path: str, files: Iterable[str]) -> Examples:
    """From the module's own docstrings, then from the files that name it, then its package's."""
    parts = [each for each in path[:-3].split("/") if each not in ("__init__", "src")] or [""]
    found = Examples()
    found.absorb(_read(*_stamped(root, path), docstrings_only=True))
    stamped = [_stamped(root, each) for each in files if each != path]
    named = [each for each in stamped if {*parts[-2:]} <= _words(*each)]
    named.sort(key=lambda each: parts[-1] not in os.path.basename(each[0]))
    for each in (named or [e for e in stamped if parts[0] in _words(*e)])[:40]:
        found.absorb(_read(*each))
    return found


def _stamped(root: str, path: str) -> tuple[str, int]:
    file = os.path.join(root, path)
    try:
        return file, os.stat(file).st_mtime_ns
    except OSError:
        return file, 0


@functools.lru_cache(maxsize=4096)
def _words(file: str, _stamp: int) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Za-z_]\w*", read_for_display(file)[:_LARGEST_FILE]))


@functools.lru_cache(maxsize=256)
def _read(file: str, _stamp: int, docstrings_only: bool = False) -> Examples:
    text, reader = read_for_display(file)[:_LARGEST_FILE], _Reader()
    with contextlib.suppress(RecursionError):
        if not file.endswith(".py"):
            reader.prose(text, "")
        elif tree := _parse(text):
            for node in ast.walk(tree):
                if isinstance(node, (ast.Module, ast.ClassDef, *DEFS)):
                    reader.prose(ast.get_docstring(node) or "", getattr(node, "name", ""))
            if not docstrings_only:
                reader.tests(tree.body, {})
    return reader.found


def _parse(text: str) -> ast.Module | None:
    try:
        return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


class _Reader:
    def __init__(self) -> None:
        self.found = Examples()
        self._steps: dict[int, tuple[Call, ...]] = {}

    def prose(self, text: str, about: str) -> None:
        sources = re.findall(r"```py(?:thon)?\n(.*?)```", text, re.DOTALL)
        if ">>>" in text:
            with contextlib.suppress(ValueError):
                for example in doctest.DocTestParser().get_examples(text.replace("```", "\n")):
                    sources += [example.source, example.want]
        elif about:
            sources += re.findall(r"""(?<!\w)('[^'\n]{1,40}'|"[^"\n]{1,40}")(?!\w)""", text)
        trees = filter(None, (_parse(textwrap.dedent(each)) for each in sources))
        body = [statement for tree in trees for statement in tree.body]
        self._block(body, {})
        self._note_values(body, {}, {about})

    def tests(self, body: list[ast.stmt], variables: dict[str, Value]) -> None:
        self._block([n for n in body if not isinstance(n, (ast.ClassDef, *DEFS))], variables)
        for node in body:
            if isinstance(node, ast.ClassDef):
                self.tests(node.body, dict(variables))
            elif isinstance(node, DEFS):
                for row in _parametrised(node, variables) or [{}]:
                    self._block(node.body, {**variables, **row})
                self._note_values([node], variables, set())
                # A fixture supplies the parameter of its own name.
                last = node.body[-1]
                if node.decorator_list and isinstance(last, ast.Return):
                    with contextlib.suppress(Unsupported):
                        variables[node.name] = value_of(last.value, variables)

    def _block(self, body: list[ast.stmt], variables: dict[str, Value]) -> None:
        for node in body:
            if isinstance(node, ast.For):
                rows = _try(node.iter, variables)
                for row in rows[:_MOST_ROWS] if isinstance(rows, (list, tuple)) else [Unsupported]:
                    self._block(node.body, {**variables, **_bind(node.target, row)})
            elif isinstance(node, (ast.With, ast.If, ast.Try)):
                self._block(node.body, variables)
            elif not isinstance(node, (ast.ClassDef, *DEFS)):
                for each in ast.walk(node):
                    if isinstance(each, ast.Call):
                        with contextlib.suppress(Unsupported):
                            self._call(each, variables, getattr(node, "value", None) is each)
                if isinstance(node, ast.Assign):
                    variables.update(_bind(node.targets[0], _try(node.value, variables)))

    def _call(self, node: ast.Call, variables: dict[str, Value], alone: bool) -> None:
        parts = dotted(node.func)
        if parts[-1:] in (["assertRaises"], ["raises"]) and len(node.args) > 1:
            return self._call(ast.Call(node.args[1], node.args[2:], []), variables, False)
        if parts and parts[0] not in variables:
            script = Script(call_of(".".join(parts), node, variables))
        elif isinstance(node.func, ast.Attribute):
            receiver = value_of(node.func.value, variables)
            call, steps = (
                call_of(node.func.attr, node, variables),
                self._steps.get(id(receiver), ()),
            )
            script = Script(call, receiver, steps)
            if alone and parts and len(steps) < 3:
                self._steps[id(receiver)] = (*steps, call)
        else:
            return
        self.found.scripts.setdefault(script.call.path.rpartition(".")[2], []).append(script)

    def _note_values(
        self, body: list[ast.stmt], variables: dict[str, Value], about: set[str]
    ) -> None:
        values: list[Value] = []
        for node in (each for statement in body for each in ast.walk(statement)):
            if isinstance(node, ast.Call):
                about.add(getattr(node.func, "attr", None) or getattr(node.func, "id", ""))
            if isinstance(node, ast.expr) and not isinstance(node, ast.Attribute):
                if (value := _try(node, variables)) is not Unsupported:
                    values += (
                        _pieces(value) if isinstance(node, (ast.Name, ast.Constant)) else [value]
                    )
        self.found.values += values
        for name in sorted(about):
            self.found.near.setdefault(name, []).extend(values[:400])


def _pieces(value: Value) -> Iterator[Value]:
    for each in walk(value):
        yield each
        if isinstance(each, str) and each.count("\n") > 2:
            yield from (line.strip() for line in each.splitlines()[:_MOST_ROWS] if line.strip())


def _try(node: ast.expr, variables: dict[str, Value]) -> Value:
    try:
        return value_of(node, variables)
    except Unsupported:
        return Unsupported


def _bind(target: ast.expr, value: Value) -> dict[str, Value]:
    if isinstance(target, ast.Name) and value is not Unsupported:
        return {target.id: value}
    if isinstance(target, ast.Tuple) and isinstance(value, (list, tuple)):
        return {k: v for pair in zip(target.elts, value) for k, v in _bind(*pair).items()}
    return {}


def _parametrised(
    test: ast.FunctionDef | ast.AsyncFunctionDef, variables: dict[str, Value]
) -> list[dict[str, Value]]:
    found: list[dict[str, Value]] = []
    for mark in test.decorator_list:
        if (
            isinstance(mark, ast.Call)
            and dotted(mark.func)[-1:] == ["parametrize"]
            and mark.args[1:]
        ):
            names, table = _try(mark.args[0], variables), mark.args[1]
            names = names.replace(",", " ").split() if isinstance(names, str) else names
            listed = isinstance(table, (ast.List, ast.Tuple))
            rows = (
                [_try(e, variables) for e in getattr(table, "elts", ())]
                if listed
                else _try(table, variables)
            )
            if not isinstance(names, (list, tuple)) or not isinstance(rows, (list, tuple)):
                continue
            bound = []
            for row in (each for each in rows if each is not Unsupported):
                wrapped = isinstance(row, Call) and row.path.endswith("param")
                row = row.args if wrapped else [row] if len(names) == 1 else row
                if isinstance(row, (list, tuple)):
                    bound.append(dict(zip(names, row)))
            found = [{**a, **b} for a in found or [{}] for b in bound][: _MOST_ROWS * 2]
    return found
