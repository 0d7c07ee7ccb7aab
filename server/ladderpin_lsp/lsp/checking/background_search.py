"""Searches the edits, and the open files for crashes, while nothing else is going on."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any, Callable

from ...engine.commands.scan_open_files import OpenFileScan
from ...engine.project.git import head_log
from ...engine.session import Session
from ...model.errors import Cancelled, LadderpinError
from ...model.findings import Finding
from ...model.outcomes import Report
from ...model.refs import path_of
from ...model.source import Stamp, stamp
from ...pool.task import Task
from .folder import Folder
from .result import Result

_PAUSE = 0.3


class BackgroundSearch:
    def __init__(
        self,
        folder: Folder,
        searched: Callable[[Result, Report], None],
        changed: Callable[[], None],
    ) -> None:
        """`searched` gets a replay with what the search has made of it, whenever there is news."""
        self.crashes: list[Finding] = []
        self.error = ""
        """Why the last search could not be made."""
        self._folder = folder
        self._searched = searched
        self._changed = changed
        self._scan = OpenFileScan()
        self._crashing_files: set[str] = set()
        """They are scanned even when they are closed."""
        self._task = Task()
        self._turn = threading.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._idle = asyncio.Event()
        self._idle.set()
        self._head_log: Path | None = None
        self._head: Stamp = ()
        self._closed = False

    @property
    def is_under_way(self) -> bool:
        return not self._idle.is_set()

    async def ended(self) -> None:
        await self._idle.wait()

    def stop(self, forget: bool) -> None:
        """With `forget`, an edit may have outdated the crashes that were found."""
        self._task.cancel()
        self._idle.set()
        if self._timer is not None:
            self._timer.cancel()
        if forget:
            self.crashes = []

    def start(self, replayed: Result, open_paths: Collection[str]) -> None:
        self.stop(forget=False)
        if self._closed:
            return
        loop, task = asyncio.get_running_loop(), Task()
        self._task, self._head = task, self._head_stamp()
        self._idle.clear()

        def post(callback: Callable[..., None], *values: Any) -> None:
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(lambda: None if task.cancelled else callback(*values))

        paths = {*open_paths, *self._crashing_files}
        thread = threading.Thread(target=self._run, args=(replayed, paths, task, post), daemon=True)
        self._timer = loop.call_later(_PAUSE, thread.start)

    def _run(
        self, replayed: Result, paths: Collection[str], task: Task, post: Callable[..., None]
    ) -> None:
        report, error, crashes = replayed.report, "", list[Finding]()
        with self._turn:
            try:
                task.stop_if_cancelled()
                session = self._folder.session(replayed.project, report.pin, task)
                self._find_the_head_log(session)
                report = session.search(report, lambda e: post(self._searched, replayed, e))
                post(self._searched, replayed, report)
                settings = self._folder.settings
                if settings.scan and not settings.shared_only:
                    for crash in session.crashes(self._scan, paths):
                        crashes = [*crashes, crash]
                        post(self._add_a_crash, crash)
            except Cancelled:
                pass
            except (LadderpinError, OSError) as known:
                error = str(known)
            except Exception as unknown:
                logging.getLogger(__name__).exception("a background search failed")
                error = f"internal error: {unknown!r}"
        post(self._end, replayed, report, crashes, error)

    def _find_the_head_log(self, session: Session) -> None:
        if self._head_log is None:
            with contextlib.suppress(LadderpinError):
                self._head_log = head_log(session.project.root)
                self._head = self._head_stamp()

    def _add_a_crash(self, crash: Finding) -> None:
        self.crashes = [*(known for known in self.crashes if known.id != crash.id), crash]
        self._crashing_files.add(path_of(crash.ref))
        self._changed()

    def _end(self, replayed: Result, report: Report, crashes: list[Finding], error: str) -> None:
        self.crashes, self.error = crashes, error
        self._crashing_files = {path_of(crash.ref) for crash in crashes}
        self._idle.set()
        self._searched(replayed, report)

    def _head_stamp(self) -> Stamp:
        return stamp(self._head_log) if self._head_log else ()

    def head_moved(self) -> bool:
        before, self._head = self._head, self._head_stamp()
        return before != self._head

    def close(self) -> None:
        self._closed = True
        self.stop(forget=True)
