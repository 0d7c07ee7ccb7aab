"""Reads a value in the middle of a test, which must not notice.

No property runs, no iterator is used up and no function is called. An object shows what it stores.
"""

from __future__ import annotations

import datetime
import enum
import types
from collections.abc import Iterable
from typing import Any

from ...model.answers.tree import COMPUTED, Field, Items, Node, Object, Opaque
from ...model.calls import ATOMS
from ..objects import adapters
from ..objects.adapter import Adapter
from ..objects.inspecting import type_of
from ..objects.names import Names
from ..reading import members, returned_functions
from ..reading.read import Reader
from ..reading.read_spec import ReadSpec
from ..sandbox.guard import Guard
from ..world.clock import INSTANT
from ..world.journal import Record

_MOMENT = datetime.datetime
"""Bound before a library puts its own class there."""
_INSTANT = _MOMENT.fromtimestamp(INSTANT, datetime.timezone.utc)
_MICROSECONDS_OF_TICKS = 200_000
_CONTAINERS: tuple[Any, ...] = (dict, list, tuple, set)


class PassiveReader(Reader):
    def __init__(self, names: Names, question: ReadSpec, guard: Guard, depth: int) -> None:
        """The project's objects are read `depth` deep, since each tends to lead to all others."""
        super().__init__(names, question, guard)
        self._depth = depth
        self.met_private_state = False

    @property
    def saw_everything(self) -> bool:
        return not (self.opaque or self.cut_value or self.met_private_state)

    def _compound(self, value: Any, kind: type) -> Node:
        if kind in _CONTAINERS or kind is Record or issubclass(kind, enum.Enum):
            return super()._compound(value, kind)
        if returned_functions.is_function(kind):
            return self._opaque("function")
        if issubclass(kind, _MOMENT) and _is_near_the_instant(value):
            # How often the clock was read before is no part of an answer.
            value = value.replace(microsecond=0)
        adapter = adapters.adapter_for(kind, self._names.is_own)
        if adapter and adapter.is_at_rest and not adapter.is_at_rest(value):
            return self._opaque(self.spelling.public_name(kind))
        if adapter or self._names.is_own(kind) or issubclass(kind, BaseException):
            return super()._compound(value, kind)
        content = self._stored_items(value)
        return (
            Object(kind.__name__, content)
            if content
            else self._opaque(self.spelling.public_name(kind))
        )

    def _stands_for_a_function(self, value: Any, kind: type) -> bool:
        return False

    def _iterator(self, value: Any, kind: type) -> Items | None:
        return None

    def _stored_items(self, value: Any) -> Items | None:
        """What a subclass of a built-in container holds, whatever methods it overrides."""
        for base in _CONTAINERS:
            if issubclass(type(value), base):
                plain = dict(dict.items(value)) if base is dict else base(base.__iter__(value))
                return self._items(plain, ordered=False)
        return None

    def _own_object(self, value: Any, kind: type, adapter: Adapter | None) -> Node:
        if not self._depth:
            return self._opaque(self.spelling.public_name(kind))
        stored = _stored_in(value)
        self.met_private_state |= any(each[:1] == "_" for each in stored)

        def look() -> Iterable[str]:
            if adapter and adapter.members:
                return stored.keys() & {*adapter.members(value)}
            return {each for each in stored if each[:1] != "_"} - {*(adapter or _NONE).hidden}

        self._depth -= 1
        try:
            wanted = {e: self.spelling.member_today(kind, e) for e in self._asked_of(kind, look)}
            fields = tuple(
                Field(name, self._node(stored[today]) if today in stored else Opaque(COMPUTED))
                for name, today in wanted.items()
                if today in stored or _is_a_property(kind, today)
            )
            by_an_adapter = adapter is not None and adapter.content is not None
            content = self._content(value, adapter) if by_an_adapter else self._stored_items(value)
        finally:
            self._depth += 1
        self._question.note(self.spelling.of_class(kind), (each.name for each in fields))
        if not (fields or content):
            self.opaque = self.opaque or self.spelling.public_name(kind)
        return Object(self.spelling.public_name(kind), content, fields)

    def _fields_of_error(self, error: BaseException) -> Iterable[str]:
        return members.fields_of_error(error, self._names, guard=None)


_NONE = Adapter("", "")


def _is_near_the_instant(moment: datetime.datetime) -> bool:
    """Or a round time away from it, as an expiry is."""
    return 0 < moment.microsecond - _INSTANT.microsecond < _MICROSECONDS_OF_TICKS


def _stored_in(value: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    kind = type(value)
    for owner in kind.__mro__[:-1]:
        for name in vars(owner) if "__slots__" in vars(owner) else ():
            if type(slot := vars(owner)[name]) is types.MemberDescriptorType:
                try:
                    found[name] = slot.__get__(value)
                except AttributeError:
                    continue
    if "<locals>" in kind.__qualname__:
        # A class that a fixture defines tends to keep its data in the class itself.
        found.update((k, v) for k, v in vars(kind).items() if type_of(v) in ATOMS and k[:2] != "__")
    try:
        attributes = object.__getattribute__(value, "__dict__")
    except Exception:
        return found
    # Whether a property keeps its value is its own affair.
    names = (each for each in attributes if type(each) is str and not _is_a_property(kind, each))
    return {**found, **{name: attributes[name] for name in names}}


def _is_a_property(kind: type, name: str) -> bool:
    member = next((vars(each)[name] for each in kind.__mro__ if name in vars(each)), None)
    return type(member).__name__.endswith("property")
