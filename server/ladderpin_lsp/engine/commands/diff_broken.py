"""Finds the code that a revision could run, and that the working tree cannot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...model.answers.codes import no_answer
from ...model.functions import BrokenFile, Function
from ...model.outcomes import Outcome, Verdict
from ...model.protocol.analysis import ChangedFunctions
from ...model.protocol.run import RunRequest, Subject
from ...model.refs import PYTHON, name_of, path_of, ref_of
from ...model.refusals import Refusal
from ...pool.pool import in_parallel
from ...verdicts import broken, phrases
from ..findings.confirm import Confirmer
from ..project.config import Config
from ..running.agents import run_on
from ..running.earlier import EarlierCode

_WHOLE_FILE = "*"


def unparsed(path: str, found: ChangedFunctions) -> list[Outcome]:
    file = BrokenFile(found.error, found.error_line, path)
    outcomes = [
        Outcome(ref_of(path, name), Verdict.UNPROBEABLE, phrases.unparsed(file), stopped_by=file)
        for name in [each.name for each in found.kept] or [_WHOLE_FILE]
    ]
    return (
        [broken.in_a_file(each, file) for each in outcomes] if found.is_newly_invalid else outcomes
    )


def no_longer_imported(
    confirmer: Confirmer, earlier: EarlierCode, files: Mapping[str, ChangedFunctions]
) -> list[Outcome]:
    """An outcome for each function of the files that only the revision can import."""
    elsewhere = set(earlier.changed_files).difference(files)
    left = {path: e for path, e in files.items() if not _is_left_out(confirmer.config, path, e)}
    # A file that is not compared itself is tried through those that import it.
    due = [
        path
        for path, each in left.items()
        if each.is_imported_otherwise
        or (each.kept and (each.new or elsewhere & {*each.imported_files}))
    ]
    found: list[Outcome] = []
    while due:
        found += _stopped(confirmer, earlier, {path: left.pop(path) for path in due})
        lost = {each.path for each in found}
        due = [path for path, each in left.items() if lost.intersection(each.imported_files)]
    with_a_function = {each.detail for each in found if each.function}
    return [each for each in found if each.function or each.detail not in with_a_function]


def _is_left_out(config: Config, path: str, found: ChangedFunctions) -> bool:
    refs = [ref_of(path, each.name) for each in found.kept] or [ref_of(path, _WHOLE_FILE)]
    return bool(found.error) or all(map(config.leaves_out, refs))


def _stopped(
    confirmer: Confirmer, earlier: EarlierCode, files: Mapping[str, ChangedFunctions]
) -> list[Outcome]:
    agents, task = confirmer.agents, confirmer.task

    def outcomes_in(path: str) -> list[Outcome]:
        failure = agents.try_import(confirmer.tree, path, task).failure
        if failure is None or agents.try_import(earlier.tree, path, task).failure:
            return []
        functions = [Function(ref_of(path, e.name), PYTHON, e) for e in files[path].kept]
        file = BrokenFile(failure.text, functions[0].site.line if functions else 1)
        stopped = Outcome(
            ref_of(path, _WHOLE_FILE), Verdict.UNPROBEABLE, file.cause, stopped_by=file
        )
        found = [replace(stopped, ref=each.ref, function=each) for each in functions] or [stopped]
        return [broken.on_import(each, failure) for each in found] if _is_own(failure) else found

    by_file = in_parallel(outcomes_in, sorted(files), task, "Importing modules")
    return [each for outcomes in by_file for each in outcomes]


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
    return why.breakage is not None and not why.breakage.is_beyond_the_project
