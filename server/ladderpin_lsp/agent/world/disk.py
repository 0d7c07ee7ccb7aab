"""The world's files, as a layer over what the code may really read. Nothing real is written.

Paths here are absolute, with forward slashes. The project is at `PROJECT` on every machine.
"""

from __future__ import annotations

import contextlib
import errno
import os
import posixpath
import stat
from collections.abc import Iterator
from typing import Callable

PROJECT, HOME, TEMPORARY = "/world/project", "/world/home", "/world/tmp"
FOR_PYTEST = "/world/pytest"
A_FOLDER, GONE, LINK_TO = "a folder", "gone", "a link to "
"""An entry is one of these, the last with its target, or the scratch file that has a content."""
_MOST_LINKS = 40

_open, _stat, _listdir, _remove, _chmod = open, os.stat, os.listdir, os.remove, os.chmod
_getpid = os.getpid


def is_below(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def fail(code: int) -> OSError:
    return OSError(code, os.strerror(code))


class Disk:
    def __init__(self, root: str, scratch: str, is_visible: Callable[[str], bool]) -> None:
        self._root = root.replace(os.sep, "/")
        self._scratch = scratch
        self._is_visible = is_visible
        self._noted_stat = os.stat
        """The guard's, which notes that an answer depends on what is found."""
        self.entries = dict.fromkeys(("/world", "/tmp", HOME, TEMPORARY), A_FOLDER)
        self._kept = dict(self.entries)
        self._frozen: set[str] = set()
        """Scratch files that an earlier state still needs, which are copied before a write."""
        self._made: list[str] = []
        self._count = 0
        self._has_links = False
        self.times: dict[object, int] = {}
        """When a folder, or a scratch file by its inode, was last written, in nanoseconds."""

    def in_the_world(self, path: str) -> str:
        return PROJECT + path[len(self._root) :] if is_below(path, self._root) else path

    def on_the_machine(self, path: str) -> str:
        real = self._root + path[len(PROJECT) :] if is_below(path, PROJECT) else path
        return real.replace("/", os.sep)

    def without_links(self, path: str, follows_the_last: bool = True) -> str:
        """Follows the links that were made in the world. The machine follows its own."""
        if not self._has_links:
            return path
        for _ in range(_MOST_LINKS):
            link = path if follows_the_last else path.rpartition("/")[0]
            while link and not self.target_of(link):
                link = link.rpartition("/")[0]
            if not link:
                return path
            target = posixpath.join(posixpath.dirname(link), self.target_of(link))
            path = self.in_the_world(posixpath.normpath(target + path[len(link) :]))
        raise fail(errno.ELOOP)

    def target_of(self, path: str) -> str:
        """Empty unless it is a link that was made in the world."""
        entry = self.entries.get(path, "")
        return entry[len(LINK_TO) :] if entry.startswith(LINK_TO) else ""

    def add(self, path: str, entry: str) -> None:
        """Makes a folder or a link, or gives a scratch file one more name."""
        self.need_parent(path)
        self.entries[path] = entry
        self._has_links |= entry.startswith(LINK_TO)

    def key_for_times(self, path: str) -> object:
        entry = self.entries.get(path, A_FOLDER)
        return _stat(entry).st_ino if entry.startswith(self._scratch) else path

    def is_real(self, path: str) -> bool:
        """Whether the machine is to be asked about it."""
        if not self._is_visible(self.on_the_machine(path)):
            return False
        while path and path not in self.entries:
            path = path.rpartition("/")[0]
        return path in ("/world", "/tmp") or path not in self.entries or self._shows_through(path)

    def _shows_through(self, folder: str) -> bool:
        return self.entries[folder] == A_FOLDER and not is_below(folder, PROJECT)

    def is_hidden(self, path: str) -> bool:
        return not (path in self.entries or self.is_real(path)) and self.is_on_the_machine(path)

    def is_on_the_machine(self, path: str) -> bool:
        with contextlib.suppress(OSError, ValueError):
            return bool(_stat(self.on_the_machine(path)))
        return False

    def find(self, path: str) -> str:
        """`A_FOLDER`, `GONE`, or a real path at which to read the file."""
        if path in self.entries:
            return self.entries[path]
        if self.is_real(path):
            real = self.on_the_machine(path)
            with contextlib.suppress(OSError, ValueError):
                return A_FOLDER if stat.S_ISDIR(self._noted_stat(real).st_mode) else real
        return GONE

    def to_read(self, path: str) -> str:
        """A real path that answers for it, as far as opening or `stat` can tell."""
        entry = self.entries.get(path)
        if entry is None and self.is_real(path):
            return self.on_the_machine(path)
        if entry in (None, GONE):
            raise fail(errno.ENOENT)
        return self._scratch if entry == A_FOLDER else str(entry)

    def to_write(self, path: str, create: bool = True, empty: bool = False) -> str:
        """With `empty`, it holds nothing afterwards."""
        found = self.find(path)
        if found == A_FOLDER:
            raise fail(errno.EISDIR)
        if found in self._made and found not in self._frozen:
            if empty:
                put_back(found, b"")
            return found
        if found == GONE:
            if not create:
                raise fail(errno.ENOENT)
            self.need_parent(path)
        self._count += 1
        copy = self.scratch_file(str(self._count))
        put_back(copy, b"" if empty or found == GONE else content_of(found))
        if found != GONE:
            _chmod(copy, _stat(found).st_mode & 0o777 | 0o600)
            if (written := self.times.get(self.key_for_times(path))) is not None:
                self.times[_stat(copy).st_ino] = written
            # Its hard links stay one file with it.
            self.entries.update({name: copy for name, e in self.entries.items() if e == found})
        self._made.append(copy)
        self.entries[path] = copy
        return copy

    def scratch_file(self, name: str) -> str:
        return os.path.join(self._scratch, f"{_getpid()}-{name}")

    def need_parent(self, path: str) -> None:
        """Which folders a machine has outside the world is not known, so each is taken to exist."""
        parent = posixpath.dirname(path)
        if (found := self.find(parent)) == GONE and not is_below(parent, "/world"):
            self.make_folders(parent)
        elif found != A_FOLDER:
            raise fail(errno.ENOENT if found == GONE else errno.ENOTDIR)

    def make_folders(self, path: str) -> None:
        while self.find(path) == GONE:
            self.entries[path] = A_FOLDER
            path = posixpath.dirname(path)

    def names_in(self, folder: str) -> list[str]:
        if (found := self.find(folder)) != A_FOLDER:
            raise fail(errno.ENOENT if found == GONE else errno.ENOTDIR)
        names = {posixpath.basename(e) for e in self.entries if posixpath.dirname(e) == folder}
        if folder not in self.entries:
            names.update(_listdir(self.on_the_machine(folder)))
        paths = (
            (name, posixpath.join(folder, name)) for name in sorted(names - {"", "__pycache__"})
        )
        return [
            name
            for name, path in paths
            if (self.entries[path] != GONE if path in self.entries else self.is_real(path))
        ]

    def below(self, folder: str) -> Iterator[str]:
        for name in self.names_in(folder):
            yield (path := posixpath.join(folder, name))
            if self.find(path) == A_FOLDER:
                yield from self.below(path)

    def move(self, old: str, new: str) -> None:
        if (found := self.find(old)) == GONE:
            raise fail(errno.ENOENT)
        self.need_parent(new)
        if found != A_FOLDER and self.find(new) == A_FOLDER:
            raise fail(errno.EISDIR)
        if is_below(new, old):
            if new != old:
                raise fail(errno.EINVAL)
            return
        for path in [old, *(self.below(old) if found == A_FOLDER else ())][::-1]:
            is_a_file = self.find(path) != A_FOLDER and not self.target_of(path)
            entry = self.to_write(path) if is_a_file else self.find(path)
            self.entries[path], self.entries[new + path[len(old) :]] = GONE, entry

    def snapshot(self) -> dict[str, str]:
        self._frozen.update(self._made)
        return dict(self.entries)

    def keep(self) -> None:
        self._kept, self._made = dict(self.entries), []

    def reset(self) -> None:
        for path in self._made:
            with contextlib.suppress(OSError):
                _remove(path)
        self.entries, self._made, self._frozen = dict(self._kept), [], set()


def put_back(real: str, content: bytes) -> None:
    with _open(real, "wb") as file:
        file.write(content)


def content_of(real: str) -> bytes:
    with _open(real, "rb") as file:
        return file.read()
