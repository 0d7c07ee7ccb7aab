"""Reads a pin again only when its file has changed."""

from __future__ import annotations

from pathlib import Path

from ...engine.session import Digests
from ...model.pin import Pin
from ...pinfile import store


class PinReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._digests = Digests()
        self._known: tuple[str, Pin] | None = None

    def read(self) -> Pin:
        """The same object for as long as the file is the same."""
        digest, known = self._digests.of(str(self._path)), self._known
        if known is None or known[0] != digest:
            known = digest, store.read(self._path)
            # It may have been written again between the digest and the reading.
            self._known = known if self._digests.of(str(self._path)) == digest else None
        return known[1]
