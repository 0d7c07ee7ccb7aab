"""Every adapter, and the ways to look one up. A new library is a file here and a name below."""

from __future__ import annotations

import importlib
import inspect
from typing import Callable

from . import exporting
from .adapter import Adapter

_LIBRARIES = (
    "argparse array builtins collections datetime decimal email fractions hashlib io ipaddress "
    "pathlib queue re string struct types urllib uuid xml"
)
ADAPTERS: tuple[Adapter, ...] = tuple(
    each
    for name in _LIBRARIES.split()
    for each in importlib.import_module(f".{name}", __package__).ADAPTERS
)

CALLABLE = {name: each.module for each in ADAPTERS for name in each.callable_as}
"""For each name that a rung may use, the module that it comes from."""
BY_HINT = {hint: each.name for each in ADAPTERS for hint in each.hints}
EXAMPLES = {each.name: list(each.examples) for each in ADAPTERS if each.examples}

_found: dict[type, Adapter | None] = {}


def adapter_for(kind: type, is_own: Callable[[type], bool]) -> Adapter | None:
    """That of the nearest class which it extends, leaving out the project's own."""
    if kind not in _found:
        foreign = [each for each in kind.__mro__ if not is_own(each)]
        listed = (adapter for each in foreign for adapter in ADAPTERS if _names(adapter, each))
        _found[kind] = next(listed, None) or (None if is_own(kind) else _by_method(kind))
    return _found[kind]


def name_in_answers(kind: type, adapter: Adapter) -> str:
    return adapter.name if _names(adapter, kind) or issubclass(kind, type) else kind.__name__


def call_that_makes(value: object) -> str | None:
    for adapter in ADAPTERS:
        if adapter.repr_is_a_call and _names(adapter, type(value)):
            return repr(value).replace(f"{adapter.module}.", "")
    return None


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
        if inspect.isroutine(getattr(kind, method, None)):
            return adapter
    return None
