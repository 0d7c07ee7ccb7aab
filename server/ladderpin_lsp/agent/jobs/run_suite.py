"""Runs some of the project's tests, or watches them all, and sends the result of each at once."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from dataclasses import replace
from typing import BinaryIO

from ...model.protocol import wire
from ...model.protocol.suite import (
    Collected,
    DataFiles,
    SessionEnded,
    SessionStarted,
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
from ..processes.rung_loop import wait_until_loaded
from ..processes.supervisor import Supervisor, preload
from ..test_runs.endings import TestEnding

_SECONDS_TO_SET_UP = 60.0
"""For the import of the tests, and for the first test, which sets up what all of them share."""
_WALL_FOR_A_CPU_SECOND = 4
_LOOK_EVERY = 0.02
_MOST_STALLS = 2
"""Of pinned tests. An edit that makes one hang tends to make them all hang."""
_hosts: dict[object, Child] = {}


def run_suite(request: SuiteRequest, supervisor: Supervisor) -> SuiteEnded:
    """A test that ends its process costs only itself: another process takes the rest."""
    preload()
    tests = tuple(e for e in request.tests if _has_its_file(request.tree.root, e.test))
    for gone in sorted({e.test for e in request.tests} - {e.test for e in tests}):
        supervisor.send_step(TestRun(gone, Status.GONE))
    if request.tests and not tests:
        return SuiteEnded()
    relay = _Relay(replace(request, tests=tests), supervisor)
    while relay.has_more():
        relay.run_a_session()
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

    def has_more(self) -> bool:
        if self._has_failed or self._must_stop():
            return False
        return self._pending is None or bool(self._pending)

    def _must_stop(self) -> bool:
        if self._stalls >= _MOST_STALLS and self._request.is_a_check:
            return True
        return time.monotonic() > self._deadline or self._supervisor.is_asked_to_stop()

    def run_a_session(self) -> None:
        # The lists of data files can be long, and are only needed here.
        tests = tuple(replace(each, data_files=DataFiles()) for each in self._request.tests)
        request = replace(self._request, tests=tests, done=tuple(self._done))
        child = self._start(request)
        if isinstance(child, Refusal):
            return self._fail(child.text)
        if request.with_codes:
            # The files are parsed here while the child imports them.
            for test in {file_of(each): each for each in self._wanted}.values():
                self._fingerprints.of(test, DataFiles())
        pid, done_before, has_collected, had_forked = 0, len(self._done), False, self._forks
        while True:
            is_first = len(self._done) == done_before
            seconds = _SECONDS_TO_SET_UP if is_first else request.cpu * _WALL_FOR_A_CPU_SECOND
            message = self._read(child, seconds)
            if isinstance(message, SessionStarted):
                pid = message.pid
            elif isinstance(message, Collected):
                self._pending, has_collected = (
                    [] if request.only_collects else list(message.tests),
                    True,
                )
                self._supervisor.send_step(message)
            elif isinstance(message, TestRun) and not self._gives_up_forks(message.status):
                self._pass_on(message)
            else:
                break
        status = self._end(
            child, pid, None if isinstance(message, TestRun) else message, had_forked
        )
        if status is not None:
            self._gives_up_forks(TestEnding.of_a_process(status, request.cpu).status)
        if self._must_stop() or had_forked != self._forks:
            return None
        if not pid and not self._hosts_lost:
            self._hosts_lost += 1
        elif not has_collected:
            self._fail("importing the tests did not finish")
        elif self._pending and (status != 0 or is_first):
            late = TestEnding(Status.NOT_RUN, "it waited for something that did not come")
            ending = late if status is None else TestEnding.of_a_process(status, request.cpu)
            self._stalls += status is None
            self._pass_on(TestRun(self._pending[0], *ending))
        return None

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

    def _start(self, request: SuiteRequest) -> Child | Refusal:
        supervisor, tree = self._supervisor, request.tree
        if not self._forks:
            child = supervisor.spawn(request)
            return wait_until_loaded(child, time.monotonic() + _SECONDS_TO_SET_UP).failure or child
        key = tree.surroundings
        if key not in _hosts:
            _end_hosts()
            host = supervisor.fork(
                lambda into, out: suite_host.serve(request, into, out, supervisor.use_landlock)
            )
            if failure := wait_until_loaded(host, time.monotonic() + _SECONDS_TO_SET_UP).failure:
                return failure
            _hosts[key] = host
        _hosts[key].send(request)
        return _hosts[key]

    def _read(self, child: Child, seconds: float) -> object:
        """None if the time ran out, or we are to stop. Empty bytes if the child has ended."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._must_stop():
            if (line := child.read(_LOOK_EVERY)) == b"":
                return line
            with contextlib.suppress(wire.WireError):
                return wire.decode(line or b"")
        return None

    def _end(self, child: Child, pid: int, last: object, had_forked: bool) -> int | None:
        """Gives the status of the session, or None if we had to end it."""
        if isinstance(last, SessionEnded):
            return last.status
        if not had_forked:
            status = child.end()
            return None if last is None else status
        if last is None and pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            while line := child.read(1):
                if line.startswith(b'["SessionEnded"'):
                    return None
        _end_hosts()
        return None


def _end_hosts() -> None:
    while _hosts:
        _hosts.popitem()[1].end()
