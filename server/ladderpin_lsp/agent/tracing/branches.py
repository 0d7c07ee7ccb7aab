"""Records which branches a call takes, and ends one that takes too many steps."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Collection
from types import CodeType, FrameType
from typing import Any, Callable, NoReturn

from ..sandbox.timers import WAITS, Interrupted

Arc = tuple[int, int]
_TICK = WAITS.tick.__code__
_SET_UP = frozenset({"_find_and_load", "realpath", "_compile"})
"""Functions whose work depends on the machine: on its caches, and on where the project is."""
_MOST_ITEMS = 50_000
_MAY_BE_ENDLESS = (
    *(each for each in vars(itertools).values() if hasattr(each, "__next__")),
    *(map, zip, filter, enumerate),
)


class OutOfSteps(Interrupted):
    """The call was ended by a count, and so at the same point on every machine."""


def with_an_end(value: Any) -> Any:
    """Gives an end to an iterator that is written in C, and leaves any other value as it is.

    In `list(itertools.count())` no line is traced and no timer is heard, so it ends the process.
    """
    if not any(type(value) is kind for kind in _MAY_BE_ENDLESS):
        return value
    first = itertools.islice(value, _MOST_ITEMS)
    return itertools.chain(first, map(_one_too_many, value))


def _one_too_many(_: Any) -> NoReturn:
    raise OutOfSteps


class Tracer:
    """Follows every function in one file. Steps, unlike seconds, are the same on each run."""

    def __init__(self, file: str, own: Collection[CodeType], most_steps: int) -> None:
        self._offsets = {file: 0}
        self._own = {id(code) for code in own}
        self._most_steps = most_steps
        self.is_measuring = False
        """If so, its arcs add up, and it follows all of a rung: building, calling and reading."""
        self.on_call: Callable[[FrameType], None] | None = None
        self.arcs: set[Arc] = set()
        self.other_arcs: set[Arc] = set()
        self.steps = 0
        self.calls_elsewhere = 0
        """Of functions in other files, which take time too."""
        self.calls_to_set_up = 0
        """How many of those were made to import a module, follow a path or compile a pattern."""
        self._is_setting_up = False

    def follow(self, file: str) -> int:
        """Follow another file too. Its lines are recorded with this number added."""
        return self._offsets.setdefault(file, len(self._offsets) << 24)

    def with_limit(self, most_steps: int) -> Tracer:
        return Tracer(next(iter(self._offsets)), (), most_steps)

    def __enter__(self) -> None:
        if not self.is_measuring:
            self.arcs, self.other_arcs, self.steps = set(), set(), 0
        self.calls_elsewhere, self.calls_to_set_up, self._is_setting_up = 0, 0, False
        sys.settrace(self._enter)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)
        if self.steps > self._most_steps:
            raise OutOfSteps

    def _enter(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if (offset := self._offsets.get(code.co_filename)) is None:
            self.calls_elsewhere += code is not _TICK
            return self._follow_a_set_up(frame) if code.co_name in _SET_UP else None
        if self.on_call is not None:
            self.on_call(frame)
        add = (self.arcs if id(code) in self._own else self.other_arcs).add
        last = 0

        def step(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal last
            if event == "line":
                add((last, last := (frame.f_lineno or 0) + offset))
                self.steps += 1
                if self.steps > self._most_steps:
                    raise OutOfSteps
            elif event == "return":
                add((last, 0))
            return step

        return step

    def _follow_a_set_up(self, frame: FrameType) -> Any:
        if self._is_setting_up:
            return None
        self._is_setting_up, frame.f_trace_lines = True, False
        before = self.calls_elsewhere - 1

        def until_it_returns(frame: FrameType, event: str, _: Any) -> Any:
            if event == "return":
                self.calls_to_set_up += self.calls_elsewhere - before
                self._is_setting_up = False
            return until_it_returns

        return until_it_returns


def lines_of(arcs: Collection[Arc]) -> set[int]:
    return {line for _, line in arcs if line}
