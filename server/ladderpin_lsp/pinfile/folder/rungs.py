"""Spells a rung as `CALL -> ANSWER  # note`, over several lines if it is long."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from ...model.answers.codes import ARROW
from ..shapes import ShapeError
from . import layout
from .names import NAME
from .words import as_json, from_json, is_plain

NOT_A_RUNG = re.compile(
    rf"{NAME} = |~( |$)|(test|shared|not pinned|cause|renamed|has|imports|left|rung)( \(\S+\))?:"
    r"|\S+ \([^ ()]*\): "
)
"""How the other lines of a block start."""
_QUOTED = "rung: "
_NOTE = re.compile(r"""  # ([a-z][^'"]*)$""")


class Rung(NamedTuple):
    call: str
    answer: str
    note: str = ""


def write_rung(rung: Rung) -> list[str]:
    """One that would not be read back as it is gets JSON's quotes."""
    call, answer, words = rung
    note = f"  # {words}" if words else ""
    parts = layout.split(answer) if len(answer) > layout.LONGEST_LINE else [answer]
    lines = [call + ARROW + answer + note]
    if len(parts) > 1:
        lines = [call + ARROW.rstrip() + note, *(layout.INDENT + part for part in parts)]
    is_sound = all(map(is_plain, rung[:2])) and is_plain(lines[0]) and ARROW not in f" {call} "
    with contextlib.suppress(ShapeError):
        if is_sound and not NOT_A_RUNG.match(lines[0]) and read_rung(lines[0], lines[1:]) == rung:
            return lines
    return [_QUOTED + as_json(rung)]


def is_a_rung(line: str) -> bool:
    return line.startswith(_QUOTED) or not NOT_A_RUNG.match(line)


def read_rung(first: str, rest: Sequence[str]) -> Rung:
    if first.startswith(_QUOTED):
        parts = from_json(first.removeprefix(_QUOTED))
        if type(parts) is not list or [type(part) for part in parts] != [str] * 3:
            raise ShapeError("this rung is not a list of a call, an answer and a note")
        return Rung(*parts)
    note = _NOTE.search(first) if "  # " in first else None
    first = first[: note.start()] if note else first
    call, _, answer = (f"{first} {layout.join(rest)}" if rest else first).partition(ARROW)
    if not (call and answer):
        raise ShapeError(f"this line is not CALL{ARROW}ANSWER")
    return Rung(call, answer, note[1] if note else "")
