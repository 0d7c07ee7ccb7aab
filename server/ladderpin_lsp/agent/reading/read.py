"""Reads a live value into a tree, the same way in every process."""

from __future__ import annotations

import collections
import contextlib
import enum
import gc
import io
import itertools
import string
import sys
from collections import abc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Callable

from ...model.answers.atoms import atom, in_pieces
from ...model.answers.digests import digest_of
from ...model.answers.printer import spell
from ...model.answers.tree import (
    ASYNC_ITERATOR,
    DICT,
    ITERATOR,
    LIST,
    PIECES,
    SET,
    TUPLE,
    Atom,
    Cycle,
    Field,
    Function,
    Items,
    Node,
    Object,
    Opaque,
    Pair,
    Raised,
    Unread,
)
from ...model.calls import ATOMS
from ..objects import adapters, await_or_enter, stand_ins
from ..objects.adapter import Adapter
from ..objects.inspecting import WhateverItRaises, has, held, is_usable, type_of
from ..objects.names import Names
from ..sandbox.guard import Guard
from ..sandbox.timers import Interrupted
from ..world.journal import Record
from . import exceptions, members, returned_functions
from .exceptions import was_deliberate
from .members import CONTENT
from .read_spec import QUICK, ReadSpec
from .spelling import Spelling
from .steadiness import acts_in

_KEPT_LEVELS = 32
"""What lies deeper is kept as a digest."""
_MOST_LEVELS = 300
_FRAMES_A_LEVEL = 10
_COST_OF_A_CONTAINER = 2
_CHARACTERS_A_VALUE = 20
_MOST_COMPUTED_ITEMS = 3000
"""Of a container that makes its items up, or that has too many to be read whole in any case."""
_MOST_NESTED_CALLS = 2
_MANY_DERIVED_OBJECTS = 20
_LEVELS_OF_STORAGE = 4
_STORAGE = (dict, list, tuple, set, frozenset, collections.deque)
_PLAIN: dict[type, str] = {list: LIST, tuple: TUPLE, set: SET, dict: DICT}
_COMMON = {e: atom(e) for e in (None, *range(-16, 256), *string.ascii_letters, *string.digits)}
"""Most items of most answers are among these."""
_COMMON_KINDS = frozenset(map(type, _COMMON))


