"""Values of the same type as a good one, where two versions of a function tend to part."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Callable
from urllib.parse import quote

from ....model.calls import Call, Value

_WHOLE = [0, 1, -1, 2, 11, 12, 13, 21, 59, 60, 101, 111, 256, 365, 1023, 1024, 3600, 86400]
_WHOLE += [10**power + step for power in (2, 3, 6, 9, 12, 18, 24, 33) for step in (0, -1)]
_WHOLE += [-1000, -(10**6), 2**31, 2**53 + 1]
_FRACTIONAL = [0.0, 0.5, 1.0, 1.5, 2.5, -0.5, -1.5, 0.1, 0.999, 0.0001, 1e-9, 999.99, 1e6, 1e21]
# These round up to a whole minute, hour and day.
_FRACTIONAL += [59.999, 3599.999, 86399.999]
_FRACTIONAL += [math.inf, -math.inf, math.nan]
_ARABIC_DIGITS = str.maketrans("0123456789", "".join(map(chr, range(0x660, 0x66A))))
_LONGEST_AT_A_LIMIT, _LONGEST_RESIZED, _MOST_FIELDS = 260, 260, 60
_LONG_TOTAL = 20
_SIZED = (str, bytes, list, tuple, dict)
_CAN_BE_EMPTY = (*_SIZED, set, int, float, bool)
_MARKS = " \t\n-_.,:/+0'\"\\%#@é\u00df\u00a0\u4e2d\u0301\u200d\U0001f600"


def is_a_number(value: Value) -> bool:
    """One that can be computed with. False for nan too."""
    return type(value) in (int, float) and abs(value) < 1e30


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
    if "%" in text:
        found += [text + quote(mark) for mark in _MARKS if not mark.isascii()]
    for mark in _MARKS:
        found += [text + mark, mark + text, text[:middle] + mark + text[middle:]]
    return found


def of_other_types(value: Value) -> list[Value]:
    """Much the same value, as a type that code may learn to tell from it."""
    kind = type(value)
    if kind in (int, float):
        return [str(value), bool(value), float(value), None, [value]] if is_a_number(value) else []
    if kind is str:
        number = [int(value)] if value.isdecimal() and len(value) < _LONG_TOTAL else []
        return [*number, value.encode(errors="replace"), None, [value]]
    if kind is bytes:
        return [value.decode("latin-1")]
    if kind in (list, tuple):
        return [tuple(value) if kind is list else list(value), dict(enumerate(value)), None]
    if kind is dict:
        return [Call("OrderedDict", (value,)), list(value.values()), list(value.items()), None]
    return []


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
    if constant is None:
        # What `is None` tells from None, and a test of truth does not.
        return [0, ""] if value is None else [kind()] if kind in _CAN_BE_EMPTY else []
    if kind in (int, float) and other in (int, float):
        if kind is int and other is float:
            # A whole number may have been given for a float.
            return [*near(int(constant) if math.isfinite(constant) else 0, value), constant]
        return [constant, constant + 1, constant - 1, -constant]
    if kind in _SIZED and other is int and 0 <= constant < _LONGEST_RESIZED:
        sized = [_of_length(value, constant + step) for step in (0, 1)]
        if kind is str:
            sized.append(re.sub(r"\d+", str(constant), value, count=1))
            sized += [e for step in (0, 1) for e in _with_fields(value, constant + step)]
        return sized
    if kind is other and kind in (str, bytes):
        size, middle = len(constant), len(value) // 2
        spliced = [constant + value[size:], value[:middle] + constant + value[middle:]]
        fields = list(re.finditer(r"\w+", value)) if kind is str and size else []
        spliced += [value[: e.start()] + constant + value[e.end() :] for e in fields[-1:]]
        return [constant, value + constant, constant + value, *spliced]
    return []


def with_another_key(others: Callable[[Value], list[Value]], value: Value) -> list[Value]:
    """Copies of a dict with its first or last entry repeated, under one of that key's `others`.

    No key is taken away, since the code may count on each.
    """
    if type(value) is not dict:
        return []
    ends = dict.fromkeys([*list(value)[:1], *list(value)[-1:]])
    pairs = ((key, other) for key in ends if type(key) in (str, int) for other in others(key))
    return [{**value, other: value[key]} for key, other in pairs if other not in value]


def resized(value: Value, counted: int, size: int) -> list[Value]:
    """Variants with `size` of whatever this value has `counted` of: items, characters or fields."""
    if type(value) not in _SIZED or not 0 <= size < _LONGEST_RESIZED:
        return []
    found = [_of_length(value, size)] if len(value) == counted else []
    rest = counted - len(value)
    may_be_a_term_of_a_sum = bool(value) and 0 < rest < size and size >= _LONG_TOTAL
    may_have_lost_a_header = type(value) is bytes and counted < min(len(value), size)
    if may_be_a_term_of_a_sum or may_have_lost_a_header:
        found.append(_of_length(value, size - rest))
    if type(value) is str:
        if len(bare := re.sub(r"\W", "", value)) == counted != len(value):
            found.append(_of_length(bare, size))
        for mark in dict.fromkeys(re.findall(r"\W", value)):
            if 0 <= (more := value.count(mark) + 1 - counted) <= 1:
                found += _with_fields(value, size + more, mark)
    return found


def _of_length(value: Value, size: int) -> Value:
    """New items differ where that is easy, since a count may be of distinct ones."""
    kind = type(value)
    if kind in (str, bytes):
        return ((value or (b"a" if kind is bytes else "a")) * size)[:size]
    items = list(value) or ["a" if kind is dict else 1]
    for index in range(len(items), size):
        last = items[-1]
        fresh = f"k{index}" if type(last) is str else last + 1 if type(last) is int else last
        items.append(fresh)
    if kind is dict:
        filler = next(iter(value.values()), 1)
        return {key: value.get(key, filler) for key in items[:size]}
    return kind(items[:size])


def _with_fields(text: str, number: int, mark: str = "") -> list[str]:
    """With that many words, lines or other fields."""
    marks = [mark] if mark else dict.fromkeys([*re.findall(r"\W", text)[:1], " "])
    return [e.join((text.split(e) * number)[:number]) for e in marks if 0 < number <= _MOST_FIELDS]


def around(limit: float, value: Value) -> list[Value]:
    """Three variants whose size or length is just under a limit, on it, and just over it."""
    kind, sizes = type(value), [limit - 1, limit, limit + 1]
    if kind in (int, float):
        return [kind(each) for each in sizes]
    if kind in (str, list) and value and 0 < limit <= _LONGEST_AT_A_LIMIT:
        filler = value[:1] * _LONGEST_AT_A_LIMIT if kind is list else "a" * _LONGEST_AT_A_LIMIT
        return [(filler + value)[len(filler) + len(value) - int(each) :] for each in sizes]
    return []
