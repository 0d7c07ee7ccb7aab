"""Objects of the project's own classes: how to build them, and how to give them some state."""

from __future__ import annotations

import contextlib
import enum
import inspect
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Callable

from ....model.answers.tree import SELF
from ....model.calls import CALL, SET, WORLD, Call, Ref, Script, Step, Value, parse_script
from ....model.refusals import Refusal
from ....model.text import shorten
from ...calling.execute import CallResult
from ...integrations import frameworks
from ...integrations.common.entrances import by_keyword
from ...objects import type_hints
from ...objects.inspecting import held, is_a, names_in
from ...objects.names import Names, Unbound
from ...objects.target import Target, constructor, locate, parameters_of
from ...reading.exceptions import error_name
from ...world.journal import ROW
from ..explorer import Explorer
from ..exploring import explore
from ..seeds.written_calls import why_no_answer
from ..select.rungs import RungSelector
from ..trial_runner import Refused
from ..trials import CHANGING, WRITTEN, Ending, Inputs, Trial, is_optional
from .values import Values

_MOST_STATES = 40
_FEW_OBJECTS, _MOST_OBJECTS = 8, 24
_ENOUGH_RECEIVERS = 6
_MOST_CALLS_A_METHOD = 4


def _maker(plain: Target, kind: type, names: Names) -> Target:
    """A model's fields are given by name, and one that has a table is saved as a row."""
    if (columns := frameworks.columns_of(kind, names)) is None:
        return plain
    bare = replace(plain, function=None)
    if any(each.table_of(kind) for each in frameworks.in_use()):
        return by_keyword(bare, columns, f"{WORLD}.{ROW}", Ref(plain.path))
    return by_keyword(bare, columns, plain.path)


def _look_of(trial: Trial) -> object:
    changes = trial.done.observed.changes if trial.done.observed else ()
    return tuple(each.field for each in changes), tuple(each.path for each in trial.script.steps)


def _is_made_as(made: object, kind: type) -> bool:
    """An abstract model is made through a subclass of its own name."""
    return type(made) is kind or (is_a(made, kind) and type(made).__name__ == kind.__name__)


class BadFactory(Exception):
    """A call under `factories` makes no object of its class."""


