"""Pins an input that the search of an edit found, with its old answer."""

from __future__ import annotations

from ...model.errors import LadderpinError
from ...model.outcomes import Report
from ...model.refusals import Refusal
from ...pinfile import store
from ...verdicts.acceptance import MOVED_ON
from ..inventory.inventory import Inventory
from ..pinning.changes import Change, Changes
from ..pinning.found_inputs import with_its_witness
from ..pinning.writing import RACED, is_unmoved


def pin_old_answer(inventory: Inventory, report: Report, finding: str) -> Changes:
    """`finding` is the id of the witness that the user was shown."""
    outcome = next((e for e in report.acceptable if e.witness and e.witness.id == finding), None)
    if outcome is None or outcome.witness is None:
        raise LadderpinError(MOVED_ON)
    entry, ref = with_its_witness(inventory, outcome), outcome.ref
    if isinstance(entry, Refusal):
        return Changes(refused={ref: entry.text})
    inventory.task.stop_if_cancelled()
    with store.editing(inventory.project.pin_path) as edit:
        if not is_unmoved(edit, inventory.pin, ref):
            return Changes(refused={ref: RACED})
        edit.draft.put(entry)
    return Changes([Change(ref, "pinned", f"{outcome.witness.call}, with its old answer")])
