"""Adds rungs that show up small slips in a function, and rates the rungs on other slips."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from types import FunctionType
from typing import Callable, NamedTuple

from ....model.answers.compare import TOLERANCE, differ
from ....syntax.bindings import Definition
from ...calling.execute import CallResult
from ...tracing.branches import lines_of
from ..select.rungs import MOST_RUNGS, RungSelector, preference
from ..strategies.sequences import Sequences
from ..trial_runner import TrialRunner
from ..trials import VARIED, Ending, Trial
from . import mutants, operators
from .mutants import Mutant

_FEW_MUTANTS, _MOST_MUTANTS, _MOST_FOR_A_RATING = 40, 200, 20
_BASES_TO_AIM_FROM = 4
_BASES_TO_VARY = 20
_SEQUENCES_FOR_A_MUTANT = 2


class _Missed(NamedTuple):
    mutant: Mutant
    near: list[Trial]
    """Those that reach its line."""
    tried: set[str]


def _differs(one: CallResult, other: CallResult) -> bool:
    if one.answer.code == other.answer.code:
        return False
    if one.observed is None or other.observed is None:
        return True
    return differ(one.observed, other.observed, TOLERANCE)


def _reaching(mutant: Mutant, trials: Iterable[Trial]) -> list[Trial]:
    """Steps are not traced, so they may reach any line."""
    return [
        each
        for each in trials
        if not mutant.lines
        or each.inputs.ends_with is not None
        or not lines_of(each.arcs).isdisjoint(mutant.lines)
    ]


class Mutation:
    """The mutants of one function."""

    def __init__(self, runner: TrialRunner, function: FunctionType, node: Definition) -> None:
        self._runner = runner
        self._function = function
        self._node = node
        self._may_loop = any(isinstance(each, ast.While) for each in ast.walk(node))

    @contextlib.contextmanager
    def applied(self, mutant: Mutant) -> Iterator[None]:
        """A cache in front of the function must hold the answers of neither for the other."""
        self._clear_caches()
        try:
            with mutants.applied(self._function, mutant):
                yield
        finally:
            self._clear_caches()

    def _clear_caches(self) -> None:
        for each in self._runner.target.caches:
            each.cache_clear()

    def first_to_show(self, mutant: Mutant, trials: Iterable[Trial]) -> Trial | None:
        for trial in (each for each in trials if not each.is_an_accident):
            self._runner.meter.check()
            if trial.is_read or self._runner.read(trial).ending is not Ending.MISFIT:
                with self.applied(mutant):
                    done = self._runner.run(trial.script, self._may_loop, earlier=trial.done)
                if _differs(trial.done, done):
                    return trial
        return None

    def _mutants(self, edits: mutants.Edits, most: int) -> Iterable[Mutant]:
        return mutants.of_code(self._function, self._node, self._runner.target.owner, edits, most)

    def rate(self, rungs: list[Trial]) -> Iterator[bool]:
        """For each of the edits that are kept for rating, whether a rung shows it."""
        with_steps = [each for each in rungs if each.inputs.steps]
        for mutant in self._mutants(operators.for_rating, _MOST_FOR_A_RATING):
            yield bool(
                self.first_to_show(mutant, _unique([*_reaching(mutant, rungs), *with_steps]))
            )

    def for_choosing(self, is_thrifty: bool) -> Iterable[Mutant]:
        most = _FEW_MUTANTS if is_thrifty else _MOST_MUTANTS
        of_its_code = self._mutants(operators.for_choosing, most)
        return itertools.chain(mutants.of_defaults(self._function), of_its_code)

    def for_branches_in_a_line(self) -> Iterable[Mutant]:
        return self._mutants(operators.for_branches_in_a_line, _FEW_MUTANTS)


class Killing:
    """Adds rungs to a selection until they show each mutant, or a budget is spent."""

    def __init__(
        self,
        mutation: Mutation,
        selector: RungSelector,
        sequences: Sequences,
        budget: int,
        is_thrifty: bool,
    ) -> None:
        self._mutation = mutation
        self._selector = selector
        self._sequences = sequences
        self._chosen = selector.chosen
        self._runner = selector.explorer.runner
        self._budget = budget
        self._is_thrifty = is_thrifty
        self._most = max(MOST_RUNGS, len(self._runner.target.lines)) * (1 if is_thrifty else 2)
        self._limit = 0
        self._missed: list[_Missed] = []

    def run(self, wanted: Iterable[Mutant]) -> None:
        by_known_trials = functools.partial(self._by_known_trials, wanted)
        # Each has so many budgets of work in a thrifty search, and so many in a longer one.
        for name, run, thrifty, longer in (
            ("edits, on known calls", by_known_trials, 6, 20),
            ("edits, on aimed calls", self._by_aimed_trials, 3, 7),
            ("edits, on varied calls", self._by_varied_trials, 2, 7),
            ("edits, on sequences", self._by_sequences, 0, 10),
        ):
            if budgets := thrifty if self._is_thrifty else longer:
                self._limit = self._runner.work + self._budget * budgets
                with self._runner.meter.ledger.phase(name):
                    run()

    def _has_room(self) -> bool:
        return self._runner.work <= self._limit and len(self._chosen) < self._most

    def _is_shown(self, mutant: Mutant, trials: Iterable[Trial]) -> bool:
        if trial := self._mutation.first_to_show(mutant, trials):
            if trial.text not in self._chosen:
                trial.phase = self._runner.meter.ledger.current
            self._chosen[trial.text] = trial
        return trial is not None

    def _by_known_trials(self, wanted: Iterable[Mutant]) -> None:
        fit, chosen = _varied_first(self._selector.fit()), self._chosen
        for mutant in itertools.takewhile(lambda _: self._has_room(), wanted):
            if not self._is_shown(mutant, _reaching(mutant, chosen.values())):
                near = _reaching(mutant, fit)
                first = [trial for trial in near if trial.text not in chosen][: self._budget // 5]
                if not self._is_shown(mutant, first):
                    tried = {*chosen, *(trial.text for trial in first)}
                    self._missed.append(_Missed(mutant, near, tried))

    def _by_aimed_trials(self) -> None:
        aimed = functools.partial(_aimed_at, self._selector)
        self._missed = [each for each in self._missed if self._survives(each, aimed)]

    def _by_varied_trials(self) -> None:
        selector, budget, missed = self._selector, self._budget, self._missed
        variations = min(budget // 2, budget * 4 // max(sum(bool(e.near) for e in missed), 1))
        fit = _varied_first(selector.fit()) if missed else []

        def of_the_others(missing: _Missed) -> list[Trial]:
            untried = (each for each in fit if each.text not in missing.tried)
            return _reaching(missing.mutant, untried)[: budget // 2]

        missed = [each for each in missed if self._survives(each, of_the_others)]
        varied = functools.partial(_varied_from, selector, variations)
        self._missed = [each for each in missed if self._survives(each, varied)]

    def _survives(self, missing: _Missed, more: Callable[[_Missed], list[Trial]]) -> bool:
        if not (missing.near and self._has_room()):
            return True
        candidates = [*self._chosen.values(), *more(missing)]
        untried = [each for each in _unique(candidates) if each.text not in missing.tried]
        missing.tried.update(each.text for each in untried)
        return not self._is_shown(missing.mutant, _reaching(missing.mutant, untried))

    def _by_sequences(self) -> None:
        earlier = set(self._chosen)
        for mutant in (missing.mutant for missing in self._missed):
            added = [each for text, each in self._chosen.items() if text not in earlier]
            if self._has_room() and not self._is_shown(mutant, added):
                mutated = functools.partial(self._mutation.applied, mutant)
                found = self._sequences.showing(mutant.lines, mutated)
                for trial in itertools.islice(found, _SEQUENCES_FOR_A_MUTANT):
                    if trial.can_end_a_sequence and self._is_shown(mutant, [trial]):
                        break


def _best_first(selector: RungSelector, trials: list[Trial]) -> list[Trial]:
    return _varied_first(sorted(filter(selector.is_fit, _unique(trials)), key=preference))


def _aimed_at(selector: RungSelector, missed: _Missed) -> list[Trial]:
    explorer, mutant, bases = selector.explorer, missed.mutant, missed.near[:_BASES_TO_AIM_FROM]
    plain = bases[0].inputs
    # A line that reads a switch is reached whether the switch is on or not.
    for name in (each for each in mutant.names if each in explorer.parameters):
        if type(default := explorer.parameters[name].default) is bool:
            switched = replace(plain, values={**plain.values, name: not default})
            bases.insert(0, explorer.add(switched, VARIED))
    return _best_first(selector, [*bases, *explorer.aim.at(bases, mutant.constants, mutant.lines)])


def _varied_from(selector: RungSelector, variations: int, missed: _Missed) -> list[Trial]:
    bases = missed.near[:_BASES_TO_VARY]
    return _best_first(selector, [selector.explorer.vary_one(bases) for _ in range(variations)])


def _unique(trials: list[Trial]) -> Iterable[Trial]:
    return {each.text: each for each in trials}.values()


def _varied_first(trials: list[Trial]) -> list[Trial]:
    """Take turns between paths, and within a path between answers, so that a few go a long way."""
    turns: dict[object, int] = {}
    ranked = []
    for index, trial in enumerate(trials):
        path = (frozenset(trial.arcs), len(trial.other_arcs))
        look = path, trial.answer if trial.is_read else trial.text
        repeats = turns[look] = turns.get(look, -1) + 1
        turn = turns[path] = turns.get(path, -1) + (not repeats)
        ranked.append((turn + repeats * (1 if trial.ending is Ending.RETURNED else 3), index))
    return [trials[index] for _, index in sorted(ranked)]
