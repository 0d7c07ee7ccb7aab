"""Compares an answer with the pinned one, which is the question: what that lacks is no change."""

from __future__ import annotations

import builtins
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Callable

from ..frozen import frozen
from . import compare_effects, digests, varying
from .alignment import by_position, length_of, lined_up
from .atoms import atom, float_in, in_pieces, lines_of, text_in
from .differences import ABSENT, Difference, path_to_field, path_to_line
from .printer import place_of, spell, spell_answer, spell_ending
from .tree import (
    ASYNC_ENTER,
    AWAIT,
    COMPUTED,
    DICT,
    ENTER,
    LIST,
    PIECES,
    RESPONSE,
    SET,
    VARIES,
    Atom,
    Digest,
    Field,
    Function,
    Items,
    Node,
    Object,
    Observed,
    Opaque,
    Pair,
    Raised,
)

TOLERANCE = 1e-12
MOST_DIFFERENCES = 50
_VARIES = Opaque(VARIES)
_BLANK_VALUES = (Atom("None"), Atom("''"))
_SHORT = 40
"""Values up to this long read better whole than by their parts."""
_MANNERS = {
    "": "a plain call",
    AWAIT: "to be awaited",
    ENTER: "a context manager",
    ASYNC_ENTER: "an async context manager",
}


@frozen
class Comparison:
    differences: tuple[Difference, ...] = ()
    rounded: bool = False
    """Whether some floats agree only within the tolerance."""
    unseen: str = ""
    """The type of a value that was read when it was pinned, and cannot be read now."""


def compare(
    pinned: Observed, current: Observed, tolerance: float, show: Callable[[Node], str] = spell
) -> Comparison:
    comparer = _Comparer(tolerance, show)
    found = list(itertools.islice(comparer.answers(pinned, current), MOST_DIFFERENCES))
    found.sort(key=lambda each: (each.hidden, each.path.count(".") + each.path.count("[")))
    return Comparison(tuple(found), comparer.rounded, comparer.unseen)


def differ(pinned: Observed, current: Observed, tolerance: float) -> bool:
    return any(True for _ in _Comparer(tolerance, spell).answers(pinned, current))


