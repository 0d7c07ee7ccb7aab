"""What was seen in one stretch of a run, and which calls are still worth reading there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ...model.entrances import BUT, is_sent_by_a_client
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
    requests: int = 0
    """How many the clients of the test have sent."""
    reads_requests: bool = False
    to_vary: Collection[tuple[str, int]] = ()
    """The text and the turn of each request that a search is to vary."""
    sent_on: Mapping[str, str] = field(default_factory=dict)
    """As `WantedTest` has it."""
    marks_in_forks: set[tuple[str, int]] = field(default_factory=set)
    """What ran for the requests that were sent on, which cannot have made the test fail."""
    served: set[str] = field(default_factory=set)
    routes: dict[str, str] = field(default_factory=dict)

    def reads(self, ref: str) -> bool:
        if self.sought is None:
            return ref in self.wanted and self.started[ref] < _MOST_CALLS_WHEN_PINNING
        calls = (call for call in self.sought.get(ref, ()) if not is_sent_by_a_client(call.call))
        return any(calls) and self.started[ref] < _MOST_CALLS_AT_A_CHECK

    def asks_for(self, ref: str, call: str, turn: int) -> bool:
        return self.sought is None or any(e.is_asked_by(call, turn) for e in self.sought[ref])

    def who_asks_for(self, handler: str, request: str, turn: int) -> list[str]:
        if self.sought is None:
            return [handler] if handler in self.wanted else []
        return [ref for ref in self.sought if self.asks_for(ref, request, turn)]

    def changes_sought(self, request: str, turn: int) -> list[str]:
        """Gives the variations of a request that are sought, each as the words after its text."""
        calls = (call for calls in (self.sought or {}).values() for call in calls)
        parts = (call.call.partition(BUT) for call in calls if call.turn == turn)
        return [change for text, _, change in parts if text == request and change]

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
