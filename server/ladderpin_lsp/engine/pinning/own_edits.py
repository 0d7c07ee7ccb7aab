"""Tells a function's own edit from that of a helper whose change was accepted.

Both move its rungs, and its message should show the one that is still to be decided. So its rungs
are run once more, with its old body among today's code. That never changes a verdict.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...model.outcomes import Outcome, Verdict
from ...model.protocol.run import RunRequest
from ...verdicts.causes import was_edited
from ...verdicts.compare import judged_again
from ..inventory.inventory import Inventory
from ..replay.runner import Runner
from .other_edits import as_last_committed

_MOST_TRIED = 8
"""Each costs an import."""


def with_own_edits_told_apart(runner: Runner, outcomes: Sequence[Outcome]) -> list[Outcome]:
    inventory, found = runner.inventory, list(outcomes)
    suspects = [n for n, outcome in enumerate(found) if _may_have_two_causes(inventory, outcome)]
    for index in sorted(suspects, key=lambda n: found[n].ref)[:_MOST_TRIED]:
        found[index] = _tried_without_its_edit(runner, found[index])
    return found


def _may_have_two_causes(inventory: Inventory, outcome: Outcome) -> bool:
    if outcome.verdict is not Verdict.CHANGED or not was_edited(outcome, inventory.facts):
        return False
    return outcome.ref in inventory.pin.causes or bool(_accepted_helpers(inventory, outcome))


def _accepted_helpers(inventory: Inventory, outcome: Outcome) -> set[str]:
    ref = outcome.current_ref
    return {used for used in inventory.facts_of(ref).uses if used in inventory.pin.reasons} - {ref}


def _tried_without_its_edit(runner: Runner, outcome: Outcome) -> Outcome:
    inventory, entry, seen = runner.inventory, outcome.entry, outcome.observation
    function = outcome.function
    if not (entry and entry.fitted and function and seen and seen.fitted) or entry.needs_an_upgrade:
        return outcome
    helpers = _accepted_helpers(inventory, outcome)
    is_recent = outcome.ref in inventory.pin.causes or as_last_committed(inventory, helpers)
    if not (is_recent and (texts := as_last_committed(inventory, {function.ref}))):
        return outcome
    subjects = [runner.shared.subject(function, entry.arity, None)] if entry.vector else []
    subjects.append(runner.fitted_subject(function, entry.fitted.calls, entry.fitted.question))
    tree = replace(runner.tree_for_importing, unsaved={**inventory.tree.unsaved, **texts})
    requests = [RunRequest(replace(it, tree=tree), inventory.agents.seconds) for it in subjects]
    runs = inventory.agents.run_imported(requests, inventory.task, "Finding causes")
    answers = tuple(code for run in runs for code in run.vector)
    if len(answers) != len(entry.vector) + len(entry.fitted.calls):
        return outcome
    outcome = replace(outcome, observation=replace(seen, without_its_edit=answers))
    return judged_again(outcome, seen.tests)
