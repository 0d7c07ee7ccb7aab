"""Which files a project has, and what is in them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ...model.paths import (
    PYTEST_CONFIGURATIONS,
    SCRIPTS_OF_A_ROOT,
    is_ignored,
    is_support_file,
    is_test_file,
)
from ...model.pytest_settings import pytest_section
from ...model.source import Stamp, digest_of_text, read_for_display, stamp
from .locate import Project, relative
from .walking import walk

_SETS_A_PROJECT_UP = re.compile(
    r"^\s*(from|import)\s+(setuptools|distutils|skbuild|cx_Freeze)\b|execute_from_command_line",
    re.M,
)


def is_never_imported(root: Path, path: str) -> bool:
    """It tests the project, or builds or manages it."""
    if path.rpartition("/")[2] in SCRIPTS_OF_A_ROOT and not is_support_file(path):
        return bool(_SETS_A_PROJECT_UP.search(read_for_display(str(root / path))))
    return is_support_file(path)


def python_files(project: Project, ignored: tuple[str, ...]) -> set[str]:
    found = set()
    start = len(os.path.join(project.root, ""))
    for path in project.paths:
        target = project.root / path
        if target.is_file() and target.suffix in (".py", ".pyw", ""):
            found.add(path)
        for file in filter(os.path.isfile, walk(target, ".py")):
            linked = relative(file, project.root) if os.path.islink(file) else None
            found.add(linked or file[start:].replace(os.sep, "/"))
    return set(_without(found, ignored))


def _without(paths: Iterable[str], ignored: tuple[str, ...]) -> tuple[str, ...]:
    known = frozenset(ignored)
    return tuple(each for each in paths if not is_ignored(each, known))


def example_files(root: Path, ignored: tuple[str, ...]) -> tuple[str, ...]:
    """Tests and docs, wherever in the project they are."""
    files = walk(root, (".py", ".md", ".rst", ".doctest"))
    paths = (Path(each).relative_to(root).as_posix() for each in files)
    found = [each for each in paths if not each.endswith(".py") or is_support_file(each)]
    return _without(found, ignored)[:5000]


def files_of_tests(root: Path, ignored: tuple[str, ...]) -> tuple[str, ...]:
    """Those that are named like tests, and conftests."""
    paths = (each[len(str(root)) + 1 :].replace(os.sep, "/") for each in walk(root, ".py"))
    found = (each for each in paths if is_test_file(each) or each.endswith("conftest.py"))
    return _without(found, ignored)


def configures_pytest(root: Path) -> bool:
    """Its tests may then have any name, or be doctests."""
    return any(pytest_section(str(root / each)) for each in PYTEST_CONFIGURATIONS)


def importable(root: Path) -> str:
    """A digest of which modules and folders there are. A compiled one counts by its stamp too."""
    files = list(walk(root, ""))
    modules = [each for each in files if each.endswith((".py", ".pyc", ".pth"))]
    compiled = [(each, stamp(each)) for each in files if each.endswith((".so", ".pyd"))]
    return digest_of_text(ascii([modules, compiled, sorted(set(map(os.path.dirname, files)))]))


def data_files(project: Project, ignored: tuple[str, ...]) -> list[tuple[str, Stamp]]:
    """All that are neither source nor a pin, each with its stamp."""
    root, start = project.root, len(os.path.join(project.root, ""))
    files = (e for e in walk(root, "") if not e.endswith((".py", project.pin_path.name)))
    paths = _without((each[start:].replace(os.sep, "/") for each in files), ignored)
    return [(path, stamp(root / path)) for path in paths]
