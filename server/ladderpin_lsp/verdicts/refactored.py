"""Lets a private helper change without a reason, where no caller can tell."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from ..model.outcomes import Outcome, Verdict
from ..model.refs import name_of
from . import phrases
from .compare import rungs_of

_EXCUSABLE = (Verdict.CHANGED, Verdict.OFF_TYPE, Verdict.ARITY, Verdict.EXPIRED, Verdict.MISSING)


def is_private(ref: str) -> bool:
    """True if its name, or that of its class, starts with one underscore."""
    return any(word[:1] == "_" and not word.endswith("__") for word in name_of(ref).split("."))


def hidden_by_their_callers(
    callers: Mapping[str, Collection[str]], holding: Collection[str]
) -> set[str]:
    """Gives the helpers from which every way up leads to a function that holds."""
    hidden: set[str] = set()
    while more := {
        ref
        for ref in callers.keys() - hidden
        if all(caller in holding or caller in hidden for caller in callers[ref])
    }:
        hidden |= more
    return hidden


def excused(outcome: Outcome, callers: Collection[str]) -> Outcome:
    """Gives it as a look that needs no reason, unless it fails a test that is unedited."""
    replayed = outcome.replayed or outcome
    seen = replayed.observation
    fails_a_test = bool(seen and seen.tests and seen.tests.broken)
    if outcome.verdict not in _EXCUSABLE or outcome.renamed_to or fails_a_test:
        return outcome
    names = phrases.some([f"`{name_of(caller)}`" for caller in sorted(callers)], "and")
    words = f"it is private, and was edited along with {names}, in which nothing changed"
    if outcome.verdict is Verdict.MISSING:
        return replace(
            outcome, detail=f"it is gone; {words}", is_refactored=True, replayed=replayed
        )
    rungs = rungs_of(outcome)
    example = (
        phrases.moved(phrases.first_difference(rungs)) if any(e.differs for e in rungs) else ""
    )
    return replace(
        replayed,
        verdict=Verdict.EXPIRED,
        detail=phrases.joined(words, example),
        cause="",
        is_refactored=True,
        replayed=replayed,
    )
