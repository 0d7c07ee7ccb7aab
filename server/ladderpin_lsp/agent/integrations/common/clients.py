"""What the client of a test sends, and how the hook on that client tells us of it."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Callable, NamedTuple, Protocol, Union

from ...world.journal import Record

_MOST_CHUNKS = 1000


class Route(NamedTuple):
    method: str
    """Empty for a command, whose words are written as a path."""
    template: str
    """Its path, with `{name}` for each part that varies."""
    handlers: list[object]


class Request(NamedTuple):
    method: str
    url: str
    """Its path and its query."""
    headers: dict[str, str]
    """By their names in lower case."""
    body: bytes
    user: object = None
    """The key of a user who is to be signed in, whatever the headers say."""
    users: Callable[[], Iterable[object]] = tuple
    """Gives the keys that `user` could have."""
    routes: Callable[[], Iterable[Route]] = tuple
    """Gives all those of the application."""


class CommandLine(NamedTuple):
    program: str
    words: tuple[str, ...]
    typed: str | None
    options: tuple[tuple[str, ...], ...] = ()
    """The words of each further option that the command would take."""
    routes: Callable[[], Iterable[Route]] = tuple
    """Gives all the commands of the program."""


Message = Union[Request, CommandLine]
Send = Callable[[Message], object]
"""Sends another message by the same client."""


@dataclass
class Reply:
    """The hook fills this in."""

    is_wanted: bool = False
    """If not, only `handlers` and `status` are needed."""
    handlers: list[object] = field(default_factory=list)
    """The function that was to answer, and then any class that it belongs to."""
    status: int = 0
    answer: Record | None = None
    printed: dict[str, str] = field(default_factory=dict)
    error: BaseException | None = None


class Listener(Protocol):
    def hearing(self, message: Message, send: Send) -> contextlib.AbstractContextManager[Reply]: ...


LISTENERS: list[Listener] = []
"""One while a process runs tests, and otherwise none."""


def hearing(message: Message | None, send: Send) -> contextlib.AbstractContextManager[Reply]:
    """A hook sends its message within this. None is for a message that it cannot describe."""
    if message is None or not LISTENERS:
        return contextlib.nullcontext(Reply())
    return LISTENERS[-1].hearing(message, send)


def peeked(chunks: Iterable[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Reads the start of a stream, and gives that with a stream which still has it all."""
    rest = iter(chunks)
    start = list(itertools.islice(rest, _MOST_CHUNKS))
    return b"".join(start), itertools.chain(start, rest)
