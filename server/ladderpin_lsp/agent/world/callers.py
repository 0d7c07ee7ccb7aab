"""Who is calling: the project, a logger, or some other library."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Collection
from types import FrameType

from ...model.paths import from_the_root, is_project_file, is_support_file
from .disk import content_of

_LOGGERS = frozenset({"logging", "warnings", "_py_warnings", "traceback", "loguru", "structlog"})
_OURS = "ladderpin_lsp"


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _caller_beyond(packages: tuple[str, ...]) -> FrameType | None:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and package_of(frame) in (_OURS, *packages):
        frame = frame.f_back
    return frame


def has_a_fallback(frame: FrameType) -> bool:
    """Whether the code has its own plan for a failure of the line that it is on."""
    try:
        tree = ast.parse(content_of(frame.f_code.co_filename))
    except (OSError, SyntaxError):
        return False
    bodies = (each.body for each in ast.walk(tree) if goes_on_after_an_error(each))  # type: ignore[attr-defined]
    return any(b[0].lineno <= frame.f_lineno <= (b[-1].end_lineno or 0) for b in bodies)


def goes_on_after_an_error(node: ast.AST) -> bool:
    if isinstance(node, ast.With):
        return any("suppress(" in ast.unparse(each) for each in node.items)
    handlers = node.handlers if isinstance(node, ast.Try) else []
    return any(not isinstance(each.body[-1], ast.Raise) for each in handlers)


class Callers:
    def __init__(self, root: str) -> None:
        self._root = root
        self._files: dict[str, bool] = {}

    def is_project(self, frame: FrameType | None) -> bool:
        if frame is None:
            return False
        if (file := frame.f_code.co_filename) not in self._files:
            self._files[file] = is_project_file(file, self._root) and package_of(frame) != _OURS
        return self._files[file]

    def project_calls(self, through: tuple[str, ...] = ()) -> bool:
        """Whether the project's own code is calling, at most by way of these packages."""
        return self.is_project(_caller_beyond(through))

    def a_test_calls(self, through: tuple[str, ...] | None) -> bool:
        """The same for a test, or a helper of the tests. None stands for all libraries."""
        frame = self.nearest_of_the_project() if through is None else _caller_beyond(through)
        if frame is None or not self.is_project(frame):
            return False
        return is_support_file(from_the_root(frame.f_code.co_filename, self._root))

    def logger_calls(self) -> bool:
        return self.by_way_of(_LOGGERS)

    def by_way_of(self, packages: Collection[str]) -> bool:
        """Whether one of these stands between the project and us."""
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and not self.is_project(frame):
            if package_of(frame) in packages:
                return True
            frame = frame.f_back
        return False

    def nearest_of_the_project(self) -> FrameType | None:
        frame: FrameType | None = sys._getframe(1)
        while frame is not None and not self.is_project(frame):
            frame = frame.f_back
        return frame

    def place(self) -> str:
        """The project's line that led here, such as `service.py:3`. Empty if there is none."""
        if (frame := self.nearest_of_the_project()) is None:
            return ""
        file = frame.f_code.co_filename[len(self._root) :].lstrip(os.sep)
        return f"{file.replace(os.sep, '/')}:{frame.f_lineno}"
