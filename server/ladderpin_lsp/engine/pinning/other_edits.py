"""Tells one edit's changes from another's, by running today's code with only that edit undone.

An edit to a template, a data file or a bare statement is never suspected by what ran. So before one
reason covers a group, its members are run with the cause as git has it.
"""

from __future__ import annotations

import contextlib
import difflib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Callable

from ...model.errors import LadderpinError
from ...model.outcomes import Outcome, Report, Rung, Verdict
from ...model.refs import WHOLE_FILE, name_of, path_of
from ...model.source import decode, read_for_display, split_lines
from ...syntax.splicing import definition_in, start_of, with_definition_from
from ...verdicts import phrases
from ...verdicts.compare import rungs_of
from ...verdicts.under_tests import PASSES
from ..inventory.inventory import Inventory
from ..project import git
from ..replay.runner import Runner

_DOES_NOT_FIT = ("NameError", "AttributeError", "TypeError")
"""Old code raises these among new code, as when an import or a helper that it needs is gone."""
MOST_TRIED_ALONE = 6
_UNREADABLE = (LadderpinError, OSError, SyntaxError, ValueError, LookupError)


def moved_by_other_edits(runner: Runner, cause: str, group: Sequence[Outcome]) -> dict[str, str]:
    """Gives words for the difference that remains in each. Empty where that cannot be tried."""
    followers = [e for e in group if e.current_ref != cause and e.entry and not e.replayed]
    found = {}
    for before, outcome in zip(followers, _with_an_edit_undone(runner, cause, followers)):
        remaining = _still_differing(before, outcome)
        if remaining and not any(rung.current.error in _DOES_NOT_FIT for rung in remaining):
            found[before.ref] = phrases.moved(phrases.first_difference(remaining))
    return found


def with_each_edit_alone(runner: Runner, report: Report) -> Report:
    """Gives a cause to each change that ran several edits, if undoing just one of them ends it."""
    unsure = [e for e in report.acceptable if len(e.suspects) > 1 and not e.cause]
    times = Counter(suspect for outcome in unsure for suspect in outcome.suspects)
    ended_by = defaultdict(list)
    for suspect in sorted(times, key=lambda name: (-times[name], name))[:MOST_TRIED_ALONE]:
        group = [outcome for outcome in unsure if suspect in outcome.suspects]
        for outcome in _with_an_edit_undone(runner, suspect, group):
            if outcome.verdict is Verdict.HELD:
                ended_by[outcome.ref].append(suspect)

    def explained(outcome: Outcome) -> Outcome:
        if len(causes := ended_by.get(outcome.ref, [])) != 1:
            return outcome
        words = f"it holds without the edit to `{name_of(causes[0])}`"
        return replace(outcome, cause=causes[0], detail=phrases.joined(outcome.detail, words))

    return replace(report, outcomes=tuple(map(explained, report.outcomes))) if ended_by else report


def texts_without(
    edits: Collection[str], root: Path, earlier_text: Callable[[str], str]
) -> dict[str, str]:
    """Gives today's files with these definitions as they were. Empty if that cannot be done."""
    texts = {}
    with contextlib.suppress(*_UNREADABLE):
        for path in sorted(set(filter(None, map(path_of, edits)))):
            old = split_lines(earlier_text(path))
            lines = now = split_lines(read_for_display(str(root / path)))
            for ref in sorted(ref for ref in edits if path_of(ref) == path and old != now):
                lines = with_definition_from(old, lines, name_of(ref))
            if lines != now:
                texts[path] = "\n".join(lines)
        return texts
    return {}


def first_edited_line(inventory: Inventory, cause: str) -> int:
    """Gives it within one definition or file, since the pin's last commit."""
    path, start = path_of(cause) or cause, 0
    with contextlib.suppress(*_UNREADABLE):
        text = inventory.tree.unsaved.get(path) or read_for_display(
            str(inventory.project.root / path)
        )
        now = split_lines(text)
        if name_of(cause) not in (cause, WHOLE_FILE):
            start = start_of(now, name_of(cause))
        steps = difflib.SequenceMatcher(None, split_lines(_as_pinned(inventory, path)), now)
        edited = (
            at for step, _, _, at, end in steps.get_opcodes() if step != "equal" and end >= start
        )
        return min(max(next(edited, start), start) + 1, len(now))
    return start + 1


def edit_as_a_diff(inventory: Inventory, cause: str) -> list[str]:
    """Gives the lines of a diff of one definition or file, since the pin's last commit."""
    path = path_of(cause) or cause
    if inventory.is_private(path) or path in inventory.tree.committed:
        return []
    with contextlib.suppress(*_UNREADABLE):
        old = split_lines(_as_pinned(inventory, path))
        now = split_lines(read_for_display(str(inventory.project.root / path)))
        if name_of(cause) not in (cause, WHOLE_FILE):
            old, now = (definition_in(lines, name_of(cause)) for lines in (old, now))
        lines = list(difflib.unified_diff(old, now, lineterm="", n=3))[3:]
        return ["…" if line[0] == "@" else line.expandtabs(4).rstrip() for line in lines]
    return []


def as_last_committed(inventory: Inventory, refs: Collection[str]) -> dict[str, str]:
    """Gives the files that differ once these definitions are as at the pin's last commit."""
    pinned = [ref for ref in refs if path_of(ref) in inventory.pin.modules]
    return texts_without(pinned, inventory.project.root, lambda e: _as_pinned(inventory, e))


def _as_pinned(inventory: Inventory, path: str) -> str:
    """Gives the text of a file at the pin's last commit. Empty if it is new since then."""
    root = inventory.project.root
    commit = inventory.last_commit_of_the_pin or "HEAD"
    is_new = path in git.added_since(root, commit)
    return "" if is_new else decode(git.content_at(commit, root / path, root))


def _with_an_edit_undone(runner: Runner, edit: str, group: Sequence[Outcome]) -> list[Outcome]:
    """Judges these again without that edit, and those to what it uses. Empty if it cannot."""
    inventory = runner.inventory
    refs = {edit, *inventory.facts_of(edit).uses} if group else ()
    if not (texts := as_last_committed(inventory, refs)):
        return []
    paths = {path for outcome in group for path in (outcome.path, path_of(outcome.ref))}
    undone = Inventory(
        replace(inventory.project, paths=tuple(sorted(paths))),
        inventory.pin,
        inventory.agents.for_a_trial(),
        inventory.task,
        unsaved=texts,
        bundle=inventory.bundle,
    )
    pairs = [(each.entry, each.function) for each in group if each.entry and each.function]
    return Runner(undone).judged_in_full(pairs)


def _still_differing(before: Outcome, now: Outcome) -> list[Rung]:
    differed = {(rung.test, rung.call) for rung in rungs_of(before) if rung.differs}
    return [
        rung
        for rung in rungs_of(now)
        if rung.differs and (rung.test, rung.call) in differed and rung.pinned != PASSES
    ]
