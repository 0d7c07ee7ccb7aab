"""Tells the latest edits from older ones, which a pin does not note as long as they hold."""

from __future__ import annotations

import contextlib
from collections.abc import Collection

from ...model.errors import LadderpinError
from ...model.outline import is_file
from ...model.refs import name_of, path_of
from ...model.source import decode, read_for_display, split_lines
from ...syntax.splicing import definitions_that_differ
from ..project import git
from .inventory import Inventory


def ages_of(inventory: Inventory, edits: Collection[str]) -> dict[str, int]:
    """Gives 0 for an edit that is not committed, 1 for one since the pin's last commit, else 2."""
    ages = dict.fromkeys(edits, 0)
    if len(edits) > 1 and inventory.last_commit_of_the_pin:
        older = set(edits)
        for age, commit in enumerate(("HEAD", inventory.last_commit_of_the_pin), 1):
            if files := set(filter(is_file, older)):
                older -= git.edited_since(inventory.project.root, commit, files)
            for path in set(map(path_of, older - files)):
                older -= _edited_since(inventory, commit, path, older)
            ages.update(dict.fromkeys(older, age))
    return ages


def _edited_since(inventory: Inventory, commit: str, path: str, refs: set[str]) -> set[str]:
    """Where a version cannot be read, that is all of them."""
    own = {name_of(ref): ref for ref in refs if path_of(ref) == path}
    root, differing = inventory.project.root, set(own)
    with contextlib.suppress(LadderpinError, SyntaxError, ValueError, LookupError):
        then = split_lines(decode(git.content_at(commit, root / path, root)))
        now = split_lines(inventory.tree.unsaved.get(path) or read_for_display(str(root / path)))
        differing = definitions_that_differ(then, now, own)
    return {own[name] for name in differing}
