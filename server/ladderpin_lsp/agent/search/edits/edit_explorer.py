"""Makes up calls that are aimed at an edit, for one way into the edited function."""

from __future__ import annotations

import functools
import itertools
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Callable

from ....model.calls import Script, Value, spell
from ....model.protocol.search import SearchJob
from ...objects import type_hints
from ...objects.type_hints import ANY, allows, kind_of
from ...tracing.branches import lines_of
from ..explorer import Explorer
from ..exploring import explore
from ..generate.boundaries import corners, edges, near, of_other_types, with_another_key, woven
from ..seeds import written_requests
from ..select.intended_types import IntendedTypes
from ..strategies.sequences import Sequences
from ..trials import SWEPT, VARIED, Ending, Inputs, Trial, comes_from_outside

_FIRST_BUDGET = 60
_AIM_AT_A_COMPARISON, _ANOTHER_TYPE = 0.05, 0.3
_MOST_PARENTS, _MOST_REQUESTS = 200, 12
_VALUES_OF_A_HINTED_TYPE = 8


@dataclass
class EditedLines:
    """The edited statements, as the tracer numbers their lines, and which of those have run."""

    statements: list[set[int]]
    reached: set[int] = field(default_factory=set)

    @functools.cached_property
    def lines(self) -> set[int]:
        return set().union(*self.statements)

    @property
    def statements_reached(self) -> int:
        return sum(bool(statement & self.reached) for statement in self.statements)

    def run_by(self, trial: Trial) -> set[int]:
        return lines_of(trial.arcs | trial.other_arcs) & self.lines


