"""Outcomes that held at the last check, so that a save need not judge the whole project again."""

from __future__ import annotations

from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.pin import Entry
from ...model.protocol.run import Run
from ...model.refs import path_of
from ..inventory.inventory import Inventory


class HeldBefore:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._runs = runs = inventory.agents.cache.imported_runs(inventory.tree.root)
        self._now = inventory.files_now()
        settings = inventory.tree, inventory.config, inventory.agents.options
        if runs.held_under != settings:
            runs.held, runs.held_under = {}, settings

    def get(self, entry: Entry, function: Function) -> Outcome | None:
        """If it has the very same entry and survey, and no edit has reached its runs."""
        facts, outcome = self._runs.held.get(function.ref, (None, None))
        if outcome is None or outcome.entry is not entry or not (seen := outcome.observation):
            return None
        if facts is not self._inventory.facts.get(function.ref) or outcome.function != function:
            return None
        is_lifted = not entry.vector or (seen.subject is not None and bool(seen.subject.lifted))
        if not (is_lifted or self._is_current(function, seen.run, fitted=False)):
            return None
        return outcome if not seen.fitted or self._is_current(function, seen.fitted, True) else None

    def _is_current(self, function: Function, run: Run, fitted: bool) -> bool:
        key = self._inventory.tree.root, path_of(function.ref), function.site.name, fitted
        return self._runs.run_at(key, self._now) is run

    def keep(self, outcome: Outcome) -> None:
        facts = self._inventory.facts.get(outcome.current_ref)
        if outcome.verdict is Verdict.HELD and facts and self._inventory.bundle is None:
            self._runs.held[outcome.current_ref] = facts, outcome
