"""Long runs of calls on one object, for behaviour that only a later call shows."""

from __future__ import annotations

import contextlib
import inspect
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, Callable, NamedTuple

from ....model.answers.tree import Node, Raised
from ....model.calls import WORLD, Call, Ref, Step, Value, spell, substitutions
from ....model.refusals import WRONG_TYPE
from ...objects import type_hints
from ...objects.inspecting import held, is_a, names_in
from ...objects.names import Unbound
from ...objects.target import Parameter, parameters_of
from ...tracing.branches import lines_of
from ..explorer import Explorer
from ..trials import CHANGING, VARIED, Ending, Trial, ending_with, is_optional

_WALKS, _WALKS_TO_SHOW_STATE = 12, 4
_STEPS, _MOST_KEYS = 32, 14
_MOST_RECEIVERS = 6
_SMALL_SIZES = (2, 3)
_SHARE_OF_KNOWN_CALLS = 0.8
_AS_A_CONTAINER = {"__getitem__", "__setitem__", "__delitem__", "__contains__"}
_AS_A_CONTAINER |= {"__len__", "__iter__", "__call__", "__next__"}
_CONTAINER_MODULES = ("builtins", "collections", "collections.abc")
_MISFITS = (*WRONG_TYPE, Unbound.__name__, NotImplementedError.__name__)

Mutated = Callable[[], AbstractContextManager[None]]


class _Walk(NamedTuple):
    receiver: Value
    steps: list[Step]
    results: list[Node]
    lines: set[int]


class _Member(NamedTuple):
    name: str
    parameters: list[Parameter] | None
    """Those that it requires. None for a property."""


