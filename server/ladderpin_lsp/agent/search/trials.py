"""One call of a search: its inputs, how they are written as a call, and what it did."""

from __future__ import annotations

import enum
import inspect
import keyword
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Callable

from ...model.answers.codes import Answer, whole_text
from ...model.calls import (
    CALL,
    COMMAND,
    GET,
    REQUEST,
    SET,
    WORLD,
    Call,
    Ref,
    Script,
    Step,
    Value,
    spell,
    substitutions,
)
from ...model.frozen import frozen
from ...model.refusals import WRONG_TYPE
from ..calling.execute import CallResult
from ..objects.target import Parameter, Target
from ..tracing.branches import Arc
from ..world.journal import FILE, FOLDER, INPUT, PROCESS, REPLY, ROW, Record, Want
from .generate import far_fetched

WRITTEN, SWEPT, VARIED = 0, 1, 2
"""How far an input is from one that a person wrote."""
NOT_READ = Answer("F:(not read)")
CHANGING = (
    *("add", "append", "set", "put", "push", "insert", "update", "write", "extend"),
    "__setitem__",
)
"""How the names of methods that change their object tend to start."""
NOT_FOUND = 404


class Ending(enum.IntEnum):
    RETURNED = 0
    REFUSED = 1
    """The project raised on purpose."""
    CRASHED = 2
    MISFIT = 3


@frozen
class Inputs:
    values: Mapping[str, Value]
    """By parameter. `*args` is a tuple and `**kwargs` a dict."""
    receiver: Value = None
    steps: tuple[Step, ...] = ()
    assigns: bool = False
    """For a property: set it to the one value."""
    world: tuple[Call, ...] = ()
    ends_with: Step | None = None
    """Another member, which shows what the function did while the steps were taken."""

    @property
    def given(self) -> list[Value]:
        """Its arguments, its object and the earlier steps."""
        return [*self.values.values(), self.receiver, *self.steps]

    def substitutions(self, others: Callable[[Value], list[Value]]) -> Iterator[Inputs]:
        for values in substitutions(dict(self.values), others):
            yield replace(self, values=values)
        for index, step in enumerate(self.steps):
            for each in substitutions(step, others):
                yield replace(self, steps=(*self.steps[:index], each, *self.steps[index + 1 :]))
        for receiver in substitutions(self.receiver, others):
            yield replace(self, receiver=receiver)
        for index, call in enumerate(self.world):
            for each in scene_substitutions(call, others):
                yield replace(self, world=(*self.world[:index], each, *self.world[index + 1 :]))


def scene_substitutions(call: Call, others: Callable[[Value], list[Value]]) -> Iterator[Call]:
    """The first argument says which file, table or status it is about, and stays."""
    kept = call.args[: call.path != f"{WORLD}.{INPUT}"]
    for each in substitutions(replace(call, args=call.args[len(kept) :]), others):
        yield replace(each, args=(*kept, *each.args))


@dataclass
class Trial:
    inputs: Inputs
    script: Script
    text: str
    done: CallResult = field(default_factory=CallResult)
    ending: Ending = Ending.MISFIT
    error: str = ""
    """The name of what it raised."""
    blocked: str = ""
    arcs: set[Arc] = field(default_factory=set)
    other_arcs: set[Arc] = field(default_factory=set)
    steps: int = 0
    """The lines that it ran, counting each as often as it did."""
    distance: int = 0
    """How far it is from a value that a person wrote."""
    phase: str = ""
    """The phase that is credited if it becomes a rung."""

    @property
    def answer(self) -> str:
        """Empty if it has none."""
        return whole_text(self.done.answer) if self.done.reached else ""

    @property
    def parts_shown(self) -> set[int]:
        """Of its templates. Each also counts as one of `other_arcs`, which leads to no line."""
        return self.done.journal.parts_shown & self.done.journal.parts

    @property
    def is_read(self) -> bool:
        return self.done.answer is not NOT_READ

    @property
    def is_an_accident(self) -> bool:
        """Whether it only raises because an argument has a type that the code does not expect."""
        late = self.done.late_error
        error = self.error or (type(late).__name__ if late is not None else "")
        return self.ending is Ending.MISFIT and error in WRONG_TYPE

    @cached_property
    def is_far_fetched(self) -> bool:
        return far_fetched.any_in(self.inputs.given, self.inputs.world)

    @property
    def can_end_a_sequence(self) -> bool:
        return self.ending is not Ending.MISFIT and not self.opaque_type

    @property
    def result(self) -> Any:
        return self.done.result

    @property
    def changed(self) -> list[str]:
        """The owners of the changes that it made, and the targets of its effects."""
        if (observed := self.done.observed) is None:
            return []
        return [*(e.owner for e in observed.changes), *(e.target for e in observed.effects)]

    @property
    def status(self) -> int:
        """That of a response, or the exit code of a command."""
        fields: Any = self.result.fields if type(self.result) is Record else {}
        return int(fields.get("status") or fields.get("code") or 0)

    @property
    def _other_wants(self) -> list[Want]:
        return [each for each in self.done.journal.wants if each.kind not in (FILE, FOLDER)]

    @property
    def situation(self) -> object:
        """What sets it apart besides its branches: who asks, of which world, and how it ends."""
        script = self.script
        if not (
            script.world
            or self.done.journal.own_files
            or any(self._other_wants)
            or script.access in (REQUEST, COMMAND)
        ):
            return None
        scene = {
            (each.path, spell(each.args[0]) if each.path.endswith((REPLY, PROCESS, ROW)) else "")
            for each in script.world
        }
        given = [script.call, *(e for e in script.call.args if type(e) is Call)]
        users = tuple(str(each.kwargs.get("user")) for each in given)
        if self.status == NOT_FOUND:
            # It says something only where a row is there, and is hidden from this user.
            return users if scene else (), self.status
        return frozenset(scene), users, self.status, self.error

    @property
    def opaque_type(self) -> str:
        return self.done.observed.opaque_type if self.done.observed else ""


