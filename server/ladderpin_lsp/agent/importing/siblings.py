"""Imports the other packages of a repository from the tree that is being run.

They need not be installed, and an editable install may point at another worktree or revision.
"""

from __future__ import annotations

import glob
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from ...model.paths import is_library_file, is_project_file
from ...model.protocol.common import Tree
from ...model.source import read_for_display


def find_in(tree: Tree) -> None:
    sys.meta_path[:] = [each for each in sys.meta_path if not isinstance(each, _Finder)]
    if tree.siblings:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder(tree))


class _Finder:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._tree.siblings:
            return None
        usual, root = PathFinder.find_spec(name), self._tree.root
        if usual and usual.origin and self._comes_first(name, usual.origin):
            return None
        folders = [os.path.normpath(os.path.join(root, e)) for e in self._tree.siblings[name]]
        spec = PathFinder.find_spec(name, folders)
        if spec and spec.origin is None:
            # A namespace package has parts in several places.
            parts = (each.submodule_search_locations or () for each in (spec, usual) if each)
            spec.submodule_search_locations = [place for each in parts for place in each]
        return spec

    def _comes_first(self, name: str, file: str) -> bool:
        if is_library_file(file):
            return not _was_installed_from_a_folder(name, file)
        return is_project_file(file, self._tree.root)


def _was_installed_from_a_folder(name: str, file: str) -> bool:
    """Then it is a copy of the sibling, and as old as its last `pip install`."""
    site = os.path.dirname(file.removesuffix(os.sep + "__init__.py"))
    for note in glob.glob(os.path.join(glob.escape(site), "*.dist-info", "direct_url.json")):
        files = read_for_display(os.path.join(os.path.dirname(note), "RECORD")).splitlines()
        if any(each.startswith((f"{name}/", f"{name}.py,")) for each in files):
            return '"dir_info"' in read_for_display(note)
    return False
