"""Child processes that do one job and report in lines: forked where possible, else spawned."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any, BinaryIO, Callable, ClassVar, Protocol, TypeVar

from ...model.protocol import channel, wire
from .. import boot
from ..sandbox.timers import used_its_cpu
from . import faults

T = TypeVar("T")
STARTED = b"ladderpin-worker\n"


class Child(Protocol):
    def read(self, seconds: float) -> bytes | None: ...

    def send(self, message: object) -> None: ...

    def end(self) -> int:
        """Kill it if need be, and give its status as `subprocess` would."""

    def dismiss(self) -> None:
        """As `end`, when its status does not matter."""


class Forked:
    _open: ClassVar[set[int]] = set()
    """Our ends of the pipes of every live child, which its siblings must not hold."""
    _dying: ClassVar[list[int] | None] = None

    def __init__(
        self, work: Callable[[BinaryIO, BinaryIO], None], private: tuple[int, ...]
    ) -> None:
        self._pipe, writer = os.pipe()
        reader, self._requests = os.pipe()
        self._open.update((self._pipe, self._requests))
        self._buffer = bytearray()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                for descriptor in (*self._open, *private):
                    os.close(descriptor)
                self._open.clear()
                Forked._dying = None
                faults.report_to(out := os.fdopen(writer, "wb"))
                work(os.fdopen(reader, "rb"), out)
            except Exception as error:
                faults.report(error)
            finally:
                os._exit(0)
        os.close(writer)
        os.close(reader)

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError), open(self._requests, "wb", closefd=False) as pipe:
            pipe.write(wire.encode(message))

    def read(self, seconds: float) -> bytes | None:
        deadline = time.monotonic() + seconds
        while (end := self._buffer.find(b"\n")) < 0:
            if not select.select([self._pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
                return None
            chunk = os.read(self._pipe, 1 << 16)
            if not chunk or len(self._buffer) > 1 << 22:
                return b""
            self._buffer += chunk
        line = bytes(self._buffer[: end + 1])
        del self._buffer[: end + 1]
        return self.read(deadline - time.monotonic()) if faults.passed_on(line) else line

    def end(self) -> int:
        self._kill()
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])

    def dismiss(self) -> None:
        if Forked._dying is None:
            self.end()
            return
        self._kill()
        Forked._dying = [pid for pid in Forked._dying if not os.waitpid(pid, os.WNOHANG)[0]]
        Forked._dying.append(self._pid)

    def _kill(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        for descriptor in (self._pipe, self._requests):
            self._open.discard(descriptor)
            os.close(descriptor)

    @classmethod
    @contextlib.contextmanager
    def reaped_afterwards(cls) -> Iterator[None]:
        """Tearing a process down takes milliseconds, which a reply need not wait for."""
        cls._dying = []
        try:
            yield
        finally:
            for pid in cls._dying:
                os.waitpid(pid, 0)
            cls._dying = None


class Spawned:
    def __init__(self, job: object, options: dict[str, Any]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-B", boot.__file__, "worker", json.dumps(options)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdin and self._process.stdout
        self._lines = channel.LineReader(self._process.stdout)
        self._requests = self._process.stdin
        self.send(job)

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):
            self._requests.write(wire.encode(message))
            self._requests.flush()

    def read(self, seconds: float) -> bytes | None:
        line = self._lines.read(seconds)
        return self.read(seconds) if faults.passed_on(line) else line

    def end(self) -> int:
        self._process.kill()
        with contextlib.suppress(OSError):
            self._requests.close()
        return self._process.wait()

    def dismiss(self) -> None:
        self.end()


def first_line(child: Child, deadline: float) -> bytes | None:
    """What follows the child's greeting, since an interpreter may print as it starts."""
    line = child.read(deadline - time.monotonic())
    while line and line != STARTED:
        line = child.read(deadline - time.monotonic())
    return child.read(deadline - time.monotonic()) if line else line


def parse(line: bytes | None, kind: type[T]) -> T | None:
    try:
        message = wire.decode(line or b"")
    except wire.WireError:
        return None
    return message if isinstance(message, kind) else None


def cause_of_end(line: bytes | None, status: int, cpu: float) -> str:
    if line is None:
        return "did not finish in time"
    if used_its_cpu(status):
        return f"did not finish in {cpu:g} s"
    if status < 0 and -status in set(signal.Signals) and status != -9:
        return f"crashed the interpreter ({signal.Signals(-status).name})"
    return "ended its process or closed its descriptors"
