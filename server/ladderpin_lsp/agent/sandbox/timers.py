"""Ends code that computes for too long, or that waits. Windows has none of these timers."""

from __future__ import annotations

import contextlib
import math
import signal
import sys
from collections.abc import Iterator
from time import process_time  # Bound before the world holds the clock still.
from types import FrameType
from typing import Any, Callable, Optional

HAS_TIMERS = sys.platform != "win32"
_CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGTRAP", "SIGFPE")
_TICK = 0.05
_IDLE_SHARE = 0.05
"""A tick in which the process used less of a core was spent waiting."""
_WAIT_AFTER_A_STALL = 0.15
_set_timer: Any = getattr(signal, "setitimer", lambda *_: None)
_set_handler = signal.signal
_REAL, _VIRTUAL, _PROF = (getattr(signal, f"ITIMER_{e}", 0) for e in ("REAL", "VIRTUAL", "PROF"))

OnTime = Callable[[Optional[FrameType]], None]


class Interrupted(BaseException):
    """A limit of ours ended the call."""


class Stalled(Interrupted):
    """It waited for something that did not come."""


def take_signals() -> list[int]:
    if sys.platform == "win32":
        return []
    _set_handler(signal.SIGPROF, signal.SIG_DFL)
    _set_handler(signal.SIGALRM, WAITS.tick)
    _set_handler(signal.SIGVTALRM, _on_time)
    return [signal.SIGPROF, signal.SIGALRM, signal.SIGVTALRM]


def install() -> None:
    ours = take_signals()

    def unless_it_is_ours(number: Any, handler: Any) -> Any:
        """The code can set no timer, so its handler would only ever meet ours."""
        return signal.SIG_DFL if number in ours else _set_handler(number, handler)

    signal.signal = unless_it_is_ours  # type: ignore[assignment]


def limit_cpu(seconds: float) -> None:
    """Nothing handles the timer's signal, so code that swallows exceptions still ends."""
    _set_timer(_PROF, seconds)


def used_its_cpu(status: int) -> bool:
    """Whether a process that ended so met that limit."""
    return sys.platform != "win32" and status == -signal.SIGPROF


def has_crashed(status: int) -> bool:
    return -status in (getattr(signal, each, None) for each in _CRASHES)


def _interrupt(_: FrameType | None) -> None:
    raise Interrupted


_when_it_is_time: list[OnTime] = [_interrupt]


def _on_time(_: int, frame: FrameType | None) -> None:
    _when_it_is_time[0](frame)


def after_cpu(seconds: float, action: OnTime = _interrupt) -> None:
    """A gentler limit, which the process survives. Zero ends it."""
    _when_it_is_time[0] = action
    _set_timer(_VIRTUAL, seconds)


class _Waits:
    """Counts ticks and not seconds, so a process that is starved of CPU does not seem to wait."""

    def __init__(self) -> None:
        self.seconds = 0.0
        """That were spent waiting, since the limit was set."""
        self._limit = self._cpu = 0.0
        self._left = self._end_of_cpu = math.inf
        self._has_stalled = False
        self._counts: Callable[[FrameType | None], object] | None = None

    def limit(
        self,
        seconds: float,
        counts: Callable[[FrameType | None], object] | None = None,
        cpu: float = math.inf,
    ) -> None:
        """`counts` says whether a wait at that frame does.

        `cpu` limits work too. Unlike `after_cpu`, it counts the kernel's, as `limit_cpu` does.
        """
        self._counts = counts
        self._limit = min(seconds, _WAIT_AFTER_A_STALL) if self._has_stalled else seconds
        self.seconds, self._cpu = 0, process_time()
        self._end_of_cpu = self._cpu + cpu
        _set_timer(_REAL, _TICK)

    def end(self) -> None:
        self._limit = 0
        _set_timer(_REAL, 0)

    @contextlib.contextmanager
    def at_most(self, seconds: float) -> Iterator[None]:
        """Here, work counts as waiting does."""
        is_within_a_limit, self._left = bool(self._limit), seconds
        if not is_within_a_limit:
            self.limit(math.inf)
        try:
            yield
        finally:
            self._left = math.inf
            if not is_within_a_limit:
                self.end()

    def tick(self, _: int, frame: FrameType | None) -> None:
        """In a call it adds one frame and no more, since it may come in the middle of a trace."""
        if not self._limit:
            return
        before, self._cpu = self._cpu, process_time()
        if self._cpu - before < _TICK * _IDLE_SHARE and (not self._counts or self._counts(frame)):
            self.seconds += _TICK
        self._left -= _TICK
        _set_timer(_REAL, _TICK)
        if self._cpu > self._end_of_cpu:
            # Only once, or the next tick could keep the caller from ending the limit.
            self._end_of_cpu = math.inf
            raise Interrupted
        if self._left < 0:
            raise Stalled
        if self.seconds > self._limit:
            self._has_stalled = True
            raise Stalled


WAITS = _Waits()