class Reader:
    """Reads the values of one answer, which share its limits."""

    def __init__(self, names: Names, question: ReadSpec, guard: Guard) -> None:
        self._names = names
        self._question = question
        self._guard = guard
        self._limits = question.limits
        self.spelling = Spelling(question.pinned, names)
        self.late_error: BaseException | None = None
        """What an iterator raised while it was read."""
        self.opaque = ""
        """The type of the first value that could not be seen into."""
        self.cut_iterator = self.cut_value = False
        self.values_read = 0
        self._left = 0
        self._given = False
        self._open: list[int] = []
        self._place = ""
        self._nested_calls = 0
        self._existed: set[int] | None = None
        self._derived: list[type] = []
        self._derived_so_far = 0

    def read(self, value: Any, given: bool = False) -> Node:
        """A value is `given` if it is `self` or an argument, and so must not be used up."""
        self._left, self._given, self._derived_so_far = self._limits.values, given, 0
        if type_of(value) in ATOMS:
            return self._atom(value)
        with _room_to_recurse():
            node = self._node(value)
        self.values_read += self._limits.values - self._left
        return node

    def read_error(self, error: BaseException) -> Raised:
        self._left, self._given = self._limits.values, False
        with _room_to_recurse():
            return self._raised(error)

    def pinned_members(self, value: Any) -> list[Any]:
        """The live values of the attributes that are asked of one of the project's objects."""
        kind, found = type_of(value), []
        asked = self._question.pinned.get(self.spelling.of_class(kind), ())
        for name in filter(str.isidentifier, asked if self._names.is_own(kind) else ()):
            with WhateverItRaises():
                found.append(getattr(value, self.spelling.member_today(kind, name)))
        return found

    def _node(self, value: Any) -> Node:
        kind = type(value)
        if type(kind) is not type and not is_usable(kind):
            return self._opaque(kind.__name__)
        if kind in _COMMON_KINDS and (common := _COMMON.get(value)):
            self._left -= 1
            return common
        if kind in ATOMS:
            return self._atom(value)
        if id(value) in self._open:
            return Cycle(len(self._open) - self._open.index(id(value)))
        if self._left <= 0 or len(self._open) >= _MOST_LEVELS:
            self.cut_value = True
            return Unread()
        self._left -= _COST_OF_A_CONTAINER
        self._open.append(id(value))
        try:
            node = self._compound(value, kind)
        finally:
            self._open.pop()
        return digest_of([node]) if len(self._open) == _KEPT_LEVELS else node

    def _nodes(self, values: list[Any]) -> list[Node]:
        """The longest lists are of small numbers or letters, which need no call for each."""
        # A class may refuse to be hashed, as well as a value not be among them.
        with contextlib.suppress(Exception):
            if _COMMON_KINDS.issuperset(map(type, values)):
                nodes: list[Node] = list(map(_COMMON.__getitem__, values))
                self._left -= len(nodes)
                return nodes
        return list(map(self._node, values))

    def _atom(self, value: Any) -> Node:
        self._left -= 1
        if type(value) not in (str, bytes):
            return atom(value)
        if self._left < -self._limits.values and len(value) > _CHARACTERS_A_VALUE:
            # Or a few thousand long texts would still be read, far past the limit.
            self.cut_value = True
            return Unread()
        if type(value) is str and self._guard.world:
            value = self._guard.world.portable(value)
        cost = len(value) // _CHARACTERS_A_VALUE + (value.count("\n") if type(value) is str else 0)
        self._left -= cost
        if cost <= self._limits.values:
            return atom(value)
        self.cut_value = True
        most = len(value) * QUICK.values // cost
        return Items(PIECES, (*in_pieces(value[:most]), Unread()))

    def _compound(self, value: Any, kind: type) -> Node:
        if kind in _PLAIN:
            return self._items(value, ordered=False)
        if kind is Record:
            return Object(value.name, None, self._parts(value.fields))
        if issubclass(kind, enum.Enum):
            return self._member(value)
        if kind in (stand_ins.StandIn, stand_ins.Method):
            state = {self.spelling.of_stand_in(k): v for k, v in stand_ins.state_of(value).items()}
            return Object("StandIn", None, self._parts(dict(sorted(state.items()))))
        if returned_functions.is_function(kind) or self._stands_for_a_function(value, kind):
            return self._function(value)
        own = self._names.is_own(kind)
        adapter = adapters.adapter_for(kind, self._names.is_own)
        if not (adapter or (own and self._given)) and (items := self._iterator(value, kind)):
            return items
        if issubclass(kind, BaseException):
            return Object(self.spelling.public_name(kind), None, self._error_fields(value))
        if adapter and adapter.plain:
            return self._in_its_place(adapter.plain, value)
        if (own or (adapter and adapter.members)) and not issubclass(kind, type):
            return self._own_object(value, kind, adapter)
        if adapter:
            fields = adapter.fields if self._given else (*adapter.fields, *adapter.result_fields)
            name = adapters.name_in_answers(kind, adapter)
            read = self._fields(value, fields) + self._parts_by(adapter, value)
            return Object(name, self._content(value, adapter), read)
        if issubclass(kind, (abc.Mapping, abc.Set, abc.Sequence)):
            return Object(kind.__name__, self._content(value, None))
        return self._opaque("file" if issubclass(kind, io.IOBase) else kind.__name__)

    def _in_its_place(self, plain: Callable[[Any], object], value: Any) -> Node:
        try:
            other = plain(value)
        except Exception:
            return self._opaque(type(value).__name__)
        return self._node(other)

    def _parts(self, parts: Mapping[str, object]) -> tuple[Field, ...]:
        return tuple(Field(name, self._node(part)) for name, part in list(parts.items()))

    def _parts_by(self, adapter: Adapter | None, value: Any) -> tuple[Field, ...]:
        try:
            return self._parts(adapter.parts(value)) if adapter and adapter.parts else ()
        except Exception as error:
            return (Field("reading", Raised(*self._classes_of(error))),)

    def _stands_for_a_function(self, value: Any, kind: type) -> bool:
        """An object that can be called, where the pinned answer has a function."""
        pinned = self._question.pinned
        is_object = callable(value) and not issubclass(kind, type)
        if not (is_object and self._calls_key() in pinned):
            return False
        return self.spelling.of_class(kind) not in pinned

    def _calls_key(self) -> str:
        return f"<calls of {self._place or 'result'}>"

    def _opaque(self, name: str) -> Opaque:
        self.opaque = self.opaque or name
        return Opaque(name)

    def _items(self, value: Any, ordered: bool) -> Items:
        kind = type(value)
        most = max(self._left, 1)
        if kind in (list, tuple) and len(value) <= most:
            return Items(_PLAIN[kind], tuple(self._nodes(list(value))))
        if not issubclass(kind, tuple(_PLAIN)) or len(value) > most:
            most = min(most, _MOST_COMPUTED_ITEMS)
        parts: list[Node]
        if issubclass(kind, abc.Mapping):
            # Looking a key up may count as a use of it, so ask for the pairs.
            source = list(itertools.islice(value.items(), most + 1))
            parts = [Pair(self._node(key), self._node(each)) for key, each in source[:most]]
            shape = DICT
        else:
            source = list(itertools.islice(value, most + 1))
            if len(source) <= most and (pairs := members.looked_up(value, source)):
                return self._items(pairs, ordered)
            parts = self._nodes(source[:most])
            is_set = issubclass(kind, abc.Set) and not has(kind, "__getitem__")
            shape = SET if is_set else TUPLE if issubclass(kind, tuple) else LIST
        if shape == SET or (shape == DICT and not ordered):
            parts.sort(key=_sort_key)
        if len(source) > most:
            self.cut_value = True
            parts.append(Unread())
        return Items(shape, tuple(parts))

    def _member(self, value: enum.Enum) -> Object:
        name = self.spelling.public_name(type(value))
        # Each version of Python names a combination of flags in its own way.
        is_combination = isinstance(value, enum.Flag) and bin(value._value_).count("1") != 1
        # One that `_missing_` made up may have neither a name nor a value.
        if not is_combination and held(value, "_name_") in type(value).__members__:
            name += f".{self.spelling.of_member(type(value), value._name_)}"
        return Object(name, None, (Field("value", self._node(held(value, "_value_"))),))

    def _iterator(self, value: Any, kind: type) -> Items | None:
        is_async = has(kind, "__anext__")
        is_iterator = is_async or issubclass(kind, (abc.Iterator, abc.MappingView))
        if has(kind, "read") or not is_iterator:
            return None
        most, parts = self._limits.items, list[Node]()
        try:
            if issubclass(kind, abc.MappingView):
                # Reading an item may add to the mapping, and the function is not to blame for that.
                value = list(itertools.islice(value, most + 1))
            for item in _async_items(value, most + 1) if is_async else value:
                if len(parts) == most:
                    self.cut_iterator = True
                    rest = [digest_of(parts[QUICK.items :])] if most > QUICK.items else []
                    parts = [*parts[: QUICK.items], *rest, Unread()]
                    break
                parts.append(self._node(item))
        except Interrupted:
            raise
        except BaseException as error:
            self.late_error = error
            parts.append(self._raised(error))
        return Items(ASYNC_ITERATOR if is_async else ITERATOR, tuple(parts))

    def _own_object(self, value: Any, kind: type, adapter: Adapter | None) -> Node:
        # A property such as `Vector.normalised` makes new objects without end.
        derived = self._existed is not None and id(value) not in self._existed
        if derived and self._has_enough_like(kind):
            return self._opaque(self.spelling.public_name(kind))
        self._derived_so_far += derived
        is_container = has(kind, "__iter__") and not has(kind, "read") and not has(kind, "__next__")
        holds = adapter.content is not None if adapter else is_container
        inherited = [*([CONTENT] if holds else []), *(adapter.fields if adapter else ())]
        hidden = adapter.hidden if adapter else ()

        def look() -> Iterable[str]:
            if adapter and adapter.members:
                return {*adapter.members(value), *inherited}
            return members.fields_of(value, inherited, self._names, self._guard) - {*hidden}

        wanted = self._asked_of(kind, look)
        stored = members.stored_in(value) - {*hidden}
        if adapter and adapter.members:
            stored &= {*adapter.members(value)}
        stored = {self.spelling.of_member(kind, each) for each in stored}
        self._question.met_new_fields |= not stored.issubset(wanted)
        computed = [each for each in wanted if each not in stored and each != CONTENT]
        existed = _held_by(value) if computed or holds else None
        outer = self._existed, self._derived
        self._derived = [*self._derived, kind] if derived else self._derived
        try:
            self._existed = None
            fields = self._fields(value, [each for each in wanted if each in stored])
            self._existed = existed
            content = self._content(value, adapter) if holds and CONTENT in wanted else None
            fields += self._fields(value, computed)
        finally:
            self._existed, self._derived = outer
        read = [each.name for each in fields] + ([] if content is None else [CONTENT])
        self._question.note(self.spelling.of_class(kind), read)
        fields += self._parts_by(adapter, value)
        if not (read or fields or self._given) and members.has_state(value):
            self.opaque = self.opaque or self.spelling.public_name(kind)
        in_order = tuple(sorted(fields, key=lambda each: each.name))
        return Object(self.spelling.public_name(kind), content, in_order)

    def _has_enough_like(self, kind: type) -> bool:
        """Units that each convert to all the others would be read in every order."""
        if self._derived_so_far < _MANY_DERIVED_OBJECTS:
            return kind in self._derived
        bases = tuple(filter(self._names.is_own, kind.__mro__)) or (kind,)
        return any(issubclass(each, bases) for each in self._derived)

    def _asked_of(self, kind: type, look: Callable[[], Iterable[str]]) -> Sequence[str]:
        def in_pinned_names() -> Iterator[str]:
            return (self.spelling.of_member(kind, each) for each in look())

        return self._question.asks(self.spelling.of_class(kind), in_pinned_names)

    def _content(self, value: Any, adapter: Adapter | None) -> Node | None:
        try:
            if adapter is None and not has(type(value), "__len__"):
                return self._iterator(items := iter(value), type(items))
            if adapter is None:
                return self._items(value, ordered=self._names.is_own(type(value)))
            if adapter.content is None:
                return None
            is_a_class = issubclass(type(value), type)
            plain = self.spelling.public_name(value) if is_a_class else adapter.content(value)
            ordered = adapter.ordered or self._names.is_own(type(value))
            return self._items(plain, ordered) if type_of(plain) in _PLAIN else self._node(plain)
        except Interrupted:
            raise
        except BaseException as error:
            return self._raised(error)

    def _fields(self, value: Any, wanted: Iterable[str]) -> tuple[Field, ...]:
        fields, outer = [], self._place
        for name in wanted:
            self._place, acts = name, acts_in(self._guard)
            today = self.spelling.member_today(type(value), name)
            try:
                member = members.read_field(value, today)
            except AttributeError:
                continue
            except Interrupted:
                raise
            except BaseException as error:
                fields.append(Field(name, Raised(*self._classes_of(error))))
            else:
                fields.append(Field(name, self._node(member)))
            if acts != acts_in(self._guard):
                members.distrust(value, today)
        self._place = outer
        return tuple(fields)

    def _raised(self, error: BaseException) -> Raised:
        return Raised(*self._classes_of(error), self._error_fields(error))

    def _classes_of(self, error: BaseException) -> tuple[str, tuple[str, ...]]:
        return exceptions.classes_of(error, self._names, self.spelling.of_class)

    def _error_fields(self, error: BaseException) -> tuple[Field, ...]:
        kind, question = type(error), self._question
        name = self.spelling.public_name(kind)
        adapter = adapters.adapter_for(kind, self._names.is_own)
        if adapter and adapter.parts:
            return self._parts_by(adapter, error)
        own = question.asks(
            name, lambda: (self.spelling.of_member(kind, e) for e in self._fields_of_error(error))
        )
        # A subclass of the pinned exception has to answer for the pinned attributes.
        owners = map(self.spelling.of_class, kind.__mro__)
        inherited = (each for owner in owners for each in question.pinned.get(owner, ()))
        fields = self._fields(error, sorted({*own, *inherited} - {CONTENT}))
        if fields:
            question.note(name, (each.name for each in fields))
        return fields

    def _fields_of_error(self, error: BaseException) -> Iterable[str]:
        return members.fields_of_error(error, self._names, self._guard)

    def _function(self, function: Any) -> Node:
        too_deep = self._nested_calls == _MOST_NESTED_CALLS
        if too_deep or not returned_functions.may_call(function, self._names):
            return self._opaque("function")
        key, outer = self._calls_key(), self._place
        uses = self._question.asks(
            key, lambda: returned_functions.find_uses(function, self._names, self._guard)
        )
        calls = []
        self._nested_calls, self._place = self._nested_calls + 1, f"{outer or 'result'}()"
        for words in returned_functions.in_turn(uses):
            try:
                result = returned_functions.use(function, words, self._names)
            except Interrupted:
                raise
            except BaseException as error:
                wrong_input = isinstance(error, returned_functions.WRONG_INPUT)
                if not wrong_input or was_deliberate(error, self._names):
                    calls.append(Field(words, self._raised(error)))
            else:
                calls.append(Field(words, self._node(result)))
        self._nested_calls, self._place = self._nested_calls - 1, outer
        self._question.note(key, (each.name for each in calls))
        return Function(tuple(calls)) if uses else self._opaque("function")


def _async_items(items: Any, most: int) -> Iterator[Any]:
    taken: list[Any] = []
    try:
        await_or_enter.take_async(items, taken, most)
    except BaseException:
        yield from taken
        raise
    yield from taken


def _sort_key(part: Node) -> tuple[str, str]:
    """By key, so that another value does not move its pair."""
    if not isinstance(part, Pair):
        return spell(part), ""
    return spell(part.key), "" if isinstance(part.key, Atom) else spell(part.value)


def _held_by(value: Any) -> set[int]:
    """The objects in its attributes and in their containers, before any property has run."""
    found, level = set[int](), [value]
    for _ in range(_LEVELS_OF_STORAGE):
        level = gc.get_referents(*level)
        found.update(map(id, level))
        level = list(filter(_is_small_storage, level))
    return found


def _is_small_storage(value: Any) -> bool:
    try:
        return issubclass(type(value), _STORAGE) and len(value) < _MOST_COMPUTED_ITEMS
    except Exception:
        # A subclass may load its items to count them.
        return False


@contextlib.contextmanager
def _room_to_recurse() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(before + _MOST_LEVELS * _FRAMES_A_LEVEL)
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
