"""Surveys and runs through a pool, remembering each result for as long as it must still be true."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..model import source
from ..model.messages import (
    Batch,
    BatchRequest,
    Run,
    RunRequest,
    Subject,
    Survey,
    SurveyRequest,
    Tree,
)
from ..probing.pool import Pool, in_parallel
from ..probing.process import AgentLost
from ..probing.task import Task
from . import bundle
from .files import Digests
from .project import Project

DEFAULT_SECONDS = 60.0
_SURVEY_SECONDS = 120.0
_REMEMBERED_RUNS = 20_000


@dataclass(frozen=True)
class Options:
    assay: tuple[str, ...] = ()
    timeout: float | None = None
    shared_only: bool = False


class Prober:
    def __init__(self, pool: Pool, options: Options) -> None:
        self.pool = pool
        self.options = options
        self._digests = Digests()
        self._surveys: dict[tuple[str, str], tuple[SurveyRequest, Survey]] = {}
        self._runs: dict[tuple[str, str, int], Run] = {}
        self._batches: dict[tuple[str, str, str], tuple[RunRequest, Run]] = {}
        self._surroundings: object = None

    @property
    def seconds(self) -> float:
        return self.options.timeout or DEFAULT_SECONDS

    def known_survey(self, request: SurveyRequest) -> Survey | None:
        asked, survey = self._surveys.get((request.tree.root, request.path), (None, None))
        if asked is None or survey is None or request.plan_all > asked.plan_all:
            return None
        if set(request.names) <= set(asked.names) and self._still_true(survey.read, request.tree):
            return survey
        return None

    def _still_true(self, read: Mapping[str, str], tree: Tree) -> bool:
        return all(
            digest
            == (
                source.digest_of_text(tree.unsaved[path])
                if path in tree.unsaved
                else self._digests.of(os.path.join(tree.root, path))
            )
            for path, digest in read.items()
        )

    def survey(self, request: SurveyRequest, task: Task) -> Survey:
        try:
            survey = self.pool.ask(request, Survey, _SURVEY_SECONDS, task)
        except AgentLost as error:
            return Survey(error=f"could not be read: {error}")
        asked = SurveyRequest(
            Tree(request.tree.root), request.path, request.names, request.plan_all
        )
        self._surveys[request.tree.root, request.path] = (asked, survey)
        return survey

    def known_run(self, subject: Subject) -> Run | None:
        """Lifted source depends on nothing but its text. Imported, shared rungs run again."""
        return self._runs.get((subject.lifted or "", subject.name, subject.arity))

    def run(self, subject: Subject, task: Task, pinning: bool = False) -> Run:
        run = run_on(self.pool, RunRequest(subject, self.seconds, pinning), task)
        if subject.lifted is not None and run.repeatable and (not pinning or all(run.vector)):
            if len(self._runs) >= _REMEMBERED_RUNS:
                self._runs.clear()
            self._runs[subject.lifted, subject.name, subject.arity] = run
        return run

    def forget_imports_unless(self, surroundings: object) -> None:
        """What an import finds also depends on which files exist, and on what is installed."""
        if surroundings != self._surroundings:
            self._surroundings, self._batches = surroundings, {}

    def run_fitted(
        self, requests: Sequence[RunRequest], task: Task, stage: str, remember: bool = False
    ) -> list[Run]:
        """With `remember`, a run is reused until a file that it read changes."""
        runs: dict[int, Run] = {}
        known = self._batches
        for index, request in enumerate(requests) if remember else ():
            asked, run = known.get(_key(request.subject), (None, None))
            if run and asked == request and self._still_true(run.read, request.subject.tree):
                runs[index] = run
        fresh = [index for index in range(len(requests)) if index not in runs]

        def work(indexes: list[int]) -> None:
            batch = run_batch(self.pool, [requests[each] for each in indexes], task)
            for index, run in zip(indexes, batch):
                runs[index] = run
                if remember and run.repeatable and run.read:
                    known[_key(requests[index].subject)] = (requests[index], run)

        in_parallel(work, by_module(requests, fresh), task, stage)
        return [runs[index] for index in range(len(requests))]

    def bundle(
        self, project: Project, task: Task, variables: dict[str, str] | None = None
    ) -> bundle.Bundle:
        options = self.options
        return bundle.collect(options.assay, project, self.pool, options.timeout, task, variables)


def run_on(pool: Pool, request: RunRequest, task: Task) -> Run:
    try:
        return pool.ask(request, Run, request.seconds + 30, task)
    except AgentLost as error:
        return Run(failure=str(error), repeatable=False)


def _key(subject: Subject) -> tuple[str, str, str]:
    return subject.tree.root, subject.path, subject.name


def by_module(requests: Sequence[RunRequest], indexes: Iterable[int]) -> list[list[int]]:
    groups: dict[str, list[int]] = {}
    for index in indexes:
        groups.setdefault(requests[index].subject.path, []).append(index)
    return sorted(groups.values(), key=len, reverse=True)


def run_batch(pool: Pool, requests: Sequence[RunRequest], task: Task) -> list[Run]:
    seconds = sum(each.seconds + 10 for each in requests) + 60
    try:
        batch = pool.ask(BatchRequest(tuple(requests)), Batch, seconds, task)
    except AgentLost as error:
        return [Run(failure=str(error), repeatable=False)] * len(requests)
    return [replace(run, read={**batch.read, **run.read}) for run in batch.runs]
