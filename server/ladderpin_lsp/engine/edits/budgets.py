"""Shares out the budget of each edit among the functions that use it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Sequence

from ...model.outline import last_word
from ...model.refs import path_of
from ...model.source import read_for_display, split_lines
from ...verdicts.refactored import is_private
from .versions import Pair, Versions

_MOST_USERS = 4
"""Of one edit. The others are left to their own rungs, and to the tests."""


def among_its_users(
    versions: Versions, edits: Collection[str], pairs: Sequence[Pair], budget: float
) -> dict[str, float]:
    """Gives a budget for each function that is to be searched: those closest to an edit."""
    budgets: dict[str, float] = {}
    for edit in sorted(edits):
        users = [pair for pair in pairs if edit in pair.edits and pair.ref != edit]
        if len(users) > _MOST_USERS:
            words = _edited_words(versions, edit)
            users.sort(key=lambda pair: _distance(versions, pair, words))
        chosen = users[:_MOST_USERS]
        for pair in chosen:
            budgets[pair.ref] = max(budgets.get(pair.ref, 0), budget / len(chosen))
    return budgets


def _distance(versions: Versions, pair: Pair, words: set[str]) -> tuple[object, ...]:
    """One that names what was edited comes first, and then one that uses little else."""
    site = pair.new.site
    lines = _lines(f"{versions.confirmer.tree.root}/{path_of(pair.ref)}")
    named = words & _words_in(lines[site.line - 1 : site.last_line])
    return -len(named), is_private(pair.ref), len(pair.new.parts), pair.ref


def _edited_words(versions: Versions, edit: str) -> set[str]:
    """Its own name, and the names that the edited lines of its file assign to."""
    path = path_of(edit) or edit
    roots = versions.earlier.tree.root, versions.confirmer.tree.root
    old, new = (_lines(f"{root}/{path}") for root in roots)
    differences = difflib.unified_diff(old, new, n=0)
    assigned = (re.match(r"[-+]\s*(\w+)\s*[:=]", line) for line in differences)
    name = last_word(edit) if path_of(edit) else path.rpartition("/")[2].partition(".")[0]
    return {name, *(match[1] for match in assigned if match)}


def _lines(file: str) -> list[str]:
    return split_lines(read_for_display(file))


def _words_in(lines: Sequence[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(lines)))
