"""Chooses the interpreter that a project's code runs under. Runs nothing."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from os.path import realpath as real
from pathlib import Path
from typing import NamedTuple

from ..model.errors import ProberError

_USUAL_NAMES = (".venv", "venv", "env", ".env")
_MARKS = ("pyvenv.cfg", "conda-meta")


def is_environment(folder: str | Path) -> bool:
    return any(os.path.exists(os.path.join(folder, each)) for each in _MARKS)


class Interpreter(NamedTuple):
    path: str
    why: str


def choose(
    given: str | None, folders: Sequence[Path], base: Path, default: str = ""
) -> Interpreter:
    """The one given, an environment in one of `folders`, the active one, `default`, or our own."""
    if given:
        path = Path(os.path.abspath(base / os.path.expanduser(given)))
        found = _python_in(path) if path.is_dir() else str(path) if path.is_file() else None
        found = found or (None if os.sep in given else shutil.which(given))
        if found is None:
            raise ProberError(f"there is no Python interpreter at {given}")
        return Interpreter(found, "it was asked for")
    for environment, why in (*_in_the_project(folders), *_active()):
        if is_environment(environment) and (found := _python_in(environment)):
            return Interpreter(found, why)
    none = "the project has no environment, and none is active"
    if default:
        return Interpreter(default, f"it is the editor's default; {none}")
    return Interpreter(sys.executable, f"it is ladderpin's own; {none}")


def _in_the_project(folders: Sequence[Path]) -> list[tuple[Path, str]]:
    found = [folder / name for folder in folders for name in _USUAL_NAMES]
    for mark in _MARKS:
        for folder in folders:
            found += sorted(each.parent for each in folder.glob(f"*/{mark}"))
    found += [folder / ".pixi" / "envs" / "default" for folder in folders]
    return [(each, "it is the environment in the project's folder") for each in found]


def _active() -> Iterator[tuple[Path, str]]:
    active = os.environ.get("VIRTUAL_ENV")
    if os.environ.get("PRE_COMMIT") and active and real(active) == real(sys.prefix):
        # pre-commit has put the hook's own in its place, and in front of it on PATH.
        on_the_path = (Path(each).parent for each in os.get_exec_path() if os.path.isabs(each))
        for each in on_the_path:
            if (each / "pyvenv.cfg").is_file() and real(each) != real(sys.prefix):
                yield each, "it was the active environment when pre-commit started"
    elif active:
        yield Path(active), "VIRTUAL_ENV names it"
    # conda's base is active in every shell, whatever the project.
    if (active := os.environ.get("CONDA_PREFIX")) and os.getenv("CONDA_DEFAULT_ENV") != "base":
        yield Path(active), "CONDA_PREFIX names it"


def _python_in(environment: Path) -> str | None:
    paths = (environment / each for each in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((str(path) for path in paths if path.is_file()), None)
