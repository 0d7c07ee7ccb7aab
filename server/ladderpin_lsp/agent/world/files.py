"""Sets files up for a call, tells what it left on the world's disk, and puts that back."""

from __future__ import annotations

import contextlib
import errno
import itertools
import os
import posixpath
import re
import traceback
from collections.abc import Iterator
from typing import Any, Callable, NamedTuple

from ...model.effects import HOLDS, MADE, REMOVED
from ...model.paths import UNNAMED
from . import patching
from .callers import package_of
from .disk import A_FOLDER, GONE, HOME, LINK_TO, PROJECT, content_of, is_below, put_back
from .file_calls import FileCalls, Supervision, name_of
from .journal import Act, Record
from .part import Stage

_QUOTED = re.compile(r"'([^'\0]+)'")


class _OpenFile(NamedTuple):
    file: Any
    path: str
    real: str
    content: bytes
    position: int


class Files(FileCalls):
    def __init__(
        self,
        stage: Stage,
        hooks: patching.ImportHooks,
        guard: Supervision,
        now: Callable[[], float],
    ) -> None:
        super().__init__(stage, hooks, guard, now)
        self._kept_folder = PROJECT
        self._marked = self._kept
        self._open_since_import: list[_OpenFile] = []

    def put_file(self, name: Any, content: bytes) -> None:
        self.put_folder(posixpath.dirname(path := self._named(name)))
        with open(path, "wb") as file:
            file.write(content)

    def put_unseen(self, path: str, content: bytes) -> None:
        """Brings a file up to date, which is no act of the code's."""
        put_back(self._disk.to_write(path), content)

    def spare_file(self) -> str:
        return self._disk.scratch_file("spare")

    def put_folder(self, name: Any) -> None:
        self.touch()
        self._disk.make_folders(self._named(name))

    def _named(self, name: Any) -> str:
        text = os.fsdecode(name)
        return self._path(HOME + text[1:] if is_below(text, "~") else text)

    def keep(self) -> None:
        self._flush()
        self._open_since_import += [
            _OpenFile(file, path, real, content_of(real), file.tell())
            for file, path in self._left_open.items()
            if not file.closed and (real := self._disk.find(path)) not in (GONE, A_FOLDER)
        ]
        self._disk.keep()
        self._marked = self._kept = self._disk.snapshot()
        self._kept_folder = self._folder
        self._left_open.clear()

    def mark(self) -> None:
        self._flush()
        self._marked, self._places = self._disk.snapshot(), {}

    @property
    def has_open_files(self) -> bool:
        """Whether the import left some open, which any call may write to unseen."""
        return bool(self._open_since_import)

    def is_hidden(self, name: object) -> bool:
        """Whether the machine has a file of that name, which the world does not show."""
        return isinstance(name, str) and bool(name) and self._disk.is_hidden(self._path(name))

    def was_missed_by_c_code(self, error: BaseException | None) -> bool:
        """Whether code in C has failed to find one of the world's files by its relative path."""
        if not isinstance(error, OSError) or os.strerror(errno.ENOENT) not in str(error):
            return False
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        if not frames or package_of(frames[-1]) == "ladderpin_lsp":
            return False
        names = (name for name in _QUOTED.findall(str(error)) if not os.path.isabs(name))
        return any(self._disk.find(self._path(name)) not in (GONE, A_FOLDER) for name in names)

    def may_be_elsewhere(self, name: object) -> bool:
        """Whether the real program may find a file that the world lacks."""
        if not isinstance(name, str) or not name:
            return False
        path = self._path(name)
        return not is_below(path, PROJECT) or "/." in path or self._disk.is_on_the_machine(path)

    def _flush(self) -> None:
        for file in [*self._left_open, *(each.file for each in self._open_since_import)]:
            with contextlib.suppress(ValueError, OSError):
                file.flush()

    def effects(self) -> Iterator[Act]:
        self._flush()
        for each in self._open_since_import:
            if (content := content_of(each.real)) != each.content:
                yield Act(name_of(each.path), HOLDS, as_text(content))
        entries = self._disk.entries
        changed = (path for path in entries if entries[path] != self._marked.get(path))
        yield from self._changes({path: _content(self._at_the_mark(path)) for path in changed})

    @contextlib.contextmanager
    def watching(self, acts: list[Act]) -> Iterator[None]:
        """Adds what is written meanwhile to `acts`. Unlike a mark, it leaves the disk as it is."""
        before: dict[str, object] = {}

        def note(path: str) -> None:
            if path not in before:
                before[path] = _content(self._disk.find(path))

        outer, self._on_a_change = self._on_a_change, note
        try:
            yield
        finally:
            self._on_a_change = outer
            acts += self._changes(before)

    def _changes(self, contents_before: dict[str, object]) -> Iterator[Act]:
        for path, before in sorted(contents_before.items()):
            if UNNAMED in path or (now := _content(self._disk.find(path))) == before:
                continue
            name, place = name_of(path), self._places.get(path, "")
            if isinstance(now, bytes):
                yield Act(name, HOLDS, as_text(now), place)
            elif target := self._disk.target_of(path):
                yield Act(name, HOLDS, Record("Link", to=name_of(target)), place)
            elif now == GONE:
                yield Act(name, REMOVED, None, place)
            elif not self._disk.names_in(path):
                yield Act(name, MADE, None, place)

    def _at_the_mark(self, path: str) -> str:
        now, self._disk.entries = self._disk.entries, self._marked
        try:
            return self._disk.find(path)
        finally:
            self._disk.entries = now

    def reset(self) -> None:
        self._flush()
        for each in self._open_since_import:
            if content_of(each.real) != each.content and not each.file.closed:
                put_back(each.real, each.content)
                each.file.seek(each.position)
        self._disk.reset()
        self._folder, self._marked, self._places = self._kept_folder, self._kept, {}
        self._names = itertools.count()
        self._left_open.clear()


def _content(entry: str) -> object:
    """What a file holds, or where a link leads. For anything else, the entry itself."""
    if entry.startswith(LINK_TO):
        return entry
    return entry if entry in (GONE, A_FOLDER) else content_of(entry)


def as_text(content: bytes) -> str | bytes:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content
