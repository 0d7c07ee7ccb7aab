"""Gathers what the outline shows of the edits that changed functions can reach."""

from __future__ import annotations

from collections.abc import Sequence

from ...model.outcomes import Outcome, Verdict
from ...model.outline import last_word
from ...model.refs import path_of
from ...syntax.shapes import word_of
from ...verdicts.causes import Edits
from ...verdicts.renames.following import Following
from .inventory import Inventory
from .outlines import outline_in, with_shapes


def edits_behind(inventory: Inventory, outcomes: Sequence[Outcome]) -> Edits:
    changed = [each for each in outcomes if each.verdict is Verdict.CHANGED]
    pin, renames = inventory.pin, inventory.following.renames
    if not changed or not pin.outline:
        return Edits()
    used = {ref for each in changed for ref in inventory.facts_of(each.current_ref).uses}
    entries = inventory.entries_by_current_ref
    has_its_own_code = {ref for ref in used if ref in entries and entries[ref].has_a_fingerprint}
    pinned = {renames.now(ref): ref for ref in pin.outline}
    asked = (used - has_its_own_code) & pinned.keys()
    paths = set(map(path_of, asked))
    now = outline_in(with_shapes(inventory.agents, inventory.tree, paths, inventory.task))
    following = Following(pin.outline, now, renames)
    lost = [
        ref
        for ref in pinned.keys() - inventory.following.new.keys()
        if inventory.sees(path_of(ref)) and ref not in inventory.functions
    ]
    return Edits(
        edited={ref for ref in asked if ref in now and not following.is_only_renamed(pinned[ref])},
        gone={ref: _among(lost, ref, inventory.following) for ref in used} if lost else {},
        accepted={each.current_ref: pin.causes.get(each.ref, "") for each in changed},
    )


def _among(lost: Sequence[str], ref: str, following: Following) -> list[str]:
    """Those that a function names, and that nothing else of the same name has replaced."""
    words = set(map(word_of, following.new[ref].uses)) if ref in following.new else set()
    named = [each for each in lost if last_word(each) in words]
    declared = set(map(last_word, following.new)) if named else set()
    return [each for each in named if last_word(each) not in declared]
