"""Finds the changes that would remain if their cause were undone.

An edit to a template, a data file or a bare statement is never named as a cause. So before one
reason covers a group, its members are run on today's code with only the cause as git has it.
"""

from __future__ import annotations

import contextlib
import difflib
from collections.abc import Sequence

from ...model.errors import LadderpinError
from ...model.outcomes import Outcome
from ...model.refs import WHOLE_FILE, name_of, path_of
from ...model.source import decode, read_for_display, split_lines
from ...syntax.splicing import definition_in, with_definition_from
from ...verdicts import phrases
from ...verdicts.compare import rungs_of
from ...verdicts.under_tests import PASSES
from ..project import git
from ..project.locate import real
from ..running.inventory import Inventory
from ..running.runner import Runner

_DOES_NOT_FIT = ("NameError", "AttributeError", "TypeError")
"""Old code raises these among new code, as when an import or a helper that it needs is gone."""


def moved_by_other_edits(runner: Runner, cause: str, group: Sequence[Outcome]) -> dict[str, str]:
    """Gives words for the difference that remains in each. Empty where that cannot be tried."""
    inventory = runner.inventory
    followers = [e for e in group if e.current_ref != cause and e.entry and not e.replayed]
    if not followers or not (texts := _without_the_edit(inventory, cause)):
        return {}
    undone = Inventory(
        inventory.project,
        inventory.pin,
        inventory.agents,
        inventory.task,
        unsaved=texts,
        bundle=inventory.bundle,
    )
    pairs = [(each.entry, each.function) for each in followers if each.entry and each.function]
    found = {}
    for before, outcome in zip(followers, Runner(undone).judged_in_full(pairs)):
        differed = {(rung.test, rung.call) for rung in rungs_of(before) if rung.differs}
        remaining = [
            rung
            for rung in rungs_of(outcome)
            if rung.differs and (rung.test, rung.call) in differed and rung.pinned != PASSES
        ]
        if remaining and not any(rung.current.error in _DOES_NOT_FIT for rung in remaining):
            found[before.ref] = phrases.moved(phrases.first_difference(remaining))
    return found


def edit_as_a_diff(inventory: Inventory, cause: str) -> list[str]:
    """Gives the lines of a diff of one definition or file, since the pin's last commit."""
    path, old = path_of(cause) or cause, list[str]()
    file = inventory.project.root / path
    if inventory.is_private(path) or path in inventory.tree.committed:
        return []
    with contextlib.suppress(LadderpinError, SyntaxError, ValueError, LookupError):
        commit = git.last_commit_of(real(inventory.project.pin_path)) or "HEAD"
        if path not in git.added_since(inventory.project.root, commit):
            content = git.content_at(commit, file, inventory.project.root)
            old = split_lines(decode(content))
        now = split_lines(read_for_display(str(file)))
        if name_of(cause) not in (cause, WHOLE_FILE):
            old, now = (definition_in(lines, name_of(cause)) for lines in (old, now))
        lines = list(difflib.unified_diff(old, now, lineterm="", n=3))[3:]
        return ["…" if line[0] == "@" else line.expandtabs(4).rstrip() for line in lines]
    return []


def _without_the_edit(inventory: Inventory, cause: str) -> dict[str, str]:
    """Today's files, with the cause and all that it uses as they were at the pin's last commit."""
    root, texts = inventory.project.root, {}
    refs = {cause, *inventory.facts_of(cause).uses}
    with contextlib.suppress(LadderpinError, SyntaxError, ValueError, LookupError):
        if commit := git.last_commit_of(real(inventory.project.pin_path)):
            for path in sorted(set(map(path_of, refs)) & inventory.pin.modules.keys()):
                old = split_lines(decode(git.content_at(commit, root / path)))
                lines = now = split_lines(read_for_display(str(root / path)))
                for ref in sorted(ref for ref in refs if path_of(ref) == path and old != now):
                    lines = with_definition_from(old, lines, name_of(ref))
                if lines != now:
                    texts[path] = "\n".join(lines)
        return texts
    return {}
