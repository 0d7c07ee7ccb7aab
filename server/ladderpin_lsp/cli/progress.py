"""Progress on stderr: one rewritten line on a terminal, a header and a footer in a log."""

from __future__ import annotations

import threading
import time
from typing import TextIO

from ..model.text import printable
from ..pool.task import Task

_QUIET_SECONDS = 0.3
_SECONDS_BEFORE_NEWS = 5
"""A shorter run is as good as over, and its report says the same."""


class Progress(Task):
    """A check says nothing unless it takes a while. A pin always has its header."""

    def __init__(self, title: str, stream: TextIO, at_once: bool) -> None:
        super().__init__()
        self._title = title
        self._stream = stream
        self._terminal = stream.isatty()
        self._started = time.monotonic()
        self._wait = 0 if at_once else _QUIET_SECONDS if self._terminal else 5
        self._lock = threading.Lock()
        self._shown = 0

    def progress(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() - self._started < self._wait:
            return
        with self._lock:
            if self._terminal:
                line = f"{stage} {done}/{total}"
                self._write("\r" + line.ljust(self._shown))
                self._shown = len(line)
            elif not self._shown:
                self._write(f"ladderpin: {self._title}...\n")
                self._shown = 1

    def make_room(self) -> None:
        with self._lock:
            if self._shown and self._terminal:
                self._write("\r" + " " * self._shown + "\r")
                self._shown = 0

    def say(self, news: str) -> None:
        if time.monotonic() - self._started >= _SECONDS_BEFORE_NEWS:
            self.make_room()
            self._write(f"ladderpin: {printable(news)}\n")

    def finish(self, succeeded: bool) -> None:
        self.make_room()
        if self._shown and succeeded:
            self._write(f"ladderpin: {self._title} took {time.monotonic() - self._started:.1f} s\n")

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
