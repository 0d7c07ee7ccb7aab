"""Makes the entries of functions: their tests, their shared ladder, and then their own calls."""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Callable

from ...model.errors import LadderpinError
from ...model.outcomes import Outcome, Verdict
from ...model.paths import folders_of
from ...model.pin import DETERMINISTIC, REPLAYED, TURNED_OFF, UNCHECKED, Entry, Fitted
from ...model.protocol.run import Subject
from ...model.refs import PYTHON, path_of
from ...model.refusals import Refusal, RefusalKind, has_kind, nondeterministic
from ...model.tested import Tested
from ...pool.pool import ALL_CORES, as_they_end, beside
from ...pool.task import FUNCTIONS, RUNS_OF_TESTS
from ...syntax import statements
from ...verdicts.compare import rungs_of
from ...verdicts.under_tests import PASSES
from ..project import git
from ..project.files import NEVER_IMPORTED, is_never_imported
from ..replay.runner import Runner
from .admission import Admission, Admitted
from .choose_tests import Choices
from .earlier_tries import EarlierTries
from .fit_jobs import jobs_of
from .fitted import Fits, Tools, fit, with_more_seeds
from .gate import Gate
from .machine import machine_of
from .other_checkout import OtherCheckout
from .renew_tests import recording_of_tests
from .room import within_its_room
from .search_requests import Fit, Searches
from .shared import shared_entries
from .watched import WatchedSuite

_NO_TEST_LEFT = Refusal(
    "none of its tests passes any more; once one does, `ladderpin update` pins it again",
    RefusalKind.INCOMPARABLE,
)
_NEVER_IMPORTED = Refusal(NEVER_IMPORTED, RefusalKind.LEFT_OUT)
_URGENT_MODULES = 8
_SECONDS_A_FUNCTION = 0.25 / ALL_CORES
"""A first guess, for the estimate of the time that is left."""
SoFar = Callable[[Mapping[str, "Entry | Refusal"], Collection[str]], None]
"""Takes the results so far, and the refs among them that are yet to be searched."""


def admit(
    runner: Runner,
    admission: Admission,
    runs: int,
    watched: WatchedSuite | None = None,
    tell: SoFar = lambda *_: None,
) -> Admitted:
    """Makes an entry for each function, or says why it can have none.

    Without `watched`, a function gets no tests but those that it has.
    """
    inventory, fresh, carried = runner.inventory, admission.fresh, admission.carried
    left_out = ((function.ref, inventory.config.leaves_out(function.ref)) for function in fresh)
    known: dict[str, Entry | Refusal] = {
        ref: Refusal(why, RefusalKind.LEFT_OUT) for ref, why in left_out if why
    }
    is_routine = admission.effort == 1 and not any(admission.given.values())
    tried = EarlierTries(runner, runs, watched) if watched and is_routine else None
    if tried:
        known |= tried.refused(fresh)
        known |= {e.ref: e.entry for e in carried if e.entry and tried.gained_all_it_could(e)}
    admission = replace(
        admission,
        fresh=[function for function in fresh if function.ref not in known],
        carried=[outcome for outcome in carried if outcome.ref not in known],
    )
    with Gate(inventory.agents.pool, inventory.task, runs) as gate, inventory.task.forecasting():
        making = _Making(runner, admission, gate, watched)
        making.run(tell)
    if tried:
        tried.keep({ref: each for ref, each in making.results.items() if ref not in making.faults})
    again = [outcome for outcome in admission.carried if outcome.current_ref in making.recorded]
    results = {**known, **making.results, **_moved_meanwhile(runner, again)}
    return Admitted(results, dict(sorted(making.faults.items())))


