"""Finds the files whose content here is not what a clone would show in plain text.

Nothing in them may reach a pin. Git ignores them, encrypts them, or overlooks a local edit to them.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import posixpath
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...model.errors import LadderpinError
from ...model.paths import from_the_root, is_ignored
from .git import git, names_in, nearest_repository, submodules_of, top_of

_RULES = (".gitignore", ".gitattributes")
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_SHOWN = ("ls-files", "-z", "-v", "--stage", "--cached", "--others", "--exclude-standard")
_PLAIN_TEXT = ("unspecified", "unset", "lfs")
"""Values of the `filter` attribute under which a clone gets what is here."""
_LARGEST_COMMITTED = 1 << 20
"""A larger file with a local edit is hidden, since its content would go with every request."""
_DIGITS_OF_SHA1 = 40
_Git = Callable[..., bytes]


@dataclass
class PrivateFiles:
    hidden: list[str] = field(default_factory=list)
    """The files that git ignores or filters. A whole folder has a final slash."""
    committed: dict[str, str] = field(default_factory=dict)
    """For each file with a local edit that git overlooks, the content that git has."""
    absent: list[str] = field(default_factory=list)
    """The files that git has, and leaves out of this checkout."""

    def add(self, other: PrivateFiles, spell: Callable[[str], str]) -> None:
        self.hidden += [spell(e.rstrip("/")) + "/" * e.endswith("/") for e in other.hidden]
        self.committed.update({spell(path): text for path, text in other.committed.items()})
        self.absent += map(spell, other.absent)


def require_an_ignore_list(root: Path) -> None:
    """Stops if git cannot say which files are private, since they could then reach the pin."""
    top = top_of(root)
    folders = (folder for folder in (root, *root.parents) if folder.is_relative_to(top))
    if any(map(_has_rules, folders)):
        try:
            _private_in(top)
        except LadderpinError as error:
            raise LadderpinError(f"ignored files cannot be kept out of the pin: {error}") from None


def private_files(root: Path) -> PrivateFiles:
    """Those of the whole repository, by their paths from the root."""
    top, from_the_top, found = top_of(root), PrivateFiles(), PrivateFiles()
    with contextlib.suppress(LadderpinError):
        from_the_top = _private_in(top)
    if top == root:
        return from_the_top
    # A repository further up that ignores this project has nothing to do with it.
    if not is_ignored(root.relative_to(top).as_posix(), from_the_top.hidden):
        found.add(from_the_top, lambda path: from_the_root(str(top / path), str(root)))
    return found


def _has_rules(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _RULES)


def _private_in(top: Path) -> PrivateFiles:
    if not (nearest_repository(top) or _has_rules(top)):
        return PrivateFiles()
    try:
        found = _asking(functools.partial(git, top), top)
    except LadderpinError:
        found = _without_its_repository(top)
    for folder in submodules_of(top):
        found.add(_private_in(top / folder), functools.partial(posixpath.join, folder))
    return found


def _without_its_repository(top: Path) -> PrivateFiles:
    """There is none yet, or git distrusts its owner. Nothing is read of its configuration."""
    own = top / ".git"
    index = own / "index" if (own / "index").is_file() else None
    with tempfile.TemporaryDirectory(prefix="ladderpin-") as empty:
        git(Path(empty), "init", "--quiet", "--bare", "--template=")
        with contextlib.suppress(OSError):
            shutil.copytree(own / "info", Path(empty, "info"))
        places = (f"--git-dir={empty}", f"--work-tree={top}")
        return _asking(functools.partial(git, top, *places, index=index), top)


def _asking(ask: _Git, top: Path) -> PrivateFiles:
    ignored = names_in(ask(*_IGNORED))
    found = PrivateFiles(
        [path for path in ignored if path != "./" and not path.endswith(("__pycache__/", ".pyc"))]
    )
    paths, overlooked = _listed(ask)
    found.hidden += (filtered := _filtered(ask, paths))
    for path, blob in overlooked.items():
        file = top / path
        if not os.path.lexists(file):
            found.absent.append(path)
        elif file.is_file() and path not in filtered and not _is_the_blob(file, blob):
            if (content := _as_checked_out(ask, path)) is None or file.is_symlink():
                found.hidden.append(path)
            elif content != file.read_bytes():
                found.committed[path] = content.decode("utf-8", "surrogateescape")
    return found


def _listed(ask: _Git) -> tuple[list[str], dict[str, str]]:
    """Gives the files that are not ignored, and the blob of each whose edits git overlooks."""
    paths, overlooked = [], {}
    for line in names_in(ask(*_SHOWN)):
        about, _, path = line.partition(" " if line[0] == "?" else "\t")
        paths.append(path)
        # The marks of `skip-worktree` and of `assume-unchanged`.
        if line[0] == "S" or line[0].islower():
            overlooked[path] = about.split()[2]
    return paths, overlooked


def _filtered(ask: _Git, paths: list[str]) -> list[str]:
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    words = os.fsdecode(ask("check-attr", "-z", "--stdin", "filter", stdin=names)).split("\0")
    return [path for path, value in zip(words[::3], words[2::3]) if value not in _PLAIN_TEXT]


def _is_the_blob(file: Path, blob: str) -> bool:
    """Spares a question to git about each file that is as it was committed."""
    content = os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()
    method = "sha1" if len(blob) == _DIGITS_OF_SHA1 else "sha256"
    return hashlib.new(method, b"blob %d\0%b" % (len(content), content)).hexdigest() == blob


def _as_checked_out(ask: _Git, path: str) -> bytes | None:
    """None if it is too large, or git cannot give it."""
    with contextlib.suppress(LadderpinError):
        content = ask("cat-file", "--filters", f":0:{path}")
        return content if len(content) <= _LARGEST_COMMITTED else None
    return None
