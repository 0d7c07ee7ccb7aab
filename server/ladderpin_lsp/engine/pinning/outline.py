"""Keeps the outline in a pin in step with its entries."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ...model.outcomes import Report, Verdict
from ...model.outline import (
    CLASS,
    FUNCTION,
    Declaration,
    ModuleOutline,
    Outline,
    last_word,
    owner_of,
)
from ...model.paths import is_ignored
from ...model.refs import path_of
from ...pinfile.store import Edit
from ...pool.installed import is_part_of_python
from ...syntax.shapes import word_of
from ...verdicts.renames.callees import declarations_called_by
from ..inventory.inventory import Inventory


def _with_the_installed_packages(
    modules: dict[str, ModuleOutline], inventory: Inventory, report: Report | None
) -> dict[str, ModuleOutline]:
    """Of the optional ones. One that is missing here stays while some answer still rests on it."""
    names = {name for module in modules.values() for name in module.optional}
    had = {name for module in inventory.pin.modules.values() for name in module.optional}
    installed = inventory.installed_among({name for name in names if not is_part_of_python(name)})
    kept = installed | had.intersection(report.lacks if report else ())
    return {
        path: replace(module, optional=tuple(name for name in module.optional if name in kept))
        for path, module in modules.items()
    }


def _with_new_needs(before: ModuleOutline, now: ModuleOutline) -> ModuleOutline:
    """Adds what it newly takes from packages, so that their absence is not blamed on the code."""
    needs = (name for name in now.imports if not is_part_of_python(name.partition(".")[0]))
    return replace(before, imports=tuple(sorted({*before.imports, *needs})), optional=now.optional)


class OutlineWriter:
    def __init__(
        self, inventory: Inventory, report: Report | None, notes_every_edit: bool = False
    ) -> None:
        """It reads the code, so it is made before the pin is locked.

        Broken code that was written into the outline would pass for unedited from then on.
        """
        self._may_be_broken = report is None or bool(report.broken_outcomes)
        ran = inventory.source_that_ran
        modules = {} if self._may_be_broken else inventory.outlines.modules(ran)
        self._modules = _with_the_installed_packages(modules, inventory, report)
        self._changed = [each.current_ref for each in report.acceptable] if report else []
        self._found = {e.current_ref for e in report.acceptable if e.replayed} if report else set()
        """The changes that only the search shows, whose edits must not pass for pinned."""
        self._inventory = inventory
        self._outcomes = {each.ref: each for each in report.outcomes} if report else {}
        self._following = following = inventory.following
        self._now: Outline = following.new if following.has_shapes else inventory.outlines.here
        self._ignored = frozenset(inventory.tree.ignored)
        self._notes_every_edit = notes_every_edit or not inventory.last_commit_of_the_pin
        """If not, git has the earlier code, and an edit that moved no answer is not written."""

    def write(self, edit: Edit, tidy: bool) -> None:
        """Unless it is to be `tidy`, it changes only where the rest of the pin has."""
        tidy = tidy and not self._may_be_broken and self._found <= edit.draft.written
        edit.draft.set_source_order(self._now)
        header = edit.draft.header
        if not (header.is_full or header.scope or edit.pin.outline) or not (
            tidy or edit.pin.outline
        ):
            return
        # Without its old outline, a rename that the pin is yet to be carried over would be lost.
        if not self._following.renames.names.items() <= edit.draft.renamed.items():
            return
        records = self._still_needed(edit)
        outlined = set(map(path_of, edit.pin.outline))
        known = set(map(path_of, (*edit.pin.entries, *edit.pin.not_pinned)))
        for ref, declaration in self._now.items():
            path = path_of(ref)
            if ref in records or is_ignored(path, self._ignored):
                continue
            if before := edit.pin.outline.get(ref):
                is_due = tidy and self._notes_every_edit and self._inventory.project.covers(path)
                records[ref] = declaration if is_due else self._brought_along(edit, ref, before)
            # A file is outlined as a whole or not at all, or the rest of it would seem new.
            elif (tidy or path in outlined or path not in known) and not self._is_new(edit, ref):
                records[ref] = declaration
        edit.draft.set_outline({**records, **self._signatures_in_use(edit, records)})
        if not self._may_be_broken and (tidy or edit.pin.modules):
            edit.draft.set_modules(self._modules_to_record(edit, tidy))

    def _signatures_in_use(self, edit: Edit, records: Outline) -> dict[str, Declaration]:
        """Keep each old signature for as long as some entry's calls are written for it."""
        inventory = self._inventory
        old = inventory.pinned_names.outline
        reshaped = {
            ref for ref in records if ref in old and old[ref].members != records[ref].members
        }
        kept: set[str] = set()
        for ref, entry in inventory.entries.items():
            outcome = self._outcomes.get(ref)
            home = outcome.current_ref if outcome else self._following.home_of(ref)
            is_recorded = outcome is not None and home in edit.draft.written
            if is_recorded or not (edit.draft.holds(ref) or edit.draft.holds(home)):
                continue
            if outcome and outcome.entry and outcome.entry.bridged:
                kept.update(outcome.entry.bridged.declarations)
            if home in reshaped and entry.was_edited(inventory.facts_of(home)):
                kept.add(home)
            if reshaped and not (outcome and outcome.verdict is Verdict.HELD):
                kept |= reshaped & declarations_called_by(inventory.pinned_names, entry, home)
        return {ref: old[ref] for ref in kept if ref in records}

    def _modules_to_record(self, edit: Edit, tidy: bool) -> dict[str, ModuleOutline]:
        written = set(map(path_of, edit.draft.written))
        undecided = {path_of(ref) for ref in self._changed if ref not in edit.draft.written}
        kept = {p: e for p, e in edit.pin.modules.items() if not tidy or self._inventory.exists(p)}
        due = {
            path: module
            if self._notes_the_edit(edit, path, kept)
            else _with_new_needs(kept[path], module)
            for path, module in self._modules.items()
            if (tidy or path in written) and not is_ignored(path, self._ignored)
            if path not in undecided or path not in kept
            # A module that a sparse checkout leaves out would pass for a package.
            if not (self._inventory.absent and path in kept and kept[path].code == module.code)
        }
        return {**kept, **due}

    def _notes_the_edit(self, edit: Edit, path: str, kept: Collection[str]) -> bool:
        return self._notes_every_edit or path not in kept or path in edit.draft.written

    def _brought_along(self, edit: Edit, ref: str, before: Declaration) -> Declaration:
        """Renews what the rest of the pin relies on. A class only gains or loses members."""
        now, following = self._now[ref], self._following
        is_renamed = following.has_shapes and following.is_only_renamed(ref)
        if ref in edit.draft.written or is_renamed or before.kind != now.kind:
            return now
        if now.kind == CLASS and not self._notes_every_edit:
            return replace(before, members=now.members, bases=now.bases)
        return before if before.members == now.members else now

    def _is_new(self, edit: Edit, ref: str) -> bool:
        """Only what the outline lacks can turn out to be something else under a new name."""
        if edit.draft.holds(ref) or edit.draft.lists(ref):
            return False
        is_a_candidate = any(ref in each for each in self._following.renames.doubts.values())
        is_left_to_update = self._now[ref].kind == FUNCTION and edit.pin.lists_methods
        return is_a_candidate or is_left_to_update

    def _still_needed(self, edit: Edit) -> dict[str, Declaration]:
        """What is gone stays for as long as it may yet be matched."""
        following, now = self._following, self._now
        old = following.old if following.has_shapes else edit.pin.outline
        waiting = [ref for ref in old if ref not in now and edit.draft.holds(ref)]
        for name in following.renames.doubts:
            waiting += [name, *(each for each in old if owner_of(each) == name)]
        # How a name was used is evidence too, without which another candidate could win.
        words = set(map(last_word, following.renames.doubts))
        waiting += [
            ref for ref in old if words and not words.isdisjoint(map(word_of, old[ref].uses))
        ]
        owners = (owner_of(e) for e in waiting if e not in old or owner_of(e) not in now)
        return {ref: old[ref] for ref in (*waiting, *owners) if ref in old}
