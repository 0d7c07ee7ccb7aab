"""What the names in a call may mean: listed standard ones, and the project's own."""

from __future__ import annotations

import functools
import importlib
import inspect
import os
import sys
from collections import ChainMap
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from ...model.calls import Call, Ref, Value
from ...model.paths import is_project_file
from . import adapters
from .inspecting import held, is_a, is_usable

_BUILTINS = (
    "abs bool bytes dict float int iter len list max min object repr set sorted str sum tuple"
)
_OF_PYTHON = (*_BUILTINS.split(), "KeyError", "ValueError", "Exception")
STANDARD: Mapping[str, str] = ChainMap(
    dict.fromkeys((*_OF_PYTHON, "str.lower", "str.upper", "str.strip"), "builtins"),
    adapters.CALLABLE,
)


class Unbound(Exception):
    """A name is gone, or a call does not fit its signature."""


def mangled(owner: type, name: str) -> str:
    if name.startswith("__") and not name.endswith("__"):
        return f"_{owner.__name__.lstrip('_')}{name}"
    return name


class Names:
    def __init__(self, module: ModuleType, root: str, subject: str = "") -> None:
        """`subject` is the pinned name, which counts as the project's whatever it is bound to."""
        self.module = module
        self.root = os.path.join(root, "")
        self._subject = subject.partition(".")[0]
        self._known: dict[str, Any] = {}
        self._answers: dict[str, bool] = {}
        self._own_modules: dict[str, bool] = {}
        self._modules: tuple[int, list[ModuleType]] = (0, [])
        self.helpers: Mapping[str, Any] = {}
        """Names of ours, such as `world.file` and `StandIn`."""

    def about(self, subject: str) -> Names:
        self._subject = subject.partition(".")[0]
        return self

    def knows(self, path: str) -> bool:
        """Without importing anything, or looking further than the project's classes."""
        if path not in self._answers:
            first = path.partition(".")[0]
            near = first in STANDARD or path in STANDARD or first in vars(self.module)
            plausible = near or first[:1].isupper()
            try:
                self._answers[path] = plausible and self.resolve(path) is not None
            except Exception:
                # Besides Unbound, whatever a class raises for an attribute that it lacks.
                self._answers[path] = False
        return self._answers[path]

    def is_own_file(self, file: object) -> bool:
        return is_project_file(file, self.root)

    def is_own(self, thing: Any) -> bool:
        """Says whether the project defines it. A class that cannot be hashed does not count."""
        name = thing.__name__ if is_a(thing, ModuleType) else held(thing, "__module__", "")
        if not is_a(name, str) or (issubclass(type(thing), type) and not is_usable(thing)):
            return False
        if name not in self._own_modules:
            file = held(sys.modules.get(name), "__file__", "")
            self._own_modules[name] = self.is_own_file(file)
        return self._own_modules[name]

    def own_modules(self) -> list[ModuleType]:
        if self._modules[0] != len(sys.modules):
            loaded = (each for _, each in sorted(sys.modules.items()))
            own = [e for e in loaded if issubclass(type(e), ModuleType) and self.is_own(e)]
            self._modules = len(sys.modules), own
        return self._modules[1]

    def resolve(self, path: str) -> Any:
        # The pinned function may have the name of a helper, such as `gives`.
        if path in self.helpers and path != self._subject:
            return self.helpers[path]
        if path not in self._known:
            self._known[path] = self._resolve(path)
        return self._known[path]

    def _resolve(self, path: str) -> Any:
        first, *rest = path.split(".")
        found = vars(self.module).get(first)
        if found is None or not (first == self._subject or self.is_own(found)):
            if path in STANDARD and not rest:
                return getattr(importlib.import_module(STANDARD[path]), path)
            if path in STANDARD:
                owner = (
                    self._resolve(first) if first in STANDARD else importlib.import_module(first)
                )
                return functools.reduce(getattr, rest, owner)
            found, rest = self._elsewhere(first, rest)
        for index, name in enumerate(rest):
            if name.startswith("__") and index < len(rest) - 1:
                raise Unbound(path)
            try:
                found = getattr(found, mangled(found, name) if is_a(found, type) else name)
            except AttributeError:
                raise Unbound(path) from None
            if (index < len(rest) - 1 or name.endswith("__")) and not self.is_own(found):
                raise Unbound(path)
        if is_a(found, ModuleType) or (len(rest) and self._is_foreign_member(path, found)):
            raise Unbound(path)
        return found

    def _is_foreign_member(self, path: str, found: Any) -> bool:
        """A project's module also holds all that it imports, which a pin may not call."""
        owner = path.rpartition(".")[0]
        in_class = is_a(vars(self.module).get(owner.partition(".")[0]), type)
        return not in_class and callable(found) and not self.is_own(found)

    def _elsewhere(self, first: str, rest: list[str]) -> tuple[Any, list[str]]:
        """The one class of that name in the project, or a dotted path from one of its modules."""
        classes = {
            id(found): found
            for module in self.own_modules()
            if is_a(found := vars(module).get(first), type) and self.is_own(found)
        }
        if len(classes) == 1:
            return next(iter(classes.values())), rest
        for cut in range(len(rest) - 1, -1, -1):
            parts = [first, *rest[:cut]]
            stems = (os.path.join(each, *parts) for each in sys.path)
            files = (stem + end for stem in stems for end in (".py", os.sep + "__init__.py"))
            if any(self.is_own_file(file) and os.path.isfile(file) for file in files):
                return importlib.import_module(".".join(parts)), rest[cut:]
        raise Unbound(first)

    def path_of(self, thing: Any) -> str | None:
        """How a call names one of the project's classes, if it can."""
        for path in (thing.__qualname__, f"{thing.__module__}.{thing.__qualname__}"):
            try:
                if "<" not in path and self.resolve(path) is thing:
                    return str(path)
            except Exception:
                continue
        return None

    def build(self, value: Value) -> Any:
        kind = type(value)
        if kind is Call:
            return invoke(self.resolve(value.path), *self.arguments(value))
        if kind is Ref:
            return self.resolve(value.path)
        if kind is dict:
            return {self.build(key): self.build(each) for key, each in value.items()}
        return kind(map(self.build, value)) if kind in (list, tuple, set) else value

    def arguments(self, call: Call) -> tuple[list[Any], dict[str, Any]]:
        keywords = {name: self.build(each) for name, each in call.kwargs.items()}
        return [self.build(each) for each in call.args], keywords


def invoke(function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    try:
        return function(*args, **kwargs)
    except TypeError:
        if not binds(function, args, kwargs):
            raise Unbound from None
        raise


def signature_of(function: Any) -> inspect.Signature:
    """Python 3.14 evaluates annotations here, which may name what only a type checker imports."""
    try:
        return inspect.signature(function)
    except Exception:
        if sys.version_info < (3, 14):
            raise
        as_text = importlib.import_module("annotationlib").Format.STRING
        return inspect.signature(function, annotation_format=as_text)


def annotations_of(kind: type) -> dict[str, Any]:
    try:
        return kind.__annotations__
    except NameError:
        library = importlib.import_module("annotationlib")
        return dict(library.get_annotations(kind, format=library.Format.STRING))


def binds(function: Any, args: list[Any], kwargs: dict[str, Any]) -> bool:
    try:
        signature = signature_of(function)
    except Exception:
        return callable(function)
    try:
        signature.bind(*args, **kwargs)
    except TypeError:
        return False
    return True
