"""Compares what a function answers under its pinned tests, and says who broke a test."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ..model.answers import judging
from ..model.answers.codes import FITTED, Answer
from ..model.answers.compare import Comparison
from ..model.answers.differences import Difference
from ..model.answers.judging import Terms
from ..model.outcomes import Outcome, Rung, UnderTests
from ..model.protocol.suite import IN_SET_UP, INNER, CallInTest, SeenCall, Status, TestRun
from ..model.refusals import NO_ANSWER, Refusal, RefusalKind
from ..model.tested import OUTDATED, PinnedTest, short_name

PASSES = f"{FITTED}passes"
"""The pinned answer of a rung that is a whole test."""
_ANOTHER_INPUT = Refusal("is no longer given that input", RefusalKind.ANOTHER_INPUT)
_TEST_WAS_EDITED = Refusal("belongs to a test that was edited", RefusalKind.TEST_EDITED)
_BOTH_WERE_EDITED = Refusal(
    "has another answer, but its test was edited as well", RefusalKind.BOTH_EDITED
)
_NO_ANSWER_IN_A_FORK = Refusal(
    "was not compared: it is sent in a fork, and that was stopped or cannot be made here"
)


def has_failed(run: TestRun) -> bool:
    return run.status in (Status.FAILED, Status.SLOW)


def matches(pinned: CallInTest, ref: str, run: TestRun) -> list[SeenCall]:
    """The calls with the same input."""
    return [e for e in run.calls if e.ref == ref and pinned.is_asked_by(e.call, e.turn)]


def is_repeated(pinned: CallInTest, ref: str, run: TestRun) -> bool:
    return any(each.answer.code == pinned.answer for each in matches(pinned, ref, run))


def rungs_under_tests(outcome: Outcome, first_index: int) -> list[Rung]:
    """Those of its pinned tests, and then one for each failure that it is blamed for."""
    tested = outcome.entry.tested if outcome.entry else None
    seen = outcome.observation.tests if outcome.observation else None
    rungs: list[Rung] = []

    def add(test: str, call: str, pinned: str, now: Answer | Refusal, found: Comparison) -> None:
        answer = now if isinstance(now, Answer) else Answer(refusal=now)
        rungs.append(Rung(first_index + len(rungs), call, pinned, answer, found, test=test))

    if seen is None:
        return rungs
    blamed_by = {each.test for each in seen.blamed_by}
    for name, test in tested.tests.items() if tested else ():
        under = _UnderOneTest(outcome, test, seen.runs[name], seen)
        for call in test.calls:
            add(name, call.call, call.answer, *under.compare(call))
        if not test.calls and name not in blamed_by:
            add(name, short_name(name), PASSES, under.passing(), Comparison())
    for run in seen.blamed_by:
        now = f"fails: {run.detail}"
        difference = Comparison((Difference("", "passes", now),))
        answer = Answer(FITTED + now, details=run.raised_at)
        add(run.test, short_name(run.test), PASSES, answer, difference)
    return rungs


class _UnderOneTest:
    def __init__(self, outcome: Outcome, test: PinnedTest, run: TestRun, seen: UnderTests) -> None:
        self._ref = outcome.current_ref
        self._terms = Terms(tolerance=outcome.tolerance)
        bridged = outcome.entry.bridged if outcome.entry else None
        self._bridges = bridged.bridges if bridged else {}
        self._run = run
        self._seen = seen
        self._test_was_edited = run.code != test.code or test.code == OUTDATED

    def passing(self) -> Answer | Refusal:
        """An edited test that passes still counts, unless the code was edited too."""
        run, is_in_doubt = self._run, self._test_was_edited and self._seen.is_edited
        if run.status is Status.PASSED and self._ref in run.ran and not is_in_doubt:
            return Answer(PASSES)
        return self._why_not_compared()

    def compare(self, pinned: CallInTest) -> tuple[Answer | Refusal, Comparison]:
        if any(not each.answer.code for each in matches(pinned, self._ref, self._run)):
            return _NO_ANSWER_IN_A_FORK, Comparison()
        calls = [
            each
            for each in matches(pinned, self._ref, self._run)
            if each.answer.error not in NO_ANSWER or each.answer.code == pinned.answer
        ]
        compared = [(e, judging.compared(pinned.answer, e.answer, self._terms)) for e in calls]
        for call, found in compared:
            if not (found.differences or found.unseen):
                return call.answer, found
        differing = [
            (e, found) for e, found in compared if found.differences and self._is_bridged(e)
        ]
        if not differing or self._run.status is Status.NEEDS_A_SERVICE:
            return self._why_not_compared(), Comparison()
        if self._test_was_edited:
            return _BOTH_WERE_EDITED if self._seen.is_edited else _TEST_WAS_EDITED, Comparison()
        call, found = differing[0]
        if pinned.turn in (INNER, IN_SET_UP) and self._may_have_another_input(call):
            return _ANOTHER_INPUT, Comparison()
        return call.answer, found

    def _is_bridged(self, call: SeenCall) -> bool:
        """Whether it passes what the bridges would: their values, and none of a former type."""
        bridges = self._bridges.values()
        if any(bridge.retyped for bridge in bridges):
            return False
        return not bridges or any(call.added.items() <= each.added.items() for each in bridges)

    def _may_have_another_input(self, call: SeenCall) -> bool:
        """An edited caller may have changed what the call does not show, such as private state."""
        if self._run.test not in self._seen.with_other_edits:
            return False
        return not (call.is_whole and self._seen.is_edited)

    def _why_not_compared(self) -> Refusal:
        run, name = self._run, short_name(self._run.test)
        if run.status is Status.GONE:
            why = f"belongs to `{name}`, which {run.detail or 'is gone'}"
            return Refusal(why, RefusalKind.TEST_EDITED)
        if run.status is Status.NOT_RUN:
            return Refusal(f"was not compared, since `{name}` could not be run: {run.detail}")
        if self._test_was_edited:
            return _TEST_WAS_EDITED
        if run.status is Status.PASSED:
            return _ANOTHER_INPUT
        if run.status is Status.SKIPPED:
            return Refusal(f"belongs to `{name}`, which is skipped", RefusalKind.ANOTHER_INPUT)
        why = f"was not reached, since `{name}` now fails: {run.detail}"
        is_explained = run.test not in self._seen.unexplained
        return Refusal(why, RefusalKind.ANOTHER_INPUT if is_explained else RefusalKind.OTHER)


def blamed_for(
    ran_itself: Collection[str],
    ran: Collection[str],
    edited: Collection[str],
    with_edited_tables: Collection[str],
    changed: Collection[str],
) -> list[str] | None:
    """Who broke a test that is unedited. None if nothing explains it.

    An edited function whose answer has moved is explanation enough. What the test ran itself comes
    before what only ran on import.
    """
    if found := [each for each in ran if each in edited and each in changed]:
        return found
    if found := [each for each in ran_itself if each in edited]:
        return found
    if any(each in changed for each in ran):
        return []
    by_rank = (ran_itself, with_edited_tables), (ran, edited), (ran, with_edited_tables)
    suspects = ([each for each in refs if each in among] for refs, among in by_rank)
    return next(filter(None, suspects), None)


def standing_for(run: TestRun, holders: Collection[str], edited: Collection[str]) -> list[str]:
    """Who is to show a failure that no function which ran explains, so that it fails the check.

    Its cause may be a decorator that turned the request away, a URL table or an unpinned class.
    """
    not_reached = [ref for ref in holders if ref not in run.ran]
    by_rank = (edited, not_reached, run.ran_itself, holders)
    return next(filter(None, ([ref for ref in holders if ref in some] for some in by_rank)))


def failures_by_ref(
    blame: Mapping[str, Sequence[str]], runs: Mapping[str, TestRun]
) -> dict[str, list[TestRun]]:
    found: dict[str, list[TestRun]] = {}
    for test, refs in sorted(blame.items()):
        for ref in refs:
            found.setdefault(ref, []).append(runs[test])
    return found
