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
from ..running.inventory import Inventory
from .confirm import Claim, Confirmer

_METHOD = "the shortest differing rung, since a pin has no answer for any other input"


def explain(
    confirmer: Confirmer, inventory: Inventory, outcomes: Iterable[Outcome]
) -> list[Finding]:
    outcomes = list(outcomes)
    inventory.need_facts(each.current_ref for each in outcomes)
    claims, currents, foreign = [], {}, []
    for outcome in outcomes:
        function, entry = outcome.function, outcome.entry
        if outcome.verdict is not Verdict.CHANGED or not function or not entry:
            continue
        rungs = rungs_of(outcome)
        first = phrases.first_difference(rungs)
        alike = [
            each
            for each in rungs
            if each.differs and not each.off_type
            if [*map(codes.raises, (each.pinned, each.current.code))]
            == [*map(codes.raises, (first.pinned, first.current.code))]
        ]
        rung = min(
            alike or [first],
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
            "the pin",
            first=first.call if len(first.call) >= len(rung.call) else rung.call,
            method=_METHOD,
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
    return [*confirmer.with_tests(confirmer.replayed(claims), currents), *foreign]
