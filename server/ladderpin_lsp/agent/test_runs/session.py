"""One process's way through some tests. A driver for pytest or unittest tells it of each step."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace

from ...model.paths import is_ignored, is_installed
from ...model.protocol.suite import (
    Collected,
    Status,
    SuiteRequest,
    TestRun,
)
from ...model.refusals import A_SUPPORTED_VERSION
from ...model.tested import file_of
from ..importing import loading
from ..sandbox import landlock
from ..sandbox.guard import Guard
from ..sandbox.timers import limit_cpu
from .endings import TestEnding
from .notes import Notes
from .reports import EVERYONE, Reports
from .requests.request_watcher import RequestWatcher
from .watcher import Watcher

_PRIVATE_NAME = "its name holds a path of this machine"
_exit = os._exit
"""Bound before a test can mock it."""


class TestSession:
    def __init__(
        self,
        request: SuiteRequest,
        watcher: Watcher,
        guard: Guard,
        send: Callable[[object], None],
        can_fork: bool,
    ) -> None:
        assert guard.world
        self.request = request
        self.world = guard.world
        self._guard = guard
        self._send = send
        self._can_fork = can_fork
        self._wanted = {each.test: each for each in request.tests}
        self._reports = Reports(request, watcher, guard.world)
        RequestWatcher(request, watcher, guard, can_fork).listen()
        self._test = EVERYONE
        self._errors: dict[str, TestEnding] = {}
        self._unsupported_in_a_fixture: TestEnding | None = None
        self._ran_elsewhere = self._is_the_last = self._has_started = False
        self._threads = threading.active_count()
        self.world.stage.attempt = request.attempt

    @property
    def files(self) -> list[str]:
        """Those to collect. Empty if the runner's own configuration is to say."""
        return list(dict.fromkeys(map(file_of, self._wanted))) or list(self.request.paths)

    @property
    def takes_files_apart(self) -> bool:
        return self.request.alone and len(self.files) > 1

    def fork_for_each_file(self) -> None:
        """Returns in each fork, which then has the tests of only one file to run."""
        wanted = self._wanted
        for file in self.files if self._can_fork_now() else ():
            if (status := self._fork()) is None:
                self._wanted = {name: e for name, e in wanted.items() if file_of(name) == file}
                return
            if status:
                break
        self.end()

    def _can_fork_now(self) -> bool:
        """A fork would lack the threads that an import or a fixture has started."""
        return self._can_fork and threading.active_count() <= self._threads

    def may_hold_a_wanted_test(self, name: str) -> bool:
        return not self._wanted or any(f"::{name}" in each for each in self._wanted)

    def importing(self, file: str) -> None:
        self._reports.start_a_set_up(file)

    def import_failed(self, file: str, ending: TestEnding) -> None:
        self._errors.setdefault(file, self._take_unsupported() or ending)

    def _take_unsupported(self) -> TestEnding | None:
        why, self.world.journal.unsupported = self.world.journal.unsupported, ""
        return TestEnding(Status.NOT_RUN, why, A_SUPPORTED_VERSION) if why else None

    def collected(self, tests: Iterable[str]) -> set[str]:
        """Gives those that are to be run."""
        request, ignored = self.request, frozenset(self.request.tree.ignored)
        # A module has gone on without the library, and any test may use that module.
        if unsupported := self._take_unsupported():
            self._errors[EVERYONE], tests = unsupported, ()
        todo = [
            each
            for each in dict.fromkeys(tests)
            if each in self._wanted or not (self._wanted or is_ignored(file_of(each), ignored))
        ]
        done = set(request.done)
        todo = [each for each in todo if each not in done]
        self._reports.start_a_set_up(EVERYONE)
        with contextlib.suppress(loading.BadSetting):
            loading.add_adapters(request.tree.root, self.world)
        self._guard.take_blocked()
        self.world.keep()
        self._reports.note_the_imports(read := self._guard.reads.take())
        errors = {file: self.world.portable(each.detail) for file, each in self._errors.items()}
        self._send(Collected(tuple(map(self.world.portable, todo)), errors, read, _libraries()))
        for test in filter(self._reports.is_private, list(todo)):
            todo.remove(test)
            self._send(TestRun(self.world.portable(test), Status.NOT_RUN, _PRIVATE_NAME))
        for test in sorted(self._wanted.keys() - {*todo, *done}):
            lost = self._errors.get(file_of(test)) or self._errors.get(EVERYONE)
            ending = lost or TestEnding(Status.GONE)
            self._send(self._reports.of_a_lost_test(test, ending))
        return set(todo)

    def before(self, test: str) -> None:
        """Ahead of the fixtures that it shares with other tests."""
        self._test, self._ran_elsewhere, self._has_started = test, False, False
        self._reports.start_a_set_up(test)
        self._guard.reads.forget_taken()
        self.world.start_a_test(test, bool(self._wanted), bool(self.request.search))

    def start(self) -> bool:
        """Ahead of its own fixtures. False if a fork has run it, and it is to be skipped here."""
        if self._has_started:
            return not self._ran_elsewhere
        self._has_started = True
        self.world.clock.note_a_set_up()
        # A shared fixture has gone on without the library, and any later test may use it.
        self._unsupported_in_a_fixture = self._take_unsupported() or self._unsupported_in_a_fixture
        if self._can_fork_now() and (self.request.alone or self.request.is_kept):
            if (status := self._fork()) is not None:
                if status:
                    ending = TestEnding.of_a_process(status, self.request.cpu)
                    self._send(self._reports.of_a_lost_test(self._test, ending))
                self._ran_elsewhere = True
                return False
            self._is_the_last = True
        self._is_the_last |= self.request.alone
        self.world.chance.start_again(self._test, bool(self.request.search))
        self.world.chance.hold_the_inputs(self._test)
        self._reports.start_a_test(self._wanted.get(self._test))
        limit_cpu(self.request.cpu)
        return True

    def _fork(self) -> int | None:
        """Gives None in the child, and in the parent the status with which the child ended."""
        self.world.files.mark()
        self._guard.paused = True
        gc.freeze()
        try:
            if (child := os.fork()) == 0:
                landlock.die_with_parent()
                return None
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        finally:
            self._guard.paused = False

    def after(self, ending: TestEnding) -> None:
        limit_cpu(0)
        if not self._ran_elsewhere:
            if self._has_started:
                own = self._reports.end_a_test()
            else:
                own = Notes()
                self._reports.start_a_set_up(self._test)
            run = self._report(own, self._in_the_world(ending))
            if unsupported := self._take_unsupported() or self._unsupported_in_a_fixture:
                run = replace(run, **unsupported._asdict(), calls=())
            self._send(run)
        if self._is_the_last:
            self.end()

    def end(self) -> None:
        """Nothing is torn down, since nothing outlasts the process."""
        _exit(0)

    def _report(self, own: Notes, ending: TestEnding) -> TestRun:
        run = TestRun(self._test, *ending, read=self._guard.reads.take())
        if not self._wanted:
            return self._reports.of_a_watched_test(run, own)
        run = self._reports.of_a_wanted_test(run, own, self._wanted[run.test].refs)
        has_gaps = self._guard.ran.has_gaps
        return replace(run, read_source=has_gaps, may_leave_state=not self._is_the_last)

    def _in_the_world(self, ending: TestEnding) -> TestEnding:
        if blocked := self._guard.take_blocked():
            return TestEnding(Status.NEEDS_A_SERVICE, f"it tried to {blocked}, which is blocked")
        if needed := self.world.service_needed():
            return TestEnding(Status.NEEDS_A_SERVICE, needed)
        detail, whole_error = map(self.world.portable, (ending.detail, ending.whole_error))
        return ending._replace(detail=detail, whole_error=whole_error)


def _libraries() -> tuple[str, ...]:
    """In the order in which they were imported."""
    specs = (getattr(each, "__dict__", {}).get("__spec__") for each in list(sys.modules.values()))
    origins = ((each.name, getattr(each, "origin", None) or "") for each in specs if each)
    in_the_environment = (sys.prefix, sys.base_prefix)
    return tuple(n for n, at in origins if is_installed(at) or at.startswith(in_the_environment))
