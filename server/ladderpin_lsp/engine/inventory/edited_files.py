"""Tells what in some files differs from the outline that the pin has of them."""

from __future__ import annotations

from collections.abc import Collection

from ...model.paths import is_support_file
from ...model.protocol.analysis import Survey
from ...model.refs import path_of, ref_of
from .inventory import Inventory
from .outlines import with_shapes


class EditedFiles:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._pin = inventory.pin
        self._edits: dict[str, set[str]] = {}
        self.imports_now: set[str] = set()
        """What the files that were asked about take from outside the project."""

    def has_a_record(self, path: str) -> bool:
        """Or else is new. A pin with no record at all says nothing of any file."""
        is_new = path in self._inventory.python_files and not is_support_file(path)
        return path in self._pin.modules or (bool(self._pin.modules) and is_new)

    def edits_in(self, paths: Collection[str]) -> set[str]:
        """The refs that differ from the pin, and the files whose other statements do."""
        inventory, paths = self._inventory, list(filter(self.has_a_record, paths))
        fresh = [path for path in paths if path not in self._edits]
        self._edits.update({path: set() for path in fresh})
        surveys = with_shapes(inventory.agents, inventory.tree, fresh, inventory.task)
        for path, survey in surveys.items():
            self._edits[path] = self._edits_of(path, survey)
            self.imports_now.update(survey.module.imports if survey.module else ())
        return {name for path in paths for name in self._edits[path]}

    def _edits_of(self, path: str, survey: Survey) -> set[str]:
        record = self._pin.modules.get(path)
        if record and record.code == survey.whole:
            return set()
        then = {ref: each for ref, each in self._pin.outline.items() if path_of(ref) == path}
        now = {ref_of(path, name): each for name, each in survey.outline.items()}
        found = {ref for ref in {*then, *now} if then.get(ref) != now.get(ref)}
        is_the_same = record and survey.module and record.code == survey.module.code
        return found if is_the_same else {path, *found}
