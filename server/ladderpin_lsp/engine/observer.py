"""Gets a function's answers: from its lifted source, its imported module, or a bundle."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ..model.messages import Answer, Run, Subject, Tree
from ..model.outcomes import Function, Observation
from ..model.pin import Entry
from ..model.refs import PYTHON, path_of
from ..probing.pool import in_parallel
from .bundle import Bundle
from .files import ignored_by_git
from .inventory import Inventory


class Observer:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self._prober = inventory.prober
        hello = self._prober.pool.hello(inventory.task)
        self.python = hello.python
        self.ladders = {ladder.key: ladder for ladder in hello.ladders}
        self._keys = {ladder.arity: ladder.key for ladder in hello.ladders}

    @cached_property
    def _tree_for_importing(self) -> Tree:
        return replace(self.inventory.tree, ignored=ignored_by_git(self.inventory.project.root))

    def subject(self, function: Function, arity: int, lifted: str | None) -> Subject:
        tree = Tree(self.inventory.tree.root) if lifted else self._tree_for_importing
        return Subject(tree, path_of(function.ref), function.site.name, arity, lifted)

    def run(self, subject: Subject, pinning: bool = False) -> Observation:
        prober = self._prober
        run = prober.known_run(subject) or prober.run(subject, self.inventory.task, pinning)
        return Observation(run, self._keys[subject.arity], subject, self.python)

    def replay(self, pairs: Sequence[tuple[Entry, Function]]) -> list[Observation]:
        """What each function answers now to the calls that its entry pinned."""
        self.inventory.need_plans(function.ref for _, function in pairs)
        steps = [self._first_step(entry, function) for entry, function in pairs]
        pending = [(n, step) for n, step in enumerate(steps) if isinstance(step, Subject)]
        for (n, _), observation in zip(
            pending,
            in_parallel(
                lambda each: self._run_or_import(pairs[each[0]][1], each[1]),
                pending,
                self.inventory.task,
                "Probing",
            ),
        ):
            steps[n] = observation
        return [step for step in steps if isinstance(step, Observation)]

    def _first_step(self, entry: Entry, function: Function) -> Observation | Subject:
        """The observation if it takes no process, or else what to run."""
        bundle, arity = self.inventory.bundle, entry.arity
        if bundle is not None and function.language != PYTHON:
            return from_bundle(bundle, function, arity)
        plan = self.inventory.plan(function.ref)
        if plan.effect:
            return _refused(f"it grew a side effect, so it was not run: {plan.effect}")
        if not function.site.binds(arity):
            return Observation(Run(unbound=True))
        if bundle is not None and bundle.language == PYTHON:
            if plan.unfaithful:
                return _refused(f"assay would not run the real function: {plan.unfaithful}")
            seen = from_bundle(bundle, function, arity)
            if plan.lifted is None:
                return seen
            return replace(seen, subject=self.subject(function, arity, plan.lifted))
        if self._keys.get(arity) != entry.ladder:
            return Observation(Run(), self._keys.get(arity, f"undefined for arity {arity}"))
        if plan.lifted is None or plan.unfaithful:
            return self._by_import(function, arity, plan.unfaithful or plan.not_lifted)
        subject = self.subject(function, arity, plan.lifted)
        known = self._prober.known_run(subject)
        return self.run(subject) if known and not known.failure else subject

    def _by_import(self, function: Function, arity: int, why: str) -> Observation | Subject:
        if self._prober.options.shared_only:
            return _refused(f"it has to be imported, which --shared-only forbids: {why}")
        return self.subject(function, arity, None)

    def _run_or_import(self, function: Function, subject: Subject) -> Observation:
        observation = self.run(subject)
        if subject.lifted is None or not observation.run.failure:
            return observation
        # An annotation that the real module never evaluates, for instance.
        step = self._by_import(function, subject.arity, observation.run.failure)
        return self.run(step) if isinstance(step, Subject) else step


def _refused(why: str) -> Observation:
    return Observation(Run(failure=why))


def from_bundle(bundle: Bundle, function: Function, arity: int | None = None) -> Observation:
    record = bundle.records.get(function.ref)
    if record is None:
        why = bundle.skipped.get(function.ref, "it is not in the bundle")
        return _refused(f"the assay command did not probe it: {why}")
    if arity is not None and record.arity != arity:
        return Observation(Run(unbound=True))
    return Observation(Run(tuple(map(Answer, record.vector))), record.ladder)
