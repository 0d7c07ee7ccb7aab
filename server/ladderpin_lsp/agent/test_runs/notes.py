"""What was seen in one stretch of a run, and which calls are still worth reading there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from ...model.protocol.suite import CallInTest, SeenCall
from .writing_calls import CallWriter

_MOST_CALLS_WHEN_PINNING, _MOST_CALLS_AT_A_CHECK = 8, 24
"""Of one function in one test. A pin takes from the first few, and an edit may push those back."""


@dataclass
class Notes:
    """A stretch is the import of a file, a shared fixture or a test."""

    wanted: Collection[str] = ()
    sought: dict[str, list[CallInTest]] | None = None
    """The pinned calls that have yet to give their answers. None reads any call."""
    writer: CallWriter | None = None
    marks: set[tuple[str, int]] = field(default_factory=set)
    calls: list[SeenCall] = field(default_factory=list)
    started: Counter[str] = field(default_factory=Counter)
    turns: Counter[tuple[str, str]] = field(default_factory=Counter)

    def reads(self, ref: str) -> bool:
        if self.sought is None:
            return ref in self.wanted and self.started[ref] < _MOST_CALLS_WHEN_PINNING
        return bool(self.sought.get(ref)) and self.started[ref] < _MOST_CALLS_AT_A_CHECK

    def asks_for(self, ref: str, call: str, turn: int) -> bool:
        return self.sought is None or any(e.is_asked_by(call, turn) for e in self.sought[ref])

    def is_new(self, ref: str, code: str) -> bool:
        """Whether this is a check, and no call that it still seeks has that answer."""
        return self.sought is not None and all(call.answer != code for call in self.sought[ref])

    def add(self, seen: SeenCall) -> None:
        self.calls.append(seen)
        if self.sought is not None:
            self.sought[seen.ref] = [
                each
                for each in self.sought[seen.ref]
                if each.answer != seen.answer.code or not each.is_asked_by(seen.call, seen.turn)
            ]
