"""The determinism gate, which every vector passes before it is written to a pin."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..model.messages import NOT_RUN, Answer, NondetRequest, NondetVerdict, Run, RunRequest, Subject
from ..model.outcomes import Function, Observation
from ..model.pin import DETERMINISTIC, TURNED_OFF, UNCHECKED, Entry
from ..model.text import count, shorten
from ..probing.pool import Pool, in_parallel
from ..probing.process import AgentLost
from ..verdicts import phrases
from .observer import Observer, from_bundle
from .prober import run_on

RUNS = 3
REFUSED = "not deterministic: "

# A set of two keeps its order under half of all seeds, so three runs would often miss it.
_MORE_RUNS_FOR_SETS = 13
LOCAL_PATH = "its answers hold a path of this machine"
_TIME_ZONES = ("Pacific/Kiritimati", "America/St_Johns", "Asia/Kathmandu")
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
        )


def pass_gate(
    observer: Observer, candidates: Sequence[Candidate], runs: int
) -> dict[str, Entry | str]:
    """For each ref, the entry to write or why there is none. Zero runs turns the gate off."""
    gate = _Gate(observer, runs)
    for each in candidates:
        gate.refuse_local_paths(each)
    if runs:
        ours = [(each, each.observation.subject) for each in candidates if each.observation.subject]
        gate.refuse_ambient(ours)
        gate.replay(ours)
        gate.ask_nondet(ours)
        gate.rerun_bundle([each for each in candidates if not each.observation.subject])
    return {each.function.ref: gate.result(each) for each in candidates}


def new_interpreter(like: Pool, run: int) -> Pool:
    zone = _TIME_ZONES[run % len(_TIME_ZONES)]
    return Pool(replace(like.launch, hash_seed=str(_seed(run)), time_zone=zone), size=1)


def has_local_path(root: str, texts: Iterable[str]) -> bool:
    places = (root, os.path.expanduser("~"), sys.prefix)
    spellings = [place.replace("\\", "\\\\") for place in places if place.count(os.sep) > 1]
    return any(place in text for text in texts for place in spellings)


def _seed(run: int) -> int:
    return 7919 * run


class _Gate:
    def __init__(self, observer: Observer, runs: int) -> None:
        self._observer = observer
        self._inventory = observer.inventory
        self._prober = observer.inventory.prober
        self._task = observer.inventory.task
        self._runs = runs
        self._refused: dict[str, str] = {}
        self._nondet_looks: dict[str, str] = {}

    def result(self, candidate: Candidate) -> Entry | str:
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
        return (
            self._runs
            + _MORE_RUNS_FOR_SETS * self._inventory.plan(candidate.function.ref).uses_sets
        )

    def _left(self, pairs: Sequence[tuple[Candidate, Subject]]) -> list[tuple[Candidate, Subject]]:
        return [pair for pair in pairs if pair[0].function.ref not in self._refused]

    def refuse_local_paths(self, candidate: Candidate) -> None:
        texts = (each.code + each.note for each in candidate.observation.run.answers)
        if has_local_path(self._inventory.tree.root, texts):
            self._refused[candidate.function.ref] = LOCAL_PATH

    def refuse_ambient(self, pairs: Sequence[tuple[Candidate, Subject]]) -> None:
        def reads(pair: tuple[Candidate, Subject]) -> str:
            candidate, subject = pair
            found = self._inventory.plan(candidate.function.ref).ambient
            if found or subject.lifted is not None:
                return found
            request = RunRequest(subject, self._prober.seconds, watch_ambient=True)
            return run_on(self._prober.pool, request, self._task).ambient

        left = self._left(pairs)
        for (candidate, _), found in zip(left, in_parallel(reads, left, self._task, "Watching")):
            if found:
                self._refused[candidate.function.ref] = REFUSED + found

    def replay(self, pairs: Sequence[tuple[Candidate, Subject]]) -> None:
        left = self._left(pairs)

        def in_new_interpreter(run: int) -> list[tuple[str, str]]:
            pool, found = new_interpreter(self._prober.pool, run), []
            try:
                for candidate, subject in left:
                    if run <= self._runs_for(candidate):
                        request = RunRequest(subject, self._prober.seconds, True, shuffle=run)
                        witness = self._witness(candidate, run_on(pool, request, self._task))
                        found.append((candidate.function.ref, witness))
            finally:
                pool.close()
            return found

        runs = range(1, max((self._runs_for(each) for each, _ in left), default=0) + 1)
        for found in in_parallel(in_new_interpreter, runs, self._task, "Replaying"):
            for ref, witness in found:
                if witness:
                    self._refused.setdefault(ref, witness)

    def _witness(self, candidate: Candidate, again: Run) -> str:
        first, function = candidate.observation.run, candidate.function
        if again.vector == first.vector:
            return ""
        if len(again.answers) != len(first.answers):
            return f"it could not be replayed: {again.failure or 'its signature or ladder differs'}"
        pairs = list(enumerate(zip(first.answers, again.answers)))
        index, (one, other) = min(
            (pair for pair in pairs if pair[1][0].code != pair[1][1].code),
            key=lambda pair: pair[1][1].note == NOT_RUN,
        )

        def spell(answer: Answer) -> str:
            return shorten(phrases.answer(answer, function.language), 60)

        ladder = self._observer.ladders.get(candidate.observation.ladder)
        call = phrases.call(function.site.name, ladder, index, function.language)
        if not other.code:
            return f"it could not be replayed: {call} {other.note}"
        return f"{REFUSED}{call} gave {spell(one)}, then {spell(other)}"

    def ask_nondet(self, pairs: Sequence[tuple[Candidate, Subject]]) -> None:
        left = self._left(pairs)
        seeds = tuple(_seed(run) + 1 for run in range(max(self._runs, 2)))
        with tempfile.TemporaryDirectory(prefix="ladderpin-") as scratch:

            def ask(pair: tuple[Candidate, Subject]) -> NondetVerdict:
                request = NondetRequest(pair[1], scratch, seeds)
                seconds = _NONDET_SECONDS_A_RUN * len(seeds)
                try:
                    return self._prober.pool.ask(request, NondetVerdict, seconds, self._task)
                except AgentLost:
                    return NondetVerdict(look="could not finish it")

            verdicts = in_parallel(ask, left, self._task, "Asking nondet")
        for (candidate, _), verdict in zip(left, verdicts):
            if verdict.witness:
                self._refused[candidate.function.ref] = (
                    f"{REFUSED}nondet saw that {verdict.witness}"
                )
            elif verdict.look:
                self._nondet_looks[candidate.function.ref] = verdict.look

    def rerun_bundle(self, candidates: Sequence[Candidate]) -> None:
        for run in range(self._runs if candidates else 0):
            self._task.progress("Running the assay command again", run, self._runs)
            variables = {"TZ": _TIME_ZONES[run % len(_TIME_ZONES)]}
            bundle = self._prober.bundle(self._inventory.project, self._task, variables)
            for each in candidates:
                if witness := self._witness(each, from_bundle(bundle, each.function).run):
                    self._refused.setdefault(each.function.ref, witness)
