"""Lines over pipes that user code cannot reach through its standard streams."""

from __future__ import annotations

import contextlib
import os
import queue
import threading
from typing import IO, BinaryIO

MAX_LINE = 256 * 1024 * 1024


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Private copies of stdin and stdout. Descriptors 0 and 1 then lead nowhere."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    silence(0, 1)
    return incoming, outgoing


def silence(*descriptors: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(null, descriptor)
    os.close(null)


class LineReader:
    """Reads a pipe with a timeout. It takes a thread, because Windows cannot select on a pipe."""

    def __init__(self, stream: IO[bytes]) -> None:
        # A SimpleQueue can wait for ever if a signal arrives just as its time runs out.
        self._lines: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._pump, args=(stream,), daemon=True).start()

    def _pump(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError, ValueError), stream:
            while line := stream.readline(MAX_LINE):
                self._lines.put(line)
        self._lines.put(b"")

    def read(self, seconds: float) -> bytes | None:
        """The next line; empty at the end of the stream; None if the time ran out."""
        try:
            return self._lines.get(timeout=max(seconds, 0))
        except queue.Empty:
            return None
