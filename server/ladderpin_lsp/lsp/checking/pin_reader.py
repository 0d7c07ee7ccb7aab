"""Reads a pin again only when one of its files has changed."""

from __future__ import annotations

import time
from pathlib import Path

from ...model.pin import Pin
from ...model.source import Stamp
from ...pinfile import store
from ...pinfile.folder.files import name_for
from ...pinfile.formats import Files
from ...pinfile.on_disk import PinOnDisk

_TICK = 2_000_000_000
"""Nanoseconds. A file that is younger may be written again without a change to its times."""


class PinReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._on_disk = PinOnDisk(path)
        self._known: tuple[dict[str, Stamp] | None, Files, Pin] | None = None

    def stamps(self) -> dict[str, Stamp]:
        return self._on_disk.stamps()

    def is_current_for(self, pin: Pin, path: str) -> bool:
        """Says whether a pin that was read still has the entries of this source file."""
        known = self._known
        return bool(known and known[2] is pin and self._on_disk.still_has(known[1], name_for(path)))

    def read(self) -> Pin:
        """Gives the same object for as long as the files are the same."""
        started, stamps, known = time.time_ns(), self.stamps(), self._known
        if known and known[0] == stamps:
            return known[2]
        files = self._on_disk.read()
        pin = known[2] if known and known[1] == files else store.parse_to_check(self._path, files)
        is_settled = all(max(stamp[:2], default=0) < started - _TICK for stamp in stamps.values())
        self._known = stamps if is_settled else None, files, pin
        return pin
