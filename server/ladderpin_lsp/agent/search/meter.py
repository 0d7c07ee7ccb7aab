"""Counts the work of a search, so that it ends at the same call on every machine.

Work is estimated from what a call did, and never from a clock. A unit is about a microsecond.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator

from ...model.calls import Script
from ..calling.execute import CallResult
from ..tracing.branches import Tracer
from .ledger import Ledger

A_SECOND = 1_000_000
A_KNOWN_CALL = 80
"""For making up a call that was tried before, and is not run again."""
_A_CALL, _A_VALUE_READ, _A_PART_OF_A_SCENE, _A_STEP_OF_A_RUN = 400, 6, 500, 60
_A_STEP, _A_CALL_ELSEWHERE = 1, 4
_A_SLOW_HASH, _AN_INTERRUPTED_CALL = 30_000, 300_000
_FEWEST_CALLS_ELSEWHERE, _MOST_CALLS_ELSEWHERE = 64, 1 << 15
_LEAST_TO_PREPARE = 100_000


class OutOfWork(Exception):
    """The work that was allowed has been done."""


def work_of_tracing(tracer: Tracer) -> int:
    """Estimates the work of the code that this tracer last followed.

    Calls into other files count in powers of two, since a library's caches move their number.
    """
    calls = min(tracer.calls_elsewhere - tracer.calls_to_set_up, _MOST_CALLS_ELSEWHERE)
    rounded = 1 << calls.bit_length() - 1 if calls >= _FEWEST_CALLS_ELSEWHERE else 0
    return tracer.steps * _A_STEP + rounded * _A_CALL_ELSEWHERE


def work_of_a_call(script: Script, done: CallResult, of_its_code: int, was_late: bool) -> int:
    """Adds the work of setting a call up and of reading its answer to that of its code."""
    work = _A_CALL + len(script.world) * _A_PART_OF_A_SCENE + len(script.steps) * _A_STEP_OF_A_RUN
    work += done.values_read * _A_VALUE_READ
    work = (work + of_its_code) * done.attempts + done.journal.slow_hashes * _A_SLOW_HASH
    return work + (_AN_INTERRUPTED_CALL if was_late else 0)


class Meter:
    """Is shared by all the calls of one process. By default it sets no limit."""

    def __init__(self, to_prepare: float = math.inf) -> None:
        """`to_prepare` is the work for all that comes before the search proper."""
        self.left = math.inf
        self.ledger = Ledger()
        self._to_prepare = to_prepare

    def charge(self, work: int) -> None:
        self.left -= work

    def check(self) -> None:
        """Raises OutOfWork if no further call may start."""
        if self.left <= 0:
            raise OutOfWork

    @contextlib.contextmanager
    def allowing(self, work: float) -> Iterator[None]:
        """Ends the block once it has done this much. An enclosing block is not charged for it."""
        outer, self.left = self.left, work
        try:
            with contextlib.suppress(OutOfWork):
                yield
        finally:
            self.left = outer

    @contextlib.contextmanager
    def preparing(self) -> Iterator[None]:
        """Allows half of what is left for building objects, hearing callers and finding ways in."""
        if self._to_prepare == math.inf:
            yield
            return
        share = max(self._to_prepare / 2, _LEAST_TO_PREPARE)
        self._to_prepare -= share
        with self.allowing(share):
            try:
                yield
            finally:
                self._to_prepare += self.left
