"""The agent's scratch folder, which is the only real place where probed code may write.

It holds the content of the world's files. It also holds a probe's real working folder and home, so
that code in C, which knows nothing of the world, lands there with a relative path.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from typing import Any, Callable

from ...model.protocol.common import SCRATCH_VARIABLE

FOLDER = os.path.realpath(os.environ.get(SCRATCH_VARIABLE) or os.devnull)
WORKING_FOLDER = os.path.join(FOLDER, *["deep"] * 4, "project")
"""It lies deep, so that a path which starts with `../` stays inside too."""
_TEMPORARY = os.path.join(FOLDER, "tmp")
VARIABLES = {
    **dict.fromkeys(
        ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), os.path.join(FOLDER, "home")
    ),
    **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), _TEMPORARY),
}
"""What C code finds in the environment. Python code finds the world's folders there."""

_scandir = os.scandir
"""Bound before the world, or a test, can replace it."""


def make() -> None:
    for folder in (WORKING_FOLDER, *VARIABLES.values()):
        os.makedirs(folder, exist_ok=True)


def let_imports_start_from(root: str) -> None:
    """Imports go round the world, and would not find a module by a relative path from here."""

    def from_the_root(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(path: Any, **options: Any) -> Any:
            is_a_name = isinstance(path, (str, os.PathLike))
            return function(os.path.join(root, path) if is_a_name else path, **options)

        return call

    system, streams = vars(sys.modules[os.name]), vars(sys.modules["_io"])
    system.update(getcwd=lambda: root, stat=from_the_root(system["stat"]))
    streams.update(open_code=from_the_root(streams["open_code"]))
    if sys.platform == "win32":
        # There, this asks the system for the working folder too.
        vars(os.path).update(abspath=from_the_root(os.path.abspath))


def remove_stray_files() -> bool:
    """Empties the real working folder, and says whether code in C had written to it."""
    entries = list(_scandir(WORKING_FOLDER))
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            shutil.rmtree(entry.path, ignore_errors=True)
        else:
            with contextlib.suppress(OSError):
                os.remove(entry.path)
    return bool(entries)


def sweep() -> None:
    """Removes the world's files of the processes that have ended."""
    if sys.platform == "win32" or not os.path.isdir(FOLDER):
        return
    for name in os.listdir(FOLDER):
        try:
            os.kill(int(name.partition("-")[0]), 0)
        except ProcessLookupError:
            os.remove(os.path.join(FOLDER, name))
        except (OSError, ValueError):
            continue