class _Comparer:
    def __init__(self, tolerance: float, show: Callable[[Node], str]) -> None:
        self._tolerance = tolerance
        self._show = show
        self.rounded = False
        self.unseen = ""

    def answers(self, was: Observed, now: Observed) -> Iterator[Difference]:
        if was.reached != now.reached:
            yield Difference("", _ending(was), _ending(now), isinstance(was.ending, Raised))
            return
        if was.manner != now.manner:
            yield Difference("", _MANNERS[was.manner], _MANNERS[now.manner])
        if _status_of(was.ending) != _status_of(now.ending):
            # What else differs between a success and an error page says nothing more.
            old, new = spell_ending(was.ending), spell_ending(now.ending)
            yield Difference("", old, new, raised=isinstance(was.ending, Raised))
        else:
            yield from self._nodes("", was.ending, now.ending)
        before, after = ({place_of(c): c.value for c in each.changes} for each in (was, now))
        yield from self._changes(before, after)
        yield from compare_effects.differences(was.effects, now.effects, self._nodes, self._show)

    def _changes(self, was: Mapping[str, Node], now: Mapping[str, Node]) -> Iterator[Difference]:
        for path in {**was, **now}:
            if path not in now:
                yield Difference(path, f"set to {self._show(was[path])}", "left unchanged")
            elif path not in was:
                yield Difference(path, "left unchanged", f"set to {self._show(now[path])}")
            else:
                yield from self._nodes(path, was[path], now[path])

    def _whole(self, path: str, was: Node | None, now: Node | None) -> Difference:
        old, new = (ABSENT if each is None else self._show(each) for each in (was, now))
        return Difference(path, old, new, raised=isinstance(was, Raised))

    def _agree(self, was: Node, now: Node) -> bool:
        return next(self._nodes("", was, now), None) is None

    def _nodes(self, path: str, was: Node, now: Node) -> Iterator[Difference]:
        if was == now or (was == _VARIES and now not in _BLANK_VALUES):
            return
        if isinstance(was, Digest) or isinstance(now, Digest):
            yield from self._digested(path, [was], [now])
        elif isinstance(was, Opaque) and _type_of(now) == was.type:
            pass
        elif isinstance(now, Opaque) and now.type in (_type_of(was), COMPUTED):
            self.unseen = now.type
        elif (old := _pieces(was, now)) and (new := _pieces(now, was)):
            yield from self._pieces(path, old, new)
        elif isinstance(was, Items) and isinstance(now, Items) and was.kind == now.kind:
            yield from self._items(path, was, now)
        elif isinstance(was, Pair) and isinstance(now, Pair) and self._agree(was.key, now.key):
            yield from self._nodes(path, was.value, now.value)
        elif isinstance(was, Object) and isinstance(now, Object) and was.type == now.type:
            yield from self._objects(path, was, now)
        elif (
            isinstance(was, Raised)
            and isinstance(now, Raised)
            and _caught_by(was) <= _caught_by(now)
        ):
            yield from self._fields(path, was.type, was.fields, now.fields)
        elif isinstance(was, Function) and isinstance(now, Function):
            yield from self._calls(path, was, now)
        else:
            yield from self._atoms(path, was, now)

    def _atoms(self, path: str, was: Node, now: Node) -> Iterator[Difference]:
        one, other = float_in(was), float_in(now)
        if one is not None and other is not None and self._tolerance:
            if math.isclose(one, other, rel_tol=self._tolerance):
                self.rounded = True
                return
        old, new = text_in(was), varying.BLANK if now == _VARIES else text_in(now)
        if old is not None and type(old) is type(new) and old == new:
            # Each version of Python escapes other characters.
            return
        if not (isinstance(old, str) and isinstance(new, str)):
            yield self._whole(path, was, now)
        elif _reads_by_lines(old, new):
            yield from self._lines(path, lines_of(old), lines_of(new))
        elif not varying.texts_agree(old, new):
            yield self._whole(path, was, now)

    def _lines(self, path: str, was: list[str], now: list[str]) -> Iterator[Difference]:
        for index, old, new in lined_up(was, now, varying.texts_agree):
            if old is not None and new is not None and varying.texts_agree(old, new):
                continue
            bare = [None if each is None else each.removesuffix("\n") for each in (old, new)]
            texts = (old, new) if bare[0] == bare[1] else bare
            atoms = (None if each is None else atom(each) for each in texts)
            yield self._whole(path_to_line(path, index + 1), *atoms)

    def _pieces(self, path: str, was: Sequence[Node], now: Sequence[Node]) -> Iterator[Difference]:
        line = 1
        for _, old, new in by_position(was, now):
            ends = sum(isinstance(e, str) and e.endswith("\n") for e in map(text_in, new))
            place = path_to_line(path, line) + (f" to {line + ends - 1}" if ends > 1 else "")
            one, other = (text_in(each[0]) if len(each) == 1 else None for each in (old, new))
            if isinstance(one, str) and isinstance(other, str):
                found = [replace(each, path=place) for each in self._lines("", [one], [other])]
            else:
                found = list(self._run(place, old, new))
            yield from found
            if found and length_of(was) != length_of(now):
                return
            line += ends

    def _items(self, path: str, was: Items, now: Items) -> Iterator[Difference]:
        old, new = was.parts, now.parts
        lengths = length_of(old), length_of(new)
        has_runs = lengths != (len(old), len(new))
        if lengths[0] != lengths[1] and max(len(spell(was)), len(spell(now))) <= _SHORT:
            yield self._whole(path, was, now)
        elif has_runs or (lengths[0] == lengths[1] and self._same_places(was, now)):
            found = (
                each
                for index, one, other in by_position(old, new)
                for each in self._run(path + self._step(was.kind, index, one), one, other)
            )
            if lengths[0] != lengths[1]:
                yield Difference(f"{path} length".lstrip(), str(lengths[0]), str(lengths[1]))
            # After a part that was added or removed, all the others are out of step.
            yield from found if lengths[0] == lengths[1] else itertools.islice(found, 1)
        elif was.kind in (DICT, SET):
            yield from self._by_key(path, was, now)
        else:
            for index, before, after in lined_up(old, new, self._agree):
                if before is None or after is None:
                    yield self._whole(f"{path}[{index}]", before, after)
                else:
                    yield from self._nodes(f"{path}[{index}]", before, after)

    def _same_places(self, was: Items, now: Items) -> bool:
        if was.kind not in (DICT, SET):
            return True
        return all(self._agree(_key(one), _key(other)) for one, other in zip(was.parts, now.parts))

    def _step(self, kind: str, index: int, run: Sequence[Node]) -> str:
        if run and isinstance(run[0], Pair):
            return f"[{self._show(run[0].key)}]"
        last = index + max(length_of(run), 1)
        if kind in (DICT, SET):
            return f"<items {index + 1} to {last}>"
        return f"[{index}]" if last == index + 1 else f"[{index}:{last}]"

    def _run(self, path: str, was: Sequence[Node], now: Sequence[Node]) -> Iterator[Difference]:
        if not was or not now:
            yield self._whole(path, next(iter(was), None), next(iter(now), None))
        elif len(was) == len(now) == 1:
            yield from self._nodes(path, was[0], now[0])
        else:
            yield from self._digested(path, was, now)

    def _digested(
        self, path: str, was: Sequence[Node], now: Sequence[Node]
    ) -> Iterator[Difference]:
        one, other = _as_digest(was), _as_digest(now)
        if one == other:
            return
        if digests.within_rounding(one, other, self._tolerance):
            self.rounded = True
        else:
            shown = ", ".join(map(self._show, now[:_SHORT]))
            yield Difference(path, "pinned only as a digest", shown, hidden=True)

    def _by_key(self, path: str, was: Items, now: Items) -> Iterator[Difference]:
        old, new = ({self._show(_key(p)): p for p in each.parts} for each in (was, now))
        if old.keys() == new.keys():
            # They are in another order, or several keys read alike.
            keys = (Items(LIST, tuple(map(_key, each.parts))) for each in (was, now))
            yield self._whole(f"{path} order".lstrip(), *keys)
            return
        for key in {**old, **new}:
            one, other = old.get(key), new.get(key)
            if one is not None and other is not None:
                yield from self._nodes(f"{path}[{key}]", one, other)
            elif was.kind == SET:
                states = ("present", ABSENT) if other is None else (ABSENT, "present")
                yield Difference(f"{path} item {key}".lstrip(), *states)
            else:
                yield self._whole(f"{path}[{key}]", _value(one), _value(other))

    def _objects(self, path: str, was: Object, now: Object) -> Iterator[Difference]:
        yield from self._fields(path, was.type, was.fields, now.fields)
        if was.content is None:
            return
        if now.content is None:
            yield self._whole(path, was, now)
        elif isinstance(was.content, Atom) and len(was.content.text) <= _SHORT:
            if not self._agree(was.content, now.content):
                yield self._whole(path, was, now)
        else:
            yield from self._nodes(path, was.content, now.content)

    def _fields(
        self, path: str, owner: str, was: Sequence[Field], now: Sequence[Field]
    ) -> Iterator[Difference]:
        current = {each.name: each.value for each in now}
        for field in was:
            place = path_to_field(path, owner, field.name)
            if field.name in current:
                yield from self._nodes(place, field.value, current[field.name])
            else:
                yield self._whole(place, field.value, None)

    def _calls(self, path: str, was: Function, now: Function) -> Iterator[Difference]:
        left, times = list(now.calls), Counter[str]()
        for call in was.calls:
            times[call.name] += 1
            place = (path or "result") + call.name
            if times[call.name] > 1:
                place += f" at call {times[call.name]}"
            again = next((each for each in left if each.name == call.name), None)
            if again is None:
                yield replace(self._whole(place, call.value, None), now="fails on that input")
            else:
                left.remove(again)
                yield from self._nodes(place, call.value, again.value)


