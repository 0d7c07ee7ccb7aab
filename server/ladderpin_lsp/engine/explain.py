"""Backs the changes that a check found with evidence."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..model.findings import CHANGE, Finding
from ..model.hunts import Sight
from ..model.messages import FITTED
from ..model.outcomes import Outcome, Verdict
from ..model.refs import PYTHON
from ..verdicts import phrases
from ..verdicts.compare import rungs_of
from .inventory import Inventory
from .witnessing import Claim, Witness

_METHOD = "the shortest differing rung, since a pin has no answer for any other input"


def explain(witness: Witness, inventory: Inventory, outcomes: Iterable[Outcome]) -> list[Finding]:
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
            if [*map(phrases.raises, (each.pinned, each.current.code))]
            == [*map(phrases.raises, (first.pinned, first.current.code))]
        ]
        rung = min(
            alike or [first],
            key=lambda each: (
                bool(re.search(r"^V#|\.\.\. #\w{12}$", each.pinned)),
                not each.pinned.startswith(FITTED),
                len(each.call),
            ),
        )
        finding = Finding(
            CHANGE,
            function.ref,
            function.site.line,
            rung.call,
            Sight(phrases.answer(rung.current, function.language)),
            rung.pinned,
            "the pin",
            first=first.call if len(first.call) >= len(rung.call) else rung.call,
            method=_METHOD,
            no_regression="only Python is replayed" * (function.language != PYTHON),
        )
        if function.language != PYTHON:
            foreign.append(finding)
            continue
        if not rung.pinned.startswith(FITTED):
            currents[finding.id] = rung.current.code
        fields = entry.fitted.fields if entry.fitted else {}
        claims.append(
            Claim(finding, function.site, inventory.plan(function.ref).uses_sets, None, fields)
        )
    return [*witness.with_tests(witness.replayed(claims), currents), *foreign]
