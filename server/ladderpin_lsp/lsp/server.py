"""Connects LSP methods to the workspace. No handler waits for a probe, except a command's."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from .. import __version__
from .commands.pins import Commands
from .editor.client import Client
from .editor.documents import path_of_uri
from .editor.positions import Ruler
from .editor.scratch import Scratch
from .features import actions, review
from .features.hover import hover
from .workspace import Workspace

_POLL_SECONDS = 1.0
_EVERY_FILE = types.FileOperationRegistrationOptions(
    filters=[types.FileOperationFilter(types.FileOperationPattern(glob="**"), scheme="file")]
)


class _Protocol(LanguageServerProtocol):
    def handle_message(self, message: Any) -> None:
        """After `shutdown` a request is to get an error, and pygls sends nothing."""
        if self._shutdown and hasattr(message, "method") and hasattr(message, "id"):
            error = JsonRpcInvalidRequest("the server has been shut down").to_response_error()
            self._send_response(message.id, error=error)
        else:
            super().handle_message(message)


class Server(LanguageServer):
    def __init__(self) -> None:
        # pygls's incremental sync corrupts a buffer that holds a form feed or U+2028.
        super().__init__(
            "ladderpin", __version__, types.TextDocumentSyncKind.Full, protocol_cls=_Protocol
        )
        self.client = Client(self)
        self.pins = Workspace(self.client)
        self._scratch = Scratch()
        self._orderly = False
        self._register_lifecycle()
        _register_documents(self, self.pins)
        _register_workspace(self, self.pins)
        _register_requests(self, self.pins)
        commands = Commands(self.pins, self._scratch)
        for name in commands.handlers:
            self._register_command(commands, name)

    def _register_command(self, commands: Commands, name: str) -> None:
        # pygls would coerce named parameters, turning `null` into "None". Before Python 3.11 it
        # also fails unless the first parameter is the server or is annotated with a class.
        async def handler(ls: LanguageServer, *arguments: Any) -> Any:
            # A cancelled request gets its reply from pygls, which would let the command run on.
            request, task = (
                ls.protocol._request_futures.get(ls.protocol.msg_id or 0),
                asyncio.current_task(),
            )
            if request is not None and task is not None:
                request.add_done_callback(lambda done: done.cancelled() and task.cancel())
            return await commands.execute(name, arguments)

        self.command(name)(handler)

    def _register_lifecycle(self) -> None:
        @self.feature(types.INITIALIZE)
        def initialize(params: types.InitializeParams) -> None:
            root = params.root_uri or (params.root_path and Path(params.root_path).as_uri())
            uris = [folder.uri for folder in params.workspace_folders or ()]
            self.pins.start(params.initialization_options, uris or ([root] if root else []))

        @self.feature(types.INITIALIZED)
        def initialized(_: types.InitializedParams) -> None:
            self.pins.configure()
            self.client.spawn(self.client.watch_files())
            self.client.spawn(self._poll())
            if sys.platform != "win32":
                for each in (signal.SIGTERM, signal.SIGHUP):
                    asyncio.get_running_loop().add_signal_handler(each, self.leave)

        @self.feature(types.SHUTDOWN)
        async def shutdown(_: Any) -> None:
            self._orderly = True
            self.pins.stop_checking()
            await asyncio.to_thread(self._wind_down)

    async def _poll(self) -> None:
        # An id that is unknown from the start belongs to another machine or container.
        editor = self.process_id if self.process_id and _is_alive(self.process_id) else None
        try:
            while editor is None or _is_alive(editor):
                self.pins.poll()
                await asyncio.sleep(_POLL_SECONDS)
        except asyncio.CancelledError:
            # The loop is closing, and would wait for any thread that is still probing.
            self.pins.stop_checking()
            raise
        self.leave()

    def _wind_down(self) -> None:
        self._scratch.close()
        self.pins.stop_agents()

    def leave(self) -> NoReturn:
        """End the process. pygls would wait for its thread, which may be blocked on stdin."""
        self.pins.stop_checking()
        self._wind_down()
        os._exit(0 if self._orderly else 1)

    def shutdown(self) -> None:
        self.leave()

    def report_server_error(self, error: Exception, source: Any) -> None:
        logging.getLogger(__name__).error("a message could not be handled: %s", error)


def _is_alive(process: int) -> bool:
    if sys.platform == "win32":
        # There, signal 0 would interrupt the editor. Its end closes stdin, which is enough.
        return True
    with contextlib.suppress(PermissionError):
        try:
            os.kill(process, 0)
        except (ProcessLookupError, OverflowError):
            return False
    return True


def _register_documents(server: LanguageServer, workspace: Workspace) -> None:
    documents = workspace.documents

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        if document := documents.put(params.text_document.uri, params.text_document.text):
            workspace.opened(document)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        before = documents.open.get(params.text_document.uri)
        if before and params.content_changes:
            if document := documents.put(before.uri, params.content_changes[-1].text):
                workspace.typed(document, before.unsaved)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE, types.SaveOptions(include_text=False))
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        if document := documents.get(params.text_document.uri):
            document.compare_with_disk()
            workspace.saved(document.path)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        if document := documents.open.pop(params.text_document.uri, None):
            workspace.closed(document)


def _register_workspace(server: LanguageServer, workspace: Workspace) -> None:
    def changed(uris: Iterable[str]) -> None:
        workspace.changed_on_disk([path for uri in uris if (path := path_of_uri(uri))])

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def did_change_files(params: types.DidChangeWatchedFilesParams) -> None:
        changed(each.uri for each in params.changes)

    @server.feature(types.WORKSPACE_DID_RENAME_FILES, _EVERY_FILE)
    def did_rename(params: types.RenameFilesParams) -> None:
        changed(uri for each in params.files for uri in (each.old_uri, each.new_uri))

    @server.feature(types.WORKSPACE_DID_DELETE_FILES, _EVERY_FILE)
    def did_delete(params: types.DeleteFilesParams) -> None:
        changed(each.uri for each in params.files)

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def did_change_configuration(params: types.DidChangeConfigurationParams) -> None:
        workspace.configure(params.settings)

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def did_change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
        for folder in params.event.removed:
            workspace.remove_folder(folder.uri)
        for folder in params.event.added:
            workspace.add_folder(folder.uri)
        workspace.configure()


def _register_requests(server: LanguageServer, workspace: Workspace) -> None:
    documents = workspace.documents

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def on_hover(params: types.HoverParams) -> types.Hover | None:
        document = documents.get(params.text_document.uri)
        if document is None:
            return None
        return hover(workspace.views(document), params.position, workspace.client.reads_markdown)

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def on_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        document = documents.get(params.text_document.uri)
        return actions.lenses(workspace.views(document)) if document else []

    @server.feature(review.REVIEW)
    def on_review(_: Any) -> list[review.Json]:
        return review.review(workspace.checkers.values())

    quick_fixes = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, quick_fixes)
    def on_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        document = documents.get(params.text_document.uri)
        if document is None:
            return []
        ruler = Ruler(document, workspace.client.encoding, ())
        views, folder = workspace.views(document), workspace.folder_of(document.path)
        return actions.actions(params, ruler, views, folder, workspace.checkers)