class Objects:
    def __init__(
        self,
        names: Names,
        factories: Mapping[str, Sequence[str]],
        explorer_for: Callable[[Target], Explorer],
        budget: int,
        run: Callable[[Script], CallResult],
    ) -> None:
        self._run = run
        self._names = names
        self._factories = factories
        self._explorer_for = explorer_for
        self._budget = budget
        self._objects: dict[type, list[Value]] = {}
        self._steps: dict[type, list[Step]] = {}
        self._calls: dict[type, dict[str, list[Step]]] = {}
        self._states: dict[type, dict[object, Inputs]] = {}

    def learn(self, owner: type | None, trial: Trial) -> None:
        script, kind = trial.script, type(trial.result)
        if owner is not None and script.receiver is not None and script.access == CALL:
            calls = self._calls.setdefault(owner, {}).setdefault(script.call.path, [])
            calls += [script.call] if len(calls) < _MOST_CALLS_A_METHOD else []
        if script.receiver is None and script.access == CALL and self._names.is_own(kind):
            made = self._exact_instances(kind)
            if len(made) < 12 and (not self.has_factory(kind)):
                made.append(script.call)
        elif (
            owner is not None
            and SELF in trial.changed
            and trial.ending is Ending.RETURNED
            and script.access != SET
            and script.receiver is not None
        ):
            step = script.call if script.access == CALL else Ref(script.call.path)
            self._steps.setdefault(owner, []).append(step)
            state = replace(trial.inputs, values={}, steps=(*script.steps, step))
            states = self._states.setdefault(owner, {})
            # One for each way to get there, and each set of fields that it changes.
            states.setdefault((step.path, _look_of(trial)), state)

    def states(self, owner: type | None) -> list[Inputs]:
        """Objects with the steps that other methods have been seen to take on them."""
        found = [
            state
            for kind, states in self._states.items()
            if owner in kind.__mro__
            for state in states.values()
        ]
        return sorted(found, key=lambda each: -len(each.steps))[:_MOST_STATES]

    def calls(self, owner: type | None) -> dict[str, list[Step]]:
        """By name, those that the methods of this class have returned from."""
        kinds = () if owner is None else reversed(owner.__mro__)
        return {name: e for kind in kinds for name, e in self._calls.get(kind, {}).items()}

    def has_factory(self, kind: type | None) -> bool:
        return kind is not None and kind.__name__ in self._factories

    def siblings(self, member: Ref) -> list[Value]:
        """The members of the enumeration that this is one of."""
        with contextlib.suppress(Unbound):
            if is_a(found := self._names.resolve(member.path), enum.Enum):
                return self._exact_instances(type(found))
        return []

    def family(self, kind: type) -> list[type]:
        found = [kind]
        for each in found:
            below: list[type] = type.__subclasses__(each)
            found += [sub for sub in below if self._names.is_own(sub) and sub not in found]
        return found[:6]

    def receivers(self, target: Target) -> list[Value]:
        owner = object if target.owner is None else target.owner
        name = next(
            (key for key, each in vars(owner).items() if each is target.member), target.path
        )
        heirs = [
            each
            for each in self.family(owner)
            if inspect.getattr_static(each, name, None) is target.member
        ]
        found: list[Value] = []
        for kind in heirs:
            if len(found) < _ENOUGH_RECEIVERS:
                found += self._exact_instances(kind)
            elif self._overrides_what_it_uses(kind, target):
                found[_ENOUGH_RECEIVERS:_ENOUGH_RECEIVERS] = self._exact_instances(kind)[:2]
        if not found:
            why = f"no way was found to build a `{owner.__name__}`; give one under `factories`"
            raise Refused(Refusal(why))
        return found

    def _overrides_what_it_uses(self, kind: type, target: Target) -> bool:
        """If so, the method may do otherwise for an object of that subclass."""
        used = (name for code in target.codes for name in code.co_names)
        return not self.has_factory(target.owner) and any(
            inspect.getattr_static(kind, name, None)
            is not inspect.getattr_static(target.owner, name, None)
            for name in used
        )

    def instances(self, kind: type) -> list[Value]:
        """A base class that takes no arguments may only be there to be extended."""
        found: list[Value] = []
        for each in self.family(kind):
            if len(found) < 2 and not (found and self.has_factory(kind)):
                found = [*self._exact_instances(each), *found]
        return found

    def _exact_instances(self, kind: type) -> list[Value]:
        if kind not in self._objects:
            # Set first, since a constructor may take one of its own class.
            self._objects[kind] = []
            try:
                self._gather_instances(kind, self._objects[kind])
            except (Refused, BadFactory):
                raise
            except Exception:
                # Or after a fault, its other methods would be told that it cannot be built.
                del self._objects[kind]
                raise
        return self._objects[kind]

    def _gather_instances(self, kind: type, found: list[Value]) -> None:
        given = filter(self._is_within_reach, self._factories.get(kind.__name__, ()))
        found += [self._factory(kind, factory) for factory in given]
        if path := self._names.path_of(kind):
            if issubclass(kind, enum.Enum):
                found += [Ref(f"{path}.{name}") for name in list(kind.__members__)[:12]]
            elif not found:
                for framework in frameworks.in_use():
                    found += framework.instances(kind, self._names)
                found += self._construct(kind, path)

    def _is_within_reach(self, factory: str) -> bool:
        """A bare name may be right for the module that has it, and unknown in this one."""
        name = parse_script(factory).call.path
        is_elsewhere = any(name in vars(each) for each in self._names.own_modules())
        return self._names.knows(name) or not is_elsewhere

    def _factory(self, kind: type, text: str) -> Call:
        script = parse_script(text)
        done = self._run(script)
        why = why_no_answer(script, done, self._names)
        if not why and done.error is not None:
            why = f"it raises {error_name(done.error)}: {shorten(str(done.error), 100)}"
        elif not why and kind.__name__ not in (each.__name__ for each in type(done.result).__mro__):
            why = f"it gives a `{type(done.result).__name__}`"
        if why:
            where = f"for {kind.__name__} under `factories` in [tool.ladderpin]"
            raise BadFactory(f"{shorten(text, 80)!r} {where} cannot be used: {why}")
        return script.call

    def _construct(self, kind: type, path: str) -> list[Value]:
        makers = [_maker(constructor(kind, path), kind, self._names)]
        for name, member in list(vars(kind).items()):
            if is_a(member, (classmethod, staticmethod)) and name[0] != "_":
                with contextlib.suppress(Unbound):
                    makers.append(locate(self._names, f"{path}.{name}"))
        found: dict[str, Value] = {}
        for maker in makers[:5]:
            explorer = self._explorer_for(maker)
            if maker is makers[0] or not found:
                with explorer.runner.meter.preparing():
                    explore(explorer, self._budget, stops_early=explorer.runner.reads_lazily)
            made = [
                t
                for t in RungSelector(explorer, []).fit()
                if t.ending is Ending.RETURNED and _is_made_as(t.result, kind)
            ]
            # An empty object shows little, so those with something in them come first.
            made.sort(key=lambda each: (each.distance > WRITTEN, not each.inputs.values))
            paths: dict[object, int] = {}
            most = _FEW_OBJECTS if explorer.runner.reads_lazily else _MOST_OBJECTS
            for trial in made:
                key = (
                    frozenset(trial.arcs),
                    tuple((k, type_hints.kind_of(v)) for k, v in trial.inputs.values.items()),
                )
                paths[key] = paths.get(key, 0) + 1
                if paths[key] <= (8 if trial.distance == WRITTEN else 3) and len(found) < most:
                    # The first few are kept even if they read alike.
                    look = explorer.runner.read(trial).answer + trial.text * (len(found) < 3)
                    if trial.ending is Ending.RETURNED:
                        found.setdefault(look, trial.script.call)
        objects = list(found.values())
        for framework in frameworks.in_use():
            objects = [framework.put_to_use(kind, each) for each in objects]
        return objects

    def step(self, owner: type, values: Values, rng: random.Random) -> Step | None:
        known = self._steps.get(owner)
        if known and rng.random() < 0.8:
            return rng.choice(known)
        methods = [
            name
            for name in names_in(owner)
            if callable(member := held(owner, name))
            if name.startswith(CHANGING) or (name[0] != "_" and self._names.is_own(member))
        ]
        if not methods:
            return None
        name = min(
            rng.choice(methods),
            rng.choice(methods),
            key=lambda each: not each.startswith(CHANGING),
        )
        needed = [
            each for each in parameters_of(held(owner, name), bound=True) if not is_optional(each)
        ]
        return Call(
            name,
            tuple(values.fresh(type_hints.shape_of(p.annotation, self._names)) for p in needed),
        )
