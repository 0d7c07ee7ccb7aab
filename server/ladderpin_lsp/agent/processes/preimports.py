"""Finds out which libraries a module imports, so that a later save need not import them again."""

from __future__ import annotations

import builtins
import os
import sys
from time import perf_counter  # Bound before the world holds the clock still.
from types import ModuleType
from typing import Any

from ...model.paths import is_installed, is_project_file
from ..sandbox.guard import Guard
from .patches import LibraryPatches

_SLOW_SECONDS = 0.01


def import_all(statements: tuple[str, ...]) -> None:
    for statement in statements:
        module, *names = statement.split()
        __import__(module, fromlist=names)


class Recorder:
    """Lists the project's imports of installed code, each as a module and the names taken from it.

    The list is empty if importing them ahead of the project could give another result.
    """

    def __init__(self, root: str, guard: Guard, is_plain: bool) -> None:
        """Only a plain import can show that the project patches a library before another."""
        self._is_plain = is_plain
        self._patches: LibraryPatches | None = None
        self._root = root
        self._guard = guard
        self._plain = builtins.__import__
        self._environment = dict(os.environ)
        self._path: list[str] | None = None
        self._found: dict[str, None] = {}
        self._entangled = False
        self._seconds = 0.0

    @property
    def statements(self) -> tuple[str, ...]:
        return () if self._entangled else tuple(self._found)

    @property
    def slow(self) -> bool:
        return self._seconds > _SLOW_SECONDS

    def __enter__(self) -> Recorder:
        builtins.__import__ = self._import
        return self

    def __exit__(self, *_: object) -> None:
        if builtins.__import__ == self._import:
            builtins.__import__ = self._plain

    def _traces(self) -> tuple[int, float]:
        """A library that moves these gives the project's import another start if it comes first."""
        world = self._guard.world
        return self._guard.files_read(), world.clock.elapsed if world else 0

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if level or not is_project_file((globals or {}).get("__file__"), self._root):
            return self._plain(name, globals, locals, fromlist, level)
        # The first import of the project's comes after we have set up the path.
        self._path = self._path or list(sys.path)
        prepared = dict(os.environ) != self._environment or sys.path != self._path
        if self._is_plain and self._patches is None:
            self._patches = LibraryPatches(self._root)
        patches = None if self._entangled else self._patches
        may_load = _may_load_a_module(name, fromlist)
        prepared |= bool(patches and may_load and patches.found())
        traces, started = self._traces(), perf_counter()
        module = self._plain(name, globals, locals, fromlist, level)
        origin = getattr(getattr(sys.modules.get(name), "__spec__", None), "origin", None)
        if origin and not is_project_file(origin, self._root):
            installed = origin.startswith((sys.prefix, sys.base_prefix)) or is_installed(origin)
            self._entangled |= prepared or traces != self._traces()
            self._entangled |= os.path.isabs(origin) and not installed
            self._found[" ".join([name, *(fromlist or ())])] = None
            self._seconds += perf_counter() - started
            # What a library sets for itself, it would also set if it came first.
            self._environment, self._path = dict(os.environ), list(sys.path)
            if patches:
                patches.watch_the_classes_in(sys.modules[name])
                if may_load:
                    patches.start_again()
        return module


def _may_load_a_module(name: str, fromlist: Any) -> bool:
    module = sys.modules.get(name)
    return type(module) is not ModuleType or not vars(module).keys() >= set(fromlist or ())
