"""Which members of an object a caller can read."""

from __future__ import annotations

import contextlib
import dis
import enum
import functools
import re
from collections import abc
from collections.abc import Iterable
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from ...model.calls import ATOMS
from ...model.text import without_addresses
from ..objects.inspecting import has, held, is_a, type_of
from ..objects.names import Names
from ..sandbox.guard import Guard
from ..sandbox.timers import Stalled
from .steadiness import is_steady

CONTENT = "[]"
"""In a list of fields: what it holds as a container."""
TEXT, REPR = "str()", "repr()"
_WORDING = "…"
_MOST_GETTERS = 4
_STORES = ("STORE_ATTR", "STORE_SUBSCR", "DELETE_ATTR", "DELETE_SUBSCR", "STORE_GLOBAL")
_MESSAGES = ("message", "msg", "errmsg", "strerror")
_MAY_BE_WORDING = re.compile(r"message|msg|detail|description|reason|text|hint|help|explanation")
_steady: dict[tuple[type, str], bool] = {}


class _Members(NamedTuple):
    computed: frozenset[str]
    """Properties, slots and other descriptors."""
    constants: dict[str, Any]
    """Plain values that the class gives to all its objects."""
    getters: tuple[str, ...]
    """A few methods that seem only to report."""


def read_field(value: Any, field: str) -> Any:
    if field in (TEXT, REPR):
        return without_addresses(str(value) if field == TEXT else repr(value))
    if field == CONTENT:
        return next(iter(value), None)
    member = getattr(value, field[:-2])() if field.endswith("()") else getattr(value, field)
    if field == "args" and isinstance(value, BaseException):
        return tuple(_WORDING if is_a(each, str) else each for each in member)
    if field == "code" and isinstance(value, SystemExit):
        # As the process would report it.
        return member if is_a(member, int) else int(member is not None)
    return member


def looked_up(value: Any, keys: list[Any]) -> dict[str, Any] | None:
    """The pairs of an object that works as a mapping without saying so."""
    kind = type(value)
    if has(kind, "__getitem__") and not issubclass(kind, (abc.Sequence, abc.Set)):
        if all(type(each) is str for each in keys):
            with contextlib.suppress(Exception):
                return {key: value[key] for key in keys}
    return None


def has_state(value: Any) -> bool:
    return bool(held(value, "__dict__") or held(type(value), "__slots__"))


def fields_of(value: Any, inherited: Iterable[str], names: Names, guard: Guard) -> set[str]:
    """`inherited` are those that it has from a container or another type of a library."""
    kind: Any = type(value)
    members, stored = _members_of(kind, names), stored_in(value)
    found = stored | members.computed | {*inherited}
    # If all its state is private, look at it as a caller would have to.
    found = found or _ways_to_look(value, members, names)
    risky = found - stored
    if has(kind, "__len__") or not has(kind, "__iter__"):
        # Only items that are made up as they are read could come from a clock or the like.
        risky.discard(CONTENT)
    unsteady = {each for each in risky if not _is_steady(value, each, guard)}
    return (found - unsteady) | _constants(kind, members)


def _ways_to_look(value: Any, members: _Members, names: Names) -> set[str]:
    kind: Any = type(value)
    if kind.__str__ is not object.__str__:
        return {TEXT}
    found = {*members.getters, *(["__call__"] if callable(value) else [])}
    code = held(kind.__repr__, "__code__")
    if not found and code and names.is_own_file(code.co_filename):
        with contextlib.suppress(Exception):
            # A private name in it could be changed without harm.
            return set() if re.search(r"\b_", repr(value)) else {REPR}
    return found


def _constants(kind: type, members: _Members) -> set[str]:
    """One that has moved since it was first seen is a counter or the like, and stays out."""
    for name, first in list(members.constants.items()):
        if held(kind, name) is not first:
            del members.constants[name]
    return set(members.constants)


def fields_of_error(error: BaseException, names: Names, guard: Guard | None) -> set[str]:
    """Its public attributes, without its wording. With no guard, no property is tried."""
    kind: Any = type(error)
    members = _members_of(kind, names)
    computed = {each for each in members.computed if guard and _is_steady(error, each, guard)}
    found = stored_in(error) | computed | _constants(kind, members)
    if isinstance(error, OSError) and error.errno is not None:
        found.add("errno")
    if isinstance(error, SystemExit):
        found.add("code")
    if type(error).__name__ in ("ExceptionGroup", "BaseExceptionGroup"):
        found.add("exceptions")
    if not found and names.is_own(kind) and _carries_data(error.args):
        found.add("args")
    return {each for each in found if not _is_wording(error, each, each in members.constants)}


def _carries_data(args: tuple[object, ...]) -> bool:
    """One value alone is usually what the message is about, and so part of its wording."""
    has_a_code = len(args) > 1 and any(type(each) is int for each in args)
    return has_a_code or any(type(each) is dict for each in args)


def _is_wording(error: BaseException, name: str, is_constant: bool) -> bool:
    try:
        text = read_field(error, name)
        if name in _MESSAGES:
            return not isinstance(text, (dict, list, int))
        is_sentence = isinstance(text, str) and " " in text
        return is_sentence and (
            is_constant or bool(_MAY_BE_WORDING.search(name)) or text in str(error)
        )
    except Exception:
        return False


def stored_in(value: Any) -> set[str]:
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except Exception:
        return set()
    return {name for name in attributes if isinstance(name, str) and name[:1] not in ("", "_")}


def distrust(value: Any, field: str) -> None:
    """A property may act on one object, though it did not on the first of its class."""
    _steady[type(value), field] = False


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
        for member in list(vars(owner).values()):
            is_wrapped = is_a(member, (classmethod, staticmethod))
            method = held(member, "__func__") if is_wrapped else member
            if is_a(method, FunctionType):
                assigned |= _assigned_by(method.__code__)
    for name, member in public.items():
        if is_a(member, FunctionType):
            if _only_reports(member.__code__):
                getters.add(f"{name}()")
        elif _is_descriptor(member):
            computed.add(name)
        elif not name.isupper() and (type_of(member) in ATOMS or is_a(member, enum.Enum)):
            constants.add(name)
    # One that the class assigns to may be a counter, which differs from call to call.
    return _Members(
        frozenset(computed),
        {name: public[name] for name in constants - assigned},
        tuple(sorted(getters)[:_MOST_GETTERS]),
    )


@functools.cache
def _assigned_by(code: CodeType) -> set[str]:
    """Kept by code, since a function may define a new class at every call."""
    return {each.argval for each in dis.get_instructions(code) if each.opname == "STORE_ATTR"}


def _is_descriptor(member: object) -> bool:
    methods = (classmethod, staticmethod, functools.singledispatchmethod, functools.partialmethod)
    return has(type(member), "__get__") and not (callable(member) or is_a(member, methods))


@functools.cache
def _only_reports(method: CodeType) -> bool:
    if method.co_argcount != 1:
        return False
    operations = {each.opname for each in dis.get_instructions(method)}
    return operations.isdisjoint((*_STORES, "POP_TOP"))
