"""Pairs up the parts of two sequences, so that each pair can be compared."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Callable, TypeVar

from .tree import Digest, Node

T = TypeVar("T")


def lined_up(
    was: Sequence[T], now: Sequence[T], agree: Callable[[T, T], bool]
) -> Iterator[tuple[int, T | None, T | None]]:
    """The parts that differ, each with its index. One insertion does not shift all that follow."""
    shorter, start, end = min(len(was), len(now)), 0, 0
    while start < shorter and agree(was[start], now[start]):
        start += 1
    while end < shorter - start and agree(was[-1 - end], now[-1 - end]):
        end += 1
    middles = was[start : len(was) - end], now[start : len(now) - end]
    for index, (one, other) in enumerate(itertools.zip_longest(*middles), start):
        if one != other:
            yield index, one, other


def by_position(
    was: Sequence[Node], now: Sequence[Node]
) -> Iterator[tuple[int, Sequence[Node], Sequence[Node]]]:
    """Each pinned part with its index, and the current parts that stand in its place."""
    index = taken = 0
    for part in was:
        width = length_of([part])
        alike = length_of(now[taken : taken + 1]) == width
        run = now[taken : taken + (1 if alike else width)]
        yield index, [part], run
        index, taken = index + width, taken + len(run)
    if taken < len(now):
        yield index, [], now[taken:]


def length_of(parts: Sequence[Node]) -> int:
    return sum(each.count if isinstance(each, Digest) else 1 for each in parts)
