"""Collects the marks that the project's code leaves as it runs. `analysis/marks.py` adds them."""

from __future__ import annotations

import builtins
import itertools
from collections.abc import Iterable

from ...model.protocol.run import Ran

MARK = "__ladderpin_mark__"
"""The built-in name that takes a ref and a number."""
UNMARKED = "", 0
"""The mark of a module whose functions have none."""


def by_ref(marks: Iterable[tuple[str, int]]) -> dict[str, tuple[int, ...]]:
    groups = itertools.groupby(sorted(marks), key=lambda mark: mark[0])
    return {ref: tuple(number for _, number in group) for ref, group in groups}


class MarkLog:
    def __init__(self) -> None:
        self.marks: set[tuple[str, int]] = set()
        self.has_gaps = False
        """Whether a function can move an answer without a mark, as when its source is read."""
        vars(builtins)[MARK] = self.marks.add

    def take(self) -> Ran:
        """Gives what ran since the last time. A gap stays, since it may have left state behind."""
        self.has_gaps |= UNMARKED in self.marks
        refs = {ref for ref, _ in self.marks.copy() if ref}
        self.marks.clear()
        return Ran(tuple(sorted(refs)), self.has_gaps)
