"""Keeps account of the phases of a search. Nothing that the search decides depends on it."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from time import perf_counter  # Bound before the world holds the clock still.

from ...model.phases import PhaseCost


class Ledger:
    def __init__(self) -> None:
        self.current = ""
        self._seconds: dict[str, float] = {}
        self._calls: Counter[str] = Counter()
        self._rungs: Counter[str] = Counter()

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Counts the block as this phase, unless it is part of another."""
        if self.current:
            yield
            return
        self.current, started = name, perf_counter()
        try:
            yield
        finally:
            self._seconds[name] = self._seconds.get(name, 0) + perf_counter() - started
            self.current = ""

    def count_a_call(self) -> None:
        self._calls[self.current] += 1

    def count_rungs(self, phases: Iterable[str]) -> None:
        self._rungs.update(phases)

    def take(self) -> dict[str, PhaseCost]:
        """Gives the costs since the last time."""
        costs = {
            name: PhaseCost(seconds, self._calls.pop(name, 0), self._rungs.pop(name, 0))
            for name, seconds in self._seconds.items()
        }
        self._seconds = {}
        return costs
