"""Spells a value as pins of format 1 hold it.

Such a pin is compared by this text, so nothing here may change.
"""

from __future__ import annotations

import collections
import contextlib
import dis
import enum
import functools
import inspect
import io
import itertools
import pathlib
import re
import types
from collections import abc
from typing import Any

from ....model.calls import ATOMS
from ...objects.names import Names
from ...reading.exceptions import error_name
from ...tracing.ambient_reads import AmbientReads

FIRST_ITEMS = 16
ITEMS = "[]"
TEXT = "str()"
_MOST_VALUES = 3000
_BY_REPR = ("datetime", "decimal", "fractions", "uuid", "ipaddress", "time")
_BUILT_ON = (dict, list, tuple, set, frozenset, str, bytes, int, float, collections.deque)
_STORES = ("STORE_ATTR", "STORE_SUBSCR", "DELETE_ATTR", "DELETE_SUBSCR", "STORE_GLOBAL")
_STEADY: dict[tuple[type, str], bool] = {}


class Renderer:
    """`fields` lists what to read of each class, so that a new public member moves no answer."""

    def __init__(self, names: Names, fields: abc.Mapping[str, abc.Sequence[str]]) -> None:
        self._names = names
        self._frozen = fields
        self.late_error: Exception | None = None
        """What an iterator raised while it was read."""
        self._left = 0
        self._open: list[int] = []

    def render(self, value: Any) -> str:
        if type(value) in ATOMS and type(value) is not int:
            return repr(value)
        self._left, self._open = _MOST_VALUES, []
        return self._render(value)

    def _render(self, value: Any) -> str:
        kind = type(value)
        self._left -= 1
        if kind in ATOMS:
            return hex(value) if kind is int and value.bit_length() > 2000 else repr(value)
        if id(value) in self._open or len(self._open) > 8 or self._left < 0:
            return "..."
        self._open.append(id(value))
        try:
            return self._compound(value, kind)
        finally:
            self._open.pop()

    def _all(self, items: abc.Iterable[Any]) -> list[str]:
        return [self._render(each) for each in itertools.islice(items, _MOST_VALUES)]

    def _compound(self, value: Any, kind: type) -> str:
        if kind in (list, tuple, set, dict):
            return self._items(value)
        if isinstance(value, enum.Enum):
            return f"{kind.__name__}.{value.name or self._render(value.value)}"
        if isinstance(value, type):
            return f"<class {value.__name__}>"
        if isinstance(value, types.ModuleType):
            return f"<module {value.__name__}>"
        if inspect.isroutine(value) or isinstance(value, functools.partial):
            return "<function>"
        if isinstance(value, (io.StringIO, io.BytesIO)):
            return f"{kind.__name__}({'closed' if value.closed else repr(value.getvalue())})"
        if isinstance(value, io.IOBase) and not self._names.is_own(kind):
            return "<file>"
        if isinstance(value, (abc.Iterator, abc.MappingView)) and not hasattr(value, "read"):
            return self._iterator(iter(value))  # type: ignore[arg-type]
        if self._names.is_own(kind):
            return self._own_object(value, kind)
        return self._foreign_object(value, kind)

    def _items(self, value: Any) -> str:
        if isinstance(value, abc.Mapping):
            keys = list(itertools.islice(value, _MOST_VALUES))
            # Looking a key up may count as a use of it, so ask for the pairs where they are cheap.
            pairs = (
                list(value.items()) if len(keys) < _MOST_VALUES else [(k, value[k]) for k in keys]
            )
            texts = [f"{self._render(key)}: {self._render(each)}" for key, each in pairs]
            ordered = isinstance(value, collections.OrderedDict) or self._names.is_own(type(value))
            return f"{{{', '.join(texts if ordered else sorted(texts))}}}"
        texts = self._all(value)
        if isinstance(value, abc.Set) and not hasattr(value, "__getitem__"):
            return f"{{{', '.join(sorted(texts))}}}" if texts else "set()"
        if isinstance(value, tuple):
            return f"({', '.join(texts)}{',' * (len(texts) == 1)})"
        return f"[{', '.join(texts)}]"

    def _iterator(self, items: abc.Iterator[Any]) -> str:
        texts = []
        try:
            for item in itertools.islice(items, FIRST_ITEMS):
                texts.append(self._render(item))
        except Exception as error:
            self.late_error = error
            return f"iter([{', '.join(texts)}]) then raises {error_name(error)}"
        return f"iter([{', '.join(texts + ['...'] * (len(texts) == FIRST_ITEMS))}])"

    def _foreign_object(self, value: Any, kind: type) -> str:
        name = kind.__name__
        if kind.__module__.lstrip("_") in _BY_REPR or kind in (complex, range, slice, bytearray):
            return repr(value).replace("datetime.", "")
        if isinstance(value, pathlib.PurePath):
            return f"Path({value.as_posix()!r})"
        if isinstance(value, re.Pattern):
            return f"re.compile({value.pattern!r}, {value.flags})"
        if isinstance(value, re.Match):
            return f"<match {value.span()} {self._render((value[0], *value.groups()))}>"
        if isinstance(value, types.SimpleNamespace):
            return f"SimpleNamespace({self._render(vars(value))})"
        if isinstance(value, (str, bytes, int, float)):
            return f"{name}({_as_base(value)!r})"
        for export in ("tolist", "to_dict"):
            if inspect.isroutine(getattr(kind, export, None)):
                return f"{name}({self._guarded(lambda: getattr(value, export)())})"  # noqa: B023
        if isinstance(value, (abc.Mapping, abc.Set, abc.Sequence)):
            return f"{name}({self._items(value)})"
        return f"<{name}>"

    def _own_object(self, value: Any, kind: type) -> str:
        name = kind.__name__
        public = "object" if name.startswith("_") else name
        known = self._frozen.get(name)
        parts = []
        for field in _fields_of(value, self._names) if known is None else known:
            if field == ITEMS:
                base = isinstance(value, (str, bytes, int, float))
                parts.append(repr(_as_base(value)) if base else self._guarded(value, self._items))
            elif field == TEXT:
                parts.append(self._guarded(lambda: re.sub(r"0x[0-9a-f]{6,}", "0x", str(value))))
            elif hasattr(kind, field.rstrip("()")) or field in getattr(value, "__dict__", ()):
                parts.append(f"{field}={self._guarded(functools.partial(_read, value, field))}")
        return f"{public}({', '.join(parts)})"

    def _guarded(self, source: Any, render: Any = None) -> str:
        try:
            return str(render(source)) if render else self._render(source())
        except Exception as error:
            return f"<raises {error_name(error)}>"


