"""Backs the changes that a check found with evidence."""

from __future__ import annotations

from collections.abc import Iterable

from ...model.answers import codes
from ...model.findings import CHANGE, Finding
from ...model.outcomes import Outcome, Verdict
from ...model.protocol.run import CallReport
from ...model.refs import PYTHON
from ...verdicts import phrases
from ...verdicts.compare import rungs_of
from ..replay.runner import Runner
from .confirm import Claim, Confirmer
from .under_tests import explain_under_tests, shows_only_under_a_test

_THE_PIN = "the pin"
_METHOD = "the shortest differing rung, since a pin has no answer for any other input"
_AS_SHOWN = "none, since this is the rung that its warning shows"


def explain(
    confirmer: Confirmer, runner: Runner, outcomes: Iterable[Outcome], as_shown: bool
) -> list[Finding]:
    inventory, outcomes = runner.inventory, list(outcomes)
    inventory.need_facts(each.current_ref for each in outcomes)
    claims, currents, foreign, under_tests, found = [], {}, [], [], []
    for outcome in outcomes:
        function, entry = outcome.function, outcome.entry
        if outcome.verdict is Verdict.CHANGED and outcome.witness:
            found.append(outcome.witness)
            continue
        if outcome.verdict is not Verdict.CHANGED or not function or not entry:
            continue
        if shows_only_under_a_test(outcome):
            under_tests.append(outcome)
            continue
        rungs = [each for each in rungs_of(outcome) if not each.test]
        first = phrases.first_difference(rungs)
        alike = [
            each
            for each in rungs
            if each.differs and not each.off_type
            if [*map(codes.raises, (each.pinned, each.current.code))]
            == [*map(codes.raises, (first.pinned, first.current.code))]
        ]
        rung = min(
            [first] if as_shown else alike or [first],
            key=lambda each: (
                each.differences[0].hidden,
                not codes.is_fitted(each.pinned),
                len(each.call),
            ),
        )
        finding = Finding(
            CHANGE,
            function.ref,
            function.site.line,
            rung.call,
            CallReport(rung.current),
            rung.pinned,
            _THE_PIN,
            first=first.call if len(first.call) >= len(rung.call) else rung.call,
            method=_AS_SHOWN if as_shown else _METHOD,
            terms=outcome.terms,
            differences=rung.differences,
            no_regression=("only Python is replayed" if function.language != PYTHON else ""),
        )
        if function.language != PYTHON:
            foreign.append(finding)
            continue
        if not codes.is_fitted(rung.pinned):
            currents[finding.id] = rung.current.code
        fields = entry.fitted.question if entry.fitted else {}
        claims.append(
            Claim(finding, function.site, inventory.facts_of(function.ref).uses_sets, None, fields)
        )
    inside = explain_under_tests(confirmer, runner, under_tests, _THE_PIN)
    written = confirmer.with_tests([*confirmer.replayed(claims), *found], currents)
    return [*written, *inside, *foreign]
