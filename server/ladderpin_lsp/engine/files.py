"""Which files a project has, and what is in them."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from ..model import source
from ..probing.interpreter import is_environment
from .project import Project, relative

_SKIPPED = frozenset({"node_modules", "__pycache__", "venv", "dist", "build"})
_SET_UP_FILES = ("conftest.py", "setup.py", "noxfile.py", "tests.py")
_SETTLED_NS = 2_000_000_000


def walk(folder: Path, suffix: str | tuple[str, ...]) -> Iterator[str]:
    """Files below a folder, leaving out hidden folders, environments and build output."""
    for base, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _is_skipped(base, name))
        yield from (os.path.join(base, name) for name in sorted(names) if name.endswith(suffix))


def _is_skipped(base: str, name: str) -> bool:
    path = os.path.join(base, name)
    if name in _SKIPPED:
        return not os.path.isfile(os.path.join(path, "__init__.py"))
    return name[0] == "." or is_environment(path)


def python_files(project: Project) -> set[str]:
    found = set()
    start = len(os.path.join(project.root, ""))
    for path in project.paths:
        target = project.root / path
        if target.is_file() and target.suffix in (".py", ".pyw", ""):
            found.add(path)
        for file in filter(os.path.isfile, walk(target, ".py")):
            linked = relative(file, project.root) if os.path.islink(file) else None
            found.add(linked or file[start:].replace(os.sep, "/"))
    return found


def is_support_file(path: str) -> bool:
    *folders, name = path.split("/")
    tests = (
        name.startswith("test_") or name.endswith("_test.py") or {"tests", "test"} & set(folders)
    )
    return bool(tests) or name in _SET_UP_FILES or path.endswith("docs/conf.py")


def example_files(root: Path) -> tuple[str, ...]:
    """Tests and docs, wherever in the project they are."""
    files = walk(root, (".py", ".md", ".rst", ".doctest"))
    paths = (Path(each).relative_to(root).as_posix() for each in files)
    found = [each for each in paths if not each.endswith(".py") or is_support_file(each)]
    ignored = ignored_by_git(root)
    return tuple(each for each in found if not each.startswith(ignored))[:5000]


def ignored_by_git(root: Path) -> tuple[str, ...]:
    command = [
        "git",
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ]
    try:
        done = subprocess.run(
            command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return ()
    # Git lists "./" when the root is itself ignored by a repository further up.
    found = (os.fsdecode(each) for each in done.stdout.split(b"\0") if each not in (b"", b"./"))
    # Bytecode is readable anyway, and comes and goes with every test run.
    return tuple(each for each in found if not each.endswith(("__pycache__/", ".pyc")))


class Digests:
    """The digest of a file's content. One that has been at rest is not read twice."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[tuple[int, ...], str]] = {}

    def of(self, path: str) -> str:
        try:
            status = os.stat(path)
            stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            known = self._known.get(path)
            if known is not None and known[0] == stamp:
                return known[1]
            # A recent file could be written again within one tick of the file system's clock.
            at_rest = time.time_ns() - max(stamp[:2]) > _SETTLED_NS
            digest = source.digest_of_path(path)
        except OSError:
            return source.ABSENT
        if at_rest:
            self._known[path] = (stamp, digest)
        return digest
