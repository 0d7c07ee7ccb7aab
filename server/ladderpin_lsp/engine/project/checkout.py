"""What the repository around a root has: files that git ignores, and other packages."""

from __future__ import annotations

import contextlib
import os
import posixpath
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...model.errors import LadderpinError
from ...model.paths import from_the_root, is_ignored, is_support_file
from ...model.protocol.common import Tree
from .git import git, names_in, nearest_repository
from .walking import walk

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_NOT_IGNORED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
_NO_PACKAGES = ("docs", "examples", "scripts", "benchmarks")


def tree_at(root: Path) -> Tree:
    ignored = ignored_by_git(root)
    return Tree(
        str(root), ignored=ignored, siblings=siblings_among(_manifests(root), root, ignored)
    )


def folders_of(tree: Tree) -> list[str]:
    """The root, and the other packages that lie outside it."""
    siblings = {folder for each in tree.siblings.values() for folder in each}
    return [".", *sorted(each for each in siblings if each.startswith(".."))]


def require_an_ignore_list(root: Path) -> None:
    """Without one, private files could reach the pin."""
    top = _top(root)
    folders = (each for each in (root, *root.parents) if each.is_relative_to(top))
    if any((each / ".gitignore").is_file() for each in folders):
        try:
            _ignored_in(top)
        except LadderpinError as error:
            raise LadderpinError(f"ignored files cannot be kept out of the pin: {error}") from None


def ignored_by_git(root: Path) -> tuple[str, ...]:
    top = _top(root)
    try:
        found = [each for each in _ignored_in(top) if not each.endswith(("__pycache__/", ".pyc"))]
    except LadderpinError:
        return ()
    if top == root:
        return tuple(found)
    if is_ignored(root.relative_to(top).as_posix(), found):
        # The repository further up has nothing to do with this project.
        return ()
    return tuple(from_the_root(str(top / e), str(root)) + "/" * e.endswith("/") for e in found)


def _top(root: Path) -> Path:
    top = nearest_repository(root)
    return root if top is None or is_a_home(top) else top


def is_a_home(top: Path) -> bool:
    """A repository of dotfiles covers a whole home, which is no part of any project."""
    return str(top) == os.path.expanduser("~")


def _ignored_in(top: Path) -> list[str]:
    if not (nearest_repository(top) or (top / ".gitignore").is_file()):
        return []
    try:
        found = names_in(git(top, *_IGNORED))
    except LadderpinError:
        found = _ignored_without_its_repository(top)
    for path in submodules_of(top):
        found += [f"{path}/{each}" for each in _ignored_in(top / path)]
    return [each for each in found if each != "./"]


def _ignored_without_its_repository(top: Path) -> list[str]:
    """There is none yet, or git distrusts its owner. Nothing is read of its configuration."""
    own = top / ".git"
    with tempfile.TemporaryDirectory(prefix="ladderpin-") as empty:
        git(Path(empty), "init", "--quiet", "--bare", "--template=")
        places = (f"--git-dir={empty}", f"--work-tree={top}")
        excluded = [f"--exclude-from={e}" for e in [own / "info" / "exclude"] if e.is_file()]
        index = own / "index" if (own / "index").is_file() else None
        return names_in(git(top, *places, *_IGNORED, *excluded, index=index))


def submodules_of(top: Path) -> list[str]:
    """Those that are checked out."""
    listed = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    if (top / ".gitmodules").is_file():
        with contextlib.suppress(LadderpinError):
            paths = (each.partition("\n")[2] for each in names_in(git(top, *listed)))
            below = (each for each in paths if top in (top / each).resolve().parents)
            return [each for each in below if (top / each / ".git").exists()]
    return []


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


def _manifests(root: Path) -> list[str]:
    files, top = list(walk(root, _MANIFESTS)), _top(root)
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
