"""Gives plans what they have to know of the project."""

from __future__ import annotations

from ...model.outcomes import Outcome
from ..pinning.fit_jobs import is_up_to_date
from ..pinning.watched import WatchedSuite
from ..replay.runner import Runner
from .plans.circumstances import Circumstances


def circumstances_of(runner: Runner, runs: int, watched: WatchedSuite) -> Circumstances:
    def is_too_risky(outcome: Outcome) -> bool:
        entry, function = outcome.entry, outcome.function
        return bool(entry and function and runner.too_risky(entry, function))

    return Circumstances(
        runner.inventory.sees,
        lambda ref: bool(runner.inventory.config.leaves_out(ref)),
        is_too_risky,
        lambda outcome: is_up_to_date(runner, outcome, runs, watched),
    )
