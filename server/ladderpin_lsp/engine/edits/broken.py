"""Finds the code that a revision could run, and that the working tree cannot."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...model.answers.codes import no_answer
from ...model.functions import BrokenFile, Function, Site
from ...model.outcomes import Outcome, Verdict
from ...model.protocol.analysis import ChangedFunctions
from ...model.protocol.run import RunRequest, Subject
from ...model.refs import PYTHON, WHOLE_FILE, name_of, path_of, ref_of
from ...model.refusals import Refusal
from ...model.source import read_for_display
from ...pool.pool import in_parallel
from ...verdicts import broken, phrases
from ..agents import run_on
from ..findings.confirm import Confirmer
from ..inventory.definitions import file_that_defines
from ..replay.earlier import EarlierCode


def unparsed(path: str, found: ChangedFunctions) -> list[Outcome]:
    file = BrokenFile(found.error, found.error_line, path)
    names = [each.name for each in found.kept] or [WHOLE_FILE]
    outcomes = [_in_an_unparsed_file(ref_of(path, name), file) for name in names]
    if found.is_invalid and found.parsed_before:
        return [broken.in_a_file(each, file) for each in outcomes]
    return outcomes


def moved_into_an_unparsed_file(
    root: Path, outcome: Outcome, files: Mapping[str, ChangedFunctions]
) -> Outcome:
    if outcome.verdict is not Verdict.MISSING:
        return outcome
    invalid = [BrokenFile(e.error, e.error_line, p) for p, e in files.items() if e.is_invalid]
    file = file_that_defines(root, outcome.ref, invalid)
    return broken.in_a_file(_in_an_unparsed_file(outcome.ref, file), file) if file else outcome


def _in_an_unparsed_file(ref: str, file: BrokenFile) -> Outcome:
    return Outcome(ref, Verdict.UNPROBEABLE, phrases.unparsed(file), stopped_by=file)


class Imports:
    """Tries in both versions the files whose import an edit may have broken."""

    def __init__(
        self, confirmer: Confirmer, earlier: EarlierCode, files: Mapping[str, ChangedFunctions]
    ) -> None:
        self._confirmer = confirmer
        self._earlier = earlier
        self._root = root = confirmer.project.root
        self._files = files
        following = earlier.following
        moves = ((path_of(ref), path_of(following.home_of(ref))) for ref in following.old)
        self._origins = {new: old for old, new in moves if not self._was_there(new)}
        self._not_compared = set(earlier.changed_files).difference(files)
        source = (each for each in earlier.changed_files if each.endswith(".py"))
        self._deleted_names = {Path(each).stem for each in source if not (root / each).exists()}

    def newly_failing(self) -> list[Outcome]:
        """An outcome for each function of such a file, and of those that import it."""
        left = list(filter(self._may_be_imported, self._files))
        due = list(filter(self._is_due, left))
        found: list[Outcome] = []
        while due:
            by_file = in_parallel(self._try, due, self._confirmer.task, "Importing modules")
            found += [each for outcomes in by_file for each in outcomes]
            left = [path for path in left if path not in due]
            lost = {each.path for each in found if each.stopped_by}
            due = [path for path in left if lost.intersection(self._files[path].imported_files)]
        of_functions = [each for each in found if each.function]
        told = {each.detail for each in of_functions}
        of_files = {each.detail: each for each in found if each.detail not in told}
        return [*of_functions, *of_files.values()]

    def _was_there(self, path: str) -> bool:
        return (self._earlier.revision.root / path).exists()

    def _sites(self, path: str) -> Sequence[Site]:
        found = self._files[path]
        return [each.site for each in found.new.values()] if path in self._origins else found.kept

    def _may_be_imported(self, path: str) -> bool:
        names = [each.name for each in self._sites(path)] or [WHOLE_FILE]
        is_left_out = all(self._confirmer.config.leaves_out(ref_of(path, e)) for e in names)
        return (self._root / path).exists() and not (is_left_out or self._files[path].error)

    def _is_due(self, path: str) -> bool:
        """A file that is deleted, or is not compared itself, is tried through those that use it."""
        found = self._files[path]
        if found.is_imported_otherwise or path in self._origins:
            return True
        if found.kept and (found.new or self._not_compared.intersection(found.imported_files)):
            return True
        if not (self._deleted_names and self._was_there(path)):
            return False
        words = re.findall(r"\w+", read_for_display(str(self._root / path)))
        return not self._deleted_names.isdisjoint(words)

    def _try(self, path: str) -> list[Outcome]:
        agents, task = self._confirmer.agents, self._confirmer.task
        now = agents.try_import(self._confirmer.tree, path, task)
        if not (now.failure or now.no_application):
            return []
        before = agents.try_import(self._earlier.tree, self._origins.get(path, path), task)
        if now.failure and not before.failure:
            return _stopped(path, self._sites(path), now.failure)
        why = now.no_application
        if why and _is_own(why) and not (before.failure or before.no_application):
            return [broken.on_import(Outcome(ref_of(path, WHOLE_FILE), Verdict.UNPROBEABLE), why)]
        return []


def _stopped(path: str, sites: Sequence[Site], failure: Refusal) -> list[Outcome]:
    functions = [Function(ref_of(path, each.name), PYTHON, each) for each in sites]
    if not functions and failure.breakage and failure.breakage.error == SystemExit.__name__:
        # It is a script, and nothing imports it.
        return []
    file = BrokenFile(failure.text, sites[0].line if sites else 1)
    whole = Outcome(ref_of(path, WHOLE_FILE), Verdict.UNPROBEABLE, failure.text, stopped_by=file)
    found = [replace(whole, ref=each.ref, function=each) for each in functions] or [whole]
    return [broken.on_import(each, failure) for each in found] if _is_own(failure) else found


def unfinished(
    confirmer: Confirmer, earlier: EarlierCode, outcome: Outcome, calls: Sequence[str]
) -> Outcome:
    """A search gives a call little time, so each gets the limits of a pin and of a check."""
    agents, ref = confirmer.agents, outcome.current_ref
    for call in calls:
        then = earlier.subject(outcome.ref, ref, [call], {})
        before = run_on(agents.pool, RunRequest(then, agents.seconds, pinning=True), confirmer.task)
        if not any(each.code and not each.error for each in before.answers):
            continue
        subject = Subject(confirmer.tree, path_of(ref), name_of(ref), 0, None, (call,))
        for now in run_on(agents.pool, RunRequest(subject, agents.seconds), confirmer.task).answers:
            if (why := now.refusal or no_answer(now)) and _is_own(why):
                return broken.in_a_call(outcome, call, why)
    return outcome


def _is_own(why: Refusal) -> bool:
    """The other version has just run in the same environment."""
    return why.breakage is not None and not why.breakage.may_come_from_the_world
