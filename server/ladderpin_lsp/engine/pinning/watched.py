"""One watch of the project's whole suite, made when a command first needs it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ...evidence.regressions import TEST_FILE
from ...model.errors import LadderpinError
from ...model.functions import FunctionFacts
from ...model.pin import Pin
from ...model.protocol.common import Tree
from ...model.protocol.suite import Status, TestRun
from ...model.refs import is_within
from ...model.tested import FAIL, OVER_BUDGET, SuiteSummary, Tested, file_of, why_left_out
from ..cache.reliance import Dependencies
from ..inventory.inventory import Inventory
from ..project.files import configures_pytest
from ..project.locate import real, relative
from ..replay.runner import Runner
from ..replay.suite import CPU_WHEN_PINNING, Suite, SuiteRun
from .choose_tests import Choices
from .gate import Gate
from .tested import TestRecorder

_WATCH = "the watch of the suite"


class WatchedSuite:
    def __init__(
        self, suite: Suite | None, inventory: Inventory, files: Sequence[str] = ()
    ) -> None:
        """With no suite, tests are turned off. With `files`, only those are watched."""
        config, flag = inventory.config, inventory.agents.options.tests
        self._inventory = inventory
        self._suite = suite
        self._seconds = config.test_seconds
        chosen = config.tests if flag is True else flag
        self._paths = () if isinstance(chosen, bool) else chosen
        self._files = files
        self._left_out: dict[str, tuple[str, str]] = {}

    @staticmethod
    def of(runner: Runner) -> WatchedSuite:
        return WatchedSuite(runner.suite if runner.runs_tests else None, runner.inventory)

    @cached_property
    def _found(self) -> SuiteRun:
        if (suite := self._suite) is None or (paths := self._paths_to_watch(suite)) is None:
            return SuiteRun()
        is_kept = not (suite.tree.stands_for or self._files)
        if is_kept and (found := self._kept(suite, paths, suite.tree)):
            return found
        found = replace(suite, cpu=CPU_WHEN_PINNING).watch(paths, self._seconds)
        # Those are made from findings, and would only tell of them a second time.
        ours = [each for each in found.collected if file_of(each) == TEST_FILE]
        for test in ours:
            del found.collected[test]
            found.runs.pop(test, None)
        if is_kept and found.read and not found.errors.get(""):
            kept = self._inventory.agents.cache.of_imports(suite.tree.root)
            kept.keep(_WATCH, self._asked(suite, paths), found, [Dependencies(found.read)])
        return found

    def _paths_to_watch(self, suite: Suite) -> tuple[str, ...] | None:
        """None if there is nothing to watch. Empty leaves it to the runner's own settings."""
        root = real(suite.tree.stands_for or suite.tree.root)
        for path in self._paths:
            if relative(root / path, root) is None or not (root / path).exists():
                raise LadderpinError(f"there are no tests at {path} in the project")
        if not (self._paths or {*suite.files} - {TEST_FILE} or configures_pytest(root)):
            return None
        paths = tuple(relative(root / each, root) or "." for each in self._paths)
        if not self._files:
            return paths
        within = (file for file in self._files if any(is_within(file, e) for e in paths or ["."]))
        return tuple(within) or None

    def _asked(self, suite: Suite, paths: tuple[str, ...]) -> object:
        return suite.tree, suite.files, paths, self._seconds

    def _kept(self, suite: Suite, paths: tuple[str, ...], of: Tree) -> SuiteRun | None:
        cache = self._inventory.agents.cache
        kept = cache.of_imports(suite.tree.root)
        found = kept.get(_WATCH, self._asked(suite, paths), cache.files_now(of))
        return found if isinstance(found, SuiteRun) else None

    def kept_for(self, earlier: Tree) -> Mapping[str, TestRun]:
        """Gives the runs of the last watch, if the files that it read were as they are there."""
        if self._suite is None or (paths := self._paths_to_watch(self._suite)) is None:
            return {}
        found = self._kept(self._suite, paths, earlier)
        return found.runs if found else {}

    @property
    def runs(self) -> Mapping[str, TestRun]:
        return self._found.runs

    @property
    def not_imported(self) -> Mapping[str, str]:
        return self._found.errors

    @cached_property
    def choices(self) -> Choices:
        return Choices(self._found.runs)

    def ladders(
        self,
        facts: Mapping[str, FunctionFacts],
        earlier: Mapping[str, Tested],
        gate: Gate,
        look_for_more: bool,
    ) -> dict[str, Tested]:
        """For the functions in `facts`. `earlier` has the tests that some of them keep already."""
        if self._suite is None or not facts:
            return {}
        recorder = TestRecorder(self._suite, facts, self._found.runs if look_for_more else {})
        ladders = recorder.ladders(earlier, gate)
        self._left_out.update(recorder.left_out)
        return ladders

    def summary(self, pin: Pin) -> SuiteSummary | None:
        """None if there is no suite, or it was not needed."""
        is_watched = "_found" in vars(self) and (self._found.collected or self._found.errors)
        return self.run_and_sum_up(pin) if is_watched else None

    def run_and_sum_up(self, pin: Pin) -> SuiteSummary:
        found = self._found
        kept = {name for each in pin.entries.values() if each.tested for name in each.tested.tests}
        left_out = {}
        for test in found.collected.keys() - kept:
            run = found.runs.get(test)
            if run is None:
                left_out[test] = OVER_BUDGET, ""
            elif run.status not in (Status.PASSED, Status.SKIPPED):
                left_out[test] = why_left_out(run.status), run.why_it_ended
            if test in self._left_out and left_out.get(test, (FAIL,))[0] == FAIL:
                left_out[test] = self._left_out[test]
        ordered = dict(sorted(left_out.items()))
        return SuiteSummary(len(found.collected), len(kept), self._seconds, ordered, found.errors)
