"""A function's rungs as a unified diff, pinned against current."""

from __future__ import annotations

from ..model.messages import Answer
from ..model.outcomes import Outcome
from ..model.refs import PYTHON
from ..verdicts import phrases
from ..verdicts.compare import rungs_of


def sides(outcome: Outcome) -> list[tuple[str, str]]:
    """The pinned line and the current line of each rung. They are equal where the rung holds."""
    language = outcome.function.language if outcome.function else PYTHON
    lines = []
    for rung in rungs_of(outcome):
        now = f"{rung.call} -> {phrases.answer(rung.current, language)}"
        was = f"{rung.call} -> {phrases.answer(Answer(rung.pinned), language)}"
        lines.append((now if rung.compared and not rung.differs else was, now))
    return lines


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
