"""One process's way through some tests. A driver for pytest or unittest tells it of each step."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.paths import is_ignored, is_installed, is_test_data
from ...model.protocol.suite import (
    IN_SET_UP,
    CallInTest,
    Collected,
    DataFiles,
    SeenCall,
    Status,
    SuiteRequest,
    TestRun,
    WantedTest,
)
from ...model.reads import files_in
from ...model.refusals import A_SUPPORTED_VERSION
from ...model.tested import file_of
from ..importing import loading
from ..reading.read_spec import LIMITS
from ..sandbox import landlock
from ..sandbox.guard import Guard
from ..sandbox.timers import limit_cpu
from .endings import TestEnding
from .notes import Notes
from .watcher import Watcher
from .writing_calls import CallWriter

_TESTS_CREDITED_WITH_AN_IMPORT = 3
_EVERYONE = ""
_PRIVATE_NAME = "its name holds a path of this machine"
_exit = os._exit
"""Bound before a test can mock it."""


class _SetUp(NamedTuple):
    owner: str
    """The file that was being imported, or the test whose shared fixtures were being set up."""
    notes: Notes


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
        self._watcher = watcher
        self._guard = guard
        self._send = send
        self._can_fork = can_fork
        self._wanted = {each.test: each for each in request.tests}
        self._refs = {ref for each in request.tests for ref in each.refs}
        self._sought = _sought_among(request.tests, in_set_ups=True)
        self._set_ups: list[_SetUp] = []
        self._owner = self._test = _EVERYONE
        self._errors: dict[str, TestEnding] = {}
        self._unsupported_in_a_fixture: TestEnding | None = None
        self._data_on_import: tuple[str, ...] = ()
        self._credits: dict[str, int] = {}
        self._ran_elsewhere = self._is_the_last = self._has_started = False
        self._threads = threading.active_count()
        self.world.stage.attempt = request.attempt
        watcher.fields = request.fields
        self._start_a_set_up(_EVERYONE)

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
        self._start_a_set_up(file)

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
            self._errors[_EVERYONE], tests = unsupported, ()
        todo = [
            each
            for each in dict.fromkeys(tests)
            if each in self._wanted or not (self._wanted or is_ignored(file_of(each), ignored))
        ]
        done = set(request.done)
        todo = [each for each in todo if each not in done]
        self._start_a_set_up(_EVERYONE)
        with contextlib.suppress(loading.BadSetting):
            loading.add_adapters(request.tree.root, self.world)
        self._guard.take_blocked()
        self.world.keep()
        read = self._guard.reads.take()
        if not request.is_a_check:
            self._data_on_import = tuple(filter(os.path.isfile, _data_files(read)))
        errors = {file: self.world.portable(each.detail) for file, each in self._errors.items()}
        self._send(Collected(tuple(map(self.world.portable, todo)), errors, read, _libraries()))
        if request.only_collects:
            self.end()
        for test in filter(self._is_private, list(todo)):
            todo.remove(test)
            self._send(TestRun(self.world.portable(test), Status.NOT_RUN, _PRIVATE_NAME))
        for test in sorted(self._wanted.keys() - {*todo, *done}):
            lost = self._errors.get(file_of(test)) or self._errors.get(_EVERYONE)
            ending = lost or TestEnding(Status.GONE)
            self._send(TestRun(test, *ending, ran=_refs_in(self._all_marks(Notes()))))
        return set(todo)

    def _is_private(self, text: str) -> bool:
        return self.world.portable(text) != text

    def before(self, test: str) -> None:
        """Ahead of the fixtures that it shares with other tests."""
        self._test, self._ran_elsewhere, self._has_started = test, False, False
        self._start_a_set_up(test)
        self._guard.reads.forget_taken()
        self.world.start_a_test()

    def start(self) -> bool:
        """Ahead of its own fixtures. False if a fork has run it, and it is to be skipped here."""
        if self._has_started:
            return not self._ran_elsewhere
        self._has_started = True
        # A shared fixture has gone on without the library, and any later test may use it.
        self._unsupported_in_a_fixture = self._take_unsupported() or self._unsupported_in_a_fixture
        if self._can_fork_now() and (self.request.alone or self.request.is_kept):
            if (status := self._fork()) is not None:
                if status:
                    ending = TestEnding.of_a_process(status, self.request.cpu)
                    self._send(TestRun(self._test, *ending, ran=_refs_in(self._all_marks(Notes()))))
                self._ran_elsewhere = True
                return False
            self._is_the_last = True
        self._is_the_last |= self.request.alone
        if wanted := self._wanted.get(self._test):
            notes = Notes(wanted.refs, _sought_among([wanted], in_set_ups=False))
        else:
            notes = Notes(writer=CallWriter(self._watcher.names))
        self._set_ups.append(_SetUp(self._owner, self._watcher.turn_to(notes)))
        self._watcher.questions = {}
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
                own = self._watcher.turn_to(Notes())
            else:
                own = Notes()
                self._start_a_set_up(self._test)
            run = self._report(own, self._in_the_world(ending))
            if unsupported := self._take_unsupported() or self._unsupported_in_a_fixture:
                run = replace(run, **unsupported._asdict(), calls=())
            self._send(run)
        if self._is_the_last:
            self.end()

    def end(self) -> None:
        """Nothing is torn down, since nothing outlasts the process."""
        _exit(0)

    def _in_the_world(self, ending: TestEnding) -> TestEnding:
        if blocked := self._guard.take_blocked():
            return TestEnding(Status.NEEDS_A_SERVICE, f"it tried to {blocked}, which is blocked")
        if needed := self.world.service_needed():
            return TestEnding(Status.NEEDS_A_SERVICE, needed)
        return ending._replace(detail=self.world.portable(ending.detail))

    def _start_a_set_up(self, owner: str) -> None:
        ended = self._watcher.turn_to(Notes(self._refs, self._sought))
        if ended.marks:
            self._set_ups.append(_SetUp(self._owner, ended))
        self._owner = owner

    def _report(self, own: Notes, ending: TestEnding) -> TestRun:
        run = TestRun(self._test, *ending, read=self._guard.reads.take())
        if not self._wanted:
            return self._for_choosing(run, own)
        refs = self._wanted[run.test].refs
        questions = self._watcher.questions
        seen = {ref: questions[ref].seen for ref in refs if ref in questions}
        marks = self._all_marks(own)
        return replace(
            run,
            data_files=DataFiles() if self.request.is_a_check else self._data_of(run),
            ran=_refs_in(marks),
            ran_itself=_refs_in(own.marks),
            statements=_statements_reached(marks, refs),
            calls=(*own.calls, *self._calls_in_set_ups(refs)),
            fields={r: {k: v for k, v in e.items() if k != LIMITS} for r, e in seen.items()},
            read_source=self._guard.ran.has_gaps,
            may_leave_state=not self._is_the_last,
            drew=bool(self.world.journal.draws),
        )

    def _data_of(self, run: TestRun) -> DataFiles:
        own = set(_data_files(run.read)).difference(self._data_on_import)
        return DataFiles(tuple(sorted(own)), self._data_on_import)

    def _is_its_own(self, set_up: _SetUp) -> bool:
        return set_up.owner in (_EVERYONE, file_of(self._test), self._test)

    def _calls_in_set_ups(self, refs: Sequence[str]) -> Iterable[SeenCall]:
        for set_up in self._set_ups:
            for call in set_up.notes.calls:
                if call.ref in refs and not self._is_private(call.call + call.answer.code):
                    yield replace(call, turn=IN_SET_UP, borrowed=not self._is_its_own(set_up))

    def _all_marks(self, own: Notes) -> set[tuple[str, int]]:
        return own.marks.union(self._watcher.notes.marks, *(e.notes.marks for e in self._set_ups))

    def _for_choosing(self, run: TestRun, own: Notes) -> TestRun:
        """What ran on import is put down to the first few tests that pass after it."""
        marks = set(own.marks)
        if run.status is Status.PASSED:
            for set_up in filter(self._is_its_own, self._set_ups):
                if self._credits.get(set_up.owner, 0) < _TESTS_CREDITED_WITH_AN_IMPORT:
                    marks |= set_up.notes.marks
            for owner in (_EVERYONE, file_of(run.test)):
                self._credits[owner] = self._credits.get(owner, 0) + 1
        self._set_ups = [each for each in self._set_ups if each.owner != run.test]
        branches: dict[str, tuple[int, ...]] = {}
        for ref, number in sorted(each for each in marks if each[1] >= 0):
            branches[ref] = (*branches.get(ref, ()), number)
        written = {
            ref: tuple(each for each in calls if not self._is_private(each))
            for ref, calls in (own.writer.written if own.writer else {}).items()
        }
        return replace(run, branches=branches, written=written, read={})


def _refs_in(marks: Iterable[tuple[str, int]]) -> tuple[str, ...]:
    return tuple(sorted({ref for ref, _ in marks}))


def _statements_reached(
    marks: Iterable[tuple[str, int]], refs: Sequence[str]
) -> dict[str, tuple[int, ...]]:
    found: dict[str, tuple[int, ...]] = dict.fromkeys(refs, ())
    for ref, mark in sorted(each for each in marks if each[1] < 0 and each[0] in found):
        found[ref] += (~mark,)
    return found


def _sought_among(
    tests: Sequence[WantedTest], in_set_ups: bool
) -> dict[str, list[CallInTest]] | None:
    if all(each.pinned is None for each in tests):
        return None
    found: dict[str, list[CallInTest]] = {}
    for ref, calls in (pair for each in tests for pair in (each.pinned or {}).items()):
        found.setdefault(ref, []).extend(e for e in calls if (e.turn == IN_SET_UP) == in_set_ups)
    return found


def _data_files(read: dict[str, str]) -> list[str]:
    return sorted(filter(is_test_data, files_in(read)))


def _libraries() -> tuple[str, ...]:
    """In the order in which they were imported."""
    specs = (getattr(each, "__dict__", {}).get("__spec__") for each in list(sys.modules.values()))
    origins = ((each.name, getattr(each, "origin", None) or "") for each in specs if each)
    in_the_environment = (sys.prefix, sys.base_prefix)
    return tuple(n for n, at in origins if is_installed(at) or at.startswith(in_the_environment))
