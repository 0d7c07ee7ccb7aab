"""Finds the calls to pin for one function, phase by phase."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import Callable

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
from .select.rungs import RungSelector
from .trial_runner import Refused
from .trials import Trial

_MOST_ENTRANCES = 5
_LINES_A_BUDGET, _MOST_BUDGETS = 25, 3
"""A long function gets more."""


def find_calls(module: ModuleSearch, wanted: Wanted, is_a_first_try: bool = False) -> Found:
    """A first try that leaves lines unreached tries no mutants, which cost the most."""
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
            found = _through(module, [way.runner.target for way in ways[:_MOST_ENTRANCES]], wanted)
            return found or _renewed(module, target, wanted, 1, is_a_first_try)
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


def _through(module: ModuleSearch, ways: list[Target], wanted: Wanted) -> Found | None:
    """Searches each route or command that leads to the function, and joins their calls."""
    found: list[Found] = []
    for way in ways:
        with contextlib.suppress(Refused):
            # The calls that it has already belong to no one way, so the first takes them.
            mine = replace(wanted, kept=(), given=(), given_earlier=()) if found else wanted
            found.append(_renewed(module, way, mine, len(ways), False))
    if not found:
        return None
    keys = dict.fromkeys(key for each in found for key in each.fields)
    return Found(
        wanted.name,
        calls=tuple(dict.fromkeys(call for each in found for call in each.calls)),
        complete=True,
        caught=tuple(map(any, zip(*(each.caught for each in found)))),
        fields={
            key: tuple(dict.fromkeys(name for e in found for name in e.fields.get(key, ())))
            for key in keys
        },
    )


def _renewed(
    module: ModuleSearch, target: Target, wanted: Wanted, ways: int, is_a_first_try: bool
) -> Found:
    """Replaces stale calls, unless no call returns any more, so that they are all there is."""
    if suspects := [text for text in wanted.kept if text in wanted.replaceable]:
        # They get an explorer of their own, or the search would take them for examples.
        explorer = module.explorer(target, wanted.careful, quick_reading(wanted.fields))
        if stale := written_calls.stale_calls(explorer, suspects):
            kept = tuple(text for text in wanted.kept if text not in stale)
            with contextlib.suppress(Refused):
                afresh = replace(wanted, kept=kept, is_reshaped=True)
                return _Search(module, target, afresh, ways, is_a_first_try).run()
    return _Search(module, target, wanted, ways, is_a_first_try).run()


class _Search:
    def __init__(
        self, module: ModuleSearch, target: Target, wanted: Wanted, ways: int, is_a_first_try: bool
    ) -> None:
        self._module = module
        self._target = target
        self._wanted = wanted
        self._is_a_first_try = is_a_first_try
        self._ledger = module.meter.ledger
        budget = module.request.budget * wanted.effort // min(ways, 2)
        length = min(max(len(target.lines) / _LINES_A_BUDGET, 1), _MOST_BUDGETS)
        self._budget = int(budget * length)
        with self._ledger.phase("objects"):
            reading = quick_reading(wanted.fields)
            self._explorer: Explorer = module.explorer(target, wanted.careful, reading)
        self._kept: list[Trial] = []
        self._from_tests: dict[str, str] = {}
        self._from_examples: set[str] = set()
        self._mutation: Mutation | None = None
        self._is_put_off = False
        self._rungs: list[Trial] = []
        self._fields: Fields = {}
        self._caught: tuple[bool, ...] = ()

    def run(self) -> Found:
        with self._ledger.phase("written calls"):
            self._try_written_calls()
        explore(self._explorer, self._budget)
        phases: dict[str, Callable[[], None]] = {
            "hinted types": IntendedTypes(self._explorer).try_them_together,
            "choosing": self._cover_branches,
            "small edits": self._show_small_edits,
            "limits and edges": self._add_limits_and_edges,
            "reading the rungs": self._finish,
            "rating": self._rate,
        }
        for name, run in phases.items():
            with self._ledger.phase(name):
                run()
        self._ledger.count_rungs(trial.phase for trial in self._rungs)
        calls = tuple(trial.text for trial in self._rungs)
        return Found(
            self._wanted.name,
            calls,
            from_examples=tuple(call for call in calls if call in self._from_examples),
            from_tests={call: self._from_tests[call] for call in calls if call in self._from_tests},
            fields={key: tuple(names) for key, names in self._fields.items()},
            complete=not self._is_put_off and self._reach_every_line(self._rungs),
            caught=self._caught,
        )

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
        for inputs, test in known.from_tests(target, names):
            before = len(trials)
            explorer.add_written([inputs])
            self._from_tests.update(dict.fromkeys(list(trials)[before : before + 1], test))
        explorer.add_written(known.from_examples(target, names))
        self._from_examples = set(trials)
        explorer.add_written(known.from_callers(target))

    def _cover_branches(self) -> None:
        self._selector = RungSelector(self._explorer, self._kept)
        self._selector.cover_branches()

    def _show_small_edits(self) -> None:
        function, chosen = self._target.function, list(self._selector.chosen.values())
        self._is_put_off = self._is_a_first_try and not self._reach_every_line(chosen)
        node = self._module.index.node_of(function)
        if node and function and not (self._wanted.careful or self._is_put_off):
            self._mutation = Mutation(self._explorer.runner, function, node)
            killing = Killing(self._mutation, self._selector, self._budget, self._wanted.effort > 1)
            killing.run(self._module.sequences(self._explorer))

    def _add_limits_and_edges(self) -> None:
        if self._wanted.kept and not self._wanted.is_reshaped:
            return
        module, clues = self._module, self._explorer.clues
        models = (frameworks.columns_of(kind, module.names) for kind in clues.mentioned_classes)
        declared = [limit for model in models for each in model or () for limit in each.limits]
        self._selector.add_limits([*self._target.limits, *declared])
        self._selector.add_edges([*clues.table, *module.index.table_values] if clues.table else [])

    def _finish(self) -> None:
        self._rungs, self._fields = self._selector.finish()
        self._module.learn(self._explorer.runner, self._rungs)

    def _rate(self) -> None:
        self._caught = self._mutation.rate(self._rungs) if self._mutation else ()

    def _reach_every_line(self, trials: list[Trial]) -> bool:
        return self._target.lines <= lines_of({arc for trial in trials for arc in trial.arcs})
