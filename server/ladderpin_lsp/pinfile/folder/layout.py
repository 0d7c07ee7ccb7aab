"""The text of a long answer over several lines, so that a small change is a small diff."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence

from ...model.answers.parser import CLOSING, OPENING, TOKEN

LONGEST_LINE = 200
"""A longer answer is split."""
INDENT = "  "
_WIDTH = 120
_DEEPEST_INDENT = 40
_START, _ITEMS_A_LINE = 8, 12
"""By its first characters, about one item in so many starts a line."""
_ESCAPE = re.compile(r"\\.")


def split(text: str) -> list[str]:
    """`join` gives the text back."""
    lines = _filled(_parts(text, ";"), "")
    return lines if join(lines) == text else [text]


def join(lines: Sequence[str]) -> str:
    text = ""
    for line in (each.lstrip(" ") for each in lines):
        if text[-1:] in ("'", '"') and line[:1] == text[-1]:
            text = text[:-1] + line[1:]
        else:
            text += f" {line}" if text.endswith((",", ";")) and line[:1] not in CLOSING else line
    return text


def _parts(text: str, separator: str) -> list[str]:
    """Split after each separator that is outside brackets and strings."""
    parts, start, depth = [], 0, 0
    for token in TOKEN.finditer(text):
        depth += (token[0] in OPENING) - (token[0] in CLOSING)
        if token[0] == separator and not depth:
            parts.append(text[start : token.end()].strip(" "))
            start = token.end()
    return [*parts, text[start:].strip(" ")] if text[start:] else parts


def _filled(items: Sequence[str], indent: str) -> list[str]:
    """Short items share a line.

    Where a line ends depends on the items there, so a change to one does not move the later lines.
    """
    rows: list[str] = []
    for item in items:
        is_a_break = zlib.crc32(item[:_START].encode("utf-8", "replace")) % _ITEMS_A_LINE == 0
        if rows and len(rows[-1] + item) < _WIDTH and not is_a_break:
            rows[-1] += f" {item}"
        else:
            rows.append(item)
    return [line for row in rows for line in _lines(row, indent)]


def _lines(text: str, indent: str) -> list[str]:
    if len(text) <= _WIDTH or len(indent) > _DEEPEST_INDENT:
        return [indent + text]
    if len(items := _parts(text, ",")) > 1:
        return _filled(items, indent)
    start, end = _longest_group(text)
    if text[start : start + 1] not in OPENING:
        return _text_lines(text, start, end, indent)
    inside = text[start + 1 : end - 1]
    if inside[:1] in OPENING and _longest_group(inside) == (0, len(inside)):
        start, end = start + 1, end - 1
    inner = _filled(_parts(text[start + 1 : end - 1], ","), indent + INDENT)
    return [indent + text[: start + 1], *inner, indent + text[end - 1 :]]


def _longest_group(text: str) -> tuple[int, int]:
    """The span of the longest string or pair of brackets at its top level."""
    spans, start, depth = [(0, 0)], 0, 0
    for token in TOKEN.finditer(text):
        if not depth:
            start = token.start()
        depth += (token[0] in OPENING) - (token[0] in CLOSING)
        if not depth and (token[0] in CLOSING or token.lastgroup == "string"):
            spans.append((start, token.end()))
    return max(spans, key=lambda span: span[1] - span[0])


def _text_lines(text: str, start: int, end: int, indent: str) -> list[str]:
    """A string goes on after each of its line ends, in quotes of its own."""
    quote = text[start : start + 1]
    if start == end or quote not in ("'", '"'):
        return [indent + text]
    cuts = [each.end() for each in _ESCAPE.finditer(text, start, end - 1) if each[0] == "\\n"]
    cuts = [0, *(each for each in cuts if each < end - 1), len(text)]
    pieces = [text[first:last] for first, last in zip(cuts, cuts[1:])]
    return [indent + each for each in f"{quote}\n{quote}".join(pieces).split("\n")]
