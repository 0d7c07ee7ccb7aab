"""Decides whether a function can be pinned afresh, and with which answers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.answers.codes import FORMAT
from ...model.errors import LadderpinError
from ...model.findings import Finding
from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.pin import (
    CARRIED,
    DETERMINISTIC,
    GIVEN,
    REPLAYED,
    SEARCH,
    TURNED_OFF,
    UNCHECKED,
    Entry,
    Fitted,
)
from ...model.refs import PYTHON
from ...model.refusals import Refusal, RefusalKind, has_kind, nondeterministic
from ...model.tested import Tested
from ...pool.pool import beside
from ...verdicts.compare import rungs_of
from ...verdicts.renames.following import renamed
from ...verdicts.under_tests import PASSES
from ..replay.runner import Runner
from .choose_tests import Choices
from .earlier_tries import EarlierTries
from .fitted import Fit, fit
from .machine import machine_of
from .renew_tests import has_tests_to_gain, recording_of_tests
from .shared import shared_entries
from .watched import WatchedSuite

_NO_TEST_LEFT = Refusal(
    "none of its tests passes any more; once one does, `ladderpin update` pins it again",
    RefusalKind.INCOMPARABLE,
)


class Admitted(NamedTuple):
    results: dict[str, Entry | Refusal]
    """For each ref, its entry or why it has none. A refusal for a fault must drop no entry."""
    faults: dict[str, str]
    """The refs whose search was stopped by a fault of ours, even if they have other rungs."""


def admit(
    runner: Runner,
    fresh: Sequence[Function],
    runs: int,
    carried: Sequence[Outcome] = (),
    given: Mapping[str, tuple[str, ...]] | None = None,
    first_fit: bool = True,
    watched: WatchedSuite | None = None,
    replaced: Mapping[str, Entry] | None = None,
    effort: int = 1,
    witnesses: Mapping[str, Finding] = {},
) -> Admitted:
    """Makes an entry for each function, or says why it can have none.

    Those `carried` keep their calls, with the answers that were observed. `given` adds calls.
    Without `first_fit`, an entry that has no fitted ladder does not get one. Without `watched`,
    it gets no tests but those that it has. `replaced` has the entries that fresh functions had.
    With more `effort`, each is searched again, and that many times as long. The input of each
    of the `witnesses` becomes a rung, if it can.
    """
    inventory = runner.inventory
    results: dict[str, Entry | Refusal] = {
        each.ref: Refusal(why) for each in fresh if (why := inventory.config.leaves_out(each.ref))
    }
    is_routine = effort == 1 and not any((given or {}).values())
    tried = EarlierTries(runner, runs, watched) if watched and is_routine else None
    results |= tried.refused(fresh) if tried else {}
    settled = {
        e.ref: e.entry for e in carried if e.entry and tried and tried.gained_all_it_could(e)
    }
    carried = [each for each in carried if each.ref not in settled]
    fresh = [each for each in fresh if each.ref not in results]
    tests = {ref: witness.test for ref, witness in witnesses.items() if witness.test}
    record_tests = recording_of_tests(runner, fresh, carried, runs, watched, tests)
    is_watched = bool(fresh or carried)
    # Watching the tests keeps to one core, and a search to one for each share.
    with beside(inventory.task) as thread:
        seeds = thread.submit(lambda: watched.choices if watched and is_watched else Choices({}))
        coming = thread.submit(record_tests)
        shared = shared_entries(runner, fresh, carried, runs)
        jobs = _jobs(runner, fresh, carried, given or {}, first_fit or witnesses.keys())
        jobs = [_with_the_users_calls(e, (replaced or {}).get(e.function.ref)) for e in jobs]
        jobs = [_with_its_witness(job, witnesses.get(job.function.ref)) for job in jobs]
        steady = [
            _with_its_shared_ladder(job, shared[job.function.ref], effort)
            for job in jobs
            if not _is_witness(shared[job.function.ref])
        ]
        (fitted, faults), tested = fit(runner, steady, runs, seeds.result()), coming.result()
    before = {each.current_ref: each for each in carried}
    for ref, part in shared.items():
        written = _combined(runner, ref, part, fitted.get(ref), before.get(ref), runs)
        results[ref] = _with_tests(runner, ref, written, tested.get(ref), before.get(ref), runs)
    had = {**(replaced or {}), **{ref: outcome.entry for ref, outcome in before.items()}}
    for ref, fault in faults.items():
        # An entry of only its shared rungs or its tests would lack those calls.
        has_calls = ((old := had.get(ref)) and old.fitted) or (given or {}).get(ref)
        if fitted[ref] is fault and has_calls:
            results[ref] = fault
    machine = machine_of(runner)
    for ref, result in results.items():
        if isinstance(result, Entry):
            results[ref] = replace(result, system=runner.system if result.python else "")
        elif local := machine.shows_in([result.text]):
            # A witness quotes answers.
            results[ref] = replace(result, text=local.text)
    recorded = {*tested, *(ref for ref, each in fitted.items() if isinstance(each, Fitted))}
    again = [each for each in carried if each.current_ref in recorded]
    if tried:
        tried.keep({ref: results[ref] for ref in shared if ref not in faults})
    results |= {**settled, **_moved_meanwhile(runner, again)}
    return Admitted(results, {ref: fault.text for ref, fault in sorted(faults.items())})


def _jobs(
    runner: Runner,
    fresh: Sequence[Function],
    carried: Sequence[Outcome],
    given: Mapping[str, tuple[str, ...]],
    first_fit: bool | Collection[str],
) -> list[Fit]:
    """`first_fit` says which entries get a fitted ladder if they have none: all, or some refs."""
    jobs = [Fit(function) for function in fresh]
    jobs += [
        _refit(runner, each, each.function)
        for each in carried
        if each.function and each.entry
        if each.entry.fitted
        or each.grew_an_effect
        or first_fit is True
        or each.ref in (first_fit or ())
    ]

    def with_given_calls(job: Fit) -> Fit:
        ref = job.function.ref
        calls = (*runner.inventory.config.calls.get(ref, ()), *given.get(ref, ()))
        has_new_ones = job.old is not None and not {*calls} <= {*job.old.calls}
        return replace(job, given=calls, search=job.search or has_new_ones)

    return [with_given_calls(job) for job in jobs if runner.runs_fitted(job.function)]


def _with_its_witness(job: Fit, witness: Finding | None) -> Fit:
    if witness is None or witness.test:
        return job
    return replace(job, given_earlier=(*job.given_earlier, witness.call), search=True)


def _with_its_shared_ladder(job: Fit, shared: Entry | Refusal, effort: int) -> Fit:
    arity = shared.arity if isinstance(shared, Entry) and shared.vector else 0
    return replace(job, arity=arity, effort=effort, search=job.search or effort > 1)


def _with_the_users_calls(job: Fit, old: Entry | None) -> Fit:
    if job.old or old is None or (fitted := renamed(old, job.function.ref).fitted) is None:
        return job
    return replace(
        job, given_earlier=tuple(e for e in fitted.calls if fitted.origin_of(e) == GIVEN)
    )


def _with_tests(
    runner: Runner,
    ref: str,
    written: Entry | Refusal,
    tested: Tested | None,
    before: Outcome | None,
    runs: int,
) -> Entry | Refusal:
    if isinstance(written, Entry):
        return replace(written, tested=tested)
    old = before.entry if before else None
    if old and old.has_only_tests and tested is None:
        return _NO_TEST_LEFT
    if tested is None or (old and old.fitted and written.kind is not RefusalKind.INCOMPARABLE):
        return written
    return replace(_without_a_vector(runner, ref, runs), tested=tested)


def _without_a_vector(runner: Runner, ref: str, runs: int) -> Entry:
    verdict = (DETERMINISTIC, REPLAYED) if runs else (UNCHECKED, TURNED_OFF)
    return Entry(ref, PYTHON, 0, "", (), *verdict, runner.python)


def _moved_meanwhile(runner: Runner, carried: Sequence[Outcome]) -> dict[str, Refusal]:
    """A file may be saved again during the search, and nobody has seen those answers."""
    pairs = [(each.entry, each.function) for each in carried if each.entry and each.function]
    return {
        before.current_ref: nondeterministic("its answers moved while they were being recorded")
        for before, now in zip(carried, runner.judged_in_full(pairs))
        if _answers(before) != _answers(now)
    }


def _answers(outcome: Outcome) -> object:
    """Who is blamed for a test depends on which others are run, so that is no part of it."""
    rungs = [each.current.code for each in rungs_of(outcome) if each.pinned != PASSES]
    return rungs, outcome.observation and replace(outcome.observation, tests=None).grown


def is_up_to_date(runner: Runner, outcome: Outcome, runs: int, watched: WatchedSuite) -> bool:
    """Whether a held entry has nothing to gain from being admitted again."""
    entry, function = outcome.entry, outcome.function
    if outcome.verdict is not Verdict.HELD or entry is None or function is None:
        return False
    if runs and entry.determinism != DETERMINISTIC and entry.language == PYTHON:
        return False
    if not runner.runs_fitted(function):
        return True
    if entry.has_earlier_names or entry.bridged:
        return False
    inventory = runner.inventory
    if runner.runs_tests and has_tests_to_gain(runner, outcome, watched):
        return False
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
        and old.tested == new.tested
        and (old.determinism == new.determinism or not runs)
    )


def _is_witness(result: object) -> bool:
    return has_kind(result, RefusalKind.NONDETERMINISTIC)


def _refit(runner: Runner, outcome: Outcome, function: Function) -> Fit:
    old = outcome.entry.fitted if outcome.entry else None
    if old is None or old.expired:
        return Fit(function)
    search = _needs_a_search(runner, outcome, old)
    old = replace(old, fields=runner.inventory.following.fields_of_today(old.fields))
    has_new_answers = outcome.verdict is not Verdict.HELD and old.format == FORMAT
    return Fit(
        function,
        _without_lost_rungs(old, outcome),
        search=search,
        has_new_answers=has_new_answers,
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
        or fitted.format != FORMAT
        or fitted.rating is None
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
            # They were not run, so they keep their answers, and a whole check compares them.
            return replace(shared, fitted=old.fitted)
    if not isinstance(fitted, Fitted):
        return shared if isinstance(shared, Entry) or fitted is None else fitted
    if isinstance(shared, Entry):
        return replace(shared, fitted=fitted, python=runner.python)
    return replace(_without_a_vector(runner, ref, runs), fitted=fitted)
