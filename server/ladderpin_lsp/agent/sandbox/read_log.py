"""The files that code has read, with their digests. A result is reused while those are the same."""

from __future__ import annotations

from ...model.paths import from_the_root
from ...model.source import ABSENT, Stamp, digest_of_path, stamp

REWRITTEN = "rewritten"
"""In place of a digest, so that it equals no file's."""


class ReadLog:
    def __init__(self, root: str) -> None:
        self._root = root
        self._digests: dict[str, str] = {}
        self._noted: set[str] = set()
        self._being_read: dict[str, tuple[str, Stamp]] = {}

    def has_noted(self, path: str) -> bool:
        return from_the_root(path, self._root) in self._noted

    def note(self, path: str) -> None:
        """Just before the code reads it."""
        if (name := from_the_root(path, self._root)) in self._noted:
            return
        self._noted.add(name)
        self._being_read[name] = path, stamp(path)
        try:
            self._digests[name] = digest_of_path(path)
        except OSError:
            self._digests[name] = ABSENT

    def so_far(self) -> dict[str, str]:
        """A save empties a file for a moment, even if it writes the same text again."""
        for name, (path, before) in self._being_read.items():
            if stamp(path) != before:
                self._digests[name] = REWRITTEN
        self._being_read = {}
        return self._digests

    def take(self) -> dict[str, str]:
        digests, self._digests = self.so_far(), {}
        return digests

    def forget_taken(self) -> None:
        """A file that is read again will be noted again."""
        self._noted = set(self._digests)
