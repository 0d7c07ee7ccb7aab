"""A copy of the project as it was at a git revision. The working tree and index are only read."""

from __future__ import annotations

import contextlib
import filecmp
import os
import shutil
import tempfile
from collections import Counter
from functools import cached_property
from pathlib import Path

from ...model.errors import LadderpinError
from ...model.paths import is_support_file
from ...model.pin import Pin
from ...model.refs import is_within
from ...pinfile import store
from .git import commit_of, content_at, git, ignored_by_git, top_level
from .locate import Project, real
from .walking import walk

_LARGEST_COPY = 1 << 20


def pin_at(commit: str, path: Path) -> Pin:
    return store.parse(path, content_at(commit, path))


class Revision:
    def __init__(self, project: Project, name: str) -> None:
        self.commit = commit_of(project.root, name)
        short = self.commit[:7]
        self.label = short if self.commit.startswith(name) else f"{name} ({short})"
        self._project = project
        self._scratch = real(tempfile.mkdtemp(prefix="ladderpin-"))
        top = top_level(project.root)
        # The root keeps its name, since it may itself be a package.
        self._top = self._scratch / "tree" / (top.name or "top")
        self.root = self._top / project.root.relative_to(top)
        try:
            self._files = self._check_out()
            self._borrow_untracked()
        except BaseException:
            self.close()
            raise

    def _check_out(self) -> list[str]:
        root = self._project.root
        copied: list[str] = []
        linked: list[str] = []
        for line in filter(None, git(root, "ls-tree", "-rlz", self.commit).split(b"\0")):
            about, _, name = line.partition(b"\t")
            path, size = os.fsdecode(name), about.split()[3]
            # A link to the working copy cannot be read from here, so it gives no false answer.
            small = size != b"-" and (int(size) <= _LARGEST_COPY or self._project.covers(path))
            (copied if small or path.endswith(".py") else linked).append(path)
        self.root.mkdir(parents=True)
        index = self._scratch / "index"
        git(root, "read-tree", "--no-sparse-checkout", self.commit, index=index)
        names = b"".join(os.fsencode(each) + b"\0" for each in copied)
        prefix = f"--prefix={self._top.as_posix()}/"
        git(root, "checkout-index", "-z", "--stdin", prefix, stdin=names, index=index)
        for path in linked:
            with contextlib.suppress(OSError):
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                (self.root / path).symlink_to(root / path)
        return copied

    def _borrow_untracked(self) -> None:
        """Built modules and new test factories, without which the old code could not be called."""
        root = self._project.root
        ignored = [each.rstrip("/") for each in ignored_by_git(root)]
        for file in walk(root, (".py", ".so", ".pyd")):
            path = Path(file).relative_to(root).as_posix()
            wanted = is_support_file(path) or any(is_within(path, each) for each in ignored)
            if wanted and not os.path.lexists(self.root / path):
                with contextlib.suppress(OSError):
                    (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(file, self.root / path)

    def take_todays_tests(self) -> None:
        root = self._project.root
        for file in walk(root, ""):
            path = Path(file).relative_to(root).as_posix()
            if is_support_file(path) and (self.root / path).resolve().is_relative_to(self.root):
                with contextlib.suppress(OSError):
                    (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(file, self.root / path)

    @cached_property
    def pin(self) -> Pin:
        """An empty one, if this revision has none that can be read."""
        try:
            return pin_at(self.commit, self._project.pin_path)
        except LadderpinError:
            return Pin({}, {}, {})

    def accepted_since(self, pin: Pin) -> set[str]:
        """The refs that have a reason which this revision lacks."""
        then = Counter(each for reasons in self.pin.reasons.values() for each in reasons)
        return {ref for ref, reasons in pin.reasons.items() if Counter(reasons) - then}

    def changed_data(self) -> tuple[str, ...]:
        def differs(path: str) -> bool:
            try:
                return not filecmp.cmp(self.root / path, self._project.root / path, shallow=False)
            except OSError:
                return True

        return tuple(each for each in self._files if not each.endswith(".py") and differs(each))

    def close(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
