"""The determinism gate, which every answer passes before it is written to a pin."""

from __future__ import annotations

import contextlib
import datetime
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Callable, NamedTuple, TypeVar

from ...model.answers import judging
from ...model.answers.codes import Answer
from ...model.answers.differences import Difference
from ...model.answers.shared import float_digest
from ...model.answers.tree import VARIES
from ...model.functions import Function
from ...model.outcomes import Observation
from ...model.pin import DETERMINISTIC, TURNED_OFF, UNCHECKED, Entry, Fitted
from ...model.protocol.run import NondetRequest, NondetVerdict, Run, RunRequest, Subject
from ...model.refs import PYTHON
from ...model.refusals import Refusal, RefusalKind, has_kind, nondeterministic
from ...model.text import count
from ...pool.pool import ALL_CORES, WORKERS, Pool, in_parallel
from ...pool.process import AgentLost
from ...pool.task import Task
from ...verdicts import phrases
from ..agents import by_module, run_batch, run_on
from ..replay.runner import Runner, from_bundle
from .machine import Machine, machine_of

RUNS = 3

# A set of two keeps its order under half of all seeds, so three runs would often miss it.
_MORE_RUNS_FOR_SETS = 13
_MORE_FITTED_RUNS_FOR_SETS = 5
_LADDERS_A_SHARE = 100
_WITNESS_WIDTH = 60
_REAL_DATE = nondeterministic("an answer holds today's real date")
R = TypeVar("R")
_TIME_ZONES = ("KIR-14", "NST3:30", "NPT-5:45")
"""As offsets, since Windows takes any name of a place for UTC."""
_ZONES_BY_NAME = ("Pacific/Kiritimati", "America/St_Johns", "Asia/Kathmandu")
"""For an assay command. Node knows no other."""
_NONDET_SECONDS_A_RUN = 15


@dataclass(frozen=True)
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
    runner: Runner, candidates: Sequence[Candidate], runs: int
) -> dict[str, Entry | Refusal]:
    """For each ref, the entry to write or why there is none. Zero runs turns the gate off."""
    gate = _Gate(runner, runs)
    for each in candidates:
        gate.refuse_local_paths(each)
    if runs:
        ours = [(each, each.observation.subject) for each in candidates if each.observation.subject]
        gate.refuse_ambient(ours)
        gate.replay(ours)
        gate.ask_nondet(ours)
        gate.rerun_bundle([each for each in candidates if not each.observation.subject])
    return {each.function.ref: gate.result(each) for each in candidates}


class Fresh(NamedTuple):
    """A new interpreter, with a hash seed and a time zone of its own."""

    pool: Pool
    run: int
    """Counts from 1."""
    share: int


def in_fresh_interpreters(
    like: Pool, runs: int, work: Callable[[Fresh], R], task: Task, stage: str, shares: int = 1
) -> list[R]:
    """With `shares`, each run is split over that many interpreters that are set up alike."""

    def start(which: tuple[int, int]) -> R:
        run, share = which
        zone = _TIME_ZONES[run % len(_TIME_ZONES)]
        launch = replace(like.launch, hash_seed=str(_seed(run)), time_zone=zone, draw=run)
        with contextlib.closing(Pool(launch, size=1)) as pool:
            return work(Fresh(pool, run, share))

    every = [(run, share) for run in range(1, runs + 1) for share in range(shares)]
    return in_parallel(start, every, task, stage, ALL_CORES)


def fitted_runs(runs: int, uses_sets: bool) -> int:
    return runs + _MORE_FITTED_RUNS_FOR_SETS if runs and uses_sets else runs


