"""Settles looks without taking the pin again. It never touches a change."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...model.errors import LadderpinError
from ...model.findings import Finding
from ...model.functions import Function, Kind
from ...model.outcomes import Outcome, Report, Verdict
from ...model.pin import DETERMINISTIC, PINNED_AGAIN, PRUNED, Entry, Pin
from ...model.refs import path_of
from ...model.refusals import Refusal, RefusalKind, has_kind
from ...model.strength import Strength
from ...model.text import count
from ...pinfile import store
from ...verdicts import acceptance, phrases, strength
from ...verdicts.acceptance import shares_its_function
from ...verdicts.renames.following import renamed
from ..pinning.admission import Admission, says_the_same
from ..pinning.entries import admit
from ..pinning.fit_jobs import is_up_to_date
from ..pinning.found_inputs import keep_witnesses
from ..pinning.new_rungs import check_new_rungs
from ..pinning.outline import OutlineWriter
from ..pinning.settings import require_usable_settings
from ..pinning.watched import WatchedSuite
from ..pinning.writing import (
    RACED,
    Change,
    Changes,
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
from .accept import find_outcome, why_no_outcome

NOTHING_TO_UPDATE = "it is `held`, so there is nothing to update"
LONGER = 8
"""The budget of `strengthen`, as a multiple of the usual one."""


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
    require_usable_settings(runner.inventory)
    work = _Update(runner, report, reason and reason.strip(), prune, runs, tuple(calls))
    for ref in dict.fromkeys(refs):
        work.take_named(ref)
    for cause in causes:
        work.take_caused_by(cause)
    if not (refs or causes):
        work.take_all()
    return work.apply(tidy=not (refs or causes))


@dataclass(frozen=True)
class Decided:
    """What a review has decided about looks. The first two map refs to reasons."""

    pinned: Mapping[str, str]
    stopped: Mapping[str, str]
    entries: Mapping[str, Entry | Refusal]
    """For those to be pinned, the very answers that were shown."""
    renews_the_rest: bool
    """Whether to settle too what needs no decision, such as an edit that holds."""


def update_as_decided(runner: Runner, report: Report, decided: Decided, runs: int) -> Changes:
    require_usable_settings(runner.inventory)
    work = _Update(runner, report, None, False, runs, ())
    work.take_decided(decided)
    return work.apply(tidy=decided.renews_the_rest)


def strengthen(runner: Runner, report: Report, refs: Sequence[str], runs: int) -> Changes:
    """Searches longer for rungs. With no refs, for each function that holds and is weak."""
    require_usable_settings(runner.inventory)
    work = _Update(runner, report, None, False, runs, (), LONGER)
    held = (
        each
        for each in report.having(Verdict.HELD)
        if each.function and runner.runs_fitted(each.function)
    )
    for ref in dict.fromkeys(refs or [e.ref for e in held if strength.of_outcome(e).is_weak]):
        work.take_named(ref)
    return work.apply(tidy=False)


def _is_renewed(outcome: Outcome) -> bool:
    """A review leaves an entry of another tool or of format 1 alone, as long as it just holds."""
    entry = outcome.entry
    if entry is None:
        return False
    is_current = entry.has_a_fingerprint and outcome.terms.format != 1
    return is_current or outcome.verdict is not Verdict.HELD or bool(outcome.moved_to)


def _ends_a_fault(pin: Pin, ref: str, result: Refusal) -> bool:
    """Whether the pin gives a fault of ours as the reason, and the real one is now known."""
    return ref in pin.faulted and result.kind is not RefusalKind.FAULT


class _Update:
    def __init__(
        self,
        runner: Runner,
        report: Report,
        reason: str | None,
        prune: bool,
        runs: int,
        calls: tuple[str, ...],
        effort: int = 1,
    ) -> None:
        self._effort = effort
        self._runs = runs
        self._calls = calls
        self._runner = runner
        self._inventory = runner.inventory
        self._report = report
        self._reasons = {outcome.ref: reason for outcome in report.outcomes if reason}
        self._witnesses: dict[str, Finding] = {}
        self._ready: Mapping[str, Entry | Refusal] = {}
        self._prune = prune
        self._changes = Changes()
        self._watched = WatchedSuite.of(runner)
        self._named: set[str] = set()
        self._renames = {each.renamed_to: each for each in report.outcomes if each.renamed_to}
        self._added: dict[str, Function] = {}
        self._repinned: dict[str, Function] = {}
        self._carried: dict[str, Outcome] = {}
        self._pruned: dict[str, Outcome] = {}

    def take_all(self) -> None:
        # Pinning both sides of an ambiguous move as new could bury a change.
        contested = {ref for each in self._report.outcomes for ref in each.candidates}
        for outcome in self._report.outcomes:
            if outcome.ref in contested:
                continue
            advice = self._take(outcome)
            if advice and outcome.verdict is not Verdict.HELD:
                self._changes.left[outcome.ref] = advice
        functions = self._report.functions
        self._added.update({r: functions[r] for r in self._report.pin.not_pinned if r in functions})
        inventory, pin = self._inventory, self._report.pin
        if pin.lists_methods and not pin.lists(Kind.ASSIGNED):
            known = {
                *inventory.entries_by_current_ref,
                *(e.current_ref for e in self._report.outcomes),
            }
            unseen = (each for ref, each in functions.items() if ref not in known)
            self._added.update({e.ref: e for e in unseen if e.site.kind is Kind.ASSIGNED})
        for path, broken in self._report.unreadable.items():
            self._changes.left[path] = f"it {phrases.why_unreadable(broken)}, so it is not pinned"
        self._note_files_outside()

    def take_decided(self, decided: Decided) -> None:
        self._ready = decided.entries
        self._reasons = {ref: e for ref, e in {**decided.pinned, **decided.stopped}.items() if e}
        for outcome in self._report.outcomes:
            if outcome.ref in decided.stopped and outcome.entry:
                self._pruned[outcome.ref] = outcome
            elif outcome.ref in decided.pinned or (
                decided.renews_the_rest and _is_renewed(outcome)
            ):
                self._take(outcome)
        if decided.renews_the_rest:
            self._note_files_outside()

    def _note_files_outside(self) -> None:
        inventory = self._inventory
        self._changes.outside = new_files_outside(
            inventory.project, inventory.pin, inventory.config
        )

    def take_caused_by(self, cause: str) -> None:
        looks = (each for each in self._report.outcomes if each.verdict.is_look)
        refs = [each.ref for each in looks if each.cause == cause]
        for ref in refs:
            self.take_named(ref)
        if not refs:
            self._changes.refused[cause] = "nothing that is left to settle is known to come from it"

    def take_named(self, ref: str) -> None:
        report = self._report
        self._named.add(ref)
        if outcome := find_outcome(report, ref):
            if advice := self._take(outcome):
                self._changes.refused[ref] = advice
        elif ref in report.functions:
            self._added[ref] = report.functions[ref]
        else:
            self._changes.refused[ref] = why_no_outcome(report, ref)

    def _take(self, outcome: Outcome) -> str:
        """Note what to do about an outcome, or say what it needs instead."""
        outcome = self._renames.get(outcome.ref, outcome)
        ref, verdict, entry = outcome.ref, outcome.verdict, outcome.entry
        function = self._report.functions.get(outcome.renamed_to) or outcome.function
        state = f"it is `{verdict.value}`"
        if self._prune and entry and ref in self._named and not outcome.renamed_to:
            self._pruned[ref] = outcome
            return ""
        if shares_its_function(outcome, self._report.pin) and not outcome.verdict.is_look:
            return (
                NOTHING_TO_UPDATE if verdict is Verdict.HELD else f"{state}; fix it, or accept it"
            )
        if entry is None and verdict is not Verdict.UNPINNED and not outcome.acceptable:
            return f"it is `{outcome.label}`: {outcome.detail}" if outcome.breakage else ""
        is_in_format1 = outcome.terms.format == 1 and not (self._prune or outcome.renamed_to)
        if is_in_format1 and outcome.witness and outcome.replayed and not outcome.witness.test:
            # Its move to format 2 puts every rung to the baseline, and keeps the old answers.
            self._carried[ref], self._witnesses[outcome.current_ref] = (
                outcome.replayed,
                outcome.witness,
            )
            return ""
        if outcome.acceptable and not (self._prune and verdict is Verdict.UNPROBEABLE):
            return f"{state}; fix it, or accept it with a reason"
        if (outcome.breakage or outcome.stopped_by) and not self._prune:
            return f"it is `{outcome.label}`: {outcome.detail}"
        if verdict is Verdict.AMBIGUOUS:
            if outcome.doubt:
                return f"{outcome.detail}; say what it became with `ladderpin rename`"
            return f"{state}; update by its ref each function that is really new"
        replayed = outcome.replayed or outcome
        if verdict is Verdict.UNPINNED and function:
            self._added[ref] = function
        elif verdict is Verdict.MISSING and outcome.is_refactored:
            self._pruned[ref] = outcome
        elif function and verdict is Verdict.HELD and replayed.verdict is Verdict.EXPIRED:
            # It held under its tests as they used to be, and they have moved on.
            self._repinned[ref] = function
        elif entry and function and (verdict is Verdict.HELD or outcome.renamed_to):
            outcome = replayed
            if outcome.renamed_to:
                (outcome,) = self._runner.judged_in_full([(renamed(entry, function.ref), function)])
            current = function.ref == ref and is_up_to_date(self._runner, outcome, 0, self._watched)
            if (current and not self._calls and self._effort == 1) or not self._inventory.sees(
                path_of(ref)
            ):
                return NOTHING_TO_UPDATE
            self._carried[ref] = outcome
        elif function and verdict in (Verdict.ARITY, Verdict.EXPIRED):
            if ref not in self._reasons and acceptance.needs_a_reason(outcome):
                return f"{outcome.detail}; pinning it again takes a reason"
            self._repinned[ref] = function
        elif self._prune:
            self._pruned[ref] = outcome
        else:
            return f"{state}; restore it, or stop pinning it with a reason (--prune)"
        return ""

    def apply(self, tidy: bool) -> Changes:
        fresh = [*self._added.values(), *self._repinned.values()]
        carried = list(self._carried.values())
        refs = [*(each.ref for each in fresh), *(each.current_ref for each in carried)]
        given = dict.fromkeys(refs, self._calls)
        old = {now.ref: self._inventory.entries[ref] for ref, now in self._repinned.items()}
        admission = Admission(
            [function for function in fresh if function.ref not in self._ready],
            carried,
            given,
            replaced=old,
            effort=self._effort,
            witnesses=self._witnesses,
        )
        results, self._changes.faults = admit(self._runner, admission, self._runs, self._watched)
        results = {**self._ready, **results}
        unexplained = self._repinned.keys() - self._reasons.keys()
        renewed = [e for e in self._report.outcomes if e.ref in unexplained and not e.is_refactored]
        checked = check_new_rungs(self._runner, [*carried, *renewed], results, self._runs)
        results.update(checked.entries)
        outline = OutlineWriter(self._inventory, self._report)
        self._inventory.task.stop_if_cancelled()
        with store.editing(self._inventory.project.pin_path) as edit:
            for ref in self._added:
                if self._unmoved(edit, ref):
                    self._add(edit, ref, results[ref])
            for ref, outcome in self._carried.items():
                if self._unmoved(edit, ref, outcome.current_ref):
                    to = outcome.current_ref
                    self._carry(edit, ref, results[to], checked.notes.get(to, ""))
                    self._note_if_still_weak(results[to])
            for ref, function in self._repinned.items():
                if has_kind(results[function.ref], RefusalKind.FAULT):
                    self._changes.refused[ref] = str(results[function.ref])
                elif self._unmoved(edit, ref, function.ref):
                    note = checked.notes.get(function.ref, "")
                    self._repin(edit, ref, function.ref, results[function.ref], note)
            for ref, outcome in self._pruned.items():
                if self._unmoved(edit, ref):
                    self._drop(edit, outcome)
            # A vanished function is what keeps an ambiguous move from being guessed at.
            if tidy and not self._report.having(Verdict.AMBIGUOUS):
                for ref in forget_vanished(edit, self._inventory):
                    self._did(ref, "forgot", "it was not pinned, and is gone")
            widen_scope(edit, self._inventory, self._changes)
            if tidy and edit.draft.set_current_format():
                self._did(self._inventory.project.pin_path.name, "upgraded", "to format 2")
            if tidy:
                edit.draft.set_unreadable(unreadable_files(edit.pin, self._inventory))
            keep_witnesses(edit, self._inventory, self._report)
            note_causes(edit, self._report, tidy)
            outline.write(edit, tidy)
            if edit.changed and not self._changes.done:
                self._did(self._inventory.project.pin_path.name, "noted", "how the code reads now")
        return self._changes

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
        elif ref not in edit.pin.not_pinned or _ends_a_fault(edit.pin, ref, result):
            record(edit, ref, result)
            self._did(ref, "not pinned", result.text)
        elif ref in self._named:
            self._changes.refused[ref] = result.text

    def _carry(self, edit: store.Edit, ref: str, result: Entry | Refusal, warning: str) -> None:
        old = self._report.pin.entries[ref]
        in_format1 = old.fitted is not None and old.fitted.format == 1
        if isinstance(result, Refusal):
            if in_format1 and ref not in self._named:
                self._changes.left[ref] = f"it stays in format 1, and is still checked: {result}"
            else:
                self._changes.refused[ref] = result.text
        elif ref != result.ref or not says_the_same(old, result, 0):
            edit.draft.move(ref, result.ref)
            edit.draft.put(result)
            action, detail = "refitted", ""
            if ref != result.ref:
                action, detail = "moved", f"from {ref}"
            elif self._carried[ref].is_bridged:
                detail = "its calls now fit the new signature"
            elif result.size > old.size:
                detail = f"{count(result.size - old.size, 'rung')} more"
            elif result.fitted == old.fitted:
                detail = "its rungs under tests are renewed"
            elif not in_format1:
                detail = "its answers are the same, and the pin now notes the edit"
            notes = [detail, lost_calls(self._carried[ref].entry, result), warning]
            was_out_of_reach = strength.edit_out_of_reach(self._carried[ref])
            if (self._effort > 1 or self._calls or was_out_of_reach) and not warning:
                notes.insert(1, strength.in_words(self._strength(result)))
            if in_format1 and result.fitted and result.fitted.format != 1:
                notes.insert(0, "now in format 2")
            self._did(result.ref, action, phrases.joined(*notes), result)

    def _repin(
        self, edit: store.Edit, ref: str, to: str, result: Entry | Refusal, note: str
    ) -> None:
        edit.draft.move(ref, to)
        record(edit, to, result)
        if ref in self._reasons:
            edit.draft.give_reason(to, self._reasons[ref], was=ref, action=PINNED_AGAIN)
        lost = lost_calls(self._report.pin.entries[ref], result)
        if isinstance(result, Entry):
            self._did(to, PINNED_AGAIN, phrases.joined(lost, note), result)
        else:
            self._did(to, "not pinned", phrases.joined(result.text, lost))

    def _drop(self, edit: store.Edit, outcome: Outcome) -> None:
        edit.draft.drop(outcome.ref)
        reason = self._reasons.get(outcome.ref)
        if outcome.function or outcome.verdict is Verdict.UNPROBEABLE:
            why = Refusal(f"pinning was stopped: {reason}", RefusalKind.STOPPED)
            if not shares_its_function(outcome, edit.pin):
                edit.draft.set_not_pinned(outcome.current_ref, why)
        if reason:
            edit.draft.give_reason(outcome.ref, reason, was=outcome.ref, action=PRUNED)
        self._did(outcome.ref, PRUNED)
