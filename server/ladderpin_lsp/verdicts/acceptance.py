"""What may be accepted."""

from __future__ import annotations

from ..model.outcomes import Outcome
from . import phrases
from .compare import answers_digest, rungs_of

MOVED_ON = "the saved file no longer gives the answers that were shown; save and look again"


def refusal(outcome: Outcome, digest: str | None) -> str:
    """Why a change cannot be accepted; empty if it can go on to the gate."""
    if not outcome.acceptable:
        return f"it is `{outcome.verdict.value}`, and only a change can be accepted"
    if digest is not None and digest != answers_digest(outcome):
        return MOVED_ON
    rungs = rungs_of(outcome)
    seen = outcome.observation
    if failure := seen and (seen.run.failure or (seen.fitted and seen.fitted.failure)):
        return failure.text
    # Rungs that no longer bind, or have expired, are replaced.
    if any(rung.lost for rung in rungs):
        return f"a rung without an answer cannot be pinned: {phrases.no_answer(rungs)}"
    return ""
