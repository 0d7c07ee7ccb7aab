"""Plans a review: one step for each decision that a check leaves to a person."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum

from ..model.frozen import frozen
from ..model.outcomes import Outcome, Report, Verdict
from . import acceptance
from .compare import answers_digest


class Topic(str, Enum):
    """What a step is about, in the order of a review."""

    DOUBT = "renamed?"
    UNDONE = "undone"
    CHANGE = "changed"
    OUTDATED = "outdated"
    CANNOT_RUN = "not pinnable"
    GONE = "gone"
    NEW = "new"

    @property
    def needs_a_reason(self) -> bool:
        return self not in (Topic.DOUBT, Topic.UNDONE, Topic.NEW)


@frozen
class Step:
    topic: Topic
    cause: str
    """The edit, the deletion or the name that all its outcomes come from."""
    outcomes: tuple[Outcome, ...]
    candidates: tuple[str, ...] = ()
    """What the cause may be called now."""

    @property
    def digests(self) -> dict[str, str]:
        return {outcome.ref: answers_digest(outcome) for outcome in self.outcomes}


def steps_of(report: Report, cannot_be_pinned: Mapping[str, str] = {}) -> list[Step]:
    """`cannot_be_pinned` has the changes whose accept the gate has just refused."""
    groups: dict[tuple[Topic, str], list[Outcome]] = {}
    for outcome in report.outcomes:
        if outcome.ref in cannot_be_pinned:
            groups[Topic.CANNOT_RUN, outcome.ref] = [outcome]
        elif topic := topic_of(outcome, report):
            cause = outcome.doubt or outcome.cause or outcome.current_ref
            groups.setdefault((topic, cause), []).append(outcome)
    steps = [
        Step(
            topic,
            cause,
            tuple(sorted(outcomes, key=lambda outcome: outcome.current_ref != cause)),
            tuple(report.renames.doubts.get(cause, outcomes[0].candidates)),
        )
        for (topic, cause), outcomes in groups.items()
    ]
    return sorted(steps, key=lambda step: (list(Topic).index(step.topic), step.cause))


def topic_of(outcome: Outcome, report: Report) -> Topic | None:
    """None if it needs no decision, or if no decision could settle it."""
    verdict = outcome.verdict
    if outcome.acceptable:
        return Topic.UNDONE if outcome.undoes else Topic.CHANGE
    if verdict is Verdict.AMBIGUOUS:
        return Topic.DOUBT if outcome.doubt else Topic.GONE
    if verdict is Verdict.MISSING:
        return None if outcome.renamed_to or outcome.is_refactored else Topic.GONE
    if verdict is Verdict.UNPINNED:
        # Pinning it as new could bury a change in the function that it used to be.
        others = report.having(Verdict.MISSING, Verdict.AMBIGUOUS)
        is_claimed = any(outcome.ref in (e.renamed_to, *e.candidates) for e in others)
        return None if is_claimed else Topic.NEW
    if verdict is Verdict.UNPROBEABLE:
        return Topic.CANNOT_RUN if _is_lost_to_its_own_edit(outcome) else None
    return Topic.OUTDATED if acceptance.needs_a_reason(outcome) else None


def _is_lost_to_its_own_edit(outcome: Outcome) -> bool:
    """A missing package or broken code is to be mended, and is no ground to stop pinning."""
    is_edited = outcome.observation is not None and outcome.observation.is_edited
    return is_edited and not (outcome.breakage or outcome.stopped_by or outcome.lacks)
