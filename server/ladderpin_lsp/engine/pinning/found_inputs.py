"""Makes a rung of an input that the search of an edit found, with the answer that it used to have.

The function is then `changed` until it is fixed or accepted, whatever becomes of its baseline.
The replays that confirmed the input stand in for the gate.
"""

from __future__ import annotations

from dataclasses import replace

from ...model.effects import ASKED, COPIES
from ...model.outcomes import Outcome, Report
from ...model.pin import EARLIER_CODE, GIVEN, Entry, Fitted
from ...model.refusals import Refusal
from ...pinfile.store import Edit
from ..inventory.inventory import Inventory
from .searched_edits import list_harmless_edits
from .writing import is_unmoved

_ONLY_SHARING = Refusal("its values are the same, and one rung cannot pin that they are copies")
_UNDER_A_TEST = Refusal("only its test can make that call")
_NOT_AS_IT_IS = Refusal("it has no entry in today's names and format to add the input to")


def with_its_witness(inventory: Inventory, outcome: Outcome) -> Entry | Refusal:
    entry, witness = outcome.entry, outcome.witness
    if witness is None or witness.test:
        return _UNDER_A_TEST
    if all(difference.is_sharing for difference in witness.differences):
        return _ONLY_SHARING
    if entry is None or outcome.moved_to or entry.has_earlier_names or entry.needs_an_upgrade:
        return _NOT_AS_IT_IS
    # Its other rungs have not been asked what they share, so that question stays as it is.
    read = {key: names for key, names in witness.now.fields.items() if key != COPIES}
    kinds = {*read.pop(ASKED, ()), *inventory.facts_of(entry.ref).effect_kinds}
    code = entry.tested.code if entry.tested else EARLIER_CODE
    old = entry.fitted or Fitted(calls=(), answers=(), code=code, effects=tuple(sorted(kinds)))
    rungs = {**dict(zip(old.calls, old.answers)), witness.call: witness.was}
    fitted = replace(
        old,
        calls=tuple(rungs),
        answers=tuple(rungs.values()),
        fields={**read, **old.fields},
        origins={**old.origins, witness.call: GIVEN},
        rating=None,
        unreached=None,
    )
    return replace(entry, fitted=fitted)


def keep_what_was_searched(edit: Edit, inventory: Inventory, report: Report) -> None:
    """Pins the witnesses that a write leaves undecided, and lists the edits that had none.

    The write may move a function's baseline past its edit. If no rung can hold some witness, no
    edit is listed, since any of them may be its cause.
    """
    if not edit.changed:
        return
    are_all_kept = True
    for outcome in report.acceptable:
        is_left = outcome.ref not in edit.draft.written and edit.draft.holds(outcome.ref)
        if outcome.witness and is_left and is_unmoved(edit, report.pin, outcome.ref):
            if isinstance(entry := with_its_witness(inventory, outcome), Entry):
                edit.draft.put(entry)
                edit.draft.written.discard(entry.ref)
            else:
                are_all_kept = False
    if are_all_kept:
        list_harmless_edits(edit, inventory, report)
