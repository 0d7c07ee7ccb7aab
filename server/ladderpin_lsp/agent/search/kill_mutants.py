"""Adds rungs that show up small slips in a function, and rates the rungs on other slips."""

from __future__ import annotations

import ast
import functools
import itertools
from collections.abc import Iterable
from dataclasses import replace
from types import FunctionType

from ...model.answers.compare import TOLERANCE, differ
from ...syntax.bindings import Definition
from ..execution.coverage import lines_of
from ..execution.execute import CallResult
from . import mutants, slips
from .mutants import Mutant
from .select_rungs import MOST_RUNGS, RungSelector, preference
from .sequences import Sequences
from .trial_runner import TrialRunner
from .trials import VARIED, Ending, Trial

_MOST_MUTANTS, _MOST_FOR_A_RATING = 200, 20
_BUDGETS_FOR_MUTANTS, _BUDGETS_FOR_SEQUENCES = 25, 10
_BASES_TO_AIM_FROM = 6
_BASES_TO_VARY = 20
_SEQUENCES_FOR_A_MUTANT = 2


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

    def _first_to_show(self, mutant: Mutant, trials: Iterable[Trial]) -> Trial | None:
        with mutants.applied(self._function, mutant):
            for trial in trials:
                done = self._runner.run(trial.script, traced=self._may_loop, earlier=trial.done)
                if _differs(trial.done, done):
                    return trial
        return None

    def _mutants(self, edits: mutants.Edits, most: int) -> Iterable[Mutant]:
        return mutants.of_code(self._function, self._node, self._runner.target.owner, edits, most)

    def rate(self, rungs: list[Trial]) -> tuple[bool, ...]:
        """For each of the edits that are kept for rating, whether a rung shows it."""
        with_steps = [each for each in rungs if each.inputs.steps]
        return tuple(
            bool(self._first_to_show(each, _unique([*_reaching(each, rungs), *with_steps])))
            for each in self._mutants(slips.for_rating, _MOST_FOR_A_RATING)
        )

    def kill(
        self, selector: RungSelector, sequences: Sequences, budget: int, is_longer: bool
    ) -> None:
        """By the trials that there are, then by new ones, then by a sequence of calls."""
        runner, chosen = self._runner, selector.chosen
        fit = _varied_first(selector.fit())
        limit = runner.work + budget * _BUDGETS_FOR_MUTANTS

        def has_room() -> bool:
            return runner.work <= limit and len(chosen) < MOST_RUNGS * (2 if is_longer else 1)

        def is_shown(mutant: Mutant, trials: Iterable[Trial]) -> bool:
            if trial := self._first_to_show(mutant, trials):
                chosen[trial.text] = trial
            return trial is not None

        missed = []
        defaults = mutants.of_defaults(self._function)
        for mutant in itertools.chain(defaults, self._mutants(slips.for_choosing, _MOST_MUTANTS)):
            if has_room() and not is_shown(mutant, _reaching(mutant, chosen.values())):
                near = _reaching(mutant, fit)
                if not is_shown(mutant, near[: budget // 3]):
                    missed.append((mutant, near, set(chosen)))
        reached, survivors = sum(bool(near) for _, near, _ in missed), []
        for mutant, near, tried in missed:
            candidates = [each for each in chosen.values() if each.text not in tried]
            if near and has_room():
                variations = min(budget // 2, budget * 4 // reached)
                candidates += self._aimed_at(mutant, near, selector, variations)
                candidates += near[budget // 3 :][: budget // 2]
            if not (has_room() and is_shown(mutant, _reaching(mutant, candidates))):
                survivors.append(mutant)
        limit, earlier = runner.work + budget * _BUDGETS_FOR_SEQUENCES, set(chosen)
        for mutant in survivors:
            if has_room() and not is_shown(mutant, [chosen[e] for e in chosen if e not in earlier]):
                mutated = functools.partial(mutants.applied, self._function, mutant)
                found = sequences.showing(mutant.lines, mutated)
                for trial in itertools.islice(found, _SEQUENCES_FOR_A_MUTANT):
                    if trial.can_end_a_sequence and is_shown(mutant, [trial]):
                        break

    def _aimed_at(
        self, mutant: Mutant, near: list[Trial], selector: RungSelector, variations: int
    ) -> list[Trial]:
        explorer, before = selector.explorer, len(self._runner.trials)
        bases = near[:_BASES_TO_AIM_FROM]
        # A line that reads a switch is reached whether the switch is on or not.
        for name in (each for each in mutant.names if each in explorer.parameters):
            if type(default := explorer.parameters[name].default) is bool:
                switched = replace(
                    near[0].inputs, values={**near[0].inputs.values, name: not default}
                )
                bases.insert(0, explorer.add(switched, VARIED))
        explorer.aim.at(bases, mutant.constants, mutant.lines)
        for _ in range(variations):
            explorer.vary_one(near[:_BASES_TO_VARY])
        fresh = list(self._runner.trials.values())[before:]
        return sorted(filter(selector.is_fit, fresh), key=preference)


def _unique(trials: list[Trial]) -> Iterable[Trial]:
    return {each.text: each for each in trials}.values()


def _varied_first(trials: list[Trial]) -> list[Trial]:
    """Take turns between paths, and within a path between answers, so that a few go a long way."""
    turns: dict[object, int] = {}
    ranked = []
    for index, trial in enumerate(trials):
        path = (frozenset(trial.arcs), len(trial.other_arcs))
        repeats = turns[path, trial.answer] = turns.get((path, trial.answer), -1) + 1
        turn = turns[path] = turns.get(path, -1) + (not repeats)
        ranked.append((turn + repeats * (1 if trial.ending is Ending.RETURNED else 3), index))
    return [trials[index] for _, index in sorted(ranked)]
