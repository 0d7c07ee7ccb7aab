"""Lists the harmless edits that were searched, so that they are not searched for ever."""

from __future__ import annotations

from ...model.outcomes import Outcome, Report
from ...model.pin import SearchedEdit
from ...pinfile.store import Edit
from ...verdicts.causes import was_edited
from ..inventory.inventory import Inventory

FEWEST_TO_LIST = 5
"""Fewer edits than this are cheaper to search again than to review."""


def unlisted_edits(inventory: Inventory, report: Report) -> dict[SearchedEdit, Outcome]:
    """Gives the edited functions that the pin does not list as searched."""
    facts = inventory.facts
    edits = {
        SearchedEdit(outcome.current_ref, entry.code, facts[outcome.current_ref].code): outcome
        for outcome in report.outcomes
        if (entry := outcome.entry) and was_edited(outcome, facts)
    }
    return {edit: outcome for edit, outcome in edits.items() if edit not in inventory.pin.searched}


def list_harmless_edits(edit: Edit, inventory: Inventory, report: Report) -> None:
    """Lists those that were compared with their pinned version, and held."""
    if inventory.agents.options.base is None:
        held = report.searched.keys() - edit.draft.written
        edits = frozenset(found for found in unlisted_edits(inventory, report) if found.ref in held)
        if len(edits) >= FEWEST_TO_LIST:
            edit.draft.add_searched(edits)
