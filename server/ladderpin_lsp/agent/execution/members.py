"""Which members of an object a caller can read."""

from __future__ import annotations

import dis
import enum
import functools
import inspect
import re
from collections.abc import Iterable
from types import FunctionType
from typing import Any, NamedTuple

from ...model.calls import ATOMS
from ..sandbox.guard import Guard
from .names import Names
from .steadiness import Stalled, is_steady

CONTENT = "[]"
"""In a list of fields: what it holds as a container."""
TEXT = "str()"
_MOST_GETTERS = 4
_STORES = ("STORE_ATTR", "STORE_SUBSCR", "DELETE_ATTR", "DELETE_SUBSCR", "STORE_GLOBAL")
_MESSAGES = ("message", "msg", "errmsg", "strerror")
_MAY_BE_WORDING = re.compile(r"message|msg|detail|description|reason|text|hint|help|explanation")
_steady: dict[tuple[type, str], bool] = {}


class _Members(NamedTuple):
    computed: frozenset[str]
    """Properties, slots and other descriptors."""
    constants: frozenset[str]
    """Plain values that the class gives to all its objects."""
    getters: tuple[str, ...]
    """A few methods that seem only to report."""


def read_field(value: Any, field: str) -> Any:
    if field == TEXT:
        return re.sub(r"0x[0-9a-f]{6,}", "0x", str(value))
    return getattr(value, field[:-2])() if field.endswith("()") else getattr(value, field)


def fields_of(value: Any, inherited: Iterable[str], names: Names, guard: Guard) -> set[str]:
    """`inherited` are those that it has from a container or another type of a library."""
    kind: Any = type(value)
    members = _members_of(kind, names)
    stored = stored_in(value)
    found = stored | members.computed | {*inherited}
    if not found:
        # All its state is private, so look at it as a caller would have to.
        found = {TEXT} if kind.__str__ is not object.__str__ else set(members.getters)
    risky = found - stored - {CONTENT}
    return (
        found - {each for each in risky if not _is_steady(value, each, guard)} | members.constants
    )


def fields_of_error(error: BaseException, names: Names, guard: Guard) -> set[str]:
    """Its public attributes, without its wording."""
    kind: Any = type(error)
    members = _members_of(kind, names)
    computed = {each for each in members.computed if _is_steady(error, each, guard)}
    found = stored_in(error) | computed | members.constants
    if isinstance(error, OSError) and error.errno is not None:
        found.add("errno")
    if isinstance(error, SystemExit) and not isinstance(error.code, str):
        found.add("code")
    if type(error).__name__ in ("ExceptionGroup", "BaseExceptionGroup"):
        found.add("exceptions")
    return {each for each in found if not _is_wording(error, each, each in members.constants)}


def _is_wording(error: BaseException, name: str, is_constant: bool) -> bool:
    if name in _MESSAGES:
        return True
    try:
        text = getattr(error, name)
        is_sentence = isinstance(text, str) and " " in text
        return is_sentence and (
            is_constant or bool(_MAY_BE_WORDING.search(name)) or text == str(error)
        )
    except Exception:
        return False


def stored_in(value: Any) -> set[str]:
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return set()
    return {name for name in attributes if isinstance(name, str) and name[:1] not in ("", "_")}


def _is_steady(value: Any, field: str, guard: Guard) -> bool:
    """A property that reads the clock would make every answer that holds its object unsteady."""
    key = type(value), field
    if key not in _steady:
        try:
            _steady[key] = is_steady(lambda: read_field(value, field), guard)
        except Stalled:
            _steady[key] = False
    return _steady[key]


@functools.cache
def _members_of(kind: type, names: Names) -> _Members:
    computed, constants, getters, assigned = set(), set(), set(), set()
    public: dict[str, Any] = {}
    for owner in filter(names.is_own, reversed(kind.__mro__)):
        public.update((name, each) for name, each in vars(owner).items() if name[:1] != "_")
        for member in vars(owner).values():
            assigned |= _assigned_by(member)
    for name, member in public.items():
        if inspect.isfunction(member):
            if _only_reports(member):
                getters.add(f"{name}()")
        elif _is_descriptor(member):
            computed.add(name)
        elif not name.isupper() and (type(member) in ATOMS or isinstance(member, enum.Enum)):
            constants.add(name)
    # One that the class assigns to may be a counter, which differs from call to call.
    return _Members(
        frozenset(computed), frozenset(constants - assigned), tuple(sorted(getters)[:_MOST_GETTERS])
    )


def _assigned_by(member: object) -> set[str]:
    function = member.__func__ if isinstance(member, (classmethod, staticmethod)) else member
    if not inspect.isfunction(function):
        return set()
    return {each.argval for each in dis.get_instructions(function) if each.opname == "STORE_ATTR"}


def _is_descriptor(member: object) -> bool:
    methods = (classmethod, staticmethod, functools.singledispatchmethod, functools.partialmethod)
    return hasattr(type(member), "__get__") and not (
        callable(member) or isinstance(member, methods)
    )


def _only_reports(method: FunctionType) -> bool:
    if method.__code__.co_argcount != 1:
        return False
    operations = {each.opname for each in dis.get_instructions(method)}
    return operations.isdisjoint((*_STORES, "POP_TOP"))
