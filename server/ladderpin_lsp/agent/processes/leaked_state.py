"""Tells whether a call left a trace in its process that a later call could meet."""

from __future__ import annotations

import _thread
import builtins
import contextlib
import functools
import gc
import itertools
import operator
import os
import sys
import types
from collections.abc import Iterable, Mapping
from typing import Any

from ...model.paths import is_installed, is_project_file
from ..importing.loading import OURS
from ..sandbox import known_calls

_MOST_OBJECTS = 20_000
_LEAVES = (
    "NoneType bool int float complex str bytes range ellipsis NotImplementedType code Pattern date "
    "datetime time timedelta timezone Decimal Struct ReferenceType weakref getset_descriptor "
    "member_descriptor wrapper_descriptor method_descriptor classmethod_descriptor _tuplegetter "
    "_abc_data TypeVar GenericAlias UnionType Logger RLock"
)
# The collector sees all the state that these have.
_OPEN = (
    "object dict list set tuple frozenset deque OrderedDict defaultdict mappingproxy cell function "
    "method builtin_function_or_method method-wrapper property classmethod staticmethod partial "
    "itemgetter attrgetter _lru_cache_wrapper type int float str bytes Generic"
)
_OPEN_NAMES = frozenset(_OPEN.split())
# From Python 3.14 on, asking for annotations runs the project's code.
_LAZY_TABLES = ("__dict__",) if sys.version_info >= (3, 14) else ("__dict__", "__annotations__")
_FROM_C = (types.WrapperDescriptorType, types.MethodDescriptorType)
_before_any_project: set[str] = set()


def prepare() -> None:
    """Work that a warm agent does once, after its own last import."""
    _before_any_project.update(sys.modules)
    _before_any_project.difference_update([n for n in sys.modules if n.partition(".")[0] in OURS])
    for kind in (dict, list, set, tuple, type, types.FunctionType, types.BuiltinFunctionType):
        _sort_of(kind)


def of_the_project(root: str) -> StateSnapshot | None:
    """None if some state cannot be watched, as that of an installed library cannot."""
    new = {name: sys.modules[name] for name in sys.modules.keys() - _before_any_project}
    # Merely looking at a lazy module would import it.
    if any(type(each) is not types.ModuleType for each in new.values()):
        return None
    files = {name: str(vars(each).get("__file__")) for name, each in new.items()}
    if any(map(is_installed, files.values())):
        return None
    own = {name: new[name] for name in new if is_project_file(files[name], root)}
    with contextlib.suppress(Exception):
        return StateSnapshot(own, _stateless_modules())
    return None


def _stateless_modules() -> list[types.ModuleType]:
    """Those parts of the standard library that a function may use, and still share a process."""
    loaded = list(sys.modules.items())
    return [module for name, module in loaded if name.partition(".")[0] in known_calls.WATCHED]


def patchable_in(module: types.ModuleType) -> list[Any]:
    """A library's module, and its own classes, tables and objects. Its caches are left out."""
    found: list[Any] = [names := object.__getattribute__(module, "__dict__")]
    package = str(names.get("__name__")).partition(".")[0]
    for name, thing in list(names.items()):
        kind = type(thing)
        if name.startswith("__") or "cache" in name.lower():
            continue
        if kind in (dict, list, set):
            found.append(thing)
        elif issubclass(kind, type):
            if vars(thing).get("__module__") == names.get("__name__"):
                found += gc.get_referents(vars(thing))
        elif str(kind.__module__).partition(".")[0] == package and kind.__dictoffset__:
            found.append(object.__getattribute__(thing, "__dict__"))
    return found


@functools.cache
def _sort_of(kind: type) -> str:
    if kind.__name__ in _LEAVES.split() and kind.__module__ in _before_any_project:
        return "leaf"
    # The world resets its own objects for each call.
    if kind.__module__.startswith(f"{OURS[0]}.agent.world."):
        return "leaf"
    from_c = (k for k in kind.__mro__ if any(type(each) in _FROM_C for each in vars(k).values()))
    return "open" if {each.__name__ for each in from_c} <= _OPEN_NAMES else "opaque"


def _settings() -> list[object]:
    """Those of the interpreter and the standard library that code is known to change."""
    found: list[object] = [len(sys.modules), [*sys.path], sys.getrecursionlimit(), os.getcwd()]
    found += [dict(os.environ), _thread._count()]
    for module, _, constant in (each.partition(".") for each in known_calls.CONSTANTS):
        found.append(getattr(sys if module == "sys" else os, constant))
    for name, read in (
        ("decimal", lambda module: repr(module.getcontext()).partition("flags")[0]),
        ("decimal", lambda module: repr(module.getcontext()).partition("traps")[2]),
        ("_locale", lambda module: module.setlocale(module.LC_ALL)),
        ("decimal", lambda module: repr(module.DefaultContext)),
        ("warnings", lambda module: [*module.filters]),
        ("logging", _levels_of_loggers),
    ):
        if name in sys.modules:
            found.append(read(sys.modules[name]))
    return found


def _levels_of_loggers(logging: Any) -> object:
    manager = logging.root.manager
    loggers = {"": logging.root, **manager.loggerDict}
    levels = {name: getattr(logger, "level", 0) for name, logger in loggers.items()}
    return manager.disable, {name: level for name, level in levels.items() if level}


class Unwatchable(Exception):
    """The project holds an object whose state the collector cannot see, or too many."""


class StateSnapshot:
    """Watches all that the project's modules hold, and what is likely to be patched in `others`."""

    def __init__(
        self, own: Mapping[str, types.ModuleType], others: Iterable[types.ModuleType]
    ) -> None:
        self._own_names = set(own)
        self._holders = [holder for module in others for holder in patchable_in(module)]
        self._gather([vars(each) for each in own.values()])
        self._dicts = [each for each in self._holders if issubclass(type(each), dict)]
        self._sized = [each for each in self._holders if type(each) in (dict, list, set)]
        self._before = self._now()

    def _gather(self, modules: list[dict[str, Any]]) -> None:
        self._holders += modules
        seen = {id(vars(builtins)), *map(id, modules)}
        pending = gc.get_referents(*modules)
        while pending:
            thing = pending.pop()
            kind: Any = type(thing)
            if id(thing) in seen or (sort := _sort_of(kind)) == "leaf":
                continue
            seen.add(id(thing))
            if issubclass(kind, (type, types.ModuleType)):
                if not issubclass(kind, type) or thing.__module__ not in self._own_names:
                    continue
            elif sort == "opaque" or len(seen) > _MOST_OBJECTS:
                raise Unwatchable
            if kind is types.FunctionType:
                # The globals of the project's own are watched already.
                seen.add(id(thing.__globals__))
                # It gets these tables when first asked, which would seem to be a trace.
                for table in _LAZY_TABLES:
                    getattr(thing, table)
            self._holders.append(thing)
            # Most of what a large table holds is text, which is passed over sooner here.
            pending += [each for each in gc.get_referents(thing) if type(each) is not str]

    def _now(self) -> tuple[list[object], list[object]]:
        keys = itertools.chain.from_iterable(map(dict.keys, self._dicts))
        return [*gc.get_referents(*self._holders), *keys], [*map(len, self._sized), *_settings()]

    def none_left(self) -> bool:
        (things, facts), (things_now, facts_now) = self._before, self._now()
        same = len(things) == len(things_now) and all(map(operator.is_, things, things_now))
        return same and facts == facts_now
