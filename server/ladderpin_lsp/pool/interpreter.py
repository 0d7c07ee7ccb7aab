"""Chooses the interpreter that a project's code runs under. Runs nothing."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from ..model.errors import ProberError

_USUAL_NAMES = (".venv", "venv", "env", ".env")


def is_environment(folder: str | Path) -> bool:
    return any(os.path.exists(os.path.join(folder, each)) for each in ("pyvenv.cfg", "conda-meta"))


def choose(given: str | None, folders: Sequence[Path], base: Path, default: str = "") -> str:
    """The one given, an environment in one of `folders`, the active one, `default`, or our own."""
    if given:
        path = Path(os.path.abspath(base / os.path.expanduser(given)))
        found = _python_in(path) if path.is_dir() else str(path) if path.is_file() else None
        found = found or (None if os.sep in given else shutil.which(given))
        if found is None:
            raise ProberError(f"there is no Python interpreter at {given}")
        return found
    environments = [folder / name for folder in folders for name in _USUAL_NAMES]
    for folder in folders:
        environments += sorted(each.parent for each in folder.glob("*/pyvenv.cfg"))
    environments += [Path(active)] if (active := os.environ.get("VIRTUAL_ENV")) else []
    for environment in filter(is_environment, environments):
        if found := _python_in(environment):
            return found
    return default or sys.executable


def _python_in(environment: Path) -> str | None:
    paths = (environment / each for each in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((str(path) for path in paths if path.is_file()), None)
