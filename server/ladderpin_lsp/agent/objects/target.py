"""A function of an imported module: how to call it, and which code is its own."""

from __future__ import annotations

import dis
import functools
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any, Callable

from ...model.calls import CALL, GET, Script, Value
from .inspecting import held, is_a
from .names import Names, Unbound, mangled, signature_of

CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
Parameter = inspect.Parameter
_HOLD_A_FUNCTION = ("__wrapped__", "__func__", "fget", "func", "callback")
_VARIADIC = [Parameter("args", Parameter.VAR_POSITIONAL)]


@dataclass(frozen=True)
class Target:
    name: str
    path: str
    """What a call names: a function, a class, `Class.method`, or a member of the receiver."""
    parameters: tuple[Parameter, ...]
    function: FunctionType | None
    """Without its decorators."""
    owner: type | None = None
    member: Any = None
    needs_receiver: bool = False
    access: str = CALL
    setter: FunctionType | None = None
    handlers: Mapping[type, FunctionType] = field(default_factory=dict)
    """For `singledispatch`, those in its file by the type that each is registered for."""
    script_for: Callable[[Mapping[str, Value]], Script] | None = None
    """If it is reached through a framework, makes the call from values for `parameters`."""
    limits: tuple[float, ...] = ()
    """The bounds that the framework puts on those values."""
    bounds: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """The same, by parameter."""

    @property
    def is_a_class(self) -> bool:
        """Whether it is pinned as a whole, with no code of its own to run."""
        return self.owner is not None and "." not in self.name

    @property
    def _tops(self) -> list[CodeType]:
        functions = (self.function, self.setter, *self.handlers.values())
        return [each.__code__ for each in functions if each]

    @functools.cached_property
    def codes(self) -> list[CodeType]:
        return [code for top in self._tops for code in nested_codes(top)]

    @functools.cached_property
    def caches(self) -> list[Any]:
        """The `lru_cache` wrappers among its decorators."""
        home = held(self.function, "__globals__", {}) if self.owner is None else vars(self.owner)
        layers = [home.get(self.name.rpartition(".")[2])]
        for layer in layers:
            inner = (held(layer, name) for name in _HOLD_A_FUNCTION if len(layers) < 10)
            layers += [each for each in inner if each is not None]
        return [each for each in layers if type(each).__name__ == "_lru_cache_wrapper"]

    @functools.cached_property
    def handed_on(self) -> list[str]:
        """For a constructor, the parameters that the next one up requires."""
        if self.owner is None or not self.name.endswith(".__init__"):
            return []
        above = [vars(each)["__init__"] for each in self.owner.__mro__ if "__init__" in vars(each)]
        found = (p for each in above[1:2] for p in parameters_of(each, bound=True))
        return [p.name for p in found if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]

    @functools.cached_property
    def lines(self) -> set[int]:
        """Those that can be reached, without the line of the `def`."""
        starts = {line for code in self.codes for _, line in dis.findlinestarts(code) if line}
        return starts - {top.co_firstlineno for top in self._tops} or starts


def nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_codes(constant)


def undecorated(thing: Any, name: str, depth: int = 0) -> FunctionType | None:
    if is_a(thing, FunctionType) and thing.__code__.co_name == name:
        if not hasattr(thing, "__wrapped__"):
            return thing
    inner = [held(thing, each) for each in _HOLD_A_FUNCTION]
    if issubclass(type(view := held(thing, "cls")), type):
        # The `api_view` of Django REST framework keeps a function in the methods of a class.
        inner += vars(view).values()
    cells = held(thing, "__closure__")
    for cell in cells if type(cells) is tuple else ():
        try:
            inner.append(cell.cell_contents)
        except ValueError:
            continue
    for each in inner if depth < 5 else ():
        if callable(each) and not is_a(each, type):
            if found := undecorated(each, name, depth + 1):
                return found
    return thing if is_a(thing, FunctionType) and not depth else None


def _handlers(member: Any, function: FunctionType | None) -> dict[type, FunctionType]:
    dispatcher = member.dispatcher if is_a(member, functools.singledispatchmethod) else member
    is_dispatcher = is_a(dispatcher, FunctionType) and hasattr(dispatcher, "dispatch")
    if function is None or not is_dispatcher:
        return {}
    file = function.__code__.co_filename
    return {
        kind: handler
        for kind, handler in getattr(dispatcher, "registry", {}).items()
        if kind is not object and is_a(handler, FunctionType)
        if handler.__code__.co_filename == file
    }


def parameters_of(*candidates: Any, bound: bool = False) -> tuple[Parameter, ...]:
    """From the first that says more than `*args, **kwargs`."""
    found = _VARIADIC
    for candidate in (each for each in candidates if each is not None):
        try:
            found = list(signature_of(candidate).parameters.values())
        except Exception:
            # `inspect` asks for attributes, at which a callable object may raise anything.
            continue
        if bound and found and found[0].kind is not Parameter.VAR_POSITIONAL:
            found = found[1:]
        if not found or any(e.kind not in (e.VAR_POSITIONAL, e.VAR_KEYWORD) for e in found):
            break
    return tuple(found)


def _has_a_signature(owner: type) -> bool:
    """Says whether `inspect` gets past its metaclass. For a class in C, nothing else would help."""
    try:
        signature_of(owner)
    except Exception as error:
        return isinstance(error, (TypeError, ValueError))
    return True


def constructor(owner: type, path: str, name: str = "", function: Any = None) -> Target:
    function = function or undecorated(inspect.getattr_static(owner, "__init__"), "__init__")
    parameters = parameters_of(owner)
    if not _has_a_signature(owner):
        parameters = parameters_of(function, bound=True)
    return Target(name or f"{path}.__init__", path, parameters, function, owner)


def locate(names: Names, name: str) -> Target:
    """Raises Unbound if the module has no such function."""
    *outer, last = name.split(".")
    owner: Any = names.module
    for part in outer:
        if not is_a(owner := vars(owner).get(part), type):
            raise Unbound(name)
    try:
        member = inspect.getattr_static(owner, mangled(owner, last) if outer else last)
    except AttributeError:
        raise Unbound(name) from None
    function = undecorated(member, last)
    if not outer and is_a(member, type) and held(member, "__module__") == names.module.__name__:
        return Target(name, name, parameters_of(member), None, member)
    if not outer:
        return Target(
            name,
            name,
            parameters_of(member, function),
            function,
            handlers=_handlers(member, function),
        )
    if last in CONSTRUCTORS:
        return constructor(owner, ".".join(outer), name, function)
    if is_a(member, (staticmethod, classmethod)):
        bound = is_a(member, classmethod)
        parameters = parameters_of(held(member, "__func__"), function, bound=bound)
        return Target(name, name, parameters, function, owner)
    if callable(member) or is_a(member, functools.singledispatchmethod):
        parameters = parameters_of(member, function, bound=True)
        return Target(
            name,
            last,
            parameters,
            function,
            owner,
            member,
            True,
            handlers=_handlers(member, function),
        )
    setter = undecorated(held(member, "fset"), last)
    return Target(name, last, (), function, owner, member, True, GET, setter)
