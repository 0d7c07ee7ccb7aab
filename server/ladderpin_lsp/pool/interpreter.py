"""Chooses the interpreter that a project's code runs under."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from os.path import realpath as real
from pathlib import Path
from typing import NamedTuple

from ..model.errors import ProberError
from . import package_managers
from .installed import packages_among

_USUAL_NAMES = (".venv", "venv", "env", ".env")
_IN_THE_PROJECT = "it is the environment in the project's folder"
_MARKS = ("pyvenv.cfg", "conda-meta")


def is_environment(folder: str | Path) -> bool:
    return any(os.path.exists(os.path.join(folder, each)) for each in _MARKS)


class Interpreter(NamedTuple):
    path: str
    why: str


class Places(NamedTuple):
    """Where a project's environment may lie. Each has the nearest folder first."""

    own: Sequence[Path]
    """The root, and those above it in the editor's folder."""
    above: Sequence[Path]
    """The others above the root, as far as its repository goes."""


def named(given: str, base: Path) -> Interpreter:
    path = Path(os.path.abspath(base / os.path.expanduser(given)))
    found = _python_in(path) if path.is_dir() else str(path) if path.is_file() else None
    found = found or (None if os.sep in given else shutil.which(given))
    if found is None:
        raise ProberError(f"there is no Python interpreter at {given}")
    return Interpreter(found, "it was asked for")


def choose(places: Places, default: str, imports: Callable[[], Collection[str]]) -> Interpreter:
    """Takes the environment that is plainly the project's, or else the best of some guesses.

    `default` is the editor's, and `imports` gives the top-level names that the project imports.
    """
    for interpreter in _interpreters_in(_plainly_the_projects(places)):
        return interpreter
    guesses = list(_interpreters_in(_others_in_the_project(places.own)))
    none = "the project has no environment, and none is active"
    if default:
        guesses.append(Interpreter(default, f"it is the editor's default; {none}"))
    guesses.append(Interpreter(sys.executable, f"it is ladderpin's own; {none}"))
    for found in filter(None, map(shutil.which, ("python", "python3"))):
        guesses.append(Interpreter(found, f"it is on PATH, with the project's packages; {none}"))
    return _with_the_most_packages(guesses, imports(), str(places.own[0]))


def _with_the_most_packages(
    guesses: Sequence[Interpreter], names: Collection[str], folder: str
) -> Interpreter:
    """Of several that have as many, the first."""
    best, most = guesses[0], -1
    for guess in guesses if names else ():
        python, found = packages_among(names, guess.path, folder)
        if python and len(found) > most:
            best, most = guess._replace(path=python), len(found)
        if most == len(names):
            break
    return best


def _interpreters_in(environments: Iterator[tuple[Path, str]]) -> Iterator[Interpreter]:
    for entry, why in environments:
        environment = package_managers.named_by(entry)
        if environment != entry:
            why = "the project's .venv file names it"
        if is_environment(environment) and (found := _python_in(environment)):
            yield Interpreter(found, why)


def _plainly_the_projects(places: Places) -> Iterator[tuple[Path, str]]:
    folders = [*places.own, *places.above]
    if name := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield from ((folder / name, "UV_PROJECT_ENVIRONMENT names it") for folder in folders)
    yield from ((folder / name, _IN_THE_PROJECT) for folder in places.own for name in _USUAL_NAMES)
    for folder in filter(package_managers.is_a_uv_workspace, places.above):
        yield folder / ".venv", "it is the environment of the uv workspace"
    yield from _active()
    for folder in folders:
        for environment, manager in package_managers.environments_of(folder):
            yield environment, f"it is the environment that {manager} keeps for the project"
        yield folder / ".pixi" / "envs" / "default", _IN_THE_PROJECT
        for name in _USUAL_NAMES:
            yield folder / name, "it is the environment of the repository"


def _others_in_the_project(folders: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Such an environment may as well be there to build the docs."""
    for mark in _MARKS:
        for folder in folders:
            yield from ((file.parent, _IN_THE_PROJECT) for file in sorted(folder.glob(f"*/{mark}")))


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
