"""Pins on disk. A write takes a lock, reads the file again and replaces it in one step."""

from __future__ import annotations

import contextlib
import json
import os
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ..model.errors import PinError
from ..model.pin import Pin
from ..model.source import digest_of_text
from . import schema, text
from .draft import Draft

LARGEST = 256 * 1024 * 1024
LOCK_SECONDS = 30


def read(path: Path) -> Pin:
    pin = schema.read_pin(path, text.parse(path, read_text(path)))
    if not pin.entries:
        raise PinError(path, "the pin has no entries, so it compares nothing; run `ladderpin pin`")
    return pin


def read_if_any(path: Path) -> Pin | None:
    """None if there is no file, or a blank one that holds nothing to lose."""
    content = read_text(path) if path.exists() else ""
    return schema.read_pin(path, text.parse(path, content)) if content.strip() else None


def read_text(path: Path) -> str:
    return text.decode(path, _read_bytes(path))[0]


def _read_bytes(path: Path) -> bytes:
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
        data = b"" if create and not path.exists() else _read_bytes(path)
        content, self.style = text.decode(path, data)
        document = None if create and not content.strip() else text.parse(path, content)
        self.pin = Pin({}, {}, {}) if document is None else schema.read_pin(path, document)
        self._before = json.dumps(document)
        self.draft = Draft(document)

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
        with _locked(real):
            edit = Edit(path, create)
            yield edit
            if edit.changed:
                document = edit.draft.document()
                if not edit.draft.size:
                    raise PinError(path, "this would leave no entry in the pin, so it is unchanged")
                _replace(real, text.encode(document, edit.style))
    except OSError as error:
        cause = f"the pin cannot be written, and is unchanged: {error.strerror or error}"
        raise PinError(path, cause) from None


def _replace(path: Path, data: bytes) -> None:
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    if mode is not None and not (mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError("it is read-only")
    # One fixed name is safe under the lock, and the next write clears what a kill left.
    scratch = path.with_name(f".{path.name}.tmp")
    scratch.unlink(missing_ok=True)
    try:
        with scratch.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            scratch.chmod(mode)
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Locking the folder leaves no file in the project, and binds every user of the checkout."""
    with contextlib.ExitStack() as held:
        if not _lock_folder(path.parent, held):
            import filelock
            import platformdirs

            locks = platformdirs.user_cache_path("ladderpin", ensure_exists=True)
            name = digest_of_text(os.path.normcase(path)) + ".lock"
            held.enter_context(filelock.FileLock(locks / name, timeout=LOCK_SECONDS))
        yield


def _lock_folder(folder: Path, held: contextlib.ExitStack) -> bool:
    """False where a folder cannot be locked: on Windows, and on some network file systems."""
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    held.callback(os.close, descriptor)
    deadline = time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
        except OSError:
            return False
        else:
            return True
    raise TimeoutError(f"another process has held its lock for {LOCK_SECONDS} s")
