"""What may be accepted."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.answers import codes
from ..model.outcomes import Outcome, Rung, Verdict
from ..model.pin import SEARCH, Pin
from ..model.refusals import Refusal, RefusalKind, has_kind
from . import phrases
from .compare import answers_digest, rungs_of

MOVED_ON = "the saved file no longer gives the answers that were shown; save and look again"
_UNFINISHED = (RefusalKind.OTHER, RefusalKind.NOT_RUN, RefusalKind.PROCESS_ENDED)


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
    if any(rung.lost and not rung.test for rung in rungs) and not unfinished_rungs(rungs):
        return f"a rung without an answer cannot be pinned: {phrases.no_answer(rungs)}"
    return ""


def unfinished_rungs(rungs: Sequence[Rung]) -> list[Rung]:
    """Give the rungs that no longer finish, if they are few and odd enough to be replaced.

    Code that hangs on most of its own rungs, or on a call that a person or a test made, is broken.
    """
    lost = [rung for rung in rungs if rung.lost and not rung.test]
    own = [rung for rung in rungs if codes.is_fitted(rung.pinned) and not rung.test]
    returning = sum(rung.compared and not codes.raises(rung.current.code) for rung in own)
    if returning <= sum(rung.lost for rung in own) or any(
        r.origin not in ("", SEARCH) for r in lost
    ):
        return []
    return lost if all(_is_unfinished(rung.current.refusal) for rung in lost) else []


def _is_unfinished(why: Refusal | None) -> bool:
    """A call that was blocked, or that lacks a module, has to be mended in another way."""
    if why is None or why.kind not in _UNFINISHED:
        return False
    return not (why.breakage and (why.breakage.wanted or why.breakage.is_in_the_application))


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


def shares_its_function(outcome: Outcome, pin: Pin) -> bool:
    """Its function has become one with another, whose entry it could not be folded into."""
    return outcome.moved_to in pin.entries
