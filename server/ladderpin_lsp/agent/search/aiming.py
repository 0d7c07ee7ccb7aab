"""Changes a call so that it gets past a comparison, or lands on the limit of one."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import Callable

from ...model.calls import Value
from .boundaries import near
from .comparisons import Compared, Comparisons, matching
from .trials import SWEPT, VARIED, Ending, Inputs, Trial
from .values import Values

_MOST_MATCHES, _MOST_REPAIRS, _LAST_COMPARISONS = 30, 10, 2
_BASES_TO_MATCH = 3
_MOST_NEAR_A_CONSTANT = 18


def _is_a_code(value: Value) -> bool:
    return type(value) is str and len(value) > 4 and sum(map(str.isdigit, value)) > 3


def _other_last_digits(value: Value) -> list[Value]:
    return [value[:-1] + each for each in "0123456789"] if _is_a_code(value) else []


def _is_turned_away(trial: Trial) -> bool:
    return trial.ending is Ending.REFUSED or trial.result is False


def _is_accepted(trial: Trial) -> bool:
    return trial.ending is Ending.RETURNED and not _is_turned_away(trial)


class Aim:
    def __init__(
        self, comparisons: Comparisons, values: Values, add: Callable[[Inputs, int], Trial]
    ) -> None:
        self._comparisons = comparisons
        self._values = values
        self._add = add
        self._compared: dict[str, list[Compared]] = {}
        self._repaired: set[str] = set()

    def at(self, bases: Sequence[Trial], constants: Iterable[Value], lines: Container[int]) -> None:
        """Put an input, or its length, on each constant and on each limit that these lines test."""
        for base in bases[:_BASES_TO_MATCH]:
            self._match(base, (each for each in self._comparisons_of(base) if each.line in lines))
            self._repair(base)
        for base, constant in itertools.product(bases, constants):
            self.substitute(base.inputs, functools.partial(near, constant), _MOST_NEAR_A_CONSTANT)

    def substitute(
        self, base: Inputs, others: Callable[[Value], list[Value]], most: int, distance: int = SWEPT
    ) -> None:
        """Try other values in each place of a call, its object and earlier steps included."""

        def fitting(value: Value) -> list[Value]:
            return [each for each in others(value) if self._values.fits(each)]

        for inputs in itertools.islice(base.substitutions(fitting), most):
            self._add(inputs, distance)

    def past_its_comparisons(self, base: Trial) -> None:
        self._match(base, self._comparisons_of(base))

    def made_valid(self, parent: Trial, trial: Trial) -> Trial:
        """A variant of a good input is often turned away only for its check digits."""
        return (self._repair(trial) if _is_accepted(parent) else None) or trial

    def _comparisons_of(self, trial: Trial) -> list[Compared]:
        if trial.text not in self._compared:
            self._compared[trial.text] = self._comparisons.of(trial.inputs)
        return self._compared[trial.text]

    def _match(self, base: Trial, compared: Iterable[Compared]) -> None:
        variants = (other for each in compared for other in matching(base.inputs, each))
        for inputs in itertools.islice(variants, _MOST_MATCHES):
            if all(map(self._values.fits, inputs.values.values())):
                self.made_valid(base, self._add(inputs, VARIED))

    def _repair(self, trial: Trial) -> Trial | None:
        """By the comparison that failed, or else by trying each last digit."""
        inputs, has_a_code = trial.inputs, any(map(_is_a_code, trial.inputs.values.values()))
        if not (has_a_code and _is_turned_away(trial)) or trial.text in self._repaired:
            return None
        self._repaired.add(trial.text)
        compared = self._comparisons_of(trial)[:_LAST_COMPARISONS]
        variants = [
            e for each in compared if type(each.seen) is str for e in matching(inputs, each)
        ]
        if not variants and (not compared or type(compared[0].seen) is int):
            others = Inputs(inputs.values).substitutions(_other_last_digits)
            variants = [replace(inputs, values=each.values) for each in others]
        trials = (self._add(each, VARIED) for each in variants[:_MOST_REPAIRS])
        return next(filter(_is_accepted, trials), None)
