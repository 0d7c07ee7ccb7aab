"""Looks for calls of the right types on which one function raises."""

from __future__ import annotations

import contextlib
import time

from ...model.protocol.search import FindRequest, FindResult, SearchJob, Suspect, TrialSummary, Turn
from ...model.refusals import WRONG_TYPE
from ..execution.exceptions import FAILS_IN_A_PROBE, WRONG_SHAPE
from ..processes.supervisor import Supervisor
from ..search.shrink import shrink
from .search_process import SearchProcess, with_a_second_try

_ROUNDS_A_SECOND = 2
_WORK_A_ROUND = 300
_MOST_OF_A_KIND = 3
_NOT_DEFECTS = ("OverflowError", "SystemExit", "OSError")


def find_crashes(request: FindRequest, supervisor: Supervisor) -> FindResult:
    return with_a_second_try([request.new], lambda careful: _find(request, supervisor, careful))


def _find(request: FindRequest, supervisor: Supervisor, careful: bool) -> FindResult:
    job = SearchJob(request.name, request.new, {}, (), careful)
    with contextlib.closing(SearchProcess(supervisor, job)) as side:
        side.reply()
        deadline = time.monotonic() + request.seconds
        # The budget is work, so that a scan repeats. The clock only stops a slow function.
        for _ in range(2 + int(request.seconds * _ROUNDS_A_SECOND) // 2):
            side.ask(Turn(max(deadline - time.monotonic(), 0.1), work=_WORK_A_ROUND))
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
    deadline = time.monotonic() + request.seconds + 1

    def still(calls: list[str]) -> list[str]:
        if time.monotonic() >= deadline:
            return []
        side.ask(Turn(request.seconds, tuple(calls)))
        same = (e for e in side.reply() if (e.error, e.site) == (found.error, found.site))
        return [each.call for each in same if _counts(side, each)]

    factories = [each for made in request.new.factories.values() for each in made]
    shrunk = shrink(found.call, still, factories)
    return Suspect(found.call, shrunk, plain=False, deliberate=found.deliberate)
