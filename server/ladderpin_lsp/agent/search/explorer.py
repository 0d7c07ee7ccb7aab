"""The search for calls that take every branch of one function. Its budget is work, not time."""

from __future__ import annotations

import functools
import random
from collections.abc import Iterable
from dataclasses import replace
from typing import Callable

from ...model.calls import Step, Value
from ..objects import type_hints
from ..objects.type_hints import ANY, Shape, allows, kind_of
from ..tracing.branches import Arc, lines_of
from .generate.parameter_types import ParameterTypes
from .generate.values import GUESSED_KINDS, Values
from .generate.variation import Variation
from .seeds.clues import Clues, texts_named
from .strategies import sentences
from .strategies.comparison_solver import Aim
from .strategies.comparisons import Comparisons
from .strategies.failing_stand_ins import with_a_failing_method
from .strategies.options import with_another_option, with_one_option_alone
from .strategies.repairs import Repairs
from .strategies.sketching import Sketcher
from .strategies.world_inputs import Scenery
from .trial_runner import TrialRunner
from .trials import SWEPT, VARIED, WRITTEN, Ending, Inputs, Trial, is_optional

_MOST_CHOICES = 4
_DIGITS = "12345"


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
        self._scenery = scenery
        self.states: list[Inputs] = []
        """Objects that steps have been taken on."""
        self.lines_of_helpers: set[int] = set()
        self._followed: set[str] = set()
        self._repairs = Repairs(self._guess)
        self.runner = runner
        self.values = values
        self.clues = clues
        self._rng = rng
        self._receivers = receivers
        self.shapes = shapes = ParameterTypes(runner.target, runner.performer.names, clues)
        self.parameters = shapes.parameters
        self._variation = Variation(shapes, values, rng, receivers, self.states, make_step)
        self._corpus: list[Trial] = []
        self._features: set[object] = set()
        self._arcs: set[Arc] = set()
        self._other_arcs: set[Arc] = set()
        self._found_at = self._aimed_from = 0

    def add(self, inputs: Inputs, distance: int) -> Trial:
        """The trial of these inputs, or a better one in a world that has what they look for."""
        trial = self.runner.attempt_new(inputs, distance)
        if self._scenery is None or trial.text in self._followed:
            return self._keep(trial, distance)
        if inputs.world and len(needed := self._scenery.needed(trial)) < len(inputs.world):
            if trial.distance != WRITTEN:
                trial.ending = Ending.MISFIT
            return self.add(replace(inputs, world=needed), distance)
        best = self._keep(trial, distance)
        for want, addition in self._scenery.offers(trial):
            self._followed.add(trial.text)
            other = self.add(replace(inputs, world=(*inputs.world, *addition)), distance)
            self._scenery.learn(want, addition, other)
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
        if not features <= self._features or (distance == WRITTEN and len(self._corpus) < 30):
            self._features |= features
            self._corpus.append(trial)
            if not (trial.arcs <= self._arcs and trial.other_arcs <= self._other_arcs):
                self._arcs |= trial.arcs
                self._other_arcs |= trial.other_arcs
                self._found_at = self.runner.work
        return trial

    def add_written(self, written: Iterable[Inputs]) -> None:
        """Calls that a person wrote or a caller made. What they leave out is filled in."""
        for inputs in written:
            filled = self._fresh()
            receiver = inputs.receiver if inputs.receiver is not None else filled.receiver
            values = {**filled.values, **inputs.values} if not inputs.assigns else inputs.values
            trial = self.add(replace(inputs, values=values, receiver=receiver), WRITTEN)
            if trial.ending is Ending.RETURNED and not inputs.assigns:
                for name, value in inputs.values.items():
                    if kind_of(value) not in self.shapes.trusted[name]:
                        self.shapes.trusted[name].append(kind_of(value))

    def explore(self, budget: int) -> None:
        runner = self.runner
        self.find_a_way_in(budget)
        self._sketch()
        self._sweep(runner.work + budget * 2)
        self._sweep_options_alone()
        self._sweep_options_of_its_object(runner.work + budget)
        self._make_stand_ins_fail()
        self._meet_itself()
        self._splice(runner.work + budget * 2)
        self._write_sentences(budget)
        if best := self.best():
            self.aim.along_its_chains(best)
        has_a_scene = any(each.inputs.world for each in self._corpus)
        if not (self.parameters or runner.target.needs_receiver or has_a_scene):
            return
        start = self._found_at = runner.work
        matched = 0
        while runner.work - start < budget * 6 + matched:
            complete = self._reaches_every_line()
            if runner.work - self._found_at > (budget // 3 if complete else budget * 3 // 2):
                break
            if self._aimed_from < len(self._corpus) and matched < budget * 3 and not complete:
                before, found_at = runner.work, self._found_at
                self.follow_a_comparison()
                matched += runner.work - before
                self._found_at += runner.work - before if self._found_at == found_at else 0
            else:
                self.vary_one()

    def follow_a_comparison(self) -> None:
        """From the next call that took a way of its own, or else from any other."""
        if self._aimed_from < len(self._corpus):
            self._aimed_from += 1
            self.aim.past_its_comparisons(self._corpus[self._aimed_from - 1])
        else:
            self.aim.past_its_comparisons(self.vary_one())

    def vary_one(self, parents: list[Trial] | None = None) -> Trial:
        rng, parents = self._rng, self._corpus if parents is None else parents
        if not parents or rng.random() < 0.05:
            return self.add(self._fresh(wild=True), VARIED)
        parent = min(rng.choice(parents), rng.choice(parents), key=lambda each: each.ending)
        inputs = self._variation.of(parent.inputs)
        while rng.random() < 0.3:
            inputs = self._variation.of(inputs)
        trial = self.add(inputs, VARIED)
        return self.aim.made_valid(parent, trial) if rng.random() < 0.25 else trial

    def best(self) -> Trial | None:
        return min(
            self._corpus,
            key=lambda each: (each.ending, each.distance, -len(each.arcs), -len(each.inputs.world)),
            default=None,
        )

    def _fresh(self, wild: bool = False) -> Inputs:
        rng, values = self._rng, {}
        for name, parameter in self.parameters.items():
            if not is_optional(parameter) or (wild and rng.random() < 0.25):
                shapes = self.shapes.guesses(name)
                shape = rng.choice(shapes[: rng.choice([1, 3, 20])]) if wild else shapes[0]
                usual = None if wild else self._usual(name, shape)
                values[name] = self.values.fresh(shape) if usual is None else usual
        if wild and self.states and rng.random() < 0.5:
            return replace(rng.choice(self.states), values=values)
        if not self._receivers:
            return Inputs(values)
        return Inputs(values, rng.choice(self._receivers) if wild else self._receivers[0])

    def find_a_way_in(self, budget: int) -> None:
        first = self._fresh()
        for receiver in self._receivers[:12] or [None]:
            self.add(replace(first, receiver=receiver), SWEPT)
        for name in filter(self.shapes.is_a_choice, first.values):
            for choice in self.shapes.hints[name].parts[1:_MOST_CHOICES]:
                self._with(first, name, choice)
        for state in self.states:
            self.add(replace(state, values=first.values), SWEPT)
        for name in self.shapes.keyword_parameters():
            self.add(
                replace(
                    first,
                    values={**first.values, name: self.values.usual(self.shapes.guesses(name)[0])},
                ),
                SWEPT,
            )
        required = [name for name, each in self.parameters.items() if not is_optional(each)]
        for kind in GUESSED_KINDS[:5] if len(required) > 1 else ():
            untyped = [name for name in required if self.shapes.hints[name] == ANY]
            alike = {name: self.values.fresh(Shape(kind)) for name in untyped}
            self.add(replace(first, values={**first.values, **alike}), SWEPT)
        limit = self.runner.work + (budget if self.parameters else 0)
        while self.runner.work < limit and not (
            (best := self.best()) and best.ending is Ending.RETURNED
        ):
            self.add(self._fresh(wild=True), SWEPT)

    def _has_run_it_all(self, parameters: list[str]) -> bool:
        """An empty list or mapping reaches the line of a comprehension, but not its inside."""
        trials = self.runner.trials.values()
        returned = [each.inputs.values for each in trials if each.ending is Ending.RETURNED]
        return (
            bool(returned)
            and self._reaches_every_line()
            and not any(all(e.get(name) in ([], {}) for e in returned) for name in parameters)
        )

    def _sketch(self) -> None:
        """Where the usual values leave lines unreached, the code is asked what it wants."""
        if self._scenery is None:
            return
        sketcher, target = Sketcher(self.runner, self._guess), self.runner.target
        unknown = [
            name
            for name, each in self.parameters.items()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and self._is_open(name)
        ]
        used = [name for name in unknown if self.clues.foreign_attributes(name)]
        required = [n for n in unknown if n in used or not is_optional(self.parameters[n])]
        ways: list[Callable[[Inputs], Inputs | None]] = [sketcher.contents]
        if not target.script_for:
            groups = dict.fromkeys(map(tuple, filter(None, (used, required))))
            ways += [functools.partial(sketcher.arguments, parameters=each) for each in groups]
            ways += [sketcher.receiver, sketcher.contents]
        for way in ways:
            if way != sketcher.contents and self._has_run_it_all(required):
                continue
            trials = self.runner.trials.values()
            bases = [each for each in trials if each.inputs.world or way != sketcher.contents]
            # The one that got furthest, even if it then failed.
            base = max(
                bases, key=lambda e: (len(lines_of(e.arcs)), len(e.other_arcs)), default=None
            )
            if base and (inputs := way(base.inputs)):
                self.add(inputs, SWEPT)

    def _is_open(self, name: str) -> bool:
        """Whether its hint leaves its inside open, or names a class that cannot be built."""
        return any(
            each in (ANY, Shape("callable"))
            or (each.kind in ("dict", "list", "sequence") and (not each.parts or ANY in each.parts))
            or (each.kind == "object" and not self.values.known(each))
            for each in type_hints.options(self.shapes.hints[name])
        )

    def _guess(self, name: str) -> Value:
        kinds = (each for each in self.clues.likely_kinds(name) if each in ("str", "int", "float"))
        return self._usual(name, Shape(next(kinds, "str")))

    def _usual(self, name: str, shape: Shape) -> Value:
        named = next(texts_named(name), None) if shape == Shape("str") else None
        return named or self.values.usual(shape)

    def _sweep(self, limit: int) -> None:
        """Each parameter in turn through its shapes, then through the values on hand."""
        share = max((limit - self.runner.work) // max(len(self.parameters), 1), 30)
        for name in self.parameters:
            best, stop = self.best(), self.runner.work + share
            base = best.inputs if best else self._fresh()
            promising = []
            for shape in self.shapes.guesses(name):
                first = [self.values.usual(shape), self.values.fresh(shape)]
                tried = [self._with(base, name, each) for each in first if allows(shape, each)]
                if tried and min(each.ending for each in tried) < Ending.MISFIT:
                    promising.append(shape)
            typed = self.shapes.hints[name] != ANY
            for shape in (
                promising if typed else promising[: max(len(self.shapes.trusted[name]), 1)]
            ):
                for value in self.values.known(shape):
                    if self.runner.work < stop:
                        self._with(base, name, value)
        if self.runner.target.setter and (best := self.best()):
            for kind in GUESSED_KINDS[:7] * 3:
                value = {"value": self.values.fresh(Shape(kind))}
                self.add(replace(best.inputs, values=value, assigns=True), SWEPT)

    def _reaches_every_line(self) -> bool:
        return self.runner.target.lines <= lines_of(self._arcs)

    def _write_sentences(self, budget: int) -> None:
        """For its first text, if it or the helpers that it hands the text to have lines left."""
        runner, best = self.runner, self.best()
        texts = [name for name, e in best.inputs.values.items() if type(e) is str] if best else []
        reached = lines_of(self._arcs | self._other_arcs)
        if best and texts and not (self._reaches_every_line() and self.lines_of_helpers <= reached):
            # It takes the same way as any other text until it has the right length.
            self.aim.past_its_comparisons(self._with(best.inputs, texts[0], _DIGITS))
            for inputs in sentences.in_fields(best, texts[0], self.clues):
                self.add(inputs, SWEPT)
            if self.clues.reads_tokens and (best := self.best()) and texts[0] in best.inputs.values:
                add = functools.partial(self.add, distance=VARIED)
                sentences.grow(best, texts[0], self.clues, runner, add, runner.work + budget * 10)

    def _sweep_options_alone(self) -> None:
        if (best := self.best()) and not self._reaches_every_line():
            for inputs in with_one_option_alone(best.inputs, self.shapes):
                self.add(inputs, SWEPT)

    def _sweep_options_of_its_object(self, limit: int) -> None:
        """An option that opens a way of its own is kept, and the others are tried on top of it."""
        names, best = self.runner.performer.names, self.best()
        bases = [best] if best and not self._reaches_every_line() else []
        for base in bases:
            for made in with_another_option(base.inputs.receiver, names, self.clues, self.values):
                if self._reaches_every_line() or self.runner.work >= limit:
                    return
                known = len(self._arcs)
                trial = self.add(replace(base.inputs, receiver=made), SWEPT)
                bases += [trial] if len(self._arcs) > known or base is best else []

    def _make_stand_ins_fail(self) -> None:
        """A failure is worth pinning only if the function does something about it."""
        for base in sorted(self._corpus, key=lambda each: (each.ending, -len(each.arcs)))[:3]:
            if self._reaches_every_line():
                return
            for inputs in with_a_failing_method(base.inputs, self.clues.caught, self.values):
                trial = self.runner.attempt_new(inputs, SWEPT)
                if lines_of(trial.arcs) <= lines_of(base.arcs):
                    trial.ending = Ending.MISFIT
                else:
                    self.add(inputs, SWEPT)

    def _meet_itself(self) -> None:
        """Two objects of a class are seldom equal by chance."""
        own = Shape("object", (self.runner.target.owner,))
        for name in [each for each in self.parameters if own in self.shapes.guesses(each)][:1]:
            for receiver in self._receivers:
                self._with(replace(self._fresh(), receiver=receiver), name, receiver)

    def _splice(self, limit: int) -> None:
        returning = (each for each in self._corpus if each.ending is Ending.RETURNED)
        for base in sorted(returning, key=lambda each: each.distance)[:3]:
            for inputs in sentences.spliced(base.inputs, self.clues):
                if self.runner.work >= limit:
                    return
                self.add(inputs, SWEPT)

    def _with(self, base: Inputs, name: str, value: Value) -> Trial:
        return self.add(replace(base, values={**base.values, name: value}), SWEPT)
