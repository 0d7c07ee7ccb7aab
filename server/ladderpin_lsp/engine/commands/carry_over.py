"""Carries a pin over to the names that the code has now. It records no answer.

Every command that writes a pin does this first, so that all of the pin goes by one outline.
"""

from __future__ import annotations

from dataclasses import replace

from ...model.outcomes import Outcome
from ...model.outline import is_file
from ...model.pin import Entry
from ...pinfile import store
from ...verdicts import phrases
from ...verdicts.renames.folding import folded
from ...verdicts.renames.side import Side
from ..inventory.inventory import Inventory
from ..pinning.changes import Change, Changes
from ..pinning.outline import OutlineWriter
from ..pinning.writing import RACED, widen_scope
from ..replay.runner import Runner
from .check import check


def is_due(inventory: Inventory) -> bool:
    return not inventory.following.renames.names.items() <= inventory.pin.renamed.items() or any(
        map(inventory.following.has_moved, inventory.pin.entries)
    )


def carry_over(runner: Runner) -> Changes:
    inventory, changes = runner.inventory, Changes()
    following, project, pin = inventory.following, inventory.project, inventory.pin
    has_tests = runner.runs_tests and any(each.tested for each in pin.entries.values())
    outcomes = {each.ref: each for each in check(runner).outcomes} if has_tests else {}
    entries = {
        ref: _with_renamed_tests(e, outcomes.get(ref)) for ref, e in inventory.entries.items()
    }
    outline = OutlineWriter(inventory, None)
    inventory.task.stop_if_cancelled()
    with store.editing(project.pin_path) as edit:
        if (edit.pin.entries, edit.pin.outline) != (pin.entries, pin.outline):
            return Changes(refused={project.pin_path.name: RACED})
        for ref in filter(following.has_moved, list(entries)):
            if _move(edit, entries, ref, following.renames.now(ref)):
                now = following.renames.now(ref)
                changes.done.append(Change(now, *phrases.rename(ref, now)))
        for ref, entry in entries.items():
            if entry != pin.entries[entry.ref]:
                edit.draft.put(replace(entry, ref=ref))
        for ref in filter(following.has_moved, pin.not_pinned):
            edit.draft.move_not_pinned(ref, following.renames.now(ref))
        widen_scope(edit, inventory, changes)
        changes.done += _note_renames(edit, inventory)
        outline.write(edit, tidy=False)
    if (project.root / "tests").is_dir():
        from ...evidence.renamed_tests import follow_in_saved_tests

        for test in follow_in_saved_tests(project.root, following):
            changes.done.append(Change(test, "renamed", "what this saved test calls"))
    return changes


def _move(edit: store.Edit, entries: dict[str, Entry], ref: str, to: str) -> bool:
    """False if its function has an entry already, and the two cannot be made one."""
    if to not in entries:
        edit.draft.move(ref, to)
        entries[to] = entries.pop(ref)
    elif both := folded(entries[to], entries[ref]):
        edit.draft.drop(ref)
        edit.draft.move_reasons(ref, to)
        entries[to] = both
        del entries[ref]
    return ref not in entries


def _with_renamed_tests(entry: Entry, outcome: Outcome | None) -> Entry:
    """A test in which only names have changed goes on to count as unedited."""
    seen = outcome.observation.tests if outcome and outcome.observation else None
    if entry.tested is None or seen is None:
        return entry
    tests = dict(entry.tested.tests)
    for name, run in seen.runs.items():
        if run.code_today and name in tests and tests[name].code == run.code:
            tests[name] = replace(tests[name], code=run.code_today)
    return replace(entry, tested=replace(entry.tested, tests=tests))


def _note_renames(edit: store.Edit, inventory: Inventory) -> list[Change]:
    """Gives those that moving the entries has not told of."""
    following, pin = inventory.following, inventory.pin
    names = Side(following.new).names
    earlier = following.after(pin.renamed).renames.names.items()
    still_true = {old: now for old, now in earlier if now in names and old not in names}
    edit.draft.set_renamed({**still_true, **following.renames.names})
    return [
        Change(now, *phrases.rename(old, now))
        for old, now in following.renames.names.items()
        if not (is_file(old) or old in pin.entries or pin.renamed.get(old) == now)
    ]
