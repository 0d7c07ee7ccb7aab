"""Makes a rung of an input that a search found, with its old answer or with its new one."""

from __future__ import annotations

from dataclasses import replace

from ...model.answers.codes import FORMAT
from ...model.effects import ASKED, COPIES
from ...model.errors import LadderpinError
from ...model.findings import Finding
from ...model.outcomes import Outcome, Verdict
from ...model.pin import GIVEN, Entry, Fitted
from ...model.protocol.run import RunRequest
from ...model.refusals import Refusal
from ...pinfile import store
from ...verdicts.acceptance import MOVED_ON
from ..pinning.determinism import RUNS
from ..pinning.entries import admit
from ..pinning.new_rungs import check_new_rungs
from ..pinning.writing import RACED, Change, Changes, is_unmoved, require_reason
from ..running.runner import Runner
from .accept import find_outcome
from .check import check

_ONLY_SHARING = "its values are the same, and one rung cannot pin that they are copies"


def pin_old_answer(runner: Runner, finding: Finding) -> Changes:
    """The function is then `changed` until it is fixed. Its replays stand in for the gate."""
    outcome, entry = _held(runner, finding)
    if finding.differences and all(each.is_sharing for each in finding.differences):
        return Changes(refused={finding.ref: _ONLY_SHARING})
    if entry.has_earlier_names or (entry.fitted and entry.fitted.format != FORMAT):
        moved = admit(runner, [], RUNS, [outcome]).results[finding.ref]
        if isinstance(moved, Refusal):
            return Changes(refused={finding.ref: moved.text})
        checked = check_new_rungs(runner, [outcome], {finding.ref: moved}, RUNS)
        entry = checked.entries.get(finding.ref, moved)
    # Its other rungs have not been asked what they share, so that question stays as it is.
    read = {key: names for key, names in finding.now.fields.items() if key != COPIES}
    kinds = {*read.pop(ASKED, ()), *runner.inventory.facts_of(finding.ref).effect_kinds}
    old = entry.fitted or Fitted(calls=(), answers=(), effects=tuple(sorted(kinds)))
    rungs = {**dict(zip(old.calls, old.answers)), finding.call: finding.was}
    fitted = replace(
        old,
        calls=tuple(rungs),
        answers=tuple(rungs.values()),
        fields={**read, **old.fields},
        origins={**old.origins, finding.call: GIVEN},
        rating=None,
        unreached=None,
    )
    change = Change(finding.ref, "pinned", f"{finding.call}, with its old answer")
    return _write(runner, replace(entry, fitted=fitted), change, None)


def accept_new_answer(runner: Runner, finding: Finding, reason: str | None, runs: int) -> Changes:
    reason, ref = require_reason(reason), finding.ref
    outcome, _ = _held(runner, finding)
    result = admit(runner, [], runs, [outcome], {ref: (finding.call,)}).results[ref]
    if isinstance(result, Refusal):
        return Changes(refused={ref: result.text})
    return _write(runner, result, Change(ref, "accepted"), reason)


def _held(runner: Runner, finding: Finding) -> tuple[Outcome, Entry]:
    """Raises unless the saved code still does what the user was shown."""
    inventory, ref = runner.inventory, finding.ref
    entry, function = inventory.pin.entries.get(ref), inventory.functions.get(ref)
    if entry and function and not (entry.fitted and finding.call in entry.fitted.calls):
        # Whether a failing test is this function's doing, only a whole check can tell.
        outcome = find_outcome(check(runner), ref)
        if outcome and outcome.verdict is Verdict.HELD:
            subject = runner.fitted_subject(function, (finding.call,), finding.now.fields)
            request = RunRequest(subject, inventory.agents.seconds)
            (run,) = inventory.agents.run_imported([request], inventory.task, "Probing")
            if run.vector == (finding.now.answer.code,):
                return outcome, entry
    raise LadderpinError(f"{ref}: {MOVED_ON}")


def _write(runner: Runner, entry: Entry, change: Change, reason: str | None) -> Changes:
    inventory, ref = runner.inventory, entry.ref
    inventory.task.stop_if_cancelled()
    with store.editing(inventory.project.pin_path) as edit:
        if not is_unmoved(edit, inventory.pin, ref):
            return Changes(refused={ref: RACED})
        edit.draft.put(entry)
        if reason is not None:
            edit.draft.give_reason(ref, reason, was=ref)
    return Changes([change])
