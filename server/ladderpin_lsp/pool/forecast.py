"""Estimates how much of a long job is done, from its parts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from ..model.text import count

_WEIGHT_OF_A_GUESS = 0.1
"""A guess counts like this share of the part, so that its first few units do not throw it."""


@dataclass
class _Part:
    total: int
    guess: float
    """Of the seconds for one unit."""
    done: int = 0
    seconds: float = 0

    @property
    def seconds_left(self) -> float:
        imagined = max(self.total * _WEIGHT_OF_A_GUESS, 1)
        pace = (self.seconds + self.guess * imagined) / (self.done + imagined)
        return pace * max(self.total - self.done, 0)


class Estimate(NamedTuple):
    share: float
    """Of the whole job. It never falls."""
    words: str


class Forecast:
    """Each method takes the time, in seconds since the job began."""

    def __init__(self) -> None:
        self._parts: dict[str, _Part] = {}
        self._current = ""
        self._last = self._share = 0.0

    def expect(self, name: str, total: int, seconds_each: float) -> None:
        """Adds a part, or corrects its size. `name` is the plural of what it counts."""
        part = self._parts.setdefault(name, _Part(total, seconds_each))
        part.total, part.guess = total, seconds_each

    def advance(self, name: str, units: int, now: float) -> None:
        """Puts the time since the last advance down to these units, unless the part just began."""
        if part := self._parts.get(name):
            part.done += units
            part.seconds += now - self._last if name == self._current else 0
            self._current, self._last = name, now

    def estimate(self, now: float) -> Estimate | None:
        if (current := self._parts.get(self._current)) is None:
            return None
        left = sum(part.seconds_left for part in self._parts.values())
        self._share = max(self._share, now / (now + left) if left else 1)
        done = f"{min(current.done, current.total)} of {current.total} {self._current}"
        return Estimate(self._share, f"{done}, {_about(left)} left" if left else done)


def _about(seconds: float) -> str:
    if seconds < 55:
        return f"about {max(math.ceil(seconds / 5), 1) * 5} s"
    return f"about {count(round(seconds / 60), 'minute')}"
