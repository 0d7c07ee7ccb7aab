"""Which files are the project's own, which test it, and which belong to what is installed."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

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
_PACKAGE_FOLDERS = ("site-packages", "dist-packages", "__pypackages__")
_INSTALLED = re.compile(rf"(^|[\\/])({'|'.join(_PACKAGE_FOLDERS)})([\\/]|$)")
_STANDARD_LIBRARY = tuple(
    os.path.dirname(each) + os.sep for each in (os.__file__, os.path.realpath(os.__file__))
)
_TEST_FOLDERS = frozenset({"tests", "test"})
_NAMED_FOR_TESTS = re.compile(
    r"(tests|tests?[_A-Z\d].*|tests?(admin|api|form|model|serializer|url|view)s?|.*_test)\.py"
)
"""Django and unittest try every `test*.py`, but `testimonials.py` belongs to the application."""
_FOR_TESTS = re.compile(
    r"tests?([-_.].*)?|testdata|testing|.*[-_]tests?|fixtures?|(__)?snapshots(__)?|cassettes|golden"
)
_SET_UP_FILES = ("conftest.py", "noxfile.py")
SCRIPTS_OF_A_ROOT = ("setup.py", "manage.py")
"""Further down, only its content tells such a script from a module of the application."""


def holds_packages(folder: str) -> bool:
    """Whether this is a folder such as `site-packages`."""
    return os.path.basename(folder) in _PACKAGE_FOLDERS


def is_installed(path: str) -> bool:
    return bool(_INSTALLED.search(path))


def is_library_file(path: str) -> bool:
    """Installed, or part of Python. Any other source may be edited, wherever it is."""
    return path.startswith(_STANDARD_LIBRARY) or is_installed(path)


def is_project_file(path: object, root: str) -> bool:
    """A project may hold its own environment, whose files are not the project's."""
    if not isinstance(path, str):
        return False
    folder = root.rstrip(os.sep) + os.sep
    if not (path + os.sep).startswith(folder) or is_installed(path[len(folder) :]):
        return False
    return not path.startswith(_STANDARD_LIBRARY) or folder.startswith(_STANDARD_LIBRARY)


def from_the_root(path: str, root: str) -> str:
    """As refs and records spell it. One outside the root starts with `../`."""
    folder = root.rstrip(os.sep) + os.sep
    try:
        found = path[len(folder) :] if path.startswith(folder) else os.path.relpath(path, root)
    except ValueError:
        # It is on another drive.
        found = path
    return found.replace(os.sep, "/") or "."


def spellings_of(folder: str) -> list[str]:
    """As an answer may hold it: with either slash, and with a backslash escaped."""
    return list(dict.fromkeys(folder.replace("\\", each) for each in ("\\", "\\\\", "/")))


def is_ignored(path: str, ignored: Collection[str]) -> bool:
    """`ignored` has files, and folders with a final slash, all relative to the root."""
    if path in ignored:
        return True
    while path:
        if path + "/" in ignored:
            return True
        path = path.rpartition("/")[0]
    return False


def is_test_file(path: str) -> bool:
    """Says whether its name is that of a file of tests.

    This path and those below are relative to the root, with forward slashes.
    """
    return bool(_NAMED_FOR_TESTS.fullmatch(path.rpartition("/")[2]))


def _is_in_a_test_folder(path: str) -> bool:
    return not _TEST_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_test_data(path: str) -> bool:
    """By its own name, or that of a folder above it."""
    return not path.endswith(".py") and any(map(_FOR_TESTS.fullmatch, path.split("/")))


def is_prose_or_tooling(path: str) -> bool:
    """True for documentation, and for the files that set up git, CI or a package manager."""
    name = path.rpartition("/")[2]
    is_hidden = f"/{path}".count("/.") > 0
    is_prose = path.startswith(("docs/", "doc/")) or name.endswith((".md", ".rst", ".lock"))
    return is_hidden or is_prose or name in PYTEST_CONFIGURATIONS


def is_support_file(path: str) -> bool:
    """Whether it tests or sets up the project, and so is no part of what is pinned."""
    name = path.rpartition("/")[2]
    is_for_tests = name.startswith("test_") or is_test_file(path) or _is_in_a_test_folder(path)
    sets_up = name in _SET_UP_FILES or path in SCRIPTS_OF_A_ROOT or path.endswith("docs/conf.py")
    return is_for_tests or sets_up


def folders_of(path: str) -> list[str]:
    """Lists them from the outside in. Sorted by this, all that is below a folder stays together."""
    return path.split("/")[:-1]
