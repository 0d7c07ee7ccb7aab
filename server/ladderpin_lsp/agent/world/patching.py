"""Puts the world's functions in the place of the real ones."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import sys
from collections.abc import Iterable
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any, Callable

Hook = Callable[[Any], None]


class _Function:
    """Like a built-in function, it does not become a method when a class holds it."""

    def __init__(self, replacement: Callable[..., Any], real: Any) -> None:
        functools.update_wrapper(self, real, updated=())
        self._replacement = replacement

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._replacement(*args, **kwargs)

    def __reduce__(self) -> str:
        """So that it is copied and pickled by its name."""
        return str(vars(self)["__qualname__"])


def replace(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    """For a function of a module, if this system has it."""
    if (real := getattr(owner, name, None)) is not None:
        setattr(owner, name, _Function(replacement, real))


def set_on_a_built_in_type(kind: type, name: str, member: Any) -> None:
    """The class stays the real one, so every `isinstance` and every C library still works."""
    gc.get_referents(kind.__dict__)[0][name] = member
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))


def rebind(modules: Iterable[str], swaps: dict[int, Any]) -> None:
    """Modules that were imported before us hold the real functions, which go by their `id`."""
    for module in filter(None, map(sys.modules.get, modules)):
        classes = (each for each in list(vars(module).values()) if isinstance(each, type))
        for holder in (module, *(each for each in classes if each.__module__ == module.__name__)):
            for name, value in list(vars(holder).items()):
                function = value.__func__ if type(value) is staticmethod else value
                if id(function) in swaps:
                    setattr(holder, name, swaps[id(function)])
                elif type(function) is FunctionType and function.__defaults__:
                    defaults = function.__defaults__
                    function.__defaults__ = tuple(swaps.get(id(each), each) for each in defaults)


class ImportHooks:
    """Runs a hook just after its module is imported, so that no library is imported for us."""

    def __init__(self) -> None:
        self._hooks: dict[str, list[Hook]] = {}
        sys.meta_path.insert(0, self)

    def when_imported(self, name: str, hook: Hook) -> None:
        if name in sys.modules:
            hook(sys.modules[name])
        else:
            self._hooks.setdefault(name, []).append(hook)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._hooks:
            return None
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _HookedLoader(spec.loader, self._hooks[name])  # type: ignore[assignment]
        return spec


class _HookedLoader:
    def __init__(self, loader: Any, hooks: list[Hook]) -> None:
        self._loader = loader
        self._hooks = hooks

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader
        if module.__spec__ is not None:
            module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for hook in self._hooks:
            # The module may be the project's own, or a version that we do not know. Whatever it
            # then tries for real, the guard refuses.
            with contextlib.suppress(AttributeError, ImportError):
                hook(module)
