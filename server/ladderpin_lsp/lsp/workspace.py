"""The session's folders and pins, and which of them an event touches."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from pathlib import Path
from typing import Any

from lsprotocol import types

from ..engine.project.locate import find_pin, real
from ..model.errors import PinError
from ..model.paths import is_library_file
from ..model.pin import PIN_SUFFIX
from .checking.folder import Folder
from .checking.pin_checker import PinChecker
from .editor import settings
from .editor.client import Client
from .editor.documents import Document, Documents, path_of_uri
from .features import status
from .features.publisher import Publisher
from .features.view import View, view_of

_TYPING_PAUSE = 0.3
_BURST = 0.05


class Workspace:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.documents = Documents()
        self.folders: dict[str, Folder] = {}
        self.checkers: dict[Path, PinChecker] = {}
        self._publisher = Publisher(client, self.documents)
        self._options: dict[str, Any] = {}
        self._pushed: Any = None
        self._configuring: asyncio.Task[None] | None = None
        self._told: set[str] = set()
        self._rootless = False
        self._closed = False

    def start(self, options: Any, uris: list[str]) -> None:
        self._options = options if isinstance(options, dict) else {}
        self._rootless = not uris
        for uri in uris:
            self.add_folder(uri)

    def add_folder(self, uri: str) -> None:
        # Trust comes from the client alone. A workspace's own settings must not be able to give it.
        trusted = self._options.get("trusted")
        if (path := path_of_uri(uri)) and uri not in self.folders:
            decided = trusted if isinstance(trusted, bool) else None
            self.folders[uri] = Folder(self.client, uri, path, decided)

    def remove_folder(self, uri: str) -> None:
        if folder := self.folders.pop(uri, None):
            folder.stop_agents(for_good=True)

    def folder_of(self, path: Path) -> Folder | None:
        around = [each for each in self.folders.values() if real(path).is_relative_to(each.path)]
        return max(around, key=lambda each: len(each.path.parts), default=None)

    def configure(self, pushed: Any = None) -> None:
        """Read the settings again, and find the pins again."""
        self._pushed = pushed or self._pushed
        self._configuring = self.client.spawn(self._configure(self._configuring))

    async def ready(self) -> None:
        while self._configuring is not None and not self._configuring.done():
            await asyncio.wait([self._configuring])

    async def _configure(self, earlier: asyncio.Task[None] | None) -> None:
        if earlier is not None:
            await asyncio.wait([earlier])
        owners: dict[Path, Folder] = {}
        altered = set()
        # Inner folders come last, so a pin belongs to the nearest.
        for folder in sorted(self.folders.values(), key=lambda each: len(each.path.parts)):
            pulled = await self.client.configuration(folder.uri)
            chosen, problems = settings.read(self._options, self._pushed, pulled)
            for problem in problems:
                self._tell_once(problem)
            if chosen != folder.settings:
                folder.settings = chosen
                folder.stop_agents()
                altered.add(folder)
            owners.update(dict.fromkeys(await asyncio.to_thread(folder.find_pins), folder))
        if self._closed:
            return
        for path, checker in list(self.checkers.items()):
            if owners.get(path) is not checker.folder:
                self.checkers.pop(path).close()
        for path, folder in owners.items():
            if path not in self.checkers or folder in altered:
                checker = self.checker(path, folder)
                checker.schedule()
                for document in self.documents.open.values():
                    if checker.concerns(document.file):
                        checker.schedule(document.file, edited=False)
        self._show(())

    def checker(self, pin_path: Path, folder: Folder) -> PinChecker:
        if pin_path not in self.checkers:
            self.checkers[pin_path] = PinChecker(
                pin_path, folder, self.client, self.documents, self._show, self._send_status
            )
        return self.checkers[pin_path]

    def _tell_once(self, problem: str) -> None:
        if problem not in self._told:
            self._told.add(problem)
            self.client.tell(problem, types.MessageType.Warning)

    def _show(self, waiting: Collection[Path]) -> None:
        if self._closed:
            return
        self._publisher.publish(self.checkers.values(), waiting)
        self.client.refresh_lenses()
        self._send_status()
        # The pin is seldom open, so a diagnostic there is not enough.
        for checker in self.checkers.values():
            if checker.error:
                cause = (
                    checker.error.cause if isinstance(checker.error, PinError) else checker.error
                )
                self._tell_once(f"{cause}; nothing in {checker.pin_path.name} is compared")

    def _send_status(self) -> None:
        if self.client.shows_status:
            self.client.server.protocol.notify(status.STATUS, status.status(self.checkers.values()))

    def views(self, document: Document) -> list[View]:
        found = (view_of(each, document, self.client.encoding) for each in self.checkers.values())
        return [view for view in found if view is not None]

    def opened(self, document: Document) -> None:
        pin = find_pin(document.file.parent)
        if pin is not None and real(pin) not in self.checkers:
            if self._rootless and self.folder_of(pin) is None:
                self.add_folder(pin.parent.as_uri())
            if (folder := self.folder_of(pin)) and not folder.settings.pin:
                self.configure()
        self._schedule(document.path, edited=False)

    def typed(self, document: Document, was_unsaved: bool) -> None:
        for checker in self._concerned(document.path):
            live = checker.folder.settings.run == settings.ON_TYPE
            if live and (document.unsaved or was_unsaved):
                checker.schedule(document.path, delay=_TYPING_PAUSE)
            elif not document.unsaved:
                # Undone, or reloaded after a checkout.
                checker.schedule(document.path, delay=_BURST)

    def saved(self, path: Path) -> None:
        self._publisher.saw(real(path))
        if is_library_file(str(path)):
            # No result depends on such a file by name, so they all go with their agents.
            for folder in self.folders.values():
                folder.stop_agents()
                self._check_all_in(folder)
        if path.name.endswith(PIN_SUFFIX) and real(path) not in self.checkers:
            self.configure()
        self._schedule(path)

    def closed(self, document: Document) -> None:
        self._schedule(document.path, edited=document.unsaved or not document.file.exists())

    def changed_on_disk(self, paths: Collection[Path]) -> None:
        for path in paths:
            for document in self.documents.showing(real(path)):
                document.compare_with_disk()
        if any(
            not path.suffix
            or (path.name.endswith(PIN_SUFFIX) and (real(path) in self.checkers) != path.exists())
            for path in paths
        ):
            self.configure()
        for checker in self.checkers.values():
            if touched := [path for path in paths if checker.concerns(real(path))]:
                only_python = all(path.suffix == ".py" for path in touched)
                checker.schedule(touched[0] if only_python else None, delay=_BURST)

    def poll(self) -> None:
        """Not every editor watches files, so look at the few that matter most."""
        changed = self._publisher.changed_on_disk()
        for path, checker in self.checkers.items():
            if checker.pin_was_written():
                changed.append(path)
            if checker.has_other_data() or checker.has_lost_a_folder():
                checker.schedule(delay=_BURST)
            if checker.background.head_moved():
                checker.look_further()
        for folder in self.folders.values():
            if folder.has_another_environment():
                self._check_all_in(folder)
        if changed:
            self.changed_on_disk(changed)
        mains = (folder.main_pin for folder in self.folders.values())
        if any(pin not in self.checkers and pin.is_file() for pin in mains):
            if self._configuring is None or self._configuring.done():
                self.configure()

    def _check_all_in(self, folder: Folder) -> None:
        for checker in self.checkers.values():
            if checker.folder is folder:
                checker.schedule(delay=_BURST)

    def _concerned(self, path: Path) -> list[PinChecker]:
        checkers = self.checkers.values()
        return [each for each in checkers if each.concerns(path) or each.concerns(real(path))]

    def _schedule(self, path: Path, edited: bool = True) -> None:
        for checker in self._concerned(path):
            checker.schedule(path, edited=edited)

    def stop_checking(self) -> None:
        self._closed = True
        for checker in self.checkers.values():
            checker.close()

    def stop_agents(self) -> None:
        for folder in self.folders.values():
            folder.stop_agents(for_good=True)
