"""Gives plans what they have to know of the project."""

from __future__ import annotations

from typing import Callable

from ...model.functions import Function
from ...model.outcomes import Outcome
from ...verdicts.renames.following import renamed
from ..pinning.fit_jobs import is_up_to_date
from ..pinning.watched import WatchedSuite
from ..replay.precautions import too_risky
from ..replay.runner import Runner
from .plans.circumstances import Circumstances


def circumstances_of(
    runner: Runner, runs: int, watched: WatchedSuite, notes_edit: Callable[[str], bool]
) -> Circumstances:
    """`notes_edit` says for a ref whether even an edit that holds is to be written."""

    def is_too_risky(outcome: Outcome) -> bool:
        entry, function = outcome.entry, outcome.function
        return bool(entry and function and too_risky(runner.inventory, entry, function))

    def under_its_new_name(outcome: Outcome, function: Function) -> Outcome:
        assert outcome.entry
        return runner.judged_in_full([(renamed(outcome.entry, function.ref), function)])[0]

    return Circumstances(
        runner.inventory.sees,
        lambda ref: bool(runner.inventory.config.leaves_out(ref)),
        is_too_risky,
        lambda outcome: is_up_to_date(runner, outcome, runs, watched, notes_edit(outcome.ref)),
        under_its_new_name,
    )
