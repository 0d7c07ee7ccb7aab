"""Keeps the move from format 1 from swallowing a change.

Format 2 sees more of an answer, so a function that holds in format 1 may have changed all the
same. Its new rungs are put to the version that was pinned, which git has.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...model.answers import judging
from ...model.errors import LadderpinError
from ...model.outcomes import Outcome, Verdict
from ...model.pin import GIVEN, Entry, Fitted
from ...model.protocol.common import Tree
from ...model.protocol.run import Run, RunRequest, Subject
from ...model.refs import name_of, path_of
from ...model.refusals import NO_ANSWER, Refusal
from ..project import git
from ..project.locate import Project, real
from ..project.revision import Revision
from ..running.runner import Runner
from .determinism import replay_fitted

_NOT_THIS_CODE = "earlier"
"""The fingerprint of a ladder whose answers come from the version that was pinned."""
_MISSED = "it has changed in a way that format 1 missed, which `check` now shows"
_NOT_COMPARED = (
    "it was edited, and git lacks the version that was pinned, so what only format 2 sees "
    "was not compared"
)


class Migrated(NamedTuple):
    entries: dict[str, Entry]
    """Those that need other answers, so that a check goes on to show the change."""
    warnings: dict[str, str]


class _Move(NamedTuple):
    old_ref: str
    old: Fitted
    entry: Entry
    new: Fitted


def migrated(
    runner: Runner, carried: Sequence[Outcome], results: Mapping[str, Entry | Refusal], runs: int
) -> Migrated:
    """`results` are the entries that `admit` made of those `carried`."""
    moves = list(_moves(carried, results))
    revision = _pinned_version(runner.inventory.project) if moves else None
    entries: dict[str, Entry | None] = {}
    if revision is not None:
        with contextlib.closing(revision):
            entries = _as_pinned(runner, revision, moves, runs)
    changed = {ref: entry for ref, entry in entries.items() if entry}
    unknown = [
        move.entry.ref
        for move in moves
        if move.entry.ref not in entries
        if not move.old.is_of(runner.inventory.facts_of(move.entry.ref))
    ]
    return Migrated(
        changed, dict.fromkeys(changed, _MISSED) | dict.fromkeys(unknown, _NOT_COMPARED)
    )


def _as_pinned(
    runner: Runner, revision: Revision, moves: Sequence[_Move], runs: int
) -> dict[str, Entry | None]:
    """For each that the revision could answer for, its entry with those answers if they differ."""
    now = runner.tree_for_importing
    then = Tree(str(revision.root), stands_for=now.root, world=now.world)
    as_pinned = _run(runner, [_subject(then, each.old_ref, each.old) for each in moves])
    # A version that does not give the pinned answers is not the one that was pinned.
    moves = [each for each, run in zip(moves, as_pinned) if run.vector == each.old.answers]
    moves = _with_earlier_fields(runner, then, moves)
    old_runs = _run(runner, [_subject(then, each.old_ref, each.new) for each in moves])
    new_runs = _run(runner, [_subject(now, each.entry.ref, each.new) for each in moves])
    ladders: dict[str, tuple[Subject, Fitted]] = {}
    entries: dict[str, Entry | None] = {}
    for move, old_run, new_run in zip(moves, old_runs, new_runs):
        if not (new_run.answers and all(new_run.vector)):
            continue
        ref = move.entry.ref
        entries[ref] = None
        if earlier := _differing(move, old_run, new_run, runner.inventory.config.tolerance):
            rungs = replace(move.new, calls=tuple(earlier), answers=tuple(earlier.values()))
            ladders[ref] = _subject(then, move.old_ref, rungs), rungs
            answers = tuple(map(earlier.get, move.new.calls, new_run.vector))
            fitted = replace(move.new, answers=answers, code=_NOT_THIS_CODE)
            entries[ref] = replace(move.entry, fitted=fitted)
    unsteady = replay_fitted(runner, ladders, runs)
    return {ref: entry for ref, entry in entries.items() if ref not in unsteady}


def _with_earlier_fields(runner: Runner, then: Tree, moves: Sequence[_Move]) -> list[_Move]:
    """The pinned version says which members to read, so that one added since is no change."""
    open_ladders = [
        replace(each.new, fields={k: v for k, v in each.new.fields.items() if not k.isidentifier()})
        for each in moves
    ]
    runs = _run(runner, [_subject(then, m.old_ref, each) for m, each in zip(moves, open_ladders)])
    return [
        move._replace(new=replace(ladder, fields={**run.fields, **ladder.fields}))
        for move, ladder, run in zip(moves, open_ladders, runs)
    ]


def _moves(carried: Sequence[Outcome], results: Mapping[str, Entry | Refusal]) -> Iterator[_Move]:
    for outcome in carried:
        old = outcome.entry.fitted if outcome.entry and outcome.verdict is Verdict.HELD else None
        entry = results.get(outcome.current_ref)
        if old and old.format == 1 and isinstance(entry, Entry):
            if entry.fitted and entry.fitted.format != 1:
                yield _Move(outcome.ref, old, entry, entry.fitted)


def _pinned_version(project: Project) -> Revision | None:
    """That of the pin's last commit. None if git has none, or nothing was edited since."""
    with contextlib.suppress(LadderpinError):
        commit = git.last_commit_of(real(project.pin_path))
        if commit and git.differs_from(project.root, commit):
            return Revision(project, commit)
    return None


def _subject(tree: Tree, ref: str, ladder: Fitted) -> Subject:
    tree, fields = tree.for_format(ladder.format), ladder.question
    return Subject(tree, path_of(ref), name_of(ref), 0, None, ladder.calls, fields, ladder.format)


def _run(runner: Runner, subjects: list[Subject]) -> list[Run]:
    agents = runner.inventory.agents
    requests = [RunRequest(each, agents.seconds, pinning=True) for each in subjects]
    return agents.run_imported(requests, runner.inventory.task, "Running the pinned version")


def _differing(move: _Move, old_run: Run, new_run: Run, tolerance: float) -> dict[str, str]:
    """The earlier answer of each call that has another now. One just given is meant as it is."""
    return {
        call: earlier.code
        for call, now, earlier in zip(move.new.calls, new_run.answers, old_run.answers)
        if earlier.code and earlier.error not in NO_ANSWER
        if call in move.old.calls or move.new.origin_of(call) != GIVEN
        if not judging.agree(earlier.code, now, tolerance)
    }
