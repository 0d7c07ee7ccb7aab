"""Hears what the clients of a test send, and notes each request as a call of its handler."""

from __future__ import annotations

import contextlib
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Callable

from ....model.answers.codes import Answer
from ....model.entrances import BUT
from ....model.protocol.suite import SeenCall, SentInAFork, SuiteRequest
from ...integrations import frameworks
from ...integrations.common import clients, handlers
from ...integrations.common.clients import Message, Reply, Request, Send
from ...sandbox.guard import Guard
from ...sandbox.mark_log import by_ref
from ...world.journal import Act
from ...world.tables import tables_in
from ..notes import Notes
from ..watcher import Watcher
from . import other_routes, other_rows
from .changes import applied
from .forks import Tell, in_a_fork
from .masks import Masks
from .other_values import Surroundings
from .reading import RequestReader, effects_meanwhile
from .sending_on import send_on
from .variations import worth_trying

_FIRST_MARK_OF_A_REQUEST = 1 << 20
"""Above the number of any branch."""
_MOST_REQUESTS = 40
"""Of one test."""
_MOST_CREDENTIALS = 40


class RequestWatcher:
    def __init__(self, request: SuiteRequest, watcher: Watcher, guard: Guard, forks: bool) -> None:
        assert guard.world
        self._request = request
        self._watcher = watcher
        self._guard = guard
        self._world = guard.world
        self._forks = forks
        self._is_busy = False
        """A request that the application makes of itself is part of the outer one."""
        self._notes: Notes | None = None
        self._credentials: dict[tuple[str, str], None] = {}
        """The headers that tests and their fixtures have sent, by name and value."""
        self._listed: set[str] = set()
        """The handlers whose routes a watch has told of."""
        self._in_a_fork: Callable[[SeenCall], None] | None = None
        if request.tests:
            self._generated = self._world.chance.remember_what_is_generated()

    def listen(self) -> None:
        clients.LISTENERS.append(self)

    @contextlib.contextmanager
    def hearing(self, message: Message, send: Send) -> Iterator[Reply]:
        if self._is_busy:
            yield Reply()
            return
        notes = self._watcher.notes
        notes.requests += 1
        reply = Reply(is_wanted=notes.reads_requests and notes.requests <= _MOST_REQUESTS)
        call = self._started(notes, message, send) if reply.is_wanted else None
        self._note_credentials(message)
        marks = self._guard.ran.marks
        marks_before = marks.copy()
        marks.clear()
        acts: list[Act] = []
        self._is_busy = True
        try:
            with effects_meanwhile(self._world, acts) if call else contextlib.nullcontext():
                yield reply
        except Exception as error:
            reply.error = error
            raise
        finally:
            self._is_busy = False
            handler = handlers.ref_of_the_first(reply.handlers, self._guard.root)
            if handler:
                # So each way in which a handler answers counts as a branch, a refusal too.
                way = f"{getattr(message, 'method', '')} {reply.status}".encode()
                marks.add((handler, _FIRST_MARK_OF_A_REQUEST + zlib.crc32(way)))
            own_marks = frozenset(marks)
            marks |= marks_before
            with self._watcher.reading():
                if call:
                    answer = self._reader.answer_in(reply, acts)
                    self._note(notes, _as_seen(call, handler, answer, sorted(own_marks)))
                    self._surroundings.note(message, reply)
                elif handler and not self._request.tests:
                    self._note_for_the_watch(notes, message, handler, reply.status)

    def _note_for_the_watch(
        self, notes: Notes, message: Message, handler: str, status: int
    ) -> None:
        if status in (range(200, 400) if isinstance(message, Request) else [0]):
            notes.served.add(handler)
        if handler not in self._listed:
            for route in message.routes():
                ref = handlers.ref_of_the_first(route.handlers, self._guard.root)
                notes.routes.setdefault(ref, route.template)
            self._listed.update([handler, *notes.routes])

    def _note_credentials(self, message: Message) -> None:
        for header in message.headers.items() if isinstance(message, Request) else ():
            if len(self._credentials) < _MOST_CREDENTIALS:
                self._credentials[header] = None

    def _started(self, notes: Notes, message: Message, send: Send) -> tuple[str, int] | None:
        """Gives its text and its turn. Any variations of it are sent first, each in a fork."""
        if self._in_a_fork:
            return "", 0
        if notes is not self._notes:
            self._notes = notes
            self._reader = RequestReader(self._watcher.names, self._guard, Masks(self._generated))
            self._surroundings = Surroundings(self._world, self._credentials)
        with self._watcher.reading():
            text = self._reader.text_of(message)
            notes.turns["", text] += 1
            call = text, notes.turns["", text]
            if not self._request.search:
                self._send_on(notes, call, message, send)
            elif call in notes.to_vary or notes.changes_sought(*call):
                self._vary(notes, call, message, send)
            return call
        return None

    def _send_on(self, notes: Notes, call: tuple[str, int], message: Message, send: Send) -> None:
        masks = self._reader.masks

        def leading_to(ref: str) -> Iterator[list[str]]:
            # The name of a value that the test has not met would rest on the rows of every table.
            values = self._surroundings.values().only(masks.has_met)
            return other_routes.leading_to([ref], message, values, masks, self._guard.root)

        def send_changed(change: str) -> SentInAFork:
            return self._sent_in_a_fork(change, message, send, masks)

        send_on(call, notes, self._guard, leading_to, send_changed)

    def _vary(self, notes: Notes, call: tuple[str, int], message: Message, send: Send) -> None:
        masks, values = self._reader.masks.copy(), self._surroundings.values()
        # Both versions name every generated value now, before either picks among them.
        masks.put_on(values.by_name)
        changes = notes.changes_sought(*call)
        if (search := self._request.search) and call in notes.to_vary:
            tables = self._sent_in_a_fork("", message, send, masks).tables
            of_rows = other_rows.changes_of_rows(self._world.database.of_tests, tables, search)
            changes = worth_trying(of_rows, message, values, masks.copy(), search, self._guard.root)
        for change in changes:
            if seen := self._sent_in_a_fork(change, message, send, masks).seen:
                self._note(notes, replace(seen, call=call[0] + BUT + change, turn=call[1]))

    def _sent_in_a_fork(
        self, change: str, message: Message, send: Send, masks: Masks
    ) -> SentInAFork:
        guard, databases, statements = self._guard, self._world.database.of_tests, list[str]()

        def send_it(tell: Tell) -> None:
            def with_its_tables(seen: SeenCall) -> None:
                tables = (table for text in reversed(statements) for table in tables_in(text))
                used, marks = tuple(dict.fromkeys(tables)), by_ref(guard.ran.marks)
                tell(SentInAFork(seen, used, marks, guard.reads.so_far(), guard.ran.has_gaps))

            guard.ran.marks.clear()
            self._in_a_fork, self._reader.masks = with_its_tables, masks
            if is_of_rows := other_rows.is_of_rows(change):
                other_rows.carry_out(change, databases)
                for framework in frameworks.in_use():
                    framework.forget_rows()
            databases.keep_statements_in(statements)
            send(applied(change, message, masks) if change and not is_of_rows else message)

        return in_a_fork(guard, send_it) if self._forks else SentInAFork()

    def _note(self, notes: Notes, seen: SeenCall) -> None:
        if self._in_a_fork:
            self._in_a_fork(seen)
        if seen.answer.code and self._request.search:
            notes.calls.append(seen)
        elif seen.answer.code:
            # It is followed by its address, so it counts for whoever has it in the pin.
            for ref in notes.who_asks_for(seen.ref, seen.call, seen.turn):
                notes.add(replace(seen, ref=ref, ran={}, way=0))


def _as_seen(
    call: tuple[str, int], handler: str, answer: Answer, marks: list[tuple[str, int]]
) -> SeenCall:
    ran, way = dict(Counter(ref for ref, _ in marks)), zlib.crc32(repr(marks).encode())
    return SeenCall(handler, call[0], answer, call[1], is_whole=True, ran=ran, way=way)
