"""Results that are kept for as long as they must still be true."""

from __future__ import annotations

import time
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...model import reads, source
from ...model.protocol.analysis import Survey, SurveyRequest
from ...model.protocol.common import Tree
from ...model.protocol.run import Run, Subject
from ..project.checkout import Checkout, checkout_of
from ..project.locate import Project
from .memo import Kept, Memo
from .reliance import Dependencies, FilesNow, Versions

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
class Results:
    """All that is worth keeping from one check to the next. Each table is by root."""

    of_text: dict[str, Memo] = field(default_factory=dict)
    """Surveys, and runs of lifted source."""
    of_imports: dict[str, Memo] = field(default_factory=dict)
    versions: Versions = field(default_factory=Versions)

    @property
    def entries(self) -> list[Kept]:
        memos = (*self.of_text.values(), *self.of_imports.values())
        return [kept for memo in memos for kept in memo.entries.values()]

    def forget_old_versions(self) -> None:
        every = {id(e.read): e.read for kept in self.entries for e in kept.dependencies}
        self.versions.keep_only({digest for read in every.values() for digest in read.values()})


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

    def of_text(self, root: str) -> Memo:
        return self.results.of_text.get(root) or self.results.of_text.setdefault(root, Memo())

    def of_imports(self, root: str) -> Memo:
        return self.results.of_imports.get(root) or self.results.of_imports.setdefault(root, Memo())

    def forget_imports_unless(self, root: str, surroundings: object) -> None:
        """What an import finds also depends on which files exist, and on what is installed."""
        if self.of_imports(root).surroundings != surroundings:
            self.results.of_imports[root] = Memo(surroundings)
        if len(self.results.versions.known) > self._versions_in_use + _VERSIONS_TO_SPARE:
            self.results.forget_old_versions()
            self._versions_in_use = len(self.results.versions.known)

    def survey(self, request: SurveyRequest, now: FilesNow) -> Survey | None:
        """Gives the last one of that file, if it was asked for at least as much."""
        found = self.of_text(request.tree.root).get(*_question_of_a_survey(request), now)
        if found is None:
            return None
        asked, survey = found
        has_more = request.all_facts > asked.all_facts
        return None if has_more or not set(request.names) <= set(asked.names) else survey

    def keep_survey(self, request: SurveyRequest, survey: Survey) -> None:
        asked = replace(request, tree=Tree(request.tree.root), seen={})
        memo = self.of_text(request.tree.root)
        memo.keep(*_question_of_a_survey(request), (asked, survey), [Dependencies(survey.read)])
        self.results.versions.note(request.path, survey)

    def lifted_run(self, subject: Subject) -> Run | None:
        """Lifted source depends on nothing but its text."""
        run: Run | None = self.of_text(subject.tree.root).get(key_of(subject), subject)
        return run

    def keep_lifted_run(self, subject: Subject, run: Run) -> None:
        if run.repeatable:
            self.of_text(subject.tree.root).keep(key_of(subject), subject, run, lasts=run.is_whole)


def key_of(subject: Subject) -> Hashable:
    return subject.path, subject.name, bool(subject.calls)


def _question_of_a_survey(request: SurveyRequest) -> tuple[Hashable, object]:
    tree = request.tree
    return (request.path, request.shapes), (tree.ignored, tree.siblings, tree.committed)
