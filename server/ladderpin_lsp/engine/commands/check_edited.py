"""A first look at a saved file: only the functions that were typed in, ahead of a whole check."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...model.outcomes import Outcome, Report, Verdict
from ...model.protocol.analysis import MOST_EDITED_FIRST
from ...verdicts.causes import with_causes
from ..running.runner import Runner
from .check import until_tests_run


def check_edited(runner: Runner, before: Sequence[Outcome]) -> Report | None:
    """A report on that file alone, if a function in it is `changed`.

    `before` is its last outcomes. Those that show nothing are carried over unprobed, and so are
    those that their tests have yet to decide.
    """
    inventory = runner.inventory
    pairs, quiet = [], []
    for outcome in before:
        old, now = outcome.function, inventory.functions.get(outcome.current_ref)
        if old is None or now is None or old.site.kind is not now.site.kind:
            return None
        if outcome.entry and (
            outcome.verdict is not Verdict.HELD or old.site.text != now.site.text
        ):
            pairs.append((outcome.entry, now))
        else:
            quiet.append(replace(outcome, function=now))
    fresh = runner.judged(pairs, hurried=True) if 0 < len(pairs) <= MOST_EDITED_FIRST else []
    if any(map(_stopped_too_soon, fresh)):
        fresh = runner.judged(pairs)
    if not any(each.verdict is Verdict.CHANGED for each in fresh):
        return None
    outcomes = (*until_tests_run(with_causes(fresh, inventory.facts), before), *quiet)
    return Report(inventory.pin, outcomes, functions=inventory.functions)


def _stopped_too_soon(outcome: Outcome) -> bool:
    """The answer at which it stopped differs only in a way that is no change."""
    seen = outcome.observation
    return seen is not None and seen.stopped_early and outcome.verdict is not Verdict.CHANGED
