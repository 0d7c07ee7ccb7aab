"""Looks adapters up. A new library is a file in `integrations/libraries`, and a name below."""

from __future__ import annotations

import importlib
import inspect
import sys
from collections.abc import Iterable, Sequence
from typing import Callable

from ...model.calls import Unsupported, Value
from . import exporting
from .adapter import Adapter
from .inspecting import held

_LIBRARIES = (
    "argparse.values array builtins collections datetime decimal email fractions hashlib io "
    "ipaddress numpy.values pandas pathlib queue re sqlite3 string struct subprocess types "
    "urllib.values uuid xml"
)
ADAPTERS: list[Adapter] = []
CALLABLE: dict[str, str] = {}
"""For each name that a rung may use, the module that it comes from."""
MADE_BY: dict[str, str] = {}
"""The type that a call such as `numpy.array` makes."""
EXAMPLES: dict[str, list[Value]] = {}

_by_hint: dict[str, Adapter] = {}
_found: dict[type, Adapter | None] = {}


def add(adapters: Iterable[Adapter]) -> None:
    """Those of a framework join when it is imported, and those of a project with its set-up."""
    _found.clear()
    for adapter in adapters:
        ADAPTERS.append(adapter)
        CALLABLE.update(dict.fromkeys(adapter.callable_as, adapter.module))
        _by_hint.update(dict.fromkeys(adapter.hints, adapter))
        if adapter.examples:
            EXAMPLES[adapter.name] = list(adapter.examples)
        if adapter.needs_import:
            made = (each.path for each in adapter.examples if hasattr(each, "path"))
            MADE_BY.update(dict.fromkeys(made, adapter.name))


for _library in _LIBRARIES.split():
    add(importlib.import_module(f"..integrations.libraries.{_library}", __package__).ADAPTERS)


def is_in_use(adapter: Adapter) -> bool:
    return not adapter.needs_import or adapter.module in sys.modules


def kind_for_hint(hint: str) -> str | None:
    adapter = _by_hint.get(hint)
    return adapter.name if adapter and is_in_use(adapter) else None


def kinds_for(parameter: str, attributes: Iterable[str]) -> list[str]:
    """The types of libraries that a parameter is used like, and then those that it is named for."""
    used, in_use = set(attributes), list(filter(is_in_use, ADAPTERS))
    words = {parameter, parameter.rpartition("_")[2]}
    return [
        *(each.name for each in in_use if not used.isdisjoint(each.attributes)),
        *(each.name for each in in_use if not words.isdisjoint(each.parameter_names)),
    ]


def examples_with(keys: Sequence[str]) -> list[Value]:
    makers = (each.examples_with for each in ADAPTERS if is_in_use(each))
    return [example for make in makers if make for example in make(keys)]


def adapter_for(kind: type, is_own: Callable[[type], bool]) -> Adapter | None:
    """That of the nearest class which it extends, leaving out the project's own."""
    if kind not in _found:
        foreign = [each for each in kind.__mro__ if not is_own(each)]
        listed = (adapter for each in foreign for adapter in ADAPTERS if _names(adapter, each))
        recognised = (each for each in ADAPTERS if each.recognises and each.recognises(kind))
        found = next(recognised, None) or next(listed, None)
        _found[kind] = found or (None if is_own(kind) else _by_method(kind))
    return _found[kind]


def name_in_answers(kind: type, adapter: Adapter) -> str:
    return adapter.name if _names(adapter, kind) or issubclass(kind, type) else kind.__name__


def call_that_makes(value: object) -> str | None:
    for adapter in ADAPTERS:
        if adapter.repr_is_a_call and _names(adapter, type(value)):
            return repr(value).replace(f"{adapter.module}.", "")
    return None


def written_down(value: object) -> Value:
    """Raises Unsupported unless an adapter can."""
    for adapter in ADAPTERS:
        if adapter.as_call and _names(adapter, type(value)):
            return adapter.as_call(value)
    raise Unsupported


def expressions_for_tests() -> dict[str, str]:
    """How a test gets at the content of each type: those listed, and others that have been read."""
    met = {kind.__name__: each for kind, each in _found.items() if each}
    adapters = {**{each.name: each for each in ADAPTERS}, **met}
    return {name: each.in_a_test for name, each in adapters.items() if each.in_a_test}


def _names(adapter: Adapter, kind: type) -> bool:
    if kind.__name__ not in (adapter.classes or (adapter.name,)):
        return False
    # The standard library defines many types in a private twin of their module.
    return f"{str(kind.__module__).lstrip('_')}.".startswith(f"{adapter.module}.")


def _by_method(kind: type) -> Adapter | None:
    for method, adapter in exporting.BY_METHOD.items():
        if inspect.isroutine(held(kind, method)):
            return adapter
    return None
