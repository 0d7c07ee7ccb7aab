"""A test client that behaves like an editor, in front of a real server process."""

import asyncio
import os
import sys
import time
from pathlib import Path

import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcMethodNotFound
from pygls.protocol import default_converter
from pygls.uris import to_fs_path
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

SERVER = (str(Path(sys.executable).with_name("ladderpin-lsp")), "--stdio")
_OPTIONS = {"trusted": True, "heldLens": True}
"""A lens on every function is how a test sees that a check has ended."""
START = types.Position(0, 0)


class _Client(pytest_lsp.LanguageClient):
    async def server_exit(self, server):
        """Some tests end the server on purpose."""


def _converter():
    """lsprotocol takes a code action that has a command for a bare command."""
    converter = default_converter()
    converter.register_structure_hook(
        types.Command | types.CodeAction,
        lambda data, _: converter.structure(data, types.CodeAction),
    )
    return converter


async def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.01)
    return result


class Editor:
    def __init__(self, home):
        self.home = home
        self.published = []
        self.questions = []
        self.progress = []
        self.lens_refreshes = 0
        self.status = {"busy": True, "notes": []}
        self.client = _Client(converter_factory=_converter)

    async def start(
        self,
        *projects,
        options=None,
        answer=None,
        encoding="utf-16",
        shows_documents=True,
        server=SERVER,
        process_id=None,
        folder_uris=None,
        configuration=None,
        shows_status=False,
        hover_formats=None,
        drive="",
    ):
        """With `drive`, the server is told of every file as being on that."""
        self.project = projects[0]
        self._uris_start = f"file:///{drive}/" if drive else "file:///"

        def publish(params):
            self.published.append((params.uri, list(params.diagnostics)))

        def ask(params):
            self.questions.append(params.message)
            return next((each for each in params.actions if each.title == answer), None)

        def refresh(_):
            self.lens_refreshes += 1

        def take_status(params):
            self.status = params._asdict()

        def refuse(_):
            raise JsonRpcMethodNotFound("this editor opens no documents")

        features = {
            **DEFAULT_CLIENT_FEATURES,
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: publish,
            types.WINDOW_SHOW_MESSAGE_REQUEST: ask,
            types.WORKSPACE_CODE_LENS_REFRESH: refresh,
            "ladderpin/status": take_status,
            types.PROGRESS: lambda params: self.progress.append((params.token, params.value)),
            types.WORKSPACE_CONFIGURATION: lambda params: [configuration for _ in params.items],
        }
        if not shows_documents:
            features[types.WINDOW_SHOW_DOCUMENT] = refuse
            self.client.report_server_error = lambda *_: None
        register_lsp_features(self.client, features)
        (self.home / "tmp").mkdir(parents=True, exist_ok=True)
        places = {"HOME": self.home, "XDG_STATE_HOME": self.home, "TMPDIR": self.home / "tmp"}
        await self.client.start_io(*server, env={**os.environ, **places})
        self.process = self.client._server
        uris = [self.uri(each.root) for each in projects] if folder_uris is None else folder_uris
        capabilities = types.ClientCapabilities(
            experimental={"ladderpinStatus": shows_status},
            general=types.GeneralClientCapabilities(position_encodings=[encoding]),
            text_document=types.TextDocumentClientCapabilities(
                hover=types.HoverClientCapabilities(content_format=hover_formats)
            ),
            window=types.WindowClientCapabilities(work_done_progress=True),
            workspace=types.WorkspaceClientCapabilities(
                configuration=True,
                code_lens=types.CodeLensWorkspaceClientCapabilities(refresh_support=True),
            ),
        )
        await self.client.initialize_session(
            types.InitializeParams(
                capabilities=capabilities,
                process_id=process_id,
                workspace_folders=[types.WorkspaceFolder(uri, "folder") for uri in uris],
                initialization_options=_OPTIONS if options is None else options,
            )
        )

    async def stop(self):
        if self.process.returncode is None:
            await self.client.shutdown_session()
            assert await asyncio.wait_for(self.process.wait(), 30) == 0
        await self.client.stop()

    def uri(self, name):
        """A name under src/ of the first project, a path, or a URI."""
        if str(name).startswith("file:"):
            return name
        return (self.project.root / "src" / name).as_uri().replace("file:///", self._uris_start)

    def _file(self, name):
        return Path(to_fs_path(self.uri(name).replace(self._uris_start, "file:///")))

    def _document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    async def _answered(self, name, send):
        uri, seen = self.uri(name), len(self.published)
        send()
        await until(lambda: any(each == uri for each, _ in self.published[seen:]))

    async def open(self, name="app.py", wait=True):
        text = self._file(name).read_bytes().decode()
        item = types.TextDocumentItem(self.uri(name), "python", 1, text)
        params = types.DidOpenTextDocumentParams(item)
        if wait:
            await self._answered(name, lambda: self.client.text_document_did_open(params))
        else:
            self.client.text_document_did_open(params)

    def type(self, text, name="app.py"):
        version = types.VersionedTextDocumentIdentifier(version=2, uri=self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text=text)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(version, [change]))

    def save(self, text, name="app.py"):
        self._file(name).write_bytes(text.encode())
        self.type(text, name)
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self._document(name)))

    def close(self, name="app.py"):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self._document(name)))

    def files_changed(self, *names):
        events = [types.FileEvent(self.uri(each), types.FileChangeType.Changed) for each in names]
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(events))

    def diagnostics(self, name="app.py"):
        return dict(self.published).get(self.uri(name), [])

    async def shows(self, *codes, name="app.py"):
        """Wait until the file has exactly these diagnostics."""
        try:
            await until(lambda: [each.code for each in self.diagnostics(name)] == list(codes))
        except AssertionError:
            raise AssertionError(f"expected {codes}: {self.published} {self.messages}") from None
        return self.diagnostics(name)

    async def counts(self, **numbers):
        """Wait until the status has these, and no check is under way."""
        try:
            await until(lambda: {**numbers, "busy": False}.items() <= self.status.items())
        except AssertionError:
            raise AssertionError(f"expected {numbers}: {self.status} {self.messages}") from None

    async def review(self):
        """The rows of each group."""

        def plain(found):
            if hasattr(found, "_asdict"):
                return {key: plain(each) for key, each in found._asdict().items()}
            return [plain(each) for each in found] if isinstance(found, list) else found

        groups = await self.client.protocol.send_request_async("ladderpin/review", {})
        return {each["title"]: each["items"] for each in plain(groups)}

    @property
    def messages(self):
        return [each.message for each in self.client.messages]

    async def told(self, words):
        return await until(lambda: next((each for each in self.messages if words in each), None))

    async def hover(self, position, name="app.py"):
        params = types.HoverParams(self._document(name), position)
        found = await self.client.text_document_hover_async(params)
        return found and found.contents.value

    async def lenses(self, name="app.py"):
        params = types.CodeLensParams(self._document(name))
        return list(await self.client.text_document_code_lens_async(params))

    async def lens_titles(self, name="app.py"):
        """Once the server has finished checking."""
        while True:
            titles = [each.command.title for each in await self.lenses(name)]
            if not any("being checked" in title for title in titles):
                return titles
            await asyncio.sleep(0.01)

    async def actions(self, position=START, name="app.py", automatic=False):
        """The commands on offer, by title."""
        kind = types.CodeActionTriggerKind.Automatic if automatic else None
        context = types.CodeActionContext(self.diagnostics(name), trigger_kind=kind)
        found = await self.client.text_document_code_action_async(
            types.CodeActionParams(self._document(name), types.Range(position, position), context)
        )
        assert all(each.kind == "quickfix" for each in found)
        return {each.title: each.command for each in found}

    async def execute(self, command, *arguments, **more):
        """A command's name and arguments, or an offered command with keys to add."""
        if not isinstance(command, str):
            command, arguments = command.command, [{**command.arguments[0], **more}]
        params = types.ExecuteCommandParams(command=command, arguments=list(arguments))
        return await self.client.workspace_execute_command_async(params)

    async def shown_file(self):
        await until(lambda: self.client.shown_documents)
        return Path(to_fs_path(self.client.shown_documents.pop().uri))
