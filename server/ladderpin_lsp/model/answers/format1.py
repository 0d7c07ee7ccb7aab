"""Answers in pins of format 1, which are compared as text.

Reading one as a tree serves only to show a difference and to write a test, so it may be rough.
"""

from __future__ import annotations

import hashlib
import re

from .parser import Parser
from .tree import Items, Node, Observed, Opaque, Verbatim, argument

_LONGEST = 160
_BY_REPR = ("date", "datetime", "time", "timedelta", "timezone", "Fraction", "range", "slice")


def abridge(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    digest = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]
    return f"{text[: _LONGEST - 40]}... #{digest}"


def is_abridged(text: str) -> bool:
    return bool(re.search(r"\.\.\. #\w{12}$", text))


def parse_answer(text: str) -> Observed:
    return _Format1Parser(text).answer()


class _Format1Parser(Parser):
    def owner(self) -> str:
        return super().owner() or (argument(self.take()) if self.peek(1) == "is" else "")

    def sequence(self) -> Items:
        items = super().sequence()
        if not self.skip("then"):
            return items
        return Items(items.kind, (*items.parts, self.value()))

    def marker(self) -> Node:
        node: Node = self.raised() if self.skip("raises") else Opaque(self.name())
        while self.take() != ">":
            pass
        return node

    def object(self) -> Node:
        if self.peek() in _BY_REPR and self.peek(1) == "(":
            return Verbatim(self.take() + self.bracketed_text())
        if self.peek(1) == "." and self.peek(3) != "(":
            return Verbatim(self.name())
        return super().object()
