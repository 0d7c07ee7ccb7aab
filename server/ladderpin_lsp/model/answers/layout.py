"""The text of a long answer over several lines, so that a small change is a small diff."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .parser import CLOSING, OPENING, TOKEN

WIDTH = 100
_INDENT = "  "
_SHORT_ITEM = 10
_SHORT_ITEMS_A_LINE = 10
_ESCAPE = re.compile(r"\\.")


def split(text: str) -> list[str]:
    """`join` gives the text back."""
    lines = [line for part in _parts(text, ";") for line in _lines(part, "")]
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


def _lines(text: str, indent: str) -> list[str]:
    if len(indent + text) <= WIDTH:
        return [indent + text]
    start, end = _longest_group(text)
    if text[start : start + 1] not in OPENING:
        return _text_lines(text, start, end, indent)
    inside = text[start + 1 : end - 1]
    if inside[:1] in OPENING and _longest_group(inside) == (0, len(inside)):
        start, end = start + 1, end - 1
    items = _parts(text[start + 1 : end - 1], ",")
    if all(len(each) <= _SHORT_ITEM for each in items):
        starts = range(0, len(items), _SHORT_ITEMS_A_LINE)
        items = [" ".join(items[n : n + _SHORT_ITEMS_A_LINE]) for n in starts]
    inner = [line for each in items for line in _lines(each, indent + _INDENT)]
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