def _as_digest(parts: Sequence[Node]) -> Digest:
    if len(parts) == 1 and isinstance(parts[0], Digest):
        return parts[0]
    return digests.digest_of(parts)


def _pieces(node: Node, other: Node) -> Sequence[Node]:
    """A text in pieces, if it or the other one was abridged."""
    if isinstance(node, Items):
        return node.parts if node.kind == PIECES else ()
    text = text_in(node) if isinstance(other, Items) and other.kind == PIECES else None
    return in_pieces(text) if text else ()


def _reads_by_lines(*texts: str) -> bool:
    several = ["\n" in each.strip("\n") for each in texts]
    return all(several) or (any(several) and max(map(len, texts)) > _SHORT)


def _key(part: Node) -> Node:
    return part.key if isinstance(part, Pair) else part


def _value(part: Node | None) -> Node | None:
    return part.value if isinstance(part, Pair) else part


def _type_of(node: Node) -> str:
    if isinstance(node, Function):
        return "function"
    return node.type if isinstance(node, (Object, Opaque)) else ""


def _status_of(node: Node) -> Node | None:
    if isinstance(node, Object) and node.type == RESPONSE:
        return next((each.value for each in node.fields if each.name == "status"), None)
    return None


def _ending(observed: Observed) -> str:
    return spell_answer(Observed(observed.ending, reached=observed.reached))


def _caught_by(raised: Raised) -> set[str]:
    """The name of every class that an `except` could catch it by."""
    names = {raised.type, *raised.bases}
    known = (getattr(builtins, name, None) for name in names)
    built_in = [each for each in known if isinstance(each, type)] or [Exception]
    return names | {base.__name__ for each in built_in for base in each.__mro__}
