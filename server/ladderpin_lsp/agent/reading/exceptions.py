"""Says of an exception what it is, where it came from, and whether someone meant it."""

from __future__ import annotations

import builtins
import dis
import os
import re
import traceback
from types import TracebackType
from typing import Callable

from ...model.paths import is_project_file
from ...model.refusals import NO_ANSWER
from ..objects.class_names import public_name
from ..objects.inspecting import is_a
from ..objects.names import Names
from ..world.callers import package_of

WRONG_SHAPE = "a missing key, or an item of another length"
FAILS_IN_A_PROBE = ("FileNotFoundError", "PermissionError", "EOFError", "KeyboardInterrupt")
"""A made-up path leads nowhere, and a prompt gets no reply, so these are no crash."""
_RAISE = dis.opmap["RAISE_VARARGS"]


def describe(error: BaseException | None, names: Names, call: str) -> tuple[str, str, bool]:
    """The exception's name, its final frame, and whether it is deliberate."""
    if error is None:
        return "", "", False
    deliberate = was_deliberate(error, names) or _is_documented(error, names)
    key = error.args[0] if type(error) is KeyError and error.args else None
    if is_a(key, str) and not deliberate and "{" in call and repr(key) not in call:
        return "KeyError", WRONG_SHAPE, False
    if type(error) is ValueError and _unpacked_an_item(error):
        return "ValueError", WRONG_SHAPE, False
    return error_name(error), final_frame(error, names), deliberate


def _unpacked_an_item(error: BaseException) -> bool:
    """`for a, b in items` wants pairs, whereas `a, b = text.split()` fails on a value."""
    if (trace := where_raised(error)) is None:
        return False
    code = trace.tb_frame.f_code
    run = [each.opname for each in dis.get_instructions(code) if each.offset <= trace.tb_lasti]
    return run[-2:] == ["FOR_ITER", "UNPACK_SEQUENCE"]


def _is_documented(error: BaseException, names: Names) -> bool:
    """A docstring that says what its function raises states a precondition."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        if names.is_own_file(code.co_filename):
            text = code.co_consts[0] if code.co_consts else None
            said = rf"\b[Rr]aises?\b.*\b{re.escape(error_name(error))}\b"
            return isinstance(text, str) and bool(re.search(said, text, re.DOTALL))
    return False


def final_frame(error: BaseException, names: Names) -> str:
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    file = frame.f_code.co_filename
    if names.is_own_file(file):
        place = file[len(names.root) :].replace("\\", "/")
    else:
        place = f"<{frame.f_globals.get('__name__')}>"
    return f"{place}:{line} in {frame.f_code.co_name}"


def own_line(error: BaseException | None, root: str) -> str:
    """The project's last line on the way to it, such as `service.py:3`. Empty if there is none."""
    frames = () if error is None else traceback.walk_tb(error.__traceback__)
    lines = [(f.f_code.co_filename, line) for f, line in frames if package_of(f) != "ladderpin_lsp"]
    if isinstance(error, SyntaxError):
        lines.append((error.filename or "", error.lineno or 1))
    for file, line in reversed(lines):
        if is_project_file(file, root):
            return f"{os.path.relpath(file, root).replace(os.sep, '/')}:{line}"
    return ""


def where_raised(error: BaseException) -> TracebackType | None:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return trace


def was_deliberate(error: BaseException, names: Names) -> bool:
    """Whether a `raise` or an `assert` of the project's own raised it."""
    if (trace := where_raised(error)) is None:
        return False
    code = trace.tb_frame.f_code
    return names.is_own_file(code.co_filename) and code.co_code[trace.tb_lasti] == _RAISE


def error_name(error: BaseException) -> str:
    return public_name(type(error))


def is_no_answer(error: BaseException) -> bool:
    names = (each.__name__ for each in type(error).__mro__)
    return isinstance(error, KeyboardInterrupt) or any(name in NO_ANSWER for name in names)


def classes_of(
    error: BaseException, names: Names, name_of: Callable[[type], str]
) -> tuple[str, tuple[str, ...]]:
    """Its class, and the others that an `except` could catch it by. See `tree.Raised`."""
    found: list[str] = []
    implied: set[type] = {Exception, *Exception.__mro__} if isinstance(error, Exception) else set()
    for kind in type(error).__mro__:
        name = name_of(kind)
        if name[:1] == "_" or (found and kind in implied) or not issubclass(kind, BaseException):
            continue
        if getattr(builtins, name, None) is kind:
            implied.update(kind.__mro__)
        elif hasattr(builtins, name):
            package = "project" if names.is_own(kind) else kind.__module__.partition(".")[0]
            name = f"{package}.{name}"
        found.append(name)
    return found[0], tuple(found[1:])


def exits_on_purpose(error: BaseException, names: Names) -> bool:
    """Whether the project's own code called `sys.exit`."""
    trace = where_raised(error) if isinstance(error, SystemExit) else None
    return trace is not None and names.is_own_file(trace.tb_frame.f_code.co_filename)
