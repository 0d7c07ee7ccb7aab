"""Pins on disk. A write takes a lock, reads the file again and replaces it in one step."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from ..model.errors import PinError
from ..model.pin import Pin
from . import disk, schema, text
from .draft import Draft

LARGEST = 256 * 1024 * 1024


def read(path: Path) -> Pin:
    pin = parse(path, read_bytes(path))
    if not pin.entries:
        raise PinError(path, "the pin has no entries, so it compares nothing; run `ladderpin pin`")
    return pin


def read_if_any(path: Path) -> Pin | None:
    """None if there is no file, or a blank one that holds nothing to lose."""
    content = read_text(path) if path.exists() else ""
    return schema.read_pin(path, text.parse(path, content)) if content.strip() else None


def parse(path: Path, data: bytes) -> Pin:
    return schema.read_pin(path, text.parse(path, text.decode(path, data)[0]))


def read_text(path: Path) -> str:
    return text.decode(path, read_bytes(path))[0]


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST + 1)
    except FileNotFoundError:
        raise PinError(path, "there is no such pin; `ladderpin pin` writes one") from None
    except OSError as error:
        raise PinError(path, f"the pin cannot be read: {error.strerror}") from None
    if len(data) > LARGEST:
        raise PinError(path, f"the pin is larger than {LARGEST >> 20} MiB")
    return data


class Edit:
    """A pin as it is under the lock, and a draft of what it will become."""

    def __init__(self, path: Path, create: bool) -> None:
        data = b"" if create and not path.exists() else read_bytes(path)
        content, self.style = text.decode(path, data)
        document = None if create and not content.strip() else text.parse(path, content)
        self.pin = Pin({}, {}, {}) if document is None else schema.read_pin(path, document)
        self._path = path
        self._before = json.dumps(document)
        self.draft = Draft(document)

    def as_it_will_be(self) -> Pin:
        return schema.read_pin(self._path, self.draft.document())

    @property
    def changed(self) -> bool:
        return json.dumps(self.draft.document()) != self._before


@contextlib.contextmanager
def editing(path: Path, create: bool = False) -> Iterator[Edit]:
    """The draft is written when the block ends, unless it raised or changed nothing."""
    real = Path(os.path.realpath(path))
    try:
        if create:
            real.parent.mkdir(parents=True, exist_ok=True)
        with disk.locked(real):
            edit = Edit(path, create)
            yield edit
            if edit.changed:
                document = edit.draft.document()
                if not edit.draft.size:
                    raise PinError(path, "this would leave no entry in the pin, so it is unchanged")
                disk.replace(real, text.encode(document, edit.style))
    except OSError as error:
        cause = f"the pin cannot be written, and is unchanged: {error.strerror or error}"
        raise PinError(path, cause) from None
