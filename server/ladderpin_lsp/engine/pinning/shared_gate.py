"""The gate for the shared ladder, which other tools run with no world and under any hash seed."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import replace

from ...model.answers.shared import float_digest
from ...model.frozen import frozen
from ...model.functions import Function
from ...model.outcomes import Observation
from ...model.pin import DETERMINISTIC, TURNED_OFF, UNCHECKED, Entry
from ...model.protocol.run import NondetRequest, NondetVerdict, RunRequest, Subject
from ...model.refusals import Refusal, RefusalKind, nondeterministic
from ...model.text import count
from ...pool.pool import in_parallel
from ...pool.process import AgentLost
from ...verdicts import phrases
from ..replay.runner import Runner
from ..replay.shared_ladders import from_bundle
from .gate import Gate, Recorded, hash_seed, witness
from .machine import machine_of

_MORE_RUNS_FOR_SETS = 13
_ZONES_BY_NAME = ("Pacific/Kiritimati", "America/St_Johns", "Asia/Kathmandu")
"""For an assay command. Node knows no other."""
_NONDET_SECONDS_A_RUN = 15


@frozen
class Candidate:
    function: Function
    arity: int
    observation: Observation

    def entry(self, determinism: str, detail: str) -> Entry:
        ref, language, seen = self.function.ref, self.function.language, self.observation
        return Entry(
            ref,
            language,
            self.arity,
            seen.ladder,
            seen.run.vector,
            determinism,
            detail,
            seen.python,
            float_digests={
                e.code: digest
                for e in seen.run.answers
                if e.whole and (digest := float_digest(e.whole))
            },
        )


def pass_gate(
    runner: Runner, candidates: Sequence[Candidate], gate: Gate
) -> dict[str, Entry | Refusal]:
    """Gives for each ref the entry to write, or why there is none."""
    checks = _Checks(runner, gate, candidates)
    checks.refuse_local_paths()
    if gate.runs:
        checks.refuse_ambient()
        checks.replay()
        checks.ask_nondet()
        checks.rerun_bundle()
    return {candidate.function.ref: checks.result(candidate) for candidate in candidates}


class _Checks:
    def __init__(self, runner: Runner, gate: Gate, candidates: Sequence[Candidate]) -> None:
        self._runner = runner
        self._inventory = runner.inventory
        self._agents = runner.inventory.agents
        self._task = runner.inventory.task
        self._gate = gate
        self._candidates = {candidate.function.ref: candidate for candidate in candidates}
        self._refused: dict[str, Refusal] = {}
        self._nondet_said: dict[str, str] = {}

    def result(self, candidate: Candidate) -> Entry | Refusal:
        ref = candidate.function.ref
        if ref in self._refused:
            return self._refused[ref]
        if not self._gate.runs:
            return candidate.entry(UNCHECKED, TURNED_OFF)
        if candidate.observation.subject is None:
            again = f"its prober gave the same answers in {count(self._gate.runs, 'more run')}"
            return candidate.entry(UNCHECKED, f"{again}, but the full gate is for Python only")
        replayed = f"the same answers in {count(self._runs_for(ref), 'new interpreter')}"
        return candidate.entry(DETERMINISTIC, replayed + self._nondet_said.get(ref, ""))

    def _runs_for(self, ref: str) -> int:
        return self._gate.runs + _MORE_RUNS_FOR_SETS * self._inventory.facts_of(ref).uses_sets

    def _left(self) -> dict[str, Subject]:
        """Gives those that we can run ourselves, and that have passed so far."""
        subjects = ((ref, each.observation.subject) for ref, each in self._candidates.items())
        return {ref: subject for ref, subject in subjects if subject and ref not in self._refused}

    def _calls_of(self, candidate: Candidate) -> list[str]:
        function, seen = candidate.function, candidate.observation
        name, ladder = function.site.name, self._runner.shared.by_key.get(seen.ladder)
        return [
            phrases.call(name, ladder, n, function.language) for n in range(len(seen.run.answers))
        ]

    def refuse_local_paths(self) -> None:
        machine = machine_of(self._inventory)
        for ref, candidate in self._candidates.items():
            if local := machine.shows_in(
                e.code + e.whole for e in candidate.observation.run.answers
            ):
                self._refused[ref] = local

    def refuse_ambient(self) -> None:
        left = self._left()
        reads = {ref: self._inventory.facts_of(ref).ambient for ref in left}
        imported = [ref for ref in left if left[ref].lifted is None and not reads[ref]]
        requests = [RunRequest(left[r], self._agents.seconds, watch_ambient=True) for r in imported]
        runs = self._agents.run_imported(requests, self._task, "Watching")
        reads.update((ref, run.ambient) for ref, run in zip(imported, runs))
        for ref in filter(reads.get, reads):
            why = nondeterministic(reads[ref])
            self._refused[ref] = replace(why, kind=RefusalKind.NEEDS_THE_WORLD)

    def replay(self) -> None:
        ladders = {}
        for ref, subject in self._left().items():
            candidate = self._candidates[ref]
            run = candidate.observation.run
            request = RunRequest(subject, self._agents.seconds, pinning=True)
            calls = self._calls_of(candidate)
            ladders[ref] = Recorded(request, calls, run.answers, range(1, self._runs_for(ref) + 1))
        self._refused.update(self._gate.unsteady(ladders))

    def ask_nondet(self) -> None:
        """It starts three interpreters for each function, so a full pin asks only about sets."""
        options, facts_of = self._agents.options, self._inventory.facts_of
        asks_about_all = options.shared_only or options.assay
        left = {r: e for r, e in self._left().items() if asks_about_all or facts_of(r).uses_sets}
        seeds = tuple(hash_seed(run) + 1 for run in range(max(self._gate.runs, 2)))
        with tempfile.TemporaryDirectory(prefix="ladderpin-") as scratch:

            def ask(subject: Subject) -> NondetVerdict:
                request = NondetRequest(subject, scratch, seeds)
                seconds = _NONDET_SECONDS_A_RUN * len(seeds)
                try:
                    return self._agents.pool.ask(request, NondetVerdict, seconds, self._task)
                except AgentLost:
                    return NondetVerdict(look="could not finish it")

            verdicts = in_parallel(ask, [*left.values()], self._task, "Trying other inputs twice")
        for ref, verdict in zip(left, verdicts):
            self._nondet_said[ref] = f"; nondet {verdict.look or 'found no witness'}"
            if verdict.witness:
                self._refused[ref] = nondeterministic(f"nondet saw that {verdict.witness}")

    def rerun_bundle(self) -> None:
        foreign = [each for each in self._candidates.values() if not each.observation.subject]
        for run in range(self._gate.runs if foreign else 0):
            self._task.progress("Running the assay command again", run, self._gate.runs)
            variables = {"TZ": _ZONES_BY_NAME[run % len(_ZONES_BY_NAME)]}
            bundle = self._agents.bundle(self._inventory.project, self._task, variables)
            for each in foreign:
                first, again = each.observation.run, from_bundle(bundle, each.function).run
                language = each.function.language
                if why := witness(self._calls_of(each), first.answers, again, language):
                    self._refused.setdefault(each.function.ref, why)
