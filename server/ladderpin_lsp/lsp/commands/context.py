"""What every command needs: its argument read, its pin found, and its write seen through."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, Callable, TypeVar

from lsprotocol import types

from ...engine.commands.verify import drop
from ...engine.project.locate import real
from ...engine.session import Changes, find_outcome, require_reason
from ...evidence.manifest import Manifest
from ...model.errors import Cancelled, LadderpinError
from ...model.outcomes import Outcome
from ...model.refs import name_of
from ...model.text import count
from ...pool.task import Task
from ...verdicts import phrases
from ..checking.folder import UNTRUSTED, Folder
from ..checking.pin_checker import PinChecker
from ..editor.documents import path_of_uri
from ..editor.progress import Work
from ..editor.scratch import Scratch
from ..workspace import Workspace

RETIRE = "Retire"
T = TypeVar("T")
Json = dict[str, Any]
Write = Callable[["str | None", Task], Changes]


def get(argument: Json, key: str, kind: type[T]) -> T | None:
    value = argument.get(key)
    if value is not None and not isinstance(value, kind):
        raise LadderpinError(f"`{key}` in the argument of the command must be a {kind.__name__}")
    return value


class CommandContext:
    def __init__(self, workspace: Workspace, scratch: Scratch) -> None:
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
        reason = get(argument, key, str)
        if reason is not None:
            require_reason(reason)
        for checker in checkers:
            await self.require_trust(checker.folder)
        if reason is None and about:
            path = self._scratch.ask(key, about, self._later(checkers, write))
            self._client.spawn(self._client.show_file(path, f"write the {key}, and save, in"))
            return {"pending": path.as_uri()}
        work = self.work("writing the pin", argument)
        changes = await work.run(lambda: write(reason, work))
        self._announce(checkers, changes)
        for checker in checkers:
            await checker.settled()
        return asdict(changes)

    def _later(self, checkers: list[PinChecker], write: Write) -> Callable[[str], bool]:
        loop = asyncio.get_running_loop()

        def post(callback: Callable[..., None], *values: Any) -> None:
            # The session may have ended by now. The accept must land all the same.
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(callback, *values)

        def use(reason: str) -> bool:
            try:
                changes = write(reason, Task())
            except (LadderpinError, Cancelled) as error:
                post(self._client.tell, str(error) or "interrupted", types.MessageType.Error)
                return False
            post(self._announce, checkers, changes)
            return not changes.refused

        return use

    def _announce(self, checkers: list[PinChecker], changes: Changes) -> None:
        for checker in checkers:
            checker.schedule(force=True)
        done = [
            f"{c.action} {name_of(c.ref)}" + (f" ({c.detail})" if c.detail else "")
            for c in changes.done
        ]
        refused = [f"{name_of(ref)}: {why}" for ref, why in changes.refused.items()]
        notes = _first_few(done)
        if changes.left:
            notes.append(f"{count(len(changes.left), 'function')} left to decide on")
        if changes.unchecked:
            notes.append(phrases.unchecked(changes.unchecked))
        if notes or not refused:
            self._client.tell("; ".join(notes) or "the pin is up to date")
        if changes.outdated_tests:
            self._client.spawn(self._offer_to_retire(checkers, changes.outdated_tests))
        if refused:
            self._client.tell("refused " + "; ".join(_first_few(refused)), types.MessageType.Error)

    async def _offer_to_retire(self, checkers: list[PinChecker], ids: list[str]) -> None:
        tests = count(len(ids), "saved regression test")
        if (
            await self._client.ask(f"ladderpin: retire {tests} of the old answer?", RETIRE, "Keep")
            != RETIRE
        ):
            return
        try:
            for root in {checker.load()[0].root for checker in checkers}:
                if here := [key for key in ids if key in Manifest(root).records]:
                    await asyncio.to_thread(drop, root, here)
        except LadderpinError as error:
            self._client.tell(str(error), types.MessageType.Error)
        else:
            self._client.tell(f"retired {tests}")


def _first_few(items: list[str]) -> list[str]:
    return items if len(items) <= 4 else [*items[:3], f"{len(items) - 3} more"]
