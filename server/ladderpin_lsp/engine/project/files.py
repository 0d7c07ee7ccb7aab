"""Which files a project has, and what is in them."""

from __future__ import annotations

import os
from pathlib import Path

from ...model.paths import PYTEST_CONFIGURATIONS, is_support_file, is_test_file
from ...model.pytest_settings import pytest_section
from .git import ignored_by_git
from .locate import Project, relative
from .walking import walk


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


def example_files(root: Path) -> tuple[str, ...]:
    """Tests and docs, wherever in the project they are."""
    files = walk(root, (".py", ".md", ".rst", ".doctest"))
    paths = (Path(each).relative_to(root).as_posix() for each in files)
    found = [each for each in paths if not each.endswith(".py") or is_support_file(each)]
    ignored = ignored_by_git(root)
    return tuple(each for each in found if not each.startswith(ignored))[:5000]


def files_of_tests(root: Path, ignored: tuple[str, ...]) -> tuple[str, ...]:
    """Those that are named like tests, and conftests."""
    paths = (each[len(str(root)) + 1 :].replace(os.sep, "/") for each in walk(root, ".py"))
    found = (each for each in paths if is_test_file(each) or each.endswith("conftest.py"))
    return tuple(each for each in found if not each.startswith(ignored))


def configures_pytest(root: Path) -> bool:
    """Its tests may then have any name, or be doctests."""
    return any(pytest_section(str(root / each)) for each in PYTEST_CONFIGURATIONS)
