"""Starts the children that run user code."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import os
import select
import sys
import time
from typing import Any, BinaryIO, Callable, TypeVar

from ...model.answers.codes import Answer
from ...model.protocol import wire
from ...model.protocol.run import Ready, Run, RungDone
from ...model.refusals import Refusal
from . import leaked_state
from .child import CPU_FOR_LOADING
from .children import Child, Forked, Spawned, cause_of_end, parse
from .choose_host import ModuleHosts
from .fork_server import ForkServers
from .rung_loop import wait_until_loaded

T = TypeVar("T")
Serve = Callable[[object, BinaryIO, BinaryIO, bool], None]
_OFTEN_IMPORTED = (
    "base64 copy csv datetime decimal fractions importlib.readers importlib.resources logging "
    "pathlib pkgutil pydoc ssl string struct textwrap unicodedata urllib.parse"
)


class Supervisor:
    def __init__(
        self, options: dict[str, Any], requests: BinaryIO, replies: BinaryIO, serve: Serve
    ) -> None:
        """No child may hold the pipes to the engine. `serve` is what a child runs."""
        private = requests.fileno(), replies.fileno()
        self._requests, self._replies = requests, replies
        self.options = options
        self.use_landlock: bool = options["landlock"]
        self.forks: bool = options["fork"] and hasattr(os, "fork")
        self.hosts = ModuleHosts(self.use_landlock, private)
        self.suite_hosts = ForkServers(1, private)
        self._private = private
        self._serve = serve

    def send_step(self, message: object) -> None:
        """To the engine, ahead of the reply."""
        self._replies.write(wire.encode(message))
        self._replies.flush()

    def is_asked_to_stop(self) -> bool:
        """In the middle of a request, the engine sends nothing but `Stop`."""
        return sys.platform != "win32" and bool(select.select([self._requests], [], [], 0)[0])

    def end_servers(self) -> None:
        self.hosts.servers.end()
        self.suite_hosts.end()

    def start(self, job: object) -> Child:
        if not self.forks:
            return self.spawn(job)
        return self.fork(lambda into, out: self._serve(job, into, out, self.use_landlock))

    def spawn(self, job: object) -> Child:
        return Spawned(job, self.options)

    def fork(self, work: Callable[[BinaryIO, BinaryIO], None]) -> Forked:
        return Forked(work, self._private)

    def start_loaded(self, job: object, seconds: float) -> Child | Refusal:
        """A child that has imported its module, or why there is none."""
        preload()
        child = self.start(job)
        return wait_until_loaded(child, time.monotonic() + seconds).failure or child

    def ask_once(self, job: object, seconds: float, reply_type: type[T]) -> T | Refusal:
        child = self.start_loaded(job, seconds)
        if isinstance(child, Refusal):
            return child
        line = child.read(seconds)
        status = child.end()
        return parse(line, reply_type) or Refusal(cause_of_end(line, status, CPU_FOR_LOADING))


@functools.cache
def preload() -> None:
    """Paid once here, and not by every module. A fixed list keeps every agent alike."""
    for name in _OFTEN_IMPORTED.split():
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    leaked_state.prepare()
    wire.prepare(Ready, RungDone, Run, Answer)
    gc.freeze()
