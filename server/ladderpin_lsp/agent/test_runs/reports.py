"""Keeps the notes of a session apart by who caused them, and makes the report of each test."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.paths import is_test_data
from ...model.protocol.suite import (
    IN_SET_UP,
    CallInTest,
    DataFiles,
    SeenCall,
    Status,
    SuiteRequest,
    TestRun,
    WantedTest,
)
from ...model.reads import files_in
from ...model.tested import file_of
from ..reading.read_spec import LIMITS
from ..sandbox.mark_log import by_ref
from ..world.world import World
from .endings import TestEnding
from .notes import Notes
from .watcher import Watcher
from .writing_calls import CallWriter

EVERYONE = ""
"""The owner of what is set up for all tests."""
_TESTS_CREDITED_WITH_AN_IMPORT = 3


class _SetUp(NamedTuple):
    owner: str
    """The file that was being imported, or the test whose shared fixtures were being set up."""
    notes: Notes

    def is_for(self, test: str) -> bool:
        return self.owner in (EVERYONE, file_of(test), test)


class Reports:
    def __init__(self, request: SuiteRequest, watcher: Watcher, world: World) -> None:
        self._request = request
        self._watcher = watcher
        self._world = world
        self._refs = {ref for each in request.tests for ref in each.refs}
        self._sought = _sought_among(request.tests, in_set_ups=True)
        self._set_ups: list[_SetUp] = []
        self._owner = EVERYONE
        self._data_on_import: tuple[str, ...] = ()
        self._credits: dict[str, int] = {}
        watcher.fields = request.fields
        self.start_a_set_up(EVERYONE)

    def start_a_set_up(self, owner: str) -> None:
        ended = self._watcher.turn_to(Notes(self._refs, self._sought))
        if ended.marks:
            self._set_ups.append(_SetUp(self._owner, ended))
        self._owner = owner

    def start_a_test(self, wanted: WantedTest | None) -> None:
        """A test that nobody wants by name is watched, for its branches and its plain calls."""
        if wanted:
            notes = Notes(wanted.refs, _sought_among([wanted], in_set_ups=False))
            notes.reads_requests = bool(self._request.search) or wanted.may_want_a_request
            notes.to_vary = [(call.call, call.turn) for call in wanted.to_vary]
            notes.sent_on = wanted.sent_on
        else:
            notes = Notes(writer=CallWriter(self._watcher.names))
        self._set_ups.append(_SetUp(self._owner, self._watcher.turn_to(notes)))
        self._watcher.questions = {}

    def end_a_test(self) -> Notes:
        return self._watcher.turn_to(Notes())

    def note_the_imports(self, read: Mapping[str, str]) -> None:
        if not self._request.is_a_check:
            self._data_on_import = tuple(filter(os.path.isfile, _data_files(read)))

    def is_private(self, text: str) -> bool:
        return self._world.portable(text) != text

    def of_a_lost_test(self, test: str, ending: TestEnding) -> TestRun:
        return TestRun(test, *ending, ran=_refs_in(self._all_marks(Notes())))

    def of_a_wanted_test(self, run: TestRun, own: Notes, refs: Sequence[str]) -> TestRun:
        questions = self._watcher.questions
        seen = {ref: questions[ref].seen for ref in refs if ref in questions}
        marks = self._all_marks(own) | own.marks_in_forks
        return replace(
            run,
            data_files=DataFiles() if self._request.is_a_check else self._data_of(run),
            ran=_refs_in(marks),
            requests=own.requests,
            ran_itself=_refs_in(own.marks),
            statements=_statements_reached(marks, refs),
            calls=(*own.calls, *self._calls_in_set_ups(run.test, refs)),
            fields={r: {k: v for k, v in e.items() if k != LIMITS} for r, e in seen.items()},
            drew=bool(self._world.journal.draws),
        )

    def _data_of(self, run: TestRun) -> DataFiles:
        own = set(_data_files(run.read)).difference(self._data_on_import)
        return DataFiles(tuple(sorted(own)), self._data_on_import)

    def _calls_in_set_ups(self, test: str, refs: Sequence[str]) -> Iterable[SeenCall]:
        for set_up in self._set_ups:
            for call in set_up.notes.calls:
                if call.ref in refs and not self.is_private(call.call + call.answer.code):
                    yield replace(call, turn=IN_SET_UP, borrowed=not set_up.is_for(test))

    def _all_marks(self, own: Notes) -> set[tuple[str, int]]:
        return own.marks.union(self._watcher.notes.marks, *(e.notes.marks for e in self._set_ups))

    def of_a_watched_test(self, run: TestRun, own: Notes) -> TestRun:
        """What ran on import is put down to the first few tests that pass after it."""
        marks = set(own.marks)
        if run.status is Status.PASSED:
            for set_up in (each for each in self._set_ups if each.is_for(run.test)):
                if self._credits.get(set_up.owner, 0) < _TESTS_CREDITED_WITH_AN_IMPORT:
                    marks |= set_up.notes.marks
            for owner in (EVERYONE, file_of(run.test)):
                self._credits[owner] = self._credits.get(owner, 0) + 1
        self._set_ups = [each for each in self._set_ups if each.owner != run.test]
        branches = by_ref(each for each in marks if each[1] >= 0)
        written = {
            ref: tuple(each for each in calls if not self.is_private(each))
            for ref, calls in (own.writer.written if own.writer else {}).items()
        }
        run = replace(run, branches=branches, written=written, read={})
        return replace(run, requests=own.requests, served=tuple(own.served), routes=own.routes)


def _refs_in(marks: Iterable[tuple[str, int]]) -> tuple[str, ...]:
    return tuple(sorted({ref for ref, _ in marks}))


def _statements_reached(
    marks: Iterable[tuple[str, int]], refs: Sequence[str]
) -> dict[str, tuple[int, ...]]:
    found = by_ref((ref, ~mark) for ref, mark in marks if mark < 0 and ref in refs)
    return {ref: found.get(ref, ()) for ref in refs}


def _sought_among(
    tests: Sequence[WantedTest], in_set_ups: bool
) -> dict[str, list[CallInTest]] | None:
    if all(each.pinned is None for each in tests):
        return None
    found: dict[str, list[CallInTest]] = {}
    for ref, calls in (pair for each in tests for pair in (each.pinned or {}).items()):
        found.setdefault(ref, []).extend(e for e in calls if (e.turn == IN_SET_UP) == in_set_ups)
    return found


def _data_files(read: Mapping[str, str]) -> list[str]:
    return sorted(filter(is_test_data, files_in(read)))
