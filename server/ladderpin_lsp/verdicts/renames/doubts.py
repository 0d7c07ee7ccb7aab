"""A difference that may be only a rename is neither a change nor a pass."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...model.outcomes import Outcome, Rung, Verdict
from ...model.outline import is_parameter, last_word, owner_of
from ...model.refusals import RefusalKind, has_kind
from ...model.renames import Renames
from .. import phrases
from ..compare import rungs_of


def with_doubts(outcomes: Sequence[Outcome], renames: Renames) -> list[Outcome]:
    if not renames.doubts:
        return list(outcomes)
    return [_with_a_doubt(each, renames) for each in outcomes]


def _with_a_doubt(outcome: Outcome, renames: Renames) -> Outcome:
    if outcome.verdict not in (Verdict.CHANGED, Verdict.ARITY):
        return outcome
    rungs = rungs_of(outcome)
    places = [f"{each.path} {each.was}" for rung in rungs for each in rung.differences]
    places = places or [each.call for each in rungs if _no_longer_fits(each)]
    doubts = [_doubt_in(each, renames) for each in places]
    if not doubts or not all(doubts):
        return outcome
    detail = phrases.doubt(doubts[0], renames)
    return replace(outcome, verdict=Verdict.AMBIGUOUS, detail=detail, doubt=doubts[0])


def _no_longer_fits(rung: Rung) -> bool:
    return has_kind(rung.current.refusal, RefusalKind.UNBOUND)


def _doubt_in(text: str, renames: Renames) -> str:
    for name in renames.doubts:
        word = re.escape(last_word(name))
        if is_parameter(name):
            pattern = rf"\b{word}="
        elif "::" in owner_of(name):
            pattern = rf"\.{word}\b|\b{word}="
        else:
            pattern = rf"\b{word}[(.]|\b(raises|extends) {word}\b"
        if re.search(pattern, text):
            return name
    return ""
