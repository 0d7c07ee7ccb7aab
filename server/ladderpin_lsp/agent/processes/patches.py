"""Sees the project patch a library, as `json.dumps = …` or `mock.patch(…).start()` does."""

from __future__ import annotations

import operator
import sys
from collections.abc import Iterable, Mapping
from types import MappingProxyType, ModuleType
from typing import Any

from ...model.paths import is_project_file

_MISSING = object()


class LibraryPatches:
    """Holds a copy of the names in every library, and in the classes that it is told of."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._modules: dict[str, Any] = {}
        self._tables: dict[int, tuple[Mapping[str, Any], dict[str, Any]]] = {}
        self.start_again()

    def start_again(self) -> None:
        """Takes the libraries as they are now for unpatched."""
        self._modules = dict(sys.modules)
        self._tables = {key: (table, dict(table)) for key, (table, _) in self._tables.items()}
        self._watch(filter(self._is_a_library, self._modules.values()))

    def watch_the_classes_in(self, module: Any) -> None:
        if self._is_a_library(module):
            self._watch(
                each for each in list(vars(module).values()) if issubclass(type(each), type)
            )

    def _watch(self, owners: Iterable[Any]) -> None:
        for owner in owners:
            if id(owner) not in self._tables:
                self._tables[id(owner)] = vars(owner), dict(vars(owner))

    def found(self) -> bool:
        for name, module in list(sys.modules.items()):
            # A stand-in for a library was not imported, and so has no spec.
            is_new = self._modules.get(name, _MISSING) is not module
            if is_new and not (type(module) is ModuleType and module.__spec__):
                return True
        return any(_is_patched(*pair) for pair in self._tables.values())

    def _is_a_library(self, module: Any) -> bool:
        # Merely looking at a lazy module would import it.
        is_plain = type(module) is ModuleType
        return is_plain and not is_project_file(vars(module).get("__file__"), self._root)


def _is_patched(now: Mapping[str, Any], before: dict[str, Any]) -> bool:
    if len(now) == len(before) and all(map(operator.is_, now.values(), before.values())):
        return False
    is_filled_in_late = "__getattr__" in now or type(now) is MappingProxyType
    for name in now.keys() | before.keys():
        old, new = before.get(name, _MISSING), now.get(name, _MISSING)
        # A library counts things as it is used, and fills in its classes and its lazy names late.
        is_counted = type(old) is type(new) is int
        is_late = old is _MISSING and (is_filled_in_late or type(new) is ModuleType)
        if old is not new and not (is_counted or is_late or name.startswith("__")):
            return True
    return False
