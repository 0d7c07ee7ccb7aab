"""Which types of argument a function was meant for, judged by what it did with each."""

from __future__ import annotations

import itertools
from dataclasses import replace

from ....model.calls import ATOMS, Value
from ...objects import type_hints
from ...objects.type_hints import ANY, Shape, allows, kind_of
from ...tracing.branches import lines_of
from ..explorer import Explorer
from ..trials import SWEPT, WRITTEN, Ending, Trial

_MOST_PUT_TOGETHER = 12
TAKE_ANYTHING = ("__eq__", "__ne__")
"""Python puts any two values to these, as `in` does."""


def _is_complete(shape: Shape) -> bool:
    """Whether a hint also says what is inside a container."""
    if shape.kind in ("list", "sequence", "tuple", "set", "dict", "iter", "union"):
        return bool(shape.parts) and all(map(_is_complete, shape.parts))
    return shape != ANY and shape.kind != "callable"


class IntendedTypes:
    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._takes_anything = explorer.runner.target.path in TAKE_ANYTHING
        self._has_opaque_answers = any(e.opaque_type for e in explorer.runner.trials.values())
        self._guessed: dict[str, str] = {}
        self._meant = {name: self._meant_kinds(name) for name in explorer.parameters}

    def allow(self, trial: Trial) -> bool:
        if trial.distance == WRITTEN or trial.inputs.assigns or self._takes_anything:
            return True
        fits = all(self._allows(name, value) for name, value in trial.inputs.values.items())
        return fits and not trial.is_far_fetched

    def vouch_for(self, trial: Trial) -> bool:
        """Whether more than a guess says that it takes these types."""
        inputs = trial.inputs
        if inputs.assigns or not self.allow(trial):
            return False
        if trial.distance == WRITTEN or self._takes_anything:
            return True
        return inputs.receiver is None and all(
            _is_complete(self._explorer.shapes.hints[name])
            or (type(value) in ATOMS and kind_of(value) != self._guessed.get(name))
            for name, value in inputs.values.items()
        )

    def try_them_together(self) -> None:
        """Each parameter is judged apart, so a line may lack a call that has every meant kind."""
        trials = self._explorer.runner.trials.values()
        returned = [e for e in trials if e.ending is Ending.RETURNED and e.inputs.ends_with is None]
        covered = {arc for each in returned if self.allow(each) for arc in each.arcs}
        examples: dict[str, Value] = {}
        for trial in (each for each in returned if not each.inputs.assigns):
            for name, value in trial.inputs.values.items():
                if name not in examples and self._allows(name, value):
                    examples[name] = value
        others = (each for each in returned if not each.arcs <= covered)
        for trial in itertools.islice(others, _MOST_PUT_TOGETHER):
            values = {
                name: value if self._allows(name, value) else examples.get(name, value)
                for name, value in trial.inputs.values.items()
            }
            other = self._explorer.add(replace(trial.inputs, values=values), SWEPT)
            if other.ending is Ending.RETURNED and self.allow(other):
                covered |= other.arcs

    def _is_opaque(self, trial: Trial, is_settled: bool) -> bool:
        """Reads it only if that can matter: when another trial has given an opaque answer."""
        if self._has_opaque_answers and not is_settled:
            self._explorer.runner.read(trial)
        return bool(trial.opaque_type)

    def _allows(self, name: str, value: Value) -> bool:
        parameter, hint = self._explorer.parameters[name], self._explorer.shapes.hints[name]
        if ANY in type_hints.options(hint):
            return kind_of(value) in self._meant[name]
        starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        return starred or allows(hint, value)

    def _meant_kinds(self, name: str) -> set[str]:
        """The likeliest kind that works, and any other that the code has lines of its own for."""
        explorer, parameter = self._explorer, self._explorer.parameters[name]
        lines: dict[str, set[int]] = {}
        works: set[str] = set()
        readable: set[str] = set()
        shared: set[int] = set()
        for trial in explorer.runner.trials.values():
            if trial.ending <= Ending.REFUSED and name not in trial.inputs.values:
                shared |= lines_of(trial.arcs)
            elif trial.ending <= Ending.REFUSED:
                kind = kind_of(trial.inputs.values[name])
                lines.setdefault(kind, set()).update(lines_of(trial.arcs))
                if trial.ending is Ending.RETURNED:
                    works.add(kind)
                    # A decorator may take anything, and give a function that cannot be called.
                    readable.update([] if self._is_opaque(trial, kind in readable) else [kind])
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            return set(lines)
        guesses = [
            each.parts[0].__name__ if each.kind == "object" else each.kind
            for each in explorer.shapes.guesses(name)
        ]
        ranked = [each for each in dict.fromkeys([*guesses, *sorted(lines)]) if each in lines]
        meant = set(explorer.shapes.trusted[name])
        if not meant - {"none"} and ranked:
            pool = [each for each in ranked if each in (readable or works)] or ranked
            most = max(len(lines[each]) for each in pool)
            self._guessed[name] = next(each for each in pool if len(lines[each]) >= most * 0.7)
            meant.add(self._guessed[name])
        elif not meant and guesses:
            # No call works, so the likeliest kind is all that there is to go by.
            meant.add(self._guessed.setdefault(name, guesses[0]))
        covered = shared.union(*(lines.get(each, ()) for each in meant))
        for kind in ranked:
            if not lines[kind] <= covered:
                meant.add(kind)
                covered |= lines[kind]
        return meant
