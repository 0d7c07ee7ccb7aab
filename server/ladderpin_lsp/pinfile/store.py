"""Pins on disk. A write takes a lock, reads the pin again and replaces what has changed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..model.errors import PinError
from ..model.pin import Pin, folder_of
from ..model.refs import path_of
from . import disk, text
from .contents import Contents, pin_of
from .draft import Draft
from .folder.files import name_for
from .formats import Files, Stored
from .on_disk import PinOnDisk


def read(path: Path) -> Pin:
    return parse_to_check(path, PinOnDisk(path).read())


def parse_to_check(path: Path, files: Files) -> Pin:
    pin = parse(path, files)
    if not pin.entries:
        raise PinError(path, "the pin has no entries, so it compares nothing; run `ladderpin pin`")
    return pin


def read_if_any(path: Path) -> Pin | None:
    """None if there is no file, or a blank one that holds nothing to lose."""
    contents = Stored(path, PinOnDisk(path).read(), may_be_blank=True).with_its_folder().contents
    return None if contents == Contents() else pin_of(contents)


def parse(path: Path, files: Files) -> Pin:
    return pin_of(Stored(path, files).with_its_folder().contents)


def file_with(path: Path, ref: str) -> Path:
    """Gives the file that holds the entry of a ref. `path` is the pin's own, and no link."""
    file = folder_of(path) / name_for(path_of(ref))
    return file if file.is_file() else path


def place_of(path: Path, ref: str) -> tuple[Path, int]:
    """Gives the file and the line of a ref's entry."""
    file = file_with(path, ref)
    with contextlib.suppress(OSError, PinError):
        return file, text.line_of(text.decode(file, file.read_bytes())[0], ref)
    return file, 1


class Edit:
    """A pin as it is under the lock, and a draft of what it will become."""

    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self.pin = pin_of(stored.contents)
        self.draft = Draft(stored.contents)
        self.has_an_earlier_format = stored.has_an_earlier_format
        self.upgrades = False
        """Whether to write a pin of an earlier format anew, even if nothing else has changed."""

    def as_it_will_be(self) -> Pin:
        return pin_of(self.draft.contents())

    @property
    def changed(self) -> bool:
        return self.upgrades or self.draft.contents() != self._stored.contents


@contextlib.contextmanager
def locked(path: Path) -> Iterator[PinOnDisk]:
    on_disk = PinOnDisk(path)
    try:
        with disk.locked(on_disk.path):
            on_disk.recover()
            yield on_disk
    except OSError as error:
        cause = f"the pin cannot be written, and is unchanged: {error.strerror or error}"
        raise PinError(path, cause) from None


@contextlib.contextmanager
def editing(path: Path, create: bool = False) -> Iterator[Edit]:
    """The draft is written when the block ends, unless it raised or changed nothing."""
    with contextlib.suppress(OSError):
        if create:
            PinOnDisk(path).path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path) as on_disk:
        stored = Stored(path, on_disk.read(), may_be_blank=create).with_its_folder()
        edit = Edit(stored)
        yield edit
        if edit.changed:
            after = edit.draft.contents()
            if not any(block.entry for block in after.blocks.values()):
                raise PinError(path, "this would leave no entry in the pin, so it is unchanged")
            on_disk.write(stored.files, stored.changes_for(after))
