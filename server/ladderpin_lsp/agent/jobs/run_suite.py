"""Runs some of the project's tests, or watches them all, and sends the result of each at once."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Collection
from dataclasses import replace
from typing import BinaryIO

from ...model.protocol import wire
from ...model.protocol.suite import (
    Collected,
    DataFiles,
    Status,
    SuiteEnded,
    SuiteRequest,
    TestRun,
)
from ...model.refusals import Refusal
from ...model.tested import file_of
from ..analysis.fingerprint_tests import Fingerprints
from ..processes import suite_host
from ..processes.children import Child
from ..processes.fork_server import Served
from ..processes.rung_loop import wait_until_loaded
from ..processes.supervisor import Supervisor, preload
from ..test_runs.endings import TestEnding

_SECONDS_TO_SET_UP = 60.0
"""For the import of the tests, and for the first test, which sets up what all of them share."""
_WALL_FOR_A_CPU_SECOND = 4
_LOOK_EVERY = 0.02
_MOST_STALLS = 2
"""Of pinned tests. An edit that makes one hang tends to make them all hang."""
_WAITED_IN_VAIN = TestEnding(Status.NOT_RUN, "it waited for something that did not come")


def run_suite(request: SuiteRequest, supervisor: Supervisor) -> SuiteEnded:
    """A test that ends its process costs only itself: another process takes the rest."""
    preload()
    tests = tuple(e for e in request.tests if _has_its_file(request.tree.root, e.test))
    for gone in sorted({e.test for e in request.tests} - {e.test for e in tests}):
        supervisor.send_step(TestRun(gone, Status.GONE))
    if request.tests and not tests:
        return SuiteEnded()
    relay = _Relay(replace(request, tests=tests), supervisor)
    if not (request.alone and len(files := dict.fromkeys(file_of(e.test) for e in tests)) > 1):
        relay.run()
        return SuiteEnded()
    # One session can fork for each file. Whatever that leaves undone gets a session for each.
    done = relay.try_once() if supervisor.forks else ()
    for file in files:
        if left := tuple(e for e in tests if file_of(e.test) == file and e.test not in done):
            if not relay.must_stop():
                _Relay(replace(request, tests=left), supervisor).run()
    return SuiteEnded()


def _has_its_file(root: str, test: str) -> bool:
    return os.path.isfile(os.path.join(root, file_of(test)))


def work(request: SuiteRequest, _: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    suite_host.serve_once(request, out, use_landlock)


class _Relay:
    def __init__(self, request: SuiteRequest, supervisor: Supervisor) -> None:
        self._request = request
        self._supervisor = supervisor
        self._deadline = time.monotonic() + request.seconds
        self._fingerprints = Fingerprints(request.tree, request.earlier_words)
        self._wanted = {each.test: each for each in request.tests}
        self._done: dict[str, None] = {}
        self._pending: list[str] | None = None
        self._stalls = self._hosts_lost = 0
        self._has_failed = False
        self._forks = supervisor.forks

    def run(self) -> None:
        while not (self._has_failed or self.must_stop() or self._pending == []):
            self._run_a_session()

    def try_once(self) -> Collection[str]:
        """Gives the tests that one session got through. It blames none for what went wrong."""
        if not isinstance(child := self._start(), Refusal):
            self._follow(child)
            child.end()
        return self._done

    def must_stop(self) -> bool:
        if self._stalls >= _MOST_STALLS and self._request.is_a_check:
            return True
        return time.monotonic() > self._deadline or self._supervisor.is_asked_to_stop()

    def _run_a_session(self) -> None:
        if isinstance(child := self._start(), Refusal):
            return self._fail(child.text)
        done_before, had_forked, cpu = len(self._done), self._forks, self._request.cpu
        has_collected, has_ended = self._follow(child)
        status = child.end()
        if has_ended:
            self._gives_up_forks(TestEnding.of_a_process(status, cpu).status)
        if self.must_stop() or had_forked != self._forks:
            return None
        if isinstance(child, Served) and not child.has_started and not self._hosts_lost:
            self._hosts_lost += 1
        elif not has_collected:
            self._fail("importing the tests did not finish")
        elif self._pending and (status or not has_ended or len(self._done) == done_before):
            ending = TestEnding.of_a_process(status, cpu) if has_ended else _WAITED_IN_VAIN
            self._stalls += not has_ended
            self._pass_on(TestRun(self._pending[0], *ending))
        return None

    def _follow(self, child: Child) -> tuple[bool, bool]:
        """Passes its messages on. Gives whether it collected tests, and whether it ended itself."""
        if self._request.with_codes:
            # The files are parsed here while the child imports them.
            for test in {file_of(each): each for each in self._wanted}.values():
                self._fingerprints.of(test, DataFiles())
        has_collected, seconds = False, _SECONDS_TO_SET_UP
        while True:
            message = self._read(child, seconds)
            if isinstance(message, Collected):
                self._pending = list(message.tests)
                has_collected = True
                self._supervisor.send_step(message)
            elif isinstance(message, TestRun) and not self._gives_up_forks(message.status):
                self._pass_on(message)
                seconds = self._seconds_for_the_next()
            else:
                return has_collected, message == b""

    def _seconds_for_the_next(self) -> float:
        wanted = self._wanted.get(self._pending[0]) if self._pending else None
        if not self._pending or (wanted and wanted.may_fork):
            return _SECONDS_TO_SET_UP
        return self._request.cpu * _WALL_FOR_A_CPU_SECOND

    def _gives_up_forks(self, status: Status) -> bool:
        """Some libraries crash in a fork, on macOS above all. New interpreters take over."""
        had_forked = self._forks
        self._forks = had_forked and status is not Status.CRASHED
        return had_forked != self._forks

    def _fail(self, why: str) -> None:
        self._has_failed = True
        self._supervisor.send_step(Collected(errors={"": why}))

    def _pass_on(self, run: TestRun) -> None:
        if (wanted := self._wanted.get(run.test)) and self._request.with_codes:
            files = run.data_files if wanted.pinned is None else wanted.data_files
            code = self._fingerprints.of(run.test, files)
            earlier = self._fingerprints.earlier(run.test, files) if code else ()
            run = replace(run, code=code, earlier_codes=earlier)
        if run.status is Status.CRASHED:
            run = replace(run, status=Status.NOT_RUN)
        self._stalls += run.status is Status.SLOW
        self._done[run.test] = None
        if self._pending and run.test in self._pending:
            self._pending.remove(run.test)
        self._supervisor.send_step(run)

    def _start(self) -> Child | Refusal:
        # The lists of data files can be long, and are only needed here.
        tests = tuple(replace(each, data_files=DataFiles()) for each in self._request.tests)
        request = replace(self._request, tests=tests, done=tuple(self._done))
        supervisor = self._supervisor
        if not self._forks:
            child = supervisor.spawn(request)
            return wait_until_loaded(child, time.monotonic() + _SECONDS_TO_SET_UP).failure or child
        return supervisor.suite_hosts.ask(
            request.tree.surroundings,
            lambda into, out: suite_host.serve(request, into, out, supervisor.use_landlock),
            request,
            _SECONDS_TO_SET_UP,
        )

    def _read(self, child: Child, seconds: float) -> object:
        """None if the time ran out, or we are to stop. Empty bytes if the child has ended."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self.must_stop():
            if (line := child.read(_LOOK_EVERY)) == b"":
                return line
            with contextlib.suppress(wire.WireError):
                return wire.decode(line or b"")
        return None
