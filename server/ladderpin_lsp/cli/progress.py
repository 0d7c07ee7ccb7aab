"""Progress on stderr: one rewritten line on a terminal, and a line now and then in a log."""

from __future__ import annotations

import threading
from typing import TextIO

from ..model.text import printable
from ..pool.task import Task

_QUIET_SECONDS = 0.3
_SECONDS_BEFORE_NEWS = 5
"""A shorter run is as good as over, and its report says the same."""
_SECONDS_BETWEEN_LINES = 15
_BAR = 20


class Progress(Task):
    """A check says nothing unless it takes a while. A pin always has its header."""

    def __init__(self, title: str, stream: TextIO, at_once: bool) -> None:
        super().__init__()
        self._title = title
        self._stream = stream
        self._terminal = stream.isatty()
        self._due = 0 if at_once else _QUIET_SECONDS if self._terminal else _SECONDS_BEFORE_NEWS
        self._lock = threading.Lock()
        self._shown = 0

    def show(self, share: float | None, words: str) -> None:
        with self._lock:
            if self.seconds < self._due:
                return
            if self._terminal:
                bar = "" if share is None else f"[{'#' * int(share * _BAR):.<{_BAR}}] "
                self._write("\r" + (bar + words).ljust(self._shown))
                self._shown = len(bar + words)
                return
            percent = "" if share is None else f"{share:.0%}, "
            news = f": {percent}{words}" if self._shown else "..."
            self._write(f"ladderpin: {self._title}{news}\n")
            self._shown, self._due = 1, self.seconds + _SECONDS_BETWEEN_LINES

    def make_room(self) -> None:
        with self._lock:
            if self._shown and self._terminal:
                self._write("\r" + " " * self._shown + "\r")
                self._shown = 0

    def say(self, news: str) -> None:
        if self.seconds >= _SECONDS_BEFORE_NEWS:
            self.make_room()
            self._write(f"ladderpin: {printable(news)}\n")

    def finish(self, succeeded: bool) -> None:
        self.make_room()
        if self._shown and succeeded:
            self._write(f"ladderpin: {self._title} took {self.seconds:.1f} s\n")

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
