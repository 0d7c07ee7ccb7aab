"""The project's compiled code, kept in the agent's memory so that its children inherit it."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Iterable
from types import CodeType

from ...model import source
from ...model.paths import from_the_root, is_project_file, is_support_file
from . import marks

_MOST = 512
_known: dict[tuple[str, str], tuple[str, CodeType]] = {}


def of(root: str, file: str, text: str, tree: ast.Module | None = None) -> CodeType:
    """Compiles a text, or reuses the code of the very same. Code that can be pinned gets marks."""
    known = _known.pop((root, file), None)
    if known is None or known[0] != text:
        if path := path_to_mark(root, file):
            known = text, marks.compiled(file, path, text, tree)
        else:
            known = text, compile(text, file, "exec", dont_inherit=True)
    if len(_known) >= _MOST:
        del _known[next(iter(_known))]
    _known[root, file] = known
    return known[1]


def path_to_mark(root: str, file: str) -> str:
    """Gives the file as refs name it. Empty for a test, and for a file outside the project."""
    path = from_the_root(file, root) if is_project_file(file, root) else ""
    return "" if is_support_file(path) else path


def keep(root: str, paths: Iterable[str]) -> None:
    for path in paths:
        file = os.path.normpath(os.path.join(root, path))
        faults = (OSError, SyntaxError, ValueError, LookupError, RecursionError, MemoryError)
        with contextlib.suppress(*faults), open(file, "rb") as content:
            of(root, file, source.decode(content.read()))
