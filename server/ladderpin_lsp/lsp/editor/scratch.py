"""Files that stand in for what LSP lacks: a text prompt, and a view of our own."""

from __future__ import annotations

import contextlib
import re
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Callable

from ...model.source import read_for_display, split_lines
from ...model.text import printable

_POLL_SECONDS = 0.15


class Scratch:
    def __init__(self) -> None:
        self._folder: Path | None = None
        self._files: list[Path] = []
        self._prompts: list[threading.Thread] = []
        self._closing = threading.Event()

    def write(self, stem: str, suffix: str, lines: Iterable[str]) -> Path:
        if self._folder is None or not self._folder.is_dir():
            self._folder = Path(tempfile.mkdtemp(prefix="ladderpin-"))
        # A new name each time, since an editor keeps showing the buffer that it already has.
        safe = re.sub(r"[^\w.-]", "_", stem, flags=re.ASCII)[:60]
        path = self._folder / f"{safe}-{len(self._files) + 1}{suffix}"
        path.write_text("".join(printable(line) + "\n" for line in lines), encoding="utf-8")
        self._files.append(path)
        return path

    def ask(self, what: str, about: Iterable[str], use: Callable[[str], bool]) -> Path:
        """`use` is called on a thread with each text that is saved, until it returns true."""
        notes = [f"Write the {what} above, and save. Leave it blank to change nothing.", "", *about]
        path = self.write(what, ".txt", ["", *(f"# {note}".rstrip() for note in notes)])
        thread = threading.Thread(target=self._wait_for_reason, args=(path, use), daemon=True)
        thread.start()
        self._prompts.append(thread)
        return path

    def _wait_for_reason(self, path: Path, use: Callable[[str], bool]) -> None:
        """No editor reports saves of this file, and `:wq` may end the session at once."""
        previous = tried = ""
        closing = False
        while not closing:
            closing = self._closing.wait(_POLL_SECONDS)
            lines = split_lines(read_for_display(str(path)))
            reason = "\n".join(each for each in lines if each.split(" ")[0] != "#").strip()
            # Read the same twice, so that half of a write is never taken for the whole.
            if reason and reason != tried and (reason == previous or closing):
                if use(reason):
                    return
                tried = reason
            previous = reason
        if tried:
            # What the user wrote was not recorded anywhere else.
            self._files.remove(path)

    def close(self) -> None:
        self._closing.set()
        for thread in self._prompts:
            thread.join()
        with contextlib.suppress(OSError):
            for path in self._files:
                path.unlink(missing_ok=True)
            if self._folder is not None:
                self._folder.rmdir()
