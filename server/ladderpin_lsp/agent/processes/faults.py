"""Carries the traceback of a fault of ours from any process up to the engine's log."""

from __future__ import annotations

import contextlib
import traceback
from typing import BinaryIO

from ...model.protocol import wire
from ...model.protocol.common import Fault
from ...model.refusals import Refusal, RefusalKind

_pipes: list[BinaryIO] = []
"""The last leads to our parent. Freeing an inherited one would close what has its number now."""


def report_to(pipe: BinaryIO) -> None:
    _pipes.append(pipe)


def report(error: BaseException) -> None:
    # Probed code may have used these up, and then any line of ours can fail.
    if not isinstance(error, (MemoryError, RecursionError)):
        _send_traceback(error)


def in_a_search(error: Exception) -> Refusal:
    """Reports an error that ended a search, and gives the reason to show for its function."""
    if isinstance(error, MemoryError):
        return Refusal("the search for its calls ran out of memory")
    _send_traceback(error)
    why = f"a fault in ladderpin ({type(error).__name__}) stopped the search for its calls"
    return Refusal(why, RefusalKind.FAULT)


def passed_on(line: bytes | None) -> bool:
    """Whether a child's line was a fault, which has now gone to our own parent."""
    if not line or wire.fault_in(line) is None:
        return False
    _send(line)
    return True


def _send_traceback(error: BaseException) -> None:
    with contextlib.suppress(Exception):
        lines = traceback.format_exception(type(error), error, error.__traceback__)
        _send(wire.encode(Fault("".join(lines))))


def _send(line: bytes) -> None:
    if _pipes:
        _pipes[-1].write(line)
        _pipes[-1].flush()
