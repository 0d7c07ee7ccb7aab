"""Which files a project has, and what is in them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from ...pool.interpreter import is_environment
from .git import ignored_by_git
from .locate import Project, relative

_SKIPPED = frozenset({"node_modules", "__pycache__", "venv", "dist", "build"})
_SET_UP_FILES = ("conftest.py", "setup.py", "manage.py", "noxfile.py", "tests.py")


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
