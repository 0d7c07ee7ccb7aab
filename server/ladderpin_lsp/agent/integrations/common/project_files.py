"""Finds the file that makes a project's application, or its tables, without importing any."""

from __future__ import annotations

import os
import posixpath
import re

from ....model import reads
from ...objects.names import Names
from ...world.world import World

_MOST_FILES = 3


def mentioning(
    world: World, pattern: str, endings: tuple[str, ...] = (".py",)
) -> list[tuple[str, str]]:
    """The path from the root and the text of each, the shallowest first. Tests are left out.

    Answers then depend on what the pattern matches, and on no other part of those files.
    """
    guard, root = world.guard, world.stage.root
    guard.note(reads.search_key(endings, pattern))
    with guard.unnoted():
        with guard.using_real_files():
            paths = list(reads.searched_files(world.tree, endings))
        texts = ((path, reads.text_to_search(os.path.join(root, path))) for path in paths)
        found = [(path, text) for path, text in texts if re.search(pattern, text)]
    for path, _ in found:
        # The server keeps an eye on the files that are named.
        guard.note(reads.matches_key(path, pattern))
    return sorted(found, key=lambda pair: (pair[0].count("/"), pair[0]))


def first_match(world: World, path: str, pattern: str) -> re.Match[str] | None:
    """Searches one file. Answers then depend on what the pattern matches there."""
    world.guard.note(reads.matches_key(path, pattern))
    with world.guard.unnoted():
        return re.search(pattern, reads.text_to_search(os.path.join(world.stage.root, path)))


def nearest(world: World, pattern: str, names: Names) -> list[str]:
    """Gives the few files with a match that are nearest to the module."""
    here = os.path.relpath(names.module.__file__ or "", names.root).replace(os.sep, "/")
    return nearest_first([path for path, _ in mentioning(world, pattern)], here)[:_MOST_FILES]


def nearest_first(paths: list[str], to: str) -> list[str]:
    return sorted(paths, key=lambda each: -len(posixpath.commonpath([each, to])))
