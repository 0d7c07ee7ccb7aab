"""One watch of the project's whole suite, made when a command first needs it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from ...evidence.regressions import TEST_FILE
from ...model.errors import LadderpinError
from ...model.functions import FunctionFacts
from ...model.pin import Pin
from ...model.protocol.suite import Status
from ...model.tested import FAIL, OVER_BUDGET, SuiteSummary, Tested, file_of, why_left_out
from ..project.files import configures_pytest
from ..project.locate import real, relative
from ..running.inventory import Inventory
from ..running.runner import Runner
from ..running.suite import CPU_WHEN_PINNING, Suite, SuiteRun
from .choose_tests import Choices
from .tested import TestRecorder

_WATCH = "the watch of the suite"


class WatchedSuite:
    def __init__(self, suite: Suite | None, inventory: Inventory) -> None:
        """With no suite, tests are turned off."""
        config, flag = inventory.config, inventory.agents.options.tests
        self._inventory = inventory
        self._suite = suite
        self._seconds = config.test_seconds
        chosen = config.tests if flag is True else flag
        self._paths = () if isinstance(chosen, bool) else chosen
        self._left_out: dict[str, tuple[str, str]] = {}

    @staticmethod
    def of(runner: Runner) -> WatchedSuite:
        return WatchedSuite(runner.suite if runner.runs_tests else None, runner.inventory)

    @cached_property
    def _found(self) -> SuiteRun:
        if (suite := self._suite) is None:
            return SuiteRun()
        root = real(suite.tree.stands_for or suite.tree.root)
        for path in self._paths:
            if relative(root / path, root) is None or not (root / path).exists():
                raise LadderpinError(f"there are no tests at {path} in the project")
        if not (self._paths or {*suite.files} - {TEST_FILE} or configures_pytest(root)):
            return SuiteRun()
        paths = tuple(relative(root / each, root) or "." for each in self._paths)
        kept = self._inventory.agents.cache.imported_runs(suite.tree.root)
        asked = suite.tree, suite.files, paths, self._seconds
        now = self._inventory.agents.cache.files_now(suite.tree)
        if isinstance(found := kept.other(_WATCH, asked, now), SuiteRun):
            return found
        found = replace(suite, cpu=CPU_WHEN_PINNING).watch(paths, self._seconds)
        # Those are made from findings, and would only tell of them a second time.
        ours = [each for each in found.collected if file_of(each) == TEST_FILE]
        for test in ours:
            del found.collected[test]
            found.runs.pop(test, None)
        if found.read and not found.errors.get(""):
            kept.keep_other(_WATCH, asked, found.read, found)
        return found

    @cached_property
    def choices(self) -> Choices:
        return Choices(self._found.runs)

    def ladders(
        self,
        facts: Mapping[str, FunctionFacts],
        earlier: Mapping[str, Tested],
        runs: int,
        look_for_more: bool,
    ) -> dict[str, Tested]:
        """For the functions in `facts`. `earlier` has the tests that some of them keep already."""
        if self._suite is None or not facts:
            return {}
        recorder = TestRecorder(self._suite, facts, self._found.runs if look_for_more else {})
        ladders = recorder.ladders(earlier, runs)
        self._left_out.update(recorder.left_out)
        return ladders

    def summary(self, pin: Pin) -> SuiteSummary | None:
        """None if there is no suite, or it was not needed."""
        found = self._found if "_found" in vars(self) else SuiteRun()
        if not (found.collected or found.errors):
            return None
        kept = {name for each in pin.entries.values() if each.tested for name in each.tested.tests}
        left_out = {}
        for test in found.collected.keys() - kept:
            run = found.runs.get(test)
            if run is None:
                left_out[test] = OVER_BUDGET, ""
            elif run.status not in (Status.PASSED, Status.SKIPPED):
                left_out[test] = why_left_out(run.status), run.detail
            if test in self._left_out and left_out.get(test, (FAIL,))[0] == FAIL:
                left_out[test] = self._left_out[test]
        ordered = dict(sorted(left_out.items()))
        return SuiteSummary(len(found.collected), len(kept), self._seconds, ordered, found.errors)
