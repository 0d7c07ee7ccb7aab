"""The link between long work and whoever is waiting for it."""

from __future__ import annotations

import threading

from ..model.errors import Cancelled


class Task:
    """Any thread may cancel. A front that shows progress overrides `progress`."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def stop_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled

    def progress(self, stage: str, done: int, total: int) -> None:
        """Called from the threads that do the work."""

    def make_room(self) -> None:
        """Takes any sign of progress off the screen, ahead of other output."""

    def say(self, news: str) -> None:
        """Passes on a result that the user need not wait for the end to hear."""
