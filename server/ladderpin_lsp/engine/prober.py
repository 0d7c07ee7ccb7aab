"""Surveys and runs through a pool, remembering each result for as long as it must still be true."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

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
from ..probing.pool import WORKERS, Pool, in_parallel
from ..probing.process import AgentLost
from ..probing.task import Task
from . import bundle
from .files import Digests, ignored_by_git
from .project import Project

DEFAULT_SECONDS = 60.0
_SURVEY_SECONDS = 120.0
_LIFTED_A_BATCH = 30
_Key = tuple[str, str, str, bool]


@dataclass(frozen=True)
class Options:
    assay: tuple[str, ...] = ()
    timeout: float | None = None
    shared_only: bool = False


class Prober:
    def __init__(self, pool: Pool, options: Options, lasting: bool = False) -> None:
        """A `lasting` one serves many checks, so it has libraries kept imported between them."""
        self.pool = pool
        self.options = options
        self._lasting = lasting
        self._digests = Digests()
        self._surveys: dict[tuple[str, str], tuple[SurveyRequest, Survey]] = {}
        self._runs: dict[_Key, tuple[Subject, Run]] = {}
        self._batches: dict[_Key, tuple[RunRequest, Run]] = {}
        self._libraries: dict[tuple[str, str], tuple[str, ...]] = {}
        self._surroundings: dict[str, object] = {}
        self._ignored: dict[Path, tuple[str, ...]] = {}

    @property
    def seconds(self) -> float:
        return self.options.timeout or DEFAULT_SECONDS

    def ignored(self, root: Path, as_last_seen: bool) -> tuple[str, ...]:
        if not (as_last_seen and root in self._ignored):
            self._ignored[root] = ignored_by_git(root)
        return self._ignored[root]

    def known_surveys(self, requests: Sequence[SurveyRequest]) -> list[Survey | None]:
        still_true = self._checker()

        def known(request: SurveyRequest) -> Survey | None:
            asked, survey = self._surveys.get((request.tree.root, request.path), (None, None))
            if asked is None or survey is None or request.plan_all > asked.plan_all:
                return None
            wide_enough = set(request.names) <= set(asked.names)
            return survey if wide_enough and still_true(survey.read, request.tree) else None

        return [known(each) for each in requests]

    def _checker(self) -> Callable[[Mapping[str, str], Tree], bool]:
        """Tells whether files still have these digests. It looks at each file once."""
        now: dict[str, str] = {}

        def still_true(read: Mapping[str, str], tree: Tree) -> bool:
            for path in [each for each in read if each not in now]:
                now[path] = (
                    source.digest_of_text(tree.unsaved[path])
                    if path in tree.unsaved
                    else self._digests.of(os.path.join(tree.root, path))
                )
            return read.items() <= now.items()

        return still_true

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
        """Lifted source depends on nothing but its text."""
        asked, run = self._runs.get(_key(subject), (None, None))
        return run if asked == subject else None

    def run(self, subject: Subject, task: Task, pinning: bool = False) -> Run:
        run = run_on(self.pool, RunRequest(subject, self.seconds, pinning), task)
        if subject.lifted is not None and run.repeatable and (not pinning or all(run.vector)):
            self._runs[_key(subject)] = subject, run
        return run

    def run_lifted(self, requests: Sequence[RunRequest], task: Task) -> list[Run]:
        size = min(len(requests) // WORKERS + 1, _LIFTED_A_BATCH)
        chunks = [requests[start : start + size] for start in range(0, len(requests), size)]
        batches = in_parallel(
            lambda each: run_batch(self.pool, each, task), chunks, task, "Probing"
        )
        runs = [run for batch in batches for run in batch.runs]
        for request, run in zip(requests, runs):
            if run.repeatable:
                self._runs[_key(request.subject)] = request.subject, run
        return runs

    def forget_imports_unless(self, root: str, surroundings: object) -> None:
        """What an import finds also depends on which files exist, and on what is installed."""
        if self._surroundings.setdefault(root, surroundings) != surroundings:
            self._surroundings, self._batches, self._libraries = {root: surroundings}, {}, {}

    def run_imported(
        self, requests: Sequence[RunRequest], task: Task, stage: str, remember: bool = False
    ) -> list[Run]:
        """With `remember`, a run is reused until a file that it read changes."""
        runs: dict[int, Run] = {}
        known, libraries, still_true = self._batches, self._libraries, self._checker()
        for index, request in enumerate(requests) if remember else ():
            asked, run = known.get(_key(request.subject), (None, None))
            if (
                run
                and asked
                and _same(asked, request)
                and still_true(run.read, request.subject.tree)
            ):
                runs[index] = run
        fresh = [index for index in range(len(requests)) if index not in runs]

        def work(indexes: list[int]) -> None:
            module = _key(requests[indexes[0]].subject)[:2]
            expected = libraries.get(module, ()) if remember and self._lasting else None
            batch = run_batch(self.pool, [requests[each] for each in indexes], task, expected)
            if expected is not None and batch.read:
                libraries[module] = batch.libraries
            for index, run in zip(indexes, batch.runs):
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


def _key(subject: Subject) -> _Key:
    return subject.tree.root, subject.path, subject.name, bool(subject.calls)


def _same(one: RunRequest, other: RunRequest) -> bool:
    return (one.subject, one.measure) == (other.subject, other.measure)


def by_module(requests: Sequence[RunRequest], indexes: Iterable[int]) -> list[list[int]]:
    groups: dict[str, list[int]] = {}
    for index in indexes:
        groups.setdefault(requests[index].subject.path, []).append(index)
    return sorted(groups.values(), key=len, reverse=True)


def run_batch(
    pool: Pool, requests: Sequence[RunRequest], task: Task, libraries: tuple[str, ...] | None = None
) -> Batch:
    seconds = (sum(each.seconds + 10 for each in requests) + 60) * (1 + bool(libraries))
    try:
        batch = pool.ask(BatchRequest(tuple(requests), libraries), Batch, seconds, task)
    except AgentLost as error:
        return Batch((Run(failure=str(error), repeatable=False),) * len(requests))
    runs = (replace(r, read={**batch.read, **r.read} if r.read else batch.read) for r in batch.runs)
    return replace(batch, runs=tuple(runs))
