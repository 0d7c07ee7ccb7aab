"""Results that are kept for as long as they must still be true."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Callable

from ...model import source
from ...model.protocol.analysis import Survey, SurveyRequest
from ...model.protocol.common import Tree
from ...model.protocol.run import Run, RunRequest, Subject
from ..project.checkout import tree_at
from .cached_tests import CachedTests

_Key = tuple[str, str, str, bool]
StillTrue = Callable[[Mapping[str, str], Tree], bool]
_SETTLED_NS = 2_000_000_000


class Digests:
    """The digest of a file's content. One that has been at rest is not read twice."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[source.Stamp, str]] = {}

    def of(self, path: str) -> str:
        if not (stamp := source.stamp(path)):
            return source.ABSENT
        known = self._known.get(path)
        if known is not None and known[0] == stamp:
            return known[1]
        # A recent file could be written again within one tick of the file system's clock.
        at_rest = time.time_ns() - max(stamp[:2]) > _SETTLED_NS
        try:
            digest = source.digest_of_path(path)
        except OSError:
            return source.ABSENT
        if at_rest:
            self._known[path] = (stamp, digest)
        return digest


class ResultCache:
    """Surveys and runs. Each is reused only until a file that it read has changed."""

    def __init__(self) -> None:
        self._digests = Digests()
        self._surveys: dict[tuple[str, str, bool], tuple[SurveyRequest, Survey]] = {}
        self._lifted: dict[_Key, tuple[Subject, Run]] = {}
        self._imported: dict[str, ImportedRuns] = {}
        self._trees: dict[Path, Tree] = {}

    def tree(self, root: Path, as_last_seen: bool) -> Tree:
        if not (as_last_seen and root in self._trees):
            self._trees[root] = tree_at(root)
        return self._trees[root]

    def surveys(self, requests: Sequence[SurveyRequest]) -> list[Survey | None]:
        still_true = self.checker()

        def known(request: SurveyRequest) -> Survey | None:
            asked, survey = self._surveys.get(_survey_key(request), (None, None))
            if asked is None or survey is None or request.all_facts > asked.all_facts:
                return None
            before, now = asked.tree, request.tree
            if (before.ignored, before.siblings) != (now.ignored, now.siblings):
                return None
            wide_enough = (
                set(request.names) <= set(asked.names) and request.format1 <= asked.format1
            )
            return survey if wide_enough and still_true(survey.read, request.tree) else None

        return [known(each) for each in requests]

    def keep_survey(self, request: SurveyRequest, survey: Survey) -> None:
        asked = replace(request, tree=replace(request.tree, unsaved={}), seen={})
        self._surveys[_survey_key(request)] = (asked, survey)

    def lifted_run(self, subject: Subject) -> Run | None:
        """Lifted source depends on nothing but its text."""
        asked, run = self._lifted.get(_key(subject), (None, None))
        return run if asked == subject else None

    def keep_lifted_run(self, subject: Subject, run: Run) -> None:
        if run.repeatable:
            self._lifted[_key(subject)] = subject, run

    def imported_runs(self, root: str) -> ImportedRuns:
        return self._imported.setdefault(root, ImportedRuns(None))

    def forget_imports_unless(self, root: str, surroundings: object) -> None:
        """What an import finds also depends on which files exist, and on what is installed."""
        if self.imported_runs(root).surroundings != surroundings:
            self._imported[root] = ImportedRuns(surroundings)

    def checker(self) -> StillTrue:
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


class ImportedRuns:
    """The runs on one project's imported modules, while its surroundings stay the same."""

    def __init__(self, surroundings: object) -> None:
        self.surroundings = surroundings
        self.libraries: dict[str, tuple[str, ...]] = {}
        """For each module, those that are worth importing ahead of it."""
        self.libraries_of_tests: dict[str, None] = {}
        self.tests = CachedTests()
        self._runs: dict[_Key, tuple[RunRequest, Run]] = {}

    def get(self, request: RunRequest, still_true: StillTrue) -> Run | None:
        asked, run = self._runs.get(_key(request.subject), (None, None))
        if asked is None or run is None:
            return None
        same = (asked.subject, asked.measure) == (request.subject, request.measure)
        return run if same and still_true(run.read, request.subject.tree) else None

    def keep(self, request: RunRequest, run: Run) -> None:
        if run.repeatable and run.read:
            self._runs[_key(request.subject)] = request, run


def _survey_key(request: SurveyRequest) -> tuple[str, str, bool]:
    return request.tree.root, request.path, request.shapes


def _key(subject: Subject) -> _Key:
    return subject.tree.root, subject.path, subject.name, bool(subject.calls)
