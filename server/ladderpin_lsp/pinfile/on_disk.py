"""Reads and writes all the files of a pin as one, so that nobody ever sees half of a write.

A write first puts each new file beside its place. It then saves what it is about to replace in a
journal, moves the files in, and deletes the journal. For as long as the journal is there, readers
take the old content from it. After a kill the next writer puts that content back.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from ..model.errors import PinError
from ..model.pin import folder_of
from ..model.source import Stamp, stamp
from . import disk
from .folder.files import is_ours
from .formats import MAIN, FileChanges, Files

LARGEST = 256 * 1024 * 1024
_TRIES = 50


class PinOnDisk:
    def __init__(self, path: Path) -> None:
        """A pin that is a link has its folder beside the file that the link leads to."""
        self._shown = path
        self.path = Path(os.path.realpath(path))
        self._folder = folder_of(self.path)
        self._journal = self.path.with_name(f".{self.path.name}.undo")

    def _file(self, name: str) -> Path:
        return self.path if name == MAIN else self._folder / name

    def _names(self, below: str = "") -> Iterator[str]:
        """Lists all files in the folder. It follows no link, so that no write can lead out."""
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            for item in list(os.scandir(os.path.join(self._folder, below))):
                if item.is_dir(follow_symlinks=False):
                    yield from self._names(f"{below}{item.name}/")
                else:
                    yield below + item.name

    def stamps(self) -> dict[str, Stamp]:
        """Changes whenever any of its files is written."""
        with contextlib.suppress(OSError):
            found = {
                name: stamp(f"{self._folder}/{name}") for name in self._names() if is_ours(name)
            }
            return {**found, MAIN: (*stamp(self.path), *stamp(self._journal))}
        return {}

    def read(self) -> Files:
        """It takes no lock. If a writer was at work meanwhile, it reads again."""
        for _ in range(_TRIES):
            before = self.stamps()
            files = self._as_they_are()
            files = {**files, **self._undone(files)}
            if self.stamps() == before:
                return {name: data for name, data in files.items() if data is not None}
        raise PinError(self._shown, "the pin keeps changing while it is read")

    def still_has(self, files: Files, name: str) -> bool:
        """Says whether one file of the folder and the JSON file are as they were read."""
        with contextlib.suppress(OSError, PinError):
            return all(self._bytes(each) == files.get(each) for each in (MAIN, name))
        return False

    def _as_they_are(self) -> FileChanges:
        try:
            return {name: self._bytes(name) for name in (MAIN, *filter(is_ours, self._names()))}
        except OSError as error:
            file = Path(error.filename or self._shown)
            raise PinError(file, f"the pin cannot be read: {error.strerror}") from None

    def _bytes(self, name: str) -> bytes | None:
        try:
            with self._file(name).open("rb") as file:
                if os.fstat(file.fileno()).st_size > LARGEST:
                    raise PinError(self._file(name), f"the pin is larger than {LARGEST >> 20} MiB")
                return file.read(LARGEST)
        except FileNotFoundError:
            return None

    def _undone(self, files: FileChanges) -> FileChanges:
        """Gives the old content of what an unfinished write has replaced, and nobody else since."""
        try:
            journal = json.loads(self._journal.read_bytes())
            return {
                name: None if old is None else old.encode("latin-1")
                for name, (old, digest) in journal.items()
                if _digest(files.get(name)) == digest and _stays_inside(name)
            }
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError, AttributeError):
            raise PinError(self._journal, "this record of an unfinished write is damaged") from None

    def recover(self) -> None:
        """Clears up after a writer that was killed. It needs the lock, as `write` does."""
        if self._journal.exists():
            undone = self._undone(self._as_they_are())
            self._prepare(undone)
            self._move_in(undone)
            self._journal.unlink()
        names = (name for name in self._names() if name.endswith(disk.SCRATCH_SUFFIX))
        ours = (name for name in names if is_ours(name.removesuffix(disk.SCRATCH_SUFFIX)))
        for file in (*map(self._file, ours), *map(disk.scratch_for, (self.path, self._journal))):
            file.unlink(missing_ok=True)
        for folder, _, _ in os.walk(self._folder, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(folder)

    def write(self, files: Files, changes: FileChanges) -> None:
        """`files` are those that are there now."""
        try:
            self._prepare(changes)
            if len(changes) > 1:
                old = {name: files[name].decode("latin-1") for name in changes if name in files}
                journal = {name: (old.get(name), _digest(changes[name])) for name in changes}
                disk.replace(self._journal, json.dumps(journal).encode())
            self._move_in(changes)
            self._journal.unlink(missing_ok=True)
        finally:
            # If that fails too, the journal stays, and the pin still reads as it did.
            with contextlib.suppress(OSError):
                self.recover()

    def _prepare(self, changes: FileChanges) -> None:
        for name, data in changes.items():
            file = self._file(name)
            folders = (self._folder / folder for folder in Path(name).parents)
            if link := next((it for it in folders if it.is_symlink()), None):
                raise OSError(f"{link} is a link, which could lead anywhere")
            if data is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                disk.prepare(file, data)

    def _move_in(self, changes: FileChanges) -> None:
        """Files go first: where case is ignored, a new name may be the same as an old one."""
        for name in sorted(changes, key=lambda name: changes[name] is not None):
            if changes[name] is None:
                self._file(name).unlink(missing_ok=True)
            else:
                disk.move(disk.scratch_for(self._file(name)), self._file(name))


def _digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def _stays_inside(name: str) -> bool:
    parts = name.replace("\\", "/").split("/")
    return name == MAIN or (is_ours(name) and ":" not in name and not {"", ".."} & {*parts})
