"""Decides which changes `accept` takes on to the gate, and why it refuses the others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ....model.outcomes import Outcome, Report
from ....verdicts import acceptance
from ...pinning.changes import Changes
from .refs import find_outcome, why_no_outcome


def choose(
    report: Report,
    wanted: Mapping[str, str | None] | None,
    groups: Mapping[str, Sequence[Outcome]],
    changes: Changes,
) -> list[Outcome]:
    """`wanted` maps refs to the digest of the answers that were shown. None takes every change.

    `groups` adds, for each cause, the changes that come from it alone.
    """
    if wanted is None:
        wanted = dict.fromkeys(outcome.ref for outcome in report.acceptable)
        broken = (outcome for outcome in report.broken_outcomes if not outcome.acceptable)
        changes.left.update({e.ref: f"it is `{e.label}`: {e.detail}" for e in broken})
    for cause, group in groups.items():
        if not any(outcome.cause == cause for outcome in report.acceptable):
            changes.refused[cause] = "no change is known to come from it"
        wanted = {**dict.fromkeys(outcome.ref for outcome in group), **wanted}
    chosen: dict[str, Outcome] = {}
    for ref, digest in wanted.items():
        outcome = find_outcome(report, ref)
        if outcome is None:
            changes.refused[ref] = why_no_outcome(report, ref)
        elif refusal := acceptance.refusal(outcome, digest):
            changes.refused[ref] = refusal
            if outcome.acceptable and refusal != acceptance.MOVED_ON:
                changes.cannot_be_pinned.append(ref)
        else:
            chosen[outcome.ref] = outcome
    return list(chosen.values())