def replay_fitted(
    runner: Runner, ladders: Mapping[str, tuple[Subject, Fitted]], runs: int, machine: Machine
) -> dict[str, Refusal]:
    """The refs whose fitted rungs are not steady, each with its witness."""
    inventory = runner.inventory
    agents, task = inventory.agents, inventory.task
    refused: dict[str, Refusal] = {}
    for ref, (_, each) in ladders.items():
        if local := machine.shows_in((*each.calls, *each.answers)):
            refused[ref] = local
    refused.update(
        {ref: _REAL_DATE for ref, (_, each) in ladders.items() if _has_todays_date(each)}
    )
    needed = {ref: fitted_runs(runs, inventory.facts_of(ref).uses_sets) for ref in ladders}
    shares = min(len(ladders) // _LADDERS_A_SHARE + 1, WORKERS)

    def replay(fresh: Fresh) -> dict[str, Refusal]:
        refs = [ref for ref in ladders if fresh.run <= needed[ref]]
        requests = [RunRequest(ladders[ref][0], agents.seconds, shuffle=fresh.run) for ref in refs]
        found = {}
        for indexes in by_module(requests, range(len(refs)))[fresh.share :: shares]:
            batch = run_batch(fresh.pool, [requests[n] for n in indexes], task)
            for index, again in zip(indexes, batch.runs):
                first = ladders[refs[index]][1]
                answers = [Answer(each) for each in first.answers]
                if witness := _witness(first.calls, answers, again, PYTHON):
                    found[refs[index]] = witness
        return found

    most = max(needed.values(), default=0)
    stage = "Replaying fitted rungs"
    for found in in_fresh_interpreters(agents.pool, most, replay, task, stage, shares):
        refused = {**found, **refused}
    return refused


def _witness(
    calls: Sequence[str], first: Sequence[Answer], again: Run, language: str
) -> Refusal | None:
    """A call that had another answer the second time."""
    if len(again.answers) != len(first):
        why = again.failure or "its signature or ladder differs"
        return Refusal(f"it could not be replayed: {why}")
    for call, answer in zip(calls, again.answers):
        if answer.grown:
            return nondeterministic(f"{call} has an effect only at times: {answer.grown}")
    moved = [row for row in zip(calls, first, again.answers) if not _same(*row[1:])]
    if not moved:
        return None
    call, one, other = min(moved, key=lambda row: has_kind(row[2].refusal, RefusalKind.NOT_RUN))
    if not other.code:
        return Refusal(f"it could not be replayed: {call} {other.refusal}", call=call)
    was, now = (judging.in_words(each, language) for each in (one, other))
    was, now = Difference("", was, now).side_by_side(_WITNESS_WIDTH)
    return nondeterministic(f"{call} gave {was}, then {now}")


def _same(first: Answer, again: Answer) -> bool:
    """Which words a random number decides may come out a little differently in each run."""
    if again.code and VARIES in first.code and first.code != again.code:
        return judging.agree(first.code, again, 0)
    return first.code == again.code


def _has_todays_date(fitted: Fitted) -> bool:
    """A library in C may read the real clock, and every replay today would agree with it."""
    today = todays_date()
    return any(today in a and today not in call for call, a in zip(fitted.calls, fitted.answers))


def todays_date() -> str:
    return datetime.datetime.now(datetime.timezone.utc).date().isoformat()


def _seed(run: int) -> int:
    return 7919 * run


class _Gate:
    def __init__(self, runner: Runner, runs: int) -> None:
        self._runner = runner
        self._inventory = runner.inventory
        self._agents = runner.inventory.agents
        self._task = runner.inventory.task
        self._runs = runs
        self._machine = machine_of(runner)
        self._refused: dict[str, Refusal] = {}
        self._nondet_looks: dict[str, str] = {}

    def result(self, candidate: Candidate) -> Entry | Refusal:
        ref = candidate.function.ref
        if ref in self._refused:
            return self._refused[ref]
        if not self._runs:
            return candidate.entry(UNCHECKED, TURNED_OFF)
        if candidate.observation.subject is None:
            again = f"its prober gave the same answers in {count(self._runs, 'more run')}"
            return candidate.entry(UNCHECKED, f"{again}, but the full gate is for Python only")
        replayed = f"the same answers in {count(self._runs_for(candidate), 'new interpreter')}"
        nondet = self._nondet_looks.get(ref, "found no witness")
        return candidate.entry(DETERMINISTIC, f"{replayed}; nondet {nondet}")

    def _runs_for(self, candidate: Candidate) -> int:
        uses_sets = self._inventory.facts_of(candidate.function.ref).uses_sets
        return self._runs + _MORE_RUNS_FOR_SETS if uses_sets else self._runs

    def _left(self, pairs: Sequence[tuple[Candidate, Subject]]) -> list[tuple[Candidate, Subject]]:
        return [pair for pair in pairs if pair[0].function.ref not in self._refused]

    def refuse_local_paths(self, candidate: Candidate) -> None:
        texts = (each.code + each.whole for each in candidate.observation.run.answers)
        if local := self._machine.shows_in(texts):
            self._refused[candidate.function.ref] = local

    def refuse_ambient(self, pairs: Sequence[tuple[Candidate, Subject]]) -> None:
        def reads(pair: tuple[Candidate, Subject]) -> str:
            candidate, subject = pair
            found = self._inventory.facts_of(candidate.function.ref).ambient
            if found or subject.lifted is not None:
                return found
            request = RunRequest(subject, self._agents.seconds, watch_ambient=True)
            return run_on(self._agents.pool, request, self._task).ambient

        left = self._left(pairs)
        for (candidate, _), found in zip(left, in_parallel(reads, left, self._task, "Watching")):
            if found:
                self._refused[candidate.function.ref] = replace(
                    nondeterministic(found), kind=RefusalKind.NEEDS_THE_WORLD
                )

    def replay(self, pairs: Sequence[tuple[Candidate, Subject]]) -> None:
        left, task = self._left(pairs), self._task

        def replay(fresh: Fresh) -> dict[str, Refusal]:
            found = {}
            for candidate, subject in left:
                if fresh.run <= self._runs_for(candidate):
                    request = RunRequest(subject, self._agents.seconds, True, shuffle=fresh.run)
                    if witness := self._witness(candidate, run_on(fresh.pool, request, task)):
                        found[candidate.function.ref] = witness
            return found

        most = max((self._runs_for(each) for each, _ in left), default=0)
        for found in in_fresh_interpreters(self._agents.pool, most, replay, task, "Replaying"):
            self._refused = {**found, **self._refused}

    def _witness(self, candidate: Candidate, again: Run) -> Refusal | None:
        first, function = candidate.observation.run, candidate.function
        if again.vector == first.vector:
            return None
        ladder = self._runner.ladders.get(candidate.observation.ladder)
        name, language = function.site.name, function.language
        calls = [phrases.call(name, ladder, n, language) for n in range(len(first.answers))]
        return _witness(calls, first.answers, again, language)

    def ask_nondet(self, pairs: Sequence[tuple[Candidate, Subject]]) -> None:
        left = self._left(pairs)
        seeds = tuple(_seed(run) + 1 for run in range(max(self._runs, 2)))
        with tempfile.TemporaryDirectory(prefix="ladderpin-") as scratch:

            def ask(pair: tuple[Candidate, Subject]) -> NondetVerdict:
                request = NondetRequest(pair[1], scratch, seeds)
                seconds = _NONDET_SECONDS_A_RUN * len(seeds)
                try:
                    return self._agents.pool.ask(request, NondetVerdict, seconds, self._task)
                except AgentLost:
                    return NondetVerdict(look="could not finish it")

            verdicts = in_parallel(ask, left, self._task, "Trying other inputs twice")
        for (candidate, _), verdict in zip(left, verdicts):
            if verdict.witness:
                self._refused[candidate.function.ref] = nondeterministic(
                    f"nondet saw that {verdict.witness}"
                )
            elif verdict.look:
                self._nondet_looks[candidate.function.ref] = verdict.look

    def rerun_bundle(self, candidates: Sequence[Candidate]) -> None:
        for run in range(self._runs if candidates else 0):
            self._task.progress("Running the assay command again", run, self._runs)
            variables = {"TZ": _ZONES_BY_NAME[run % len(_ZONES_BY_NAME)]}
            bundle = self._agents.bundle(self._inventory.project, self._task, variables)
            for each in candidates:
                if witness := self._witness(each, from_bundle(bundle, each.function).run):
                    self._refused.setdefault(each.function.ref, witness)
