"""Turns the tree of an answer into assertions that a person can read."""

from __future__ import annotations

import itertools
import keyword
import re
from collections.abc import Iterator, Mapping, Sequence

from ..model.answers.alignment import length_of
from ..model.answers.atoms import float_in, text_in
from ..model.answers.printer import spell
from ..model.answers.tree import (
    DICT,
    ITERATOR,
    LIST,
    PIECES,
    SET,
    TUPLE,
    Atom,
    Field,
    Function,
    Items,
    Node,
    Object,
    Opaque,
    Pair,
    Raised,
    Unread,
    children_of,
)

_SPECIAL_FLOATS = ("nan", "inf", "-inf")
_ATOM_TYPES = {"'": "str", '"': "str", "b": "bytes"}


class Assertions:
    def __init__(self, expressions: Mapping[str, str], strict: bool) -> None:
        """`expressions` come from the adapters. Only when `strict` is 1 told from 1.0 and True."""
        self._expressions = expressions
        self._strict = strict

    def about(self, subject: str, node: Node) -> Iterator[str]:
        """Statements about the Python expression `subject`. A part that is a digest gets none."""
        if isinstance(node, Atom):
            yield from self._atom(subject, node)
        elif isinstance(node, Items):
            yield from self._items(subject, node)
        elif isinstance(node, Object):
            yield from self._object(subject, node)
        elif isinstance(node, Function):
            yield from self._calls(subject, node)
        elif isinstance(node, Raised):
            yield from (f"with raises({_class_of(node)!r}):", f"    _ = {subject}")
        elif isinstance(node, Opaque):
            yield f"assert {subject} is not None"

    def about_error(self, subject: str, raised: Raised) -> Iterator[str]:
        names = f"[kind.__name__ for kind in type({subject}).__mro__]"
        for name in (raised.type, *raised.bases):
            yield f"assert {name.rpartition('.')[2]!r} in {names}"
        yield from self._fields(subject, raised.fields)

    def _atom(self, subject: str, node: Atom) -> Iterator[str]:
        text = node.text
        if text in ("None", "True", "False"):
            yield f"assert {subject} is {text}"
        elif text in (*_SPECIAL_FLOATS, "-0.0") or (self._strict and text == "0.0"):
            yield f"assert repr({subject}) == {text!r}"
        else:
            yield f"assert {subject} == {text}"
            if self._strict:
                yield f"assert type({subject}) is {_type_of(node)}"

    def _items(self, subject: str, node: Items) -> Iterator[str]:
        if node.kind == ITERATOR:
            yield from self._iterator(subject, node)
        elif node.kind == PIECES:
            pieces = (each for each in node.parts if isinstance(each, Atom))
            yield from (f"assert {each.text} in {subject}" for each in pieces)
        elif _is_literal(node) and not self._strict:
            yield f"assert {subject} == {spell(node)}"
        elif node.kind in (LIST, TUPLE, SET, DICT):
            if self._strict:
                yield f"assert type({subject}) is {node.kind}"
            yield from self._parts(subject, node)

    def _parts(self, subject: str, node: Items) -> Iterator[str]:
        index, statements = 0, list[str]()
        for part in node.parts:
            if isinstance(part, Pair):
                if _is_literal(part.key):
                    statements += self.about(f"{subject}[{spell(part.key)}]", part.value)
            elif node.kind != SET:
                statements += self.about(f"{subject}[{index}]", part)
            elif _is_literal(part):
                statements.append(f"assert {spell(part)} in {subject}")
            index += length_of([part])
        if Unread() not in node.parts[-1:]:
            yield f"assert len({subject}) == {index}"
        yield from statements

    def _iterator(self, subject: str, node: Items) -> Iterator[str]:
        items = [*itertools.takewhile(lambda e: not isinstance(e, (Raised, Unread)), node.parts)]
        last = node.parts[-1] if len(items) < len(node.parts) else None
        count = length_of(items)
        name = _variable_for(subject)
        yield f"{name}_iterator = iter({subject})"
        # One more than it had shows that it ends there.
        taken = count if last else count + 1
        yield f"{name}_items = [item for _, item in zip(range({taken}), {name}_iterator)]"
        yield from self.about(f"{name}_items", Items(LIST, tuple(items)))
        if isinstance(last, Raised):
            yield from self.about(f"next({name}_iterator)", last)

    def _object(self, subject: str, node: Object) -> Iterator[str]:
        expression = self._expressions.get(node.type)
        owner, _, member = node.type.rpartition(".")
        if owner and not expression:
            yield f"assert {subject}.name == {member!r}"
        elif node.type != "object" and not expression:
            yield f"assert type({subject}).__name__ == {node.type!r}"
        yield from self._fields(subject, node.fields)
        if node.content is not None:
            if expression:
                yield from self.about(expression.format(subject), node.content)
            elif plain := _type_of(node.content):
                yield from self.about(f"{plain}({subject})", node.content)

    def _fields(self, subject: str, fields: Sequence[Field]) -> Iterator[str]:
        for each in fields:
            yield from self.about(member_of(subject, each.name), each.value)

    def _calls(self, subject: str, node: Function) -> Iterator[str]:
        for number, call in enumerate(node.calls, 1):
            if isinstance(call.value, Raised):
                yield from self.about(subject + call.name, call.value)
            else:
                name = f"{_variable_for(subject)}_{number}"
                statements = list(self.about(name, call.value))
                yield f"{name if statements else '_'} = {subject}{call.name}"
                yield from statements


def member_of(subject: str, field: str) -> str:
    name = field.removesuffix("()")
    if field in ("str()", "repr()"):
        return f"{name}({subject})"
    if name.isidentifier() and not keyword.iskeyword(name):
        return f"{subject}.{field}"
    return f"getattr({subject}, {field!r})"


def _class_of(raised: Raised) -> str:
    return raised.type.rpartition(".")[2]


def _variable_for(subject: str) -> str:
    return re.sub(r"\W+", "_", subject, flags=re.ASCII).strip("_")


def _type_of(node: Node) -> str:
    if isinstance(node, Items):
        return node.kind if node.kind in (LIST, TUPLE, SET, DICT) else ""
    if not isinstance(node, Atom):
        return ""
    if text_in(node) is not None:
        return _ATOM_TYPES[node.text[0]]
    return "float" if float_in(node) is not None or node.text in _SPECIAL_FLOATS else "int"


def _is_literal(node: Node) -> bool:
    if isinstance(node, Atom):
        return node.text not in _SPECIAL_FLOATS
    plain = isinstance(node, Pair) or (
        isinstance(node, Items) and node.kind in (LIST, TUPLE, SET, DICT)
    )
    return plain and all(map(_is_literal, children_of(node)))
