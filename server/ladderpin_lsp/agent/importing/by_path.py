"""Imports a file of the project under the name by which the project itself would."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import pkgutil
import posixpath
import re
import sys
from collections.abc import Mapping
from types import ModuleType

from ...model.paths import is_library_file
from ...model.source import read_for_display
from ..analysis import import_paths

_RELATIVE_IMPORT = re.compile(r"\bfrom\s*(\.+)[\w. ]*import\b")
_added: set[str] = set()


def extend_path(root: str, path: str) -> list[str]:
    """Lets imports find what that file's would find. Gives those folders, the best first."""

    def exists(each: str) -> bool:
        return os.path.isfile(os.path.join(root, each))

    def read() -> str:
        return read_for_display(os.path.join(root, path))

    is_script = import_paths.is_a_script(path, read, exists)
    is_script = is_script and not _hides_a_library(os.path.join(root, posixpath.dirname(path)))
    folders = import_paths.import_folders(path, exists, is_script)
    for folder in reversed(folders):
        # A module that only sits beside this one must not hide a library of the same name.
        beside = folder == posixpath.dirname(path) and posixpath.basename(folder) not in ("", "src")
        if (whole := os.path.normpath(os.path.join(root, folder))) not in _added:
            sys.path.insert(len(sys.path) if beside and not is_script else 0, whole)
            _added.add(whole)
    return folders


def _hides_a_library(folder: str) -> bool:
    libraries = [each for each in sys.path if is_library_file(os.path.join(each, ""))]
    names = (each.name for each in pkgutil.iter_modules([folder]))
    return any(importlib.machinery.PathFinder.find_spec(each, libraries) for each in names)


def name_of(root: str, path: str, unsaved: Mapping[str, str]) -> str:
    """Gives the name that imports this file, if one does, once imports can find it."""
    folders = extend_path(root, path)
    file = os.path.normpath(os.path.join(root, path))
    names = [
        import_paths.module_name(path, folder)
        for folder in folders
        if not folder or path.startswith(folder + "/")
    ]
    if os.path.isfile(os.path.join(root, "__init__.py")):
        sys.path.append(os.path.dirname(root))
        names.append(import_paths.module_name(f"{os.path.basename(root)}/{path}", ""))
    # `importlib.invalidate_caches` would import much of the standard library.
    sys.path_importer_cache.clear()
    names = [name for name in names if _leads_to(name, file)]
    if len(set(names)) > 1:
        needed = _packages_needed(file, unsaved.get(path))
        names = [name for name in names if name.count(".") >= needed] or names
    return names[0] if names else ""


def import_file(root: str, path: str, unsaved: Mapping[str, str] = {}) -> ModuleType:
    if name := name_of(root, path, unsaved):
        return importlib.import_module(name)
    file = os.path.normpath(os.path.join(root, path))
    # Its name is taken, as by a module of the standard library, or is no identifier.
    loader = importlib.machinery.SourceFileLoader("__pinned__", file)
    spec = importlib.util.spec_from_file_location("__pinned__", file, loader=loader)
    assert spec is not None
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def _packages_needed(file: str, unsaved: str | None) -> int:
    """Each dot of a relative import needs a package above the module."""
    dots = _RELATIVE_IMPORT.findall(unsaved or read_for_display(file))
    return max(map(len, dots), default=0) - file.endswith("__init__.py")


def _leads_to(name: str, file: str) -> bool:
    """Whether importing `name` would load `file`. Imports nothing."""
    first, *rest = name.split(".")
    try:
        spec = importlib.util.find_spec(first)
    except (ImportError, ValueError):
        return False
    if spec is None:
        return False
    stems = [os.path.join(folder, *rest) for folder in spec.submodule_search_locations or ()]
    packages = [os.path.join(stem, "__init__.py") for stem in stems]
    if not rest:
        return spec.origin == file
    return file in packages or (
        file in [stem + ".py" for stem in stems] and not any(map(os.path.isfile, packages))
    )
