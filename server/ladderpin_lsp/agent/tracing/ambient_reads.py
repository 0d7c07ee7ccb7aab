"""Sees a running call read the clock, randomness, the machine's identity or its stack."""

from __future__ import annotations

import builtins
import gc
import sys
from types import FrameType
from typing import Any

from ...model.paths import is_project_file
from ..sandbox.known_calls import AMBIENT, SEEN_ONLY_IN_A_CALL, STACK, look_up

_EXEMPT_PACKAGES = ("logging", "warnings", "_py_warnings", "asyncio", "importlib", "ladderpin_lsp")
_PUBLIC_NAMES = {"posix": "os", "nt": "os", "_socket": "socket", "_random": "random"}
_PLAIN_OWNERS = frozenset({str, bytes, list, tuple, dict, set, frozenset})
_OF_BUILTINS = [
    function
    for name, function in vars(builtins).items()
    if look_up(AMBIENT, f"builtins.{name}") or f"builtins.{name}" in SEEN_ONLY_IN_A_CALL
]
"""Nearly all calls are of other built-in functions, or of the methods of those types."""


class AmbientReads:
    def __init__(self, root: str) -> None:
        self._root = root
        self.seen = ""

    def __enter__(self) -> AmbientReads:
        self._outer = sys.getprofile()
        sys.setprofile(self._on_event)
        return self

    def __exit__(self, *_: object) -> None:
        sys.setprofile(self._outer)

    def _on_event(self, frame: FrameType, event: str, function: Any) -> None:
        if event != "c_call" or self.seen:
            return
        owner = getattr(function, "__self__", None)
        if type(owner) in _PLAIN_OWNERS or (owner is builtins and function not in _OF_BUILTINS):
            return
        name = _dotted_name(function)
        what = look_up(AMBIENT, name) or SEEN_ONLY_IN_A_CALL.get(name, "")
        if name == "os.cpu_count" and not is_project_file(frame.f_code.co_filename, self._root):
            # A library only sizes its pool of threads by it.
            return
        if what and self._counts(frame, what):
            self.seen = f"it reads {what} (`{name}`)"

    def _counts(self, frame: FrameType, what: str) -> bool:
        if what == STACK:
            # namedtuple, Enum and many libraries look at their caller, to no effect on an answer.
            while _package(frame) in ("inspect", "traceback") and frame.f_back:
                frame = frame.f_back
            if not is_project_file(frame.f_code.co_filename, self._root):
                return False
        caller: FrameType | None = frame
        while caller is not None:
            if _package(caller) in _EXEMPT_PACKAGES or _is_called_by_the_collector(caller):
                return False
            if is_project_file(caller.f_code.co_filename, self._root):
                break
            caller = caller.f_back
        return True


def _is_called_by_the_collector(frame: FrameType) -> bool:
    """Libraries time the collections, which fall in any call by chance."""
    return any(getattr(each, "__code__", None) is frame.f_code for each in gc.callbacks)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _dotted_name(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    module = getattr(function, "__module__", None)
    if module is None:
        for kind in (owner if isinstance(owner, type) else type(owner)).__mro__:
            if kind.__module__ == "datetime":
                return f"datetime.{kind.__name__}.{function.__name__}"
        # A generator of the caller's own may be seeded; the one behind `random.choice` is not.
        if owner is not None and owner is getattr(sys.modules.get("random"), "_inst", None):
            module = "random"
    return f"{_PUBLIC_NAMES.get(module or '', module)}.{function.__name__}"
