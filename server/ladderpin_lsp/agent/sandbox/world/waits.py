"""Where only one thread is left, nothing can end a wait, so it takes no real time."""

from __future__ import annotations

import threading
from typing import Any

from ..timers import Stalled
from .clock import Clock, is_alone


def install(clock: Clock) -> None:
    """Queues, events, semaphores, barriers and futures all wait on a condition."""
    wait = threading.Condition.wait

    def wait_in_the_world(condition: Any, timeout: float | None = None) -> bool:
        if not is_alone():
            return wait(condition, timeout)
        if timeout is None:
            raise Stalled
        clock.sleep(max(timeout, 0))
        return wait(condition, 0)

    threading.Condition.wait = wait_in_the_world  # type: ignore[method-assign,assignment]
