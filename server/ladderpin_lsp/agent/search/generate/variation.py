"""Changes one thing about a call at random: an argument, its object, or its world."""

from __future__ import annotations

import random
from dataclasses import replace
from typing import Callable

from ....model.calls import Step, Value, parts_of, walk
from ...objects.target import Parameter
from ...objects.type_hints import Shape, allows, kind_of
from ..trials import Inputs, is_optional
from .parameter_types import ParameterTypes
from .values import Values

# One roll from 0 to 1 chooses how an object's state is varied: the first limit above it wins.
# Past the last, a step is added.
_ANOTHER_OBJECT, _VARY_THE_OBJECT, _VARY_A_STEP, _DROP_A_STEP = 0.2, 0.55, 0.68, 0.75
_VARY_THE_WORLD = 0.35


class Variation:
    def __init__(
        self,
        shapes: ParameterTypes,
        values: Values,
        rng: random.Random,
        receivers: list[Value],
        states: list[Inputs],
        make_step: Callable[[], Step | None],
    ) -> None:
        self._shapes = shapes
        self._values = values
        self._rng = rng
        self._receivers = receivers
        self._states = states
        self._make_step = make_step

    def of(self, inputs: Inputs) -> Inputs:
        rng = self._rng
        if inputs.world and (not self._shapes.parameters or rng.random() < _VARY_THE_WORLD):
            others = list(Inputs({}, world=inputs.world).substitutions(lambda e: [self._other(e)]))
            return replace(inputs, world=rng.choice(others).world) if others else inputs
        if inputs.receiver is not None and (not self._shapes.parameters or rng.random() < 0.4):
            return self._varied_state(inputs)
        if not self._shapes.parameters:
            return inputs
        required = [
            name for name in inputs.values if not is_optional(self._shapes.parameters[name])
        ]
        name = rng.choice(
            required if required and rng.random() < 0.5 else list(self._shapes.parameters)
        )
        values, roll = dict(inputs.values), rng.random()
        parameter: Parameter = self._shapes.parameters[name]
        starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if name in values and is_optional(parameter) and roll < 0.2:
            del values[name]
        elif (
            name not in values
            or roll > 0.85
            or values[name] is None
            or self._shapes.is_a_choice(name)
        ):
            shapes = self._shapes.guesses(name)
            values[name] = self._values.fresh(rng.choice(shapes[: rng.choice([1, 2, 20])]))
        elif roll > 0.7 and not starred and (nearby := self._nearby(inputs, name)):
            values[name] = rng.choice(nearby)
        else:
            values[name] = self._values.vary(values[name])
        return replace(inputs, values=values)

    def _other(self, value: Value) -> Value:
        anew = type(value) in (int, str) and self._rng.random() < 0.3
        return self._values.fresh(Shape(kind_of(value))) if anew else self._values.vary(value)

    def _nearby(self, inputs: Inputs, name: str) -> list[Value]:
        """Values from the rest of the call, such as a key that the object holds."""
        others = [
            inputs.receiver,
            *inputs.steps,
            *(v for k, v in inputs.values.items() if k != name),
        ]
        found = [each for other in others for each in walk(other) if each is not None]
        found += [len(each) for each in found if isinstance(each, (str, list))]
        same = [each for each in found if kind_of(each) == kind_of(inputs.values[name])]
        return (
            same
            if same and self._rng.random() < 0.7
            else [e for e in found if allows(self._shapes.hints[name], e)]
        )

    def _varied_state(self, inputs: Inputs) -> Inputs:
        rng, steps, roll = self._rng, inputs.steps, self._rng.random()
        if roll < _ANOTHER_OBJECT / 2 and self._states:
            return replace(rng.choice(self._states), values=inputs.values, assigns=inputs.assigns)
        if roll < _ANOTHER_OBJECT and self._receivers:
            return replace(inputs, receiver=rng.choice(self._receivers))
        if roll < _VARY_THE_OBJECT:
            return replace(inputs, receiver=self._values.vary(inputs.receiver))
        if steps and roll < _DROP_A_STEP:
            index = rng.randrange(len(steps))
            step = steps[index]
            changed = [self._values.vary(step)] if roll < _VARY_A_STEP and parts_of(step) else []
            return replace(inputs, steps=(*steps[:index], *changed, *steps[index + 1 :]))
        new = self._make_step()
        return replace(inputs, steps=(*steps[-3:], new)) if new else inputs
