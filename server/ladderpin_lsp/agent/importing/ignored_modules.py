"""Keeps what is in a module that git ignores, such as `local_settings.py`, out of every answer.

One that the project can do without is absent, as it is in a clone. Any other is imported with
stand-ins for its values.
"""

from __future__ import annotations

import errno
import os
import sys
from importlib.machinery import FileFinder, ModuleSpec
from types import FrameType
from typing import Any

from ...model.paths import from_the_root, is_ignored, is_library_file
from ...model.protocol.common import Tree
from ..world.callers import has_a_fallback, package_of
from .ignored_values import with_stand_ins

_find_spec = FileFinder.find_spec


class IgnoredModules:
    def __init__(self, tree: Tree) -> None:
        self._root = tree.root
        self._ignored = frozenset(tree.ignored if tree.world else ())
        self._needed: set[str] = set()

    def as_it_may_run(self, file: str, text: str) -> str:
        """One that is loaded by its path is absent, like any other file that git ignores."""
        if file not in self._needed:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), file)
        return with_stand_ins(text)

    def has(self, file: str) -> bool:
        if not self._ignored or not file.endswith(".py") or is_library_file(file):
            return False
        return is_ignored(from_the_root(os.path.realpath(file), self._root), self._ignored)

    def hide_the_optional(self) -> None:
        def find_spec(finder: FileFinder, name: str, target: Any = None) -> ModuleSpec | None:
            spec = _find_spec(finder, name, target)
            is_private = spec is not None and self.has(spec.origin or "")
            if spec is None or not is_private:
                return spec
            if _is_optional(sys._getframe(1)):
                return None
            self._needed.add(os.path.realpath(spec.origin or ""))
            return spec

        if self._ignored:
            FileFinder.find_spec = find_spec  # type: ignore[method-assign,assignment]


def _is_optional(caller: FrameType) -> bool:
    """Whether the code that wants a module only asks if it exists, or can go on without it."""
    frame: FrameType | None = caller
    only_asks = True
    while frame and _is_part_of_importing(frame):
        only_asks = only_asks and frame.f_code.co_name != "_find_and_load"
        frame = frame.f_back
    if frame is None or is_library_file(frame.f_code.co_filename):
        return False
    return only_asks or has_a_fallback(frame)


def _is_part_of_importing(frame: FrameType) -> bool:
    is_a_finder = frame.f_code.co_name == "find_spec"
    return is_a_finder or package_of(frame).startswith(("importlib", "_frozen_importlib"))
