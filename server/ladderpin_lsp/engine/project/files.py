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
from ...model.reads import text_to_search
from ...model.source import read_for_display
from ...pool.installed import is_part_of_python
from .locate import Project, relative
from .walking import walk

_IMPORT = re.compile(r"^[ \t]*(?:import|from(?= +[\w.]+ +import\b)) +([A-Za-z]\w*)", re.M)
_SETS_A_PROJECT_UP = re.compile(
    r"^\s*(from|import)\s+(setuptools|distutils|skbuild|cx_Freeze)\b|execute_from_command_line",
    re.M,
)
NEVER_IMPORTED = "it is in a test or set-up file, which is read and never imported"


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


def imported_names(root: Path) -> frozenset[str]:
    """The top-level names that the project imports from packages, by the look of its text."""
    files = list(walk(root, ".py"))
    own = {part for file in files for part in Path(file).relative_to(root).with_suffix("").parts}
    names = {name for file in files for name in _IMPORT.findall(text_to_search(file))}
    names.update(["pytest"] if any(is_test_file(Path(file).name) for file in files) else [])
    return frozenset(name for name in names - own if not is_part_of_python(name))


def configures_pytest(root: Path) -> bool:
    """Its tests may then have any name, or be doctests."""
    return any(pytest_section(str(root / each)) for each in PYTEST_CONFIGURATIONS)
