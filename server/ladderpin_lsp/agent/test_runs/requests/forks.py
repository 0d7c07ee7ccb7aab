"""Sends a request in a fork, so that the test goes on as if it had not been sent."""

from __future__ import annotations

import contextlib
import os
import signal
from os import _exit, close, pipe, read, waitpid, write  # Before a test can mock them.
from select import select
from typing import Callable, NoReturn

from ....model.protocol import wire
from ....model.protocol.suite import SentInAFork
from ...sandbox import landlock
from ...sandbox.guard import Guard
from ...sandbox.timers import limit_cpu

_CPU_SECONDS, _SECONDS = 2.0, 6.0
_CHUNK = 1 << 16
Tell = Callable[[SentInAFork], None]


def in_a_fork(guard: Guard, send: Callable[[Tell], None]) -> SentInAFork:
    """`send` ends the fork by calling its argument. There is no answer if the guard stopped it."""
    assert guard.world
    incoming, outgoing = pipe()

    def tell(result: SentInAFork) -> NoReturn:
        left = b"" if guard.take_blocked() else wire.encode(result)
        while left:
            left = left[write(outgoing, left) :]
        _exit(0)

    guard.paused = True
    try:
        if (child := os.fork()) == 0:
            try:
                landlock.die_with_parent()
                guard.paused = False
                guard.world.files.mark()
                limit_cpu(_CPU_SECONDS)
                send(tell)
            finally:
                _exit(1)
        close(outgoing)
        line = b""
        while select([incoming], [], [], _SECONDS)[0] and (chunk := read(incoming, _CHUNK)):
            line += chunk
        os.kill(child, signal.SIGKILL)
        waitpid(child, 0)
    finally:
        close(incoming)
        guard.paused = False
    with contextlib.suppress(wire.WireError):
        if isinstance(result := wire.decode(line), SentInAFork):
            return result
    return SentInAFork()
