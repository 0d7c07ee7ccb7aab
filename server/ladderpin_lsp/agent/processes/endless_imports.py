"""Remembers a file whose import did not end, so that its other importers need not wait too."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ...model.breakage import Breakage
from ...model.protocol.common import Tree
from ...model.protocol.run import Ready
from .reads import is_as_it_was

_known: dict[str, tuple[Breakage, Tree, Mapping[str, str]]] = {}
"""By the file. It is kept in the agent, and each child starts with a copy."""


def note(tree: Tree, loaded: Ready) -> None:
    breakage = loaded.failure.breakage if loaded.failure else None
    if breakage and not breakage.error and breakage.path and not breakage.may_come_from_the_world:
        file = os.path.normpath(os.path.join(tree.root, breakage.path))
        if file not in still_endless(tree):
            _known[file] = breakage, tree, loaded.read


def still_endless(now: Tree) -> dict[str, Breakage]:
    return {
        file: breakage
        for file, (breakage, then, read) in _known.items()
        if then.surroundings == now.surroundings and is_as_it_was(read, then, now)
    }
