"""What to read of a result. A pin records it, so that a new member moves no answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Callable, NamedTuple

Fields = Mapping[str, Sequence[str]]

# Besides the names of classes, these are keys of `Fields`.
ENTERED = "<enter>"
"""Present if its result is entered, whatever kind of context manager that is."""
LIMITS = "<limits>"


class Limits(NamedTuple):
    items: int
    """Of an iterator."""
    values: int
    """In one answer."""


QUICK = Limits(items=16, values=3_000)
"""For the many calls of a search for rungs."""
USUAL = Limits(items=16, values=30_000)
THOROUGH = Limits(items=1_000, values=120_000)


def spelled(limits: Limits) -> tuple[str, ...]:
    return f"{limits.items}-items", f"{limits.values}-values"


_BY_SPELLING = {spelled(each): each for each in (QUICK, THOROUGH)}


class ReadSpec:
    """What `pinned` does not cover is found by looking, and noted in `seen`."""

    def __init__(
        self, pinned: Fields, *, searching: bool = False, earlier: Fields | None = None
    ) -> None:
        """Only `searching` notices new tables. What an `earlier` pin read is read as well."""
        self.pinned = pinned
        self.searching = searching
        self.met_new_fields = False
        """Whether an object had a public attribute that was not asked for."""
        self._earlier = earlier or {}
        self._seen: dict[str, set[str]] = {}

    @property
    def limits(self) -> Limits:
        return _BY_SPELLING.get(tuple(self.pinned.get(LIMITS, ())), USUAL)

    @property
    def seen(self) -> dict[str, tuple[str, ...]]:
        return {key: tuple(sorted(names)) for key, names in self._seen.items()}

    def has(self, key: str) -> bool:
        return key in self.pinned or key in self._earlier

    def asks(self, key: str, look: Callable[[], Iterable[str]]) -> Sequence[str]:
        if key in self.pinned:
            return self.pinned[key]
        return sorted({*look(), *self._earlier.get(key, ())})

    def note(self, key: str, names: Iterable[str] = ()) -> None:
        self._seen.setdefault(key, set()).update(names)

    def forget(self) -> None:
        self._seen.clear()
