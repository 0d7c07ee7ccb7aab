"""The public tables of a module, which a call may add to. They are put back after each."""

from __future__ import annotations

import collections
from collections.abc import Collection
from types import ModuleType
from typing import Any, NamedTuple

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
        self._tables: dict[str, Any] = {
            name: (table, table.copy())
            for name, table in vars(module).items()
            if type(table) in kinds and name[0] != "_"
        }

    def restore(self, watched: Collection[str] | None = ()) -> list[Growth]:
        """Says what the `watched` ones had gained or lost. None watches all."""
        found = []
        for name, (table, saved) in self._tables.items():
            if len(table) == len(saved):
                continue
            if watched is None or name in watched:
                grew = len(table) > len(saved)
                extra = _extra(table, saved) if grew else _extra(saved, table)
                found.append(Growth(name, "gained" if grew else "lost", extra))
            table.clear()
            if isinstance(table, (dict, set)):
                table.update(saved)
            else:
                table.extend(saved)
        return sorted(found, key=lambda each: each.name)


def _extra(more: Any, fewer: Any) -> Any:
    extra = [each for each in more if each not in fewer]
    if isinstance(more, dict):
        return {key: more[key] for key in extra}
    return set(extra) if isinstance(more, set) else extra
