"""Looks for calls of the right types on which one function raises."""

from __future__ import annotations

import contextlib

from ...model.protocol.search import FindRequest, FindResult, SearchJob, Suspect, TrialSummary, Turn
from ...model.refusals import WRONG_TYPE
from ..processes.supervisor import Supervisor
from ..reading.exceptions import FAILS_IN_A_PROBE, WRONG_SHAPE
from ..search.meter import A_SECOND
from ..search.select.shrink import shrink
from .search_process import SearchProcess, budget_of, with_a_second_try

_TURNS = 4
_PATIENCE = 8
"""It ends early once a part of the budget, one in so many, has shown nothing new."""
_MOST_OF_A_KIND = 3
_NOT_DEFECTS = ("OverflowError", "SystemExit", "OSError")


def find_crashes(request: FindRequest, supervisor: Supervisor) -> FindResult:
    return with_a_second_try([request.new], lambda careful: _find(request, supervisor, careful))


def _find(request: FindRequest, supervisor: Supervisor, careful: bool) -> FindResult:
    budget = budget_of(request)
    job = SearchJob(request.name, request.new, {}, (), careful, budget // 2)
    with contextlib.closing(SearchProcess(supervisor, job)) as side:
        side.wait_until_ready(request.seconds_of_a_stall)
        while side.work < budget and side.last.work_in_vain < budget // _PATIENCE:
            side.ask(Turn(budget // _TURNS))
            side.reply()
        answered = [e for e in side.trials.values() if e.answer and e.error not in FAILS_IN_A_PROBE]
        first: dict[tuple[str, str], TrialSummary] = {}
        for each in sorted(answered, key=lambda each: (each.distance, len(each.call), each.call)):
            if (each.error, each.site) not in first and _counts(side, each):
                first[each.error, each.site] = each
        if not first and not side.ever_returned:
            blocked = next((each for each in side.trials.values() if each.lost), None)
            why = f"{blocked.call} {blocked.lost}" if blocked else "no call was found that it takes"
            return FindResult(failure=why)
        chosen = [
            each
            for deliberate in (False, True)
            for each in [e for e in first.values() if e.deliberate == deliberate][:_MOST_OF_A_KIND]
        ]
        return FindResult(tuple(_suspect(request, side, each) for each in chosen), len(answered))


def _counts(side: SearchProcess, trial: TrialSummary) -> bool:
    if not trial.error or not trial.meant or trial.site == WRONG_SHAPE:
        return False
    if trial.deliberate:
        return True
    if trial.error in _NOT_DEFECTS:
        return False
    if not side.ever_returned:
        # With no call that works, nothing shows which types it takes.
        return trial.error == "NameError" or (trial.vouched and trial.error not in WRONG_TYPE)
    return trial.vouched or side.takes_the_types_of(trial.call)


def _suspect(request: FindRequest, side: SearchProcess, found: TrialSummary) -> Suspect:
    limit = side.work + budget_of(request) + A_SECOND

    def still(calls: list[str]) -> list[str]:
        if side.work >= limit:
            return []
        side.ask(Turn(limit - side.work, tuple(calls)))
        same = (e for e in side.reply() if (e.error, e.site) == (found.error, found.site))
        return [each.call for each in same if _counts(side, each)]

    factories = [each for made in request.new.factories.values() for each in made]
    shrunk = shrink(found.call, still, factories)
    return Suspect(found.call, shrunk, plain=False, deliberate=found.deliberate)
