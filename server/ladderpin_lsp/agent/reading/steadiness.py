"""Tries code that no rung asked for, such as a getter, before an answer comes to rest on it."""

from __future__ import annotations

from types import FrameType
from typing import Any, Callable

from ..objects.inspecting import WhateverItRaises
from ..sandbox.guard import Guard
from ..sandbox.timers import WAITS, Stalled
from ..tracing.ambient_reads import AmbientReads

_SECONDS = 1.0


class _Impatient(AmbientReads):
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
            WAITS.at_most(_SECONDS),
            _Impatient(guard.root) as watcher,
            WhateverItRaises(),
        ):
            work()
    finally:
        blocked = guard.take_blocked()
        guard.put_back_blocked(before)
    return not (watcher.seen or blocked) and acts == acts_in(guard)


def acts_in(guard: Guard) -> int:
    return guard.world.journal.draws + guard.world.journal.writes if guard.world else 0
