"""The record of a fitted ladder: its rungs as lines, and what their answers read."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from ..model.answers import layout
from ..model.answers.codes import ARROW, FITTED, FORMAT, text_of
from ..model.pin import CARRIED, EXAMPLE, FROM, GIVEN, SEARCH, Entry, Fitted
from ..model.source import digest_of_text
from ..model.strength import Rating, Unreached
from .shapes import ShapeError, expect, optional

T = TypeVar("T")
_ORIGIN = re.compile(rf"""  # ({EXAMPLE}|{GIVEN}|{CARRIED}|{FROM}[^'"]+)$""")
_ALL_REACHED = "none"
_NO_NOTE = re.compile("(?!)")


def vector_digest(vector: Sequence[str]) -> str:
    return digest_of_text("\n".join(vector))[:8] if vector else ""


def write_record(entry: Entry, fitted: Fitted) -> dict[str, Any]:
    rungs: list[str | list[str]] = [
        call + ARROW + text_of(code)
        if fitted.format == 1
        else write_rung(call, text_of(code), _noted(fitted.origin_of(call)))
        for call, code in zip(fitted.calls, fitted.answers)
    ]
    record = {
        "catches": f"{fitted.rating.caught} of {fitted.rating.edits}" if fitted.rating else "",
        "code": fitted.code,
        "determinism": entry.determinism,
        "effects": " ".join(fitted.effects),
        "fields": write_fields(fitted.fields),
        "format": None if fitted.format == 1 else fitted.format,
        "reach": f"{fitted.reached} of {fitted.lines} lines",
        "rungs": rungs,
        "unreached": write_unreached(fitted.unreached),
        "vector": vector_digest(entry.vector),
    }
    return {key: value for key, value in record.items() if value}


def write_unreached(unreached: Unreached | None) -> str:
    if unreached is None:
        return ""
    return " ".join(f"{number}:{digest}" for number, digest in unreached.items()) or _ALL_REACHED


def read_unreached(record: dict[str, Any], owner: str) -> Unreached | None:
    text = optional(record, "unreached", str, f"`unreached` in {owner}")
    if text == _ALL_REACHED:
        return {}
    return {int(number): e for number, e in re.findall(r"(\d{1,9}):(\w+)", text)} or None


def _noted(origin: str) -> str:
    """A test whose name could be taken for the end of an answer is not named."""
    if origin == SEARCH:
        return ""
    return origin if _ORIGIN.fullmatch(f"  # {origin}") and ARROW not in origin else EXAMPLE


def write_rung(call: str, answer: str, words: str) -> str | list[str]:
    note = f"  # {words}" if words else ""
    lines = layout.split(answer) if len(answer) > layout.WIDTH else [answer]
    if len(lines) == 1:
        return call + ARROW + answer + note
    return [call + ARROW.rstrip() + note, *lines]


def write_fields(fields: Mapping[str, Sequence[str]]) -> dict[str, str | list[str]]:
    return {key: _write_names(each) for key, each in sorted(fields.items())}


def read_fields(record: dict[str, Any], owner: str) -> dict[str, tuple[str, ...]]:
    what = f"`fields` in {owner}"
    fields = optional(record, "fields", dict, what)
    return {key: _read_names(each, what) for key, each in fields.items()}


def _write_names(names: Sequence[str]) -> str | list[str]:
    joined = " ".join(names)
    return joined if joined.split() == list(names) else list(names)


def read_record(record: dict[str, Any], vector: Sequence[str], what: str) -> Fitted:
    """`vector` is the function's shared one, as the pin has it now."""

    def part(key: str, kind: type[T]) -> T:
        return optional(record, key, kind, f"`{key}` in {what}")

    format = part("format", int) or 1
    if format not in (1, FORMAT):
        raise ShapeError(f"{what} has the unknown format {format}")
    notes = _NO_NOTE if format == 1 else _ORIGIN
    rungs = [read_rung(each, notes, f"a rung in {what}") for each in part("rungs", list)]
    if not rungs or not all(call and answer for call, answer, _ in rungs):
        raise ShapeError(f"{what} has no rungs, or one that is not CALL -> ANSWER")
    reach = re.fullmatch(r"(\d{1,9}) of (\d{1,9}) lines", part("reach", str))
    catches = re.fullmatch(r"(\d{1,9}) of (\d{1,9})", part("catches", str))
    return Fitted(
        calls=tuple(call for call, _, _ in rungs),
        answers=tuple(FITTED + answer for _, answer, _ in rungs),
        fields=read_fields(record, what),
        code=part("code", str),
        effects=tuple(part("effects", str).split()),
        lines=int(reach[2]) if reach else 0,
        reached=int(reach[1]) if reach else 0,
        expired=part("vector", str) != vector_digest(vector),
        origins={call: origin for call, _, origin in rungs if origin},
        format=format,
        rating=Rating(int(catches[1]), int(catches[2])) if catches else None,
        unreached=read_unreached(record, what),
    )


def read_rung(rung: object, notes: re.Pattern[str], what: str) -> tuple[str, str, str]:
    """Its call, its answer, and the words of its note if it has one."""
    lines = rung if type(rung) is list and rung else [rung]
    first, *rest = (expect(each, str, what) for each in lines)
    note = notes.search(first) if "  # " in first else None
    first = first[: note.start()] if note else first
    call, _, answer = (f"{first} {layout.join(rest)}" if rest else first).partition(ARROW)
    return call, answer, note[1] if note else ""


def _read_names(names: object, what: str) -> tuple[str, ...]:
    if type(names) is list:
        return tuple(expect(each, str, what) for each in names)
    return tuple(expect(names, str, what).split())
