"""Runs the shared ladder of a function: on its lifted source, its imported module, or a bundle."""

from __future__ import annotations

from dataclasses import replace

from ...model.answers.codes import Answer, checksums
from ...model.functions import Function
from ...model.outcomes import Observation
from ...model.pin import Entry
from ...model.protocol.common import Hello, Tree
from ...model.protocol.run import Run, RunRequest, Subject
from ...model.refs import PYTHON, path_of
from ...model.refusals import Refusal
from ..inventory.inventory import Inventory
from ..outside_prober import Bundle
from .lifted_errors import lacks_details, with_real_lines
from .pinned_tests import Pairs
from .precautions import may_share, too_risky


class SharedLadders:
    def __init__(self, inventory: Inventory, hello: Hello, tree_for_importing: Tree) -> None:
        self._inventory = inventory
        self._agents = inventory.agents
        self._tree_for_importing = tree_for_importing
        self._python = hello.python
        self._keys = {ladder.arity: ladder.key for ladder in hello.ladders}
        self.by_key = {ladder.key: ladder for ladder in hello.ladders}

    def subject(self, function: Function, arity: int, lifted: str | None) -> Subject:
        tree = Tree(self._inventory.tree.root) if lifted else self._tree_for_importing
        return Subject(tree, path_of(function.ref), function.site.name, arity, lifted)

    def run(self, subject: Subject, pinning: bool = False) -> Observation:
        agents = self._agents
        run = agents.cache.lifted_run(subject) or agents.run(subject, self._inventory.task, pinning)
        return Observation(run, self._keys[subject.arity], subject, self._python)

    def replay(self, pairs: Pairs) -> list[Observation]:
        steps = [self._first_step(entry, function) for entry, function in pairs]
        task = self._inventory.task
        lifted = {n: s for n, s in enumerate(steps) if isinstance(s, Subject) and s.lifted}

        def request(index: int, subject: Subject) -> RunRequest:
            entry, function = pairs[index]
            facts = self._inventory.facts_of(function.ref)
            return RunRequest(
                subject,
                self._agents.seconds,
                expected=checksums(entry.vector),
                may_share=facts.stateless
                if subject.lifted
                else may_share(self._inventory, function.ref),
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
        runs = self._agents.run_imported(
            requests, task, "Probing modules", True, self._inventory.edited_only
        )
        for (n, subject), run in zip(imported.items(), runs):
            steps[n] = Observation(run, self._keys[subject.arity], subject, self._python)
        return [step for step in steps if isinstance(step, Observation)]

    def _lifted(self, subject: Subject, run: Run) -> Observation:
        run = with_real_lines(run, subject, self._inventory.tree)
        return Observation(run, self._keys[subject.arity], subject, self._python)

    def _first_step(self, entry: Entry, function: Function) -> Observation | Subject:
        """The observation if it takes no process, or else what to run."""
        bundle, arity = self._inventory.bundle, entry.arity
        if not entry.vector:
            return Observation(Run())
        if bundle is not None and function.language != PYTHON:
            return from_bundle(bundle, function, arity)
        facts = self._inventory.facts_of(function.ref)
        if grown := too_risky(self._inventory, entry, function):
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
            return self._by_import(function, arity, facts.unfaithful or facts.not_lifted)
        subject = self.subject(function, arity, facts.lifted)
        known = self._agents.cache.lifted_run(subject)
        if known is None or known.failure or lacks_details(known, entry.vector):
            return subject
        return self._lifted(subject, known)

    def _by_import(self, function: Function, arity: int, why: str) -> Observation | Subject:
        if self._agents.options.shared_only:
            return _refused(f"it has to be imported, which --shared-only forbids: {why}")
        return self.subject(function, arity, None)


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
