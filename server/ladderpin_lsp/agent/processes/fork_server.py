"""A contained process that does slow work once, and then serves each request in a fork."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import time
from collections.abc import Hashable, Mapping
from typing import Any, BinaryIO, Callable

from ...model.protocol import wire
from ...model.protocol.common import ForkEnded, ForkStarted, ToCompile, Tree
from ...model.protocol.run import Ready
from ...model.refusals import Refusal
from ..analysis import bytecode
from ..sandbox import landlock
from ..sandbox.guard import Guard
from . import faults
from .child import send
from .children import Forked, parse
from .reads import is_as_it_was
from .rung_loop import wait_until_loaded

_getpid = os.getpid
_SECONDS_TO_END = 1.0
_ABOUT_THE_FORK = (b"\n", b'["ForkStarted"', b'["ForkEnded"')


def serve(
    guard: Guard,
    incoming: BinaryIO,
    out: BinaryIO,
    tree_of: Callable[[Any], Tree],
    get_ready: Callable[[Any], bool],
    work: Callable[[Any], None],
) -> None:
    """Runs `get_ready` here and `work` in a fork.

    It ends once a file that it has read is edited, or when it cannot get ready for a request.
    """
    guard.paused = True
    send(out, Ready())
    for line in incoming:
        request = wire.decode(line)
        if isinstance(request, ToCompile):
            bytecode.keep(guard.tree.root, request.paths)
            continue
        is_current = is_as_it_was(guard.reads.so_far(), guard.tree, tree_of(request))
        if not (is_current and get_ready(request)):
            return
        gc.freeze()
        if (fork := os.fork()) == 0:
            try:
                landlock.die_with_parent()
                send(out, ForkStarted(_getpid()))
                work(request)
            except Exception as error:
                faults.report(error)
            finally:
                os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
        # A fork that was killed may have left half a line.
        send(out, b"\n" + wire.encode(ForkEnded(status)))


class Served:
    """One fork of a server, which the agent uses as it would a child of its own."""

    def __init__(self, server: Forked) -> None:
        self.server: Forked | None = server
        self.has_started = False
        self.compiled: dict[str, str] = {}
        """The digest of each file that its server has been asked to compile."""
        self.to_compile: tuple[str, ...] = ()
        self._pid = 0
        self._status: int | None = None

    def read(self, seconds: float) -> bytes | None:
        deadline = time.monotonic() + seconds
        while self.server and self._status is None:
            line = self.server.read(deadline - time.monotonic())
            if line == b"":
                self._status, self.server = self.server.end(), None
            elif line is None or not line.startswith(_ABOUT_THE_FORK):
                return line
            elif started := parse(line, ForkStarted):
                self._pid, self.has_started = started.pid, True
            elif ended := parse(line, ForkEnded):
                self._status = ended.status
        return b""

    def note_imports(self, digests: Mapping[str, str]) -> None:
        """Its server will compile these files before the next fork, unless it has them already."""
        self.to_compile = tuple(e for e in digests if self.compiled.get(e) != digests[e])
        self.compiled.update(digests)

    def send(self, message: object) -> None:
        raise NotImplementedError("a fork gets only the request that it was made for")

    def end(self) -> int:
        while self.read(0):
            pass
        if self._status is None and self._pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
            while self.read(_SECONDS_TO_END):
                pass
        if self._status is None and self.server:
            self._status, self.server = self.server.end(), None
        return self._status or 0

    def dismiss(self) -> None:
        """It ends by itself, and the next request to its server waits for that."""


class ForkServers:
    """The few servers that an agent keeps. The one that was used longest ago makes way."""

    def __init__(self, most: int, private: tuple[int, ...]) -> None:
        self._most = most
        self._private = private
        self._last: dict[Hashable, Served] = {}

    def ask(
        self,
        key: Hashable,
        start: Callable[[BinaryIO, BinaryIO], None],
        request: object,
        seconds: float,
    ) -> Served | Refusal:
        """`start` is what a new server runs, if there is none for this key."""
        if last := self._last.pop(key, None):
            last.end()
        if (server := last.server if last else None) is None:
            self.end(but_for=self._most - 1)
            server = Forked(start, self._private)
            if failure := wait_until_loaded(server, time.monotonic() + seconds).failure:
                return failure
        served = self._last[key] = Served(server)
        if last and last.server:
            served.compiled = last.compiled
            server.send(ToCompile(last.to_compile))
        server.send(request)
        return served

    def end(self, but_for: int = 0) -> None:
        while len(self._last) > but_for:
            oldest = self._last.pop(next(iter(self._last)))
            oldest.end()
            if oldest.server:
                oldest.server.end()
