"""Fits an answer into a few kB. Small parts stay whole, and large ones become digests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .atoms import in_pieces, text_in
from .digests import digest_of
from .printer import spell
from .tree import PIECES, Atom, Items, Node, Observed, Pair, children_of, with_children

ROOM = 4000
_ALWAYS_KEPT = 48
"""A digest would be little shorter than this."""
_LEAST_TO_LOOK_INSIDE = 160
_ROOM_OF_A_DIGEST = 16
_RUNS = 8


def abridged(observed: Observed, room: int = ROOM) -> Observed:
    values = [
        observed.ending,
        *(e.value for e in observed.changes),
        *(e.value for e in observed.effects),
    ]
    ending, *rest = _sharing(values, room)
    changes = [replace(each, value=rest.pop(0)) for each in observed.changes]
    effects = [replace(each, value=rest.pop(0)) for each in observed.effects]
    return replace(observed, ending=ending, changes=tuple(changes), effects=tuple(effects))


def _sharing(parts: Sequence[Node], room: int) -> list[Node]:
    """Each part gets what it needs, up to an equal share of what the smaller ones leave."""
    sizes = [len(spell(each)) for each in parts]
    share = room
    for number, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - number)
        if size > share:
            break
        room -= size
    return [_fitted(part, size, share) for part, size in zip(parts, sizes)]


def _fitted(node: Node, size: int, room: int) -> Node:
    if size <= max(room, _ALWAYS_KEPT):
        return node
    if isinstance(node, Pair):
        return Pair(*_sharing(children_of(node), room))
    if room < _LEAST_TO_LOOK_INSIDE:
        return digest_of([node])
    if isinstance(node, Atom):
        pieces = in_pieces(text) if (text := text_in(node)) else ()
        if len(pieces) < 2:
            return digest_of([node])
        node = Items(PIECES, pieces)
    if isinstance(node, Items) and len(node.parts) * _ROOM_OF_A_DIGEST > room:
        return Items(node.kind, _ends_and_runs(node.parts, room))
    return with_children(node, _sharing(children_of(node), room))


def _ends_and_runs(parts: Sequence[Node], room: int) -> tuple[Node, ...]:
    """Of very many parts, the first and the last are kept, and a digest stands for each run."""
    kept = max(min(room // (_ALWAYS_KEPT * 4), len(parts) // 4), 1)
    head, middle, tail = parts[:kept], parts[kept:-kept], parts[-kept:]
    length = len(middle) // _RUNS + 1
    runs = [digest_of(middle[start : start + length]) for start in range(0, len(middle), length)]
    return *_sharing(head, room // 3), *runs, *_sharing(tail, room // 3)
