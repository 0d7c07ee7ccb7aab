"""What a call prints, and the replies to its prompts."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from typing import Any, Callable

from ...model.effects import PRINTS, STDERR, STDOUT
from . import patching
from .journal import INPUT, Act
from .part import Part, Stage

_MOST_BYTES = 1 << 20


class _Output(io.BufferedIOBase):
    def __init__(self, name: str, on_write: Callable[[str, bytes], None]) -> None:
        self.name = f"<{name}>"
        self._stream = name
        self._on_write = on_write

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self._stream == STDOUT else 2

    def write(self, data: Any) -> int:
        written = bytes(memoryview(data))
        self._on_write(self._stream, written)
        return len(written)

    def close(self) -> None:
        """A wrapper that the code puts around it closes it when that is collected."""


class _Input(io.RawIOBase):
    name = "<stdin>"

    def __init__(self, take: Callable[[int], bytes]) -> None:
        self._take = take

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Streams(Part):
    def __init__(self, stage: Stage, hooks: patching.ImportHooks) -> None:
        super().__init__(stage)
        self._printed: dict[str, bytearray] = {}
        self._typed = b""
        self._stdout, self._stderr = (
            io.TextIOWrapper(
                _Output(name, self._write),
                "utf-8",
                "backslashreplace",
                "\n",
                write_through=True,
            )
            for name in (STDOUT, STDERR)
        )
        self._open_stdin()
        self.attach()
        hooks.when_imported("getpass", lambda it: patching.replace(it, "getpass", _ask_unseen))

    def attach(self) -> None:
        """The code may have put streams of its own in their place."""
        sys.stdin, sys.stdout, sys.stderr = self._stdin, self._stdout, self._stderr

    def type(self, *lines: object) -> None:
        self.touch()
        self._typed += "".join(f"{each}\n" for each in lines).encode()

    def _open_stdin(self) -> None:
        self._stdin = io.TextIOWrapper(io.BufferedReader(_Input(self._take)), "utf-8")

    def _take(self, size: int) -> bytes:
        self.want(INPUT)
        self.stage.journal.writes += 1
        taken, self._typed = self._typed[:size], self._typed[size:]
        return taken

    def _write(self, stream: str, data: bytes) -> None:
        if data and not self.stage.callers.logger_calls():
            self.stage.touched[self] = None
            printed = self._printed.setdefault(stream, bytearray())
            printed += data[: _MOST_BYTES - len(printed)]

    def mark(self) -> None:
        self._printed = {}

    def effects(self) -> Iterator[Act]:
        for stream in (STDOUT, STDERR):
            if stream in self._printed:
                yield Act(stream, PRINTS, self._printed[stream].decode(errors="replace"))

    def reset(self) -> None:
        self._printed, self._typed = {}, b""
        self._open_stdin()

    keep = reset


def _ask_unseen(prompt: str = "Password: ", *_: object, **__: object) -> str:
    return input(prompt)
