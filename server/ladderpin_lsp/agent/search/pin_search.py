"""Finds the calls to pin for one function, phase by phase."""

from __future__ import annotations

import contextlib
from contextlib import AbstractContextManager
from dataclasses import replace

from ...model.calls import Unsupported
from ...model.protocol.search import Found, Wanted
from ...model.refusals import Refusal, RefusalKind
from ...model.text import shorten
from ..integrations import frameworks
from ..objects.target import Target
from ..reading.exceptions import own_line
from ..reading.read_spec import Fields
from ..tracing.branches import lines_of
from .explorer import Explorer
from .exploring import explore
from .generate.objects import BadFactory
from .module_search import ModuleSearch, quick_reading
from .mutation.kill_mutants import Killing, Mutation
from .seeds import written_calls
from .select.intended_types import IntendedTypes
from .select.rungs import BESIDE_TESTS, USUAL, RungSelector, Unsteady
from .strategies import declared_values
from .trial_runner import Refused
from .trials import Trial

_MOST_ENTRANCES = 6
_LINES_A_BUDGET, _MOST_BUDGETS = 25, 3
"""A long function gets more."""
_USUAL_SHARE, _BESIDE_TESTS, _LEAST_BUDGET = 1 / 4, 1 / 12, 10
"""Of the budget, a thrifty search takes a share. It takes less for a function with tests."""
_LONGER_FOR_EDITS = 8
_COST_OF_A_DEAR_CALL, _LEAST_COST = 5000, 20


def find_calls(module: ModuleSearch, wanted: Wanted) -> Found:
    phase = module.meter.ledger.phase
    try:
        with module.restoring_globals():
            with phase("callers of helpers"):
                module.learn_from_callers(wanted.name)
            with phase("routes and commands"):
                target = module.target(wanted.name)
                ways = module.entrances(
                    target, lambda e: module.explorer(e, True, quick_reading({}))
                )
            found = _through(module, _worth_searching(ways, wanted), wanted)
            return found or _renewed(module, target, wanted, 1)
    except Refused as refused:
        return Found(wanted.name, refusal=_setup_failure(module.names.root) or refused.refusal)
    except BadFactory as error:
        return Found(wanted.name, refusal=Refusal(str(error), RefusalKind.BAD_SETTING))


def _setup_failure(root: str) -> Refusal | None:
    if (error := frameworks.setup_error()) is None:
        return None
    if refusal := frameworks.unsupported_in_the_application():
        return refusal
    place = own_line(error, root)
    why = f"making its application raised {type(error).__name__}" + (place and f" ({place})")
    return Refusal(f"{why}; give it what it needs under `env` or `setup`")


def _is_beside_tests(wanted: Wanted) -> bool:
    """Whether tests reach the function, and the search is a thrifty one that relies on them."""
    return wanted.effort == 1 and wanted.left_by_tests is not None


def _worth_searching(ways: list[Explorer], wanted: Wanted) -> list[Explorer]:
    """Beside tests, leaves out a way that reaches nothing which an earlier one does not."""
    if not _is_beside_tests(wanted):
        return ways[:_MOST_ENTRANCES]
    found: list[Explorer] = []
    for way in ways:
        if not any(way.arcs <= earlier.arcs for earlier in found):
            found.append(way)
    return found[:_MOST_ENTRANCES]


def _through(module: ModuleSearch, ways: list[Explorer], wanted: Wanted) -> Found | None:
    """Searches each route or command that leads to the function, and joins their calls."""
    found: list[Found] = []
    for way in ways:
        with contextlib.suppress(Refused):
            # The calls that it has already belong to no one way, so the first takes them.
            mine = replace(wanted, kept=(), given=(), given_earlier=()) if found else wanted
            found.append(_renewed(module, way.runner.target, mine, len(ways), way))
    if not found:
        return None
    keys = dict.fromkeys(key for each in found for key in each.fields)
    return Found(
        wanted.name,
        calls=tuple(dict.fromkeys(call for each in found for call in each.calls)),
        complete=True,
        caught=tuple(map(any, zip(*(each.caught for each in found)))),
        parts={
            part: any(each.parts.get(part) for each in found) for it in found for part in it.parts
        },
        fields={
            key: tuple(dict.fromkeys(name for e in found for name in e.fields.get(key, ())))
            for key in keys
        },
    )


