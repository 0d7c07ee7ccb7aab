"""Tells what an interpreter has installed, and notices when that changes. It imports no package."""

from __future__ import annotations

import contextlib
import functools
import glob
import json
import os
import platform
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ..model.protocol.common import Hello
from ..model.source import Stamp, stamp

_SECONDS = 30
_QUESTION = """\
import sys
sys.path[:] = filter(None, sys.path)
import importlib.util, json
assert sys.version_info >= (3, 9)
found = [name for name in json.load(sys.stdin) if importlib.util.find_spec(name)]
print()
print(json.dumps([sys.executable, found, sys.path]))
"""
_SYSTEM_LIBRARIES = (
    *("/etc/ld.so.cache", "/usr/lib", "/usr/lib64", "/usr/lib/*-linux-*", "/usr/local/lib"),
    *("/usr/local/opt", "/opt/homebrew/opt", "/usr/share/zoneinfo", "/etc/mime.types"),
)
_NOT_IMPORTED = ("__pycache__", "site-packages", "test", "idlelib")
"""Folders at the top of the standard library."""


class Packages(NamedTuple):
    python: str
    """The interpreter itself, if it was reached through a shim. Empty if it does not work."""
    found: frozenset[str]


_asked: dict[tuple[str, str, frozenset[str]], tuple[Packages, dict[str, Stamp]]] = {}


def is_part_of_python(name: str) -> bool:
    """Python 3.9 has no list of its modules, so there this is never so."""
    return name in getattr(sys, "stdlib_module_names", ())


def packages_among(names: Collection[str], python: str, folder: str) -> Packages:
    """Asks which of these top-level names it can import, unless nothing was installed since."""
    key = python, folder, frozenset(names)
    if key not in _asked or any(stamp(place) != was for place, was in _asked[key][1].items()):
        try:
            done = subprocess.run(
                [python, "-E", "-B", "-c", _QUESTION],
                input=json.dumps(sorted(names)).encode(),
                capture_output=True,
                cwd=folder,
                timeout=_SECONDS,
            )
            real, found, places = json.loads(done.stdout.splitlines()[-1])
        except (OSError, ValueError, IndexError, subprocess.TimeoutExpired):
            real, found, places = "", [], []
        _asked[key] = Packages(real, frozenset(found)), {e: stamp(e) for e in (python, *places)}
    return _asked[key][0]


def stamps_of_folders(hello: Hello) -> list[Stamp]:
    """These move when a package manager installs anything, for Python or for the system."""
    return [stamp(place) for place in (*hello.site_folders, *_places_of_libraries(hello))]


def stamps_of_files(hello: Hello, more: Iterable[str]) -> list[object]:
    """These also move when a file is edited in place, in a package or in the standard library."""
    below = [*_stamps_below(hello.standard_library, _NOT_IMPORTED)]
    below += (found for folder in {*more, *hello.site_folders} for found in _stamps_below(folder))
    system = [stamp(place) for place in _places_of_libraries(hello)]
    return [sorted(below), system, platform.release(), platform.version()]


def _places_of_libraries(hello: Hello) -> list[str]:
    given = (os.getenv(name, "") for name in ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"))
    return [
        *sorted(place for pattern in _SYSTEM_LIBRARIES for place in _matching(pattern)),
        *(os.path.join(prefix, name) for prefix in hello.folders for name in ("lib", "conda-meta")),
        *filter(None, os.pathsep.join(given).split(os.pathsep)),
    ]


@functools.cache
def _matching(pattern: str) -> list[str]:
    return glob.glob(pattern)


def _stamps_below(
    folder: str, skipped: tuple[str, ...] = ("__pycache__",)
) -> Iterator[tuple[str, int, int]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                with contextlib.suppress(OSError):
                    status = entry.stat()
                    yield entry.path, status.st_size, status.st_mtime_ns
            elif entry.name not in skipped:
                yield from _stamps_below(entry.path)
