"""Writing a committed file safely: under a lock, and in one step."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ..model.source import digest_of_text

LOCK_SECONDS = 30


def replace(path: Path, data: bytes) -> None:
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
def locked(path: Path) -> Iterator[None]:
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
