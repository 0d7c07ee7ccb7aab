"""Tries code that no rung asked for, such as a getter, before an answer comes to rest on it."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, Callable

from ..sandbox import guard as sandbox
from ..sandbox.ambient_reads import Watcher
from ..sandbox.guard import Guard

_SECONDS = 1.0


class Stalled(BaseException):
    """It slept, or waited for something."""


class _Impatient(Watcher):
    def _on_event(self, frame: FrameType, event: str, function: Any) -> None:
        in_python = event == "call" and frame.f_code.co_name == "sleep"
        if in_python or (event == "c_call" and function.__name__ == "sleep"):
            raise Stalled
        super()._on_event(frame, event, function)


def is_steady(work: Callable[[], object], guard: Guard) -> bool:
    """False if it draws a random number or the like, or has an effect. Raises Stalled."""
    before, acts = guard.take_blocked(), acts_in(guard)
    try:
        with (
            _time_limit(),
            _Impatient(guard.root) as watcher,
            contextlib.suppress(Exception, SystemExit),
        ):
            work()
    finally:
        blocked = guard.take_blocked()
        guard.put_back_blocked(before)
    return not (watcher.seen or blocked) and acts == acts_in(guard)


def acts_in(guard: Guard) -> int:
    return guard.world.journal.draws + guard.world.journal.writes if guard.world else 0


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return

    def stall(*_: object) -> None:
        raise Stalled

    outer = signal.signal(signal.SIGALRM, stall)
    left = sandbox.alarm_after(_SECONDS)
    try:
        yield
    finally:
        sandbox.alarm_after(left)
        signal.signal(signal.SIGALRM, outer)
