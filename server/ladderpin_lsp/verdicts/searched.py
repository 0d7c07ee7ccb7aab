"""Puts what the search of an edit found together with what the pin's rungs showed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..model.outcomes import Outcome, Report, Searched, Verdict, in_order
from ..model.outline import is_file
from ..model.refs import name_of
from . import phrases
from .compare import answers_digest, rung_of

NOT_SEARCHED = "edited, and not searched"


def with_both(first: Searched | None, second: Searched) -> Searched:
    """Gives one result for two steps of a search."""
    if first is None or second.witness:
        return second
    if first.verdict is Verdict.HELD:
        return replace(first, detail=phrases.joined(first.detail, second.detail))
    if first.verdict is not Verdict.UNPROBEABLE or first.breakage:
        return first
    detail = f"{second.detail}; no other input was compared: {first.detail}"
    return replace(first, verdict=second.verdict, detail=detail)


def with_its_search(outcome: Outcome, found: Searched) -> Outcome:
    """Gives the outcome of a function that the search has shown to be changed or broken."""
    replayed = outcome.replayed or outcome
    if found.witness is None:
        return replace(
            outcome,
            verdict=found.verdict,
            detail=found.detail,
            breakage=found.breakage,
            replayed=replayed,
        )
    detail = phrases.moved(rung_of(found.witness, 0))
    if outcome.entry:
        detail += f" (against {found.witness.against}; no pinned rung has this input)"
    return replace(
        outcome,
        verdict=Verdict.CHANGED,
        detail=phrases.joined(
            detail, found.detail, phrases.where_from(outcome) if outcome.entry else ""
        ),
        witness=found.witness,
        replayed=replayed,
    )


def caused_by(outcome: Outcome, edits: Sequence[str]) -> Outcome:
    """Names the edits that a function uses, which was not edited itself."""
    verb = "was" if len(edits) == 1 else "were"
    words = f"it uses {_names(edits)}, which {verb} edited" if edits else ""
    cause = edits[0] if len(edits) == 1 else ""
    return replace(outcome, cause=cause, detail=phrases.joined(outcome.detail, words))


def masked_by(accepted: Sequence[str]) -> str:
    return f"the change to {_names(accepted)}, which the pin has already, hides any other"


def _names(edits: Sequence[str]) -> str:
    return phrases.some([f"`{edit if is_file(edit) else name_of(edit)}`" for edit in edits], "and")


def with_the_last_search(replayed: Report, last: Report) -> Report:
    """Carries over what a search found, for as long as it takes to search again.

    That goes only for a function which reads as it did, and whose rungs show what they did.
    """
    found = {outcome.ref: outcome for outcome in last.outcomes if outcome.replayed}
    if not found or replayed.pin is not last.pin:
        return replayed
    outcomes = {outcome.ref: outcome for outcome in replayed.outcomes}
    for ref, before in found.items():
        then, now, function = before.replayed, outcomes.get(ref), before.function
        today = replayed.functions.get(before.current_ref)
        if function and (today is None or today.site.text != function.site.text):
            continue
        if before.entry is None or (then and now and _shows(then) == _shows(now)):
            outcomes[ref] = replace(before, function=today)
    return replace(replayed, outcomes=in_order(outcomes.values()))


def _shows(outcome: Outcome) -> object:
    return outcome.verdict, answers_digest(outcome)


def not_searched(outcome: Outcome, why: str) -> Outcome:
    detail = phrases.joined(f"{NOT_SEARCHED}: {why}", outcome.detail)
    return replace(outcome, detail=detail, replayed=outcome.replayed or outcome)
