"""Works out the root and the paths of a run from what was given and what the pin recorded."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath

from ...model.errors import LadderpinError
from ...model.frozen import frozen
from ...model.pin import DEFAULT_NAME, Pin, Scope
from ...model.refs import is_within, path_of
from .moved_paths import new_home


@frozen
class Project:
    pin_path: Path
    root: Path
    paths: tuple[str, ...]
    """Relative to the root."""

    def covers(self, path: str) -> bool:
        return any(is_within(path, each) for each in self.paths)


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def relative(path: str | Path, root: Path) -> str | None:
    """A path as a ref spells it; None outside the root. A link that leads out counts as inside."""
    absolute = Path(os.path.abspath(path))
    for folder in (absolute, *absolute.parents):
        resolved = real(folder) / absolute.relative_to(folder)
        if resolved.is_relative_to(root):
            return resolved.relative_to(root).as_posix()
    return None


def find_pin(folder: Path) -> Path | None:
    """The nearest pin with the default name, at or above `folder`, within one repository."""
    for each in (folder, *folder.parents):
        if (each / DEFAULT_NAME).exists():
            return each / DEFAULT_NAME
        if (each / ".git").exists():
            break
    return None


def root_without_a_pin(folder: Path) -> Path:
    """The nearest folder that looks like the top of a project."""
    for each in (folder, *folder.parents):
        if any(
            (each / name).exists() for name in (DEFAULT_NAME, "pyproject.toml", "setup.py", ".git")
        ):
            return each
    return folder


def locate(
    pin_path: Path, pin: Pin | None, cwd: Path, paths: Sequence[str] = (), root: str | None = None
) -> Project:
    cwd, pin_folder = real(cwd), real(pin_path.parent)
    for path in paths:
        if not (cwd / path).exists():
            raise LadderpinError(f"{path} does not exist")
    if root is not None and not (cwd / root).is_dir():
        raise LadderpinError(f"the root {root} is not a folder")
    roots = [real(cwd / root)] if root is not None else _likely_roots(pin, pin_folder, cwd)
    for candidate in roots:
        inside = [relative(cwd / path, candidate) for path in paths]
        if None not in inside:
            chosen = [each for each in inside if each] or _default_paths(pin, candidate, pin_folder)
            return Project(pin_path, candidate, outermost(chosen))
    outside = next(path for path in paths if relative(cwd / path, roots[0]) is None)
    raise LadderpinError(f"{outside} is outside the root {roots[0]}; name another with --root")


def _likely_roots(pin: Pin | None, pin_folder: Path, cwd: Path) -> list[Path]:
    if pin is None:
        return [cwd, pin_folder]
    if pin.scope is not None and (pin_folder / pin.scope.root).is_dir():
        return [real(pin_folder / pin.scope.root), cwd]
    # A pin from ladderpin 0.1.3 names no root, so go by where its files are.
    files = {path_of(ref) for ref in pin.entries}
    best = max(
        (cwd, pin_folder, *pin_folder.parents),
        key=lambda folder: sum(os.path.isfile(os.path.join(folder, each)) for each in files),
    )
    return [best, cwd]


def pinned_paths(pin: Pin | None, pin_folder: Path) -> list[str]:
    """The paths that a pin was taken on, relative to its root."""
    if pin is None:
        return []
    if pin.scope is not None and pin.scope.paths:
        old_root = os.path.normpath(pin_folder / pin.scope.root)
        paths = [
            Path(os.path.relpath(pin_folder / p, old_root)).as_posix() for p in pin.scope.paths
        ]
        return [path for path in paths if is_within(path, ".")]
    files = [path_of(ref) for ref in (*pin.entries, *pin.not_pinned)]
    groups: dict[str, list[str]] = {}
    for file in files:
        if is_within(file, "."):
            groups.setdefault(file.partition("/")[0], []).append(posixpath.dirname(file) or file)
    return [posixpath.commonpath(group) for group in groups.values()]


def _default_paths(pin: Pin | None, root: Path, pin_folder: Path) -> list[str]:
    recorded = pinned_paths(pin, pin_folder)
    if not recorded:
        return ["src" if (root / "src").is_dir() else "."]
    assert pin
    files = {path_of(ref) for ref in (*pin.entries, *pin.not_pinned)}
    present = [new_home(root, path, files, recorded) or path for path in recorded]
    present = [path for path in present if os.path.exists(root / path)]
    if not present:
        raise LadderpinError(f"the pinned path {recorded[0]} does not exist under {root}")
    return present


def outermost(paths: Iterable[str]) -> tuple[str, ...]:
    unique = set(paths)
    return tuple(sorted(e for e in unique if unique.isdisjoint(map(str, PurePosixPath(e).parents))))


def scope_to_record(project: Project, pin: Pin | None, absent: Collection[str]) -> Scope | None:
    """None for a pin kept far from its root, where a relative path would describe this machine.

    `absent` has the files that this checkout leaves out.
    """
    folder, root = real(project.pin_path.parent), project.root
    if not (folder.is_relative_to(root) or root.is_relative_to(folder)):
        return None
    earlier = [
        path
        for path in pinned_paths(pin, folder)
        if os.path.exists(root / path) or any(is_within(file, path) for file in absent)
    ]

    def from_pin(path: str) -> str:
        return Path(os.path.relpath(root / path, folder)).as_posix()

    return Scope(from_pin("."), tuple(map(from_pin, outermost([*earlier, *project.paths]))))


def path_of_module(name: str, folders: Sequence[Path]) -> Path:
    """A dotted name as a file or package of the project. Nothing is imported to find it."""
    parts = name.split(".")
    for folder in (base / each for base in folders for each in ("", "src")):
        stem = folder.joinpath(*parts)
        for found in (stem, stem.with_name(stem.name + ".py")):
            if all(map(str.isidentifier, parts)) and found.exists():
                return found
    raise LadderpinError(f"{name} is neither a path nor a module of the project")
