"""The functions of the project that have run. An edit to any other cannot move a result."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from ...model.paths import from_the_root, is_project_file
from ...model.protocol.run import Ran

_set_limit, _get_limit = sys.setrecursionlimit, sys.getrecursionlimit
_get_trace = sys.gettrace


class CallLog:
    def __init__(self, root: str) -> None:
        self.is_wanted = False
        self._root = root
        self._has_gaps = False
        codes: dict[int, CodeType] = {}
        self._codes = codes

        def note(frame: FrameType, _: str, __: object) -> None:
            # Hashing a code object takes far longer than this.
            codes[id(frame.f_code)] = frame.f_code

        self._note = note

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        """Any other tracer, ours or the code's own, leaves a gap."""
        if not self.is_wanted:
            self._has_gaps = True
            yield
            return
        # Noting a call takes a frame, which the code must not miss.
        _set_limit(limit := _get_limit() + 1)
        sys.gettrace = self._any_other_tracer
        threading.settrace(self._note)
        sys.settrace(self._note)
        try:
            yield
        finally:
            self._has_gaps |= _get_trace() is not self._note
            sys.settrace(None)
            if _get_limit() == limit:
                _set_limit(limit - 1)

    @contextlib.contextmanager
    def unnoted(self) -> Iterator[None]:
        """For calls of our own."""
        before = self.is_wanted, self._has_gaps
        self.is_wanted = False
        try:
            yield
        finally:
            self.is_wanted, self._has_gaps = before

    def _any_other_tracer(self) -> Any:
        """Code may take a tracer for a debugger, and act otherwise."""
        return None if _get_trace() is self._note else _get_trace()

    def take(self) -> Ran:
        """Since the last time. A gap stays, since what ran in it may have left state behind."""
        lines: dict[str, set[int]] = {}
        for code in list(self._codes.values()):
            if is_project_file(code.co_filename, self._root) and code.co_name != "<module>":
                path = from_the_root(code.co_filename, self._root)
                lines.setdefault(path, set()).add(code.co_firstlineno)
        self._codes.clear()
        return Ran({path: tuple(sorted(each)) for path, each in lines.items()}, self._has_gaps)
