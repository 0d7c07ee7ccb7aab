"""Takes back an accept that is not committed yet, once its edit has been undone."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ...model.outcomes import Outcome, Report, Verdict
from ...model.pin import Pin, Reason
from ...pinfile import store
from ...verdicts import phrases
from ..pinning.changes import Change, Changes
from ..pinning.outline import OutlineWriter
from ..pinning.writing import RACED, is_unmoved
from ..project.pin_in_git import pin_at
from ..replay.runner import Runner

_NOT_UNDONE = "it does not answer as it did before an accept that is yet to be committed"


def with_undone_accepts(runner: Runner, report: Report) -> Report:
    """Marks the changes that only go back to what the committed pin says."""
    changed = [e for e in report.acceptable if e.ref in report.pin.reasons and not e.moved_to]
    committed = _committed_pin(runner) if changed else Pin({}, {}, {})
    accepted = [e for e in changed if e.ref in committed.entries and _since(committed, report, e)]
    pairs = [(committed.entries[e.ref], e.function) for e in accepted if e.function]
    undone = {e.ref for e in runner.judged_in_full(pairs) if e.verdict is Verdict.HELD}
    if not undone:
        return report

    def marked(outcome: Outcome) -> Outcome:
        reason = _since(committed, report, outcome)[-1].text
        note = "this undoes a change that was accepted since the last commit"
        return replace(outcome, undoes=reason, detail=phrases.joined(outcome.detail, note))

    outcomes = (marked(e) if e.ref in undone else e for e in report.outcomes)
    return replace(report, outcomes=tuple(outcomes))


def take_back(runner: Runner, report: Report, refs: Collection[str]) -> Changes:
    """Gives these functions the entries and the reasons that the committed pin has."""
    inventory, committed = runner.inventory, _committed_pin(runner)
    undone = [outcome for outcome in report.acceptable if outcome.undoes and outcome.ref in refs]
    changes = Changes(refused=dict.fromkeys({*refs} - {e.ref for e in undone}, _NOT_UNDONE))
    outline = OutlineWriter(inventory, report)
    inventory.task.stop_if_cancelled()
    with store.editing(inventory.project.pin_path) as edit:
        for outcome in undone:
            ref = outcome.ref
            if not is_unmoved(edit, report.pin, ref):
                changes.refused[ref] = RACED
                continue
            edit.draft.put(committed.entries[ref])
            edit.draft.drop_last_reasons(ref, len(_since(committed, report, outcome)))
            edit.draft.written.update({outcome.cause} - edit.pin.entries.keys())
            changes.done.append(Change(ref, "taken back", f"it was accepted as: {outcome.undoes}"))
        outline.write(edit, tidy=False)
    return changes


def _committed_pin(runner: Runner) -> Pin:
    return pin_at("HEAD", runner.inventory.project.pin_path)


def _since(committed: Pin, report: Report, outcome: Outcome) -> tuple[Reason, ...]:
    """Gives its reasons that are not committed yet."""
    then, now = committed.reasons.get(outcome.ref, ()), report.pin.reasons.get(outcome.ref, ())
    return now[len(then) :] if now[: len(then)] == then else ()
