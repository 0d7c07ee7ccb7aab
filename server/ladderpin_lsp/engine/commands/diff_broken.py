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
from ...model.refs import PYTHON, name_of, path_of, ref_of
from ...model.refusals import Refusal
from ...model.source import read_for_display
from ...pool.pool import in_parallel
from ...verdicts import broken, phrases
from ..findings.confirm import Confirmer
from ..project.config import Config
from ..running.agents import run_on
from ..running.definitions import file_that_defines
from ..running.earlier import EarlierCode

_WHOLE_FILE = "*"


def unparsed(path: str, found: ChangedFunctions) -> list[Outcome]:
    file = BrokenFile(found.error, found.error_line, path)
    outcomes = [
        Outcome(ref_of(path, name), Verdict.UNPROBEABLE, phrases.unparsed(file), stopped_by=file)
        for name in [each.name for each in found.kept] or [_WHOLE_FILE]
    ]
    return (
        [broken.in_a_file(each, file) for each in outcomes]
        if found.is_invalid and found.parsed_before
        else outcomes
    )


def no_longer_imported(
    confirmer: Confirmer, earlier: EarlierCode, files: Mapping[str, ChangedFunctions]
) -> list[Outcome]:
    """An outcome for each function of the files that only the revision can import."""
    following, root = earlier.following, confirmer.project.root
    moves = ((path_of(ref), path_of(following.home_of(ref))) for ref in following.old)
    origins = {new: old for old, new in moves if not (earlier.revision.root / new).exists()}
    files = {p: replace(e, kept=_sites(e)) if p in origins else e for p, e in files.items()}
    left = {
        p: e
        for p, e in files.items()
        if (root / p).exists() and not _is_left_out(confirmer.config, p, e)
    }
    # A file that is deleted, or not compared itself, is tried through those that use it.
    elsewhere = set(earlier.changed_files).difference(files)
    deleted = {
        Path(e).stem for e in earlier.changed_files if e.endswith(".py") and not (root / e).exists()
    }

    def is_due(path: str, found: ChangedFunctions) -> bool:
        if found.is_imported_otherwise or path in origins:
            return True
        if found.kept and (found.new or elsewhere.intersection(found.imported_files)):
            return True
        words = re.findall(r"\w+", read_for_display(str(root / path))) if deleted else ()
        return not deleted.isdisjoint(words) and (earlier.revision.root / path).exists()

    def outcomes_in(path: str) -> list[Outcome]:
        failure = _new_failure(confirmer, earlier, path, origins.get(path, path))
        return _stopped(path, files[path].kept, failure) if failure else []

    due, found = [path for path, each in left.items() if is_due(path, each)], list[Outcome]()
    while due:
        by_file = in_parallel(outcomes_in, due, confirmer.task, "Importing modules")
        found += [each for outcomes in by_file for each in outcomes]
        left = {path: each for path, each in left.items() if path not in due}
        lost = {each.path for each in found}
        due = [path for path, each in left.items() if lost.intersection(each.imported_files)]
    with_a_function = {each.detail for each in found if each.function}
    return [each for each in found if each.function or each.detail not in with_a_function]


def _sites(found: ChangedFunctions) -> tuple[Site, ...]:
    return tuple(each.site for each in found.new.values())


def _is_left_out(config: Config, path: str, found: ChangedFunctions) -> bool:
    refs = [ref_of(path, each.name) for each in found.kept] or [ref_of(path, _WHOLE_FILE)]
    return bool(found.error) or all(map(config.leaves_out, refs))


def _new_failure(confirmer: Confirmer, earlier: EarlierCode, path: str, was: str) -> Refusal | None:
    now = confirmer.agents.try_import(confirmer.tree, path, confirmer.task)
    if not (now.failure or now.no_application):
        return None
    before = confirmer.agents.try_import(earlier.tree, was, confirmer.task)
    if before.failure or (before.no_application and not now.failure):
        return None
    return now.failure or now.no_application


def _stopped(path: str, sites: Sequence[Site], failure: Refusal) -> list[Outcome]:
    functions = [Function(ref_of(path, each.name), PYTHON, each) for each in sites]
    if not functions and failure.breakage and failure.breakage.error == SystemExit.__name__:
        # It is a script, and nothing imports it.
        return []
    file = BrokenFile(failure.text, sites[0].line if sites else 1)
    whole = Outcome(ref_of(path, _WHOLE_FILE), Verdict.UNPROBEABLE, failure.text, stopped_by=file)
    found = [replace(whole, ref=each.ref, function=each) for each in functions] or [whole]
    return [broken.on_import(each, failure) for each in found] if _is_own(failure) else found


def moved_into_an_unparsed_file(
    root: Path, outcome: Outcome, files: Mapping[str, ChangedFunctions]
) -> Outcome:
    if outcome.verdict is not Verdict.MISSING:
        return outcome
    invalid = [BrokenFile(e.error, e.error_line, p) for p, e in files.items() if e.is_invalid]
    if (file := file_that_defines(root, outcome.ref, invalid)) is None:
        return outcome
    return broken.in_a_file(
        replace(
            outcome, verdict=Verdict.UNPROBEABLE, detail=phrases.unparsed(file), stopped_by=file
        ),
        file,
    )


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
