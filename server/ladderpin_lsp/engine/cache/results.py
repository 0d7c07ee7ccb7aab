"""Results that are kept for as long as they must still be true."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...model import reads, source
from ...model.functions import FunctionFacts
from ...model.outcomes import Outcome
from ...model.paths import is_support_file
from ...model.protocol.analysis import Survey, SurveyRequest
from ...model.protocol.common import Tree
from ...model.protocol.run import Batch, Ran, Run, RunRequest, Subject
from ...model.protocol.suite import Status, TestRun
from ...model.refs import ref_of
from ...syntax.bodies import Body
from ..project.checkout import Checkout, checkout_of
from ..project.locate import Project
from .imports_of_tests import ImportsOfTests
from .reliance import DidRun, FilesNow, Versions

_Key = tuple[str, str, str, bool]
_SETTLED_NS = 2_000_000_000
_VERSIONS_TO_SPARE = 200


class Digests:
    """The digest of a file's content. One that has been at rest is not read twice."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], tuple[source.Stamp, str]] = {}

    def of(self, path: str, pattern: str = "") -> str:
        if not (stamp := source.stamp(path)):
            return source.ABSENT
        known = self._known.get((path, pattern))
        if known is not None and known[0] == stamp:
            return known[1]
        # A recent file could be written again within one tick of the file system's clock.
        at_rest = time.time_ns() - max(stamp[:2]) > _SETTLED_NS
        digest = reads.digest_of_file(path, pattern)
        if at_rest:
            self._known[path, pattern] = (stamp, digest)
        return digest


@dataclass
class ImportedRuns:
    """The runs on one project's imported modules, while its surroundings stay the same."""

    surroundings: object = None
    runs: dict[_Key, tuple[RunRequest, Run]] = field(default_factory=dict)
    tests: dict[str, tuple[object, TestRun]] = field(default_factory=dict)
    others: dict[str, tuple[object, Mapping[str, str], object]] = field(default_factory=dict)
    """Other work by name: what was asked, the files that it read, and its result."""
    searches: dict[str, tuple[object, object]] = field(default_factory=dict)
    """The steps of the search of an edit, by name: all that one rests on, and its result."""
    held: dict[str, tuple[FunctionFacts, Outcome]] = field(default_factory=dict)
    held_under: object = None
    """With `held`, for `HeldBefore`."""
    imports: dict[str, Batch] = field(default_factory=dict)
    """For each module, how its last import went. Only the server has a use for these."""
    imports_of_tests: ImportsOfTests = field(default_factory=ImportsOfTests)

    def run(self, request: RunRequest, now: FilesNow) -> Run | None:
        asked, _ = self.runs.get(key := _key(request.subject), (None, None))
        is_same = asked and _question(asked) == _question(request)
        return self.run_at(key, now) if is_same else None

    def run_at(self, key: _Key, now: FilesNow) -> Run | None:
        if key not in self.runs:
            return None
        asked, run = self.runs[key]
        if not now.changed(run.read):
            return run
        # Any edit can move the line of a new exception, or that of a rung with no answer.
        may_outlast = asked.follow and run.is_whole and not run.names_a_line
        did_run = _did_run(run.ran) if may_outlast else None
        return run if now.spares(run.read, did_run) else None

    def last_import(self, path: str, now: FilesNow) -> tuple[Batch, bool]:
        """With whether no edit has reached it, so that its libraries may be imported ahead."""
        last = self.imports.get(path, Batch(()))
        return last, now.spares(last.read, _did_run(last.ran))

    def keep_run(self, request: RunRequest, run: Run) -> None:
        if run.repeatable and run.read:
            self.runs[_key(request.subject)] = request, run

    def test(self, name: str, asked: object, now: FilesNow) -> TestRun | None:
        then, run = self.tests.get(name, (None, None))
        if run is None or then != asked:
            return None

        def did_run(path: str, body: Body) -> bool:
            # The tests' own functions are not watched.
            ref = ref_of(path, body.name)
            return is_support_file(path) or ref in run.ran or ref in run.inherited

        may_outlast = not (run.read_source or run.names_a_line)
        return run if now.spares(run.read, did_run if may_outlast else None) else None

    def keep_test(self, asked: object, run: TestRun) -> None:
        if run.read and run.status not in (Status.NOT_RUN, Status.SLOW):
            self.tests[run.test] = asked, run

    def other(self, name: str, asked: object, now: FilesNow) -> object:
        """None unless every file that it read is the same."""
        then, read, result = self.others.get(name, (None, {}, None))
        return result if then == asked and not now.changed(read) else None

    def keep_other(self, name: str, asked: object, read: Mapping[str, str], result: object) -> None:
        self.others[name] = asked, read, result

    def search(self, name: str, asked: object) -> Any:
        then, result = self.searches.get(name, (None, None))
        return result if then == asked else None

    def keep_search(self, name: str, asked: object, result: object) -> None:
        self.searches[name] = asked, result

    def reads(self) -> Iterator[Mapping[str, str]]:
        every = [run.read for _, run in self.runs.values()]
        every += [run.read for _, run in self.tests.values()]
        every += [batch.read for batch in self.imports.values()]
        return iter({id(each): each for each in every}.values())


