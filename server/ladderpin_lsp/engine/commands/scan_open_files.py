"""Looks for crashes in an editor's open files, between saves."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from dataclasses import replace

from ...model.findings import CRASH, SUPPORTED, Finding
from ...model.functions import Fingerprint
from ...model.pin import Pin
from ...model.protocol.common import Tree
from ...model.refs import ref_of
from ..edits.search import BUDGET
from ..edits.versions import changed_functions
from ..findings.confirm import Confirmer
from ..inventory.inventory import Inventory
from .scan import scan


class OpenFileScan:
    """Remembers each function's last scan, so that a save costs only what it edited."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, list[Finding]]] = {}

    def crashes(self, confirmer: Confirmer, paths: Collection[str]) -> Iterator[Finding]:
        project = replace(confirmer.project, paths=tuple(paths))
        inventory = Inventory(project, Pin({}, {}, {}), confirmer.agents, confirmer.task)
        for path in paths:
            # Against a tree with no files, every function differs.
            for name, now in changed_functions(confirmer, Tree(os.devnull), path).new.items():
                yield from self._of(confirmer, inventory, ref_of(path, name), now)

    def _of(
        self, confirmer: Confirmer, inventory: Inventory, ref: str, now: Fingerprint
    ) -> list[Finding]:
        version, known = self._known.get(ref, ("", []))
        if version == now.deep:
            again = [seen for e in known if (seen := confirmer.still_seen(e, now.site))]
            if len(again) == len(known):
                return again
        findings = scan(confirmer, inventory, BUDGET, [ref]).findings
        found = [e for e in findings if (e.kind, e.status) == (CRASH, SUPPORTED)]
        confirmer.task.stop_if_cancelled()
        self._known[ref] = now.deep, found
        return found
