"""Keeps the editor's diagnostics equal to the latest results."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from lsprotocol import types

from ...engine.project.locate import real
from ...model.source import Stamp, stamp
from ..checking.pin_checker import PinChecker
from ..editor.client import Client
from ..editor.documents import Document, Documents, from_disk
from ..editor.positions import Ruler
from . import diagnostics
from .view import view_of


class Publisher:
    def __init__(self, client: Client, documents: Documents) -> None:
        self._client = client
        self._documents = documents
        self._shown: dict[str, list[types.Diagnostic]] = {}
        self._stamps: dict[Path, Stamp] = {}

    def publish(self, checkers: Collection[PinChecker], waiting: Collection[Path] = ()) -> None:
        """Only what differs is sent, but a file that was just opened or saved always hears back."""
        wanted: dict[str, list[types.Diagnostic]] = {}
        # A file that has just vanished loses its marks, but `changed_on_disk` has yet to see it.
        stamps = {file: last for file, last in self._stamps.items() if last != stamp(file)}
        for checker in checkers:
            for file in diagnostics.files_to_mark(checker):
                stamps[file] = self._stamps.get(file) or stamp(file)
                closed = checker.folder.uri_of(file)
                for document in self._documents.showing(file) or [from_disk(closed, file)]:
                    wanted.setdefault(document.uri, []).extend(self._marks(checker, document))
        answered = {each.uri for file in waiting for each in self._documents.showing(real(file))}
        # Clear first: to the client, an old spelling and a new one may be the same file.
        for uri in sorted({*self._shown, *answered} - set(wanted)):
            if self._shown.get(uri) or uri in answered:
                self._client.publish(uri, [])
        for uri, marks in wanted.items():
            if marks != self._shown.get(uri, []) or uri in answered:
                self._client.publish(uri, marks)
        self._shown, self._stamps = wanted, stamps

    def _marks(self, checker: PinChecker, document: Document) -> list[types.Diagnostic]:
        encoding = self._client.encoding
        if checker.is_part_of_the_pin(document.file):
            return list(diagnostics.in_pin(checker, Ruler(document, encoding, ())))
        view = view_of(checker, document, encoding)
        return list(diagnostics.in_source(view)) if view else []

    def changed_on_disk(self) -> list[Path]:
        """Marked files that were written or removed since `saw` or the last call."""
        return [file for file in list(self._stamps) if self.saw(file)]

    def saw(self, file: Path) -> bool:
        if file not in self._stamps:
            return False
        before, self._stamps[file] = self._stamps[file], stamp(file)
        return before != self._stamps[file]
