"""A first look at a saved file: only the functions that were typed in, ahead of a whole check."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...model.functions import FunctionFacts
from ...model.outcomes import Outcome, Report, Verdict
from ...model.outline import has_lost_a_name
from ...model.protocol.analysis import MOST_EDITED_FIRST, Survey
from ...verdicts.causes import Edits, with_causes
from ...verdicts.compare import answers_digest, rungs_of
from ...verdicts.renames.doubts import with_doubts
from ..replay.breakages import with_breakages
from ..replay.lacks import with_lacks
from ..replay.runner import Runner
from ..replay.unparsed import meets_a_syntax_error
from .check import until_tests_run


def check_edited(runner: Runner, before: Sequence[Outcome], last: Report) -> Report | None:
    """A report on that file alone, if a function in it is `changed`.

    `before` is its outcomes in the `last` report. Those that show nothing are carried over
    unprobed, and so are those that their tests have yet to decide.
    """
    inventory = runner.inventory
    if any(_may_hold_a_rename(path, each, last) for path, each in inventory.surveys.items()):
        return None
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
    fresh = runner.judged(pairs) if 0 < len(pairs) <= MOST_EDITED_FIRST else []
    if any(map(meets_a_syntax_error, fresh)):
        return None
    # It knows of no renames, without which it could choose another bridge.
    if last.renames.names and any(each.is_bridged for each in (*before, *fresh)):
        return None
    if not any(each.verdict is Verdict.CHANGED for each in fresh):
        return None
    fresh = with_lacks(inventory, with_breakages(inventory, fresh))
    fresh = _with_causes(with_doubts(fresh, last.renames), before, inventory.facts)
    outcomes = (*until_tests_run(fresh, before), *quiet)
    return replace(last, outcomes=outcomes, functions=inventory.functions)


def _with_causes(
    fresh: list[Outcome], before: Sequence[Outcome], facts: Mapping[str, FunctionFacts]
) -> list[Outcome]:
    """It sees only one file, so a warning that has not moved keeps the cause that it had."""
    known = {_warning(e): e for e in before if e.verdict is Verdict.CHANGED}
    found = []
    for each in with_causes(fresh, facts, Edits()):
        last = known.get(_warning(each)) if known else None
        found.append(replace(last, function=each.function) if last else each)
    return found


def _warning(outcome: Outcome) -> object:
    """Identifies what its warning says of written calls, the lines of exceptions included."""
    details = tuple(rung.current.details for rung in rungs_of(outcome) if not rung.test)
    return outcome.ref, answers_digest(outcome), details


def _may_hold_a_rename(path: str, survey: Survey, last: Report) -> bool:
    """Only a whole check can follow one. It may be in another file whose save is yet to be told."""
    used = (each for each in survey.read if each != path and each in last.surveys)
    if any(survey.read[each] != last.surveys[each].read.get(each) for each in used):
        return True
    return path in last.surveys and has_lost_a_name(last.surveys[path].outline, survey.outline)
