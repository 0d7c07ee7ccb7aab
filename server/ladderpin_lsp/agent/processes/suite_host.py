"""The processes that run tests: a host that keeps libraries imported, and a fork for each request.

agent ─fork─ host ─fork─ session ─fork─ test
"""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Iterable
from typing import BinaryIO

from ...model.protocol.run import Ready
from ...model.protocol.suite import SuiteRequest
from ...model.source import decode
from ..importing import loading
from ..sandbox.guard import Guard
from ..test_runs import runners
from ..test_runs.session import TestSession
from ..test_runs.watcher import Watcher
from . import fork_server
from .child import contained, send

_NOT_AHEAD = ("gevent", "eventlet", "pytest_", "_pytest", "xdist", "coverage", "setuptools")
"""These change the process as they are imported, or pytest imports them in its own order."""


class _Host:
    def __init__(self, request: SuiteRequest, guard: Guard) -> None:
        self._tree = request.tree
        self.guard = guard
        self._watcher = Watcher(guard)
        self._tried: set[str] = set()
        assert guard.world
        guard.world.stage.runs_tests = True
        # pytest itself may import the project, if that is a plugin or one of its libraries.
        loading.compile_project_from_source(self._tree, self._watcher.compile)
        self._with_pytest = runners.load_pytest(guard.world)
        loading.prepare(self._tree, self._watcher.compile)

    def warm_up(self, request: SuiteRequest) -> bool:
        self.guard.paused = False
        self._import(each for each in request.libraries if each not in self._tried)
        self._tried.update(request.libraries)
        self.guard.take_blocked()
        self.guard.paused = True
        for path in request.to_compile:
            file = os.path.normpath(os.path.join(self._tree.root, path))
            with contextlib.suppress(Exception), open(file, "rb") as source:
                self._watcher.compile(file, decode(source.read()))
        return True

    def _import(self, libraries: Iterable[str]) -> None:
        """One that needs the project's settings fails here, and is imported when they are there."""
        for name in libraries:
            if name not in sys.modules and not name.startswith(_NOT_AHEAD):
                with contextlib.suppress(BaseException):
                    importlib.import_module(name)

    def run(self, request: SuiteRequest, out: BinaryIO, can_fork: bool) -> None:
        self.guard.paused = False
        loading.prepare(request.tree, self._watcher.compile)
        session = TestSession(
            request, self._watcher, self.guard, lambda each: send(out, each), can_fork
        )
        runners.run_tests(session, self._with_pytest)


def _open(request: SuiteRequest, out: BinaryIO, use_landlock: bool) -> _Host | None:
    found = contained(request.tree, out, use_landlock, lambda it: _Host(request, it), True)
    return found and found[1]


def serve_once(request: SuiteRequest, out: BinaryIO, use_landlock: bool) -> None:
    """Where there is no fork, the one process is host, session and test."""
    if host := _open(request, out, use_landlock):
        send(out, Ready())
        host.run(request, out, can_fork=False)


def serve(first: SuiteRequest, incoming: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    if (host := _open(first, out, use_landlock)) is not None:
        fork_server.serve(
            host.guard,
            incoming,
            out,
            lambda request: request.tree,
            host.warm_up,
            lambda request: host.run(request, out, can_fork=True),
        )
