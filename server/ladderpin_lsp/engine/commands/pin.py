"""Takes a pin of a project."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

from ...model.errors import LadderpinError, PinError
from ...model.functions import BrokenFile, Kind
from ...model.outcomes import Outcome, Report, Verdict
from ...model.pin import OVERWRITTEN, Entry, Pin
from ...model.refs import path_of
from ...model.refusals import Refusal, RefusalKind, has_kind
from ...model.tested import SuiteSummary
from ...model.text import count
from ...pinfile import store
from ...verdicts import acceptance, phrases, suite_summary
from ...verdicts.renames.following import renamed
from ..pinning.entries import admit, is_up_to_date, says_the_same
from ..pinning.new_rungs import check_new_rungs
from ..pinning.outline import OutlineWriter
from ..pinning.settings import idle_patterns, require_usable_settings
from ..pinning.watched import WatchedSuite
from ..pinning.writing import (
    forget_vanished,
    lost_calls,
    note_causes,
    record,
    shares_its_function,
    unreadable_files,
)
from ..project.locate import scope_to_record
from ..replay.runner import Runner
from .check import check

_NO_REASON = "no reason was given"


@dataclass(frozen=True)
class Pinned:
    pin: Pin
    written: bool
    swallowed: tuple[Outcome, ...]
    """Entries whose answers were replaced with no reason given."""
    kept: tuple[Outcome, ...]
    """Entries that could not be run, and are left as they were."""
    dropped: dict[str, str]
    broken: dict[str, BrokenFile]
    warnings: dict[str, str]
    """About entries that stay: calls of the user's that they lost, or a change of format."""
    suite: SuiteSummary | None = None
    notes: tuple[str, ...] = ()
    faults: dict[str, str] = field(default_factory=dict)
    """The functions whose search was stopped by a fault of ours."""


