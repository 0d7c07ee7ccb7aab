"""Runs of tests, each kept until an edit reaches something that it read or ran."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Callable

from ...model.functions import FunctionFacts
from ...model.protocol.analysis import Survey
from ...model.protocol.suite import Status, TestRun
from ...model.refs import path_of


@dataclass(frozen=True)
class CodeNow:
    """The project at one moment."""

    surveys: Mapping[str, Survey]
    facts: Mapping[str, FunctionFacts]
    test_files: tuple[str, ...]
    is_still_true: Callable[[Mapping[str, str]], bool]
    """Whether files have these digests."""


@dataclass(frozen=True)
class _Kept:
    asked: object
    run: TestRun
    test_files: tuple[str, ...]
    whole_files: dict[str, str]
    skeletons: dict[str, int]
    functions: dict[str, str]
    """Of a file with a skeleton, only the functions that ran count."""


class CachedTests:
    def __init__(self) -> None:
        self._kept: dict[str, _Kept] = {}

    def get(self, test: str, asked: object, now: CodeNow) -> TestRun | None:
        kept = self._kept.get(test)
        if kept is None or (kept.asked, kept.test_files) != (asked, now.test_files):
            return None
        is_true = (
            all(ref in now.facts and now.facts[ref].code == e for ref, e in kept.functions.items())
            and all(
                p in now.surveys and now.surveys[p].skeleton == e for p, e in kept.skeletons.items()
            )
            and now.is_still_true(kept.whole_files)
        )
        return kept.run if is_true else None

    def keep(self, test: str, asked: object, run: TestRun, now: CodeNow) -> None:
        if not run.read or run.status in (Status.NOT_RUN, Status.SLOW):
            return
        unknown = {path_of(ref) for ref in run.ran if ref not in now.facts}
        skeletons = {
            path: survey.skeleton
            for path, digest in run.read.items()
            if (survey := now.surveys.get(path)) and path not in unknown
            # It may have been saved again between the survey and the test.
            if not survey.error and survey.read.get(path) == digest
        }
        self._kept[test] = _Kept(
            asked,
            run,
            now.test_files,
            whole_files={path: each for path, each in run.read.items() if path not in skeletons},
            skeletons=skeletons,
            functions={ref: now.facts[ref].code for ref in run.ran if path_of(ref) in skeletons},
        )
