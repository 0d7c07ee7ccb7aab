"""Gives a pinned function its verdict from what it answers now."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace

from ..model.messages import RAISED, Answer, Ladder
from ..model.outcomes import BrokenFile, Function, Observation, Outcome, Rung, Verdict
from ..model.pin import Entry
from ..model.refs import name_of
from . import phrases

# Where a rung used to return, these say more about the probe's surroundings than the function.
_NO_ANSWER = {
    "RecursionError": "hit a limit",
    "MemoryError": "hit a limit",
    "ImportError": "could not import something",
    "ModuleNotFoundError": "could not import something",
}


def judge(
    entry: Entry, function: Function, observation: Observation, ladders: Mapping[str, Ladder]
) -> Outcome:
    outcome = Outcome(
        entry.ref, Verdict.HELD, "", entry, function, observation, ladders.get(entry.ladder)
    )
    verdict, detail = _decide(outcome, entry, function, observation)
    if outcome.moved_to:
        detail = f"{detail}; " * bool(detail) + f"moved from {entry.ref} to {function.ref}"
    run = observation.run
    broken = BrokenFile(run.failure, function.site.line) if run.import_failed else None
    return replace(outcome, verdict=verdict, detail=detail, broken=broken)


def _decide(
    outcome: Outcome, entry: Entry, function: Function, observation: Observation
) -> tuple[Verdict, str]:
    run = observation.run
    if run.failure:
        return Verdict.UNPROBEABLE, run.failure
    if run.unbound:
        return Verdict.ARITY, phrases.unbound(entry, function)
    if observation.ladder != entry.ladder or len(run.answers) != len(entry.vector):
        return Verdict.EXPIRED, phrases.expired(entry, observation)
    if run.vector == entry.vector and not any(code[:2] == "X:" for code in entry.vector):
        return Verdict.HELD, ""
    rungs = rungs_of(outcome)
    if any(rung.differs for rung in rungs):
        detail = phrases.difference(rungs, function.language)
        if entry.python and observation.python and entry.python != observation.python:
            detail += f"; pinned on Python {entry.python}, probed on {observation.python}"
        return Verdict.CHANGED, detail
    return Verdict.UNPROBEABLE, phrases.no_answer(rungs)


def rungs_of(outcome: Outcome) -> list[Rung]:
    """Every pinned rung, with its current answer where there is one."""
    entry, observation = outcome.entry, outcome.observation
    if entry is None:
        return []
    answers = [Answer()] * len(entry.vector)
    if (
        observation is not None
        and observation.ladder == entry.ladder
        and len(observation.run.answers) == len(entry.vector)
    ):
        answers = list(observation.run.answers)
    name = name_of(outcome.current_ref)
    language = outcome.function.language if outcome.function else entry.language
    return [
        _rung(index, phrases.call(name, outcome.ladder, index, language), pinned, answer)
        for index, (pinned, answer) in enumerate(zip(entry.vector, answers))
    ]


def _rung(index: int, call: str, pinned: str, answer: Answer) -> Rung:
    if answer.code == RAISED and answer.note in _NO_ANSWER and pinned != RAISED:
        answer = Answer(note=f"{_NO_ANSWER[answer.note]} ({answer.note})")
    elif answer.code.startswith("X:") and pinned.startswith("X:"):
        answer = Answer(note="returned a value that the shared ladder cannot compare")
    compared = bool(answer.code)
    return Rung(index, call, pinned, answer, compared and answer.code != pinned, compared)


def answers_digest(outcome: Outcome) -> str:
    """Identifies the answers that a person was shown, before and after."""
    shown = [outcome.current_ref, [[each.pinned, each.current.code] for each in rungs_of(outcome)]]
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:16]
