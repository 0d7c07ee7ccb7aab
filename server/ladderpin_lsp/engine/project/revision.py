"""A copy of the project as it was at a git revision. The working tree and index are only read."""

from __future__ import annotations

import contextlib
import filecmp
import os
import posixpath
import shutil
import tempfile
import threading
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from ...model.errors import Cancelled, LadderpinError
from ...model.paths import from_the_root, is_ignored, is_support_file
from ...model.pin import BLOCKS_SUFFIX, Pin, is_part_of
from ...model.protocol.common import Tree
from .checkout import checkout_of, folders_of, is_a_manifest, siblings_among
from .git import (
    added_since,
    commit_of,
    git,
    is_a_home,
    names_in,
    submodules_of,
    top_level,
)
from .locate import Project, outermost, real
from .pin_in_git import pin_at
from .walking import walk

_LARGEST_COPY = 1 << 20
_MOST_KEPT = 8


class Revision:
    def __init__(self, project: Project, name: str, lends_tests: bool = True) -> None:
        """With `lends_tests`, it also gets the files of tests that only the working tree has."""
        self.commit = commit_of(project.root, name)
        short = self.commit[:7]
        self.label = short if self.commit.startswith(name) else f"{name} ({short})"
        self._project = project
        self._pin_path = real(project.pin_path)
        self._scratch = real(tempfile.mkdtemp(prefix="ladderpin-"))
        top = top_level(project.root)
        # The root keeps its name, since it may itself be a package.
        copy = self._scratch / "tree" / (top.name or "top")
        self.root = copy / project.root.relative_to(top)
        self._files: list[str] = []
        """Those that were copied, from the root."""
        try:
            tree = self._now = checkout_of(project).tree
            self.root.mkdir(parents=True)
            self._check_out(top, self.commit, copy, self._folders_to_copy(top))
            self.siblings = siblings_among(self._files, self.root, tree.ignored)
            self._borrow_untracked(tree, lends_tests)
        except BaseException:
            self.close()
            raise

    def _folders_to_copy(self, top: Path) -> list[str]:
        """The root, and what may hold its siblings."""
        own = self._project.root.relative_to(top).as_posix()
        if own == "." or is_a_home(top):
            return [own]
        names = names_in(git(top, "ls-tree", "-rz", "--name-only", self.commit))
        manifests = list(filter(is_a_manifest, names))
        starts = tuple({posixpath.join(posixpath.dirname(each), "") for each in manifests})
        source = (each for each in names if each.endswith(".py") and each.startswith(starts))
        folders = {posixpath.dirname(each) or each for each in source if not is_support_file(each)}
        return [own, *manifests, *outermost(folders), *submodules_of(top)]

    def _check_out(self, repository: Path, commit: str, copy: Path, folders: list[str]) -> None:
        copied: list[str] = []
        listing = git(repository, "--literal-pathspecs", "ls-tree", "-rlz", commit, "--", *folders)
        for line in names_in(listing):
            about, _, name = line.partition("\t")
            _, kind, digest, size = about.split()
            path = from_the_root(str(repository / name), str(self._project.root))
            if f"{BLOCKS_SUFFIX}/" in name and self._is_the_pin(path):
                continue
            if kind == "commit":
                self._check_out_a_submodule(repository / name, digest, copy / name)
            elif int(size) <= _LARGEST_COPY or self._project.covers(path) or path.endswith(".py"):
                copied.append(name)
                self._files.append(path)
            else:
                # A link to the working copy cannot be read from here, so it gives no false answer.
                with contextlib.suppress(OSError):
                    (copy / name).parent.mkdir(parents=True, exist_ok=True)
                    (copy / name).symlink_to(repository / name)
        index = self._scratch / "index"
        index.unlink(missing_ok=True)
        git(repository, "read-tree", "--no-sparse-checkout", commit, index=index)
        names = b"".join(os.fsencode(each) + b"\0" for each in copied)
        prefix = f"--prefix={copy.as_posix()}/"
        git(repository, "checkout-index", "-z", "--stdin", prefix, stdin=names, index=index)

    def _check_out_a_submodule(self, folder: Path, commit: str, copy: Path) -> None:
        if not (folder / ".git").exists():
            return
        try:
            commit_of(folder, commit)
        except LadderpinError:
            lacks = f"the submodule {folder} lacks commit {commit[:7]}, which {self.label} names"
            raise LadderpinError(f"{lacks}; fetch it there") from None
        self._check_out(folder, commit, copy, ["."])

    def _borrow_untracked(self, tree: Tree, lends_tests: bool) -> None:
        """Built modules and new test factories, without which the old code could not be called."""
        ignored = frozenset(tree.ignored)
        for folder in folders_of(tree):
            for file in walk(real(self._project.root / folder), (".py", ".so", ".pyd")):
                path = from_the_root(file, tree.root)
                copy = Path(os.path.normpath(self.root / path))
                wanted = (lends_tests and is_support_file(path)) or is_ignored(path, ignored)
                if wanted and copy.is_relative_to(self._scratch) and not os.path.lexists(copy):
                    with contextlib.suppress(OSError):
                        copy.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copy(file, copy)

    def take_from_today(self, paths: Iterable[str]) -> None:
        """Makes these files as the working tree has them, or lacks them."""
        for path in paths:
            file, copy = self._project.root / path, Path(os.path.normpath(self.root / path))
            if not copy.parent.resolve().is_relative_to(self._scratch):
                continue
            with contextlib.suppress(OSError):
                copy.unlink(missing_ok=True)
                copy.parent.mkdir(parents=True, exist_ok=True)
                if path in self._now.committed:
                    copy.write_bytes(self._now.committed_bytes(path))
                elif file.lstat().st_size <= _LARGEST_COPY or path.endswith(".py"):
                    shutil.copy(file, copy, follow_symlinks=False)

    @cached_property
    def pin(self) -> Pin:
        """An empty one, if this revision has none that can be read."""
        return pin_at(self.commit, self._project.pin_path)

    def accepted_since(self, pin: Pin) -> set[str]:
        """The refs that have a reason which this revision lacks."""
        then = Counter(each for reasons in self.pin.reasons.values() for each in reasons)
        return {ref for ref, reasons in pin.reasons.items() if Counter(reasons) - then}

    def changed_files(self) -> list[str]:
        """Those of its files that the working tree lacks, or has otherwise."""

        def differs(path: str) -> bool:
            try:
                if path in self._now.committed:
                    return (self.root / path).read_bytes() != self._now.committed_bytes(path)
                return not filecmp.cmp(self.root / path, self._project.root / path, shallow=False)
            except OSError:
                return True

        return [path for path in self._files if not self._is_the_pin(path) and differs(path)]

    def added_files(self) -> list[str]:
        """Those that only the working tree has, but for what git ignores or encrypts."""
        added, ignored = added_since(self._project.root, self.commit), frozenset(self._now.ignored)
        return [e for e in added if not (is_ignored(e, ignored) or self._is_the_pin(e))]

    def _is_the_pin(self, path: str) -> bool:
        return is_part_of(self._pin_path, Path(os.path.normpath(self._project.root / path)))

    def close(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)


class Revisions:
    """Keeps the copies that were last used, since an editor asks for the same on every save."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[object, Revision] = {}
        self._closed = False

    def get(self, project: Project, commit: str, now: Tree) -> Revision:
        key = project, commit, now.surroundings
        with self._lock:
            if self._closed:
                raise Cancelled
            known = self._kept.pop(key, None)
            self._kept[key] = known if known and known.root.is_dir() else Revision(project, commit)
            if len(self._kept) > _MOST_KEPT:
                self._kept.pop(next(iter(self._kept))).close()
            return self._kept[key]

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._kept:
                self._kept.popitem()[1].close()
