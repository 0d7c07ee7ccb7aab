"""A child that searches one version of a function, turn by turn, for `diff` or `scan`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO, Callable

from ...model.calls import Call, Value, parse_script
from ...model.protocol import wire
from ...model.protocol.search import (
    FindRequest,
    FindResult,
    OldNames,
    SearchJob,
    SearchRequest,
    TrialSummaries,
    TrialSummary,
    Turn,
)
from ...model.refusals import Refusal, RefusalKind
from ..objects.type_hints import kind_of
from ..processes import faults
from ..processes.child import send
from ..processes.children import Child, cause_of_end, parse
from ..processes.rung_loop import wait_until_loaded
from ..processes.supervisor import Supervisor, preload
from ..sandbox.timers import HAS_TIMERS
from ..search.edits.one_version import DirectedSearch
from ..search.generate.objects import BadFactory
from ..search.meter import A_SECOND
from ..search.trial_runner import CPU_IN_A_SEARCH, Refused
from .find_rungs import examples_for, open_search

_FEWEST_SECONDS = 0.25
_SECONDS_OF_A_TURN_WITHOUT_TIMERS = 15.0
_STALLED = Refusal("its search stalled: its calls are very slow, or the machine is very busy")


def budget_of(request: FindRequest) -> int:
    """Turns the nominal seconds of a request into work."""
    return int(max(request.seconds, _FEWEST_SECONDS) * A_SECOND)


class Stopped(Exception):
    """A search cannot go on, for the reason given."""

    def __init__(self, refusal: Refusal, label: str) -> None:
        super().__init__(label + refusal.text)
        self.is_a_fault = refusal.kind is RefusalKind.FAULT


class Died(Stopped):
    """A call ended its process."""


class SearchProcess:
    def __init__(
        self, supervisor: Supervisor, job: SearchJob, label: str = "", names: OldNames | None = None
    ) -> None:
        self._names = names or OldNames(job.name)
        self._as_asked: dict[str, str] = {}
        self._label = label
        self.trials: dict[str, TrialSummary] = {}
        self.last = TrialSummaries()
        self._types: set[str] = set()
        self._unread: list[str] = []
        self.work = 0
        """What its turns have taken so far."""
        self._seconds_to_load = job.search.seconds
        self._deadline = 0.0
        preload()
        self._child: Child | None = supervisor.start(job)

    def wait_until_ready(self, seconds_of_a_stall: float) -> None:
        """Waits for the import, and allows the whole search that long on the clock."""
        assert self._child
        loaded = wait_until_loaded(self._child, time.monotonic() + self._seconds_to_load)
        if loaded.failure:
            self._child = None
            raise Stopped(loaded.failure, self._label)
        self._deadline = time.monotonic() + seconds_of_a_stall
        self.reply()

    def ask(self, turn: Turn) -> None:
        assert self._child
        self._as_asked = {self._names.call_then(each): each for each in turn.calls}
        fields = {**turn.fields, **self._names.fields}
        self._child.send(replace(turn, calls=tuple(self._as_asked), fields=fields))

    def reply(self) -> tuple[TrialSummary, ...]:
        assert self._child
        seconds = self._deadline - time.monotonic()
        if not HAS_TIMERS:
            # Only the clock can end a call that never returns.
            seconds = min(seconds, _SECONDS_OF_A_TURN_WITHOUT_TIMERS)
        line = self._child.read(seconds)
        if line is None and HAS_TIMERS:
            self.close()
            raise Stopped(_STALLED, self._label)
        if (reply := parse(line, TrialSummaries)) is None:
            cause = cause_of_end(line, self.close(), CPU_IN_A_SEARCH)
            raise Died(Refusal(f"a call to it {cause}"), self._label)
        if reply.failure:
            self.close()
            raise Stopped(reply.failure, self._label)
        self.last = reply = replace(reply, trials=tuple(self._in_new_names(reply.trials)))
        self.work += reply.work
        self.trials.update((each.call, each) for each in reply.trials)
        self._unread += [each.call for each in reply.trials if each.answer and not each.error]
        return reply.trials

    def _in_new_names(self, trials: Sequence[TrialSummary]) -> Iterator[TrialSummary]:
        """Leaves out a call that the new version has no counterpart of."""
        for trial in trials:
            if call := self._as_asked.get(trial.call) or self._names.call_now(trial.call):
                yield trial if call == trial.call else replace(trial, call=call)

    @property
    def has_stopped(self) -> bool:
        return self._child is None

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


def work(job: SearchJob, incoming: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    if sys.platform != "win32":
        # It must never slow the check of a save.
        os.nice(5)
    if (module := open_search(job.search, out, use_landlock)) is None:
        return
    try:
        search = DirectedSearch(module, job)
        send(out, TrialSummaries())
        for line in incoming:
            turn = wire.decode(line)
            assert isinstance(turn, Turn)
            send(out, search.take(turn))
    except Refused as refused:
        send(out, TrialSummaries(failure=refused.refusal))
    except BadFactory as error:
        send(out, TrialSummaries(failure=Refusal(str(error), RefusalKind.BAD_SETTING)))
    except Exception as error:
        send(out, TrialSummaries(failure=faults.in_a_search(error)))


def with_a_second_try(
    searches: Sequence[SearchRequest], find: Callable[[bool], FindResult]
) -> FindResult:
    """A search that loses a process is tried once more, carefully: with small numbers."""
    try:
        for search in searches:
            examples_for(search)
        try:
            return find(False)
        except Died:
            return find(True)
    except Stopped as stopped:
        return FindResult(failure=str(stopped), is_a_fault=stopped.is_a_fault)
    except Exception as error:
        refusal = faults.in_a_search(error)
        return FindResult(failure=refusal.text, is_a_fault=refusal.kind is RefusalKind.FAULT)
