"""The determinism gate: every answer is repeated in new interpreters before it is relied on."""

from __future__ import annotations

import datetime
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Callable, NamedTuple, TypeVar

from ...model.answers import judging
from ...model.answers.codes import Answer, is_fitted
from ...model.answers.differences import Difference
from ...model.answers.tree import VARIES
from ...model.protocol.run import Run, RunRequest
from ...model.refs import PYTHON
from ...model.refusals import Refusal, RefusalKind, has_kind, nondeterministic
from ...pool.pool import ALL_CORES, Pool, in_parallel
from ...pool.task import Task
from ..agents import run_in_turn

R = TypeVar("R")
RUNS = 3
_MORE_RUNS_FOR_SETS = 5
"""A set of two keeps its order under half of all seeds, so three runs would often miss it."""
_WITNESS_WIDTH = 60
_TIME_ZONES = ("KIR-14", "NST3:30", "NPT-5:45")
"""As offsets, since Windows takes any name of a place for UTC."""


class Fresh(NamedTuple):
    """A new interpreter, with a hash seed, a time zone and random numbers of its own."""

    pool: Pool
    run: int
    """Counts from 1."""


class Recorded(NamedTuple):
    """A ladder that has been run once."""

    request: RunRequest
    calls: Sequence[str]
    answers: Sequence[Answer]
    runs: range
    """The numbers of the interpreters that are to repeat it."""

    def repeated(self, run: int) -> RunRequest:
        return self.request.repeated(run, [answer.code for answer in self.answers])


def runs_needed(runs: int, uses_sets: bool) -> int:
    return runs + _MORE_RUNS_FOR_SETS if runs and uses_sets else runs


def hash_seed(run: int) -> int:
    return 7919 * run


def todays_date() -> str:
    return datetime.datetime.now(datetime.timezone.utc).date().isoformat()


class Gate:
    """Its usual interpreters last until its block ends. Any further ones end after each use."""

    def __init__(self, like: Pool, task: Task, runs: int = RUNS) -> None:
        """Zero runs turns it off."""
        self.runs = runs
        self._launch = like.launch
        self._task = task
        self._pools: dict[int, Pool] = {}
        self._lock = threading.Lock()

    def numbers(self, uses_sets: bool = False) -> range:
        return range(1, runs_needed(self.runs, uses_sets) + 1)

    def __enter__(self) -> Gate:
        return self

    def __exit__(self, *_: object) -> None:
        for pool in self._pools.values():
            pool.close()

    def in_each(self, runs: int, work: Callable[[Fresh], R], stage: str, first: int = 1) -> list[R]:
        """Does the work once in each interpreter up to that number."""

        def start(run: int) -> R:
            result = work(Fresh(pool := self._pool(run), run))
            if run > self.runs:
                pool.end_idle_agents()
            return result

        return in_parallel(start, range(first, runs + 1), self._task, stage, ALL_CORES)

    def _pool(self, run: int) -> Pool:
        zone = _TIME_ZONES[run % len(_TIME_ZONES)]
        launch = replace(self._launch, hash_seed=str(hash_seed(run)), time_zone=zone, draw=run)
        with self._lock:
            return self._pools.setdefault(run, Pool(launch, size=-(-ALL_CORES // RUNS)))

    def unsteady(self, ladders: Mapping[str, Recorded]) -> dict[str, Refusal]:
        """Gives the refs whose answers are not repeated, each with its witness."""

        def replay(fresh: Fresh) -> dict[str, Refusal]:
            refs = [ref for ref in ladders if fresh.run in ladders[ref].runs]
            requests = [ladders[ref].repeated(fresh.run) for ref in refs]
            found = {}
            for index, again in run_in_turn(fresh.pool, requests, self._task):
                ref = refs[index]
                if why := witness(ladders[ref].calls, ladders[ref].answers, again, PYTHON):
                    found[ref] = why
            return found

        runs = {run for ladder in ladders.values() for run in ladder.runs}
        replays = self.in_each(max(runs), replay, "Repeating calls", min(runs)) if runs else []
        return {ref: why for found in reversed(replays) for ref, why in found.items()}


def witness(
    calls: Sequence[str], first: Sequence[Answer], again: Run, language: str
) -> Refusal | None:
    """Names a call that had another answer the second time."""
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
    if again.code and is_fitted(first.code) and VARIES in first.code and first.code != again.code:
        return judging.agree(first.code, again, 0)
    return first.code == again.code
