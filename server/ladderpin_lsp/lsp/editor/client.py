"""What the server says to the editor, as far as that editor can hear it."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Coroutine
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ...model.text import printable
from .settings import SECTION

T = TypeVar("T")
_REPLY_SECONDS = 5


def _inert(text: str) -> str:
    """VS Code would make a link, even to a command, of `[text](target)`."""
    return printable(text).replace("](", "] (")


class Client:
    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self._background: set[asyncio.Task[Any]] = set()

    def supports(self, capability: str) -> Any:
        found: Any = self.server.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return found

    @property
    def shows_status(self) -> bool:
        """Whether the client has a status item of its own, fed by `ladderpin/status`."""
        experimental = self.supports("experimental")
        return isinstance(experimental, dict) and experimental.get("ladderpinStatus") is True

    @property
    def reads_markdown(self) -> bool:
        """In a hover. A client that names no format is taken to."""
        formats = self.supports("text_document.hover.content_format")
        return not formats or types.MarkupKind.Markdown in formats

    @property
    def encoding(self) -> str:
        chosen = self.server.workspace.position_encoding
        return str(getattr(chosen, "value", chosen))

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.ensure_future(work)
        self._background.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._background.discard(task)
        if not task.cancelled() and task.exception():
            logging.getLogger(SECTION).error("background work failed", exc_info=task.exception())

    async def reply(
        self, request: Awaitable[T], seconds: float | None = _REPLY_SECONDS
    ) -> T | None:
        """None if the client refuses or ignores the request."""
        try:
            return await asyncio.wait_for(asyncio.shield(request), seconds)
        except (JsonRpcException, asyncio.TimeoutError):
            return None

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        text = "ladderpin: " + _inert(message)
        self.server.window_show_message(types.ShowMessageParams(type=kind, message=text))

    async def ask(
        self, question: str, *choices: str, kind: types.MessageType = types.MessageType.Warning
    ) -> str | None:
        params = types.ShowMessageRequestParams(
            type=kind,
            message=_inert(question),
            actions=[types.MessageActionItem(title=choice) for choice in choices],
        )
        chosen = await self.reply(self.server.window_show_message_request_async(params), None)
        return chosen.title if chosen else None

    async def show_file(self, path: Path, otherwise: str) -> None:
        """Helix opens a file without advertising that it can, so every client is asked."""
        params = types.ShowDocumentParams(uri=path.as_uri(), take_focus=True)
        result = await self.reply(self.server.window_show_document_async(params))
        if not (result and result.success):
            self.tell(f"{otherwise} {path}")

    async def show_place(self, uri: str, line: int) -> None:
        start = types.Position(line=line, character=0)
        params = types.ShowDocumentParams(
            uri=uri, take_focus=True, selection=types.Range(start, start)
        )
        await self.reply(self.server.window_show_document_async(params))

    async def configuration(self, uri: str) -> Any:
        if not self.supports("workspace.configuration"):
            return None
        item = types.ConfigurationItem(scope_uri=uri, section=SECTION)
        params = types.ConfigurationParams(items=[item])
        found = await self.reply(self.server.workspace_configuration_async(params))
        return found[0] if found else None

    async def watch_files(self) -> None:
        if self.supports("workspace.did_change_watched_files.dynamic_registration"):
            globs = (
                "**/*.{py,sql,js,mjs,cjs,jsx,ts,tsx,pin}",
                "**/*.pin.json",
                "**/pyproject.toml",
            )
            registration = types.Registration(
                id="ladderpin-files",
                method=types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
                register_options={"watchers": [{"globPattern": each} for each in globs]},
            )
            params = types.RegistrationParams(registrations=[registration])
            await self.reply(self.server.client_register_capability_async(params))

    def refresh_lenses(self) -> None:
        if self.supports("workspace.code_lens.refresh_support"):
            self.spawn(self.reply(self.server.workspace_code_lens_refresh_async(None)))

    def publish(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri=uri, diagnostics=diagnostics)
        self.server.text_document_publish_diagnostics(params)
