"""Makes a wait end the same way on any machine, however busy that is.

Where only one thread is left, nothing can end a wait, so it takes no real time. With other threads,
a timeout counts only the time in which this process could run.
"""

from __future__ import annotations

import _thread
import contextlib
import functools
import queue
import threading
from typing import Any, Callable

from ..sandbox.timers import Stalled
from . import patching
from .clock import Clock, is_alone


def install(clock: Clock) -> None:
    """Queues, events, semaphores and futures all wait on a condition, and so on a lock."""
    wait, join, get = threading.Condition.wait, threading.Thread.join, queue.SimpleQueue.get

    def wait_in_the_world(condition: Any, timeout: float | None = None) -> bool:
        if not is_alone():
            return wait(condition, timeout)
        if timeout is None:
            raise Stalled
        clock.sleep(max(timeout, 0))
        return wait(condition, 0)

    def acquiring(real: Any) -> Callable[..., Any]:
        def acquire(lock: Any, blocking: bool = True, timeout: float = -1) -> Any:
            if not (blocking and timeout > 0) or is_alone():
                return real(lock, blocking, timeout)
            return clock.wait_for_threads(functools.partial(real, lock, True), timeout)

        return acquire

    def join_in_the_world(thread: threading.Thread, timeout: float | None = None) -> None:
        def has_ended(seconds: float) -> bool:
            join(thread, seconds)
            return not thread.is_alive()

        if timeout is None:
            join(thread)
        else:
            clock.wait_for_threads(has_ended, timeout)

    def get_in_the_world(items: Any, block: bool = True, timeout: float | None = None) -> Any:
        taken = []

        def has_one(seconds: float) -> bool:
            with contextlib.suppress(queue.Empty):
                taken.append(get(items, True, seconds))
            return bool(taken)

        if not (block and timeout and timeout > 0):
            return get(items, block, timeout)
        return taken[0] if clock.wait_for_threads(has_one, timeout) else get(items, False)

    threading.Condition.wait = wait_in_the_world  # type: ignore[method-assign,assignment]
    threading.Thread.join = join_in_the_world  # type: ignore[method-assign,assignment]
    patching.set_on_a_built_in_type(queue.SimpleQueue, "get", get_in_the_world)
    for kind in (_thread.LockType, type(threading.RLock())):
        patching.set_on_a_built_in_type(kind, "acquire", acquiring(kind.acquire))
