"""Gets a function's answers: from its lifted source, its imported module, or a bundle."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from ...model.answers.codes import FORMAT, Answer, checksums
from ...model.entrances import has_requests
from ...model.functions import Function
from ...model.outcomes import Observation, Outcome, Verdict
from ...model.pin import Entry
from ...model.protocol.common import Tree
from ...model.protocol.run import Run, RunRequest, Subject
from ...model.refs import PYTHON, path_of
from ...model.refusals import Refusal, RefusalKind
from ...pool.pool import beside
from ...verdicts.compare import judge
from ..agents import run_on
from ..cache.imports_of_tests import ImportsOfTests
from ..inventory.inventory import Inventory
from ..outside_prober import Bundle
from ..project.files import files_of_tests
from .bridge_search import with_bridges
from .held_before import HeldBefore
from .lifted_errors import lacks_details, with_real_lines
from .pinned_tests import Pairs, PinnedTests
from .signatures import ChangedSignatures
from .suite import Suite

_IMPORTS_OF_TESTS = "what tests import"


class Runner:
    def __init__(self, inventory: Inventory, all_rungs: bool = True) -> None:
        """Without `all_rungs`, some ladders end at their first difference."""
        self.inventory = inventory
        self._all_rungs = all_rungs
        self._agents = inventory.agents
        hello = self._agents.pool.hello(inventory.task)
        self.python, self.system = hello.python, hello.system
        self.ladders = {ladder.key: ladder for ladder in hello.ladders}
        surroundings = inventory.tree.modules, self._agents.pool.generation
        self._agents.cache.forget_imports_unless(inventory.tree.root, surroundings)
        self._keys = {ladder.arity: ladder.key for ladder in hello.ladders}

    @cached_property
    def tree_for_importing(self) -> Tree:
        return replace(self.inventory.tree, world=self.inventory.config.world)

    def subject(self, function: Function, arity: int, lifted: str | None) -> Subject:
        tree = Tree(self.inventory.tree.root) if lifted else self.tree_for_importing
        return Subject(tree, path_of(function.ref), function.site.name, arity, lifted)

    def fitted_subject(
        self,
        function: Function,
        calls: tuple[str, ...],
        fields: Mapping[str, tuple[str, ...]],
        arity: int = 0,
        format: int = FORMAT,
    ) -> Subject:
        path, name = path_of(function.ref), function.site.name
        tree = self.tree_for_importing.for_format(format)
        return Subject(tree, path, name, arity, None, calls, dict(fields), format)

    def runs_fitted(self, function: Function) -> bool:
        return function.language == PYTHON and not self._agents.options.shared_only

    @property
    def runs_tests(self) -> bool:
        options, settings = self._agents.options, self.inventory.config.tests
        is_on = bool(settings) if options.tests is True else bool(options.tests)
        return is_on and not options.shared_only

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

    def run(self, subject: Subject, pinning: bool = False) -> Observation:
        agents = self._agents
        run = agents.cache.lifted_run(subject) or agents.run(subject, self.inventory.task, pinning)
        return Observation(run, self._keys[subject.arity], subject, self.python)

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
            judge(entry, function, observation, self.ladders, self.inventory.config.tolerance)
            for (entry, function), observation in zip(pairs, self._replay(pairs, hurried, remember))
        ]

    def _replay(self, pairs: Pairs, hurried: bool, remember: bool) -> list[Observation]:
        """What each function answers now to the calls that its entry pinned."""
        if self.inventory.edited_only and any(entry.fitted for entry, _ in pairs):
            # Each is one short job, so the two can go side by side.
            with beside(self.inventory.task) as thread:
                coming = thread.submit(self._replay_shared, pairs)
                fitted, shared = self._replay_fitted(pairs, hurried, remember), coming.result()
        else:
            shared, fitted = (
                self._replay_shared(pairs),
                self._replay_fitted(pairs, hurried, remember),
            )
        facts_of = self.inventory.facts_of
        return [
            replace(
                seen,
                fitted=fitted.get(n),
                python=self.python,
                system=self.system,
                reaches_effect=self._new_kind_of_effect(entry, function),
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
            if grown := self.too_risky(entry, function):
                seen[index] = Run(failure=grown)
                continue
            subject = self.fitted_subject(
                function, fitted.calls, fitted.question, entry.arity, fitted.format
            )
            facts = self.inventory.facts_of(function.ref)
            edited = not fitted.is_of(facts)
            # An edited function has to show its best example, unless a save would have to wait.
            may_stop = has_requests(fitted.calls) if self.inventory.edited_only else not edited
            requests[index] = RunRequest(
                subject,
                self._agents.seconds,
                measure=edited,
                expected=checksums(fitted.answers),
                may_share=facts.stateless and not edited,
                stops_early=hurried and may_stop,
                reads_code=facts.reads_code,
            )
        runs = self._run_imported([*requests.values()], remember)
        self.inventory.note_what_ran(runs)
        for index, run in zip(requests, runs):
            if run.import_error and requests[index].measure:
                run = self._salvaged(requests[index], run)
            seen[index] = run
        return seen

    def _run_imported(self, requests: list[RunRequest], remember: bool = True) -> list[Run]:
        task, is_a_first_look = self.inventory.task, self.inventory.edited_only
        return self._agents.run_imported(
            requests, task, "Probing modules", remember, is_a_first_look
        )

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

    def _runs_bare(self, entry: Entry) -> bool:
        options = self._agents.options
        in_format1 = entry.fitted is not None and entry.fitted.format == 1
        return in_format1 or options.shared_only or bool(options.assay)

    def _new_kind_of_effect(self, entry: Entry, function: Function) -> str:
        kinds = self.inventory.facts_of(function.ref).effect_kinds
        new = sorted(set(kinds).difference(entry.effects))
        return kinds[new[0]] if new and not self._runs_bare(entry) else ""

    def too_risky(self, entry: Entry, function: Function) -> Refusal | None:
        """Where there is no world to take it, a function that grew an effect is not run."""
        if not self._runs_bare(entry) or entry.has_only_tests:
            return None
        effects = self.inventory.facts_of(function.ref).effects
        new = sorted(set(effects).difference(entry.fitted.effects if entry.fitted else ()))
        if not new:
            return None
        why = f"it grew a side effect, so it was not run: {effects[new[0]]}"
        return Refusal(why, RefusalKind.EFFECT)

    def _replay_shared(self, pairs: Pairs) -> list[Observation]:
        steps = [self._first_step(entry, function) for entry, function in pairs]
        task = self.inventory.task
        lifted = {n: s for n, s in enumerate(steps) if isinstance(s, Subject) and s.lifted}

        def request(index: int, subject: Subject) -> RunRequest:
            entry, function = pairs[index]
            facts = self.inventory.facts_of(function.ref)
            return RunRequest(
                subject,
                self._agents.seconds,
                expected=checksums(entry.vector),
                may_share=facts.stateless,
                reads_code=facts.reads_code,
            )

        runs = self._agents.run_lifted([request(*each) for each in lifted.items()], task)
        for (n, subject), run in zip(lifted.items(), runs):
            # A failure may be an annotation that the real module never evaluates, for instance.
            steps[n] = (
                self._by_import(pairs[n][1], subject.arity, run.failure.text)
                if run.failure
                else self._lifted(subject, run)
            )
        imported = {n: step for n, step in enumerate(steps) if isinstance(step, Subject)}
        requests = [request(*each) for each in imported.items()]
        runs = self._run_imported(requests)
        for (n, subject), run in zip(imported.items(), runs):
            steps[n] = Observation(run, self._keys[subject.arity], subject, self.python)
        return [step for step in steps if isinstance(step, Observation)]

    def _lifted(self, subject: Subject, run: Run) -> Observation:
        run = with_real_lines(run, subject, self.inventory.tree)
        return Observation(run, self._keys[subject.arity], subject, self.python)

    def _first_step(self, entry: Entry, function: Function) -> Observation | Subject:
        """The observation if it takes no process, or else what to run."""
        bundle, arity = self.inventory.bundle, entry.arity
        if not entry.vector:
            return Observation(Run())
        if bundle is not None and function.language != PYTHON:
            return from_bundle(bundle, function, arity)
        facts = self.inventory.facts_of(function.ref)
        if grown := self.too_risky(entry, function):
            return Observation(Run(failure=grown))
        if not function.site.binds(arity):
            return Observation(Run(unbound=True))
        if bundle is not None and bundle.language == PYTHON:
            if facts.unfaithful:
                return _refused(f"assay would not run the real function: {facts.unfaithful}")
            seen = from_bundle(bundle, function, arity)
            if facts.lifted is None:
                return seen
            return replace(seen, subject=self.subject(function, arity, facts.lifted))
        if self._keys.get(arity) != entry.ladder:
            return Observation(Run(), self._keys.get(arity, f"undefined for arity {arity}"))
        if facts.lifted is None or facts.unfaithful:
            step = self._by_import(function, arity, facts.unfaithful or facts.not_lifted)
            if isinstance(step, Subject) and entry.fitted:
                return replace(step, tree=step.tree.for_format(entry.fitted.format))
            return step
        subject = self.subject(function, arity, facts.lifted)
        known = self._agents.cache.lifted_run(subject)
        if known is None or known.failure or lacks_details(known, entry.vector):
            return subject
        return self._lifted(subject, known)

    def _by_import(self, function: Function, arity: int, why: str) -> Observation | Subject:
        if self._agents.options.shared_only:
            return _refused(f"it has to be imported, which --shared-only forbids: {why}")
        return self.subject(function, arity, None)


def one_for_each_function(pairs: Pairs) -> tuple[Pairs, Pairs]:
    """A pair for each function, by preference that which was pinned there; and the others."""
    first: dict[str, tuple[Entry, Function]] = {}
    for entry, function in pairs:
        if function.ref not in first or entry.ref == function.ref:
            first[function.ref] = entry, function
    others = [(entry, function) for entry, function in pairs if first[function.ref][0] is not entry]
    return list(first.values()), others


def _refused(why: str) -> Observation:
    return Observation(Run(failure=Refusal(why)))


def from_bundle(bundle: Bundle, function: Function, arity: int | None = None) -> Observation:
    record = bundle.records.get(function.ref)
    if record is None:
        why = bundle.skipped.get(function.ref, "it is not in the bundle")
        return _refused(f"the assay command did not probe it: {why}")
    if arity is not None and record.arity != arity:
        return Observation(Run(unbound=True))
    return Observation(Run(tuple(map(Answer, record.vector))), record.ladder)
