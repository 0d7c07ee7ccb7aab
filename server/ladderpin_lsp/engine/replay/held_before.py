"""Outcomes that held at the last check, so that a save need not judge the whole project again."""

from __future__ import annotations

from collections.abc import Hashable

from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.pin import Entry
from ...model.refs import path_of
from ..cache.reliance import Dependencies
from ..inventory.inventory import Inventory

_HELD = "held"


class HeldBefore:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._memo = memo = inventory.agents.cache.of_imports(inventory.tree.root)
        self._now = inventory.files_now()
        # One object stands for the settings, so that they are compared only once.
        settings = inventory.tree, inventory.config, inventory.agents.options
        self._settings = memo.get(_HELD, settings) or object()
        memo.keep(_HELD, settings, self._settings, lasts=False)

    def get(self, entry: Entry, function: Function) -> Outcome | None:
        found: Outcome | None = self._memo.get(*self._question(entry, function), self._now)
        return found

    def keep(self, outcome: Outcome) -> None:
        """Keeps it for as long as the runs that it comes from."""
        entry, function, seen = outcome.entry, outcome.function, outcome.observation
        if outcome.verdict is not Verdict.HELD or not (entry and function and seen):
            return
        is_lifted = not entry.vector or (seen.subject is not None and bool(seen.subject.lifted))
        runs = {False: None if is_lifted else seen.run, True: seen.fitted}
        dependencies: list[Dependencies] = []
        for is_fitted, run in runs.items():
            kept = self._memo.entries.get((path_of(function.ref), function.site.name, is_fitted))
            if run and (kept is None or kept.value is not run):
                return
            dependencies += kept.dependencies if run and kept else ()
        if function.ref in self._inventory.facts and self._inventory.bundle is None:
            self._memo.keep(*self._question(entry, function), outcome, dependencies, lasts=False)

    def _question(self, entry: Entry, function: Function) -> tuple[Hashable, object]:
        facts = self._inventory.facts.get(function.ref)
        return (function.ref, _HELD), (self._settings, id(entry), id(facts), entry, facts, function)
