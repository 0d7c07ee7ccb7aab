"""Decides which functions get a search for calls, and what each search starts from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.pin import CARRIED, DETERMINISTIC, GIVEN, SEARCH, Entry, Fitted
from ...model.protocol.suite import Status
from ...model.refs import PYTHON
from ...model.refusals import Refusal, RefusalKind, has_kind
from ...model.tested import OUTDATED, Tested
from ...syntax import statements
from ...verdicts import strength
from ...verdicts.compare import rungs_of
from ...verdicts.renames.following import renamed
from ...verdicts.under_tests import PASSES
from ..replay.runner import Runner
from .admission import Admission
from .renew_tests import has_tests_to_gain
from .search_requests import Fit
from .watched import WatchedSuite


def jobs_of(
    runner: Runner,
    admission: Admission,
    shared: Mapping[str, Entry | Refusal],
    tested: Mapping[str, Tested],
) -> list[Fit]:
    """`shared` and `tested` have the other rungs that each function is getting."""
    inventory = runner.inventory
    jobs = [_afresh(function, admission.replaced.get(function.ref)) for function in admission.fresh]
    for outcome in admission.carried:
        wants_one = admission.first_fit or outcome.ref in admission.witnesses
        if outcome.function and outcome.entry:
            if outcome.entry.fitted or outcome.grew_an_effect or wants_one:
                jobs.append(_refit(runner, outcome, outcome.function))

    def completed(job: Fit) -> Fit:
        ref, part = job.function.ref, shared[job.function.ref]
        given = (*inventory.config.calls.get(ref, ()), *admission.given.get(ref, ()))
        has_new_calls = job.old is not None and not {*given} <= {*job.old.calls}
        witness = admission.witnesses.get(ref)
        found = (witness.call,) if witness and not witness.test else ()
        return replace(
            job,
            given=given,
            given_earlier=(*job.given_earlier, *found),
            search=job.search or has_new_calls or bool(found) or admission.effort > 1,
            effort=admission.effort,
            arity=part.arity if isinstance(part, Entry) and part.vector else 0,
            left_by_tests=_lines_left(tested.get(ref), inventory.facts_of(ref).statements),
        )

    steady = (e for e in jobs if not has_kind(shared[e.function.ref], RefusalKind.NONDETERMINISTIC))
    return [completed(job) for job in steady if runner.runs_fitted(job.function)]


def _lines_left(tested: Tested | None, spelled: str) -> tuple[int, ...] | None:
    if tested is None or tested.unreached is None or not tested.has_answers:
        return None
    left = (each for n, each in enumerate(statements.parsed(spelled)) if n in tested.unreached)
    return tuple(line for statement in left for line in range(statement.first, statement.last + 1))


def _afresh(function: Function, old: Entry | None) -> Fit:
    """Of the entry that it replaces, only the calls that the user gave are tried again."""
    if old is None or (fitted := renamed(old, function.ref).fitted) is None:
        return Fit(function)
    given = tuple(call for call in fitted.calls if fitted.origin_of(call) == GIVEN)
    return Fit(function, given_earlier=given)


def _refit(runner: Runner, outcome: Outcome, function: Function) -> Fit:
    old = outcome.entry.fitted if outcome.entry else None
    if old is None or old.expired:
        return Fit(function)
    search = _needs_a_search(runner, outcome, old)
    old = replace(old, fields=runner.inventory.following.fields_of_today(old.fields))
    return Fit(
        function,
        _without_lost_rungs(old, outcome),
        search=search,
        has_new_answers=outcome.verdict is not Verdict.HELD and not old.to_upgrade,
        replaceable=_replaceable(old, outcome) if outcome.acceptable or outcome.is_bridged else (),
        is_reshaped=outcome.is_bridged,
    )


def _without_lost_rungs(fitted: Fitted, outcome: Outcome) -> Fitted:
    """Leave out the calls that no longer finish, each of which would stall the search."""
    lost = {rung.call for rung in rungs_of(outcome) if rung.lost and not rung.test}
    rungs = [rung for rung in zip(fitted.calls, fitted.answers) if rung[0] not in lost]
    calls, answers = (tuple(rung[column] for rung in rungs) for column in (0, 1))
    return replace(fitted, calls=calls, answers=answers)


def _replaceable(fitted: Fitted, outcome: Outcome) -> tuple[str, ...]:
    """Give the calls that the search made up, and those from a test or an example that moved."""
    moved = {rung.call for rung in rungs_of(outcome) if rung.differs}
    origins = ((call, fitted.origin_of(call)) for call in fitted.calls)
    return tuple(
        call
        for call, origin in origins
        if origin == SEARCH or (call in moved and origin not in (GIVEN, CARRIED))
    )


def _needs_a_search(runner: Runner, outcome: Outcome, fitted: Fitted) -> bool:
    """Whether there may be more to pin: new lines, or new members of what it answers with."""
    inventory, run = runner.inventory, outcome.observation and outcome.observation.fitted
    return (
        outcome.verdict is not Verdict.HELD
        or outcome.is_bridged
        or fitted.rating is None
        or not fitted.is_of(inventory.facts_of(outcome.current_ref))
        or bool(run and run.new_fields)
        or not inventory.classes_with_new_members.isdisjoint(fitted.fields)
    )


def is_up_to_date(
    runner: Runner, outcome: Outcome, runs: int, watched: WatchedSuite, notes_edits: bool
) -> bool:
    """Whether a held entry has nothing to gain from being admitted again.

    Without `notes_edits`, it is no gain that its code or its tests read otherwise now.
    """
    entry, function = outcome.entry, outcome.function
    if outcome.verdict is not Verdict.HELD or entry is None or function is None:
        return False
    if runs and entry.determinism != DETERMINISTIC and entry.language == PYTHON:
        return False
    if not runner.runs_fitted(function):
        return True
    if entry.has_earlier_names or entry.bridged:
        return False
    given = runner.inventory.config.calls.get(function.ref, ())
    if not {*given} <= {*(entry.fitted.calls if entry.fitted else ())}:
        return False
    if not notes_edits:
        return not _would_protect_more(runner, outcome, entry, watched)
    if runner.runs_tests and has_tests_to_gain(runner, outcome, watched):
        return False
    return entry.fitted is not None and not _needs_a_search(runner, outcome, entry.fitted)


def _would_protect_more(
    runner: Runner, outcome: Outcome, entry: Entry, watched: WatchedSuite
) -> bool:
    """Says whether it has a line, a parameter or a field that its rungs do not cover yet."""
    fitted, tested, seen, ref = entry.fitted, entry.tested, outcome.observation, outcome.current_ref
    if seen is None or (fitted and fitted.rating is None):
        return True
    if seen.is_edited and (
        strength.edit_out_of_reach(outcome)
        or runner.inventory.earlier_parameters(entry, ref) is not None
        or (fitted is None and not (tested and tested.has_answers))
        or (seen.fitted and seen.fitted.new_fields)
    ):
        return True
    if not runner.runs_tests:
        return False
    if tested is None:
        return watched.choices.reaches(ref)
    is_outdated = any(test.code == OUTDATED for test in tested.tests.values())
    runs = seen.tests.runs if seen.tests else {}
    passing = {name for name, run in runs.items() if run.status is Status.PASSED and ref in run.ran}
    expired = (rung for rung in rungs_of(outcome) if rung.has_expired)
    has_a_dead_rung = any(rung.pinned != PASSES or rung.test not in passing for rung in expired)
    may_reach_more = bool(entry.unreached) and watched.choices.reaches_more(ref, tested.tests)
    return is_outdated or has_a_dead_rung or may_reach_more
