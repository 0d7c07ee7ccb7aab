"""Which files are the project's own, which test it, and which belong to what is installed."""

from __future__ import annotations

import os
import re

PYTEST_CONFIGURATIONS = (
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)
UNNAMED = "made-by-tempfile-"
"""In the names that `tempfile` makes up in the world. No caller could look for such a file."""
_INSTALLED = "-packages"
_TEST_FOLDERS = frozenset({"tests", "test"})
_FOR_TESTS = re.compile(
    r"tests?([-_.].*)?|testdata|testing|.*[-_]tests?|fixtures?|(__)?snapshots(__)?|cassettes|golden"
)
_SET_UP_FILES = ("conftest.py", "setup.py", "manage.py", "noxfile.py")


def holds_packages(folder: str) -> bool:
    """Whether this is a folder such as `site-packages`."""
    return folder.endswith(_INSTALLED)


def is_installed(path: str) -> bool:
    return _INSTALLED + os.sep in path + os.sep


def is_project_file(path: object, root: str) -> bool:
    """A project may hold its own environment, whose files are not the project's."""
    if not isinstance(path, str):
        return False
    folder = root.rstrip(os.sep) + os.sep
    return (path + os.sep).startswith(folder) and not is_installed(path[len(folder) :])


def is_test_file(path: str) -> bool:
    """By its name. This path and those below are relative to the root, with forward slashes."""
    name = path.rpartition("/")[2]
    starts_so = name.startswith("test_") or name == "tests.py"
    return name.endswith("_test.py") or (starts_so and name.endswith(".py"))


def _is_in_a_test_folder(path: str) -> bool:
    return not _TEST_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_test_data(path: str) -> bool:
    """By its own name, or that of a folder above it."""
    return not path.endswith(".py") and any(map(_FOR_TESTS.fullmatch, path.split("/")))


def is_support_file(path: str) -> bool:
    """Whether it tests or sets up the project, and so is no part of what is pinned."""
    name = path.rpartition("/")[2]
    is_for_tests = name.startswith("test_") or is_test_file(path) or _is_in_a_test_folder(path)
    return is_for_tests or name in _SET_UP_FILES or path.endswith("docs/conf.py")
