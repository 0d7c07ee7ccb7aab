"""Tells whether a call left a trace in its process that a later call could meet."""

from __future__ import annotations

import _thread
import builtins
import functools
import gc
import itertools
import operator
import os
import sys
import types
from collections.abc import Iterable
from typing import Any

from .loading import OURS

_MOST_OBJECTS = 20_000
_LEAVES = (
    "NoneType bool int float complex str bytes range ellipsis NotImplementedType code Pattern date "
    "datetime time timedelta timezone Decimal Struct ReferenceType weakref getset_descriptor "
    "member_descriptor wrapper_descriptor method_descriptor classmethod_descriptor _tuplegetter "
    "_abc_data TypeVar GenericAlias UnionType Logger"
)
# The collector sees all the state that these have.
_OPEN = (
    "object dict list set tuple frozenset deque OrderedDict defaultdict mappingproxy cell function "
    "method builtin_function_or_method method-wrapper property classmethod staticmethod partial "
    "itemgetter attrgetter _lru_cache_wrapper type int float str bytes Generic"
)
_FROM_C = (types.WrapperDescriptorType, types.MethodDescriptorType)
_before_any_project: set[str] = set()


def prepare() -> None:
    """Work that a warm agent does once, after its own last import."""
    _before_any_project.update(sys.modules)
    _before_any_project.difference_update([n for n in sys.modules if n.partition(".")[0] in OURS])
    for kind in (dict, list, set, tuple, type, types.FunctionType, types.BuiltinFunctionType):
        _sort_of(kind)


def has_installed_code() -> bool:
    """What a library keeps for itself cannot be watched."""
    new = (sys.modules[name] for name in sys.modules.keys() - _before_any_project)
    return any("-packages" in str(getattr(each, "__dict__", {}).get("__file__")) for each in new)


@functools.cache
def _sort_of(kind: type) -> str:
    if kind.__name__ in _LEAVES.split():
        return "leaf"
    from_c = (k for k in kind.__mro__ if any(type(each) in _FROM_C for each in vars(k).values()))
    return "open" if {each.__name__ for each in from_c} <= {*_OPEN.split()} else "opaque"


def _settings() -> list[object]:
    """Those of the interpreter and the standard library that code is known to change."""
    found: list[object] = [len(sys.modules), [*sys.path], sys.getrecursionlimit(), os.getcwd()]
    found += [dict(os.environ), _thread._count()]
    for name, read in (
        ("decimal", lambda module: repr(module.getcontext()).partition("flags")[0]),
        ("decimal", lambda module: repr(module.getcontext()).partition("traps")[2]),
        ("_locale", lambda module: module.setlocale(module.LC_ALL)),
        ("warnings", lambda module: [*module.filters]),
    ):
        if name in sys.modules:
            found.append(read(sys.modules[name]))
    return found


class Traces:
    """Watches all that the project's modules hold, and the top level of `others`."""

    def __init__(self, root: str, others: Iterable[types.ModuleType] = ()) -> None:
        self._holders: list[Any] = []
        inside = os.path.join(root, "")
        own = {
            name: module
            for name in sys.modules.keys() - _before_any_project
            if str(getattr(module := sys.modules[name], "__dict__", {}).get("__file__")).startswith(
                inside
            )
        }
        self._own_names = set(own)
        self.complete = self._gather([vars(each) for each in own.values()])
        """False if some state cannot be watched."""
        self._holders += map(vars, others)
        self._dicts = [each for each in self._holders if isinstance(each, dict)]
        self._sized = [each for each in self._holders if type(each) in (dict, list, set)]
        self._before = self._now() if self.complete else None

    def _gather(self, modules: list[dict[str, Any]]) -> bool:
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
                if kind is types.ModuleType or thing.__module__ not in self._own_names:
                    continue
            elif sort == "opaque" or len(seen) > _MOST_OBJECTS:
                return False
            if kind is types.FunctionType:
                # The globals of the project's own are watched already.
                seen.add(id(thing.__globals__))
            self._holders.append(thing)
            pending += gc.get_referents(thing)
        return True

    def _now(self) -> tuple[list[object], list[object]]:
        keys = itertools.chain.from_iterable(map(dict.keys, self._dicts))
        return [*gc.get_referents(*self._holders), *keys], [*map(len, self._sized), *_settings()]

    def none_left(self) -> bool:
        if self._before is None:
            return False
        (things, facts), (things_now, facts_now) = self._before, self._now()
        same = len(things) == len(things_now) and all(map(operator.is_, things, things_now))
        return same and facts == facts_now
