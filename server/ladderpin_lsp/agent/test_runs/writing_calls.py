"""Writes calls under a test down as rungs would have them, so that they run without it."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import re
import sys
from collections import Counter
from typing import Any

from ...model.calls import CALL, GET, Call, Ref, Script, Step, Unsupported, Value, spell_script
from ...model.paths import is_support_file, is_test_data
from ..objects import adapters
from ..objects.inspecting import has, held, is_a, type_of
from ..objects.literals import literal
from ..objects.names import Names
from ..tracing import instrument
from ..tracing.instrument import Signature
from .passed import Passed

_MOST_STEPS = 4
_MOST_FOR_A_TEST, _MOST_TRIES_FOR_A_TEST = 3, 12
_MOST_OBJECTS, _MOST_CALLS_SEEN = 200, 300
_LONGEST_CALL = 400
_PATH = re.compile(r"""[^'"]*/[^'"]*""")
_ONLY_LOOK = (
    "__repr__",
    "__str__",
    "__eq__",
    "__ne__",
    "__lt__",
    "__hash__",
    "__len__",
    "__iter__",
    "__contains__",
    "__getattr__",
    "__getitem__",
    "__bool__",
)


@dataclasses.dataclass
class _History:
    thing: Any
    """Held, so that no other object gets its `id`."""
    made_by: Value = None
    """None once it can no longer be written down."""
    steps: tuple[Step, ...] = ()
    methods_running: int = 0


class CallWriter:
    """For one test. An object is written as its constructor and the calls made on it."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._histories: dict[int, _History] = {}
        self._tries = Counter[str]()
        self._calls_seen = 0
        self.written: dict[str, dict[str, None]] = {}

    def has_room(self) -> bool:
        """Once false, it stays so. After many calls, an object's history is too long to write."""
        return self._calls_seen < _MOST_CALLS_SEEN

    def is_interested(self, ref: str, signature: Signature, values: tuple[Any, ...]) -> bool:
        self._calls_seen += 1
        if signature.role in (instrument.FUNCTION, instrument.CLASS_METHOD):
            return self._wants_more(ref)
        if history := self._histories.get(id(values[0])):
            is_a_step = not history.methods_running
            return history.made_by is not None and (is_a_step or self._wants_more(ref))
        return ref.endswith(".__init__") and len(self._histories) < _MOST_OBJECTS

    def _wants_more(self, ref: str) -> bool:
        has_room = len(self.written.get(ref, ())) < _MOST_FOR_A_TEST
        return has_room and self._tries[ref] < _MOST_TRIES_FOR_A_TEST

    def start(self, ref: str, name: str, signature: Signature, passed: Passed) -> Call | None:
        """Gives the call if it stands by itself, so that `finish` can follow its result."""
        role, last = signature.role, name.rpartition(".")[2]
        self._tries[ref] += 1
        if role == instrument.FUNCTION:
            return self._note_call(ref, name, passed)
        if role == instrument.CLASS_METHOD:
            owner = None if last.startswith("__") else self._path_of(passed.receiver)
            return self._note_call(ref, f"{owner}.{last}", passed) if owner else None
        history = self._histories.get(id(passed.receiver))
        if history is None:
            history = self._histories[id(passed.receiver)] = _History(passed.receiver)
            if path := self._path_of(type(passed.receiver)):
                history.made_by = self._note_call(ref, path, passed)
        elif last != "__init__":
            self._note_method(ref, last, role, passed, history)
        history.methods_running += 1
        return None

    def finish(self, passed: Passed, call: Call | None, result: Any) -> None:
        if history := self._histories.get(id(passed.receiver)):
            history.methods_running -= 1
        known = self._histories.get(id(result))
        if call and self._path_of(type(result)) and (known is None or known.steps):
            self._histories[id(result)] = _History(result, call)

    def _note_call(self, ref: str, path: str, passed: Passed) -> Call | None:
        if call := self._call(path, passed):
            self._note(ref, Script(call))
        return call

    def _note_method(self, ref: str, name: str, role: str, passed: Passed, of: _History) -> None:
        call = None if role == instrument.SETTER else self._call(name, passed)
        if call:
            access = GET if role == instrument.GETTER else CALL
            self._note(ref, Script(call, of.made_by, of.steps, access))
        if of.methods_running or role == instrument.GETTER or name in _ONLY_LOOK:
            return
        if call and len(of.steps) < _MOST_STEPS:
            of.steps += (call,)
        else:
            of.made_by = None

    def _note(self, ref: str, script: Script) -> None:
        text = spell_script(script)
        has_files = any(
            each.startswith(("/world/", self._names.root[:-1])) or is_test_data(each)
            for each in _PATH.findall(text)
        )
        if self._wants_more(ref) and len(text) <= _LONGEST_CALL and not has_files:
            self.written.setdefault(ref, {})[text] = None

    def _call(self, path: str, passed: Passed) -> Call | None:
        with contextlib.suppress(Unsupported):
            if all(map(str.isidentifier, passed.kwargs)):
                kwargs = {name: self._value(each) for name, each in passed.kwargs.items()}
                return Call(path, tuple(map(self._value, passed.args)), kwargs)
        return None

    def _value(self, thing: Any) -> Value:
        return literal(thing, self._own_object)

    def _own_object(self, thing: Any) -> Value:
        kind = type_of(thing)
        if (history := self._histories.get(id(thing))) and history.made_by is not None:
            return history.made_by
        if issubclass(kind, type) and (path := self._path_of(thing)):
            return Ref(path)
        if (path := self._path_of(kind)) is None:
            return adapters.written_down(thing)
        if issubclass(kind, enum.Enum) and thing.name in kind.__members__:
            return Ref(f"{path}.{thing.name}")
        if dataclasses.is_dataclass(kind):
            fields = [each.name for each in dataclasses.fields(kind) if each.init]
        elif issubclass(kind, tuple) and has(kind, "_fields"):
            fields = list(held(kind, "_fields"))
        else:
            raise Unsupported
        return Call(path, (), {name: self._value(getattr(thing, name)) for name in fields})

    def _path_of(self, kind: Any) -> str | None:
        """Of a class of the project's. A rung never imports a test."""
        if not is_a(kind, type) or "<" in kind.__qualname__ or not self._names.is_own(kind):
            return None
        file = str(sys.modules[kind.__module__].__file__)[len(self._names.root) :]
        if is_support_file(file.replace("\\", "/")):
            return None
        return f"{kind.__module__}.{kind.__qualname__}"
