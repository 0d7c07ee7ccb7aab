"""Turns an answer, as a pin spells it, into assertions that a person can read."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from typing import NamedTuple

from ..model.answers import FIRST_ITEMS
from ..model.calls import Unsupported

_BY_REPR = {
    *("Decimal", "Fraction", "UUID", "range", "slice", "bytearray", "struct_time"),
    *(f"IPv{version}{what}" for version in "46" for what in ("Address", "Network", "Interface")),
}
_DATES = {"date", "datetime", "time", "timedelta", "timezone"}
_READERS = {"Path": "as_posix", "StringIO": "getvalue", "BytesIO": "getvalue"}
_CALLED = "__called"
_MARKERS = re.compile(r"<(class|match|raises|module|\w+)\b[^<>]*>")


class Expected(NamedTuple):
    raises: str
    values: dict[str, ast.expr]
    """By what each is about: `result`, `self`, `argument 1` or a keyword."""


def parse_answer(text: str) -> Expected:
    """Raises Unsupported if it is abridged, or cannot be read."""
    if raised := re.match(r"raises (\w+)", text):
        return Expected(raised[1], {})
    strings: list[str] = []
    first, *notes = _without_strings(text, strings).split("; ")
    if raised := re.fullmatch(r"iter\(.*\) then raises (\w+)", first):
        return Expected(raised[1], {})
    parts = {"result": first}
    for label, said, value in (each.partition(" is now ") for each in notes):
        parts.update({label: value} if said else {})
    try:
        return Expected("", {label: _parse(part, strings) for label, part in parts.items()})
    except (SyntaxError, ValueError, RecursionError):
        raise Unsupported("its answer cannot be written as assertions") from None


def _without_strings(text: str, strings: list[str]) -> str:
    """With each string replaced by its number, so that what is in one is never taken for syntax."""
    kept, done = "", 0
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT or token.string in ("'", '"'):
                raise tokenize.TokenError
            if token.type == tokenize.STRING:
                kept += f"{text[done : token.start[1]]}'{len(strings)}'"
                strings.append(token.string)
                done = token.end[1]
    except (tokenize.TokenError, SyntaxError):
        raise Unsupported("the pin holds only the start of its answer") from None
    return kept + text[done:]


def _parse(text: str, strings: list[str]) -> ast.expr:
    text = _MARKERS.sub(lambda each: "..." if each[1] == "raises" else "Opaque", text)
    text = re.sub(r"(\w+)\(\)=", rf"\1{_CALLED}=", text)
    # An object's items or text may stand after its attributes, which a call's syntax forbids.
    text = re.sub(r"(=[^=()\[\]{}]*), ('\d+'|[\[{])", r"\1, __items=\2", text)
    return ast.parse(re.sub(r"'(\d+)'", lambda each: strings[int(each[1])], text), mode="eval").body


def _is_plain(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return not any(getattr(each, "value", None) is ... for each in ast.walk(node))


def assertions(subject: str, node: ast.expr, strict: bool) -> Iterator[str]:
    """Statements about `subject`. Only when `strict` do they tell 1 from 1.0 and True."""
    text = ast.unparse(node)
    nested = isinstance(node, (ast.List, ast.Tuple, ast.Dict))
    if text in ("None", "True", "False"):
        yield f"assert {subject} is {text}"
    elif text in ("nan", "inf", "-inf", "-0.0") or (strict and text == "0.0"):
        yield f"assert repr({subject}) == {text!r}"
    elif _is_plain(node) and not (strict and nested):
        yield f"assert {subject} == {text}"
        if strict:
            yield f"assert type({subject}) is {type(ast.literal_eval(node)).__name__}"
    elif isinstance(node, (ast.List, ast.Tuple, ast.Dict, ast.Set)):
        if strict:
            yield f"assert type({subject}) is {type(node).__name__.lower()}"
        yield from _items(subject, node, strict)
    elif isinstance(node, ast.Attribute):
        yield f"assert {subject}.name == {node.attr!r}"
    elif isinstance(node, ast.Call):
        yield from _object(subject, node, strict)
    elif text == "Opaque":
        yield f"assert {subject} is not None"


def _items(subject: str, node: ast.expr, strict: bool) -> Iterator[str]:
    if isinstance(node, ast.Dict):
        yield f"assert len({subject}) == {len(node.keys)}"
        for key, value in zip(node.keys, node.values):
            if key and _is_plain(key):
                yield from assertions(f"{subject}[{ast.unparse(key)}]", value, strict)
    elif isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        yield f"assert len({subject}) == {len(node.elts)}"
        for index, item in enumerate(node.elts) if not isinstance(node, ast.Set) else ():
            yield from assertions(f"{subject}[{index}]", item, strict)


def _object(subject: str, node: ast.Call, strict: bool) -> Iterator[str]:
    name, text = ast.unparse(node.func), ast.unparse(node)
    if name == "iter":
        items = node.args[0]
        if isinstance(items, ast.List) and len(items.elts) > FIRST_ITEMS:
            items.elts.pop()
        label = re.sub(r"\W+", "_", subject).strip("_") + "_items"
        yield f"{label} = [item for _, item in zip(range({FIRST_ITEMS}), {subject})]"
        yield from assertions(label, items, strict)
    elif name in _BY_REPR or name in _DATES:
        spelled = f"repr({subject})" + ".replace('datetime.', '')" * (name in _DATES)
        yield f"assert {spelled} == {text!r}"
    elif name in _READERS and node.args:
        yield from assertions(f"{subject}.{_READERS[name]}()", node.args[0], strict)
    elif name == "re.compile":
        yield from assertions(f"{subject}.pattern", node.args[0], strict)
    elif name == "SimpleNamespace":
        yield from assertions(f"vars({subject})", node.args[0], strict)
    else:
        if name != "object":
            yield f"assert type({subject}).__name__ == {name!r}"
        for value in [*node.args, *(each.value for each in node.keywords if each.arg == "__items")]:
            plain = type(ast.literal_eval(value)) if _is_plain(value) else type(value)
            yield from assertions(f"{plain.__name__.lower()}({subject})", value, strict)
        for each in (each for each in node.keywords if each.arg != "__items"):
            member = str(each.arg).replace(_CALLED, "()")
            yield from assertions(f"{subject}.{member}", each.value, strict)
