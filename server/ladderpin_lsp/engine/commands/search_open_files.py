"""What an editor searches for between saves: inputs that no rung holds, and crashes."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable

from ...model.errors import LadderpinError
from ...model.findings import CHANGE, CRASH, SUPPORTED, Finding
from ...model.functions import Site
from ...model.outcomes import Report, Verdict
from ...model.pin import Pin
from ...model.protocol.common import Tree
from ...model.refs import PYTHON, path_of, ref_of
from ...model.renames import Renames
from ...verdicts.renames.doubts import with_doubts
from ...verdicts.renames.following import Following
from ..findings.confirm import Confirmer
from ..project.git import commit_of, has_edits, head_log
from ..project.revision import Revision
from ..running.inventory import Inventory
from ..running.outlines import outline_in
from .diff import SECONDS, Differ, Pair, changed_functions
from .scan import scan


class OpenFileSearch:
    """Remembers each function's last search, so a save costs only what it edited."""

    def __init__(self) -> None:
        self.head_log: Path | None = None
        self.not_searched: tuple[str, ...] = ()
        """The refs that differ from HEAD by a change which has been accepted."""
        self._revision: Revision | None = None
        self._known: dict[tuple[str, str], tuple[object, list[Finding]]] = {}

    def differences(
        self, confirmer: Confirmer, report: Report, paths: Collection[str]
    ) -> Iterator[Finding]:
        held = {
            each.current_ref: each.entry
            for each in report.having(Verdict.HELD)
            if each.entry and each.entry.language == PYTHON and each.path in paths
        }
        self.not_searched = ()
        if not held or (revision := self._head(confirmer)) is None:
            return
        told = {**report.pin.renamed, **report.renames.names}
        differ = Differ(confirmer, confirmer.earlier(revision, told))
        accepted = set(map(report.renames.now, revision.accepted_since(report.pin)))
        today = Following({}, outline_in(report.surveys), Renames())

        def search(pair: Pair) -> list[Finding]:
            fitted = held[pair.ref].fitted
            fields = today.fields_of_today(fitted.question) if fitted else None
            compared = differ.compare([pair], SECONDS, fields)
            outcomes = with_doubts(compared.outcomes, report.renames)
            if any(each.verdict is Verdict.AMBIGUOUS for each in outcomes):
                return []
            found = [each for each in compared.findings if each.status == SUPPORTED]
            # The call that reads best is also the one for its card and its test.
            plain = [compared.plain[each.ref] for each in found if each.ref in compared.plain]
            return confirmer.with_tests(plain) or found

        files = set(map(path_of, held))
        pairs = [each for each in differ.pairs(files, differ.files(files))[0] if each.ref in held]
        for pair in sorted(pairs, key=lambda each: each.old.code == each.new.code):
            key, site = (CHANGE, pair.ref), pair.new.site
            if accepted.isdisjoint((pair.ref, *pair.new.uses)):
                version = revision.commit, pair.new.deep
                yield from self._recall(confirmer, key, version, site, partial(search, pair))
            else:
                # A search would find the accepted change. What it found before is still open.
                self.not_searched += (pair.ref,)
                fitted = held[pair.ref].fitted
                for each in self._still_seen(confirmer, key, site):
                    is_a_rung = fitted is not None and each.call in fitted.calls
                    if each.against == revision.label and not is_a_rung:
                        yield each

    def crashes(self, confirmer: Confirmer, paths: Collection[str]) -> Iterator[Finding]:
        project = replace(confirmer.project, paths=tuple(paths))
        inventory = Inventory(project, Pin({}, {}, {}), confirmer.agents, confirmer.task)

        def search(ref: str) -> list[Finding]:
            found = scan(confirmer, inventory, SECONDS, [ref]).findings
            return [each for each in found if (each.kind, each.status) == (CRASH, SUPPORTED)]

        for path in paths:
            # Against a tree with no files, every function differs.
            for name, now in changed_functions(confirmer, Tree(os.devnull), path).new.items():
                ref = ref_of(path, name)
                yield from self._recall(
                    confirmer, (CRASH, ref), now.deep, now.site, partial(search, ref)
                )

    def _recall(
        self,
        confirmer: Confirmer,
        key: tuple[str, str],
        version: object,
        site: Site,
        search: Callable[[], list[Finding]],
    ) -> list[Finding]:
        known_version, known = self._known.get(key, (None, []))
        if known_version == version:
            if len(again := self._still_seen(confirmer, key, site)) == len(known):
                return again
        found = search()
        confirmer.task.stop_if_cancelled()
        self._known[key] = version, found
        return found

    def _still_seen(self, confirmer: Confirmer, key: tuple[str, str], site: Site) -> list[Finding]:
        known = self._known.get(key, (None, []))[1]
        return [again for each in known if (again := confirmer.still_seen(each, site))]

    def _head(self, confirmer: Confirmer) -> Revision | None:
        """None if there is no commit, or no edit since it."""
        root = confirmer.project.root
        try:
            self.head_log = self.head_log or head_log(root)
            if not has_edits(root):
                return None
            known = self._revision
            if not (known and known.commit == commit_of(root, "HEAD") and known.root.is_dir()):
                self.close()
                self._revision = Revision(confirmer.project, "HEAD")
        except LadderpinError:
            return None
        return self._revision

    def close(self) -> None:
        revision, self._revision = self._revision, None
        if revision is not None:
            revision.close()
