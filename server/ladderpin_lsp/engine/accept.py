"""Writes intended changes into the pin, with their reason."""

from __future__ import annotations

from collections.abc import Mapping

from ..model.outcomes import Outcome, Report
from ..model.pin import DETERMINISTIC, Entry
from ..pinfile import store
from ..verdicts import acceptance
from .changes import RACED, Change, Changes, is_unmoved, require_reason, widen_scope
from .check import check
from .gate import candidates_of, pass_gate
from .observer import Observer

_INCOMPARABLE = "it returns a value that is not JSON data, which the shared ladder cannot compare"


def accept(
    observer: Observer, wanted: Mapping[str, str | None] | None, reason: str | None, runs: int
) -> Changes:
    """`wanted` maps refs to the digest of the answers that were shown. None takes every change."""
    reason = require_reason(reason)
    inventory, report, changes = observer.inventory, check(observer), Changes()
    if wanted is None:
        wanted = dict.fromkeys(each.ref for each in report.having(*acceptance.ACCEPTABLE))
    chosen: dict[str, Outcome] = {}
    for ref, digest in wanted.items():
        outcome = find_outcome(report, ref)
        if outcome is None:
            changes.refused[ref] = why_no_outcome(report, ref)
        elif refusal := acceptance.refusal(outcome, digest):
            changes.refused[ref] = refusal
        else:
            chosen[outcome.ref] = outcome
    results = pass_gate(observer, candidates_of(chosen.values()), runs)
    passed: list[tuple[str, Entry]] = []
    for ref, outcome in chosen.items():
        result = results[outcome.current_ref]
        if isinstance(result, str):
            changes.refused[ref] = result
        else:
            passed.append((ref, result))
    if passed:
        inventory.task.stop_if_cancelled()
        with store.editing(inventory.project.pin_path) as edit:
            for ref, entry in passed:
                if is_unmoved(edit, report.pin, ref, entry.ref):
                    _write(edit, ref, entry, reason, changes)
                else:
                    changes.refused[ref] = RACED
            widen_scope(edit, inventory.project, changes)
    return changes


def _write(edit: store.Edit, ref: str, entry: Entry, reason: str, changes: Changes) -> None:
    edit.draft.move(ref, entry.ref)
    edit.draft.give_reason(entry.ref, reason, was=ref)
    if any(code.startswith("X:") for code in entry.vector):
        # Only the type of such an answer is recorded, so a later `held` would not be true.
        edit.draft.set_not_pinned(entry.ref, _INCOMPARABLE)
        changes.done.append(Change(entry.ref, "accepted", f"no longer pinned: {_INCOMPARABLE}"))
        return
    edit.draft.put(entry)
    changes.unchecked += entry.determinism != DETERMINISTIC
    changes.done.append(Change(entry.ref, "accepted", f"moved from {ref}" * (ref != entry.ref)))


def find_outcome(report: Report, ref: str) -> Outcome | None:
    """By the pinned ref, or by the one that the function moved to."""
    return next((each for each in report.outcomes if ref in (each.ref, each.moved_to)), None)


def why_no_outcome(report: Report, ref: str) -> str:
    if ref in report.not_checked:
        return "its file is outside the paths given"
    if ref in report.pin.not_pinned:
        return f"it is not pinned: {report.pin.not_pinned[ref]}"
    alike = [each for each in report.pin.entries if each.endswith((f"::{ref}", f"/{ref}"))]
    hint = f"did you mean {alike[0]}?" if len(alike) == 1 else "a ref is FILE::NAME, from the root"
    return f"there is no such ref; {hint}"
