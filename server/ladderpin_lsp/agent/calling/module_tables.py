"""The public tables of a module, which a call may add to. They are put back after each."""

from __future__ import annotations

import collections
import operator
from types import ModuleType
from typing import Any, Callable, NamedTuple

from ..objects.inspecting import type_of

_MOST_COMPARED = 200
"""A larger table is only measured, since that is done after every call."""

PLAIN_TABLES = (list, dict, set)
ALL_TABLES = (
    *PLAIN_TABLES,
    collections.defaultdict,
    collections.OrderedDict,
    collections.Counter,
    collections.deque,
)


class Growth(NamedTuple):
    name: str
    verb: str
    items: Any


class Tables:
    def __init__(self, module: ModuleType, kinds: tuple[type, ...]) -> None:
        self._sees_replacements = kinds is ALL_TABLES
        self._tables: dict[str, Any] = {
            name: (table, table.copy())
            for name, table in vars(module).items()
            if type_of(table) in kinds and name[0] != "_"
        }

    def restore(self, is_watched: Callable[[str], bool] = lambda name: False) -> list[Growth]:
        """Says what those that are watched had gained or lost."""
        found = []
        for name, (table, saved) in self._tables.items():
            same_length = len(table) == len(saved)
            if same_length and not (self._sees_replacements and _has_other_items(table, saved)):
                continue
            if same_length and is_watched(name):
                found.append(Growth(name, "became", table.copy()))
            elif is_watched(name):
                grew = len(table) > len(saved)
                extra = _extra(table, saved) if grew else _extra(saved, table)
                found.append(Growth(name, "gained" if grew else "lost", extra))
            table.clear()
            if isinstance(table, (dict, set)):
                table.update(saved)
            else:
                table.extend(saved)
        return sorted(found, key=lambda each: each.name)


def _has_other_items(table: Any, saved: Any) -> bool:
    if len(saved) > _MOST_COMPARED:
        return False
    if isinstance(table, set):
        return bool(table != saved)
    if isinstance(table, dict) and not all(map(operator.is_, table.values(), saved.values())):
        return True
    return not all(map(operator.is_, table, saved))


def _extra(more: Any, fewer: Any) -> Any:
    try:
        extra = [item for item in more if item not in fewer]
    except Exception:
        # `==` may give an array or an expression, which has no truth.
        known = set(map(id, fewer))
        extra = [item for item in more if id(item) not in known]
    if isinstance(more, dict):
        added = set(map(id, extra))
        return {key: value for key, value in more.items() if id(key) in added}
    return set(extra) if isinstance(more, set) else extra
