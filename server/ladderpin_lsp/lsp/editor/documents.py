"""Open buffers, and the one file behind a client's many spellings of a URI."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ...engine.project.locate import real
from ...model.source import read_for_display, split_lines


def path_of_uri(uri: str) -> Path | None:
    """None for anything but a file."""
    parts = urlsplit(uri, allow_fragments=False)
    if parts.scheme != "file":
        return None
    host = f"//{parts.netloc}" if parts.netloc not in ("", "localhost") else ""
    # Python looks for a drive's colon before it unquotes.
    path = url2pathname((host + parts.path).replace("%3A", ":").replace("%3a", ":"))
    return Path(os.path.abspath(path)) if "\0" not in path else None


@dataclass
class Document:
    uri: str
    path: Path
    file: Path
    """With links resolved."""
    lines: list[str]
    unsaved: bool = False

    def compare_with_disk(self) -> None:
        saved = read_for_display(str(self.file)).lstrip("\ufeff")
        self.unsaved = "\n".join(self.lines).lstrip("\ufeff") != "\n".join(split_lines(saved))


class Documents:
    def __init__(self) -> None:
        self.open: dict[str, Document] = {}

    def put(self, uri: str, text: str) -> Document | None:
        path = path_of_uri(uri)
        if path is None:
            return None
        document = self.open[uri] = Document(uri, path, real(path), split_lines(text))
        document.compare_with_disk()
        return document

    def get(self, uri: str) -> Document | None:
        """The open buffer under any spelling, or else the file as it is on disk."""
        if uri in self.open:
            return self.open[uri]
        path = path_of_uri(uri)
        if path is None:
            return None
        return next(iter(self.showing(real(path))), None) or from_disk(uri, path)

    def showing(self, file: Path) -> list[Document]:
        return [document for document in self.open.values() if document.file == file]


def from_disk(uri: str, path: Path) -> Document:
    return Document(uri, path, real(path), split_lines(read_for_display(str(path))))
