"""Where two answers part, and what each has there."""

from __future__ import annotations

import itertools
import unicodedata

from ..frozen import frozen
from ..text import shorten
from .printer import field_name
from .tree import EXIT, RESPONSE

ABSENT = "absent"
_WIDTH = 70
_WIDTH_FOR_A_PROGRAM = 1000
_CONTEXT = 24


@frozen
class Difference:
    path: str
    """Such as `['totals']['vat']`, `self.balance` or `line 6`. Empty for the whole answer."""
    was: str
    now: str
    raised: bool = False
    """Whether `was` is an exception."""
    hidden: bool = False
    """Whether the pin has only a digest there."""
    is_sharing: bool = False
    """Whether the value is the same, and is no longer a copy."""

    def side_by_side(self, width: int = _WIDTH) -> tuple[str, str]:
        """`was` and `now` within a width, cut so that the place where they part still shows."""
        if unicodedata.normalize("NFKC", self.was) == unicodedata.normalize("NFKC", self.now):
            if not (self.was + self.now).isascii():
                was, now = (
                    e.encode("ascii", "backslashreplace").decode() for e in (self.was, self.now)
                )
                return Difference(self.path, was, now).side_by_side(width)
        alike = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(self.was, self.now))
        start = sum(1 for _ in alike) - _CONTEXT
        if max(len(self.was), len(self.now)) <= width or start <= 1:
            return shorten(self.was, width), shorten(self.now, width)
        return shorten("…" + self.was[start:], width), shorten("…" + self.now[start:], width)

    def as_json(self) -> dict[str, str]:
        was, now = self.side_by_side(_WIDTH_FOR_A_PROGRAM)
        return {"path": self.path, "was": was, "now": now}

    def __str__(self) -> str:
        was, now = self.side_by_side()
        was = was.replace("raises", "raised", 1) if self.raised else f"was {was}"
        path = self.path if len(self.path) <= _WIDTH else "…" + self.path[1 - _WIDTH :]
        return f"{path.rstrip()} {was}, now {now}".lstrip()


def path_to_field(path: str, owner: str, name: str) -> str:
    """At the top, the class stands for the object: `Money.cents`."""
    if owner == RESPONSE and not path:
        return name
    if owner == EXIT and not path:
        return f"exit {name}"
    return f"{path or owner}.{field_name(name)}"


def path_to_line(path: str, number: int) -> str:
    return f"{path} line {number}".lstrip()
