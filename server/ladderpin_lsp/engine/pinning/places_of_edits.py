"""Finds where the edit is, for a change that shows at a route and comes from no function.

Such an edit is to a template, a model, a schema, a table of URLs or a setting.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...model.entrances import request_in
from ...model.functions import Kind
from ...model.outcomes import Outcome, Verdict
from ...verdicts.compare import rungs_of
from ..inventory.inventory import Inventory
from .other_edits import first_edited_line


def with_places_of_edits(inventory: Inventory, outcomes: Sequence[Outcome]) -> list[Outcome]:
    def is_no_function(cause: str) -> bool:
        function = inventory.functions.get(cause)
        return function is None or function.site.kind in (Kind.CLASS, Kind.VALUE)

    changed = (
        e for e in outcomes if e.verdict is Verdict.CHANGED and e.cause and is_no_function(e.cause)
    )
    causes = {
        e.cause for e in changed if any(r.differs and request_in(r.call) for r in rungs_of(e))
    }
    there = (e for e in causes if (inventory.project.root / e.partition("::")[0]).is_file())
    lines = {cause: first_edited_line(inventory, cause) for cause in there}
    return [
        replace(outcome, line_of_its_cause=lines[outcome.cause])
        if outcome.verdict is Verdict.CHANGED and outcome.cause in lines
        else outcome
        for outcome in outcomes
    ]
