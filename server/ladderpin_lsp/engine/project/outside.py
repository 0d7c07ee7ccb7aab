"""Source files that are new, and that lie outside the paths of the pin."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from ...model.errors import LadderpinError
from ...model.paths import is_support_file
from ...model.pin import Pin
from . import git
from .config import Config
from .locate import Project, pinned_paths, real
from .pin_in_git import last_commit_of


def could_be_added(path: str, project: Project, config: Config) -> bool:
    is_hidden = any(part.startswith(".") for part in path.split("/"))
    is_left_out = is_hidden or is_support_file(path) or config.excludes_file(path)
    return path.endswith(".py") and not (is_left_out or project.covers(path))


def new_files_outside(project: Project, pin: Pin, config: Config) -> list[str]:
    """Since the pin's last commit. Whatever was there before was left out on purpose."""
    paths = (*project.paths, *pinned_paths(pin, real(project.pin_path.parent)))
    project = replace(project, paths=paths)
    with contextlib.suppress(LadderpinError):
        added = git.added_since(project.root, last_commit_of(project.pin_path) or "HEAD")
        return sorted(each for each in added if could_be_added(each, project, config))
    return []
