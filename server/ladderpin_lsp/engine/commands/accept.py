"""Writes intended changes into the pin, with their reason."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Callable

from ...model.frozen import frozen
from ...model.outcomes import Outcome, Report
from ...model.pin import DETERMINISTIC, Entry, Example
from ...model.refs import name_of
from ...model.refusals import Refusal, RefusalKind
from ...model.renames import Renames
from ...pinfile import store
from ...verdicts import phrases
from ...verdicts.acceptance import shares_its_function
from ...verdicts.compare import answers_digest, rungs_of
from ...verdicts.summary import example_to_keep
from ..pinning.admission import Admission
from ..pinning.changes import Change, Changes
from ..pinning.entries import admit
from ..pinning.found_inputs import keep_what_was_searched
from ..pinning.machine import machine_of
from ..pinning.other_edits import moved_by_other_edits
from ..pinning.outline import OutlineWriter
from ..pinning.writing import (
    RACED,
    is_unmoved,
    lost_calls,
    note_causes,
    record,
    unfinished_calls,
    widen_scope,
)
from ..replay.runner import Runner
from .plans.accept import choose

_ONLY_SHARED = (
    "its other rungs were not run and keep their answers; accept those without --shared-only"
)


def accept(
    runner: Runner,
    report: Report,
    wanted: Mapping[str, str | None] | None,
    reason_for: Callable[[str], str],
    runs: int,
    causes: Sequence[str],
    carried: Renames,
) -> Changes:
    """`wanted` maps refs to the digest of the answers that were shown. None takes every change.

    `causes` adds the changes that come from those edited functions. `carried` has the renames that
    the pin has only just been carried over.
    """
    changes = Changes()
    groups = {cause: _explained_by(runner, cause, report.acceptable, changes) for cause in causes}
    chosen = choose(report, wanted, groups, changes)
    writer = _Writer(runner, reason_for, carried, changes)
    if written := _recorded(runner, report, chosen, writer, runs):
        accepted = {outcome.current_ref for outcome in written}
        others = [e for e in report.acceptable if e.current_ref not in accepted]
        for cause in sorted(accepted.difference(causes)):
            callers = _explained_by(runner, cause, others, changes)
            changes.callers.update({outcome.ref: answers_digest(outcome) for outcome in callers})
    return changes


def _recorded(
    runner: Runner, report: Report, chosen: Sequence[Outcome], writer: _Writer, runs: int
) -> list[Outcome]:
    """Records their new answers, and gives those that were written."""
    inventory, changes = runner.inventory, writer.changes
    sharing = [outcome for outcome in chosen if shares_its_function(outcome, report.pin)]
    chosen = [outcome for outcome in chosen if not shares_its_function(outcome, report.pin)]
    admission = Admission(
        [outcome.function for outcome in chosen if outcome.function and not outcome.entry],
        [outcome.replayed or outcome for outcome in chosen if outcome.entry],
        first_fit=False,
        witnesses={outcome.current_ref: outcome.witness for outcome in chosen if outcome.witness},
    )
    results, changes.faults = admit(runner, admission, runs)
    for outcome in chosen:
        result = results.get(outcome.current_ref) if outcome.entry else None
        if isinstance(result, Refusal) and result.kind is not RefusalKind.INCOMPARABLE:
            changes.refused[outcome.ref] = result.text
            changes.cannot_be_pinned.append(outcome.ref)
    passed = [outcome for outcome in chosen if outcome.ref not in changes.refused]
    if not (passed or sharing):
        return []
    outline, written = OutlineWriter(inventory, report), []
    inventory.task.stop_if_cancelled()
    with store.editing(inventory.project.pin_path) as edit:
        for outcome in sharing:
            writer.drop(edit, outcome)
        for outcome in passed:
            if is_unmoved(edit, report.pin, outcome.ref, outcome.current_ref):
                writer.write(edit, outcome, results.get(outcome.current_ref))
                written.append(outcome)
            else:
                changes.refused[outcome.ref] = RACED
        # Until someone mends it, such a test would blame every other edit that it runs.
        for test in _failing_tests(written):
            edit.draft.expire_test(test)
        widen_scope(edit, inventory, changes)
        # A constant or a class is no longer an edit, once what it changed has been accepted.
        edit.draft.written.update(e.cause for e in written if e.cause not in edit.pin.entries)
        keep_what_was_searched(edit, inventory, report)
        note_causes(edit, report, tidy=False)
        outline.write(edit, tidy=False)
    return written


def _explained_by(
    runner: Runner, cause: str, outcomes: Sequence[Outcome], changes: Changes
) -> list[Outcome]:
    """Those that come from this cause alone. Any that another edit moves too is noted as left."""
    group = [outcome for outcome in outcomes if outcome.cause == cause]
    remaining = moved_by_other_edits(runner, cause, group)
    for ref, difference in remaining.items():
        changes.left[ref] = f"even without the edit to `{name_of(cause)}`, {difference}"
    return [outcome for outcome in group if outcome.ref not in remaining]


def _failing_tests(outcomes: Sequence[Outcome]) -> set[str]:
    replayed = (each.replayed or each for each in outcomes)
    seen = (each.observation.tests for each in replayed if each.observation)
    return {test for each in seen if each for test in each.broken}


def _example(runner: Runner, outcome: Outcome, result: Entry | Refusal | None) -> Example | None:
    """Gives what its message showed, if a summary could not tell that from the two pins."""
    rungs = rungs_of(outcome)
    if not any(rung.differs for rung in rungs):
        return None
    new = result if isinstance(result, Entry) else None
    example = example_to_keep(outcome.entry, new, phrases.first_difference(rungs))
    # The gate has not seen a rung that is no longer pinned.
    return (
        None
        if example and machine_of(runner.inventory).shows_in(vars(example).values())
        else example
    )


@frozen
class _Writer:
    """Puts one accept at a time into a draft, and notes it in `changes`."""

    runner: Runner
    reason_for: Callable[[str], str]
    carried: Renames
    changes: Changes

    def drop(self, edit: store.Edit, outcome: Outcome) -> None:
        """Is for a method that has become one with another, which has an entry of its own."""
        ref = outcome.ref
        edit.draft.drop(ref)
        edit.draft.give_reason(ref, self.reason_for(ref), was=ref)
        self.changes.done.append(Change(ref, "accepted", "the method that it inherits is pinned"))

    def write(self, edit: store.Edit, outcome: Outcome, result: Entry | Refusal | None) -> None:
        """Where there was no entry and can be none, only the reason is written."""
        ref, to = outcome.ref, outcome.current_ref
        was, example = self.carried.backwards().now(ref), _example(self.runner, outcome, result)
        edit.draft.move(ref, to)
        edit.draft.give_reason(to, self.reason_for(ref), was, example=example)
        edit.draft.written.add(to)
        notes = []
        if isinstance(result, Entry):
            record(edit, to, result)
            self.changes.unchecked += result.determinism != DETERMINISTIC
            is_partial = result.fitted and self.runner.inventory.agents.options.shared_only
            notes = [f"moved from {was}" if was != to else "", _ONLY_SHARED if is_partial else ""]
        elif result and outcome.entry:
            record(edit, to, result)
            notes = [f"no longer pinned: {result}"]
        notes += [lost_calls(outcome.entry, result), unfinished_calls(outcome)]
        self.changes.done.append(Change(to, "accepted", phrases.joined(*notes)))
