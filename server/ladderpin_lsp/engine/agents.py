"""Asks a pool of agents for surveys and runs, in batches, unless the cache has them."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..model.errors import LadderpinError
from ..model.frozen import frozen
from ..model.paths import folders_of
from ..model.protocol.analysis import Survey, SurveyRequest
from ..model.protocol.common import Tree
from ..model.protocol.run import Batch, BatchRequest, ImportRequest, Ready, Run, RunRequest, Subject
from ..model.refusals import Refusal, RefusalKind, has_kind
from ..pool.pool import WORKERS, Pool, in_parallel
from ..pool.process import AgentLost
from ..pool.task import Task
from . import outside_prober
from .cache.memo import Memo
from .cache.reliance import Dependencies
from .cache.results import ResultCache, key_of
from .project.locate import Project
from .project.revision import Revisions

DEFAULT_SECONDS = 60.0
_SURVEY_SECONDS = 120.0
_LIFTED_A_BATCH = 30
_WORTH_ANOTHER_IMPORT = 50
"""So many functions of one module, that they may be shared between cores."""
_LIBRARIES = "the libraries that it imports"


@frozen
class Options:
    assay: tuple[str, ...] = ()
    timeout: float | None = None
    shared_only: bool = False
    tests: bool | tuple[str, ...] = True
    """Whether the project's own tests may be run. Paths take the place of those in the settings."""
    search: bool = True
    """Whether an edit is searched, once the pinned rungs have been replayed."""
    base: str | None = None
    """The revision to search against, in place of the version that was pinned."""


class Pools(NamedTuple):
    for_rungs: Pool
    for_tests: Pool
    for_searches: Pool


