"""The files below a folder that may be the project's own."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from ...model.pin import BLOCKS_SUFFIX
from ...pool.interpreter import is_environment

_SKIPPED = frozenset({"node_modules", "__pycache__", "venv", "dist", "build"})


def walk(folder: Path, suffix: str | tuple[str, ...]) -> Iterator[str]:
    """Files below a folder, but for hidden folders, pins, environments, worktrees and builds."""
    for base, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _is_skipped(base, name))
        yield from (os.path.join(base, name) for name in sorted(names) if name.endswith(suffix))


def _is_skipped(base: str, name: str) -> bool:
    path = os.path.join(base, name)
    if name in _SKIPPED:
        return not os.path.isfile(os.path.join(path, "__init__.py"))
    is_ours_or_hidden = name[0] == "." or name.endswith(BLOCKS_SUFFIX)
    return is_ours_or_hidden or is_environment(path) or _is_another_worktree(path)


def _is_another_worktree(path: str) -> bool:
    """As against a submodule, whose `.git` is a file too."""
    try:
        with open(os.path.join(path, ".git"), "rb") as link:
            return link.read().replace(b"\\", b"/").split(b"/")[-2:-1] == [b"worktrees"]
    except OSError:
        return False
