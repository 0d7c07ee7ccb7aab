"""Imports the packages above a module, in a process that serves many of their modules.

Python runs those first in any case, so a fork that goes on to a module ends up just where a plain
import would. In an application they are often most of the work.
"""

from __future__ import annotations

import importlib
import os
import posixpath
import sys

from ...model.protocol.common import Tree
from . import by_path

AHEAD: set[str] = set()
"""The modules that came in with the packages."""
_innermost = ""
"""The last package that had to be imported by name, since no package above it brought it in."""


def has_one_with_code(root: str, path: str) -> bool:
    return _levels_up_to_code(root, path) is not None


def import_above(tree: Tree, path: str) -> None:
    global _innermost
    before = set(sys.modules)
    for name in _names_above(tree, path):
        if name not in sys.modules:
            importlib.import_module(name)
            _innermost = name
    AHEAD.update(sys.modules.keys() - before)


def are_imported_for(tree: Tree, path: str) -> bool:
    """Whether this process has imported the packages above this module, and no others."""
    above = _names_above(tree, path)
    return all(name in sys.modules for name in above) and _innermost in ("", *above)


def _names_above(tree: Tree, path: str) -> list[str]:
    """Lists them from the outside in, as far as the last whose `__init__.py` is not empty."""
    levels = _levels_up_to_code(tree.root, path)
    if levels is None or not (name := by_path.name_of(tree.root, path, tree.unsaved)):
        return []
    parts = name.split(".")
    depth = len(parts) - levels - (posixpath.basename(path) != "__init__.py")
    return [".".join(parts[: end + 1]) for end in range(depth)]


def _levels_up_to_code(root: str, path: str) -> int | None:
    """Counts the empty packages between a module and the closest one that has code."""
    folder, levels = posixpath.dirname(path), 0
    while folder and os.path.isfile(file := os.path.join(root, folder, "__init__.py")):
        if os.path.getsize(file):
            return levels
        folder, levels = posixpath.dirname(folder), levels + 1
    return None
