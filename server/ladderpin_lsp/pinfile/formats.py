"""Turns the files of a pin into its contents and back, in whichever form is right for it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..model.errors import PinError
from ..model.pin import folder_of
from . import text, upgrade
from .contents import Contents, Header
from .folder import files as folder
from .renaming import caught_up
from .shapes import ShapeError, VersionError
from .single_file import writing as single_file
from .single_file.reading import VERSION, require_version

MAIN = ""
"""Stands for the JSON file, among the names of the files in the folder."""
Files = Mapping[str, bytes]
FileChanges = Mapping[str, "bytes | None"]
"""None is for a file that goes."""


class Stored:
    """The files of a pin, and what they say."""

    def __init__(self, path: Path, files: Files, may_be_blank: bool = False) -> None:
        """If it `may_be_blank`, a folder that has lost its JSON file still counts."""
        self.path = path
        self.files = files
        content, self._style = text.decode(path, files.get(MAIN, b""))
        self._document: dict[str, Any] | None = None
        self.is_a_folder = False
        if may_be_blank and not content.strip():
            self.is_a_folder = bool(files.keys() - {MAIN})
            self.contents = folder.read_contents(path, Header(self.is_a_folder), files)
            return
        if MAIN not in files:
            raise PinError(path, "there is no such pin; `ladderpin pin` writes one")
        try:
            self.contents = self._read(text.parse(path, content))
        except VersionError as error:
            raise PinError(path, str(error)) from None
        except ShapeError as error:
            raise PinError(path, f"the pin has the wrong shape: {error}") from None

    def _read(self, document: Any) -> Contents:
        if not isinstance(document, dict) or "ladderpin" not in document:
            cause = "this is not a pin: it has no `ladderpin` version at its top level"
            raise PinError(self.path, cause)
        self._document, version = document, document["ladderpin"]
        if type(version) is not int or version not in (VERSION, folder.FORMAT):
            is_later = type(version) is int and version > folder.FORMAT
            require_version("version", version, folder.FORMAT if is_later else VERSION)
        if version == VERSION:
            return upgrade.from_a_single_file(document)
        require_version("format", document.get("format"), folder.FORMAT)
        self.is_a_folder = True
        return caught_up(folder.read_contents(self.path, folder.read_header(document), self.files))

    @property
    def has_an_earlier_format(self) -> bool:
        return self.contents.header.is_full and not self.is_a_folder

    def with_its_folder(self) -> Stored:
        """Raises PinError if it has none, since the JSON file alone would compare nothing."""
        if self.is_a_folder and not self.contents.blocks:
            cause = f"its folder {folder_of(self.path).name} is missing or empty"
            advice = "restore it from git, or add it to a sparse checkout, and always commit both"
            raise PinError(self.path, f"{cause}; {advice}")
        return self

    def changes_for(self, after: Contents) -> FileChanges:
        """Gives the files that have to change for the pin to say this."""
        if not after.header.is_full:
            document = single_file.updated(self._document, self.contents, after)
            return {} if document == self._document else {MAIN: text.encode(document, self._style)}
        before = self.contents if self.is_a_folder else Contents()
        texts = folder.changed_files(before, after, self.files)
        if not self.is_a_folder:
            texts = {**dict.fromkeys(self.files.keys() - {MAIN}), **texts}
        changes = {name: self._encoded(name, texts[name]) for name in texts}
        if (header := folder.write_header(after.header)) != self._document:
            changes[MAIN] = text.encode(header, self._style)
        return {name: data for name, data in changes.items() if data != self.files.get(name)}

    def _encoded(self, name: str, content: str | None) -> bytes | None:
        """A file keeps the line ends that its checkout gave it."""
        if content is None:
            return None
        is_crlf = b"\r\n" in self.files.get(name, self.files.get(MAIN, b""))
        return text.encode_text(content, text.Style(newline="\r\n" if is_crlf else "\n"))
