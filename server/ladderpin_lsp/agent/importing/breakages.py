"""Says where code broke, and what there is besides the project that may have broken it."""

from __future__ import annotations

import os
import re
import sys
import traceback
from dataclasses import replace
from types import FrameType

from ...model.breakage import Breakage
from ...model.paths import from_the_root, is_installed, is_library_file
from ...model.text import shorten, without_addresses
from ..sandbox import timers
from ..world.callers import package_of
from ..world.environment import STAND_IN
from ..world.world import World

_WIDTH = 160
_SLIPS = (NameError, SyntaxError, ImportError, RecursionError)
"""No variable or file that the world lacks can cause these."""
_NAME_IN_A_MESSAGE = re.compile(r"cannot import name '(\w+)'")
_PATH_IN_A_MESSAGE = re.compile(r" \([^()]*[\\/][^()]*\)$")
_MODULE_IN_A_MESSAGE = re.compile(r"module '([\w.]+)' has no attribute")
_Line = tuple[FrameType, int]


class Endless(timers.Interrupted):
    """It is known that the import of this file does not end."""

    def __init__(self, breakage: Breakage) -> None:
        self.breakage = breakage


def breakage_of(error: BaseException, root: str, world: World | None) -> Breakage:
    if isinstance(error, Endless):
        return error.breakage
    if type(error) is ImportError and not error.args and error.__cause__:
        # It is ours, and stands for what kept the application from being made.
        return replace(breakage_of(error.__cause__, root, world), is_in_the_application=True)
    lines = _lines_of(error)
    own = [each for each in lines if _is_editable(each[0])]
    if isinstance(error, timers.Interrupted):
        # The statement that never ends is one of a module, whatever that has called.
        own = [each for each in own if each[0].f_code.co_name == "<module>"] or own
    elif isinstance(error, RecursionError):
        # The last frame may not have got past its `def`.
        own = own[:-1] or own
    file, line = (own[-1][0].f_code.co_filename, own[-1][1]) if own else ("", 0)
    if isinstance(error, SyntaxError) and os.path.isabs(error.filename or ""):
        if not is_library_file(error.filename or ""):
            file, line = error.filename or "", error.lineno or 1
    failed_import = _failed_import(error)
    wanted = _wanted(failed_import) if failed_import else ""
    files = {frame.f_code.co_filename for frame, _ in own}
    return Breakage(
        error="" if isinstance(error, timers.Interrupted) else type(error).__name__,
        message=_message(error, root),
        path=from_the_root(file, root) if file else "",
        line=line,
        wanted=wanted,
        is_in_a_statement=failed_import is not None and _is_in_a_statement(failed_import),
        is_of_the_project=_is_of_the_project(wanted),
        involves_a_library=_involves_a_library(error, lines),
        may_come_from_the_world=world is not None and _may_come_from(world, error, files),
    )


def _lines_of(error: BaseException) -> list[_Line]:
    lines = traceback.walk_tb(error.__traceback__)
    return [each for each in lines if package_of(each[0]) != "ladderpin_lsp"]


def _is_editable(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return os.path.isabs(file) and not is_library_file(file)


def _message(error: BaseException, root: str) -> str:
    try:
        said = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        return ""
    said = _PATH_IN_A_MESSAGE.sub("", " ".join(said.split()))
    said = said.replace(root + os.sep, "") if root else said
    return shorten(without_addresses(said), _WIDTH)


def _failed_import(error: BaseException | None) -> ImportError | None:
    """Code often catches one only to raise something more telling."""
    seen: list[BaseException] = []
    while error is not None and not any(error is each for each in seen):
        if isinstance(error, ImportError) and error.name:
            return error
        seen.append(error)
        error = error.__cause__ or error.__context__
    return None


def _wanted(error: ImportError) -> str:
    member = _NAME_IN_A_MESSAGE.match(str(error))
    return ".".join(filter(None, [error.name, member and member[1]]))


def _is_in_a_statement(error: ImportError) -> bool:
    """Python leaves its own frames out of the traceback of one."""
    lines = [each for each in _lines_of(error) if not each[0].f_code.co_filename.startswith("<fro")]
    return bool(lines) and _is_editable(lines[-1][0])


def _is_of_the_project(name: str) -> bool:
    package = vars(sys.modules[top]) if (top := name.partition(".")[0]) in sys.modules else {}
    folders = package.get("__path__") or ()
    return any(not is_library_file(os.path.join(each, "")) for each in folders)


def _involves_a_library(error: BaseException, lines: list[_Line]) -> bool:
    if isinstance(error, AttributeError) and _MODULE_IN_A_MESSAGE.match(str(error)):
        return True
    return any(is_installed(frame.f_code.co_filename) for frame, _ in lines)


def _may_come_from(world: World, error: BaseException, files: set[str]) -> bool:
    if isinstance(error, _SLIPS) or _MODULE_IN_A_MESSAGE.match(_message(error, "")):
        return False
    if isinstance(error, EOFError) or any(
        e in _message(error, "") for e in (STAND_IN, "ladderpin ")
    ):
        return True
    if isinstance(error, OSError) and world.files.may_be_elsewhere(error.filename):
        return True
    return not files.isdisjoint(world.stage.met_the_world)


def stop_an_endless_import(seconds: float) -> None:
    """After so much waiting, or CPU. A library may take longer, as on a slow disk."""
    timers.WAITS.limit(seconds, _module_being_run)

    def look_again(frame: FrameType | None) -> None:
        first = _module_being_run(frame)

        def stop(frame: FrameType | None) -> None:
            if first and first == _module_being_run(frame):
                raise timers.Interrupted

        timers.after_cpu(seconds / 2, stop)

    timers.after_cpu(seconds / 2, look_again)


def _module_being_run(frame: FrameType | None) -> FrameType | None:
    """The module that is being run, if that is one of the project's."""
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame if frame and _is_editable(frame) else None
