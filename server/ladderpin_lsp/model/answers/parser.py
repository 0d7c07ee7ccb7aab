"""Reads back what `printer` wrote. Nothing in the text is ever evaluated."""

from __future__ import annotations

import ast
import re
from typing import Callable, TypeVar

from ..effects import PRINTS, STDOUT
from .printer import CONSTANTS, MANNERS, STATUS, WORD
from .tree import (
    ASYNC_ITERATOR,
    DICT,
    EXIT,
    ITERATOR,
    LIST,
    NOTHING,
    PIECES,
    RESPONSE,
    SELF,
    SET,
    TUPLE,
    Atom,
    Change,
    Cycle,
    Digest,
    Effect,
    Field,
    Function,
    Items,
    Node,
    Object,
    Observed,
    Opaque,
    Pair,
    Raised,
    Unread,
    argument,
)

T = TypeVar("T")
DEEPEST = 100
TOKEN = re.compile(
    r"""(?P<string>b?'[^'\\]*(?:\\.[^'\\]*)*'|b?"[^"\\]*(?:\\.[^"\\]*)*")"""
    r"|(?P<number>-?0x[0-9a-f]+|-?[0-9]+(?:\.[0-9]+)?(?:e[+-][0-9]+)?|-inf)"
    rf"|(?P<word>{WORD})|(?P<hash>[#~][0-9a-f]+)|(?P<mark>->|\.\.\.|\S)"
)
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")


class NotAnAnswer(ValueError):
    """The text is outside the grammar."""


def parse_answer(text: str) -> Observed:
    return Parser(text).answer()


class Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(TOKEN.finditer(text))
        self._at = 0
        self._depth = 0

    def answer(self) -> Observed:
        manner = self.take() if self.peek() in MANNERS else ""
        ending = self._ending()
        reached = not self.skip("before")
        if not reached:
            self.expect("the", "call")
        changes, effects = [], []
        while self.skip(";"):
            if owner := self.owner():
                field = self._field_name() if self.skip(".") else ""
                self.expect("is", "now")
                changes.append(Change(owner, field, self.value()))
            else:
                effects.append(self._effect())
        self.expect("")
        return Observed(ending, manner, reached, tuple(changes), tuple(effects))

    def _ending(self) -> Node:
        if self.peek() == "exit" and self.peek(1) != "(":
            self.take()
            return Object(EXIT, None, (Field("code", self.value()),))
        if STATUS.fullmatch(self.peek()) and self.peek(1) not in ("", ";", "before"):
            status, body = Atom(self.take()), self.value()
            headers = self.value() if self.skip("with") else Items(DICT, ())
            parts = Field("status", status), Field("body", body), Field("headers", headers)
            return Object(RESPONSE, None, parts)
        return self.value()

    def _effect(self) -> Effect:
        target = STDOUT if self.peek() == PRINTS else self.name()
        verb = self.take("word")
        return Effect(target, verb, NOTHING if self.peek() in ("", ";") else self.value())

    def owner(self) -> str:
        if self.skip("argument"):
            return argument(self.take("word", "number"))
        return SELF if self.skip(SELF) else ""

    def value(self) -> Node:
        self._depth += 1
        if self._depth > DEEPEST:
            raise NotAnAnswer("it is nested too deeply")
        node = self._any_value()
        self._depth -= 1
        return node

    def _any_value(self) -> Node:
        token = self.peek()
        if self._kind() == "number" or token in CONSTANTS:
            return Atom(self.take())
        if self._kind() == "string" and self.peek(1) != "(":
            _unquoted(token)
            return Atom(self.take())
        if self.skip("["):
            return Items(LIST, self._list(self.value, "]"))
        if self.skip("("):
            return Items(TUPLE, self._list(self.value, ")"))
        if self.skip("{"):
            parts = self._list(self._pair_or_value, "}")
            return Items(SET if parts and not isinstance(parts[0], Pair) else DICT, parts)
        if self.skip("<"):
            return self.marker()
        if self.skip("..."):
            return Unread()
        if self.skip("raises"):
            return self.raised()
        if self.skip(SET):
            self.expect("(", ")")
            return Items(SET, ())
        if token in (ITERATOR, ASYNC_ITERATOR, PIECES):
            return self.sequence()
        if self.skip("function"):
            self.expect("(")
            return Function(self._list(self._call, ")"))
        return self.object()

    def _list(self, item: Callable[[], T], closing: str) -> tuple[T, ...]:
        items = []
        while not self.skip(closing):
            items.append(item())
            if self.peek() != closing:
                self.expect(",")
        return tuple(items)

    def _pair_or_value(self) -> Node:
        first = self.value()
        return Pair(first, self.value()) if self.skip(":") else first

    def sequence(self) -> Items:
        kind = self.take()
        self.expect("(", "[")
        parts = self._list(self.value, "]")
        self.expect(")")
        return Items(kind, parts)

    def marker(self) -> Node:
        node: Node
        if self.peek() == "cycle" and self._kind(1) == "number":
            self.take()
            node = Cycle(self._count())
        elif self._kind() in ("number", "hash"):
            count = self._count() if self._kind() == "number" else 1
            shape = self.take("hash")[1:]
            node = Digest(count, shape, self.take()[1:] if self._kind() == "hash" else "")
        else:
            node = Opaque(self.name())
        self.expect(">")
        return node

    def _count(self) -> int:
        if not re.fullmatch(r"[1-9][0-9]{0,8}", self.peek()):
            raise NotAnAnswer(f"{self.peek()!r} is not a count")
        return int(self.take())

    def raised(self) -> Raised:
        name = self.name()
        fields = self._list(self._field, ")") if self.skip("(") else ()
        bases: list[str] = []
        while self.skip("&" if bases else "extends"):
            bases.append(self.name())
        return Raised(name, tuple(bases), fields)

    def object(self) -> Node:
        name = self.name()
        self.expect("(")
        members = self._list(self._field_or_value, ")")
        content = next((each for each in members if not isinstance(each, Field)), None)
        return Object(name, content, tuple(each for each in members if isinstance(each, Field)))

    def _field_or_value(self) -> Field | Node:
        is_method = (self.peek(1), self.peek(2), self.peek(3)) == ("(", ")", "=")
        return self._field() if is_method or self.peek(1) == "=" else self.value()

    def _field(self) -> Field:
        name = self._field_name()
        self.expect("=")
        return Field(name, self.value())

    def _field_name(self) -> str:
        if self._kind() == "string":
            return str(_unquoted(self.take()))
        name = self.take("word")
        if self.skip("("):
            self.expect(")")
            return name + "()"
        return name

    def _call(self) -> Field:
        words = f".{self.take('word')}" if self.skip(".") else ""
        words += "" if self.peek() == "->" and words else self.bracketed_text()
        self.expect("->")
        return Field(words, self.value())

    def bracketed_text(self) -> str:
        first, depth = self._at, 1
        self.expect("(")
        while depth:
            token = self.take()
            depth += (token in OPENING) - (token in CLOSING)
        return self._text[self._tokens[first].start() : self._tokens[self._at - 1].end()]

    def name(self) -> str:
        if self._kind() == "string":
            return str(_unquoted(self.take()))
        words = [self.take("word")]
        while self.skip("."):
            words.append(self.take("word"))
        return ".".join(words)

    def peek(self, ahead: int = 0) -> str:
        """Empty at the end."""
        at = self._at + ahead
        return self._tokens[at][0] if at < len(self._tokens) else ""

    def _kind(self, ahead: int = 0) -> str | None:
        at = self._at + ahead
        return self._tokens[at].lastgroup if at < len(self._tokens) else None

    def take(self, *kinds: str) -> str:
        token = self.peek()
        if not token or (kinds and self._kind() not in kinds):
            raise NotAnAnswer(f"{token or 'the end'!r} is out of place")
        self._at += 1
        return token

    def skip(self, token: str) -> bool:
        found = self.peek() == token
        if found:
            self._at += 1
        return found

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self.skip(token):
                raise NotAnAnswer(f"{self.peek()!r} stands where {token or 'the end'!r} belongs")


def _unquoted(token: str) -> object:
    try:
        return ast.literal_eval(token)
    except (SyntaxError, ValueError):
        raise NotAnAnswer("a string in it is not as Python spells one") from None
