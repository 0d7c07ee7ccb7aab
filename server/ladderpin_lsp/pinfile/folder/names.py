"""Reads the names that a block gives to what its rungs repeat.

`$name` stands for its text. `$name but size=3` stands for its items, with `size` replaced.
"""

from __future__ import annotations

import re

from ..shapes import ShapeError
from . import items
from .items import Item, Items

NAME = r"\$[A-Za-z_][A-Za-z0-9_]*"
BUT = " but "
NAMES = re.compile(NAME)
_WITH_OTHERS = re.compile(f"({NAME}){BUT}")
_LONGEST_TEXT = 1 << 22


class Names:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._lists: dict[str, tuple[dict[str, str], list[str]]] = {}

    def define(self, name: str, text: str) -> None:
        if name in self._texts:
            raise ShapeError(f"{name} is defined twice")
        self._texts[name] = self.expanded(text)

    def expanded(self, text: str) -> str:
        """A `$word` that is not defined is part of the text."""
        if not self._texts or "$" not in text:
            return text
        if sum(len(self._texts.get(name, "")) for name in NAMES.findall(text)) > _LONGEST_TEXT:
            raise ShapeError("its names stand for too long a text")
        return self._list(items.parse(text)) if BUT in text else self._plain(text)

    def _items_of(self, name: str) -> tuple[dict[str, str], list[str]]:
        if name not in self._lists:
            found = items.parse(self._texts[name])
            texts = map(items.text_of, found.items)
            self._lists[name] = {items.key_of(text): text for text in texts}, found.separators
        return self._lists[name]

    def _plain(self, text: str) -> str:
        return NAMES.sub(lambda found: self._texts.get(found[0], found[0]), text)

    def _item(self, item: Item) -> str:
        return "".join([self._plain(it) if isinstance(it, str) else self._list(it) for it in item])

    def _list(self, found: Items) -> str:
        if BUT not in found.text:
            return self._plain(found.text)
        start = _WITH_OTHERS.match(found.text)
        if not start or start[1] not in self._texts:
            return items.joined([self._item(item) for item in found.items], found.separators)
        (first, *more), *others = found.items
        usual, separators = self._items_of(start[1])
        texts = map(self._item, [[str(first)[start.end() :], *more], *others])
        merged = {**usual, **{items.key_of(text): text for text in texts}}
        if len(merged) != len(usual):
            raise ShapeError(f"{start[1]} lacks something that follows its `but`")
        return items.joined(list(merged.values()), separators)
