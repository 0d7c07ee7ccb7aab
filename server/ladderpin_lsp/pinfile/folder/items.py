"""Finds the lists in a call or an answer: its statements, arguments, fields and entries."""

from __future__ import annotations

import re
from typing import Union

_STRING = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_TOKEN = re.compile(rf"{_STRING}|[,;] |[][(){{}}]")
_KEY = re.compile(rf"(?:{_STRING}): |[\w.]+(?:\(\))?=|[^'\"(]*? is now ")
_DEEPEST = 40


class Items:
    """What stands between two brackets, or a whole text."""

    __slots__ = ("items", "separators", "text")

    def __init__(self, items: list[Item], separators: list[str]) -> None:
        self.items = items
        self.separators = separators
        self.text = joined([text_of(item) for item in items], separators)


Item = list[Union[str, Items]]
"""Pieces of plain text, with a list after each that ends in an opening bracket."""


def text_of(item: Item) -> str:
    return "".join([piece if isinstance(piece, str) else piece.text for piece in item])


def joined(texts: list[str], separators: list[str]) -> str:
    return "".join([text + after for text, after in zip(texts, [*separators, ""])])


def key_of(item: str) -> str:
    """Gives what names a field, an entry or a change. Any other item is its own key."""
    found = _KEY.match(item)
    return found[0] if found else item


def parse(text: str) -> Items:
    """A text whose brackets do not pair up is one item."""
    outer: list[tuple[list[Item], list[str]]] = []
    items: list[Item] = [[]]
    separators: list[str] = []
    start = 0
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if mark in (", ", "; "):
            items[-1].append(text[start : token.start()])
            items.append([])
            separators.append(mark)
            start = token.end()
        elif mark in "([{":
            items[-1].append(text[start : token.end()])
            outer.append((items, separators))
            items, separators, start = [[]], [], token.end()
        elif mark in ")]}" and outer:
            items[-1].append(text[start : token.start()])
            inside = Items(items, separators)
            (items, separators), start = outer.pop(), token.start()
            items[-1].append(inside)
        if len(outer) > _DEEPEST:
            break
    items[-1].append(text[start:])
    return Items([[text]], []) if outer else Items(items, separators)
