"""Sends a request in a fork, so that the test goes on as if it had not been sent."""

from __future__ import annotations

import contextlib
import os
import pickle
import select
import signal
from os import _exit, close, kill, pipe, read, waitpid, write  # Before a test can mock them.
from typing import Callable, NoReturn

from ....model.answers.codes import Answer
from ...integrations.common.clients import Message
from ...sandbox import landlock
from ...sandbox.guard import Guard
from ...sandbox.timers import limit_cpu

_CPU_SECONDS, _SECONDS = 2.0, 6.0
_CHUNK = 1 << 16
_select = select.select
Tell = Callable[[Answer], None]


def answer_in_a_fork(guard: Guard, send: Callable[[Message, Tell], None], sent: Message) -> Answer:
    """`send` calls its second argument with the answer. There is none if the guard stopped it."""
    assert guard.world
    incoming, outgoing = pipe()

    def tell(answer: Answer) -> NoReturn:
        left = pickle.dumps(Answer() if guard.take_blocked() else answer)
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
                send(sent, tell)
            finally:
                _exit(1)
        close(outgoing)
        content = b""
        while _select([incoming], [], [], _SECONDS)[0] and (chunk := read(incoming, _CHUNK)):
            content += chunk
        kill(child, signal.SIGKILL)
        waitpid(child, 0)
    finally:
        close(incoming)
        guard.paused = False
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        answer: Answer = pickle.loads(content)
        return answer
    return Answer()
