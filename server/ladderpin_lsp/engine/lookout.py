"""What an editor searches for between saves: inputs that no rung holds, and crashes."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Callable

from ..model.errors import LadderpinError
from ..model.findings import CHANGE, CRASH, SUPPORTED, Finding
from ..model.messages import Site, Tree
from ..model.outcomes import Report, Verdict
from ..model.pin import Pin
from ..model.refs import PYTHON, path_of, ref_of
from .diff import SECONDS, Differ, Pair, outline
from .inventory import Inventory
from .revision import Revision, commit_of, has_edits, head_log
from .scan import scan
from .witnessing import Witness


@dataclass(frozen=True)
class Sighting:
    shown: Finding
    """The call that reads best."""
    smallest: Finding
    """The one for its card and its test."""


class Lookout:
    """Remembers each function's last search, so a save costs only what it edited."""

    def __init__(self) -> None:
        self.head_log: Path | None = None
        self._revision: Revision | None = None
        self._known: dict[tuple[str, str], tuple[object, list[Sighting]]] = {}

    def differences(
        self, witness: Witness, report: Report, paths: Collection[str]
    ) -> Iterator[Sighting]:
        held = {
            each.ref: each.entry
            for each in report.having(Verdict.HELD)
            if each.entry and each.entry.language == PYTHON
            if each.path in paths and not each.moved_to
        }
        if not held or (revision := self._head(witness)) is None:
            return
        differ, reasons = Differ(witness, revision), report.pin.reasons
        accepted = {ref for ref, now in reasons.items() if now != revision.reasons.get(ref)}

        def search(pair: Pair) -> list[Sighting]:
            fitted = held[pair.ref].fitted
            compared = differ.compare([pair], SECONDS, fitted.fields if fitted else None)
            found = [each for each in compared.findings if each.status == SUPPORTED]
            return [Sighting(compared.plain.get(each.ref, each), each) for each in found]

        pairs = differ.pairs({path_of(ref) for ref in held})[0]
        for pair in sorted(pairs, key=lambda each: each.old.code == each.new.code):
            if pair.ref in held and accepted.isdisjoint((pair.ref, *pair.new.uses)):
                version = revision.commit, pair.new.deep
                yield from self._recall(
                    witness, (CHANGE, pair.ref), version, pair.new.site, partial(search, pair)
                )

    def crashes(self, witness: Witness, paths: Collection[str]) -> Iterator[Sighting]:
        project = replace(witness.project, paths=tuple(paths))
        inventory = Inventory(project, Pin({}, {}, {}), witness.prober, witness.task)

        def search(ref: str) -> list[Sighting]:
            found = scan(witness, inventory, SECONDS, [ref]).findings
            return [Sighting(f, f) for f in found if (f.kind, f.status) == (CRASH, SUPPORTED)]

        for path in paths:
            # Against a tree with no files, every function differs.
            for name, now in outline(witness, Tree(os.devnull), path).new.items():
                ref = ref_of(path, name)
                yield from self._recall(
                    witness, (CRASH, ref), now.deep, now.site, partial(search, ref)
                )

    def _recall(
        self,
        witness: Witness,
        key: tuple[str, str],
        version: object,
        site: Site,
        search: Callable[[], list[Sighting]],
    ) -> list[Sighting]:
        known_version, known = self._known.get(key, (None, []))
        if known_version == version:
            again = [
                Sighting(shown, smallest)
                for each in known
                if (shown := witness.still_seen(each.shown, site))
                and (smallest := witness.still_seen(each.smallest, site))
            ]
            if len(again) == len(known):
                return again
        found = search()
        witness.task.stop_if_cancelled()
        self._known[key] = version, found
        return found

    def _head(self, witness: Witness) -> Revision | None:
        """None if there is no commit, or no edit since it."""
        root = witness.project.root
        try:
            self.head_log = self.head_log or head_log(root)
            if not has_edits(root):
                return None
            known = self._revision
            if not (known and known.commit == commit_of(root, "HEAD") and known.root.is_dir()):
                self.close()
                self._revision = Revision(witness.project, "HEAD")
        except LadderpinError:
            return None
        return self._revision

    def close(self) -> None:
        revision, self._revision = self._revision, None
        if revision is not None:
            revision.close()
