"""Makes a rung of an input that a search found, with its old answer or with its new one."""

from __future__ import annotations

from dataclasses import replace

from ..agent.fitted.performing import abridge
from ..model.errors import LadderpinError
from ..model.findings import Finding
from ..model.messages import FITTED, RunRequest
from ..model.outcomes import Outcome, Verdict
from ..model.pin import Entry, Fitted
from ..pinfile import store
from ..verdicts.acceptance import MOVED_ON
from .admission import admit
from .changes import RACED, Change, Changes, is_unmoved, require_reason
from .check import judged
from .observer import Observer


def pin_old_answer(observer: Observer, finding: Finding) -> Changes:
    """The function is then `changed` until it is fixed. Its replays stand in for the gate."""
    _, entry = _held(observer, finding)
    effects = tuple(sorted(observer.inventory.plan(finding.ref).effects))
    old = entry.fitted or Fitted((), (), {}, "", effects, 0, 0)
    fitted = replace(
        old,
        calls=(*old.calls, finding.call),
        answers=(*old.answers, FITTED + abridge(finding.was[len(FITTED) :])),
        fields={**finding.now.fields, **old.fields},
    )
    change = Change(finding.ref, "pinned", f"{finding.call}, with its old answer")
    return _write(observer, replace(entry, fitted=fitted), change, None)


def accept_new_answer(
    observer: Observer, finding: Finding, reason: str | None, runs: int
) -> Changes:
    reason, ref = require_reason(reason), finding.ref
    outcome, _ = _held(observer, finding)
    result = admit(observer, [], runs, [outcome], {ref: (finding.call,)})[ref]
    if isinstance(result, str):
        return Changes(refused={ref: result})
    return _write(observer, result, Change(ref, "accepted"), reason)


def _held(observer: Observer, finding: Finding) -> tuple[Outcome, Entry]:
    """Raises unless the saved code still does what the user was shown."""
    inventory, ref = observer.inventory, finding.ref
    entry, function = inventory.pin.entries.get(ref), inventory.functions.get(ref)
    if entry and function and not (entry.fitted and finding.call in entry.fitted.calls):
        (outcome,) = judged(observer, [(entry, function)])
        if outcome.verdict is Verdict.HELD:
            subject = observer.fitted_subject(function, (finding.call,), finding.now.fields)
            request = RunRequest(subject, inventory.prober.seconds)
            (run,) = inventory.prober.run_imported([request], inventory.task, "Probing")
            if run.vector == (FITTED + abridge(finding.now.answer),):
                return outcome, entry
    raise LadderpinError(f"{ref}: {MOVED_ON}")


def _write(observer: Observer, entry: Entry, change: Change, reason: str | None) -> Changes:
    inventory, ref = observer.inventory, entry.ref
    inventory.task.stop_if_cancelled()
    with store.editing(inventory.project.pin_path) as edit:
        if not is_unmoved(edit, inventory.pin, ref):
            return Changes(refused={ref: RACED})
        edit.draft.put(entry)
        if reason is not None:
            edit.draft.give_reason(ref, reason, was=ref)
    return Changes([change])
