"""The shape of a definition: what is left of its syntax when its names are taken out."""

from __future__ import annotations

import ast
import hashlib
import string
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .bindings import DEFS, Definition, all_nodes
from .fingerprint import NOISE, is_prose

EMPTY = "-"
"""In a sketch, a place that no part of the syntax fell into."""
_PLACES = 32
_LETTERS = string.digits + string.ascii_letters


class SyntaxShape(NamedTuple):
    digest: str
    names: tuple[str, ...]
    """In the order of their first use, as `name`, `.attribute` and `keyword=`. None is local."""


def of_function(definitions: Sequence[Definition]) -> SyntaxShape:
    """Of several for a property with a setter, or a function with overloads."""
    walk = _Walk({name for each in definitions for name in locals_of(each)})
    for node in definitions:
        # The body comes first, so that the order of the names shows how each parameter is used.
        walk.add([type(node).__name__, node.body, node.args, node.decorator_list])
        walk.add(node.returns, is_a_hint=True)
    return walk.shape()


def of_class(node: ast.ClassDef, attributes: Collection[str]) -> SyntaxShape:
    """Its methods and inner classes have shapes of their own."""
    walk = _Walk((), attributes)
    own = [each for each in node.body if not isinstance(each, (*DEFS, ast.ClassDef, ast.Pass))]
    walk.add([node.bases, node.keywords, node.decorator_list, own])
    return walk.shape()


def of_values(values: Sequence[ast.expr]) -> SyntaxShape:
    walk = _Walk(())
    walk.add(list(values))
    return walk.shape()


def word_of(name: str) -> str:
    """One of `SyntaxShape.names`, without the mark of its kind."""
    return name.strip(".=")


class _Walk:
    def __init__(self, local: Collection[str], attributes: Collection[str] = ()) -> None:
        self._local = local
        self._attributes = attributes
        self._tokens: list[str] = []
        self._numbers: dict[str, int] = {}

    def shape(self) -> SyntaxShape:
        digest = hashlib.sha256(" ".join(self._tokens).encode()).hexdigest()[:8]
        return SyntaxShape(digest, tuple(each for each in self._numbers if each not in self._local))

    def add(self, part: object, is_a_hint: bool = False) -> None:
        if isinstance(part, list):
            self._tokens.append("[")
            for each in part:
                if not is_prose(each):
                    self.add(each, is_a_hint)
            self._tokens.append("]")
        elif isinstance(part, ast.Constant):
            # A hint in quotes names a class.
            self._tokens.append("hint" if is_a_hint else ascii(part.value))
        elif isinstance(part, ast.AST):
            self._add_node(part, is_a_hint)
        else:
            self._tokens.append(ascii(part))

    def _add_node(self, node: ast.AST, is_a_hint: bool) -> None:
        self._tokens.append(f"{type(node).__name__}(")
        for field in node._fields:
            value = getattr(node, field, None)
            if field in NOISE or value is None or value == []:
                continue
            self._tokens.append(field)
            if isinstance(value, str):
                for word in value.split("."):
                    self._add_name(node, word)
            else:
                self.add(value, is_a_hint or field in ("annotation", "returns"))
        self._tokens.append(")")

    def _add_name(self, node: ast.AST, word: str) -> None:
        if isinstance(node, ast.keyword):
            word += "="
        elif isinstance(node, ast.Attribute) or word in self._attributes:
            word = "." + word
        self._tokens.append(f"#{self._numbers.setdefault(word, len(self._numbers))}")


def locals_of(function: Definition) -> set[str]:
    found, shared = set(), set()
    for node in all_nodes(function)[1:]:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            found.add(node.id)
        elif isinstance(node, ast.arg):
            found.add(node.arg)
        elif isinstance(node, (*DEFS, ast.ClassDef, ast.ExceptHandler)) and node.name:
            found.add(node.name)
        elif isinstance(node, ast.Global):
            shared.update(node.names)
    parameters = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
    return found - shared - parameters


def sketch_of(definitions: Sequence[Definition]) -> str:
    """A short text of which a small edit changes little: a MinHash with one permutation."""
    least: dict[int, int] = {}
    times: Counter[str] = Counter()
    for statement in (each for node in definitions for each in node.body if not is_prose(each)):
        for feature in _features(statement):
            times[feature] += 1
            hashed = hashlib.blake2b(f"{feature} {times[feature]}".encode(), digest_size=8)
            number, place = divmod(int.from_bytes(hashed.digest(), "big"), _PLACES)
            least[place] = min(number, least.get(place, number))
    return "".join(
        _LETTERS[least[place] % len(_LETTERS)] if place in least else EMPTY
        for place in range(_PLACES)
    )


def _features(statement: ast.stmt) -> Iterator[str]:
    yield type(statement).__name__
    for node in all_nodes(statement):
        if isinstance(node, ast.Constant):
            yield ascii(node.value)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr_context):
                yield f"{type(node).__name__} {type(child).__name__}"
