"""Whether a caller gets lists, dicts and sets of its own, or ones that something else holds too."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Callable, NamedTuple

from ...model.answers.tree import Atom, Effect, Node
from ...model.calls import ATOMS
from ...model.effects import ARGUMENT_PARTS, ARGUMENTS, RESULT_PARTS, RESULTS, SHARES
from ..objects.inspecting import WhateverItRaises, type_of
from ..sandbox.guard import Guard
from ..sandbox.timers import WAITS, Stalled

MembersOf = Callable[[Any], list[Any]]
"""Gives those that the pin reads of an object, so that a new one is no change."""
_MUTABLE = (list, dict, set, bytearray, collections.deque)
_LEVELS, _MOST_PARTS = 4, 200
_MOST_POKED = 8
_SECONDS_FOR_A_SECOND_CALL = 1.0
_FILLER = 0x7F
"""It is put in a container for a moment, and fits in any."""
_NEXT_CALL = "the result of the next call"


class Sharing(NamedTuple):
    aspect: str
    effect: Effect | None
    """None if there was something to share, and it was not shared."""


def _shared(target: str, other: str) -> Effect:
    return Effect(target, SHARES, Atom(repr(other)))


def _inside(value: Any, members_of: MembersOf) -> list[Any]:
    kind = type_of(value)
    if issubclass(kind, dict):
        return list(dict.values(value))
    if kind in (list, tuple, collections.deque):
        return list(value)
    return [] if kind in ATOMS else members_of(value)


def _containers(value: Any, members_of: MembersOf) -> tuple[list[Any], list[Any]]:
    """The value itself if it is a mutable container, and those inside it."""
    parts, level = [], [value]
    for _ in range(_LEVELS):
        level = [each for outer in level for each in _inside(outer, members_of)][:_MOST_PARTS]
        parts += [each for each in level if issubclass(type(each), _MUTABLE)]
    return [value] if issubclass(type(value), _MUTABLE) else [], parts


@contextlib.contextmanager
def _poked(container: Any) -> Iterator[None]:
    """Adds an item for a moment. Reading its holder meanwhile may empty it, or add more."""
    key = object()
    if type(container) is dict:
        container[key] = _FILLER
    elif type(container) is set:
        container.add(key)
    else:
        container.append(_FILLER)
    try:
        yield
    finally:
        if type(container) is dict:
            container.pop(key, None)
        elif type(container) is set:
            container.discard(key)
        else:
            # Putting all its items back would give other answers than pins hold.
            del container[-1:]


def with_arguments(
    aspects: Sequence[str],
    arguments: Mapping[str, Any],
    holders: Mapping[str, Any],
    members_of: MembersOf,
    read: Callable[[Any], Node],
) -> Iterator[Sharing]:
    """A holder shares an argument if it reads otherwise once the caller has added to that."""
    holders = {name: each for name, each in holders.items() if type_of(each) not in ATOMS}
    before: dict[str, Node] = {}
    for label, argument in arguments.items() if holders else ():
        whole, parts = _containers(argument, members_of)
        for aspect, containers in ((ARGUMENTS, whole), (ARGUMENT_PARTS, parts)):
            plain = [e for e in containers if type_of(e) in (list, dict, set) and aspect in aspects]
            for container in plain[:_MOST_POKED]:
                before = before or {name: read(each) for name, each in holders.items()}
                with _poked(container):
                    moved = [name for name, each in holders.items() if read(each) != before[name]]
                # What moves by being read is no evidence.
                shared = [name for name in moved if read(holders[name]) == before[name]]
                other = label if aspect == ARGUMENTS else f"a part of {label}"
                yield Sharing(aspect, _shared(shared[0], other) if shared else None)


def with_the_next_call(
    aspects: Sequence[str],
    result: Any,
    call_again: Callable[[], Any],
    members_of: MembersOf,
    guard: Guard,
) -> Iterator[Sharing]:
    whole, parts = _containers(result, members_of)
    asked = [e for e in ((RESULTS, whole), (RESULT_PARTS, parts)) if e[1] and e[0] in aspects]
    if not asked:
        return
    second: list[Any] = []
    with (
        contextlib.suppress(Stalled),
        WhateverItRaises(),
        guard.forgiving(),
        WAITS.at_most(_SECONDS_FOR_A_SECOND_CALL),
    ):
        second.append(call_again())
    if not second:
        return
    theirs = {id(each) for group in _containers(second[0], members_of) for each in group}
    for aspect, containers in asked:
        other = _NEXT_CALL if aspect == RESULTS else f"a part of {_NEXT_CALL}"
        is_shared = any(id(each) in theirs for each in containers)
        yield Sharing(aspect, _shared("result", other) if is_shared else None)
