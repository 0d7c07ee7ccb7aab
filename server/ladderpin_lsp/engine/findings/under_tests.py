"""Backs a change that shows only inside a test, by running that test in new interpreters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...model.earlier_names import in_todays_names
from ...model.findings import CHANGE, Finding
from ...model.outcomes import Outcome, Rung
from ...model.protocol.run import CallReport
from ...model.protocol.suite import TestRun, WantedTest
from ...model.tested import file_of
from ...verdicts import phrases, under_tests
from ...verdicts.compare import rungs_of
from ..pinning.gate import RUNS, Fresh, Gate
from ..replay.runner import Runner
from .confirm import Confirmer

AS_ITS_TEST_BUILDS_IT = "none, since the input is what its test builds"


def shows_only_under_a_test(outcome: Outcome) -> bool:
    return bool(phrases.first_difference(rungs_of(outcome)).test)


def explain_under_tests(
    confirmer: Confirmer, runner: Runner, outcomes: Sequence[Outcome], against: str
) -> list[Finding]:
    shown = [(each, phrases.first_difference(rungs_of(each))) for each in outcomes]
    if not shown:
        return []
    suite = runner.suite

    def again(fresh: Fresh) -> list[bool]:
        elsewhere = replace(suite, pool=fresh.pool, attempt=fresh.run)
        return [
            _happens_again(each, rung, elsewhere.alone([_wanted(each, rung)], _fields(each)))
            for each, rung in shown
        ]

    with Gate(suite.pool, suite.task) as gate:
        replays = gate.in_each(RUNS, again, "Replaying tests")
    return [
        _finding(confirmer, outcome, rung, [each[index] for each in replays], against)
        for index, (outcome, rung) in enumerate(shown)
    ]


def _wanted(outcome: Outcome, rung: Rung) -> WantedTest:
    tested, ref = outcome.entry and outcome.entry.tested, outcome.current_ref
    if tested and rung.test in tested.tests:
        return WantedTest(rung.test, (ref,), {ref: tested.tests[rung.test].calls})
    return WantedTest(rung.test, (), {})


def _fields(outcome: Outcome) -> dict[str, dict[str, tuple[str, ...]]]:
    tested = outcome.entry and outcome.entry.tested
    return {outcome.current_ref: dict(tested.fields)} if tested else {}


def _happens_again(outcome: Outcome, rung: Rung, runs: dict[str, TestRun]) -> bool:
    run = runs[rung.test]
    if rung.pinned == under_tests.PASSES:
        return under_tests.has_failed(run)
    wanted = outcome.current_ref, rung.call, rung.current.code
    fields = _fields(outcome).get(outcome.current_ref, {})
    seen = ((e.ref, in_todays_names(e.call, fields), e.answer.code) for e in run.calls)
    return wanted in seen


def _finding(
    confirmer: Confirmer, outcome: Outcome, rung: Rung, repeated: list[bool], against: str
) -> Finding:
    assert outcome.function
    finding = Finding(
        CHANGE,
        outcome.current_ref,
        outcome.line,
        rung.call,
        CallReport(rung.current),
        rung.pinned,
        against,
        attempts=len(repeated),
        matches=sum(repeated),
        doubt="" if all(repeated) else "it did not happen again in a fresh process",
        first=rung.call,
        method=AS_ITS_TEST_BUILDS_IT,
        python=confirmer.hello.version,
        implementation=confirmer.hello.implementation,
        no_regression=f"only its own test in {file_of(rung.test)} can make this call",
        terms=outcome.terms,
        differences=rung.differences,
        test=rung.test,
    )
    return confirmer.at(finding, outcome.function.site)
