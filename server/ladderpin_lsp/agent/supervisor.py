"""Runs a ladder in child processes, so that a hang or a crash costs one rung."""

from __future__ import annotations

import json
import os
import random
import select
import signal
import subprocess
import sys
import time
from dataclasses import replace
from typing import Any, Protocol

from ..model import wire
from ..model.messages import NOT_RUN, Answer, Run, RunRequest
from . import boot, channel, shared_ladder, worker

# A rung gets three times as long at a check as when it was pinned, so a slow one cannot flicker.
CPU_WHEN_PINNING = 1.0
CPU_WHEN_CHECKING = 3.0
WALL = 8.0
# After one lost rung the function cannot be `held`. The rest only get a quick try for `changed`.
CPU_AFTER_A_LOSS = 0.05
WALL_AFTER_A_LOSS = 1.0
MOST_STALLS = 3


class _Child(Protocol):
    def read(self, seconds: float) -> bytes | None: ...

    def end(self) -> int:
        """Kill it if need be, and give its status as `subprocess` would."""


class _Forked:
    def __init__(self, job: worker.Job, landlock: bool, private: tuple[int, ...]) -> None:
        self._pipe, writer = os.pipe()
        self._buffer = bytearray()
        self._pid = os.fork()
        if self._pid == 0:
            try:
                for descriptor in (self._pipe, *private):
                    os.close(descriptor)
                worker.work(job, os.fdopen(writer, "wb"), landlock)
            finally:
                os._exit(0)
        os.close(writer)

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
        return line

    def end(self) -> int:
        os.kill(self._pid, signal.SIGKILL)
        os.close(self._pipe)
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])


class _Spawned:
    def __init__(self, job: worker.Job, options: dict[str, Any]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-B", boot.__file__, "worker", json.dumps(options)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdin and self._process.stdout
        self._lines = channel.LineReader(self._process.stdout)
        with self._process.stdin as requests:
            requests.write(job.encode())

    def read(self, seconds: float) -> bytes | None:
        return self._lines.read(seconds)

    def end(self) -> int:
        self._process.kill()
        return self._process.wait()


class Supervisor:
    def __init__(self, options: dict[str, Any], private: tuple[int, ...]) -> None:
        self._options = options
        self._private = private

    def run(self, request: RunRequest) -> Run:
        arity = request.subject.arity
        pending = _order(len(shared_ladder.ladder_of(arity).inputs), request.shuffle)
        answers = dict.fromkeys(sorted(pending), Answer(note=NOT_RUN))
        deadline = time.monotonic() + request.seconds
        cpu, wall = CPU_WHEN_PINNING if request.pinning else CPU_WHEN_CHECKING, WALL
        result, stalls = Run(), 0
        while pending and stalls < MOST_STALLS:
            child = self._start(worker.Job(request, tuple(pending), cpu))
            loaded = _wait_until_loaded(child, deadline)
            if loaded.failure or loaded.unbound:
                if not stalls and len(pending) == len(answers):
                    return loaded
                result = replace(result, repeatable=False)
                break
            line: bytes | None = b""
            while pending:
                line = child.read(min(wall, deadline - time.monotonic()))
                step = _parse(line)
                if step is None or len(step.answers) != 1:
                    break
                answers[pending.pop(0)] = step.answers[0]
                result = replace(result, ambient=step.ambient) if step.ambient else result
            status = child.end()
            if pending:
                cause = _cause(line, status, cpu)
                answers[pending.pop(0)] = Answer(note=cause)
                stalls += line is None
                if not _used_its_cpu(status):
                    result = replace(result, repeatable=False)
                if request.pinning or time.monotonic() >= deadline:
                    break
                cpu, wall = CPU_AFTER_A_LOSS, WALL_AFTER_A_LOSS
        result = replace(result, answers=tuple(answers.values()))
        if all(result.vector):
            return replace(
                result, not_admitted=shared_ladder.why_not_admitted(result.vector, arity)
            )
        return result

    def _start(self, job: worker.Job) -> _Child:
        if self._options["fork"] and hasattr(os, "fork"):
            return _Forked(job, self._options["landlock"], self._private)
        return _Spawned(job, self._options)


def _order(size: int, shuffle: int) -> list[int]:
    order = list(range(size))
    if shuffle == 1:
        order.reverse()
    elif shuffle:
        random.Random(shuffle).shuffle(order)
    return order


def _wait_until_loaded(child: _Child, deadline: float) -> Run:
    """The child's first message. The child is ended unless it is ready to answer."""
    line = child.read(deadline - time.monotonic())
    while line and line != worker.STARTED:
        line = child.read(deadline - time.monotonic())
    if line:
        line = child.read(deadline - time.monotonic())
    loaded = _parse(line)
    if loaded is None:
        cause = _cause(line, child.end(), worker.CPU_FOR_LOADING)
        return Run(failure=f"loading it {cause}", repeatable=False)
    if loaded.failure or loaded.unbound:
        child.end()
    return loaded


def _parse(line: bytes | None) -> Run | None:
    try:
        message = wire.decode(line or b"")
    except wire.WireError:
        return None
    return message if isinstance(message, Run) else None


def _used_its_cpu(status: int) -> bool:
    return sys.platform != "win32" and status == -signal.SIGPROF


def _cause(line: bytes | None, status: int, cpu: float) -> str:
    if line is None:
        return "did not finish in time"
    if _used_its_cpu(status):
        return f"did not finish in {cpu:g} s"
    if status < 0 and -status in set(signal.Signals) and status != -9:
        return f"crashed the interpreter ({signal.Signals(-status).name})"
    return "ended its process or closed its descriptors"
