"""Reads one request under a test: the text of what was sent, and all that came of it."""

from __future__ import annotations

import contextlib
import re
import shlex
from collections.abc import Iterator
from typing import Any

from ....model.answers import codes
from ....model.answers.codes import ARROW, Answer
from ....model.answers.digests import digest_of
from ....model.answers.printer import spell
from ....model.answers.tree import Effect, Observed
from ....model.effects import PRINTS
from ....model.entrances import BUT
from ...integrations.common import bodies
from ...integrations.common.clients import CommandLine, Message, Reply
from ...objects.names import Names
from ...reading.error_details import with_details
from ...reading.read_spec import ReadSpec
from ...sandbox.guard import Guard
from ...world.journal import Act, Record
from ...world.tables import changes_of_rows
from ...world.world import World
from ..passive_read import PassiveReader
from .masks import Masks

SET_BY_CLIENTS = re.compile(r"host|cookie|connection|content-.*|accept-encoding|transfer-encoding")
_STOCK_VALUES = re.compile(r"\*/\*|testclient|(python-|werkzeug/).*", re.IGNORECASE)
_HOLDS_A_SET = re.compile(r"allow|vary|access-control-(allow|expose)-(methods|headers)")
_ROOM_FOR_A_PART, _ROOM_FOR_AN_ANSWER = 140, 900


@contextlib.contextmanager
def effects_meanwhile(world: World, acts: list[Act]) -> Iterator[None]:
    """Adds to `acts` what was sent, and the files and rows that were written."""
    databases, sent_before = world.database.of_tests, len(world.journal.acts)
    rows_before = databases.contents()
    try:
        with world.files.watching(acts):
            yield
    finally:
        shown_by_their_rows = databases.files() if acts else ()
        acts[:] = [act for act in acts if act.target not in shown_by_their_rows]
        acts[:0] = world.journal.acts[sent_before:]
        for database, rows in databases.contents().items():
            if rows is not (before := rows_before.get(database, {})):
                acts += changes_of_rows(before, rows, world.database.not_in_answers)


class RequestReader:
    def __init__(self, names: Names, guard: Guard, masks: Masks) -> None:
        assert guard.world
        self._names = names
        self._guard = guard
        self._world = guard.world
        self.masks = masks

    def _reader(self) -> PassiveReader:
        return PassiveReader(self._names, ReadSpec({}), self._guard, depth=1)

    def text_of(self, message: Message) -> str:
        if isinstance(message, CommandLine):
            words = (self._world.portable(self.masks.put_on(word)) for word in message.words)
            parts = [message.program, *map(_as_a_word, words)]
            parts += [] if message.typed is None else [f"<<< {self._in_brief(message.typed)}"]
        else:
            parts = [message.method, self.masks.on_a_url(message.url)]
            kind, value = bodies.read(message.body, message.headers.get("content-type", ""))
            if message.body and (value or kind == bodies.JSON):
                parts.append(("" if kind == bodies.JSON else f"{kind}=") + self._in_brief(value))
            headers = {
                name: value
                for name, value in message.headers.items()
                if not (SET_BY_CLIENTS.fullmatch(name) or _STOCK_VALUES.fullmatch(value))
            }
            parts += [f"headers={self._in_brief(headers)}"] if headers else []
        return " ".join(parts).replace(ARROW, " -\\x3e ").replace(BUT, " \\x62ut ")

    def _in_brief(self, value: Any) -> str:
        node = self._reader().read(self.masks.put_on(value))
        return text if len(text := spell(node)) <= _ROOM_FOR_A_PART else spell(digest_of([node]))

    def answer_in(self, reply: Reply, acts: list[Act]) -> Answer:
        """It has none if the times in it depend on how often the clock was read."""
        reader, put_on = self._reader(), self.masks.on_an_answer
        if self._world.clock.has_run_on or not (reply.error or reply.answer):
            return Answer()
        shown = None if reply.error else put_on(_with_sets_in_order(reply.answer))
        ending = reader.read_error(reply.error) if reply.error else reader.read(shown)
        printed = (Act(stream, PRINTS, text) for stream, text in reply.printed.items())
        effects = tuple(
            Effect(self._target_of(act), act.verb, reader.read(put_on(act.value or None), True))
            for act in (*printed, *acts)
        )
        answer = codes.fitted(Observed(ending, effects=effects), room=_ROOM_FOR_AN_ANSWER)
        return with_details(answer, reply.error, self._names.root) if reply.error else answer

    def _target_of(self, act: Act) -> str:
        return str(self.masks.put_on(self._world.portable_target(act.target)))


def _with_sets_in_order(answer: Any) -> Any:
    """The order within these headers means nothing, and is often that of a set."""
    if not (isinstance(answer, Record) and (headers := answer.fields.get("headers"))):
        return answer
    assert isinstance(headers, dict)
    in_order = {
        name: ", ".join(sorted(map(str.strip, headers[name].split(","))))
        for name in filter(_HOLDS_A_SET.fullmatch, headers)
    }
    return Record(answer.name, **{**answer.fields, "headers": {**headers, **in_order}})


def _as_a_word(word: str) -> str:
    is_plain = re.fullmatch(r"[\w@%+:,./<>#-][\w@%+=:,./<>#-]*", word)
    return word if is_plain else shlex.quote(word) if word.isprintable() else repr(word)