class Sequences:
    def __init__(self, explorer: Explorer, known_calls: Mapping[str, Sequence[Step]]) -> None:
        """`known_calls` are, by name, those that the methods of its class have returned from."""
        self._explorer = explorer
        self._runner = explorer.runner
        self._names = explorer.runner.performer.names
        self._known_calls = known_calls
        self._rng = random.Random(explorer.runner.target.name)

    def showing(self, lines: range, mutated: Mutated) -> Iterator[Trial]:
        """Short trials that may end otherwise while these lines are `mutated`."""
        for walk in self._walks:
            if not lines or not walk.lines.isdisjoint(lines):
                steps = self._up_to_a_difference(walk.receiver, walk.steps, mutated, walk.results)
                if steps:
                    yield self._trial(walk.receiver, self._shortened(walk.receiver, steps, mutated))

    def try_every_start(self, lines: set[int]) -> None:
        """Makes trials of the walks through these lines, for another version to answer too."""
        for walk in (each for each in self._walks if each.lines & lines):
            taken: list[Step] = []
            for step, result in zip(walk.steps, walk.results):
                self._trial(walk.receiver, [*taken, step])
                taken += [] if isinstance(result, Raised) else [step]

    def _trial(self, receiver: Value, steps: list[Step]) -> Trial:
        inputs = ending_with(self._runner.target, receiver, tuple(steps[:-1]), steps[-1])
        return self._runner.attempt_new(inputs, VARIED)

    def _up_to_a_difference(
        self, receiver: Value, steps: list[Step], mutated: Mutated, before: list[Node] | None = None
    ) -> list[Step]:
        """Without those that raise on the way, which a rung cannot hold. Empty if none differs."""
        before = before or self._runner.run_steps(receiver, steps)
        with mutated():
            after = self._runner.run_steps(receiver, steps)
        taken: list[Step] = []
        for step, one, other in zip(steps, before, after):
            if one != other:
                return [*taken, step]
            taken += [] if isinstance(one, Raised) else [step]
        return []

    def _shortened(self, receiver: Value, steps: list[Step], mutated: Mutated) -> list[Step]:
        width = len(steps) // 2
        while width:
            start = 0
            while start + width < len(steps):
                fewer = steps[:start] + steps[start + width :]
                if shorter := self._up_to_a_difference(receiver, fewer, mutated):
                    steps = shorter
                else:
                    start += width
            width //= 2
        return steps

    @cached_property
    def _walks(self) -> list[_Walk]:
        """None for objects that answer the same whatever came before."""
        receivers, walks = self._receivers(), list[_Walk]()
        for number in range(_WALKS if receivers else 0):
            if number == _WALKS_TO_SHOW_STATE and not any(map(_shows_state, walks)):
                return []
            receiver = receivers[number % len(receivers)]
            steps = self._random_steps(self._members_of(receiver), number)
            tried = self._runner.run_steps(receiver, steps) if steps else []
            if not tried:
                break
            steps = [step for step, result in zip(steps, tried) if not _is_a_misfit(result)]
            if results := self._runner.run_steps(receiver, steps):
                tracer = self._runner.tracer
                lines = lines_of(tracer.arcs | tracer.other_arcs)
                walks.append(_Walk(receiver, steps, results, lines))
        return [e for e in walks if self._runner.run_steps(e.receiver, e.steps) == e.results]

    def _receivers(self) -> list[Value]:
        """One for each way that it was built. A small size is sooner full."""
        target, found = self._runner.target, dict[object, Value]()
        if target.owner is None or target.script_for:
            return []
        for trial in self._runner.trials.values():
            made = trial.inputs.receiver if target.needs_receiver else trial.script.call
            is_plain = type(made) is Call and not (trial.inputs.world or WORLD + "." in trial.text)
            if is_plain and trial.ending is Ending.RETURNED:
                if target.needs_receiver or is_a(trial.result, target.owner):
                    kinds = tuple(map(type_hints.kind_of, made.args))
                    found.setdefault((made.path, kinds, tuple(made.kwargs)), made)
        plain = list(found.values())[:_MOST_RECEIVERS]
        small = [
            other
            for each in plain
            for other in list(substitutions(each, _small_sizes))[: len(_SMALL_SIZES)]
        ]
        in_turn = [e for pair in zip(plain, small) for e in pair] + plain + small
        return list({spell(each): each for each in in_turn}.values())

    def _members_of(self, receiver: Call) -> list[_Member]:
        kind: Any = self._runner.target.owner
        with contextlib.suppress(Unbound):
            named = self._names.resolve(receiver.path)
            kind = named if is_a(named, type) else kind
        found = []
        for name in (each for each in names_in(kind) if each[0] != "_" or each in _AS_A_CONTAINER):
            owner = next((each for each in kind.__mro__ if name in vars(each)), object)
            member = vars(owner).get(name)
            if not (self._names.is_own(owner) or owner.__module__ in _CONTAINER_MODULES):
                continue
            if is_a(member, property):
                found.append(_Member(name, None))
            elif _is_a_method(member):
                if not is_a(member, (classmethod, staticmethod)):
                    parameters = parameters_of(held(kind, name), bound=True)
                    found.append(_Member(name, [e for e in parameters if not is_optional(e)]))
        return found

    def _random_steps(self, members: list[_Member], number: int) -> list[Step]:
        """Few keys come round again, and many fill an object to its limit."""
        rng, own = self._rng, self._runner.target.path
        limits = [e for e in self._explorer.clues.of_its_class if 1 < e < _MOST_KEYS - 1]
        size = rng.choice([3, 4, 6, *(each + 2 for each in limits * 2)])
        keys: list[Value] = list("abcdefghijklmn"[:size] if number % 4 < 3 else range(1, size + 1))
        adding = [each for each in members if each.name.startswith(CHANGING) and each.parameters]
        steps = []
        if adding and number % 2:
            filler = rng.choice(adding)
            steps = [self._step(filler, key, keys) for key in keys[: -rng.choice([1, 2])]]
        # A method that takes nothing and acts tends to empty its object.
        weights = [(3 if e in adding or e.name == own else 1) + bool(e.parameters) for e in members]
        for member in rng.choices(members, weights, k=_STEPS) if members else ():
            known = self._known_calls.get(member.name)
            if known and number % 3 == 2 and rng.random() < _SHARE_OF_KNOWN_CALLS:
                steps.append(rng.choice(known))
            else:
                steps.append(self._step(member, rng.choice(keys), keys))
        return steps

    def _step(self, member: _Member, key: Value, keys: list[Value]) -> Step:
        if member.parameters is None:
            return Ref(member.name)
        args, kwargs = [], {}
        for index, parameter in enumerate(member.parameters):
            shape = type_hints.shape_of(parameter.annotation, self._names)
            number = self._rng.randrange(1, 10) if index else keys.index(key) + 1
            plain = [number, self._rng.choice("abc")] if index else [key, number, str(key)]
            fitting = [each for each in plain if type_hints.allows(shape, each)]
            value = fitting[0] if fitting else self._explorer.values.fresh(shape)
            if parameter.kind is parameter.KEYWORD_ONLY:
                kwargs[parameter.name] = value
            else:
                args.append(value)
        return Call(member.name, tuple(args), kwargs)


def _small_sizes(value: Value) -> list[Value]:
    return list(_SMALL_SIZES) if type(value) is int else []


def _is_a_method(member: object) -> bool:
    with contextlib.suppress(Exception):
        return inspect.isfunction(member) or inspect.ismethoddescriptor(member)
    return False


def _is_a_misfit(result: Node) -> bool:
    return isinstance(result, Raised) and result.type in _MISFITS


def _shows_state(walk: _Walk) -> bool:
    first: dict[str, Node] = {}
    pairs = zip(map(spell, walk.steps), walk.results)
    return any(first.setdefault(step, result) != result for step, result in pairs)
