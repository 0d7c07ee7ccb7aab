"""Runs engine work on a thread, with work-done progress and cancelling."""

from __future__ import annotations

import asyncio
import uuid
from typing import Callable, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from ...pool.task import Task
from .client import Client

T = TypeVar("T")
_BETWEEN_REPORTS = 0.1


class Work(Task):
    def __init__(
        self, client: Client, title: str | None, quiet_for: float = 0, token: str | None = None
    ) -> None:
        """Nothing is shown without a title, or of work that ends within `quiet_for` seconds.

        `token` names a progress bar that the client has already made.
        """
        super().__init__()
        self._client = client
        self._title = title
        self._quiet_for = quiet_for
        self._given_token = token
        self._report = types.WorkDoneProgressReport()

    async def run(self, job: Callable[[], T]) -> T:
        running = asyncio.ensure_future(asyncio.to_thread(job))
        if self._title and self._client.supports("window.work_done_progress"):
            self._client.spawn(self._show(self._title, running))
        try:
            return await running
        except asyncio.CancelledError:
            self.cancel()
            raise

    async def _show(self, title: str, running: asyncio.Future[T]) -> None:
        if self._quiet_for and (await asyncio.wait([running], timeout=self._quiet_for))[0]:
            return
        bar, token = self._client.server.work_done_progress, self._given_token
        if token is None:
            try:
                await bar.create_async(token := str(uuid.uuid4()))
            except JsonRpcException:
                return
        bar.begin(token, types.WorkDoneProgressBegin(title=title, cancellable=True))
        bar.tokens[token].add_done_callback(lambda _: self.cancel())
        shown = types.WorkDoneProgressReport()
        while not (await asyncio.wait([running], timeout=_BETWEEN_REPORTS))[0]:
            if shown != (shown := self._report):
                bar.report(token, shown)
        bar.end(token, types.WorkDoneProgressEnd())
        bar.tokens.pop(token, None)

    def show(self, share: float | None, words: str) -> None:
        percentage = None if share is None else int(share * 100)
        self._report = types.WorkDoneProgressReport(message=words, percentage=percentage)
