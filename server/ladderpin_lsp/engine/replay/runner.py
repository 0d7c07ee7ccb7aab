"""Runs the rungs of pinned functions, and judges them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from ...model.answers.codes import Answer, checksums
from ...model.entrances import has_requests
from ...model.functions import Function
from ...model.outcomes import Observation, Outcome, Verdict
from ...model.pin import Entry
from ...model.protocol.run import Run, RunRequest, Subject
from ...model.refs import PYTHON, path_of
from ...pool.pool import beside
from ...verdicts.compare import judge
from ..agents import run_on
from ..cache.imports_of_tests import ImportsOfTests
from ..inventory.inventory import Inventory
from ..project.files import files_of_tests
from .bridge_search import with_bridges
from .held_before import HeldBefore
from .pinned_tests import Pairs, PinnedTests
from .precautions import may_share, new_kind_of_effect, too_risky
from .shared_ladders import SharedLadders
from .signatures import ChangedSignatures
from .suite import Suite
from .upgrade import replay_as_recorded

_IMPORTS_OF_TESTS = "what tests import"


class Runner:
    def __init__(self, inventory: Inventory, all_rungs: bool = True, pins: bool = False) -> None:
        """Without `all_rungs`, some ladders end at their first difference.

        Only one that `pins` the whole project makes a full pin of a single file.
        """
        options, pin = inventory.agents.options, inventory.pin
        stays_single = bool(options.assay) or (bool(pin.entries) and not pins)
        self.keeps_to_the_shared_ladder = options.shared_only or (stays_single and not pin.is_full)
        self.inventory = inventory
        self._all_rungs = all_rungs
        self._agents = inventory.agents
        hello = self._agents.pool.hello(inventory.task)
        self.python, self.system = hello.python, hello.system
        surroundings = inventory.tree.modules, self._agents.pool.generation
        self._agents.cache.forget_imports_unless(inventory.tree.root, surroundings)
        self.tree_for_importing = replace(inventory.tree, world=inventory.config.world)
        self.shared = SharedLadders(inventory, hello, self.tree_for_importing)

    def fitted_subject(
        self,
        function: Function,
        calls: tuple[str, ...],
        fields: Mapping[str, tuple[str, ...]],
        arity: int = 0,
    ) -> Subject:
        path, name = path_of(function.ref), function.site.name
        return Subject(self.tree_for_importing, path, name, arity, None, calls, dict(fields))

    def runs_fitted(self, function: Function) -> bool:
        return function.language == PYTHON and not self.keeps_to_the_shared_ladder

    @property
    def runs_tests(self) -> bool:
        options, settings = self._agents.options, self.inventory.config.tests
        is_on = bool(settings) if options.tests is True else bool(options.tests)
        return is_on and not self.keeps_to_the_shared_ladder

    @cached_property
    def suite(self) -> Suite:
        inventory, tree = self.inventory, self.tree_for_importing
        memo = self._agents.cache.of_imports(tree.root)
        if (imports := memo.get(_IMPORTS_OF_TESTS, None)) is None:
            memo.keep(_IMPORTS_OF_TESTS, None, imports := ImportsOfTests())
        return Suite(
            self._agents.pool_for_tests,
            tree,
            files_of_tests(inventory.project.root, tree.ignored),
            tuple(
                sorted({*map(path_of, inventory.entries_by_current_ref), *inventory.python_files})
            ),
            imports,
            inventory.task,
            earlier_words=inventory.following.earlier_words,
        )

    def tests_of(self, pairs: Pairs) -> PinnedTests | None:
        if not self.runs_tests or not any(entry.tested for entry, _ in pairs):
            return None
        return PinnedTests(
            self.inventory, replace(self.suite, is_kept=self._agents.keeps_results), pairs
        )

    def judged_beside(self, tests: PinnedTests | None, pairs: Pairs) -> list[Outcome]:
        """By the calls that are written down, while those tests run."""
        if tests is None:
            return self.judged(pairs)
        with beside(self.inventory.task) as thread:
            coming = thread.submit(tests.run_all)
            outcomes = self.judged(pairs)
            coming.result()
        return outcomes

    def judged_in_full(self, pairs: Pairs) -> list[Outcome]:
        """Entries that have become one function take turns, since a test knows it by its ref."""
        first, others = one_for_each_function(pairs)
        tests = self.tests_of(first)
        outcomes = self.judged_beside(tests, first)
        outcomes = tests.judged(outcomes) if tests else outcomes
        outcomes += self.judged_in_full(others) if others else []
        by_pair = {(each.ref, each.current_ref): each for each in outcomes}
        return [by_pair[entry.ref, function.ref] for entry, function in pairs]

    def judged(self, pairs: Pairs) -> list[Outcome]:
        """Judges functions by their recorded calls, without running tests."""
        inventory = self.inventory
        pairs = [(entry.as_pinned, function) for entry, function in pairs]
        inventory.need_facts(function.ref for _, function in pairs)
        before = HeldBefore(inventory)
        known = [before.get(*each) for each in pairs]
        others = [pair for pair, outcome in zip(pairs, known) if outcome is None]
        outcomes = self._judged_as_given(others, hurried=not self._all_rungs)
        if any(outcome.verdict is not Verdict.HELD for outcome in outcomes):
            outcomes = self._finished_where_needed(others, outcomes)
            outcomes = with_bridges(self._signatures, outcomes, self._tried)
        for each in outcomes:
            before.keep(each)
        seen = (each.observation for each in known if each)
        inventory.note_what_ran(each.fitted for each in seen if each and each.fitted)
        fresh = iter(outcomes)
        return [each or next(fresh) for each in known]

    def _finished_where_needed(self, pairs: Pairs, outcomes: list[Outcome]) -> list[Outcome]:
        """Runs a whole ladder if it stopped at no real change, or if it may need a bridge."""
        stopped = [
            n for n, e in enumerate(outcomes) if e.observation and e.observation.stopped_early
        ]
        gaps = dict(zip(stopped, self._signatures.gaps_in([outcomes[n] for n in stopped])))
        early = [n for n in stopped if outcomes[n].verdict is not Verdict.CHANGED or gaps[n]]
        whole = dict(zip(early, self._judged_as_given([pairs[n] for n in early], hurried=False)))
        return [whole.get(n, outcome) for n, outcome in enumerate(outcomes)]

    def judged_as_of(self, signatures: ChangedSignatures, pairs: Pairs) -> list[Outcome]:
        """Judge entries that are not the pin's, over the bridges that they need."""
        self.inventory.need_facts(function.ref for _, function in pairs)
        return with_bridges(signatures, self._tried(pairs), self._tried)

    def _tried(self, pairs: Pairs) -> list[Outcome]:
        """The cache has room for one run of a function, which is that of its pinned calls."""
        return self._judged_as_given(pairs, hurried=False, remember=False)

    @cached_property
    def _signatures(self) -> ChangedSignatures:
        return ChangedSignatures(self.inventory)

    def _judged_as_given(self, pairs: Pairs, hurried: bool, remember: bool = True) -> list[Outcome]:
        return [
            judge(entry, function, observation, self.shared.by_key, self.inventory.config.tolerance)
            for (entry, function), observation in zip(pairs, self._replay(pairs, hurried, remember))
        ]

    def _replay(self, pairs: Pairs, hurried: bool, remember: bool) -> list[Observation]:
        """What each function answers now to the calls that its entry pinned."""
        if self.inventory.edited_only and any(entry.fitted for entry, _ in pairs):
            # Each is one short job, so the two can go side by side.
            with beside(self.inventory.task) as thread:
                coming = thread.submit(self.shared.replay, pairs)
                fitted, shared = self._replay_fitted(pairs, hurried, remember), coming.result()
        else:
            shared, fitted = (
                self.shared.replay(pairs),
                self._replay_fitted(pairs, hurried, remember),
            )
        facts_of = self.inventory.facts_of
        return [
            replace(
                seen,
                fitted=fitted.get(n),
                python=self.python,
                system=self.system,
                reaches_effect=new_kind_of_effect(self.inventory, entry, function),
                is_edited=entry.was_edited(facts_of(function.ref)),
                statements=facts_of(function.ref).statements,
            )
            if function.language == PYTHON
            else seen
            for n, (seen, (entry, function)) in enumerate(zip(shared, pairs))
        ]

    def _replay_fitted(self, pairs: Pairs, hurried: bool, remember: bool) -> dict[int, Run]:
        seen: dict[int, Run] = {}
        requests = {}
        for index, (entry, function) in enumerate(pairs):
            if (fitted := entry.fitted) is None or fitted.expired or not self.runs_fitted(function):
                continue
            if fitted.to_upgrade:
                seen[index] = replay_as_recorded(self.inventory, fitted, function)
                continue
            if grown := too_risky(self.inventory, entry, function):
                seen[index] = Run(failure=grown)
                continue
            subject = self.fitted_subject(function, fitted.calls, fitted.question, entry.arity)
            facts = self.inventory.facts_of(function.ref)
            edited = not fitted.is_of(facts)
            # An edited function has to show its best example, unless a save would have to wait.
            may_stop = has_requests(fitted.calls) if self.inventory.edited_only else not edited
            requests[index] = RunRequest(
                subject,
                self._agents.seconds,
                measure=edited,
                expected=checksums(fitted.answers),
                may_share=may_share(self.inventory, function.ref),
                stops_early=hurried and may_stop,
                reads_code=facts.reads_code,
            )
        task, is_a_first_look = self.inventory.task, self.inventory.edited_only
        runs = self._agents.run_imported(
            [*requests.values()], task, "Probing modules", remember, is_a_first_look
        )
        self.inventory.note_what_ran(runs)
        for index, run in zip(requests, runs):
            if run.import_error and requests[index].measure:
                run = self._salvaged(requests[index], run)
            seen[index] = run
        return seen

    def _salvaged(self, request: RunRequest, failed: Run) -> Run:
        """An edited function that breaks the import of its own module can still be shown to differ.

        Half a module proves nothing else, so only rungs that raise what the import raised count.
        """
        again = run_on(self._agents.pool, replace(request, salvage=True), self.inventory.task)
        error = failed.import_error
        if error == "NameError" or all(each.error != error for each in again.answers):
            return failed
        return replace(
            failed, answers=tuple(a if a.error == error else Answer() for a in again.answers)
        )


def one_for_each_function(pairs: Pairs) -> tuple[Pairs, Pairs]:
    """A pair for each function, by preference that which was pinned there; and the others."""
    first: dict[str, tuple[Entry, Function]] = {}
    for entry, function in pairs:
        if function.ref not in first or entry.ref == function.ref:
            first[function.ref] = entry, function
    others = [(entry, function) for entry, function in pairs if first[function.ref][0] is not entry]
    return list(first.values()), others
