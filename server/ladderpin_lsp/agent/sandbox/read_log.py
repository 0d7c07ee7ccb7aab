"""Keeps the facts that code has learnt from files. `model.reads` says what they are."""

from __future__ import annotations

import os

from ...model import reads
from ...model.protocol.common import Tree
from ...model.source import Stamp, stamp

REWRITTEN = "rewritten"
"""In place of a digest, so that it equals no file's."""


class ReadLog:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._digests: dict[str, str] = {}
        self._noted: set[str] = set()
        self._being_read: dict[str, tuple[str, Stamp]] = {}

    def has_noted(self, key: str) -> bool:
        return key in self._noted

    def note(self, key: str) -> None:
        """Takes the digest of a fact, just before the code learns it."""
        self._noted.add(key)
        if key == reads.path_in(key):
            file = os.path.join(self._tree.root, key)
            self._being_read[key] = file, stamp(file)
        self._digests[key] = reads.digest_now(self._tree, key)

    def add(self, digests: dict[str, str]) -> None:
        """Takes over what a fork has learnt."""
        self._digests = digests | self._digests

    def so_far(self) -> dict[str, str]:
        """A save empties a file for a moment, even if it writes the same text again."""
        for key, (file, before) in self._being_read.items():
            if stamp(file) != before:
                self._digests[key] = REWRITTEN
        self._being_read = {}
        return self._digests

    def take(self) -> dict[str, str]:
        digests, self._digests = self.so_far(), {}
        return digests

    def forget_taken(self) -> None:
        """A file that is read again will be noted again."""
        self._noted = set(self._digests)
