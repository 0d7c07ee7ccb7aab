"""Decides whether a function can be pinned afresh, and with which answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...model.answers.codes import FORMAT
from ...model.errors import LadderpinError
from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.pin import DETERMINISTIC, REPLAYED, TURNED_OFF, UNCHECKED, Entry, Fitted
from ...model.refs import PYTHON
from ...model.refusals import Refusal, RefusalKind, has_kind, nondeterministic
from ...verdicts.compare import answers_digest
from ..running.runner import Runner
from .fitted import Fit, fit
from .shared import shared_entries


def admit(
    runner: Runner,
    fresh: Sequence[Function],
    runs: int,
    carried: Sequence[Outcome] = (),
    given: Mapping[str, tuple[str, ...]] | None = None,
    first_fit: bool = True,
) -> dict[str, Entry | Refusal]:
    """For each ref, its entry or why it has none.

    Those `carried` keep their calls, with the answers that were observed. `given` adds calls.
    Without `first_fit`, an entry that has no fitted ladder does not get one.
    """
    inventory = runner.inventory
    results: dict[str, Entry | Refusal] = {
        each.ref: Refusal(why) for each in fresh if (why := inventory.config.leaves_out(each.ref))
    }
    fresh = [each for each in fresh if each.ref not in results]
    shared = shared_entries(runner, fresh, carried, runs)
    jobs = [Fit(function) for function in fresh]
    jobs += [
        _refit(runner, each, each.function)
        for each in carried
        if each.function and each.entry and (first_fit or each.entry.fitted or each.grew_an_effect)
    ]
    calls = {
        ref: (*inventory.config.calls.get(ref, ()), *(given or {}).get(ref, ())) for ref in shared
    }
    jobs = [replace(job, given=calls[job.function.ref]) for job in jobs]
    jobs = [
        replace(j, search=True) if j.old and not {*j.given} <= {*j.old.calls} else j for j in jobs
    ]
    runnable = [job for job in jobs if runner.runs_fitted(job.function)]
    fitted = fit(runner, [j for j in runnable if not _is_witness(shared[j.function.ref])], runs)
    before = {each.current_ref: each for each in carried}
    for ref, part in shared.items():
        results[ref] = _combined(runner, ref, part, fitted.get(ref), before.get(ref), runs)
    refitted = [each for each in carried if isinstance(fitted.get(each.current_ref), Fitted)]
    return {**results, **_moved_meanwhile(runner, refitted)}


def _moved_meanwhile(runner: Runner, carried: Sequence[Outcome]) -> dict[str, Refusal]:
    """A file may be saved again during the search, and nobody has seen those answers."""
    pairs = [(each.entry, each.function) for each in carried if each.entry and each.function]
    return {
        before.current_ref: nondeterministic("its answers moved while they were being recorded")
        for before, now in zip(carried, runner.judged(pairs))
        if answers_digest(before) != answers_digest(now)
    }


def is_up_to_date(runner: Runner, outcome: Outcome, runs: int) -> bool:
    """Whether a held entry has nothing to gain from being admitted again."""
    entry, function = outcome.entry, outcome.function
    if outcome.verdict is not Verdict.HELD or entry is None or function is None:
        return False
    if runs and entry.determinism != DETERMINISTIC and entry.language == PYTHON:
        return False
    if not runner.runs_fitted(function):
        return True
    inventory = runner.inventory
    return (
        entry.fitted is not None
        and not _needs_a_search(runner, outcome, entry.fitted)
        and {*inventory.config.calls.get(function.ref, ())} <= {*entry.fitted.calls}
    )


def says_the_same(old: Entry | None, new: Entry | Refusal, runs: int) -> bool:
    """With the gate off, answers that have not moved keep the verdict that they earned."""
    return (
        old is not None
        and isinstance(new, Entry)
        and (old.ladder, old.vector, old.fitted) == (new.ladder, new.vector, new.fitted)
        and (old.determinism == new.determinism or not runs)
    )


def _is_witness(result: object) -> bool:
    return has_kind(result, RefusalKind.NONDETERMINISTIC)


def _refit(runner: Runner, outcome: Outcome, function: Function) -> Fit:
    old = outcome.entry.fitted if outcome.entry else None
    if old is None or old.expired:
        return Fit(function)
    return Fit(function, old, search=_needs_a_search(runner, outcome, old))


def _needs_a_search(runner: Runner, outcome: Outcome, fitted: Fitted) -> bool:
    """Whether there may be more to pin: new lines, or new members of what it answers with."""
    inventory, run = runner.inventory, outcome.observation and outcome.observation.fitted
    return (
        outcome.verdict is not Verdict.HELD
        or fitted.format != FORMAT
        or not fitted.is_of(inventory.facts_of(outcome.current_ref))
        or bool(run and run.new_fields)
        or not inventory.classes_with_new_members.isdisjoint(fitted.fields)
    )


def _combined(
    runner: Runner,
    ref: str,
    shared: Entry | Refusal,
    fitted: Fitted | Refusal | None,
    before: Outcome | None,
    runs: int,
) -> Entry | Refusal:
    old = before.entry if before else None
    if has_kind(fitted, RefusalKind.UNUSABLE_CALL):
        raise LadderpinError(f"{ref}: {fitted}")
    for part in (shared, fitted):
        if isinstance(part, Refusal) and _is_witness(part):
            return part
    if before and old and old.fitted and not old.fitted.expired:
        # A shared ladder can stand alone for a function that now returns what we cannot see into.
        can_stand_alone = before.verdict is not Verdict.HELD and isinstance(shared, Entry)
        if isinstance(fitted, Refusal) and not (
            can_stand_alone and fitted.kind is RefusalKind.INCOMPARABLE
        ):
            return fitted
        if fitted is None and isinstance(shared, Entry) and shared.language == PYTHON:
            return replace(shared, fitted=replace(old.fitted, expired=shared.vector != old.vector))
    if not isinstance(fitted, Fitted):
        return shared if isinstance(shared, Entry) or fitted is None else fitted
    if isinstance(shared, Entry):
        return replace(shared, fitted=fitted, python=runner.python)
    verdict = (DETERMINISTIC, REPLAYED) if runs else (UNCHECKED, TURNED_OFF)
    return Entry(ref, PYTHON, 0, "", (), *verdict, runner.python, fitted)
