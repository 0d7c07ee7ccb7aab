"""Copies of a function with one small edit each."""

from __future__ import annotations
import __future__

import ast
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any, Callable, NamedTuple

from ....syntax.bindings import Definition
from ...objects.inspecting import type_of
from ...objects.literals import is_huge
from ...objects.target import nested_codes
from ..seeds.clues import meaningful_nodes
from .operators import near_values

Edits = Callable[[ast.AST], Iterable[ast.AST]]
"""Gives what may stand in the place of a node."""
_MOST_CONSTANTS = 3


class Mutant(NamedTuple):
    lines: range
    """Those of its statement. Empty for a default, which any call may depend on."""
    attribute: str
    value: Any
    constants: tuple[Any, ...] = ()
    """Those in the expression that slipped."""
    names: tuple[str, ...] = ()
    """Those in the expression around it."""


def of_defaults(function: FunctionType) -> Iterator[Mutant]:
    defaults = function.__defaults__ or ()
    for index, default in enumerate(defaults):
        for other in _another(default):
            changed = (*defaults[:index], other, *defaults[index + 1 :])
            yield Mutant(range(0), "__defaults__", changed)
    keywords = function.__kwdefaults__ or {}
    for name, default in keywords.items():
        for other in _another(default):
            yield Mutant(range(0), "__kwdefaults__", {**keywords, name: other})


def _another(default: object) -> list[Any]:
    """A default is a live object, which may refuse to say its class or to be added to."""
    try:
        return near_values(default)[:1]
    except Exception:
        return []


def of_code(
    function: FunctionType, node: Definition, owner: type | None, edits: Edits, most: int
) -> Iterator[Mutant]:
    """At most `most` of them, spread evenly over the function."""
    parents = {child: each for each in ast.walk(node) for child in ast.iter_child_nodes(each)}
    lines = {}
    for statement in (each for each in ast.walk(node) if isinstance(each, ast.stmt)):
        body = getattr(statement, "body", None)
        last = max(body[0].lineno - 1, statement.lineno) if body else statement.end_lineno or 0
        lines.update(dict.fromkeys(ast.walk(statement), range(statement.lineno, last + 1)))
    found = [(place, other) for place in meaningful_nodes(node) for other in edits(place)]
    for place, other in _spread(found, most):
        with _swapped(parents[place], place, ast.copy_location(other, place)):
            code = compiled(node, owner, function.__code__)
        if code is not None:
            around = parents[place] if isinstance(parents[place], ast.expr) else place
            names = tuple(
                e.id for e in ast.walk(getattr(around, "test", around)) if isinstance(e, ast.Name)
            )
            yield Mutant(lines[place], "__code__", code, _constants_in(place, function), names)


def _spread(items: Sequence[Any], most: int) -> Sequence[Any]:
    """Picks evenly, in such an order that the first few are spread evenly too."""
    most = min(most, len(items))
    order = sorted(range(most), key=lambda index: f"{index:016b}"[::-1])
    return [items[index * len(items) // most] for index in order]


def _constants_in(place: ast.AST, function: FunctionType) -> tuple[Any, ...]:
    found = []
    for each in ast.walk(getattr(place, "test", place)):
        if isinstance(each, ast.Constant) and type(each.value) is not bool:
            found.append(each.value)
        elif isinstance(each, ast.Name):
            value = function.__globals__.get(each.id)
            found += (
                [value] if type_of(value) in (int, float, str, bytes) and not is_huge(value) else []
            )
    return tuple(found[:_MOST_CONSTANTS])


@contextlib.contextmanager
def _swapped(parent: ast.AST, old: ast.AST, new: ast.AST) -> Iterator[None]:
    before = dict(ast.iter_fields(parent))
    for name, value in before.items():
        if isinstance(value, list):
            setattr(parent, name, [new if each is old else each for each in value])
        elif value is old:
            setattr(parent, name, new)
    ast.fix_missing_locations(new)
    try:
        yield
    finally:
        vars(parent).update(before)


def compiled(node: Definition, owner: type | None, like: CodeType) -> CodeType | None:
    """Code that can take the place of `like`, if this definition gives any."""
    top: ast.stmt = node
    if owner is not None:
        top = ast.parse(f"class {owner.__name__}: pass").body[0]
        top.body = [node]  # type: ignore[attr-defined]
    flags = like.co_flags & __future__.annotations.compiler_flag
    with contextlib.suppress(SyntaxError, ValueError):
        module = compile(ast.Module([top], []), like.co_filename, "exec", flags, dont_inherit=True)
        for code in nested_codes(module):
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