class _Making:
    def __init__(
        self, runner: Runner, admission: Admission, gate: Gate, watched: WatchedSuite | None
    ) -> None:
        self._runner = runner
        self._inventory = runner.inventory
        self._admission = admission
        self._gate = gate
        self._watched = watched
        self._machine = machine_of(runner.inventory)
        self._before = {outcome.current_ref: outcome for outcome in admission.carried}
        self._shared: dict[str, Entry | Refusal] = {}
        self._tested: dict[str, Tested] = {}
        self.results: dict[str, Entry | Refusal] = {}
        self.faults: dict[str, str] = {}
        self.recorded: set[str] = set()
        """The refs whose answers were recorded anew."""

    def run(self, tell: SoFar) -> None:
        runner, admission, task = self._runner, self._admission, self._inventory.task
        if not (refs := [*(function.ref for function in admission.fresh), *self._before]):
            return
        self._inventory.need_facts(refs)
        root = self._inventory.project.root
        is_for_tests = functools.cache(functools.partial(is_never_imported, root))
        task.expect(FUNCTIONS, sum(not is_for_tests(path_of(e)) for e in refs), _SECONDS_A_FUNCTION)
        self._record_tests_and_shared_ladders()
        modules = defaultdict(list)
        for job in jobs_of(runner, admission, self._shared, self._tested):
            modules[path_of(job.function.ref)].append(job)
        of_tests = (job for path in [*modules] if is_for_tests(path) for job in modules.pop(path))
        self._combine(self._shared, Fits({e.function.ref: _NEVER_IMPORTED for e in of_tests}, {}))
        left = {job.function.ref for jobs in modules.values() for job in jobs}
        task.expect(RUNS_OF_TESTS, 0, 0)
        task.expect(FUNCTIONS, len(left), _SECONDS_A_FUNCTION)
        task.advance(FUNCTIONS, 0)
        tell(self.results, left)
        seen = self._watched.choices if self._watched else Choices({})
        faults: dict[str, Refusal] = {}
        unsure: dict[str, tuple[Subject, Fitted]] = {}
        with closing(Searches(runner, seen)) as searches, closing(OtherCheckout(runner)) as copy:

            def fit_a_module(path: str) -> Fits:
                return fit(runner, path, modules[path], Tools(searches, self._gate, copy))

            for fits in as_they_end(fit_a_module, self._in_order(modules), task, ALL_CORES):
                self._combine(fits.ladders.keys() - fits.for_more_seeds.keys(), fits)
                faults.update(fits.faults)
                unsure.update(fits.for_more_seeds)
                left -= fits.ladders.keys() - unsure.keys()
                task.advance(FUNCTIONS, len(fits.ladders))
                tell(self.results, left)
        by_ref = {job.function.ref: job for jobs in modules.values() for job in jobs}
        ladders = with_more_seeds(self._inventory, unsure, by_ref, self._gate)
        self._combine(ladders, Fits(ladders, faults))

    def _record_tests_and_shared_ladders(self) -> None:
        runner, admission, gate = self._runner, self._admission, self._gate
        fresh, carried = admission.fresh, admission.carried
        tests = {ref: witness.test for ref, witness in admission.witnesses.items() if witness.test}
        record_tests = recording_of_tests(runner, fresh, carried, gate, self._watched, tests)
        with beside(self._inventory.task) as thread:
            coming = thread.submit(record_tests)
            self._shared = shared_entries(runner, fresh, carried, gate)
            self._tested = coming.result()
        self.recorded.update(self._tested)

    def _in_order(self, modules: Mapping[str, Sequence[Fit]]) -> list[str]:
        """Puts first what was edited last, since it is the likeliest to be edited again.

        The others go package by package, so that an agent imports each package once.
        """
        root = self._inventory.project.root
        latest = git.latest_edits(root) if len(modules) > ALL_CORES else {}
        ranked = sorted(modules, key=lambda path: (latest.get(path, math.inf), -len(modules[path])))
        return [*ranked[:_URGENT_MODULES], *sorted(ranked[_URGENT_MODULES:], key=folders_of)]

    def _combine(self, refs: Iterable[str], fits: Fits) -> None:
        runner, runs = self._runner, self._gate.runs
        for ref in refs:
            before, fitted = self._before.get(ref), fits.ladders.get(ref)
            result = _combined(runner, ref, self._shared[ref], fitted, before, runs)
            result = _with_tests(runner, ref, result, self._tested.get(ref), before, runs)
            if fault := fits.faults.get(ref):
                self.faults[ref] = fault.text
                old = before.entry if before else self._admission.replaced.get(ref)
                # An entry of only its shared rungs or its tests would lack those calls.
                if fitted is fault and ((old and old.fitted) or self._admission.given.get(ref)):
                    result = fault
            if isinstance(fitted, Fitted):
                self.recorded.add(ref)
            if isinstance(result, Entry):
                result = replace(result, system=runner.system if result.python else "")
            elif local := self._machine.shows_in([result.text]):
                # A witness quotes answers.
                result = replace(result, text=local.text)
            self.results[ref] = result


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
        if isinstance(part, Refusal) and part.kind is RefusalKind.NONDETERMINISTIC:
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


def _with_tests(
    runner: Runner,
    ref: str,
    written: Entry | Refusal,
    tested: Tested | None,
    before: Outcome | None,
    runs: int,
) -> Entry | Refusal:
    if tested and runner.runs_tests:
        length = len(statements.parsed(runner.inventory.facts_of(ref).statements))
        tested = within_its_room(
            tested, written.fitted if isinstance(written, Entry) else None, length
        )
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
