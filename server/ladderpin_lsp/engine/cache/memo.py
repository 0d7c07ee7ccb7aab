"""The one rule for whether a stored result still holds: the same question, and the same files."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .reliance import Dependencies, FilesNow


class Kept(NamedTuple):
    asked: object
    value: Any
    dependencies: tuple[Dependencies, ...]
    lasts: bool
    """Whether it may outlast this command. A failure may be that of a busy machine."""


@dataclass
class Memo:
    """A key has room for one result, which is the latest."""

    surroundings: object = None
    """What all its results depend on."""
    entries: dict[Hashable, Kept] = field(default_factory=dict)

    def get(self, key: Hashable, asked: object, now: FilesNow | None = None) -> Any:
        """Gives None if there is no such result. `now` is needed for one that read files."""
        kept = self.entries.get(key)
        if kept is None or kept.asked != asked:
            return None
        is_current = all(now is not None and now.spares(each) for each in kept.dependencies)
        return kept.value if is_current else None

    def keep(
        self,
        key: Hashable,
        asked: object,
        value: object,
        dependencies: Iterable[Dependencies] = (),
        lasts: bool = True,
    ) -> None:
        self.entries[key] = Kept(asked, value, tuple(dependencies), lasts)
