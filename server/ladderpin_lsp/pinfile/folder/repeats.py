"""Gives a name to what the rungs of one block repeat, so that each rung shows only what it adds."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..shapes import ShapeError
from . import items
from .items import Item, Items
from .names import BUT, NAMES, Names
from .words import is_plain

_SHORTEST = 32
_LEAST_SAVING = 40
"""Characters. For less, a name is not worth the reader's glance upwards."""
_COST_OF_A_NAME = 12
_FEWEST_FIELDS = 4
_THEN = "; "
_REQUEST = re.compile("[A-Z]+ /")
_TITLE = re.compile(r"(?!(?:None|True|False)\b)\b[A-Z][A-Za-z0-9_]*")
_WORD = re.compile(r"(?!world\b|x\b|None\b)\b[A-Za-z][A-Za-z0-9_]*")

_Keys = tuple[str, ...]


def with_names(texts: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Gives the definitions, each after those that it uses, and the texts with names in them."""
    definitions, short = _named(texts if all(map(is_plain, texts)) else ())
    with contextlib.suppress(ShapeError):
        names = Names()
        for name, text in definitions.items():
            names.define(name, text)
        if list(map(names.expanded, short)) == list(texts):
            return definitions, short
    return {}, list(texts)


def _named(texts: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """All that several calls put into the world first gets one name, so that they stand out."""
    scenes = list(map(_scene_of, texts))
    shared = [scene for scene, times in Counter(scenes).items() if scene and times > 1]
    scenes = [scene if scene in shared else "" for scene in scenes]
    rests = (text[len(scene + _THEN) :] if scene else text for scene, text in zip(scenes, texts))
    namer = _Namer([*shared, *rests])
    short, starts = namer.texts(), {"": ""}
    for scene, spelled in zip(shared, short):
        word = "rows" if scene.startswith("world.row(") else "world"
        name = spelled if NAMES.fullmatch(spelled) else namer.define(spelled, word)
        starts[scene] = name + _THEN
    calls = zip(scenes, short[len(shared) :])
    return namer.definitions, [starts[scene] + call for scene, call in calls]


def _scene_of(text: str) -> str:
    """Gives the statements at its start that put something into the world."""
    statements = items.parse(text).items[:-1] if text.startswith("world.") else []
    texts = map(items.text_of, statements)
    return _THEN.join(itertools.takewhile(lambda it: it.startswith("world."), texts))


def _saves_enough(size: int, times: int) -> bool:
    return (times - 1) * size - (times + 1) * _COST_OF_A_NAME >= _LEAST_SAVING


def _keys_of(found: Items) -> _Keys:
    """Gives none for a list with an unnamed argument, which a name would hide."""
    texts = list(map(items.text_of, found.items))
    keys = tuple(map(items.key_of, texts))
    is_named = _THEN in found.separators or set(keys).isdisjoint(texts)
    return keys if is_named and len(set(keys)) == len(keys) >= _FEWEST_FIELDS else ()


def _key_and_value(item: Item) -> tuple[str, Item]:
    first = str(item[0])
    key = "" if (key := items.key_of(first)) == first else key
    return key, [first[len(key) :], *item[1:]]


def _starts_of(item: Item) -> Iterator[tuple[int, str]]:
    """Gives the item, and then what it starts with, such as `Cart(1)` of `Cart(1).add(2)`."""
    yield len(item), items.text_of(item)
    for number in range(len(item) - 2, 0, -2):
        if number + 2 < len(item) or len(str(item[-1])) > 1:
            yield number + 1, items.text_of(item[: number + 1]) + str(item[number + 1])[:1]


class _Namer:
    def __init__(self, texts: Sequence[str]) -> None:
        self._roots = [items.parse(text) for text in texts]
        self._taken = {name for text in texts for name in NAMES.findall(text)}
        self._names: dict[object, str] = {}
        self._in_the_making: set[object] = set()
        self.definitions: dict[str, str] = {}
        self._times: Counter[str] = Counter()
        self._alike: dict[_Keys, list[Items]] = {}
        for root in self._roots:
            self._count(root)
        self._usual = {keys: found for keys in self._alike if (found := self._usual_items(keys))}

    def texts(self) -> list[str]:
        return [self._list(root, "") for root in self._roots]

    def _count(self, found: Items) -> None:
        """Counts nothing inside a text that was seen before, since that is written only once."""
        if len(found.text) < _SHORTEST:
            return
        if keys := _keys_of(found):
            self._alike.setdefault(keys, []).append(found)
        for _, item in map(_key_and_value, found.items):
            first_new = 0
            for end, text in _starts_of(item):
                self._times[text] += 1
                if self._times[text] > 1:
                    first_new = end
                    break
            for piece in item[first_new:]:
                if isinstance(piece, Items):
                    self._count(piece)

    def _usual_items(self, keys: _Keys) -> Items | None:
        """Gives for each key the item that most of these lists have, if that saves enough."""
        lists = self._alike[keys]
        usual, saving = [], 0
        for column in zip(*(found.items for found in lists)):
            texts = Counter(map(items.text_of, column))
            best = min(texts, key=lambda text: (-texts[text], len(text)))
            usual.append(next(item for item in column if items.text_of(item) == best))
            saving += (texts[best] - 1) * len(best)
        if saving - (len(lists) + 1) * _COST_OF_A_NAME < _LEAST_SAVING:
            return None
        for item in usual:
            value = items.text_of(_key_and_value(item)[1])
            self._times[value] = max(self._times[value] - len(lists) + 1, 1)
        return Items(usual, lists[0].separators)

    def _list(self, found: Items, title: str) -> str:
        keys = _keys_of(found) if self._usual else ()
        if keys not in self._usual or keys in self._in_the_making:
            return items.joined([self._item(item) for item in found.items], found.separators)
        usual = self._usual[keys]
        if keys not in self._names:
            self._in_the_making.add(keys)
            self._define(keys, self._list(usual, title), title or usual.text)
        pairs = zip(found.items, usual.items)
        others = [self._item(own) for own, it in pairs if items.text_of(own) != items.text_of(it)]
        return self._names[keys] + (BUT + usual.separators[0].join(others) if others else "")

    def _item(self, item: Item) -> str:
        key, value = _key_and_value(item)
        return key + self._value(value, key)

    def _value(self, item: Item, key: str = "") -> str:
        """A plain text is named after its key, if it has one."""
        for end, text in _starts_of(item):
            is_long = len(text) >= _SHORTEST and text == text.strip() and not _REQUEST.match(text)
            if is_long and _saves_enough(len(text), self._times[text]):
                if text in self._in_the_making:
                    continue
                closing = text[-1] if end < len(item) else ""
                if text not in self._names:
                    self._in_the_making.add(text)
                    spelled = self._value([*item[:end], closing][: end + len(closing)])
                    self._define(text, spelled, key if key and len(item) == 1 else text)
                return self._names[text] + self._pieces(item[end:])[len(closing) :]
        return self._pieces(item)

    def _pieces(self, item: Item) -> str:
        pairs = zip(item, ("", *item))
        return "".join(
            [it if isinstance(it, str) else self._list(it, _title_in(last)) for it, last in pairs]
        )

    def _define(self, key: object, spelled: str, about: str) -> None:
        word = _TITLE.search(about[:_SHORTEST]) or _WORD.search(about)
        self._names[key] = self.define(spelled, word[0][:24] if word else "it")
        self._in_the_making.remove(key)

    def define(self, spelled: str, word: str) -> str:
        """Gives its name: the word, with a number if that is taken."""
        names = (f"${word}{number if number > 1 else ''}" for number in itertools.count(1))
        self._taken.add(name := next(name for name in names if name not in self._taken))
        self.definitions[name] = spelled
        return name


def _title_in(before: object) -> str:
    """Gives the last word in front of a bracket."""
    return "".join(re.findall(r"(\w+)\W*$", str(before)[-60:]))
