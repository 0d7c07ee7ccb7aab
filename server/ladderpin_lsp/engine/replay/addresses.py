"""Follows a view by its URL, as when a function has become a class."""

from __future__ import annotations

from ...model.entrances import METHODS, has_requests
from ...model.functions import Function, Kind
from ...model.outcomes import Outcome, Verdict
from ...model.outline import last_word
from ...model.pin import Entry
from ..inventory.placement import Placement
from .runner import Runner


def follow_addresses(runner: Runner, placement: Placement) -> None:
    """Pairs each entry that has lost its function with the new one that now answers its URL."""
    lost = [
        outcome.entry
        for outcome in placement.outcomes
        if outcome.verdict in (Verdict.MISSING, Verdict.AMBIGUOUS) and outcome.entry
        if _is_reached_by_url(outcome.entry)
    ]
    for entry in lost:
        if new := placement.new_functions():
            # A request does not depend on the function that it is made for.
            (tried,) = runner.judged_in_full([(entry, next(iter(new.values())))])
            ran = [new[ref] for ref in sorted(_what_ran(tried)) if ref in new]
            if function := _handler_among(runner, ran):
                placement.pair(entry, function)


def _is_reached_by_url(entry: Entry) -> bool:
    if entry.fitted:
        return not entry.vector and all(has_requests([call]) for call in entry.fitted.calls)
    tests = entry.tested.tests.values() if entry.tested else ()
    return has_requests(call.call for test in tests for call in test.calls)


def _what_ran(outcome: Outcome) -> set[str]:
    seen = outcome.observation
    if seen and seen.fitted:
        return set(seen.fitted.ran.refs)
    runs = seen.tests.runs.values() if seen and seen.tests else ()
    return {ref for run in runs for ref in run.ran_itself}


def _handler_among(runner: Runner, ran: list[Function]) -> Function | None:
    of_classes = (
        e for e in ran if e.site.kind is Kind.CLASS or last_word(e.ref).upper() in METHODS
    )
    if handler := next(of_classes, None):
        return handler
    facts = runner.inventory.facts_anywhere([function.ref for function in ran])
    helpers = {ref for function in ran for ref in facts[function.ref].uses if ref != function.ref}
    outermost = [function for function in ran if function.ref not in helpers]
    return outermost[0] if len(outermost) == 1 else None