def pin(runner: Runner, runs: int) -> Pinned:
    """Answers that still hold, and entries that this run cannot see or run, stay as they are."""
    inventory = runner.inventory
    project, before = inventory.project, inventory.pin
    require_usable_settings(inventory)
    report, watched = check(runner), WatchedSuite.of(runner)
    pinned = [each for each in report.outcomes if each.entry]
    # A port does not take over the entry of an original that is outside the paths.
    pinned = [each for each in pinned if not each.moved_to or inventory.sees(path_of(each.ref))]
    pinned = [each for each in pinned if not shares_its_function(each, before)]
    moves = {each.ref: to for each in pinned if (to := each.moved_to or each.renamed_to)}
    kept = [
        each
        for each in pinned
        if each.verdict is Verdict.UNPROBEABLE and not _is_overwritten(runner, each)
    ]
    left_out = {each.ref for each in pinned if inventory.config.leaves_out(each.current_ref)}
    carried = [each for each in pinned if _keeps_its_rungs(each) and each.ref not in left_out]
    settled = {each.current_ref for each in (*kept, *carried)}
    settled.update(report.not_checked)
    fresh = [
        function
        for ref, function in sorted(inventory.functions.items())
        if ref not in settled and function.site.kind is not Kind.IMPORT
    ]
    regated = [each for each in carried if not is_up_to_date(runner, each, runs, watched)]
    entries = {moves.get(each.ref, each.ref): each.entry for each in pinned if each.entry}
    results, faults = admit(runner, fresh, runs, regated, watched=watched, replaced=entries)
    # A fault of ours leaves an entry just as it was.
    spared = {ref for ref in entries if has_kind(results.get(ref), RefusalKind.FAULT)}
    results = {ref: result for ref, result in results.items() if ref not in spared}
    pinned = [each for each in pinned if moves.get(each.ref, each.ref) not in spared]
    regated = [each for each in regated if each.current_ref not in spared]
    moves = {old: new for old, new in moves.items() if new not in spared}
    replaced = [each for each in pinned if _is_overwritten(runner, each)]
    unchanged = [_at_its_twin(e, report) for e in pinned if not _is_overwritten(runner, e)]
    checked = check_new_rungs(runner, unchanged, results, runs)
    warnings = dict(checked.notes)
    for each in (each for each in unchanged if each.current_ref in checked.entries):
        if each.terms.format == 1:
            results[each.current_ref] = checked.entries[each.current_ref]
        else:
            replaced.append(replace(each, detail=warnings.pop(each.current_ref)))
    for each in regated:
        # Rungs of format 1 that hold are worth more than none.
        if each.verdict is Verdict.HELD and each.terms.format == 1:
            if isinstance(results[each.current_ref], Refusal):
                del results[each.current_ref]
    dropped = {}
    for each in pinned:
        ref = moves.get(each.ref, each.ref)
        now = results.get(ref, None if ref in settled else Refusal("it is gone"))
        if isinstance(now, Refusal):
            dropped[each.ref] = now.text
    if len(dropped) == len(before.entries) and all(
        isinstance(r, Refusal) for r in results.values()
    ):
        suite = watched.summary(before)
        about_tests = [each.strip() for each in suite_summary.lines(suite)] if suite else []
        why = _nothing_to_pin(project.paths, results, inventory.broken)
        raise LadderpinError("; ".join([why, *about_tests]))

    swallowed = tuple(each for each in replaced if each.ref not in dropped)
    outline = OutlineWriter(inventory, report)
    inventory.task.stop_if_cancelled()
    with store.editing(project.pin_path, create=True) as edit:
        if edit.pin.entries != before.entries:
            raise PinError(project.pin_path, "the pin changed while this ran; run it again")
        for old, new in moves.items():
            edit.draft.move(old, new)
        for ref in dropped:
            edit.draft.drop(moves.get(ref, ref))
        for ref, result in results.items():
            if not says_the_same(before.entries.get(ref), result, runs):
                record(edit, ref, result)
        for each in swallowed:
            edit.draft.give_reason(moves.get(each.ref, each.ref), _NO_REASON, each.ref, OVERWRITTEN)
        forget_vanished(edit, inventory)
        earlier = before if before.entries else None
        edit.draft.set_scope(scope_to_record(project, earlier, inventory.absent))
        if all(
            project.covers(path_of(ref)) or not inventory.exists(path_of(ref))
            for ref in before.entries
        ):
            edit.draft.set_lists_methods()
        unreadable = unreadable_files(before, inventory)
        if edit.changed or unreadable != before.unreadable:
            edit.draft.stamp(runner.python, runner.system, inventory.file_count, unreadable)
        note_causes(edit, report, tidy=True)
        outline.write(edit, tidy=True)
        written = edit.changed
    after = store.read(project.pin_path)
    notes = {}
    for each in pinned:
        if (ref := moves.get(each.ref, each.ref)) in after.entries:
            lost = lost_calls(each.entry, after.entries[ref])
            if words := phrases.joined(lost, warnings.get(ref, "")):
                notes[each.ref] = words
    summary = watched.summary(after)
    return Pinned(
        after,
        written,
        swallowed,
        tuple(kept),
        dropped,
        inventory.broken,
        notes,
        summary,
        tuple(idle_patterns(inventory)),
        faults,
    )


def _is_overwritten(runner: Runner, outcome: Outcome) -> bool:
    """One that grew an effect where there is no world was not even compared."""
    entry, function = outcome.entry, outcome.function
    if outcome.verdict is Verdict.UNPROBEABLE and entry and function:
        return outcome.acceptable or runner.too_risky(entry, function) is not None
    return outcome.acceptable or acceptance.needs_a_reason(outcome)


def _at_its_twin(outcome: Outcome, report: Report) -> Outcome:
    if not (outcome.entry and outcome.renamed_to):
        return outcome
    entry = renamed(outcome.entry, outcome.renamed_to)
    return replace(outcome, entry=entry, function=report.functions[outcome.renamed_to])


def _keeps_its_rungs(outcome: Outcome) -> bool:
    """It holds, or it changed in a way that could have been accepted."""
    seen = outcome.observation
    if outcome.verdict is Verdict.HELD or seen is None:
        return outcome.verdict is Verdict.HELD
    return not acceptance.refusal(outcome, None) and (
        seen.fitted is not None or not seen.run.not_admitted
    )


def _nothing_to_pin(
    paths: tuple[str, ...], results: dict[str, Entry | Refusal], broken: dict[str, BrokenFile]
) -> str:
    reasons = Counter(why.text for why in results.values() if isinstance(why, Refusal))
    causes = [f"{why} ({count(number, 'function')})" for why, number in reasons.most_common(3)]
    causes += [f"{path} {each.cause}" for path, each in list(broken.items())[:3]]
    return (
        f"nothing under {', '.join(paths)} can be pinned, and an empty pin would always pass: "
        + ("; ".join(causes) or "no function was found")
    )
