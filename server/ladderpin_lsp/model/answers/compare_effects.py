"""Compares what two calls did to the world."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Callable

from .. import effects
from .alignment import lined_up
from .atoms import text_in
from .differences import Difference
from .tree import NOTHING, Atom, Effect, Node
from .varying import texts_agree

CompareNodes = Callable[[str, Node, Node], Iterator[Difference]]
Show = Callable[[Node], str]


def differences(
    was: Sequence[Effect], now: Sequence[Effect], nodes: CompareNodes, show: Show
) -> Iterator[Difference]:
    """`nodes` compares the values of two effects."""
    for each in now:
        if each.verb == effects.SHARES and each not in was and isinstance(each.value, Atom):
            shared = f"shared with {text_in(each.value)!s}"
            yield Difference(f"the {each.target}", "separate", shared, is_sharing=True)
    was, now = ([e for e in side if e.verb != effects.SHARES] for side in (was, now))
    before, after = ([e for e in side if e.verb in effects.IN_ORDER] for side in (was, now))
    yield from _in_order(before, after, nodes, show)
    before, after = ([e for e in side if e.verb not in effects.IN_ORDER] for side in (was, now))
    for old in before:
        if new := next((each for each in after if _alike(old, each)), None):
            after.remove(new)
            yield from nodes(_place(old), old.value, new.value)
        else:
            yield _lone(old, show, is_new=False)
    yield from (_lone(each, show, is_new=True) for each in after)


def _in_order(
    was: Sequence[Effect], now: Sequence[Effect], nodes: CompareNodes, show: Show
) -> Iterator[Difference]:
    def agree(old: Effect, new: Effect) -> bool:
        return _alike(old, new) and not any(itertools.islice(nodes("", old.value, new.value), 1))

    for _, old, new in lined_up(was, now, agree):
        if old and new and not _alike(old, new):
            yield Difference(old.target, old.verb, new.target)
        elif old and new and (old.verb == effects.CALLED or NOTHING in (old.value, new.value)):
            if not agree(old, new):
                yield Difference(old.target, _done(old, show), _done(new, show))
        elif old and new:
            yield from nodes(f"{old.target} ", old.value, new.value)
        elif old:
            yield Difference(old.target, _done(old, show), "it is not")
        elif new:
            yield Difference(new.target, f"not {new.verb}", _done(new, show))


def _alike(old: Effect, new: Effect) -> bool:
    return old.verb == new.verb and texts_agree(old.target, new.target)


def _done(effect: Effect, show: Show) -> str:
    return effect.verb if effect.value == NOTHING else f"{effect.verb} with {show(effect.value)}"


def _place(effect: Effect) -> str:
    if effect.verb == effects.PRINTS:
        return effect.target
    if effect.verb == effects.HOLDS:
        return f"the file {effect.target}"
    if effect.verb == effects.CREATED:
        return f"the definition of {effect.target}"
    if effects.KIND_OF.get(effect.verb) == effects.DATABASE:
        return f"{effect.verb} rows of {effect.target}"
    return f"what {effect.target} {effect.verb}"


def _lone(effect: Effect, show: Show, is_new: bool) -> Difference:
    """An effect that only one of the two calls had."""
    if effect.value == NOTHING:
        path, done, undone = effect.target, effect.verb, f"not {effect.verb}"
    else:
        path, done = _place(effect), show(effect.value)
        undone = "not written" if effect.verb == effects.HOLDS else "nothing"
    return Difference(path, undone, done) if is_new else Difference(path, done, undone)