def _as_base(value: Any) -> Any:
    if isinstance(value, str):
        return "".join(str.__iter__(value))
    if isinstance(value, bytes):
        return bytes(memoryview(value))
    return int.__int__(value) if isinstance(value, int) else float.__float__(value)


def _read(value: Any, field: str) -> Any:
    return getattr(value, field[:-2])() if field.endswith("()") else getattr(value, field)


def _fields_of(value: Any, names: Names) -> list[str]:
    kind: Any = type(value)
    members, getters = _members_of(kind, names)
    found = {name for name in getattr(value, "__dict__", ()) if str(name)[:1] != "_"} | members
    if isinstance(value, BaseException):
        found -= {"message", "msg"}
    sized = hasattr(type(value), "__len__") and hasattr(type(value), "__iter__")
    if isinstance(value, _BUILT_ON) or (sized and not hasattr(value, "read")):
        found.add(ITEMS)
    if not found:
        # All its state is private, so look at it as a caller would have to.
        own_text = kind.__str__ is not object.__str__ and not isinstance(value, BaseException)
        found = {TEXT} if own_text else getters
    return sorted(
        each for each in found if each not in members | getters or _is_steady(value, each, names)
    )


def _is_steady(value: Any, field: str, names: Names) -> bool:
    """A property that reads the clock would make every answer that holds its object unsteady."""
    key = type(value), field
    if key not in _STEADY:
        with AmbientReads(names.root) as watcher, contextlib.suppress(Exception):
            _read(value, field)
        _STEADY[key] = not watcher.seen
    return _STEADY[key]


@functools.cache
def _members_of(kind: type, names: Names) -> tuple[set[str], set[str]]:
    """Its public properties and slots, and a few methods that seem only to report."""
    members, getters = set(), set()
    for owner in filter(names.is_own, kind.__mro__):
        for name, member in vars(owner).items():
            if name[0] == "_":
                continue
            if isinstance(
                member, (property, functools.cached_property, types.MemberDescriptorType)
            ):
                members.add(name)
            elif inspect.isfunction(member) and member.__code__.co_argcount == 1:
                operations = [each.opname for each in dis.get_instructions(member)]
                if "POP_TOP" not in operations and not set(operations).intersection(_STORES):
                    getters.add(f"{name}()")
    return members, set(sorted(getters)[:4])
