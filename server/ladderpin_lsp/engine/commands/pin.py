"""Takes a pin of a project."""

from __future__ import annotations

import contextlib
from collections import Counter
from dataclasses import field

from ...model.errors import Cancelled, LadderpinError, PinError
from ...model.frozen import frozen
from ...model.functions import BrokenFile
from ...model.outcomes import Outcome, Report
from ...model.pin import OVERWRITTEN, Entry, Pin
from ...model.refusals import Refusal
from ...model.tested import SuiteSummary
from ...model.text import count
from ...pinfile import store
from ...verdicts import phrases, suite_summary
from ..pinning.admission import says_the_same
from ..pinning.entries import admit
from ..pinning.new_rungs import check_new_rungs
from ..pinning.outline import OutlineWriter
from ..pinning.settings import idle_patterns, require_usable_settings
from ..pinning.watched import WatchedSuite
from ..pinning.writing import (
    choose_the_format,
    forget_vanished,
    lost_calls,
    note_causes,
    record,
    stamp,
)
from ..project.pin_in_git import is_partly_ignored
from ..replay.runner import Runner
from .check import check
from .circumstances import circumstances_of
from .pin_so_far import PinSoFar
from .plans.pin import PinPlan, PinWrites, Way, plan_a_pin, writes_of

_NO_REASON = "no reason was given"


@frozen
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
    is_partly_ignored: bool = False
    """Whether git ignores some of the files in its folder."""


def pin(runner: Runner, runs: int) -> Pinned:
    """Answers that still hold, and entries that this run cannot see or run, stay as they are."""
    inventory = runner.inventory
    require_usable_settings(inventory)
    report, watched = check(runner), WatchedSuite.of(runner)
    plan = plan_a_pin(report, circumstances_of(runner, runs, watched, lambda _: True))
    so_far = PinSoFar(runner, report, plan.admission)
    try:
        results, faults = admit(runner, plan.admission, runs, watched, so_far.take)
    except (KeyboardInterrupt, Cancelled):
        inventory.task.cancel()
        # The interrupt may have come just as the last write ended.
        with contextlib.suppress(PinError):
            so_far.write()
        raise
    writes = writes_of(plan, results, check_new_rungs(runner, plan.unchanged, results, runs))
    _require_an_entry(runner, writes, watched)
    is_written = _write(runner, report, writes, runs, so_far)
    after = store.read(inventory.project.pin_path)
    return Pinned(
        after,
        is_written or so_far.has_written,
        tuple(writes.swallowed),
        tuple(fate.outcome for fate in plan.fates if fate.way is Way.KEPT),
        writes.dropped,
        inventory.broken,
        _warnings(plan, writes, after),
        watched.summary(after),
        tuple(idle_patterns(inventory)),
        faults,
        is_partly_ignored(inventory.project.pin_path),
    )


def _write(runner: Runner, report: Report, writes: PinWrites, runs: int, so_far: PinSoFar) -> bool:
    inventory, moves = runner.inventory, writes.moves
    outline = OutlineWriter(inventory, report, notes_every_edit=True)
    inventory.task.stop_if_cancelled()
    with store.editing(inventory.project.pin_path, create=True) as edit:
        so_far.require_no_other_writer(edit)
        choose_the_format(edit, runner)
        for old, new in moves.items():
            edit.draft.move(old, new)
        for ref in writes.dropped:
            edit.draft.drop(moves.get(ref, ref))
        for ref, result in writes.results.items():
            if ref in edit.pin.left or not says_the_same(report.pin.entries.get(ref), result, runs):
                record(edit, ref, result)
        for ref in (outcome.ref for outcome in writes.swallowed):
            edit.draft.give_reason(moves.get(ref, ref), _NO_REASON, ref, OVERWRITTEN)
        forget_vanished(edit, inventory)
        stamp(edit, runner)
        note_causes(edit, report, tidy=True)
        outline.write(edit, tidy=True)
        return edit.changed


def _warnings(plan: PinPlan, writes: PinWrites, after: Pin) -> dict[str, str]:
    staying = (fate for fate in plan.fates if fate.to in after.entries)
    words = {
        outcome.ref: phrases.joined(
            lost_calls(outcome.entry, after.entries[to]), writes.warnings.get(to, "")
        )
        for outcome, to, _, _ in staying
    }
    return {ref: text for ref, text in words.items() if text}


def _require_an_entry(runner: Runner, writes: PinWrites, watched: WatchedSuite) -> None:
    inventory, results = runner.inventory, writes.results.values()
    has_a_new_one = any(isinstance(result, Entry) for result in results)
    if has_a_new_one or len(writes.dropped) < len(inventory.pin.entries):
        return
    reasons = Counter(why.text for why in results if isinstance(why, Refusal))
    causes = [f"{why} ({count(number, 'function')})" for why, number in reasons.most_common(3)]
    causes += [f"{path} {file.cause}" for path, file in list(inventory.broken.items())[:3]]
    suite = watched.summary(inventory.pin)
    about_tests = [line.strip() for line in suite_summary.lines(suite)] if suite else []
    raise LadderpinError(
        f"nothing under {', '.join(inventory.project.paths)} can be pinned, and an empty pin would "
        "always pass: " + "; ".join([*(causes or ["no function was found"]), *about_tests])
    )