def _renewed(
    module: ModuleSearch, target: Target, wanted: Wanted, ways: int, begun: Explorer | None = None
) -> Found:
    """Replaces stale calls, unless no call returns any more, so that they are all there is."""
    if suspects := [text for text in wanted.kept if text in wanted.replaceable]:
        # They get an explorer of their own, or the search would take them for examples.
        explorer = module.explorer(target, wanted.careful, quick_reading(wanted.fields))
        if stale := written_calls.stale_calls(explorer, suspects):
            kept = tuple(text for text in wanted.kept if text not in stale)
            with contextlib.suppress(Refused):
                afresh = replace(wanted, kept=kept, is_reshaped=True)
                return _Search(module, target, afresh, ways).run()
    return _Search(module, target, wanted, ways, None if wanted.kept else begun).run()


class _Search:
    """A usual search is thrifty, since a check searches each edit. A longer one is not."""

    def __init__(
        self,
        module: ModuleSearch,
        target: Target,
        wanted: Wanted,
        ways: int,
        begun: Explorer | None = None,
    ) -> None:
        """`begun` has looked for a way in already."""
        self._module = module
        self._target = target
        self._wanted = wanted
        self._ledger = module.meter.ledger
        self._is_thrifty = wanted.effort == 1
        with self._ledger.phase("objects"):
            reading = quick_reading(wanted.fields)
            self._explorer = begun or module.explorer(target, wanted.careful, reading)
        self._has_tests = _is_beside_tests(wanted)
        """If so, it needs only a few calls to show on a save, and those for what tests miss."""
        if self._has_tests:
            self._explorer.goal &= set(wanted.left_by_tests or ())
        length = min(max(len(target.lines) / _LINES_A_BUDGET, 1), _MOST_BUDGETS)
        self._whole_budget = int(module.request.budget * wanted.effort * length) // min(ways, 2)
        share = _BESIDE_TESTS if self._has_tests else _USUAL_SHARE if self._is_thrifty else 1
        self._budget = max(int(self._whole_budget * share), min(self._whole_budget, _LEAST_BUDGET))
        self._kept: list[Trial] = []
        self._from_tests: dict[str, str] = {}
        self._from_examples: set[str] = set()
        self._mutation: Mutation | None = None
        self._rungs: list[Trial] = []
        self._fields: Fields = {}

    def run(self) -> Found:
        with self._ledger.phase("written calls"):
            self._try_written_calls()
        self._explore()
        most = BESIDE_TESTS if self._has_tests else USUAL
        try:
            self._choose(RungSelector(self._explorer, self._kept, most))
        except Unsteady:
            self._choose(RungSelector(self._explorer, self._kept, most, is_wary=True))
        with self._ledger.phase("learning"):
            self._module.learn(self._explorer.runner, self._rungs)
        caught: list[bool] = []
        with self._ledger.phase("rating"), self._within(self._budget):
            caught.extend(self._mutation.rate(self._rungs) if self._mutation else ())
        self._ledger.count_rungs(trial.phase for trial in self._rungs)
        calls = tuple(trial.text for trial in self._rungs)
        reached = lines_of({arc for trial in self._rungs for arc in trial.arcs})
        shown = {part for trial in self._rungs for part in trial.parts_shown}
        parts = sorted({part for trial in self._rungs for part in trial.done.journal.parts})
        return Found(
            self._wanted.name,
            calls,
            from_examples=tuple(call for call in calls if call in self._from_examples),
            from_tests={call: self._from_tests[call] for call in calls if call in self._from_tests},
            fields={key: tuple(names) for key, names in self._fields.items()},
            complete=self._explorer.goal <= reached,
            caught=tuple(caught),
            parts={str(part): part in shown for part in parts},
        )

    def _within(self, budget: int) -> AbstractContextManager[None]:
        """Bounds a block by the cost of its calls, where a budget only counts them."""
        return self._module.meter.allowing(max(budget, _LEAST_COST) * _COST_OF_A_DEAR_CALL)

    def _explore(self) -> None:
        explorer = self._explorer
        with self._within(self._budget):
            explore(explorer, self._budget, stops_early=self._has_tests)
        if self._is_thrifty and not (explorer.has_returned() or self._has_tests):
            # It would get no rung at all.
            with self._within(self._whole_budget):
                explore(explorer, self._whole_budget, stops_early=True)
        with self._ledger.phase("hinted types"):
            IntendedTypes(explorer).try_them_together()

    def _choose(self, selector: RungSelector) -> None:
        """Raises Unsteady if it takes a wary selector."""
        phase, function = self._ledger.phase, self._target.function
        with phase("choosing"):
            selector.cover_branches()
        if function and (node := self._module.index.node_of(function)) and not self._wanted.careful:
            self._mutation = Mutation(self._explorer.runner, function, node)
        if self._mutation:
            self._add_rungs_for_edits(self._mutation, selector)
        if not self._wanted.kept or self._wanted.is_reshaped:
            with phase("limits and edges"), self._within(self._budget):
                self._add_limits_and_edges(selector)
        with phase("reading the rungs"):
            self._rungs, self._fields = selector.finish(self._is_thrifty)

    def _add_rungs_for_edits(self, mutation: Mutation, selector: RungSelector) -> None:
        sequences, is_thrifty = self._module.sequences(self._explorer), self._is_thrifty
        killing = Killing(mutation, selector, sequences, self._budget, is_thrifty)
        with self._within(self._budget * (1 if is_thrifty else _LONGER_FOR_EDITS)):
            if self._has_tests:
                killing.run(mutation.for_branches_in_a_line())
            else:
                killing.run(mutation.for_choosing(is_thrifty))

    def _try_written_calls(self) -> None:
        explorer, wanted, target = self._explorer, self._wanted, self._target
        known, names, trials = self._module.known, self._module.names, explorer.runner.trials
        for text in dict.fromkeys((*wanted.kept, *wanted.given_earlier, *wanted.given)):
            try:
                self._kept.append(written_calls.try_call(explorer, text, text in wanted.kept))
            except Unsupported as why:
                if text in wanted.given:
                    words = f"{shorten(text, 100)} cannot be pinned: {why}"
                    raise Refused(Refusal(words, RefusalKind.UNUSABLE_CALL)) from None
        with self._within(self._budget):
            for inputs, test in known.from_tests(target, names):
                before = len(trials)
                explorer.add_written([inputs])
                self._from_tests.update(dict.fromkeys(list(trials)[before : before + 1], test))
            for inputs in known.from_examples(target, names):
                before = len(trials)
                explorer.add_written([inputs])
                self._from_examples.update(list(trials)[before:])
            explorer.add_written(known.from_callers(target))

    def _add_limits_and_edges(self, selector: RungSelector) -> None:
        module, clues = self._module, self._explorer.clues
        models = (frameworks.columns_of(kind, module.names) for kind in clues.mentioned_classes)
        declared = [limit for model in models for each in model or () for limit in each.limits]
        if not self._has_tests:
            for trial in declared_values.worth_pinning(self._explorer):
                selector.choose(trial)
        selector.add_limits([*self._target.limits, *declared])
        selector.cover_options()
        if not self._has_tests:
            selector.add_edges([*clues.table, *module.index.table_values] if clues.table else [])
