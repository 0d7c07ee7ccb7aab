"""The totals of the whole workspace, for a client that has a status item."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import Any

from ...model.outcomes import Report, Verdict
from ...model.text import printable
from ...verdicts import phrases
from ..checking.pin_checker import PinChecker
from ..editor.settings import OFF

STATUS = "ladderpin/status"


def status(checkers: Collection[PinChecker]) -> dict[str, Any]:
    reports = [each.result.report for each in checkers if each.result]
    counts: Counter[Verdict] = sum((each.counts for each in reports), Counter())
    broken = sum(len(each.broken_outcomes) for each in reports)
    notes = []
    for checker in checkers:
        name = f"{checker.folder.path.name}: " if len(checkers) > 1 else ""
        notes += [printable(name + line) for line in _notes(checker)]
    return {
        "busy": any(checker.busy for checker in checkers),
        "searching": any(checker.background.is_under_way for checker in checkers),
        "pins": len(checkers),
        "pinsNotChecked": len(checkers) - len(reports),
        "pinsInConflict": sum(checker.is_in_conflict for checker in checkers),
        "pinsOff": sum(map(_is_off, checkers)),
        "held": counts[Verdict.HELD],
        "changed": counts[Verdict.CHANGED],
        "differs": sum(bool(each.witness) for report in reports for each in report.acceptable),
        "crashes": sum(len(checker.background.crashes) for checker in checkers),
        "notSettled": sum(map(phrases.not_settled, reports)) + broken,
        "broken": broken,
        "notPinned": sum(map(_not_pinned, reports)),
        "notes": notes,
    }


def _is_off(checker: PinChecker) -> bool:
    return checker.folder.settings.run == OFF and not (checker.result or checker.error)


def _not_pinned(report: Report) -> int:
    """A file that does not parse counts as one."""
    listed = sum(ref in report.functions for ref in report.not_pinned)
    return listed + report.counts[Verdict.UNPINNED] + len(report.unreadable)


def _notes(checker: PinChecker) -> list[str]:
    if checker.result is None:
        if _is_off(checker):
            return ["the setting `run` is off, so nothing is compared until you ask"]
        return [str(checker.error or ("checking" if checker.busy else "not checked yet"))]
    report = checker.result.report
    notes = [phrases.denominator(report), *phrases.caveats(report)]
    if report.renames.names:
        notes.append(phrases.followed(report.renames))
    if checker.background.error:
        notes.append(f"the edits were not searched: {checker.background.error}")
    return notes
