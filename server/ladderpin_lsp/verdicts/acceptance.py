"""What may be accepted."""

from __future__ import annotations

from ..model.outcomes import Outcome, Verdict
from ..model.refusals import RefusalKind, has_kind
from . import phrases
from .compare import answers_digest, rungs_of

MOVED_ON = "the saved file no longer gives the answers that were shown; save and look again"


def refusal(outcome: Outcome, digest: str | None) -> str:
    """Why a change cannot be accepted; empty if it can go on to the gate."""
    if not outcome.acceptable:
        why = f"only a change can be accepted, and its verdict is `{outcome.label}`"
        return f"{why}; `update` pins it again with a reason" if needs_a_reason(outcome) else why
    if digest is not None and digest != answers_digest(outcome):
        return MOVED_ON
    rungs = rungs_of(outcome)
    seen = outcome.observation
    if failure := seen and (seen.run.failure or (seen.fitted and seen.fitted.failure)):
        return failure.text
    # Rungs that no longer bind, or have expired, are replaced.
    if any(rung.lost and not rung.test for rung in rungs):
        return f"a rung without an answer cannot be pinned: {phrases.no_answer(rungs)}"
    return ""


def needs_a_reason(outcome: Outcome) -> bool:
    """To be pinned again. Rungs that expired only because a test moved on are renewed without."""
    if outcome.is_refactored:
        return False
    if outcome.verdict is not Verdict.EXPIRED:
        return outcome.verdict is Verdict.ARITY
    rungs = rungs_of(outcome)
    if any(has_kind(each.current.refusal, RefusalKind.BOTH_EDITED) for each in rungs):
        return True
    return not rungs or not all(each.has_expired for each in rungs)
