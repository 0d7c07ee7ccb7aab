"""What every command needs: its argument read, its pin found, and its write seen through."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, Callable, TypeVar

from lsprotocol import types

from ...engine.project.locate import real
from ...engine.session import Changes, Session, find_outcome, require_reason
from ...model.errors import Cancelled, LadderpinError
from ...model.outcomes import Outcome, Report
from ...pool.task import Task
from ...verdicts import phrases
from ..checking.folder import UNTRUSTED, Folder
from ..checking.pin_checker import PinChecker
from ..editor.documents import Documents, path_of_uri
from ..editor.progress import Work
from ..editor.scratch import Scratch
from ..editor.settings import ON_TYPE
from ..workspace import Workspace
from .aftermath import Aftermath, Execute

T = TypeVar("T")
Json = dict[str, Any]
Write = Callable[[Session, PinChecker, "str | None"], Changes]
"""Is given the text that was asked for."""


def get(argument: Json, key: str, kind: type[T]) -> T | None:
    value = argument.get(key)
    if value is not None and not isinstance(value, kind):
        raise LadderpinError(f"`{key}` in the argument of the command must be a {kind.__name__}")
    return value


def get_texts(argument: Json, key: str) -> list[str]:
    found = get(argument, key, list) or []
    if not all(isinstance(each, str) and each for each in found):
        raise LadderpinError(f"`{key}` in the argument of the command must be a list of strings")
    return found


def require_saved(documents: Documents, folder: Folder) -> None:
    """Under `onType`, the verdicts on the screen are of text that a command would not find."""
    files = (each.file for each in documents.open.values() if each.unsaved)
    unsaved = [e.name for e in files if e.suffix == ".py" and e.is_relative_to(folder.path)]
    if unsaved and folder.settings.run == ON_TYPE:
        names = phrases.some(unsaved, "and")
        raise LadderpinError(f"save {names} first, since the pin is written from saved files")


class CommandContext:
    def __init__(self, workspace: Workspace, scratch: Scratch, execute: Execute) -> None:
        self._aftermath = Aftermath(workspace.client, execute)
        self._workspace = workspace
        self._client = workspace.client
        self._scratch = scratch

    def path(self, argument: Json, key: str) -> Path | None:
        text = get(argument, key, str)
        return real(path_of_uri(text) or text) if text else None

    def checkers(self, argument: Json) -> list[PinChecker]:
        """The pin that the argument names, or those around its `uri`, or all."""
        pin_path, path = self.path(argument, "pin"), self.path(argument, "uri")
        found = [
            checker
            for checker in self._workspace.checkers.values()
            if pin_path in (None, checker.pin_path)
            and (path is None or checker.concerns(path) or checker.pin_path.is_relative_to(path))
        ]
        if not found:
            raise LadderpinError("there is no pin here; run `ladderpin pin` first")
        return found

    def find(self, argument: Json) -> tuple[PinChecker, Outcome]:
        ref = get(argument, "ref", str)
        if not ref:
            raise LadderpinError("the argument of the command has no `ref`")
        for checker in self.checkers(argument):
            for result in reversed(checker.results()):
                if outcome := find_outcome(result.report, ref):
                    return checker, outcome
        raise LadderpinError(f"there is no verdict on {ref}; check again")

    def find_ref(self, argument: Json, ref: str) -> tuple[PinChecker, Report]:
        """Also one that is not pinned, and so has no verdict."""
        for checker in self.checkers(argument):
            for result in reversed(checker.results()):
                if ref in result.report.not_pinned or find_outcome(result.report, ref):
                    return checker, result.report
        raise LadderpinError(f"there is no verdict on {ref}; check again")

    def work(self, doing: str, argument: Json) -> Work:
        return Work(self._client, f"ladderpin: {doing}", token=get(argument, "progress", str))

    async def require_trust(self, folder: Folder) -> None:
        if not await folder.consent.obtain(again=True):
            raise LadderpinError(UNTRUSTED)

    def folder(self, argument: Json) -> Folder:
        path, folders = self.path(argument, "uri"), list(self._workspace.folders.values())
        if path is None and len(folders) == 1:
            return folders[0]
        if path is None or (folder := self._workspace.folder_of(path)) is None:
            raise LadderpinError("name a workspace folder, as `uri`")
        return folder

    async def write(
        self,
        checkers: list[PinChecker],
        argument: Json,
        write: Write,
        about: list[str],
        key: str = "reason",
    ) -> Json:
        """`about` describes what the text under `key` is needed for. It is empty if none is."""
        text = get(argument, key, str)
        if text is not None:
            require_reason(text)
        for checker in checkers:
            await self.require_trust(checker.folder)
            require_saved(self._workspace.documents, checker.folder)
        if text is None and about:
            path = self._scratch.ask(key, about, self._later(checkers, write))
            self._client.spawn(self._client.show_file(path, f"write the {key}, and save, in"))
            return {"pending": path.as_uri()}
        work, total = self.work("writing the pin", argument), Changes()
        results = await work.run(lambda: [write(e.session(work), e, text) for e in checkers])
        self._announce(checkers, results, text)
        for checker, changes in zip(checkers, results):
            total.add(changes)
            await checker.settled()
        return asdict(total)

    def _later(self, checkers: list[PinChecker], write: Write) -> Callable[[str], bool]:
        loop = asyncio.get_running_loop()

        def post(callback: Callable[..., None], *values: Any) -> None:
            # The session may have ended by now. The accept must land all the same.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(callback, *values)

        def use(text: str) -> bool:
            try:
                results = [write(each.session(Task()), each, text) for each in checkers]
            except (LadderpinError, Cancelled) as error:
                post(self._client.tell, str(error) or "interrupted", types.MessageType.Error)
                return False
            post(self._announce, checkers, results, text)
            return not any(each.refused for each in results)

        return use

    def _announce(
        self, checkers: list[PinChecker], results: list[Changes], text: str | None
    ) -> None:
        for checker, changes in zip(checkers, results):
            checker.schedule(force=True)
            self._aftermath.tell(checker, changes, text)
