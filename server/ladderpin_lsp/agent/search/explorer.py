"""The calls that have been tried on one function, and the means to make up more."""

from __future__ import annotations

import random
from collections.abc import Iterable
from dataclasses import replace
from typing import Callable

from ...model.calls import Step, Value
from ..objects.type_hints import Shape, kind_of
from ..tracing.branches import Arc, lines_of
from .generate.parameter_types import ParameterTypes
from .generate.values import Values
from .generate.variation import Variation
from .seeds.clues import Clues, texts_named
from .strategies.comparison_solver import Aim
from .strategies.comparisons import Comparisons
from .strategies.repairs import Repairs
from .strategies.world_inputs import Scenery
from .trial_runner import TrialRunner
from .trials import SWEPT, VARIED, WRITTEN, Ending, Inputs, Trial, is_optional


class Explorer:
    def __init__(
        self,
        runner: TrialRunner,
        values: Values,
        clues: Clues,
        rng: random.Random,
        receivers: list[Value],
        make_step: Callable[[], Step | None],
        scenery: Scenery | None,
        comparisons: Comparisons,
    ) -> None:
        self.aim = Aim(comparisons, values, self.add)
        self.scenery = scenery
        self.states: list[Inputs] = []
        """Objects that steps have been taken on."""
        self.goal = set(runner.target.lines)
        """The lines that it is to reach."""
        self.lines_of_helpers: set[int] = set()
        self._followed: set[str] = set()
        self._repairs = Repairs(self.guess)
        self.runner = runner
        self.values = values
        self.clues = clues
        self._rng = rng
        self.receivers = receivers
        self.shapes = shapes = ParameterTypes(runner.target, runner.performer.names, clues)
        self.parameters = shapes.parameters
        self._variation = Variation(shapes, values, rng, receivers, self.states, make_step)
        self.corpus: list[Trial] = []
        self._features: set[object] = set()
        self.arcs: set[Arc] = set()
        self.other_arcs: set[Arc] = set()
        self._found_at = self._aimed_from = 0

    def add(self, inputs: Inputs, distance: int) -> Trial:
        """The trial of these inputs, or a better one in a world that has what they look for."""
        trial = self.runner.attempt_new(inputs, distance)
        if self.scenery is None or trial.text in self._followed:
            return self._keep(trial, distance)
        if inputs.world and len(needed := self.scenery.needed(trial)) < len(inputs.world):
            if trial.distance != WRITTEN:
                trial.ending = Ending.MISFIT
            return self.add(replace(inputs, world=needed), distance)
        best = self._keep(trial, distance)
        for want, addition in self.scenery.offers(trial):
            self._followed.add(trial.text)
            other = self.add(replace(inputs, world=(*inputs.world, *addition)), distance)
            self.scenery.learn(want, addition, other)
            best = other if other.ending < best.ending else best
        for repaired in self._repairs.of(trial):
            other = self.add(repaired, max(distance, SWEPT))
            best = other if other.ending < best.ending else best
        return best

    def _keep(self, trial: Trial, distance: int) -> Trial:
        if trial.ending is Ending.MISFIT:
            return trial
        features = {*trial.arcs, *trial.other_arcs, trial.error, trial.situation}
        if trial.ending is Ending.RETURNED:
            features |= {(arc, "returned") for arc in trial.arcs}
        if not features <= self._features or (distance == WRITTEN and len(self.corpus) < 30):
            self._features |= features
            self.corpus.append(trial)
            if not (trial.arcs <= self.arcs and trial.other_arcs <= self.other_arcs):
                self.arcs |= trial.arcs
                self.other_arcs |= trial.other_arcs
                self._found_at = self.runner.work
        return trial

    def add_written(self, written: Iterable[Inputs]) -> None:
        """Calls that a person wrote or a caller made. What they leave out is filled in."""
        for inputs in written:
            filled = self.fresh()
            receiver = inputs.receiver if inputs.receiver is not None else filled.receiver
            values = {**filled.values, **inputs.values} if not inputs.assigns else inputs.values
            trial = self.add(replace(inputs, values=values, receiver=receiver), WRITTEN)
            if trial.ending is Ending.RETURNED and not inputs.assigns:
                for name, value in inputs.values.items():
                    if kind_of(value) not in self.shapes.trusted[name]:
                        self.shapes.trusted[name].append(kind_of(value))

    def vary_until_nothing_is_new(self, budget: int) -> None:
        """Varies known calls at random, and follows the comparisons of each that is new."""
        runner, has_a_scene = self.runner, any(trial.inputs.world for trial in self.corpus)
        if not (self.parameters or runner.target.needs_receiver or has_a_scene):
            return
        start = self._found_at = runner.work
        matched = 0
        while runner.work - start < budget * 6 + matched:
            complete = self.reaches_every_line()
            if runner.work - self._found_at > (budget // 3 if complete else budget * 3 // 2):
                break
            if self._aimed_from < len(self.corpus) and matched < budget * 3 and not complete:
                before, found_at = runner.work, self._found_at
                self.follow_a_comparison()
                matched += runner.work - before
                self._found_at += runner.work - before if self._found_at == found_at else 0
            else:
                self.vary_one()

    def follow_a_comparison(self) -> None:
        """From the next call that took a way of its own, or else from any other."""
        if self._aimed_from < len(self.corpus):
            self._aimed_from += 1
            self.aim.past_its_comparisons(self.corpus[self._aimed_from - 1])
        else:
            self.aim.past_its_comparisons(self.vary_one())

    def vary_one(self, parents: list[Trial] | None = None) -> Trial:
        rng, parents = self._rng, self.corpus if parents is None else parents
        if not parents or rng.random() < 0.05:
            return self.add(self.fresh(wild=True), VARIED)
        parent = min(rng.choice(parents), rng.choice(parents), key=lambda each: each.ending)
        inputs = self._variation.of(parent.inputs)
        while rng.random() < 0.3:
            inputs = self._variation.of(inputs)
        trial = self.add(inputs, VARIED)
        return self.aim.made_valid(parent, trial) if rng.random() < 0.25 else trial

    def best(self) -> Trial | None:
        return min(
            self.corpus,
            key=lambda each: (each.ending, each.distance, -len(each.arcs), -len(each.inputs.world)),
            default=None,
        )

    def fresh(self, wild: bool = False) -> Inputs:
        rng, values = self._rng, {}
        for name, parameter in self.parameters.items():
            if not is_optional(parameter) or (wild and rng.random() < 0.25):
                shapes = self.shapes.guesses(name)
                shape = rng.choice(shapes[: rng.choice([1, 3, 20])]) if wild else shapes[0]
                usual = None if wild else self._usual(name, shape)
                values[name] = self.values.fresh(shape) if usual is None else usual
        if wild and self.states and rng.random() < 0.5:
            return replace(rng.choice(self.states), values=values)
        if not self.receivers:
            return Inputs(values)
        return Inputs(values, rng.choice(self.receivers) if wild else self.receivers[0])

    def has_returned(self) -> bool:
        return any(trial.ending is Ending.RETURNED for trial in self.corpus)

    def reaches_every_line(self) -> bool:
        return self.goal <= lines_of(self.arcs)

    def guess(self, name: str) -> Value:
        """Gives a plain value that suits this name."""
        kinds = (each for each in self.clues.likely_kinds(name) if each in ("str", "int", "float"))
        return self._usual(name, Shape(next(kinds, "str")))

    def _usual(self, name: str, shape: Shape) -> Value:
        named = next(texts_named(name), None) if shape == Shape("str") else None
        return named or self.values.usual(shape)

    def add_with(self, base: Inputs, name: str, value: Value) -> Trial:
        """Tries these inputs with another value for one parameter."""
        return self.add(replace(base, values={**base.values, name: value}), SWEPT)
