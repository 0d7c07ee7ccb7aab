"""Changes a call so that it gets past a comparison, or lands on the limit of one."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from typing import Callable

from ....model.calls import Value
from ..generate.boundaries import is_a_number, near
from ..generate.values import Values
from ..trials import SWEPT, VARIED, Ending, Inputs, Trial
from .comparisons import Compared, Comparisons, matching

_MOST_MATCHES, _MOST_REPAIRS, _LAST_COMPARISONS = 30, 10, 2
_BASES_TO_MATCH = 3
_MOST_NEAR_A_CONSTANT = 18
_MOST_LIMITS, _MOST_NUMBERS, _TRIES_AT_A_LIMIT, _STEPS_TO_A_LIMIT = 3, 3, 3, 7
_LONGER_STEP = 30
_TRIES_AT_CHAINS, _LINKS_TO_TRY = 120, 3


def _numbers_in(inputs: Inputs) -> list[Value]:
    found: list[Value] = []

    def note(value: Value) -> list[Value]:
        found.extend([value] if is_a_number(value) else [])
        return []

    list(inputs.substitutions(note))
    return found


def _with_number(inputs: Inputs, index: int, number: Value) -> Inputs:
    variants = inputs.substitutions(lambda value: [number] if is_a_number(value) else [])
    return next(itertools.islice(variants, index, None))


def _links_met(compared: Iterable[Compared]) -> frozenset[tuple[int, int, bool]]:
    """Each comparison that was made, and whether its sides were equal."""
    return frozenset((each.line, each.column, each.seen == each.wanted) for each in compared)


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
        self._try = add
        self._compared: dict[str, list[Compared]] = {}
        self._tries = Counter[tuple[int, Value]]()
        self._aimed: dict[object, list[Trial]] = {}
        self._latest: list[Trial] = []
        self._repaired: set[str] = set()
        self._links_met: set[object] = set()

    def at(
        self, bases: Sequence[Trial], constants: Iterable[Value], lines: Container[int]
    ) -> list[Trial]:
        """Puts an input, or its length, on each constant and each limit that these lines test."""
        trials = []
        for base in bases[:_BASES_TO_MATCH]:
            there = tuple(each for each in self._comparisons_of(base) if each.line in lines)
            trials += self._once((base.text, there), functools.partial(self._match, base, there))
            trials += self._once(base.text, functools.partial(self._repair, base))
        for base, constant in itertools.product(bases, constants):
            others = functools.partial(near, constant)
            work = functools.partial(self.substitute, base.inputs, others, _MOST_NEAR_A_CONSTANT)
            trials += self._once((base.text, repr(constant)), work)
        return trials

    def _once(self, key: object, work: Callable[[], object]) -> list[Trial]:
        """The trials that it makes. The mutants of one line have much the same aims."""
        if key not in self._aimed:
            self._aimed[key] = self._latest = []
            work()
            self._latest = []
        return self._aimed[key]

    def _add(self, inputs: Inputs, distance: int) -> Trial:
        self._latest.append(trial := self._try(inputs, distance))
        return trial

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
        self.along_its_chains(base)

    def along_its_chains(self, base: Trial) -> None:
        """Goes on from each variant that gets to a further link of `a == 1 and b == 2 and ...`."""
        if not self._comparisons.lines_of_chains:
            return
        pending, tries = [(base.inputs, self._comparisons_of(base))], 0
        while pending and tries < _TRIES_AT_CHAINS:
            inputs, compared = pending.pop()
            links = (e for e in compared if e.line in self._comparisons.lines_of_chains)
            last = [each for each in links if not each.is_reversed][:_LINKS_TO_TRY]
            for link in reversed(last):
                for variant in filter(self._fits, matching(inputs, link)):
                    tries, now = tries + 1, self._comparisons.of(variant)
                    if (links_met := _links_met(now)) not in self._links_met:
                        self._links_met.add(links_met)
                        self._add(variant, VARIED)
                        pending.append((variant, now))

    def made_valid(self, parent: Trial, trial: Trial) -> Trial:
        """A variant of a good input is often turned away only for its check digits."""
        return (self._repair(trial) if _is_accepted(parent) else None) or trial

    def _comparisons_of(self, trial: Trial) -> list[Compared]:
        if trial.text not in self._compared:
            self._compared[trial.text] = self._comparisons.of(trial.inputs)
        return self._compared[trial.text]

    def _match(self, base: Trial, compared: Iterable[Compared]) -> None:
        compared = list(compared)
        variants = (other for each in compared for other in matching(base.inputs, each))
        for inputs in itertools.islice(variants, _MOST_MATCHES):
            if self._fits(inputs):
                self.made_valid(base, self._add(inputs, VARIED))
        limits = (each for each in compared if each.is_a_limit and self._has_tries_left(each))
        for each in itertools.islice(limits, _MOST_LIMITS):
            for index in range(min(len(_numbers_in(base.inputs)), _MOST_NUMBERS)):
                if self._close_in(base, each, index):
                    break

    def _fits(self, inputs: Inputs) -> bool:
        return self._values.fits([*inputs.values.values(), inputs.receiver])

    def _has_tries_left(self, limit: Compared) -> bool:
        self._tries[limit.line, limit.wanted] += 1
        return self._tries[limit.line, limit.wanted] <= _TRIES_AT_A_LIMIT

    def _close_in(self, base: Trial, limit: Compared, index: int) -> bool:
        """Moves one number of the call until what is computed from it meets the limit."""
        number, seen = _numbers_in(base.inputs)[index], limit.seen
        step = limit.wanted - seen
        for _ in range(_STEPS_TO_A_LIMIT):
            other = type(number)(round(number + step, 9))
            inputs = _with_number(base.inputs, index, other)
            if other == number or not self._fits(inputs):
                break
            now = next((e.seen for e in self._comparisons.of(inputs) if e.is_like(limit)), None)
            if now == limit.wanted:
                for each in (other, other + 1, other - 1):
                    self._add(_with_number(base.inputs, index, each), VARIED)
                self._tries[limit.line, limit.wanted] += 1
                return True
            if now is None:
                # It went another way, so the step was too long.
                step /= 2
            elif now == seen:
                step *= _LONGER_STEP
            else:
                self._add(inputs, VARIED)
                step = (limit.wanted - now) * (other - number) / (now - seen)
                number, seen = other, now
        return False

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
