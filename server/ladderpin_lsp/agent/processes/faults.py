"""Carries the traceback of a fault of ours from any process up to the engine's log."""

from __future__ import annotations

import contextlib
import traceback
from typing import BinaryIO

from ...model.protocol import wire
from ...model.protocol.common import Fault

_pipes: list[BinaryIO] = []
"""The last leads to our parent. Freeing an inherited one would close what has its number now."""


def report_to(pipe: BinaryIO) -> None:
    _pipes.append(pipe)


def report(error: BaseException) -> None:
    # Probed code may have used these up, and then any line of ours can fail.
    if not isinstance(error, (MemoryError, RecursionError)):
        with contextlib.suppress(Exception):
            lines = traceback.format_exception(type(error), error, error.__traceback__)
            _send(wire.encode(Fault("".join(lines))))


def passed_on(line: bytes | None) -> bool:
    """Whether a child's line was a fault, which has now gone to our own parent."""
    if not line or wire.fault_in(line) is None:
        return False
    _send(line)
    return True


def _send(line: bytes) -> None:
    if _pipes:
        _pipes[-1].write(line)
        _pipes[-1].flush()
