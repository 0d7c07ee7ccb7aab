"""A side, as the agent that started it sees it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Callable

from ...model.hunts import Attempt, Attempts, SideJob, Turn
from .. import worker
from ..children import Child, cause_of_end, parse
from ..fitted.calls import Call, Value, parse_script
from ..fitted.hints import kind_of

Start = Callable[[SideJob], "Child | str"]
"""Gives a child that has imported its module, or why there is none."""
_GRACE = 8.0


class Stopped(Exception):
    """A side cannot go on, for the reason given."""


class Died(Stopped):
    """A call ended its process."""


class Remote:
    def __init__(self, start: Start, job: SideJob, label: str = "") -> None:
        self._label = label
        self.attempts: dict[str, Attempt] = {}
        self.last = Attempts()
        self._types: set[str] = set()
        self._unread: list[str] = []
        self._seconds = job.search.seconds
        child = start(job)
        if isinstance(child, str):
            raise Stopped(label + child)
        self._child: Child | None = child

    def ask(self, turn: Turn) -> None:
        assert self._child
        self._child.send(turn)
        self._seconds = turn.seconds + _GRACE

    def reply(self) -> tuple[Attempt, ...]:
        """The first comes unasked, once it is ready."""
        assert self._child
        line = self._child.read(self._seconds)
        if (reply := parse(line, Attempts)) is None:
            cause = cause_of_end(line, self.close(), worker.CPU_IN_A_SEARCH)
            raise Died(f"{self._label}a call to it {cause}")
        if reply.failure:
            raise Stopped(self._label + reply.failure)
        self.last = reply
        self.attempts.update((each.call, each) for each in reply.attempts)
        self._unread += [each.call for each in reply.attempts if each.answer and not each.error]
        return reply.attempts

    @property
    def ever_returned(self) -> bool:
        return bool(self._types or self._unread)

    def takes_the_types_of(self, call: str) -> bool:
        """Whether it has returned on each type in the call, in that very place."""
        wanted = _types_in(call)
        while self._unread and not wanted <= self._types:
            self._types |= _types_in(self._unread.pop())
        return wanted <= self._types

    def close(self) -> int:
        child, self._child = self._child, None
        return child.end() if child else 0


def _types_in(call: str) -> set[str]:
    script = parse_script(call)
    parts = (script.call, *script.steps, *filter(None, [script.receiver]))
    return {each for part in parts for each in _types(part, "")}


def _types(value: Value, place: str) -> Iterator[str]:
    place += f"/{kind_of(value)}"
    yield place
    if type(value) is Call:
        for name, each in (*enumerate(value.args), *value.kwargs.items()):
            yield from _types(each, f"{place}/{name}")
    elif type(value) is dict:
        for key, each in value.items():
            yield from _types(each, f"{place}/{key!r}")
    elif type(value) in (list, tuple, set):
        # A mixture may fail where each of its types alone does not.
        yield f"{place}/{sorted({kind_of(each) for each in value})}" if value else place
        for each in value:
            yield from _types(each, place)
