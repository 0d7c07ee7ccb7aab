"""Makes ladders of the project's tests: records calls under a few, and puts them to the gate."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from ...model.entrances import is_sent_by_a_client, is_sent_on
from ...model.functions import FunctionFacts
from ...model.paths import UNNAMED
from ...model.protocol.suite import (
    IN_SET_UP,
    INNER,
    CallInTest,
    SeenCall,
    Status,
    TestRun,
    WantedTest,
)
from ...model.refusals import NO_ANSWER
from ...model.strength import not_in_runs
from ...model.tested import FLICKER, NEED_ORDER, OUTDATED, PinnedTest, Tested, why_left_out
from ...pool.task import RUNS_OF_TESTS
from ...syntax import statements
from ...verdicts.under_tests import is_repeated
from ..cache.imports_of_tests import ImportsOfTests
from ..replay.suite import CPU_WHEN_PINNING, SECONDS_A_TEST, Suite
from .choose_tests import Choices
from .gate import Fresh, Gate, runs_needed, todays_date
from .machine import Machine
from .neighbours import Neighbours

_MOST_CALLS_A_TEST, _ENOUGH_CALLS = 3, 6
"""Once a function has enough, each further test adds only one."""
_ROUNDS = 3
"""A function that loses a test to the gate is given another."""
_FIRST_RUNS = 2
"""Of the gate. They tell which tests the later runs may as well take alone from the start."""
_ADDRESS_OR_SCRATCH = re.compile(r"\b0x[0-9a-f]{6,}|ladderpin-world-")

_Ladders = dict[str, dict[str, PinnedTest]]
"""By ref, and then by test."""


class TestRecorder:
    def __init__(
        self, suite: Suite, facts: Mapping[str, FunctionFacts], watched: Mapping[str, TestRun]
    ) -> None:
        """`facts` has every function that is to get a ladder."""
        self._suite = replace(suite, cpu=CPU_WHEN_PINNING)
        self._facts = facts
        self._machine = Machine(suite.tree.root, suite.pool.hello(suite.task))
        self._watched = watched
        self._fields: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        self._statements: dict[tuple[str, str], tuple[int, ...]] = {}
        self._may_fail: set[tuple[str, str]] = set()
        self._with_sets: set[tuple[str, str]] = set()
        self._failing: set[str] = set()
        self._sent_on: dict[tuple[str, str], str] = {}
        """For a handler and a test that only leads up to it, any call that was pinned there."""
        self.left_out: dict[str, tuple[str, str]] = {}
        """For a test, the kind of reason and its words."""

    def ladders(self, earlier: Mapping[str, Tested], gate: Gate) -> dict[str, Tested]:
        """`earlier` has the tests that a function keeps already."""
        self._may_fail = {
            (ref, name)
            for ref, each in earlier.items()
            for name, test in each.tests.items()
            if test.code == OUTDATED
        }
        self._sent_on = {
            (ref, name): call.call
            for ref, each in earlier.items()
            for name, test in each.tests.items()
            for call in test.calls
            if is_sent_on(call.call)
        }
        choices, neighbours, ladders = Choices(self._watched), Neighbours(self._watched), _Ladders()
        wishes = {
            ref: list(earlier[ref].tests if ref in earlier else ()) for ref in sorted(self._facts)
        }
        tried: dict[str, set[str]] = defaultdict(set)
        expected = 0
        for _ in range(_ROUNDS):
            for ref, tests in wishes.items():
                kept = {*tests, *ladders.get(ref, ())}
                tests += choices.tests_for(ref, kept, {*self.left_out, *(tried[ref] - kept)})
                if not any((ref, test) in self._sent_on for test in kept):
                    more = neighbours.tests_for(ref, {*self.left_out, *tried[ref], *tests})
                    self._sent_on.update({(ref, test): "" for test in more})
                    tests += more
                tried[ref].update(tests)
            expected += len({test for tests in wishes.values() for test in tests}) * (gate.runs + 1)
            self._suite.task.expect(RUNS_OF_TESTS, expected, SECONDS_A_TEST)
            for ref, tests_kept in self._gated(self._recorded(wishes, ladders), gate).items():
                ladders.setdefault(ref, {}).update(tests_kept)
            wishes = {
                ref: [] for ref, tests in wishes.items() if {*tests} - {*ladders.get(ref, ())}
            }
        return {ref: self._tested(ref, tests) for ref, tests in ladders.items() if tests}

    def _tested(self, ref: str, tests: dict[str, PinnedTest]) -> Tested:
        facts = self._facts[ref]
        effects = tuple(sorted(facts.effect_kinds))
        started = {number for test in tests for number in self._statements[ref, test]}
        return Tested(
            dict(sorted(tests.items())),
            facts.code,
            facts.tables,
            dict(self._fields[ref]),
            effects,
            not_in_runs(statements.parsed(facts.statements), started) if started else None,
        )

    def _recorded(self, wishes: Mapping[str, Sequence[str]], earlier: _Ladders) -> _Ladders:
        wanted = [replace(each, sent_on=self._sent_on_by(each)) for each in _wanted(wishes)]
        runs = self._suite.alone(wanted, self._fields)
        ladders: _Ladders = defaultdict(dict)
        for ref, tests in wishes.items():
            known = {call for each in earlier.get(ref, {}).values() for call in each.calls}
            for run in (runs[each] for each in tests):
                is_outdated = run.status is Status.FAILED and (ref, run.test) in self._may_fail
                self._failing.update([run.test] if is_outdated else [])
                if (is_outdated or self._is_usable(run)) and ref in run.ran:
                    calls = self._calls_to_keep(ref, run, known)
                    if (ref, run.test) in self._sent_on and not calls:
                        continue
                    known.update(calls)
                    code = OUTDATED if is_outdated else run.code
                    ladders[ref][run.test] = PinnedTest(code, calls, run.data_files)
                    self._note_fields(ref, run)
                    self._statements[ref, run.test] = run.statements.get(ref, ())
                    if self._facts[ref].sets.may_show_after(run.ran):
                        self._with_sets.add((ref, run.test))
        return ladders

    def _sent_on_by(self, wanted: WantedTest) -> dict[str, str]:
        found = ((ref, self._sent_on.get((ref, wanted.test))) for ref in wanted.refs)
        return {ref: call for ref, call in found if call is not None}

    def _is_usable(self, run: TestRun) -> bool:
        if run.status is Status.PASSED:
            if run.code and not self._is_private(run.test):
                return True
            self.left_out[run.test] = FLICKER, "its name is not the same everywhere"
            return False
        watched = self._watched.get(run.test)
        if watched and watched.status is Status.PASSED and run.status is not Status.SLOW:
            kind = FLICKER if run.drew or run.status is Status.GONE else NEED_ORDER
        else:
            kind = why_left_out(run.status)
        self.left_out[run.test] = kind, run.why_it_ended
        return False

    def _note_fields(self, ref: str, run: TestRun) -> None:
        fields = self._fields[ref]
        for kind, names in run.fields.get(ref, {}).items():
            fields[kind] = tuple(sorted({*fields.get(kind, ()), *names}))

    def _calls_to_keep(
        self, ref: str, run: TestRun, known: Collection[CallInTest]
    ) -> tuple[CallInTest, ...]:
        """Those that the test made come first. Each has an answer that the others lack."""
        seen = [each for each in run.calls if each.ref == ref]
        usable = [each for each in seen if not each.borrowed and self._can_be_pinned(each, seen)]
        # A request shows all that its handler's own call would.
        usable = [each for each in usable if is_sent_by_a_client(each.call)] or usable
        calls = [CallInTest(each.call, each.answer.code, each.turn) for each in usable]
        if (earlier := self._sent_on.get((ref, run.test))) is not None:
            # One is enough for a handler: the one that it had, or else the one that shows most.
            calls = [each for each in calls if is_sent_on(each.call)]
            calls.sort(key=lambda each: (each.call != earlier, -len(each.answer), len(each.call)))
            return () if any(is_sent_on(each.call) for each in known) else tuple(calls[:1])
        fresh = [each for each in calls if each not in known] or calls[:1]
        by_answer: dict[str, CallInTest] = {}
        for each in sorted(fresh, key=lambda each: (each.turn == IN_SET_UP, each.turn == INNER)):
            by_answer.setdefault(each.answer, each)
        most = _MOST_CALLS_A_TEST if len(known) < _ENOUGH_CALLS else 1
        return tuple(by_answer.values())[:most]

    def _can_be_pinned(self, call: SeenCall, seen: Iterable[SeenCall]) -> bool:
        if not call.answer.code or call.answer.error in NO_ANSWER:
            return False
        if self._is_private(call.call + call.answer.code + call.answer.whole):
            return False
        checkout = os.path.basename(self._suite.tree.root)
        if self._facts[call.ref].knows_its_place and checkout in call.answer.code:
            return False
        # With two answers to what looks like one input, the real input is out of sight.
        answers = {each.answer.code for each in seen if each.call == call.call}
        return call.turn not in (INNER, IN_SET_UP) or len(answers) == 1

    def _is_private(self, text: str) -> bool:
        """Or peculiar to this machine, this process or this day."""
        is_local = self._machine.shows_in([text]) is not None or UNNAMED in text
        return is_local or todays_date() in text or bool(_ADDRESS_OR_SCRATCH.search(text))

    def _gated(self, ladders: _Ladders, gate: Gate) -> _Ladders:
        """Only what new interpreters repeat, with other hash seeds and random numbers, stays."""
        # The further runs are for the order of a set, which only an answer can show.
        needed = {
            (ref, name): runs_needed(gate.runs, bool(test.calls) and (ref, name) in self._with_sets)
            for ref, tests in ladders.items()
            for name, test in tests.items()
        }
        apart: set[str] = set()

        def is_as_recorded(run: TestRun) -> bool:
            # A call that a cache has spared, or that has another input, is simply dropped.
            return run.status is (Status.FAILED if run.test in self._failing else Status.PASSED)

        def replay(fresh: Fresh) -> tuple[dict[str, list[str]], dict[str, TestRun]]:
            wishes = {
                ref: [name for name in tests if fresh.run <= needed[ref, name]]
                for ref, tests in ladders.items()
            }
            suite = replace(
                self._suite, pool=fresh.pool, attempt=fresh.run, imports=ImportsOfTests()
            )
            suite = replace(suite, cpu=CPU_WHEN_PINNING * 2, with_codes=False)
            wanted = [
                replace(e, pinned={ref: ladders[ref][e.test].calls for ref in e.refs})
                for e in _wanted(wishes)
            ]
            by_name = {each.test: each for each in wanted}
            runs = suite.replay(
                [each for each in wanted if each.test not in apart],
                self._fields,
                lambda run: is_as_recorded(run) and _has_its_requests(by_name[run.test], run),
            )
            others = [each for each in wanted if each.test in apart]
            return wishes, {**runs, **suite.alone(others, self._fields)}

        most = max(needed.values(), default=0)
        replays = gate.in_each(min(most, _FIRST_RUNS), replay, "Repeating tests")
        apart.update(name for _, runs in replays for name in runs if runs[name].was_alone)
        replays += gate.in_each(most, replay, "Repeating tests", _FIRST_RUNS + 1)
        every = (run for _, again in replays for run in again.values())
        flickering = {
            run.test: (FLICKER, run.why_it_ended) for run in every if not is_as_recorded(run)
        }
        self.left_out.update(flickering)
        steady: _Ladders = defaultdict(dict)
        for ref, tests in ladders.items():
            for name in tests.keys() - flickering.keys():
                others = [again[name] for asked, again in replays if name in asked.get(ref, ())]
                calls = tuple(
                    call
                    for call in tests[name].calls
                    if all(is_repeated(call, ref, each) for each in others)
                )
                needs_calls = name in self._failing or (ref, name) in self._sent_on
                if all(ref in each.ran for each in others) and (calls or not needs_calls):
                    steady[ref][name] = replace(tests[name], calls=calls)
        return steady


def _has_its_requests(test: WantedTest, run: TestRun) -> bool:
    """Rows that an earlier test has left can show in a response, though the test passes."""
    pinned = ((ref, call) for ref, calls in (test.pinned or {}).items() for call in calls)
    return all(
        is_repeated(call, ref, run) for ref, call in pinned if is_sent_by_a_client(call.call)
    )


def _wanted(wishes: Mapping[str, Iterable[str]]) -> list[WantedTest]:
    refs = defaultdict(list)
    for ref, tests in wishes.items():
        for test in tests:
            refs[test].append(ref)
    return [WantedTest(test, tuple(refs[test])) for test in sorted(refs)]
