"""Finds the function or the class of the project's that a request or a command is meant for."""

from __future__ import annotations

import builtins
import contextlib
import sys
from collections.abc import Iterable, Iterator
from types import FunctionType

from ....model.paths import from_the_root, is_project_file, is_support_file
from ....model.refs import ref_of
from ...objects.inspecting import held
from ...sandbox.mark_log import MARK

_NESTED = ".<locals>"
_MOST_LAYERS = 40


def ref_of_the_first(handlers: Iterable[object], root: str) -> str:
    """Empty if none of them is the project's."""
    for handler in handlers:
        if isinstance(handler, type):
            file = getattr(sys.modules.get(handler.__module__), "__file__", None) or ""
            found = [(file, handler.__qualname__)]
        else:
            found = [(it.__code__.co_filename, _name_of(it)) for it in _layers_of(handler)]
        own = [
            (from_the_root(file, root), name) for file, name in found if is_project_file(file, root)
        ]
        own = [(path, name) for path, name in own if not is_support_file(path)]
        # A decorator's wrapper is a nested function. So is a view that a factory defines.
        if chosen := next((pair for pair in own if _NESTED not in pair[1]), own and own[-1]):
            return ref_of(chosen[0], chosen[1].partition(_NESTED)[0])
    return ""


def mark_as_run(handlers: Iterable[object], root: str) -> None:
    """A class that has no function leaves no mark by itself."""
    if ref := ref_of_the_first(handlers, root):
        vars(builtins)[MARK]((ref, 0))


def _name_of(function: FunctionType) -> str:
    """A wrapper may have taken the name of what it wraps, but its code has not."""
    name = function.__qualname__
    return name if name.endswith(function.__code__.co_name) and not _wraps(function) else _NESTED


def _wraps(function: FunctionType) -> bool:
    return hasattr(function, "__wrapped__")


def _layers_of(handler: object) -> Iterator[FunctionType]:
    """Gives it and the functions that it wraps, the outermost first."""
    layers = [handler]
    for layer in layers:
        inner = [held(layer, name) for name in ("__wrapped__", "__func__", "func")]
        if type(layer) is FunctionType:
            if _name_of(layer) != _NESTED:
                yield layer
            for cell in () if _wraps(layer) else layer.__closure__ or ():
                with contextlib.suppress(ValueError):
                    inner += [cell.cell_contents] * (type(cell.cell_contents) is FunctionType)
        layers += [each for each in inner if each is not None and len(layers) < _MOST_LAYERS]
