"""The answers of format 1, which were lines of text, and their upgrade to today's grammar.

The upgrade is rough, since such a text lacks much. It serves to show a difference and to write a
test. Whether there is a difference is still told by the text, of which a checksum is kept.
"""

from __future__ import annotations

import datetime
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.answers import judging
from ...model.answers.codes import FITTED, Answer, checksums, text_of
from ...model.answers.parser import NotAnAnswer, Parser
from ...model.answers.printer import spell_answer
from ...model.answers.tree import Items, Node, Opaque, Verbatim, argument
from ...model.pin import CARRIED, Fitted

_LONGEST = 160
_BY_REPR = ("date", "datetime", "time", "timedelta", "timezone", "Fraction", "range", "slice")
_NUMBERS = re.compile(r"\(([0-9]{1,6}(?:, [0-9]{1,6}){1,6})\)")
_CHECKSUM, _EFFECT, _FIELD = "sum", "effect", "field"


class Format1Ladder(NamedTuple):
    """What has to be kept of such a ladder, for as long as it is not recorded again."""

    checksums: Sequence[str]
    effects: Sequence[str]
    """The calls with a side effect that it could reach."""
    fields: Mapping[str, tuple[str, ...]]

    @staticmethod
    def of(fitted: Fitted) -> Format1Ladder:
        words = [word.split(" ") for word in fitted.to_upgrade]
        return Format1Ladder(
            [word for kind, *rest in words if kind == _CHECKSUM for word in rest],
            [word for kind, *rest in words if kind == _EFFECT for word in rest],
            {
                rest[0].replace("+", " "): tuple(rest[1:])
                for kind, *rest in words
                if kind == _FIELD and rest
            },
        )

    def as_words(self) -> tuple[str, ...]:
        fields = (" ".join([_FIELD, key.replace(" ", "+"), *it]) for key, it in self.fields.items())
        return " ".join([_CHECKSUM, *self.checksums]), " ".join([_EFFECT, *self.effects]), *fields

    def upgraded(self, answer: Answer, pinned: str) -> Answer:
        """Takes today's answer as text. It agrees with the pinned one only if the texts do."""
        if not answer.code:
            return answer
        text = _abridged(text_of(answer.code))
        found = replace(answer, code=_upgraded(text))
        if found.code == pinned and checksums([FITTED + text])[0] in self.checksums:
            return found
        if not judging.agree(pinned, found, tolerance=0):
            return found
        return replace(answer, code=f"{FITTED}{text} (spelled otherwise)")


def upgraded(fitted: Fitted) -> Fitted:
    """Takes a ladder as format 1 has it. Its fingerprint is of no use, so it gets none."""
    return Fitted(
        fitted.calls,
        tuple(_upgraded(text_of(answer)) for answer in fitted.answers),
        lines=fitted.lines,
        reached=fitted.reached,
        expired=fitted.expired,
        origins=dict.fromkeys(fitted.calls, CARRIED),
        to_upgrade=Format1Ladder(
            checksums(fitted.answers), fitted.effects, fitted.fields
        ).as_words(),
    )


def _abridged(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    digest = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]
    return f"{text[: _LONGEST - 40]}... #{digest}"


def _upgraded(text: str) -> str:
    """One that is outside the grammar stays as it is, and is compared as text."""
    try:
        return FITTED + spell_answer(_Format1Parser(text).answer())
    except NotAnAnswer:
        return FITTED + text


def _in_iso_form(kind: str, arguments: str) -> str:
    numbers = _NUMBERS.fullmatch(arguments)
    if not numbers or kind not in ("date", "datetime", "time"):
        return kind + arguments
    try:
        return f"{kind}({getattr(datetime, kind)(*map(int, numbers[1].split(','))).isoformat()!r})"
    except (TypeError, ValueError):
        return kind + arguments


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
            return Verbatim(_in_iso_form(self.take(), self.bracketed_text()))
        if self.peek(1) == "." and self.peek(3) != "(":
            return Verbatim(f"{self.name()}()")
        return super().object()
