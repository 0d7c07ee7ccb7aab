"""Marks as broken the functions that the project's own edits keep from running."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ...model.breakage import Breakage
from ...model.functions import BrokenFile
from ...model.outcomes import Observation, Outcome, Verdict
from ...model.outline import last_word
from ...model.protocol.run import Run, RunRequest
from ...model.protocol.suite import Status
from ...model.reads import files_in
from ...model.refs import PYTHON, path_of
from ...verdicts import broken, phrases
from ...verdicts.acceptance import unfinished_rungs
from ...verdicts.compare import rungs_of
from ...verdicts.under_tests import PASSES
from ..inventory.edited_files import EditedFiles
from ..inventory.inventory import Inventory
from .runner import Runner


def with_breakages(inventory: Inventory, outcomes: Sequence[Outcome]) -> list[Outcome]:
    finder = _Finder(inventory)
    return [finder.judged(e) if _may_be_broken(e) else e for e in outcomes]


def _may_be_broken(outcome: Outcome) -> bool:
    """A test also fails when the code under it cannot be imported, which says more."""
    tests = outcome.observation.tests if outcome.observation else None
    if outcome.verdict is Verdict.CHANGED and tests and tests.unexplained:
        return all(rung.pinned == PASSES for rung in rungs_of(outcome) if rung.differs)
    return outcome.verdict is Verdict.UNPROBEABLE


class _Finder:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._pin = inventory.pin
        self._imports: dict[str, Run] = {}
        self._files = EditedFiles(inventory)

    def judged(self, outcome: Outcome) -> Outcome:
        seen, file = outcome.observation, outcome.stopped_by
        if outcome.entry is None or outcome.entry.language != PYTHON:
            return outcome
        if file and file.path:
            return self._unparsed(outcome, file)
        if seen is None:
            return outcome
        if (run := self._failed_import(outcome, seen)) and run.failure and run.failure.breakage:
            evidence = self._about_an_import(outcome, run.failure.breakage, run)
            outcome = replace(outcome, stopped_by=BrokenFile(run.failure.text, outcome.line))
            if broken.is_its_own_doing(run.failure.breakage, evidence):
                return broken.on_import(outcome, run.failure)
            detail = phrases.not_its_own_doing(run.failure, outcome)
            return replace(outcome, verdict=Verdict.UNPROBEABLE, detail=detail)
        for rung in broken.lost_rungs(rungs_of(outcome)):
            breakage, why = broken.breakage_in(rung), rung.current.refusal
            if breakage.is_in_the_application:
                evidence = self._about_an_import(outcome, breakage, seen.fitted or seen.run)
            else:
                evidence = self._about_a_call(outcome, breakage)
            if why and broken.is_its_own_doing(breakage, evidence):
                return self._with_stale_rungs(broken.in_a_call(outcome, rung.call, why))
        return self._with_stale_rungs(outcome)

    def _with_stale_rungs(self, outcome: Outcome) -> Outcome:
        """Note if each rung that is lost does not even get through the steps before its call."""
        inventory, entry, function = self._inventory, outcome.entry, outcome.function
        lost = [rung for rung in unfinished_rungs(rungs_of(outcome)) if rung.origin]
        steps = [broken.steps_before(last_word(outcome.current_ref), rung.call) for rung in lost]
        if not (entry and entry.fitted and function and steps and all(steps)):
            return outcome
        runner, fitted = Runner(inventory), entry.fitted
        subject = runner.fitted_subject(function, tuple(steps), fitted.question)
        request = RunRequest(subject, inventory.agents.seconds, pinning=True)
        (run,) = inventory.agents.run_imported([request], inventory.task, "Finding causes")
        if run.failure or any(answer.code and not answer.breakage for answer in run.answers):
            return outcome
        note = "that is before it is called, so `accept` can replace such rungs"
        return replace(outcome, has_stale_rungs=True, detail=phrases.joined(outcome.detail, note))

    def _unparsed(self, outcome: Outcome, file: BrokenFile) -> Outcome:
        assert outcome.entry
        then = outcome.entry.python
        now = self._inventory.agents.pool.hello(self._inventory.task).python
        if _version(then) > _version(now):
            return replace(outcome, detail=f"{outcome.detail}; {phrases.pythons(then, now)}")
        return broken.in_a_file(outcome, file) if file.is_invalid else outcome

    def _failed_import(self, outcome: Outcome, seen: Observation) -> Run | None:
        if failed := [e for e in (seen.fitted, seen.run) if e and e.failure and e.failure.breakage]:
            return failed[0]
        tests = seen.tests.runs.values() if seen.tests else ()
        if seen.fitted or all(each.status is Status.PASSED for each in tests):
            return None
        # Its tests only tell that something is wrong.
        if outcome.path not in self._imports:
            inventory = self._inventory
            tree = replace(inventory.tree, world=inventory.config.world)
            self._imports[outcome.path] = inventory.agents.try_import(
                tree, outcome.path, inventory.task
            ).as_a_run()
        return self._imports[outcome.path]

    def _about_an_import(self, outcome: Outcome, breakage: Breakage, run: Run) -> broken.Evidence:
        paths = {outcome.path, *filter(None, [breakage.path])}
        paths.update(files_in(run.read))
        known = [each for each in paths if self._files.has_a_record(each)]
        lacks_a_file = breakage.error == FileNotFoundError.__name__
        unknown = lacks_a_file or len(known) < len(paths)
        is_edited = bool(self._files.edits_in(known) or self._gone)
        return self._evidence(outcome, breakage, is_edited, unknown)

    def _about_a_call(self, outcome: Outcome, breakage: Breakage) -> broken.Evidence:
        inventory = self._inventory
        used = {outcome.current_ref, *inventory.facts_of(outcome.current_ref).uses}
        is_edited = not used.isdisjoint(self._files.edits_in(set(map(path_of, used))))
        return self._evidence(outcome, breakage, is_edited, breakage.error == "RecursionError")

    def _evidence(
        self, outcome: Outcome, breakage: Breakage, is_edited: bool, may_be_edited: bool
    ) -> broken.Evidence:
        imports = None
        is_by_name = bool(self._pin.modules) and not breakage.is_in_a_statement
        if is_by_name or self._files.has_a_record(breakage.path):
            imports = {name for each in self._pin.modules.values() for name in each.imports}
        elsewhere = bool(phrases.another_platform(outcome))
        return broken.Evidence(
            is_edited, may_be_edited, imports, self._files.imports_now, self._gone, elsewhere
        )

    @cached_property
    def _gone(self) -> list[str]:
        return [path for path in self._pin.modules if not self._inventory.exists(path)]


def _version(python: str) -> list[int]:
    return [int(each) for each in python.split(".") if each.isdecimal()]
