"""Records and replays the requests that are pinned for routes which the tests leave out."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Callable

from ....model.answers.codes import Answer
from ....model.entrances import BUT, is_a_success
from ....model.protocol.suite import SeenCall, SentInAFork
from ...sandbox.guard import Guard
from ..notes import Notes

_MOST_REQUESTS = 5
"""Only the first few of a test are tried."""


def send_on(
    call: tuple[str, int],
    notes: Notes,
    guard: Guard,
    leading_to: Callable[[str], Iterable[list[str]]],
    send: Callable[[str], SentInAFork],
) -> None:
    """Sends a request with the changes that were pinned, or else with others until one succeeds."""
    start, turn = call[0] + BUT, call[1]

    def note(change: str, result: SentInAFork, refs: Iterable[str]) -> None:
        answer = result.seen.answer if result.seen else Answer()
        for ref in refs:
            notes.add(SeenCall(ref, start + change, answer, turn, is_whole=True))
        notes.marks_in_forks.update((ref, n) for ref in result.marks for n in result.marks[ref])
        guard.reads.add(result.read)
        guard.ran.has_gaps |= result.read_source

    for change in dict.fromkeys(notes.changes_sought(*call)):
        note(change, send(change), notes.who_asks_for("", start + change, turn))
    for ref, earlier in notes.sent_on.items():
        if earlier.startswith(start):
            change = earlier.removeprefix(start)
            note(change, send(change), [ref])
        elif notes.requests <= _MOST_REQUESTS:
            for change in itertools.chain.from_iterable(leading_to(ref)):
                result = send(change)
                if (seen := result.seen) and seen.ref == ref and is_a_success(seen.answer.code):
                    note(change, result, [ref])
                    break