def script_of(target: Target, inputs: Inputs) -> Script:
    script = target.script_for(inputs.values) if target.script_for else _plain(target, inputs)
    return replace(script, world=inputs.world) if inputs.world else script


def _plain(target: Target, inputs: Inputs) -> Script:
    """Required parameters go by position, so that renaming one is harmless."""
    values = inputs.values
    if inputs.ends_with is not None:
        return _script_ending_with(inputs.receiver, inputs.steps, inputs.ends_with)
    if inputs.assigns:
        return Script(Call(target.path, tuple(values.values())), inputs.receiver, inputs.steps, SET)
    args: list[Value] = []
    kwargs: dict[str, Value] = {}
    starred = any(
        each.kind is each.VAR_POSITIONAL and values.get(each.name) for each in target.parameters
    )
    for each in target.parameters:
        if each.name not in values:
            continue
        value = values[each.name]
        if each.kind is each.VAR_POSITIONAL:
            args += value if type(value) in (tuple, list) else [value]
        elif each.kind is each.VAR_KEYWORD:
            pairs = value.items() if type(value) is dict else ()
            kwargs.update({k: v for k, v in pairs if _is_keyword(k) and k not in values})
        elif each.kind is each.KEYWORD_ONLY or not (
            each.default is each.empty or each.kind is each.POSITIONAL_ONLY or starred
        ):
            kwargs[each.name] = value
        else:
            args.append(value)
    return Script(
        Call(target.path, tuple(args), kwargs), inputs.receiver, inputs.steps, target.access
    )


def _script_ending_with(receiver: Value, steps: tuple[Step, ...], last: Step) -> Script:
    if isinstance(last, Call):
        return Script(last, receiver, steps)
    return Script(Call(last.path), receiver, steps, GET)


def ending_with(target: Target, receiver: Value, steps: tuple[Step, ...], last: Step) -> Inputs:
    own = target.needs_receiver and last.path == target.path
    found = inputs_of(target, _script_ending_with(receiver, steps, last)) if own else None
    return found or Inputs({}, receiver, steps, ends_with=last)


def as_a_sequence(target: Target, script: Script) -> Inputs | None:
    """For a call on an object of the function's class that ends in another of its members."""
    is_another = not target.needs_receiver or script.call.path != target.path
    is_on_an_object = target.owner is not None and script.receiver is not None
    if is_on_an_object and is_another and script.access in (CALL, GET):
        last: Step = script.call if script.access == CALL else Ref(script.call.path)
        return Inputs({}, script.receiver, script.steps, world=script.world, ends_with=last)
    return None


def _is_keyword(name: object) -> bool:
    return (
        isinstance(name, str)
        and name.isidentifier()
        and name.isascii()
        and not keyword.iskeyword(name)
    )


def inputs_of(target: Target, script: Script) -> Inputs | None:
    if target.script_for or comes_from_outside(script):
        return Inputs({}, world=script.world)
    if script.access == SET:
        value = {"value": script.call.args[0]}
        return Inputs(value, script.receiver, script.steps, True, script.world)
    try:
        bound = inspect.Signature(target.parameters).bind(*script.call.args, **script.call.kwargs)
    except (TypeError, ValueError):
        return None
    return Inputs(dict(bound.arguments), script.receiver, script.steps, world=script.world)


def comes_from_outside(script: Script) -> bool:
    return script.access in (REQUEST, COMMAND) or script.call.path.startswith(f"{WORLD}.")


def is_optional(parameter: Parameter) -> bool:
    starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return starred or parameter.default is not parameter.empty
