"""The record of a fitted ladder: its rungs as lines, and what their answers read."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, TypeVar

from ..model.answers import layout
from ..model.answers.codes import ARROW, FITTED, FORMAT, text_of
from ..model.pin import CARRIED, EXAMPLE, GIVEN, Entry, Fitted
from ..model.source import digest_of_text
from .shapes import ShapeError, expect, optional

T = TypeVar("T")
_NOTED = (EXAMPLE, GIVEN, CARRIED)


def vector_digest(vector: Sequence[str]) -> str:
    return digest_of_text("\n".join(vector))[:8] if vector else ""


def write_record(entry: Entry, fitted: Fitted) -> dict[str, Any]:
    rungs: list[str | list[str]] = [
        call + ARROW + text_of(code)
        if fitted.format == 1
        else _write_rung(call, text_of(code), fitted.origin_of(call))
        for call, code in zip(fitted.calls, fitted.answers)
    ]
    record = {
        "code": fitted.code,
        "determinism": entry.determinism,
        "effects": " ".join(fitted.effects),
        "fields": {key: _write_names(each) for key, each in sorted(fitted.fields.items())},
        "format": None if fitted.format == 1 else fitted.format,
        "reach": f"{fitted.reached} of {fitted.lines} lines",
        "rungs": rungs,
        "vector": vector_digest(entry.vector),
    }
    return {key: value for key, value in record.items() if value}


def _write_rung(call: str, answer: str, origin: str) -> str | list[str]:
    note = _note(origin) if origin in _NOTED else ""
    lines = layout.split(answer) if len(answer) > layout.WIDTH else [answer]
    if len(lines) == 1:
        return call + ARROW + answer + note
    return [call + ARROW.rstrip() + note, *lines]


def _note(origin: str) -> str:
    return f"  # {origin}"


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
    rungs = [_read_rung(each, format, f"a rung in {what}") for each in part("rungs", list)]
    if not rungs or not all(call and answer for call, answer, _ in rungs):
        raise ShapeError(f"{what} has no rungs, or one that is not CALL -> ANSWER")
    fields = part("fields", dict).items()
    reach = re.fullmatch(r"(\d{1,9}) of (\d{1,9}) lines", part("reach", str))
    return Fitted(
        calls=tuple(call for call, _, _ in rungs),
        answers=tuple(FITTED + answer for _, answer, _ in rungs),
        fields={key: _read_names(each, f"`fields` in {what}") for key, each in fields},
        code=part("code", str),
        effects=tuple(part("effects", str).split()),
        lines=int(reach[2]) if reach else 0,
        reached=int(reach[1]) if reach else 0,
        expired=part("vector", str) != vector_digest(vector),
        origins={call: origin for call, _, origin in rungs if origin},
        format=format,
    )


def _read_rung(rung: object, format: int, what: str) -> tuple[str, str, str]:
    """Its call, its answer, and its origin if that is noted."""
    lines = rung if type(rung) is list and rung else [rung]
    first, *rest = (expect(each, str, what) for each in lines)
    origin = ""
    if format != 1 and first[-1:].isalpha():
        origin = next((each for each in _NOTED if first.endswith(_note(each))), "")
        first = first.removesuffix(_note(origin))
    call, _, answer = (f"{first} {layout.join(rest)}" if rest else first).partition(ARROW)
    return call, answer, origin


def _read_names(names: object, what: str) -> tuple[str, ...]:
    if type(names) is list:
        return tuple(expect(each, str, what) for each in names)
    return tuple(expect(names, str, what).split())
