"""Asks agents to run the project's own tests."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Callable

from ...model.frozen import frozen
from ...model.protocol.common import Tree
from ...model.protocol.suite import (
    Collected,
    RequestSearch,
    Status,
    SuiteEnded,
    SuiteRequest,
    TestRun,
    WantedTest,
)
from ...model.refs import is_within
from ...model.tested import file_of
from ...pool.pool import WORKERS, Pool, in_parallel
from ...pool.process import AgentLost
from ...pool.task import RUNS_OF_TESTS, TESTS, Task, phase
from ..cache.imports_of_tests import ImportsOfTests

# As with other rungs, a test has three times as long at a check, so that it cannot flicker.
CPU_WHEN_PINNING = 2.0
CPU_WHEN_CHECKING = 6.0
_SECONDS_BESIDES_TESTS = 120.0
_FEW_TESTS = 12
"""Up to this many of one file, running each alone costs less than running some twice."""
_TESTS_A_PROCESS = 30
_SECOND_ATTEMPT = 4
SECONDS_A_TEST = 0.02
"""A first guess, for the estimate of the time that is left."""
_NOT_REACHED = "an earlier test did not finish"

Fields = Mapping[str, Mapping[str, tuple[str, ...]]]


@dataclass
class SuiteRun:
    """What one request brought."""

    runs: dict[str, TestRun] = field(default_factory=dict)
    collected: dict[str, None] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    read: dict[str, str] = field(default_factory=dict)
    inherited: tuple[str, ...] = ()
    """As the next test will have it."""


@frozen
class Suite:
    pool: Pool
    tree: Tree
    files: tuple[str, ...]
    sources: tuple[str, ...]
    imports: ImportsOfTests
    """It grows, and may outlast this object."""
    task: Task
    cpu: float = CPU_WHEN_CHECKING
    attempt: int = 0
    with_codes: bool = True
    is_kept: bool = False
    earlier_words: dict[str, str] = field(default_factory=dict)
    search: RequestSearch | None = None

    def watch(self, paths: tuple[str, ...], seconds: float) -> SuiteRun:
        """Every test, in one process and in the order of its runner."""
        request = replace(self._request((), {}), paths=paths, seconds=seconds)
        with phase("Watching the tests"):
            return self._ask(request, is_the_watch=True)

    def alone(self, tests: Sequence[WantedTest], fields: Fields) -> dict[str, TestRun]:
        """Each with only its own file imported, and no other test before it."""
        folders = [posixpath.dirname(e) for e in self.files if e.endswith("conftest.py")]
        groups = defaultdict(list)
        for each in tests:
            # pytest loads the conftests of all its files before it imports any.
            above = (folder for folder in folders if is_within(file_of(each.test), folder or "."))
            groups[tuple(above)].append(each)
        shares = [share for each in groups.values() for share in _in_shares(each, self.pool.size)]
        return self._each(shares, fields, alone=True)

    def quickly(self, tests: Sequence[WantedTest], fields: Fields) -> dict[str, TestRun]:
        """Imports their files together, unless they are so few that each may as well be alone."""
        if len(tests) <= _FEW_TESTS and len(_by_file(tests)) <= WORKERS:
            return self.alone(tests, fields)
        shares = _in_shares(tests, min(len(tests) // _TESTS_A_PROCESS + 1, self.pool.size))
        return self._each(shares, fields, alone=False)

    def replay(
        self, tests: Sequence[WantedTest], fields: Fields, is_as_pinned: Callable[[TestRun], bool]
    ) -> dict[str, TestRun]:
        """Runs them quickly, and then alone each that disagrees with the pin."""
        runs = self.quickly(tests, fields)
        again = [e for e in tests if not (runs[e.test].was_alone or is_as_pinned(runs[e.test]))]
        return {**runs, **self.alone(again, fields)}

    def without_flickers(self, failed: Sequence[TestRun]) -> list[TestRun]:
        """A failure has to come again, with other random numbers and with nothing being read."""
        tests = [WantedTest(each.test, pinned={}) for each in failed]
        again = replace(self, attempt=_SECOND_ATTEMPT, with_codes=False).alone(tests, {})
        return [
            replace(each, status=Status.SKIPPED, calls=(), read={})
            if again[each.test].status is Status.PASSED
            else replace(each, has_failed_twice=True)
            for each in failed
        ]

    def _each(
        self, groups: Sequence[Sequence[WantedTest]], fields: Fields, alone: bool
    ) -> dict[str, TestRun]:
        def run(tests: Sequence[WantedTest]) -> dict[str, TestRun]:
            found = self._ask(replace(self._request(tests, fields), alone=alone))
            lost = found.errors.get("", _NOT_REACHED)
            return {
                each.test: replace(found.runs[each.test], read=found.read, was_alone=alone)
                if each.test in found.runs
                else TestRun(each.test, Status.NOT_RUN, lost, was_alone=alone)
                for each in tests
            }

        results = in_parallel(run, groups, self.task, "Running tests")
        self.task.stop_if_cancelled()
        return {test: run for each in results for test, run in each.items()}

    def _request(self, tests: Sequence[WantedTest], fields: Fields) -> SuiteRequest:
        refs = {ref for each in tests for ref in each.refs if ref in fields}
        return SuiteRequest(
            self.tree,
            self.files,
            self.sources,
            seconds=_SECONDS_BESIDES_TESTS + self.cpu * len(tests),
            cpu=self.cpu,
            tests=tuple(tests),
            fields={ref: dict(fields[ref]) for ref in sorted(refs)},
            attempt=self.attempt,
            with_codes=self.with_codes,
            is_kept=self.is_kept,
            libraries=tuple(self.imports.libraries),
            to_compile=self.imports.modules_of(_files_of(tests), self.tree.ignored),
            earlier_words=self.earlier_words,
            search=self.search,
        )

    def _ask(self, request: SuiteRequest, is_the_watch: bool = False) -> SuiteRun:
        found = SuiteRun()

        def on_step(message: object) -> bool:
            if isinstance(message, Collected):
                found.collected.update(dict.fromkeys(message.tests))
                found.errors.update(message.errors)
                self.imports.note(set(map(file_of, message.tests)), message)
            elif isinstance(message, TestRun):
                found.runs[message.test] = replace(message, inherited=found.inherited)
                self.imports.note_a_run(message)
                if message.may_leave_state and not {*message.ran} <= {*found.inherited}:
                    found.inherited = tuple(sorted({*found.inherited, *message.ran}))
            else:
                return False
            found.read.update(message.read)
            if is_the_watch:
                self.task.expect(TESTS, len(found.collected), SECONDS_A_TEST)
                self.task.expect(RUNS_OF_TESTS, len(found.collected) * 2, SECONDS_A_TEST)
                self.task.progress("Watching the tests", len(found.runs), len(found.collected))
            if self.cpu < CPU_WHEN_CHECKING:
                part = TESTS if is_the_watch else RUNS_OF_TESTS
                self.task.advance(part, isinstance(message, TestRun))
            return True

        try:
            self.pool.ask(request, SuiteEnded, request.seconds + 30, self.task, on_step)
        except AgentLost as error:
            found.errors[""] = str(error)
        self.task.stop_if_cancelled()
        return found


def _files_of(tests: Sequence[WantedTest]) -> set[str]:
    return {file_of(each.test) for each in tests}


def _by_file(tests: Sequence[WantedTest]) -> list[list[WantedTest]]:
    """The longest first."""
    files = defaultdict(list)
    for each in tests:
        files[file_of(each.test)].append(each)
    return sorted(files.values(), key=len, reverse=True)


def _in_shares(tests: Sequence[WantedTest], number: int) -> list[list[WantedTest]]:
    shares: list[list[WantedTest]] = [[] for _ in range(number)]
    for group in _by_file(tests):
        min(shares, key=len).extend(group)
    return [each for each in shares if each]