class Agents:
    def __init__(
        self, pools: Pools, options: Options, revisions: Revisions, lasting: bool = False
    ) -> None:
        """`lasting` ones serve many checks, so they keep libraries imported between them."""
        self.pools = pools
        self.pool, self.pool_for_tests, _ = pools
        self.options = options
        self.cache = ResultCache()
        self.revisions = revisions
        self.keeps_results = lasting
        """Whether they outlast this command, so that a test is worth a fork of its own."""
        self._lasting = lasting

    def for_searches(self) -> Agents:
        """Gives agents with the same cache, whose work no check of a save has to wait for."""
        aside = copy.copy(self)
        aside.pool = aside.pool_for_tests = self.pools.for_searches
        return aside

    def for_a_trial(self) -> Agents:
        """Gives agents for code that is not the project's as it stands, whose runs are not kept."""
        aside = self.for_searches()
        aside.cache, aside.keeps_results, aside._lasting = ResultCache(), False, False
        return aside

    @property
    def seconds(self) -> float:
        return self.options.timeout or DEFAULT_SECONDS

    def surveys(self, requests: Sequence[SurveyRequest], task: Task) -> list[Survey]:
        """The requests are about one tree."""
        if not requests:
            return []
        now = self.cache.files_now(requests[0].tree)
        known = [self.cache.survey(request, now) for request in requests]
        missing = [request for request, survey in zip(requests, known) if survey is None]
        fresh = iter(in_parallel(lambda e: self._survey(e, task), missing, task, "Reading files"))
        return [survey or next(fresh) for survey in known]

    def _survey(self, request: SurveyRequest, task: Task) -> Survey:
        try:
            survey = self.pool.ask(request, Survey, _SURVEY_SECONDS, task)
        except AgentLost as error:
            return Survey(error=f"could not be read: {error}")
        self.cache.keep_survey(request, survey)
        return survey

    def run(self, subject: Subject, task: Task, pinning: bool = False) -> Run:
        run = run_on(self.pool, RunRequest(subject, self.seconds, pinning), task)
        if subject.lifted is not None and (not pinning or all(run.vector)):
            self.cache.keep_lifted_run(subject, run)
        return run

    def run_lifted(self, requests: Sequence[RunRequest], task: Task) -> list[Run]:
        size = min(len(requests) // WORKERS + 1, _LIFTED_A_BATCH)
        chunks = [requests[start : start + size] for start in range(0, len(requests), size)]
        batches = in_parallel(
            lambda each: run_batch(self.pool, each, task), chunks, task, "Probing"
        )
        runs = [run for batch in batches for run in batch.runs]
        for request, run in zip(requests, runs):
            self.cache.keep_lifted_run(request.subject, run)
        return runs

    def run_imported(
        self,
        requests: Sequence[RunRequest],
        task: Task,
        stage: str,
        remember: bool = False,
        is_a_first_look: bool = False,
    ) -> list[Run]:
        """With `remember`, a run is reused until an edit can have reached it."""
        if not requests:
            return []
        root = requests[0].subject.tree.root
        memo = self.cache.of_imports(root) if remember else Memo()
        now = self.cache.files_now(requests[0].subject.tree)
        known = (memo.get(key_of(each.subject), _question(each), now) for each in requests)
        runs: dict[int, Run] = {index: run for index, run in enumerate(known) if run}
        fresh = [index for index in range(len(requests)) if index not in runs]

        def work(indexes: list[int]) -> None:
            path, expected = requests[indexes[0]].subject.path, None
            # Its libraries may be imported ahead if no edit has reached its last import.
            last = memo.entries.get(key := (path, _LIBRARIES))
            is_vetted = last is None or memo.get(key, None, now) is not None
            if remember and self._lasting:
                # A first look takes the risk, since a whole check follows and does not reuse it.
                expected = last.value if last and (is_vetted or is_a_first_look) else ()
            batch = run_batch(self.pool, [requests[each] for each in indexes], task, expected)
            is_sure = is_vetted or not expected
            if expected is not None and batch.read and is_sure:
                memo.keep(
                    key, None, batch.libraries, [Dependencies.of(batch.read, batch.ran)], False
                )
            for index, run in zip(indexes, batch.runs):
                runs[index] = run
                if is_sure and run.repeatable and run.read:
                    _keep(memo, requests[index], run)

        in_parallel(work, _in_batches(requests, fresh), task, stage)
        return [runs[index] for index in range(len(requests))]

    def try_import(self, tree: Tree, path: str, task: Task) -> Ready:
        """Its `failure` says why the module cannot be imported, if it cannot."""
        request = ImportRequest(tree, path, self.seconds)
        try:
            return self.pool.ask(request, Ready, request.seconds + 30, task)
        except AgentLost as error:
            return Ready(Refusal(str(error)), repeatable=False)

    def bundle(
        self, project: Project, task: Task, variables: dict[str, str] | None = None
    ) -> outside_prober.Bundle:
        options = self.options
        return outside_prober.collect(
            options.assay, project, self.pool, options.timeout, task, variables
        )


def _question(request: RunRequest) -> object:
    return request.subject, request.measure, request.expected


def _keep(memo: Memo, request: RunRequest, run: Run) -> None:
    # Any edit can move the lines that were measured, or that of an exception or a lost rung.
    may_outlast = run.is_whole and not (request.reads_code or request.measure or run.names_a_line)
    rests_on = Dependencies.of(run.read, run.ran) if may_outlast else Dependencies(run.read)
    memo.keep(key_of(request.subject), _question(request), run, [rests_on], run.is_whole)


def stop_at_a_bad_setting(refusal: Refusal | None) -> None:
    if has_kind(refusal, RefusalKind.BAD_SETTING):
        raise LadderpinError(str(refusal))


def run_on(pool: Pool, request: RunRequest, task: Task) -> Run:
    try:
        return pool.ask(request, Run, request.seconds + 30, task)
    except AgentLost as error:
        return Run(failure=Refusal(str(error)), repeatable=False)


def _in_batches(requests: Sequence[RunRequest], indexes: Iterable[int]) -> list[list[int]]:
    """Groups requests that one process can serve: those of a module, or all lifted source.

    Those of a package follow each other, since an agent keeps only the last one imported.
    """
    groups: dict[tuple[str, bool, bool], list[int]] = {}
    for index in indexes:
        subject = requests[index].subject
        # Requests need more of the project imported, which no other function is to meet.
        path = subject.path if subject.lifted is None else ""
        key = path, subject.tree.world is None, subject.needs_routes
        groups.setdefault(key, []).append(index)
    most = max(sum(map(len, groups.values())) // (2 * WORKERS) + 1, _WORTH_ANOTHER_IMPORT)
    shares = [each[n : n + most] for each in groups.values() for n in range(0, len(each), most)]
    return sorted(shares, key=lambda each: (folders_of(requests[each[0]].subject.path), -len(each)))


def run_in_turn(
    pool: Pool, requests: Sequence[RunRequest], task: Task
) -> Iterator[tuple[int, Run]]:
    """Runs one batch after another, and gives each run with the index of its request."""
    for indexes in _in_batches(requests, range(len(requests))):
        yield from zip(indexes, run_batch(pool, [requests[n] for n in indexes], task).runs)


def _may_have_been_killed(batch: Batch) -> bool:
    runs = (run for run in batch.runs if not run.crashed)
    refusals = (why for run in runs for why in (run.failure, *(e.refusal for e in run.answers)))
    return any(has_kind(why, RefusalKind.PROCESS_ENDED) for why in refusals)


def run_batch(
    pool: Pool, requests: Sequence[RunRequest], task: Task, libraries: tuple[str, ...] | None = None
) -> Batch:
    # A preloaded host that fails is followed by a plain import.
    tries = 2 if libraries else 1
    seconds = (sum(each.seconds + 10 for each in requests) + 60) * tries
    request = BatchRequest(tuple(requests), libraries)
    try:
        batch = pool.ask(request, Batch, seconds, task, was_killed=_may_have_been_killed)
    except AgentLost as error:
        return Batch((Run(failure=Refusal(str(error)), repeatable=False),) * len(requests))
    for run in batch.runs:
        stop_at_a_bad_setting(run.failure)
    return replace(batch, runs=tuple(_with_its_import(each, batch) for each in batch.runs))


def _with_its_import(run: Run, batch: Batch) -> Run:
    read = {**batch.read, **run.read} if run.read else batch.read
    return replace(run, read=read, ran=batch.ran | run.ran)
