"""The steps that the commands which write a pin share."""

from __future__ import annotations

from collections.abc import Sequence

from ...model.errors import LadderpinError
from ...model.outcomes import Outcome, Report, Verdict
from ...model.pin import Entry, Pin
from ...model.refs import is_within, path_of
from ...model.refusals import Refusal, RefusalKind
from ...pinfile.store import Edit
from ...verdicts import phrases
from ...verdicts.acceptance import unfinished_rungs
from ...verdicts.compare import rungs_of
from ...verdicts.renames.following import renamed
from ..inventory.inventory import Inventory
from ..project.locate import pinned_paths, real, scope_to_record
from ..replay.runner import Runner
from .changes import Changes

_MOST_NAMED = 5
RACED = "its entry was changed by someone else in the meantime; check again"


def require_reason(reason: str | None) -> str:
    if reason is None or not reason.strip():
        raise LadderpinError("a reason is needed, and it cannot be blank")
    return reason.strip()


def is_unmoved(edit: Edit, seen: Pin, *refs: str) -> bool:
    """Whether the pin, now locked, still says of these refs what it did before probing."""
    return all(edit.pin.entries.get(ref) == seen.entries.get(ref) for ref in refs)


def choose_the_format(edit: Edit, runner: Runner) -> None:
    """A whole pin comes out in format 3, unless it is to have only the shared ladder."""
    edit.upgrades = edit.has_an_earlier_format
    if not runner.keeps_to_the_shared_ladder:
        edit.draft.set_full()


def record(edit: Edit, ref: str, result: Entry | Refusal) -> None:
    if isinstance(result, Entry):
        edit.draft.put(result)
    elif result.kind is RefusalKind.LEFT_OUT and edit.draft.header.is_full:
        edit.draft.drop(ref)
        edit.draft.forget_not_pinned(ref)
    elif not (result.kind is RefusalKind.NONDETERMINISTIC and ref in edit.pin.nondeterministic):
        # Otherwise the earlier witness stays, since no two are alike.
        edit.draft.set_not_pinned(ref, result)


def note_causes(edit: Edit, report: Report, tidy: bool) -> None:
    """Once an edit is written into the pin, only this tells where its callers' changes are from."""
    draft = edit.draft
    for outcome in report.outcomes:
        ref, cause = outcome.ref, outcome.cause
        if ref in draft.written or outcome.verdict is Verdict.HELD:
            draft.set_cause(ref, "")
        elif outcome.verdict is Verdict.CHANGED and cause != outcome.current_ref:
            if cause and edit.pin.outline and (tidy or cause in draft.written):
                draft.set_cause(ref, cause)


def unreadable_files(pin: Pin, inventory: Inventory) -> dict[str, str]:
    """As they are now, where this run can tell."""
    unseen = (e for e in pin.unreadable if not inventory.project.covers(e) and inventory.exists(e))
    now = {path: phrases.why_unreadable(each) for path, each in inventory.broken.items()}
    return {**{path: pin.unreadable[path] for path in unseen}, **now}


def stamp(edit: Edit, runner: Runner) -> None:
    """Records what a whole pin is of, and when and on what it was taken."""
    inventory = runner.inventory
    project, before = inventory.project, inventory.pin
    earlier = before if before.entries else None
    edit.draft.set_scope(scope_to_record(project, earlier, inventory.absent))
    paths = set(map(path_of, before.entries))
    if all(project.covers(path) or not inventory.exists(path) for path in paths):
        edit.draft.set_lists_everything()
    edit.draft.set_unreadable(unreadable_files(before, inventory))
    if edit.changed:
        edit.draft.stamp(runner.python, runner.system, inventory.file_count)


def widen_scope(edit: Edit, inventory: Inventory, changes: Changes) -> None:
    """An entry written outside the recorded paths would be left out of a bare `check`."""
    project = inventory.project
    recorded = pinned_paths(edit.pin, real(project.pin_path.parent))
    if edit.pin.scope is not None and not all(
        any(is_within(path_of(change.ref), path) for path in recorded) for change in changes.done
    ):
        edit.draft.set_scope(scope_to_record(project, edit.pin, inventory.absent))


def forget_vanished(edit: Edit, inventory: Inventory) -> list[str]:
    """Drops from `not_pinned` what is left out anyway, and gives what no longer exists."""
    gone = [
        ref
        for ref in edit.pin.not_pinned
        if ref not in inventory.functions and inventory.sees(path_of(ref))
    ]
    plain = filter(inventory.why_left_out, edit.pin.not_pinned) if edit.pin.is_full else ()
    for ref in (*gone, *plain):
        edit.draft.forget_not_pinned(ref)
    return gone


def lost_calls(old: Entry | None, new: Entry | Refusal | None) -> str:
    """Words for the calls that the user may have given, and that are dropped or respelled."""
    if old is None or (fitted := old.as_pinned.fitted) is None:
        return ""
    now = renamed(old, new.ref).fitted if isinstance(new, Entry) else old.fitted
    spelled = dict(
        zip(old.bridged.calls if old.bridged else fitted.calls, now.calls if now else ())
    )
    kept = new.fitted.calls if isinstance(new, Entry) and new.fitted else ()
    given = list(old.as_pinned.given_rungs)
    lost = [spelled.get(each, each) for each in given if spelled.get(each) not in kept]
    crossed = (each for each in given if old.bridged and spelled.get(each) in kept)
    respelled = [f"{each} as {spelled[each]}" for each in crossed if spelled[each] != each]
    return phrases.joined(
        f"dropped {_some_calls(lost)}" if lost else "",
        f"respelled {_some_calls(respelled)}" if respelled else "",
    )


def unfinished_calls(outcome: Outcome) -> str:
    """Words for the calls that an accept replaces because they give no answer any more."""
    calls = [phrases.in_brief(rung.call) for rung in unfinished_rungs(rungs_of(outcome))]
    return f"replaced what has no answer now: {_some_calls(calls)}" if calls else ""


def _some_calls(calls: Sequence[str]) -> str:
    more = f" and {len(calls) - _MOST_NAMED} more" if len(calls) > _MOST_NAMED else ""
    return ", ".join(calls[:_MOST_NAMED]) + more