@dataclass
class Results:
    """All that is worth keeping from one check to the next."""

    surveys: dict[tuple[str, str, bool], tuple[SurveyRequest, Survey]] = field(default_factory=dict)
    lifted: dict[_Key, tuple[Subject, Run]] = field(default_factory=dict)
    imported: dict[str, ImportedRuns] = field(default_factory=dict)
    versions: Versions = field(default_factory=Versions)

    def forget_old_versions(self) -> None:
        every = [read for each in self.imported.values() for read in each.reads()]
        current = (survey.read.get(asked.path, "") for asked, survey in self.surveys.values())
        self.versions.keep_only({*current, *(each for read in every for each in read.values())})


class ResultCache:
    """Surveys and runs. Each is reused only until an edit can have reached it."""

    def __init__(self) -> None:
        self.results = Results()
        self._digests = Digests()
        self._checkouts: dict[Path, Checkout] = {}
        self._versions_in_use = 0

    def checkout(self, project: Project, as_last_seen: bool) -> Checkout:
        known = self._checkouts.get(project.root)
        if known is None or not as_last_seen:
            now = checkout_of(project)
            # The same object is quicker to compare.
            if known is None or known != now or known.tree.data != now.tree.data:
                known = self._checkouts[project.root] = now
        return known

    def files_now(self, tree: Tree) -> FilesNow:
        def digest_of(key: str) -> str:
            if key in tree.unsaved:
                return source.digest_of_text(tree.unsaved[key])
            return reads.digest_now(tree, key, self._digests.of)

        return FilesNow(self.results.versions, digest_of)

    def surveys(self, requests: Sequence[SurveyRequest]) -> list[Survey | None]:
        """The requests are about one tree."""
        files = self.files_now(requests[0].tree) if requests else None

        def known(request: SurveyRequest) -> Survey | None:
            asked, survey = self.results.surveys.get(_survey_key(request), (None, None))
            if asked is None or survey is None or request.all_facts > asked.all_facts:
                return None
            before, now = asked.tree, request.tree
            if _for_surveys(before) != _for_surveys(now):
                return None
            wide_enough = (
                set(request.names) <= set(asked.names) and request.format1 <= asked.format1
            )
            return survey if wide_enough and files and not files.changed(survey.read) else None

        return [known(each) for each in requests]

    def keep_survey(self, request: SurveyRequest, survey: Survey) -> None:
        asked = replace(request, tree=replace(request.tree, unsaved={}), seen={})
        self.results.surveys[_survey_key(request)] = (asked, survey)
        self.results.versions.note(request.path, survey)

    def lifted_run(self, subject: Subject) -> Run | None:
        """Lifted source depends on nothing but its text."""
        asked, run = self.results.lifted.get(_key(subject), (None, None))
        return run if asked == subject else None

    def keep_lifted_run(self, subject: Subject, run: Run) -> None:
        if run.repeatable:
            self.results.lifted[_key(subject)] = subject, run

    def imported_runs(self, root: str) -> ImportedRuns:
        return self.results.imported.setdefault(root, ImportedRuns())

    def forget_imports_unless(self, root: str, surroundings: object) -> None:
        """What an import finds also depends on which files exist, and on what is installed."""
        if self.imported_runs(root).surroundings != surroundings:
            self.results.imported[root] = ImportedRuns(surroundings)
        if len(self.results.versions.known) > self._versions_in_use + _VERSIONS_TO_SPARE:
            self.results.forget_old_versions()
            self._versions_in_use = len(self.results.versions.known)


def _question(request: RunRequest) -> object:
    return request.subject, request.measure, request.pinned_errors


def _did_run(ran: Ran) -> DidRun | None:
    """None if that is not known."""

    def did_run(path: str, body: Body) -> bool:
        return body.has_any_of(ran.lines.get(path, ()))

    return None if ran.has_gaps else did_run


def _for_surveys(tree: Tree) -> object:
    return tree.ignored, tree.siblings, tree.committed


def _survey_key(request: SurveyRequest) -> tuple[str, str, bool]:
    return request.tree.root, request.path, request.shapes


def _key(subject: Subject) -> _Key:
    return subject.tree.root, subject.path, subject.name, bool(subject.calls)
