"""Which files are the project's own, and which belong to what is installed."""

from __future__ import annotations

import os

_INSTALLED = "-packages"


def holds_packages(folder: str) -> bool:
    """Whether this is a folder such as `site-packages`."""
    return folder.endswith(_INSTALLED)


def is_installed(path: str) -> bool:
    return _INSTALLED + os.sep in path + os.sep


def is_project_file(path: object, root: str) -> bool:
    """A project may hold its own environment, whose files are not the project's."""
    if not isinstance(path, str):
        return False
    folder = root.rstrip(os.sep) + os.sep
    return (path + os.sep).startswith(folder) and not is_installed(path[len(folder) :])
