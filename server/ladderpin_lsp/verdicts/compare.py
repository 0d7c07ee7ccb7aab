"""Gives a pinned function its verdict from what it answers now."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace

from ..model import answers
from ..model.answers import Answer
from ..model.functions import BrokenFile, Function
from ..model.outcomes import Observation, Outcome, Rung, Verdict
from ..model.pin import Entry
from ..model.protocol.common import Ladder
from ..model.protocol.run import Run
from ..model.refs import name_of
from ..model.refusals import NO_ANSWER, Refusal, RefusalKind, has_kind
from . import phrases


def judge(
    entry: Entry, function: Function, observation: Observation, ladders: Mapping[str, Ladder]
) -> Outcome:
    outcome = Outcome(
        entry.ref, Verdict.HELD, "", entry, function, observation, ladders.get(entry.ladder)
    )
    verdict, detail = _decide(outcome, entry, function, observation)
    if outcome.moved_to:
        detail = f"{detail}; " * bool(detail) + f"moved from {entry.ref} to {function.ref}"
    run = observation.fitted or observation.run
    unloadable = has_kind(run.failure, RefusalKind.IMPORT_FAILED) and verdict is Verdict.UNPROBEABLE
    broken = BrokenFile(str(run.failure), function.site.line) if unloadable else None
    return replace(outcome, verdict=verdict, detail=detail, broken=broken)


def _decide(
    outcome: Outcome, entry: Entry, function: Function, seen: Observation
) -> tuple[Verdict, str]:
    fitted, shared = entry.fitted, seen.run
    shared_holds = not entry.vector or (
        (seen.ladder, shared.vector) == (entry.ladder, entry.vector)
        and not any(map(answers.is_not_json, entry.vector))
    )
    fitted_holds = fitted is None or (
        seen.fitted is not None and seen.fitted.vector == fitted.answers
    )
    if shared_holds and fitted_holds:
        return Verdict.HELD, phrases.unreached(fitted, seen.fitted)
    rungs = rungs_of(outcome)
    differing = [rung for rung in rungs if rung.differs]
    detail = phrases.difference(rungs, function.language) if differing else ""
    if differing and entry.python and seen.python and entry.python != seen.python:
        detail += f"; pinned on Python {entry.python}, probed on {seen.python}"
    if any(not rung.off_type for rung in differing):
        return Verdict.CHANGED, detail
    if failure := shared.failure or (seen.fitted and seen.fitted.failure):
        return Verdict.UNPROBEABLE, failure.text
    if any(rung.lost for rung in rungs):
        return Verdict.UNPROBEABLE, phrases.no_answer(rungs)
    if differing:
        return Verdict.OFF_TYPE, f"{detail}; its type hints rule out every input that differs"
    if shared.unbound:
        return Verdict.ARITY, phrases.unbound(entry, function)
    if any(has_kind(rung.current.refusal, RefusalKind.UNBOUND) for rung in rungs):
        return Verdict.ARITY, phrases.no_answer(rungs)
    if not shared_holds:
        return Verdict.EXPIRED, phrases.expired(entry, seen)
    if fitted is not None and fitted.expired:
        return Verdict.EXPIRED, "another tool changed its entry after its fitted rungs were pinned"
    return Verdict.HELD, "on the shared ladder alone; its fitted rungs were not run"


def rungs_of(outcome: Outcome) -> list[Rung]:
    """Every pinned rung that this run was meant to compare, shared ones first."""
    entry, seen = outcome.entry, outcome.observation
    if entry is None:
        return []
    name = name_of(outcome.current_ref)
    language = outcome.function.language if outcome.function else entry.language
    calls = [phrases.call(name, outcome.ladder, n, language) for n in range(len(entry.vector))]
    current = _aligned(seen.run if seen and seen.ladder == entry.ladder else None, len(calls))
    pinned, excused = list(entry.vector), set()
    if entry.fitted and not entry.fitted.expired and (seen is None or seen.fitted):
        run = seen.fitted if seen else None
        calls += entry.fitted.calls
        pinned += entry.fitted.answers
        current += _aligned(run, len(entry.fitted.calls))
        if run is not None and run.vector == entry.fitted.answers:
            excused = set(run.off_type)
    rows = enumerate(zip(calls, pinned, current))
    return [_rung(index, *row, index in excused) for index, row in rows]


def _aligned(run: Run | None, size: int) -> list[Answer]:
    return list(run.answers) if run and len(run.answers) == size else [Answer()] * size


def _rung(index: int, call: str, pinned: str, answer: Answer, off_type: bool) -> Rung:
    if answer.error in NO_ANSWER and answer.code != pinned:
        answer = Answer(refusal=Refusal(f"{NO_ANSWER[answer.error]} ({answer.error})"))
    elif answers.is_not_json(answer.code) and answers.is_not_json(pinned):
        why = "returned a value that the shared ladder cannot compare"
        answer = Answer(refusal=Refusal(why, RefusalKind.INCOMPARABLE))
    compared = bool(answer.code)
    return Rung(index, call, pinned, answer, compared and answer.code != pinned, compared, off_type)


def answers_digest(outcome: Outcome) -> str:
    """Identifies the answers that a person was shown, before and after."""
    shown = [outcome.current_ref, [[each.pinned, each.current.code] for each in rungs_of(outcome)]]
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:16]
