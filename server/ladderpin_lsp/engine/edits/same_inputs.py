"""Runs tests on both versions of the code, and compares what its functions answer there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.answers import judging
from ...model.answers.codes import FITTED, Answer
from ...model.answers.differences import Difference
from ...model.answers.judging import Terms
from ...model.findings import CHANGE, Finding
from ...model.frozen import frozen
from ...model.protocol.run import CallReport
from ...model.protocol.suite import IN_SET_UP, INNER, CallInTest, Status, TestRun, WantedTest
from ...model.refusals import NO_ANSWER, WRONG_TYPE
from ...model.signatures import EARLIER_SIGNATURE
from ...model.tested import file_of, short_name
from ...verdicts import under_tests
from ..findings.under_tests import AS_ITS_TEST_BUILDS_IT
from ..pinning.gate import RUNS, Fresh, Gate, runs_needed
from ..pinning.machine import Machine
from ..replay.suite import Suite
from .reshaped import Reshaped
from .versions import Versions

_NOT_MEANT_FOR_IT = (*WRONG_TYPE, "NameError", *NO_ANSWER)


class Sides(NamedTuple):
    """One version of the tests, beside each version of the code."""

    old: Suite
    new: Suite


@frozen
class Suspect:
    """An input with two answers, or with no `call`, a test that passed and now fails."""

    ref: str
    test: str
    now: Answer
    differences: tuple[Difference, ...]
    call: CallInTest | None = None

    @staticmethod
    def of_a_failure(ref: str, run: TestRun) -> Suspect:
        now = f"fails: {run.detail}"
        return Suspect(ref, run.test, Answer(FITTED + now), (Difference("", "passes", now),))

    def as_a_finding(self, versions: Versions, runs: int) -> Finding:
        """Once that many new interpreters have repeated it."""
        confirmer, pair = versions.confirmer, versions.pairs.get(self.ref)
        call = self.call or CallInTest(short_name(self.test), under_tests.PASSES)
        finding = Finding(
            CHANGE,
            self.ref,
            1,
            call.call,
            CallReport(self.now),
            call.answer,
            versions.earlier.revision.label,
            attempts=runs,
            matches=runs,
            first=call.call,
            method=AS_ITS_TEST_BUILDS_IT,
            python=confirmer.hello.version,
            implementation=confirmer.hello.implementation,
            no_regression=f"only its own test in {file_of(self.test)} can make this call",
            terms=Terms(tolerance=confirmer.config.tolerance),
            differences=self.differences,
            test=self.test,
        )
        return confirmer.at(finding, pair.new.site) if pair else finding


class SameInputs:
    def __init__(
        self,
        versions: Versions,
        sides: Sides,
        tests: Mapping[str, Collection[str]],
        reshaped: Reshaped,
    ) -> None:
        """`tests` has for each test the functions whose calls are to be read, as they are now."""
        self._versions = versions
        self._earlier = versions.earlier
        self._sides = sides
        self._reshaped = reshaped
        self._terms = Terms(tolerance=versions.confirmer.config.tolerance)
        self._machines = [Machine(side.tree.root, versions.confirmer.hello) for side in sides]
        self._fields: dict[str, dict[str, tuple[str, ...]]] = {
            ref: {} for refs in tests.values() for ref in refs
        }
        first = [WantedTest(test, self._then(refs)) for test, refs in tests.items()]
        self.before = sides.old.alone(first, self._old_fields())
        self._calls = {
            test: {ref: self._usable_calls(ref, self.before[test]) for ref in refs}
            for test, refs in tests.items()
        }
        for test, refs in tests.items():
            self._note_fields(refs, self.before[test])
        wanted = [WantedTest(test, tuple(calls), calls) for test, calls in self._calls.items()]
        self.now = sides.new.alone(wanted, self._new_fields())

    def differing(self, test: str) -> Iterator[Suspect]:
        """Gives for each function the first input that has another answer now."""
        for ref, calls in self._calls[test].items():
            found = (self._suspect(ref, test, call) for call in calls)
            if suspect := next(filter(None, found), None):
                yield suspect

    def confirmed(self, suspects: Sequence[Suspect]) -> list[Finding]:
        """Gives those that new interpreters repeat, on both versions."""
        if not suspects:
            return []
        suite, runs = self._sides.new, runs_needed(RUNS, any(map(self._may_show_a_set, suspects)))

        def again(fresh: Fresh) -> list[bool]:
            old, new = (replace(side, pool=fresh.pool, attempt=fresh.run) for side in self._sides)
            before = old.alone(self._wanted(suspects, in_the_baseline=True), self._old_fields())
            now = new.alone(self._wanted(suspects, in_the_baseline=False), self._new_fields())
            return [self._is_repeated(e, before[e.test], now[e.test]) for e in suspects]

        with Gate(suite.pool, suite.task) as gate:
            replays = gate.in_each(runs, again, "Replaying tests")
        return [
            suspect.as_a_finding(self._versions, runs)
            for suspect, repeated in zip(suspects, zip(*replays))
            if all(repeated)
        ]

    def _may_show_a_set(self, suspect: Suspect) -> bool:
        if (pair := self._versions.pairs.get(suspect.ref)) is None:
            return False
        sides = (pair.old, self.before), (pair.new, self.now)
        return any(it.sets.may_show_after(runs[suspect.test].ran) for it, runs in sides)

    def _then(self, refs: Collection[str]) -> tuple[str, ...]:
        return tuple(map(self._earlier.ref_then, refs))

    def _old_fields(self) -> dict[str, dict[str, tuple[str, ...]]]:
        earlier = self._earlier
        return {earlier.ref_then(ref): earlier.fields(ref, e) for ref, e in self._fields.items()}

    def _new_fields(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """A call is spelled by the baseline's parameters, so that one text is one input."""
        found = dict(self._fields)
        for ref, fields in self._fields.items():
            if (then := self._reshaped.earlier_parameters(ref)) is not None:
                found[ref] = {**fields, EARLIER_SIGNATURE: then}
        return found

    def _note_fields(self, refs: Collection[str], run: TestRun) -> None:
        """The baseline says which members to read, so that one added since is no change."""
        for ref in refs:
            for kind, names in run.fields.get(self._earlier.ref_then(ref), {}).items():
                self._fields[ref][kind] = tuple(sorted({*self._fields[ref].get(kind, ()), *names}))

    def _usable_calls(self, ref: str, run: TestRun) -> tuple[CallInTest, ...]:
        """The input is surely the same only if the test gave it, or if all of it could be seen."""
        seen = [call for call in run.calls if call.ref == self._earlier.ref_then(ref)]
        answers = defaultdict(set)
        for call in seen:
            answers[call.call].add(call.answer.code)
        usable = (
            CallInTest(call.call, call.answer.code, call.turn)
            for call in seen
            if call.turn not in (INNER, IN_SET_UP)
            or (call.is_whole and len(answers[call.call]) == 1)
            if not call.borrowed and call.answer.error not in _NOT_MEANT_FOR_IT
            if not self._is_local(call.call + call.answer.code + call.answer.whole)
        )
        return tuple(
            sorted(dict.fromkeys(usable), key=lambda call: call.turn in (INNER, IN_SET_UP))
        )

    def _is_local(self, text: str) -> bool:
        return any(machine.shows_in([text]) for machine in self._machines)

    def _suspect(self, ref: str, test: str, call: CallInTest) -> Suspect | None:
        alike = under_tests.matches(call, ref, self.now[test])
        answers = [seen.answer for seen in alike if not seen.added]
        found = [judging.compared(call.answer, now, self._terms).differences for now in answers]
        if not found or not all(found) or self.now[test].status is Status.NEEDS_A_SERVICE:
            return None
        if answers[0].error in NO_ANSWER or self._is_local(answers[0].code + answers[0].whole):
            return None
        return Suspect(ref, test, answers[0], found[0], call)

    def _wanted(self, suspects: Sequence[Suspect], in_the_baseline: bool) -> list[WantedTest]:
        calls: dict[str, dict[str, tuple[CallInTest, ...]]] = {e.test: {} for e in suspects}
        for suspect in suspects:
            if suspect.call:
                ref = self._earlier.ref_then(suspect.ref) if in_the_baseline else suspect.ref
                calls[suspect.test][ref] = (suspect.call,)
        return [WantedTest(test, tuple(by_ref), by_ref) for test, by_ref in calls.items()]

    def _is_repeated(self, suspect: Suspect, before: TestRun, now: TestRun) -> bool:
        if suspect.call is None:
            return before.status is Status.PASSED and under_tests.has_failed(now)
        as_now = replace(suspect.call, answer=suspect.now.code)
        return under_tests.is_repeated(
            suspect.call, self._earlier.ref_then(suspect.ref), before
        ) and under_tests.is_repeated(as_now, suspect.ref, now)
