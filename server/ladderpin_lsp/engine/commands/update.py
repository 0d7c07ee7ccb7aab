"""Settles looks without taking the pin again. It never touches a change."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...model.errors import LadderpinError
from ...model.outcomes import Outcome, Report, Verdict
from ...model.pin import DETERMINISTIC, PINNED_AGAIN, PRUNED, Entry, Pin, folder_of
from ...model.refusals import Refusal, RefusalKind, has_kind
from ...model.strength import Strength
from ...model.text import count
from ...pinfile import store
from ...verdicts import phrases, strength
from ...verdicts.acceptance import shares_its_function
from ..pinning.admission import Admission, says_the_same
from ..pinning.changes import Change, Changes
from ..pinning.entries import admit
from ..pinning.found_inputs import keep_what_was_searched
from ..pinning.new_rungs import check_new_rungs
from ..pinning.outline import OutlineWriter
from ..pinning.settings import require_usable_settings
from ..pinning.watched import WatchedSuite
from ..pinning.writing import (
    RACED,
    forget_vanished,
    is_unmoved,
    lost_calls,
    note_causes,
    record,
    require_reason,
    unreadable_files,
    widen_scope,
)
from ..project.outside import new_files_outside
from ..replay.runner import Runner
from .circumstances import circumstances_of
from .plans.update import Decided, UpdatePlan

LONGER = 8
"""The budget of `strengthen`, as a multiple of the usual one."""
_ONLY_SHARED = (
    "this pin keeps to the shared ladder, so that ladderpin 0.1.3 can check it; "
    "`ladderpin pin` makes a full pin of it"
)


def require_what_it_needs(
    refs: Sequence[str], reason: str | None, prune: bool, calls: Sequence[str]
) -> None:
    if calls and len(refs) != 1:
        raise LadderpinError("a call needs exactly one ref to go with it")
    if prune or reason is not None:
        require_reason(reason)


def update(
    runner: Runner,
    report: Report,
    refs: Sequence[str],
    reason: str | None,
    prune: bool,
    runs: int,
    calls: Sequence[str] = (),
    causes: Sequence[str] = (),
) -> Changes:
    """With no refs and no causes, all that can be settled. `calls` become rungs of the one ref."""
    work, reason = _Update(runner, report, runs, tuple(calls)), reason and reason.strip()
    plan = work.plan
    plan.prune, plan.reasons = prune, {each.ref: reason for each in report.outcomes if reason}
    for ref in dict.fromkeys(refs):
        plan.take_named(ref)
    for cause in causes:
        plan.take_caused_by(cause)
    if not (refs or causes):
        plan.take_all(runner.inventory.entries_by_current_ref)
    return work.apply(tidy=not (refs or causes))


def update_as_decided(runner: Runner, report: Report, decided: Decided, runs: int) -> Changes:
    work = _Update(runner, report, runs)
    work.plan.take_decided(decided)
    return work.apply(decided.renews_the_rest, decided.entries)


def strengthen(runner: Runner, report: Report, refs: Sequence[str], runs: int) -> Changes:
    """Searches longer for rungs. With no refs, for each function that holds and is weak."""
    work = _Update(runner, report, runs, effort=LONGER)
    held = (e for e in report.having(Verdict.HELD) if e.function and runner.runs_fitted(e.function))
    for ref in dict.fromkeys(refs or [e.ref for e in held if strength.of_outcome(e).is_weak]):
        work.plan.take_named(ref)
    return work.apply(tidy=False)


def _has_a_passing_reason(pin: Pin, ref: str, result: Refusal) -> bool:
    """Whether the pin gives a fault or an interrupt as the reason, and the real one is known."""
    return ref in pin.left or (ref in pin.faulted and result.kind is not RefusalKind.FAULT)


class _Update:
    """Carries a plan out: makes the entries that it calls for, and writes them."""

    def __init__(
        self,
        runner: Runner,
        report: Report,
        runs: int,
        calls: tuple[str, ...] = (),
        effort: int = 1,
    ) -> None:
        require_usable_settings(runner.inventory)
        if (calls or effort > 1) and runner.keeps_to_the_shared_ladder:
            raise LadderpinError(_ONLY_SHARED)
        self._effort = effort
        self._runs = runs
        self._calls = calls
        self._runner = runner
        self._inventory = runner.inventory
        self._report = report
        self._changes = Changes()
        self._watched = WatchedSuite.of(runner)
        circumstances = circumstances_of(runner, 0, self._watched, self._notes_the_edit_to)
        self.plan = UpdatePlan(report, circumstances, wants_more_rungs=bool(calls) or effort > 1)

    def _notes_the_edit_to(self, ref: str) -> bool:
        """An edit that holds is not written, as long as git has a version to compare it with."""
        is_in_git = self._inventory.last_commit_of_the_pin and ref not in self._report.unsearched
        return ref in self.plan.named or not is_in_git

    def apply(self, tidy: bool, ready: Mapping[str, Entry | Refusal] = {}) -> Changes:
        """`ready` has entries that were made earlier, and that are to be written as they are."""
        inventory, report, changes = self._inventory, self._report, self._changes
        changes.refused.update(self.plan.refused)
        changes.left.update(self.plan.left)
        if tidy:
            changes.outside = new_files_outside(inventory.project, inventory.pin, inventory.config)
        results, notes = self._entries(ready)
        outline, name = OutlineWriter(inventory, report), inventory.project.pin_path.name
        folder = folder_of(inventory.project.pin_path).name
        inventory.task.stop_if_cancelled()
        with store.editing(inventory.project.pin_path) as edit:
            self._write(edit, results, notes)
            # A vanished function is what keeps an ambiguous move from being guessed at.
            if tidy and not report.having(Verdict.AMBIGUOUS):
                for ref in forget_vanished(edit, inventory):
                    self._did(ref, "forgot", "it was not pinned, and is gone")
            widen_scope(edit, inventory, changes)
            if tidy and edit.has_an_earlier_format:
                edit.upgrades = True
                self._did(name, "upgraded", f"to format 3; commit {folder} with it")
            if tidy:
                edit.draft.set_unreadable(unreadable_files(edit.pin, inventory))
            keep_what_was_searched(edit, inventory, report)
            note_causes(edit, report, tidy)
            outline.write(edit, tidy)
            if edit.changed and not changes.done:
                self._did(name, "noted", "how the code reads now")
        return changes

    def _entries(
        self, ready: Mapping[str, Entry | Refusal]
    ) -> tuple[dict[str, Entry | Refusal], dict[str, str]]:
        """Gives them with any words about their new rungs."""
        plan, carried = self.plan, list(self.plan.carried.values())
        fresh = [*plan.added.values(), *plan.repinned.values()]
        refs = [*(function.ref for function in fresh), *(each.current_ref for each in carried)]
        admission = Admission(
            [function for function in fresh if function.ref not in ready],
            carried,
            given=dict.fromkeys(refs, self._calls),
            replaced={now.ref: self._inventory.entries[ref] for ref, now in plan.repinned.items()},
            effort=self._effort,
            witnesses=plan.witnesses,
        )
        results, self._changes.faults = admit(self._runner, admission, self._runs, self._watched)
        results = {**ready, **results}
        unexplained = plan.repinned.keys() - plan.reasons.keys()
        renewed = [e for e in self._report.outcomes if e.ref in unexplained and not e.is_refactored]
        checked = check_new_rungs(self._runner, [*carried, *renewed], results, self._runs)
        return {**results, **checked.entries}, checked.notes

    def _write(
        self, edit: store.Edit, results: Mapping[str, Entry | Refusal], notes: Mapping[str, str]
    ) -> None:
        for ref in self.plan.added:
            if self._unmoved(edit, ref):
                self._add(edit, ref, results[ref])
        for ref, outcome in self.plan.carried.items():
            if self._unmoved(edit, ref, to := outcome.current_ref):
                self._carry(edit, ref, results[to], notes.get(to, ""))
                self._note_if_still_weak(results[to])
        for ref, function in self.plan.repinned.items():
            to = function.ref
            if has_kind(results[to], RefusalKind.FAULT):
                self._changes.refused[ref] = str(results[to])
            elif self._unmoved(edit, ref, to):
                self._repin(edit, ref, to, results[to], notes.get(to, ""))
        for ref, outcome in self.plan.pruned.items():
            if self._unmoved(edit, ref):
                self._drop(edit, outcome)

    def _strength(self, entry: Entry) -> Strength:
        return strength.of_entry(entry, self._inventory.facts_of(entry.ref).statements)

    def _note_if_still_weak(self, result: Entry | Refusal) -> None:
        if self._effort > 1 and isinstance(result, Entry) and self._strength(result).is_weak:
            self._changes.still_weak[result.ref] = strength.in_words(self._strength(result))

    def _unmoved(self, edit: store.Edit, *refs: str) -> bool:
        unmoved = is_unmoved(edit, self._report.pin, *refs)
        if not unmoved:
            self._changes.refused[refs[0]] = RACED
        return unmoved

    def _did(self, ref: str, action: str, detail: str = "", entry: Entry | None = None) -> None:
        self._changes.done.append(Change(ref, action, detail))
        self._changes.unchecked += entry is not None and entry.determinism != DETERMINISTIC

    def _add(self, edit: store.Edit, ref: str, result: Entry | Refusal) -> None:
        if isinstance(result, Entry):
            record(edit, ref, result)
            self._did(ref, "pinned", entry=result)
        elif ref not in edit.pin.not_pinned or _has_a_passing_reason(edit.pin, ref, result):
            record(edit, ref, result)
            self._did(ref, "not pinned", result.text)
        elif ref in self.plan.named:
            self._changes.refused[ref] = result.text

    def _carry(self, edit: store.Edit, ref: str, result: Entry | Refusal, warning: str) -> None:
        old = self._report.pin.entries[ref]
        if isinstance(result, Refusal):
            if old.needs_an_upgrade and ref not in self.plan.named:
                self._changes.left[ref] = f"it cannot be upgraded, and is still checked: {result}"
            else:
                self._changes.refused[ref] = result.text
        elif ref != result.ref or ref in edit.pin.left or not says_the_same(old, result, 0):
            edit.draft.move(ref, result.ref)
            edit.draft.put(result)
            action, detail = "refitted", ""
            if ref != result.ref:
                action, detail = "moved", f"from {ref}"
            elif self.plan.carried[ref].is_bridged:
                detail = "its calls now fit the new signature"
            elif result.size > old.size:
                detail = f"{count(result.size - old.size, 'rung')} more"
            elif result.fitted == old.fitted:
                detail = "its rungs under tests are renewed"
            elif not old.needs_an_upgrade:
                detail = "its answers are the same, and the pin now notes the edit"
            notes = [detail, lost_calls(self.plan.carried[ref].entry, result), warning]
            was_out_of_reach = strength.edit_out_of_reach(self.plan.carried[ref])
            if (self._effort > 1 or self._calls or was_out_of_reach) and not warning:
                notes.insert(1, strength.in_words(self._strength(result)))
            if old.needs_an_upgrade and not result.needs_an_upgrade:
                notes.insert(0, "its rungs are upgraded")
            self._did(result.ref, action, phrases.joined(*notes), result)

    def _repin(
        self, edit: store.Edit, ref: str, to: str, result: Entry | Refusal, note: str
    ) -> None:
        edit.draft.move(ref, to)
        record(edit, to, result)
        if ref in self.plan.reasons:
            edit.draft.give_reason(to, self.plan.reasons[ref], was=ref, action=PINNED_AGAIN)
        lost = lost_calls(self._report.pin.entries[ref], result)
        if isinstance(result, Entry):
            self._did(to, PINNED_AGAIN, phrases.joined(lost, note), result)
        else:
            self._did(to, "not pinned", phrases.joined(result.text, lost))

    def _drop(self, edit: store.Edit, outcome: Outcome) -> None:
        edit.draft.drop(outcome.ref)
        reason = self.plan.reasons.get(outcome.ref)
        if outcome.function or outcome.verdict is Verdict.UNPROBEABLE:
            why = Refusal(f"pinning was stopped: {reason}", RefusalKind.STOPPED)
            if not shares_its_function(outcome, edit.pin):
                edit.draft.set_not_pinned(outcome.current_ref, why)
        if reason:
            edit.draft.give_reason(outcome.ref, reason, was=outcome.ref, action=PRUNED)
        self._did(outcome.ref, PRUNED)
