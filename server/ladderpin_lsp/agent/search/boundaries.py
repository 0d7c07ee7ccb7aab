"""Values of the same type as a good one, where two versions of a function tend to part."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from ...model.calls import Value

_WHOLE = [0, 1, -1, 2, 11, 12, 13, 21, 59, 60, 101, 111, 256, 365, 1023, 1024, 3600, 86400]
_WHOLE += [10**power + step for power in (2, 3, 6, 9, 12, 18, 24, 33) for step in (0, -1)]
_WHOLE += [-1000, -(10**6), 2**31, 2**53 + 1]
_FRACTIONAL = [0.0, 0.5, 1.0, 1.5, 2.5, -0.5, -1.5, 0.1, 0.999, 0.0001, 1e-9, 999.99, 1e6, 1e21]
_FRACTIONAL += [math.inf, -math.inf, math.nan]
_ARABIC_DIGITS = str.maketrans("0123456789", "".join(map(chr, range(0x660, 0x66A))))
_LONGEST_AT_A_LIMIT = 260
_MARKS = " \t\n-_.,:/+0'\"\\%#@é\u00df\u00a0\u4e2d\u0301\u200d"


def corners(value: Value) -> list[Value]:
    kind = type(value)
    if kind is bool:
        return [not value]
    if kind is int:
        return [-value, value + 1, value - 1, *_WHOLE]
    if kind is float:
        return [-value, *_FRACTIONAL]
    if kind is bytes:
        return [each.encode() for each in _of_text(value.decode("latin-1"))]
    if kind in (list, tuple):
        return [kind(), value[:1], value[:2], value[::-1], value * 2, value[:1] * 3, value[:-1]]
    if kind in (dict, set):
        return [kind()]
    return _of_text(value) if kind is str else []


def _of_text(text: str) -> list[str]:
    middle = len(text) // 2
    found = ["", text[:1], text[1:], text[:-1], text * 2, text.upper(), text.lower(), text.title()]
    found += [text.translate(_ARABIC_DIGITS), text + "\r\n", re.sub(r"(\W)", r"\1\1", text)]
    found += [re.sub(r"\d+", each, text, count=1) for each in ("0", "00", "1.5", "-1", "99999")]
    found += [re.sub(r"\d", each, text) for each in "09"]
    found += [
        text[: m.end()] + f"Ab{mark}" + text[m.end() :]
        for m in list(re.finditer(r"\W+", text))[:2]
        for mark in "@:.-"
    ]
    for mark in _MARKS:
        found += [text + mark, mark + text, text[:middle] + mark + text[middle:]]
    return found


def woven(word: str, others: Sequence[str], value: Value) -> list[Value]:
    """A text with a word from the edit put in place of its like, or repeated."""
    if type(value) is not str:
        return []
    found = [value.replace(each, word, 1) for each in others if each in value]
    if not word.isalnum():
        runs = list(re.finditer(r"\W+", value))
        found += [
            value[: each.start()] + word + value[each.end() :] for each in runs[:2] + runs[-1:]
        ]
    return [*dict.fromkeys([*found[:6], f"{value}{word}a{word}b", f"{word}a{word}b"])]


def edges(value: Value) -> list[Value]:
    """The neighbours of a good input on which rewrites most often slip."""
    kind = type(value)
    if kind is str:
        return [value + "\n", value.swapcase(), value + "é", f" {value} ", ""]
    if kind is int:
        return [0, -value, -123, 1234567]
    if kind is float:
        return [0.0, -value, 1234.5678]
    if kind in (list, tuple):
        return [kind(), value[:1], value[::-1] + value[:1]]
    return [kind()] if kind in (dict, set, bytes) else []


def near(constant: Value, value: Value) -> list[Value]:
    """Variants of a value that bring a constant into play."""
    kind, other = type(value), type(constant)
    if kind in (int, float) and other in (int, float):
        if kind is int and other is float:
            constant = int(constant) if math.isfinite(constant) else 0
        return [constant, constant + 1, constant - 1, -constant]
    if kind in (str, list, bytes) and other is int and 0 <= constant < 200:
        sized = [(value * 200)[: constant + step] for step in (0, 1)]
        return sized + ([re.sub(r"\d+", str(constant), value, count=1)] if kind is str else [])
    if kind is other and kind in (str, bytes):
        size, middle = len(constant), len(value) // 2
        spliced = [constant + value[size:], value[:middle] + constant + value[middle:]]
        return [constant, value + constant, constant + value, *spliced]
    return []


def around(limit: float, value: Value) -> list[Value]:
    """Three variants whose size or length is just under a limit, on it, and just over it."""
    kind, sizes = type(value), [limit - 1, limit, limit + 1]
    if kind in (int, float):
        return [kind(each) for each in sizes]
    if kind in (str, list) and value and 0 < limit <= _LONGEST_AT_A_LIMIT:
        filler = value[:1] * _LONGEST_AT_A_LIMIT if kind is list else "a" * _LONGEST_AT_A_LIMIT
        return [(filler + value)[len(filler) + len(value) - int(each) :] for each in sizes]
    return []
