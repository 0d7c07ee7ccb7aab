"""Searches the open files while nothing else is going on."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import threading
from collections.abc import Collection
from typing import Callable

from ...engine.commands.search_open_files import OpenFileSearch
from ...engine.project.locate import Project
from ...model.errors import Cancelled, LadderpinError
from ...model.findings import Finding
from ...model.outcomes import Report
from ...model.refs import path_of
from ...model.source import Stamp, stamp
from ...pool.task import Task
from ..editor.settings import OFF
from .folder import Folder

_PAUSE = 0.3


class BackgroundSearch:
    def __init__(self, folder: Folder, changed: Callable[[], None]) -> None:
        self.findings: list[Finding] = []
        self.not_searched: tuple[str, ...] = ()
        self._unsettled: set[str] = set()
        """The files in which something was found. They are searched even when they are closed."""
        self._folder = folder
        self._changed = changed
        self._search = OpenFileSearch()
        self._task = Task()
        self._turn = threading.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._head: Stamp = ()
        self._closed = False

    def stop(self, forget: bool) -> None:
        """With `forget`, an edit may have outdated what was found."""
        self._task.cancel()
        if self._timer is not None:
            self._timer.cancel()
        if forget:
            self.findings = []

    def start(self, project: Project, report: Report, paths: Collection[str]) -> None:
        if self._closed:
            return
        self.stop(forget=False)
        settings, loop, task = self._folder.settings, asyncio.get_running_loop(), Task()
        paths = {*paths, *self._unsettled}
        if (
            not paths
            or settings.run == OFF
            or settings.shared_only
            or not (settings.diff or settings.scan)
        ):
            return self._show([])
        self._task = task

        def post(found: list[Finding], complete: bool) -> None:
            def show() -> None:
                if not task.cancelled:
                    new = {each.id for each in found}
                    kept = [each for each in self.findings if each.id not in new]
                    if complete:
                        self._unsettled = set()
                    self._unsettled.update(path_of(each.ref) for each in found)
                    self._show(found if complete else [*kept, *found], self._search.not_searched)

            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(show)

        def search() -> None:
            found: list[Finding] = []
            with self._turn:
                try:
                    task.stop_if_cancelled()
                    session = self._folder.session(project, None, task, aside=True)
                    for each in session.search_open_files(
                        self._search,
                        report,
                        paths,
                        differences=settings.diff,
                        crashes=settings.scan,
                    ):
                        found = [*found, each]
                        post(found, complete=False)
                except (Cancelled, LadderpinError, OSError):
                    # The check reports any fault of the set-up, and the next save tries again.
                    pass
                except Exception:
                    logging.getLogger(__name__).exception("a background search failed")
                if self._closed:
                    self._search.close()
            post(found, complete=True)

        self._head = self._head_stamp()
        self._timer = loop.call_later(_PAUSE, threading.Thread(target=search, daemon=True).start)

    def _show(self, findings: list[Finding], not_searched: tuple[str, ...] = ()) -> None:
        if (findings, not_searched) != (self.findings, self.not_searched):
            self.findings, self.not_searched = findings, not_searched
            self._changed()

    def _head_stamp(self) -> Stamp:
        return stamp(self._search.head_log) if self._search.head_log else ()

    def head_moved(self) -> bool:
        before, self._head = self._head, self._head_stamp()
        return before != self._head

    def close(self) -> None:
        self._closed = True
        self.stop(forget=True)
        self._search.close()
