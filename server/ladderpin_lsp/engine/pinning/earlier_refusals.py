"""Spares a function that could not be pinned another search, until something about it changes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from ...model.functions import Function
from ...model.refs import PYTHON, path_of
from ...model.refusals import Refusal, RefusalKind
from ...model.source import digest_of_text
from ..project.files import example_files
from ..running.runner import Runner
from .watched import WatchedSuite

_WORTH_ANOTHER_TRY = (RefusalKind.IMPORT_FAILED, RefusalKind.PROCESS_ENDED)


class EarlierRefusals:
    def __init__(self, runner: Runner, runs: int, watched: WatchedSuite | None) -> None:
        self._inventory = inventory = runner.inventory
        self._runs = runs
        self._watched = watched
        self._kept = inventory.agents.cache.imported_runs(inventory.tree.root)

    def among(self, functions: Iterable[Function]) -> dict[str, Refusal]:
        """Only of those that the pin still lists with that reason."""
        inventory, found = self._inventory, {}
        now = inventory.files_now()
        for ref in (each.ref for each in functions if each.ref in self._kept.others):
            refusal = self._kept.other(ref, self._asked(ref), now)
            if isinstance(refusal, Refusal) and inventory.not_pinned.get(ref) == refusal.text:
                found[ref] = refusal
        return found

    def keep(self, refusals: Mapping[str, Refusal]) -> None:
        inventory = self._inventory
        for ref, refusal in refusals.items():
            is_python = inventory.functions[ref].language == PYTHON and not inventory.bundle
            if is_python and refusal.kind not in _WORTH_ANOTHER_TRY:
                read = inventory.surveys[path_of(ref)].read
                self._kept.others[ref] = self._asked(ref), read, refusal

    def _asked(self, ref: str) -> object:
        assert self._watched
        choices = self._watched.choices
        seeds = choices.seeds_for(ref)
        return self._about_the_project, choices.reaches(ref), seeds

    @cached_property
    def _about_the_project(self) -> str:
        """Its settings, its examples, and all its source but for the bodies of functions."""
        inventory = self._inventory
        tree, digest_of = inventory.tree, inventory.files_now().digest_of
        examples = [digest_of(each) for each in example_files(inventory.project.root, tree.ignored)]
        skeletons = sorted((path, each.skeleton) for path, each in inventory.surveys.items())
        settings = inventory.config, inventory.agents.options, self._runs
        return digest_of_text(ascii([tree, settings, examples, skeletons]))
