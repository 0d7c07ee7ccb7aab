"""Keeps a function's calls under tests in proportion to the function.

They serve to warn at once. The search of an edit compares every call that the tests make, so the
pin need not hold the long ones, nor those that a fitted rung has already.
"""

from __future__ import annotations

from dataclasses import replace

from ...model.entrances import is_a_success, is_sent_by_a_client, is_sent_on, outside_brackets
from ...model.pin import Fitted
from ...model.protocol.suite import CallInTest
from ...model.tested import OUTDATED, Tested

_LEAST_ROOM, _ROOM_FOR_A_STATEMENT = 360, 60
"""Characters, for the fitted rungs and those under tests together."""
_ALWAYS_ROOM_FOR = 120
_DIGEST = "#"


def _has_an_effect(call: CallInTest) -> bool:
    return any(outside_brackets(call.answer, ";"))


def within_its_room(tested: Tested, fitted: Fitted | None, statements: int) -> Tested:
    """Drops calls, the longest first.

    The tests stay, and so does a request that succeeds for each method, or else one call if there
    is no other answer.
    """
    known = set(zip(fitted.calls, fitted.answers)) if fitted else set()
    room = _LEAST_ROOM + _ROOM_FOR_A_STATEMENT * statements
    room = max(room - sum(len(call + answer) for call, answer in known), _ALWAYS_ROOM_FOR)
    fields = sum(len(name) + 1 for names in tested.fields.values() for name in names)

    def size(call: CallInTest) -> int:
        """Behind a digest there may be any class, so it takes the fields of them all."""
        text = call.call + call.answer
        if is_sent_by_a_client(call.call):
            return len(text)
        return len(text) + (fields if _DIGEST in text else 0)

    turns = [
        (number, size(call), name, call)
        for name, test in tested.tests.items()
        for number, call in enumerate(sorted(test.calls, key=size))
    ]
    turns.sort(key=lambda turn: turn[:3])
    # One that has an effect has gone further than one that found nothing to do.
    successes = {
        call.call.partition(" ")[0]: (name, call)
        for *_, name, call in sorted(turns, key=lambda turn: not _has_an_effect(turn[3]))[::-1]
        if is_sent_by_a_client(call.call) and is_a_success(call.answer)
    }
    kept = set(successes.values())
    room -= sum(size(call) for _, call in kept)
    for number, length, name, call in (turn for turn in turns if turn[2:] not in kept):
        # A test that may fail, or that only leads up to a request, pins nothing but its calls.
        is_for_its_calls = tested.tests[name].code == OUTDATED or is_sent_on(call.call)
        is_needed = not (kept or known) or (is_for_its_calls and not number)
        if is_needed or (length <= room and (call.call, call.answer) not in known):
            kept.add((name, call))
            room -= length
    tests = {
        name: replace(test, calls=tuple(call for call in test.calls if (name, call) in kept))
        for name, test in tested.tests.items()
    }
    text = " ".join(call.call + call.answer for _, call in kept)
    # A private class goes by another name.
    in_use = {
        kind: names
        for kind, names in sorted(tested.fields.items())
        if kind in text or _DIGEST in text or (kind[:1] == "_" and text)
    }
    return replace(tested, tests=tests, fields=in_use)
