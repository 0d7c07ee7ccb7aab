"""Spares a function another try at more rungs, until something about it has changed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from ...model.functions import Function
from ...model.outcomes import Outcome, Verdict
from ...model.pin import DETERMINISTIC, Entry
from ...model.refs import PYTHON
from ...model.refusals import Refusal, RefusalKind
from ...model.source import digest_of_text
from ..project.files import example_files
from ..replay.runner import Runner
from .watched import WatchedSuite

_WORTH_ANOTHER_TRY = (RefusalKind.IMPORT_FAILED, RefusalKind.PROCESS_ENDED, RefusalKind.UNSUPPORTED)


def _rungs_of(entry: Entry) -> str:
    """A digest of what is asked of it. Its answers are for a check to compare."""
    fitted, tested = entry.fitted, entry.tested
    tests = sorted((name, each.code) for name, each in tested.tests.items()) if tested else None
    codes = [each.code for each in (fitted, tested) if each]
    return digest_of_text(ascii([fitted and (fitted.calls, fitted.rating), tests, codes]))


class EarlierTries:
    def __init__(self, runner: Runner, runs: int, watched: WatchedSuite) -> None:
        self._inventory = inventory = runner.inventory
        self._runs = runs
        self._watched = watched
        self._kept = inventory.agents.cache.of_imports(inventory.tree.root)

    def refused(self, functions: Iterable[Function]) -> dict[str, Refusal]:
        """Only those that the pin still lists with that reason."""
        listed = self._inventory.not_pinned
        results = ((each.ref, self._result(each.ref)) for each in functions if each.ref in listed)
        return {ref: e for ref, e in results if isinstance(e, Refusal) and e.text == listed[ref]}

    def gained_all_it_could(self, outcome: Outcome) -> bool:
        entry = outcome.entry
        if entry is None or outcome.verdict is not Verdict.HELD or outcome.moved_to:
            return False
        is_respelled = entry.has_earlier_names or outcome.is_bridged
        return not is_respelled and self._result(entry.ref) == _rungs_of(entry)

    def keep(self, results: Mapping[str, Entry | Refusal]) -> None:
        functions = {} if self._inventory.bundle else self._inventory.functions
        for ref, result in results.items():
            if ref not in functions or functions[ref].language != PYTHON:
                continue
            if isinstance(result, Refusal) and result.kind not in _WORTH_ANOTHER_TRY:
                self._kept.keep(ref, self._asked(ref), result)
            elif isinstance(result, Entry) and result.determinism == DETERMINISTIC:
                self._kept.keep(ref, self._asked(ref), _rungs_of(result))

    def _result(self, ref: str) -> object:
        return self._kept.get(ref, self._asked(ref)) if ref in self._kept.entries else None

    def _asked(self, ref: str) -> str:
        inventory, choices = self._inventory, self._watched.choices
        facts = inventory.facts_of(ref)
        used = [inventory.facts_of(each).code for each in (ref, *facts.uses)]
        about_tests = choices.tests_that_reach(ref), choices.seeds_for(ref)
        return digest_of_text(ascii([self._about_the_project, used, facts.tables, about_tests]))

    @cached_property
    def _about_the_project(self) -> str:
        """Its settings, tests, docs and data, and its source without the bodies of functions."""
        inventory = self._inventory
        tree, digest_of = inventory.tree, inventory.files_now().digest_of
        examples = [digest_of(each) for each in example_files(inventory.project.root, tree.ignored)]
        skeletons = sorted((path, each.skeleton) for path, each in inventory.surveys.items())
        settings = inventory.config, inventory.agents.options, self._runs
        return digest_of_text(ascii([tree, settings, examples, skeletons, tree.data]))