class EditExplorer:
    def __init__(
        self,
        explorer: Explorer,
        sequences: Sequences,
        job: SearchJob,
        edited: EditedLines,
        constants: Sequence[Value],
    ) -> None:
        """`constants` are those that only one of the two versions has."""
        self._explorer = explorer
        self._job = job
        self._edited = edited
        self._rng = random.Random(job.name)
        self._constants = [*constants, *explorer.clues.characters()]
        own = dict.fromkeys(explorer.clues.constants)
        self._words = [word for word in own if type(word) is str and 0 < len(word) < 12]
        self._parents: dict[object, Trial] = {}
        self._requests: dict[object, Script] = {}
        self.stages: list[Callable[[], None]] = [self._look_around, self._try_hinted_types]
        """What it has yet to try in order, before it varies calls at random."""
        if job.is_compared:
            self.stages += [self._aim, self._try_other_keys, self._try_corners]
        self.stages += [self._try_edges]
        if job.tests_a_type:
            self.stages += [self._try_other_types]
        if job.edited:
            self.stages += [lambda: sequences.try_every_start(edited.lines)]

    def note(self, trial: Trial) -> None:
        """Keeps the inputs that reach an edited line, to vary them: one for each path and look."""
        touched = self._edited.run_by(trial)
        if trial.ending is Ending.MISFIT or (self._edited.lines and not touched):
            return
        look = re.sub(r"[a-z]+|[A-Z]+|\d+", lambda e: "a" if e[0] > "9" else "0", trial.answer)
        key = frozenset(trial.arcs), len(trial.other_arcs), look[:12]
        if comes_from_outside(trial.script) and not trial.inputs.values:
            if len(self._requests) < _MOST_REQUESTS:
                self._requests.setdefault(key, trial.script)
        elif len(self._parents) < _MOST_PARENTS:
            self._parents.setdefault(key, trial)

    def vary_at_random(self) -> None:
        """Goes on until the meter ends it."""
        explorer, rng, parents = self._explorer, self._rng, self._to_vary()
        has_lines_left = self._edited.statements_reached < len(self._edited.statements)
        while True:
            if has_lines_left and rng.random() < _AIM_AT_A_COMPARISON:
                explorer.follow_a_comparison()
            elif self._requests and rng.random() < 0.4:
                script = rng.choice(list(self._requests.values()))
                scripts = written_requests.variants(script, self._one_corner)
                self._try_a_request(rng.choice(list(itertools.islice(scripts, 24)) or [script]))
            elif parents and rng.random() < 0.25:
                inputs = rng.choice(parents).inputs
                found = list(itertools.islice(inputs.substitutions(self._one_corner), 12))
                explorer.add(rng.choice(found or [inputs]), VARIED)
            else:
                explorer.vary_one(parents if parents and rng.random() < 0.7 else None)

    def _to_vary(self) -> list[Trial]:
        """Gives the calls that reach the edit. Until one does, any that took a way of its own."""
        return list(self._parents.values()) or self._explorer.corpus

    def _try_a_request(self, script: Script) -> None:
        self._explorer.runner.attempt_new(Inputs({}, world=script.world), VARIED, script)

    def _look_around(self) -> None:
        explore(self._explorer, _FIRST_BUDGET)

    def _one_corner(self, value: Value) -> list[Value]:
        found = [*edges(value), *(corners(value) if self._job.is_compared else ())]
        if self._job.tests_a_type and self._rng.random() < _ANOTHER_TYPE:
            found = of_other_types(value)
        elif self._constants:
            aimed = self._near(self._rng.choice(self._constants), value)
            found = aimed if aimed and self._rng.random() < 0.4 else found + aimed
        found = [other for other in found if self._explorer.values.fits(other)]
        return [self._rng.choice(found)] if found else []

    def _near(self, constant: Value, value: Value) -> list[Value]:
        if (type(constant), type(value)) == (float, int) and spell(constant) in self._job.telling:
            # Nothing in the code says that a fraction is meant there.
            return []
        word = type(constant) is str and 0 < len(constant) < 12
        return [*near(constant, value), *(woven(constant, self._words, value) if word else ())]

    def _bases(self, most: int) -> list[Trial]:
        best = self._explorer.best()
        ranked = sorted(self._to_vary(), key=lambda trial: (trial.ending, trial.distance))
        return [*ranked[: most - 1], *filter(None, [best])]

    def _try_hinted_types(self) -> None:
        """Takes each member of a hinted union to the edit, whichever the known calls have."""
        explorer = self._explorer
        IntendedTypes(explorer).try_them_together()
        for base, name in itertools.product(self._bases(3), explorer.parameters):
            given = base.inputs.values.get(name)
            for value in self._of_other_hinted_types(name, given):
                values = {**base.inputs.values, name: value}
                explorer.add(replace(base.inputs, values=values), SWEPT)

    def _of_other_hinted_types(self, name: str, given: Value) -> list[Value]:
        """Starts with much the same value as the given one, which tends to take the same way."""
        explorer, parameter = self._explorer, self._explorer.parameters[name]
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            return []
        alike = [*of_other_types(given), *([given + 0.5] if type(given) is int else [])]
        found: list[Value] = []
        for shape in type_hints.options(explorer.shapes.hints[name]):
            if shape != ANY and shape.kind != kind_of(given):
                fitting = (v for v in (*alike, *explorer.values.known(shape)) if allows(shape, v))
                others = (value for value in fitting if kind_of(value) != kind_of(given))
                found += itertools.islice(others, _VALUES_OF_A_HINTED_TYPE)
        return list(filter(explorer.values.fits, found))

    def _aim(self) -> None:
        self._explorer.aim.at(self._bases(4), (), self._edited.lines)
        for rank, constant in enumerate(self._constants[:40]):
            # The first is the likeliest to be what was edited, so it is tried on more paths.
            self._substitute(functools.partial(self._near, constant), 4 if rank else 16, 24, SWEPT)

    def _try_other_keys(self) -> None:
        def like(key: Value) -> list[Value]:
            return [*(e for each in self._constants[:3] for e in near(each, key)[:3]), *edges(key)]

        self._substitute(functools.partial(with_another_key, like), 8, 48, VARIED)

    def _try_corners(self) -> None:
        self._substitute(corners, 5, 150, VARIED)

    def _try_other_types(self) -> None:
        self._substitute(of_other_types, 8, 60, VARIED)

    def _try_edges(self) -> None:
        self._substitute(edges, 8, 40, SWEPT)

    def _substitute(
        self, others: Callable[[Value], list[Value]], bases: int, most: int, distance: int
    ) -> None:
        """Tries `most` other values in each of the first few calls that reach the edit."""
        for script in list(self._requests.values())[:bases]:
            for variant in itertools.islice(written_requests.variants(script, others), most):
                self._try_a_request(variant)
        for base in self._bases(bases):
            self._explorer.aim.substitute(base.inputs, others, most, distance)
