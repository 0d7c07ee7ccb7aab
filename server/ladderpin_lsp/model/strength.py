"""How much a function's rungs can show."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..syntax.statements import Statement
from .frozen import frozen

Unreached = Mapping[int, str]
"""The statements that a ladder does not reach: the number of each, and its digest."""
WEAK_BELOW = 0.8


class Rating(NamedTuple):
    """On small edits that had no say in the choice of its rungs."""

    caught: int
    edits: int
    shown: int = 0
    parts: int = 0
    """The variables and branches of its templates."""


@frozen
class Strength:
    rating: Rating | None = None
    unreached: int = 0
    """How many statements no rung reaches."""
    lines: tuple[int, ...] = ()
    """Where those are, if the code is at hand."""
    has_tests: bool = False
    """The rating leaves their rungs out."""

    @property
    def share(self) -> float:
        """Of its edits or of its templates, whichever is less."""
        caught, edits, shown, parts = self.rating or Rating(0, 0)
        return min(caught / edits if edits else 1.0, shown / parts if parts else 1.0)

    @property
    def is_weak(self) -> bool:
        return self.share < WEAK_BELOW or self.unreached > 0

    @property
    def rank(self) -> tuple[bool, float, int]:
        """Sorts the weakest first."""
        return not self.is_weak, self.share, -self.unreached


def not_on_lines(statements: Sequence[Statement], lines: Collection[int]) -> Unreached | None:
    """None if these lines are not of that function at all."""
    unreached = {
        number: each.digest
        for number, each in enumerate(statements)
        if not any(line in lines for line in range(each.first, each.last + 1))
    }
    return None if statements and len(unreached) == len(statements) else unreached


def not_in_runs(statements: Sequence[Statement], started: Collection[int]) -> Unreached:
    """Under a test, only the first statement of each run tells that it was reached."""
    unreached, is_reached = {}, False
    for number, each in enumerate(statements):
        is_reached = number in started if each.starts_a_run else is_reached
        if not is_reached:
            unreached[number] = each.digest
    return unreached


def by_none(ladders: Sequence[Unreached | None]) -> Unreached | None:
    """What none of them reaches. None if that is not known of each."""
    known = [each for each in ladders if each is not None]
    if not known or len(known) < len(ladders):
        return None
    return {n: e for n, e in known[0].items() if all(other.get(n) == e for other in known)}
