"""The project's compiled code, kept in the agent's memory so that its children inherit it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable
from types import CodeType

from ...model import source

_MOST = 128
_known: dict[str, tuple[str, CodeType]] = {}


def of(file: str, text: str) -> CodeType:
    """Reused only for the very same text."""
    known = _known.pop(file, None)
    if known is None or known[0] != text:
        known = text, compile(text, file, "exec", dont_inherit=True)
    if len(_known) >= _MOST:
        del _known[next(iter(_known))]
    _known[file] = known
    return known[1]


def keep(root: str, paths: Iterable[str]) -> None:
    for path in paths:
        file = os.path.normpath(os.path.join(root, path))
        faults = (OSError, SyntaxError, ValueError, LookupError, RecursionError, MemoryError)
        with contextlib.suppress(*faults), open(file, "rb") as content:
            of(file, source.decode(content.read()))
