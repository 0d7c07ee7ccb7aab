"""How a file of the project is imported, worked out from the folders around it."""

from __future__ import annotations

import posixpath
import re
from typing import Callable

Exists = Callable[[str], bool]


_IMPORTED = re.compile(r"^[ \t]*(?:from|import)[ \t]+(\.|\w+)", re.MULTILINE)


def is_a_script(path: str, read: Callable[[], str], exists: Exists) -> bool:
    """It is in no package, and imports a module beside it by the bare name.

    It is read only if need be, since a process that has read a file ends when that is edited.
    """
    folder = posixpath.dirname(path)
    if not folder or any(exists(f"{each}/__init__.py") for each in _upwards(folder) if each):
        return False
    names = set(_IMPORTED.findall(read()))
    if not names.isdisjoint({".", *folder.split("/")}):
        return False
    return any(find_module(each, [folder], exists) not in (None, path) for each in sorted(names))


def _upwards(folder: str) -> list[str]:
    above = [folder]
    while above[-1]:
        above.append(posixpath.dirname(above[-1]))
    return above


def import_folders(path: str, exists: Exists, is_script: bool) -> list[str]:
    """Where the file's absolute imports are looked for, best first. "" is the root."""
    folder = package_parent(path, exists)
    sources = [each for each in _upwards(folder) if posixpath.basename(each) == "src"]
    in_package = folder != posixpath.dirname(path)
    # A folder with no `__init__.py` is a namespace package, or else a folder of scripts.
    ordered = [*sources, folder, "", "src"] if in_package else [*sources, "", "src", folder]
    return list(dict.fromkeys([folder, *ordered] if is_script else ordered))


def package_parent(path: str, exists: Exists) -> str:
    folder = posixpath.dirname(path)
    while folder and exists(f"{folder}/__init__.py"):
        folder = posixpath.dirname(folder)
    return folder


def module_name(path: str, folder: str) -> str:
    parts = posixpath.splitext(path[len(folder) :].lstrip("/"))[0].split("/")
    return ".".join(parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts)


def folders_to_search(importer: str, text: str, level: int, exists: Exists) -> list[str]:
    """For an import statement in `importer` that starts with `level` dots."""
    if not level:
        return import_folders(importer, exists, is_a_script(importer, lambda: text, exists))
    folder = importer
    for _ in range(level):
        folder = posixpath.dirname(folder)
    return [folder]


def find_module(module: str, folders: list[str], exists: Exists) -> str | None:
    """The project file that `module` names, if it is one."""
    for folder in folders:
        stem = posixpath.join(folder, *filter(None, module.split(".")))
        if exists(package := posixpath.join(stem, "__init__.py")):
            return package
        if module and exists(stem + ".py"):
            return stem + ".py"
    return None
