"""The project as it lies on the disk now, and the other packages of its repository."""

from __future__ import annotations

import contextlib
import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...model.errors import LadderpinError, PinError
from ...model.paths import from_the_root, is_ignored, is_support_file
from ...model.pin import PIN_SUFFIX, folder_of
from ...model.protocol.common import Tree
from ...model.refs import is_within
from ...model.source import digest_of_text, stamp
from .git import git, names_in, submodules_of, top_of
from .locate import Project, real
from .private_files import private_files
from .walking import walk

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_NOT_IGNORED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_NO_PACKAGES = ("docs", "examples", "scripts", "benchmarks")


class Checkout(NamedTuple):
    tree: Tree
    absent: frozenset[str]
    """The files that git has and leaves out here, as in a sparse checkout."""


def checkout_of(project: Project) -> Checkout:
    root, private = project.root, private_files(project.root)
    files = [from_the_root(file, str(root)) for file in walk(root, "")]
    # Code that lists the project must not find the pin there, or each write would move its answer.
    own = from_the_root(str(folder_of(real(project.pin_path))), str(root))
    if any(is_within(path, own) for path in private.absent):
        advice = f"run `git sparse-checkout add {own}`"
        raise PinError(project.pin_path, f"this checkout leaves out some of the pin; {advice}")
    ignored = (*private.hidden, *([f"{own}/"] if is_within(own, ".") else []))
    tree = Tree(
        str(root),
        ignored=ignored,
        siblings=siblings_among([*files, *_manifests_outside(root)], root, ignored),
        committed=private.committed,
        modules=_digest_of_modules(root, files),
        data=_digest_of_data(project, files, frozenset(ignored)),
    )
    return Checkout(tree, frozenset(private.absent))


def _digest_of_modules(root: Path, files: list[str]) -> str:
    """Says which modules and folders there are. A compiled module counts by its stamp too."""
    modules = [path for path in files if path.endswith((".py", ".pyc", ".pth"))]
    compiled = [(path, stamp(root / path)) for path in files if path.endswith((".so", ".pyd"))]
    return digest_of_text(ascii([modules, compiled, sorted(set(map(posixpath.dirname, files)))]))


def _digest_of_data(project: Project, files: list[str], ignored: frozenset[str]) -> str:
    """Moves whenever a file is written that the world shows, and that is no module and no pin."""
    others = (".py", ".pyc", PIN_SUFFIX, project.pin_path.name)
    data = (path for path in files if not (path.endswith(others) or "/." in f"/{path}"))
    shown = (path for path in data if not is_ignored(path, ignored))
    return digest_of_text(ascii([(path, stamp(f"{project.root}/{path}")) for path in shown]))


def folders_of(tree: Tree) -> list[str]:
    """The root, and the other packages that lie outside it."""
    siblings = {folder for each in tree.siblings.values() for folder in each}
    return [".", *sorted(each for each in siblings if each.startswith(".."))]


def siblings_among(
    files: Iterable[str], root: Path, ignored: tuple[str, ...]
) -> dict[str, tuple[str, ...]]:
    """`files` are from the root, and the manifests among them mark the packages."""
    found: dict[str, tuple[str, ...]] = {}
    for package in sorted({posixpath.dirname(e) for e in files if is_a_manifest(e)} - {""}):
        is_left_out = is_ignored(package, ignored) or is_support_file(f"{package}/module.py")
        if is_left_out or (root / package / "__init__.py").exists():
            continue
        folder = f"{package}/src" if (root / package / "src").is_dir() else package
        for name in _top_level_names(Path(os.path.normpath(root / folder))):
            found[name] = (*found.get(name, ()), folder)
    return found


def _manifests_outside(root: Path) -> list[str]:
    """Those of the rest of the repository, from the root."""
    files, top = list[str](), top_of(root)
    if top != root:
        with contextlib.suppress(LadderpinError):
            listed = names_in(git(top, *_NOT_IGNORED, "--", *(f"*{e}" for e in _MANIFESTS)))
            files += [str(top / each) for each in listed]
        files += [file for each in submodules_of(top) for file in walk(top / each, _MANIFESTS)]
    return [from_the_root(each, str(root)) for each in files if os.path.isfile(each)]


def is_a_manifest(path: str) -> bool:
    return posixpath.basename(path) in _MANIFESTS


def _top_level_names(folder: Path) -> Iterator[str]:
    """Outside a `src` folder, only packages count, and a module that is named as its folder."""
    is_src = folder.name == "src"
    for each in sorted(folder.iterdir()):
        if each.suffix == ".py":
            counts = is_src or each.stem == folder.name.replace("-", "_")
        else:
            counts = (each / "__init__.py").is_file() or (is_src and each.is_dir())
        is_for_others = each.stem not in _NO_PACKAGES and not is_support_file(f"{each.stem}/a.py")
        if counts and is_for_others and each.name.removesuffix(".py").isidentifier():
            if not each.stem.startswith("__"):
                yield each.stem
