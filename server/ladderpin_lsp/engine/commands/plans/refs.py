"""Finds what a report says about a ref that the user has named."""

from __future__ import annotations

from ....model.outcomes import Outcome, Report


def find_outcome(report: Report, ref: str) -> Outcome | None:
    """By the pinned ref, or by the one that the function moved to."""
    return next((each for each in report.outcomes if ref in (each.ref, each.moved_to)), None)


def why_no_outcome(report: Report, ref: str) -> str:
    if ref in report.not_checked:
        return "the paths or flags of this run leave it out"
    if ref in report.not_pinned:
        return f"it is not pinned: {report.not_pinned[ref]}"
    alike = [each for each in report.pin.entries if each.endswith((f"::{ref}", f"/{ref}"))]
    hint = f"did you mean {alike[0]}?" if len(alike) == 1 else "a ref is FILE::NAME, from the root"
    return f"there is no such ref; {hint}"
