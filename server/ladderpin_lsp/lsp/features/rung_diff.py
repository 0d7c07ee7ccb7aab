"""A function's rungs laid out for reading, pinned against current."""

from __future__ import annotations

from ...model.answers import RAISED, Answer, is_fitted, raises
from ...model.outcomes import Outcome, Rung
from ...model.refs import PYTHON
from ...verdicts import phrases
from ...verdicts.compare import rungs_of


def in_reading_order(rungs: list[Rung]) -> list[Rung]:
    """Those that differ, those with no answer, those that return, those that raise."""
    return sorted(
        rungs,
        key=lambda r: (not r.differs, r.compared, raises(r.pinned), not is_fitted(r.pinned)),
    )


def answers(rung: Rung, language: str) -> tuple[str, str]:
    """Pinned and current. Where the rung holds, both say only what was compared."""
    pinned = phrases.answer(Answer(rung.pinned), language)
    current = phrases.answer(rung.current, language)
    if not rung.compared or rung.differs:
        return pinned, current
    return (pinned, pinned) if rung.pinned == RAISED else (current, current)


def sides(outcome: Outcome) -> list[tuple[str, str]]:
    """The pinned line and the current line of each rung."""
    language = outcome.function.language if outcome.function else PYTHON
    pairs = [(rung.call, *answers(rung, language)) for rung in in_reading_order(rungs_of(outcome))]
    return [(f"{call} -> {was}", f"{call} -> {now}") for call, was, now in pairs]


def unified(outcome: Outcome) -> list[str]:
    """Only the rungs that differ, or all of them if none does."""
    pairs = sides(outcome)
    differing = [line for was, now in pairs if was != now for line in (f"-{was}", f"+{now}")]
    return [
        f"--- pinned  {outcome.ref}",
        f"+++ current {outcome.current_ref}",
        f"@@ {phrases.tally(rungs_of(outcome))} @@",
        *(differing or [f" {now}" for _, now in pairs]),
    ]
