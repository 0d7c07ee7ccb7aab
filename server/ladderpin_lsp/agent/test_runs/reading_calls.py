"""Reads one call under a test: what the function was given, and what it answered."""

from __future__ import annotations

import dataclasses
from typing import Any

from ...model.answers import codes
from ...model.answers.codes import ARROW, Answer
from ...model.answers.digests import digest_of
from ...model.answers.printer import field_name, spell
from ...model.answers.tree import (
    ASYNC_ITERATOR,
    AWAIT,
    ITERATOR,
    SELF,
    Change,
    Items,
    Node,
    Object,
    Observed,
    Unread,
    argument,
)
from ...model.calls import ATOMS
from ..calling.fitted_call import changes_between
from ..objects.inspecting import is_a, type_of
from ..objects.names import Names
from ..reading.read_spec import LIMITS, QUICK, ReadSpec, spelled
from ..sandbox.guard import Guard
from ..tracing import instrument
from ..tracing.instrument import Signature
from .passed import Passed
from .passive_read import PassiveReader

_ROOM_FOR_AN_INPUT, _ROOM_FOR_AN_ANSWER = 140, 900
_DEPTH_OF_AN_INPUT, _DEPTH_OF_A_RESULT = 2, 3
_ITERATORS = {instrument.GENERATOR: ITERATOR, instrument.ASYNC_GENERATOR: ASYNC_ITERATOR}


def question_of(fields: dict[str, tuple[str, ...]]) -> ReadSpec:
    return ReadSpec({**fields, LIMITS: spelled(QUICK)})


def _in_brief(value: Node) -> str:
    """An input is only ever asked whether it is the same, which a digest can tell."""
    if len(text := spell(value)) <= _ROOM_FOR_AN_INPUT:
        return text
    digest = digest_of([value])
    return spell(Object(value.type, digest) if isinstance(value, Object) else digest)


@dataclasses.dataclass
class _Input:
    owner: str
    value: Any
    before: Node


class ReadCall:
    """Made as the function starts."""

    def __init__(
        self,
        ref: str,
        signature: Signature,
        passed: Passed,
        names: Names,
        question: ReadSpec,
        guard: Guard,
    ) -> None:
        self._signature = signature
        self._tools = names, question, guard
        reader = PassiveReader(*self._tools, _DEPTH_OF_AN_INPUT)
        self._spelling = spelling = reader.spelling
        kwargs = {spelling.of_parameter(name): each for name, each in passed.kwargs.items()}
        name, passed = spelling.of_function(ref), passed._replace(kwargs=kwargs)
        owners = [*map(argument, range(1, len(passed.args) + 1)), *map(argument, passed.kwargs)]
        values = [*passed.args, *passed.kwargs.values()]
        if signature.role not in (instrument.FUNCTION, instrument.CLASS_METHOD):
            owners, values = [*owners, SELF], [*values, passed.receiver]
        self._inputs = [_Input(k, v, reader.read(v, given=True)) for k, v in zip(owners, values)]
        self.is_whole = reader.saw_everything
        self.text = self._spelled(name, passed).replace(ARROW, " -\\x3e ")
        self._reader = PassiveReader(*self._tools, _DEPTH_OF_A_RESULT)
        self._items: list[Node] = []
        self.is_opaque = False
        """Whether nothing could be seen of its answer."""

    def _spelled(self, name: str, passed: Passed) -> str:
        role, last = self._signature.role, name.rpartition(".")[2]
        parts = [_in_brief(each.before) for each in self._inputs]
        if role == instrument.FUNCTION:
            called = name
        elif role == instrument.CLASS_METHOD and is_a(passed.receiver, type):
            called = f"{self._spelling.public_name(passed.receiver)}.{last}"
        elif role == instrument.CLASS_METHOD:
            called = name
        elif last == "__init__" and parts[-1].endswith("()"):
            called = parts.pop()[:-2]
        else:
            called = f"{parts.pop()}.{last}"
        if role == instrument.GETTER and not parts:
            return called
        if role == instrument.SETTER and len(parts) == 1:
            return f"{called} = {parts[0]}"
        labels = [*[""] * len(passed.args), *(f"{field_name(each)}=" for each in passed.kwargs)]
        return f"{called}({', '.join(label + part for label, part in zip(labels, parts))})"

    def note_item(self, item: Any) -> None:
        if len(self._items) < QUICK.items:
            self._items.append(self._reader.read(item))
        elif len(self._items) == QUICK.items:
            self._items.append(Unread())

    def answer(self, result: Any, error: BaseException | None) -> Answer:
        """It has none if its caller left a generator early."""
        manner, reader = self._signature.manner, self._reader
        if isinstance(error, GeneratorExit):
            return Answer()
        ending = reader.read(result) if error is None else reader.read_error(error)
        if manner in _ITERATORS:
            # Between its items, anything else may have changed what it was given.
            items = (*self._items, *([] if error is None else [ending]))
            observed = Observed(Items(_ITERATORS[manner], items))
        else:
            how = AWAIT if manner == instrument.COROUTINE else ""
            observed = Observed(ending, how, changes=self._changes())
        self.is_opaque = bool(observed.opaque_type)
        return codes.fitted(observed, room=_ROOM_FOR_AN_ANSWER)

    def _changes(self) -> tuple[Change, ...]:
        reader = PassiveReader(*self._tools, _DEPTH_OF_AN_INPUT)
        return tuple(
            change
            for each in self._inputs
            if type_of(each.value) not in ATOMS
            for change in changes_between(each.owner, each.before, reader.read(each.value, True))
        )
