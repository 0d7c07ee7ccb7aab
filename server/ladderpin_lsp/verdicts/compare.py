"""Gives a pinned function its verdict from what it answers now."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import replace

from ..model.answers import codes, judging
from ..model.answers.codes import Answer
from ..model.answers.compare import Comparison
from ..model.answers.judging import Terms
from ..model.functions import BrokenFile, Function
from ..model.outcomes import Observation, Outcome, Rung, Verdict
from ..model.pin import Entry
from ..model.protocol.common import Ladder
from ..model.protocol.run import Run
from ..model.refs import name_of
from ..model.refusals import NO_ANSWER, Refusal, RefusalKind, has_kind
from . import phrases


def judge(
    entry: Entry,
    function: Function,
    observation: Observation,
    ladders: Mapping[str, Ladder],
    tolerance: float,
) -> Outcome:
    outcome = Outcome(
        entry.ref,
        Verdict.HELD,
        "",
        entry,
        function,
        observation,
        ladders.get(entry.ladder),
        tolerance=tolerance,
    )
    verdict, detail = _decide(outcome, entry, function, observation)
    if outcome.moved_to:
        detail = phrases.joined(detail, f"moved from {entry.ref} to {function.ref}")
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
        and not any(map(codes.is_not_json, entry.vector))
    )
    fitted_holds = fitted is None or (
        seen.fitted is not None and seen.fitted.vector == fitted.answers
    )
    if shared_holds and fitted_holds and not seen.grown:
        return Verdict.HELD, phrases.not_shown(fitted, seen.fitted)
    rungs = rungs_of(outcome)
    differing = [rung for rung in rungs if rung.differs]
    detail = phrases.difference(rungs) if differing else ""
    if differing and entry.python and seen.python and entry.python != seen.python:
        detail += f"; pinned on Python {entry.python}, probed on {seen.python}"
    grown = seen.grown and f"it grew a side effect: {seen.grown}"
    if any(not rung.off_type for rung in differing):
        return Verdict.CHANGED, phrases.joined(detail, grown)
    if failure := shared.failure or (seen.fitted and seen.fitted.failure):
        return Verdict.UNPROBEABLE, failure.text
    if any(rung.lost for rung in rungs):
        return Verdict.UNPROBEABLE, phrases.no_answer(rungs)
    if grown:
        return Verdict.UNPROBEABLE, grown
    if differing:
        return Verdict.OFF_TYPE, f"{detail}; its type hints rule out every input that differs"
    if shared.unbound:
        return Verdict.ARITY, phrases.unbound(entry, function)
    if any(has_kind(rung.current.refusal, RefusalKind.UNBOUND) for rung in rungs):
        return Verdict.ARITY, phrases.no_answer(rungs)
    if not all(rung.compared for rung in rungs[: len(entry.vector)]):
        return Verdict.EXPIRED, phrases.expired(entry, seen)
    if fitted is not None and fitted.expired:
        return Verdict.EXPIRED, "another tool changed its entry after its fitted rungs were pinned"
    rounding = "within rounding" if any(rung.comparison.rounded for rung in rungs) else ""
    if fitted is not None and seen.fitted is None:
        return Verdict.HELD, phrases.joined(
            rounding, "on the shared ladder alone; its fitted rungs were not run"
        )
    if not all(rung.compared for rung in rungs):
        return Verdict.UNPROBEABLE, phrases.tally(rungs)
    return Verdict.HELD, phrases.joined(rounding, phrases.not_shown(fitted, seen.fitted))


def rungs_of(outcome: Outcome) -> list[Rung]:
    """Every pinned rung that this run was meant to compare, shared ones first."""
    entry, seen, terms = outcome.entry, outcome.observation, outcome.terms
    if entry is None:
        return []
    size, ladder = len(entry.vector), entry.fitted
    fitted: list[Rung] = []
    excused: Collection[int] = ()
    if ladder and not ladder.expired and (seen is None or seen.fitted):
        run = seen.fitted if seen else None
        rows = zip(ladder.calls, ladder.answers, _aligned(run, len(ladder.calls)))
        fitted = [_rung(index, *row, terms) for index, row in enumerate(rows, size)]
        if run is not None and all(each.compared and not each.differs for each in fitted):
            excused = run.off_type
    name, shared = name_of(outcome.current_ref), []
    current = _aligned(seen.run if seen and seen.ladder == entry.ladder else None, size)
    for index, (pinned, answer) in enumerate(zip(entry.vector, current)):
        call = phrases.call(name, outcome.ladder, index, terms.language)
        floats = entry.float_digests.get(pinned, "")
        shared.append(_rung(index, call, pinned, answer, terms, floats, index in excused))
    return [*shared, *fitted]


def _aligned(run: Run | None, size: int) -> list[Answer]:
    return list(run.answers) if run and len(run.answers) == size else [Answer()] * size


def _rung(
    index: int,
    call: str,
    pinned: str,
    answer: Answer,
    terms: Terms,
    float_digest: str = "",
    off_type: bool = False,
) -> Rung:
    refusal, comparison = None, Comparison()
    if answer.error in NO_ANSWER and answer.code != pinned:
        refusal = Refusal(f"{NO_ANSWER[answer.error]} ({answer.error})")
    elif codes.is_not_json(answer.code) and codes.is_not_json(pinned):
        why = "returned a value that the shared ladder cannot compare"
        refusal = Refusal(why, RefusalKind.INCOMPARABLE)
    elif answer.code:
        comparison = judging.compared(pinned, answer, terms, float_digest)
        if comparison.unseen and not comparison.differences:
            why = f"returned a value of type `{comparison.unseen}` that can no longer be read"
            refusal = Refusal(why, RefusalKind.INCOMPARABLE)
    return Rung(
        index, call, pinned, Answer(refusal=refusal) if refusal else answer, comparison, off_type
    )


def answers_digest(outcome: Outcome) -> str:
    """Identifies the answers that a person was shown, before and after."""
    shown = [outcome.current_ref, [[each.pinned, each.current.code] for each in rungs_of(outcome)]]
    if outcome.observation and outcome.observation.grown:
        shown.append(outcome.observation.grown)
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:16]
