"""Writing a committed file safely: under a lock, and in one step."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path

LOCK_SECONDS = 30
SCRATCH_SUFFIX = ".tmp"
_SECONDS_FOR_A_READER = 10


def replace(path: Path, data: bytes) -> None:
    try:
        move(prepare(path, data), path)
    finally:
        scratch_for(path).unlink(missing_ok=True)


def scratch_for(path: Path) -> Path:
    """One fixed name is safe under the lock, and the next write clears what a kill left."""
    return path.with_name(f".{path.name}{SCRATCH_SUFFIX}")


def prepare(path: Path, data: bytes) -> Path:
    """Writes the next content of a file beside it, and gives that scratch file."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    if mode is not None and not (mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError(f"{path.name} is read-only")
    scratch = scratch_for(path)
    scratch.unlink(missing_ok=True)
    with scratch.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if mode is not None:
        scratch.chmod(mode)
    return scratch


def move(scratch: Path, path: Path) -> None:
    """Windows refuses while anyone has the file open, as a check or a virus scanner may."""
    deadline = time.monotonic() + _SECONDS_FOR_A_READER
    while sys.platform == "win32" and time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return os.replace(scratch, path)
        time.sleep(0.05)
    return os.replace(scratch, path)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """The lock is a file beside `path`, so it binds every user of the checkout."""
    import filelock  # A check never writes, and need not wait for this.

    lock = path.with_name(f".{path.name}.lock")
    with filelock.FileLock(lock, timeout=LOCK_SECONDS):
        try:
            yield
        finally:
            # Windows refuses while the file is open, and there filelock removes it afterwards.
            with contextlib.suppress(OSError):
                lock.unlink()
