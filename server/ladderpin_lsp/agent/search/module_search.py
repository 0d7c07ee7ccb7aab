"""Starts the search of each function of one module, and passes on what each search learns."""

from __future__ import annotations

import ast
import contextlib
import inspect
import random
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from types import ModuleType
from typing import Callable

from ...model.calls import REQUEST, Script, Step, Value
from ...model.protocol.search import SearchJob, SearchRequest, Wanted
from ...model.refusals import Refusal
from ...syntax.statements import placed_in
from ..calling.execute import CallResult, execute
from ..calling.fitted_call import Performer
from ..integrations import frameworks
from ..objects import adapters
from ..objects.inspecting import is_usable
from ..objects.names import Names, Unbound
from ..objects.target import CONSTRUCTORS, Target, constructor, locate
from ..reading.read_spec import LIMITS, QUICK, Fields, ReadSpec, spelled
from ..sandbox.guard import Guard
from ..world.journal import Want
from .explorer import Explorer
from .exploring import explore
from .generate.objects import Objects
from .generate.values import Values
from .meter import Meter
from .module_index import ModuleIndex
from .seeds import addresses
from .seeds.clues import Clues
from .seeds.example_names import local_values
from .seeds.examples import Examples
from .seeds.known_calls import KnownCalls
from .select.rungs import RungSelector
from .strategies.comparisons import Comparisons
from .strategies.sequences import Sequences
from .strategies.sweeps import find_a_way_in
from .strategies.world_inputs import Scene, Scenery
from .trial_runner import CPU_IN_A_SEARCH, LARGE, Refused, TrialRunner
from .trials import CHANGING, Ending, Trial

_MOST_ENTRANCES_TRIED = 12
_THRIFT, _WORK_FOR_A_WAY = 5, 150_000
_MOST_CALLERS_HEARD, _MOST_TRIALS_LEARNT_FROM = 3, 8


def quick_reading(earlier: Fields) -> ReadSpec:
    return ReadSpec({LIMITS: spelled(QUICK)}, searching=True, earlier=earlier)


class ModuleSearch:
    def __init__(
        self,
        module: ModuleType,
        tree: ast.Module,
        examples: Examples,
        request: SearchRequest,
        guard: Guard,
    ) -> None:
        self.names = Names(module, request.tree.root)
        self.index = ModuleIndex(module, tree)
        self.meter = Meter()
        self.request = request
        self._examples = examples
        self._guard = guard
        self._written_values = list(local_values(self.names, examples.values))
        self._is_thrifty = bool(request.wanted) and all(e.effort == 1 for e in request.wanted)
        self._budget = request.budget // (_THRIFT if self._is_thrifty else 1)
        """For what comes before the search of a function."""
        self._objects = Objects(
            self.names, request.factories, self._primed, self._budget // 2, self._run
        )
        self.known = KnownCalls(
            examples, request.from_tests, self._objects.has_factory, addresses.takes_addresses(tree)
        )
        self._globals = dict(vars(module))
        self._heard = {wanted.name for wanted in request.wanted}
        self._scenes: dict[Want, Scene] = {}
        for framework in frameworks.every():
            framework.follow_templates()

    def in_order(self) -> list[Wanted]:
        """Those that teach the most come first: examples, constructors, changers, public names."""

        def rank(wanted: Wanted) -> tuple[bool, ...]:
            name = wanted.name.rpartition(".")[2]
            private = name[0] == "_" and name not in CHANGING
            changes = name.startswith(CHANGING) or self.index.assigns_to_an_attribute(name)
            has_examples = name in self._examples.scripts
            return name not in CONSTRUCTORS, private, not changes, not has_examples

        return sorted(self.request.wanted, key=rank)

    def knowledge(self, name: str) -> object:
        """What the searches so far have learnt that could help this function's."""
        with contextlib.suppress(Refused):
            target = self.target(name)
            states = self._objects.states(target.owner)
            return len(self.known.from_callers(target)), [len(state.steps) for state in states]
        return None

    @contextlib.contextmanager
    def restoring_globals(self) -> Iterator[None]:
        try:
            yield
        finally:
            vars(self.names.module).update(self._globals)

    def open(
        self, job: SearchJob, constants: list[Value], attach: Callable[[TrialRunner], None]
    ) -> list[Explorer]:
        """Starts a search that is driven from outside, and favours `constants`.

        It gives an explorer for each way into the function. `attach` gets each runner before its
        first call. Raises Refused.
        """
        self.meter = Meter(job.work_to_prepare)
        self.learn_from_callers(job.name)
        target, question = self.target(job.name), ReadSpec(job.fields, searching=True)

        def explorer_of(way: Target) -> Explorer:
            explorer = self.explorer(way, job.careful, question, constants)
            attach(explorer.runner)
            return explorer

        if explorers := self.entrances(target, explorer_of):
            return explorers
        explorer = explorer_of(target)
        with self.meter.preparing():
            explorer.add_written(self.known.of(target, self.names))
        return [explorer]

    def learn_from_callers(self, name: str) -> None:
        """Collects real arguments for a private function from callers that are not searched."""
        callers = self.index.callers_of_a_private(name)[:_MOST_CALLERS_HEARD]
        for caller in [each for each in callers if each not in self._heard]:
            self._heard.add(caller)
            with contextlib.suppress(Refused):
                explorer = self._primed(self.target(caller))
                with self.meter.preparing():
                    explore(explorer, self._budget // 6, self._is_thrifty)
                self.learn(explorer.runner, RungSelector(explorer, []).fit())

    def learn(self, runner: TrialRunner, chosen: list[Trial]) -> None:
        """Notes what these calls pass to other functions, and what they return and change."""
        runner.tracer.on_call = self.known.note_a_call
        for trial in [e for e in chosen if e.ending is Ending.RETURNED][:_MOST_TRIALS_LEARNT_FROM]:
            runner.run(runner.read(trial).script, read_if=lambda _: False)
            self.known.note_a_result(trial.result)
            self._objects.learn(runner.target.owner, trial)

    def target(self, name: str) -> Target:
        self.names = self.names.about(name)
        try:
            target = locate(self.names, name)
        except Unbound:
            raise Refused(Refusal("it is not defined once its module is imported")) from None
        if target.function and not self.names.is_own_file(target.function.__code__.co_filename):
            raise Refused(
                Refusal("once its module is imported, the name means something from a library")
            )
        owner = target.owner
        if owner is None:
            return target
        if not is_usable(owner):
            why = f"the metaclass of `{owner.__name__}` keeps it from being hashed or compared"
            raise Refused(Refusal(why))
        if owner.__module__ != self.names.module.__name__ and not self.index.node_of(
            target.function
        ):
            raise Refused(
                Refusal("once its module is imported, its class is replaced from elsewhere")
            )
        if name.endswith(CONSTRUCTORS) and inspect.isabstract(owner):
            return self._through_a_subclass(target, owner)
        return target

    def _through_a_subclass(self, target: Target, owner: type) -> Target:
        for kind in self._objects.family(owner):
            if not inspect.isabstract(kind) and (path := self.names.path_of(kind)):
                return constructor(kind, path, target.name, target.function)
        return target

    def entrances(
        self, target: Target, explorer_of: Callable[[Target], Explorer]
    ) -> list[Explorer]:
        """Tries the ways in through a framework, and keeps those on which the function runs."""
        if self._guard.world is None or not (target.function or target.is_a_class):
            return []
        frameworks.open_routes(self.names)
        found = [way for e in frameworks.in_use() for way in e.entrances(target, self.names)]
        working = []
        for explorer in map(explorer_of, found[:_MOST_ENTRANCES_TRIED]):
            with self.meter.preparing(), self._thriftily():
                find_a_way_in(explorer, self._budget // 2)
            if any(trial.arcs for trial in explorer.runner.trials.values()) or (
                target.is_a_class and explorer.has_returned()
            ):
                working.append(explorer)
        if target.is_a_class and not working and (found or hasattr(target.owner, "as_view")):
            why = "none of its URLs answered" if found else "no URL leads to it"
            is_a_view = hasattr(target.owner, "as_view")
            raise Refused(Refusal(why if is_a_view else "no input was found that it accepts"))
        return working

    def _thriftily(self) -> AbstractContextManager[None]:
        return (
            self.meter.allowing(_WORK_FOR_A_WAY) if self._is_thrifty else contextlib.nullcontext()
        )

    def sequences(self, explorer: Explorer) -> Sequences:
        return Sequences(explorer, self._objects.calls(explorer.runner.target.owner))

    def explorer(
        self, target: Target, careful: bool, question: ReadSpec, constants: Sequence[Value] = ()
    ) -> Explorer:
        rng, owner = random.Random(target.name), target.owner
        clues = Clues(self.names, rng)
        if node := self.index.node_of(target.function):
            clues.read(node, owner, self.index.functions)
        clues.constants[:0] = constants
        clues.of_its_class = (
            [] if owner is None else self.index.numbers_by_class.get(owner.__name__, [])
        )
        world = self._guard.world
        is_for_a_route = target.access == REQUEST
        scenery = Scenery(world, self.names, clues, self._scenes, is_for_a_route) if world else None

        def rows(kind: type | None) -> list[Value]:
            return list(scenery.rows_of(kind)) if scenery and kind is not None else []

        values = Values(
            rng, lambda kind: rows(kind) or self._objects.instances(kind), self._objects.siblings
        )
        values.keys = clues.keys
        used = (name for each in target.parameters for name in clues.foreign_attributes(each.name))
        values.attributes = sorted(set(used))[:8]
        values.largest = LARGE if careful else values.largest
        name = target.path.rpartition(".")[2]
        numbers = [each for each in clues.constants if type(each) in (int, float)]
        near = local_values(self.names, self._examples.near.get(name, []))
        values.add_pool([*near, *adapters.examples_with(clues.keys)], 40)
        values.add_pool([*clues.constants, *(each + step for each in numbers for step in (-1, 1))])
        values.add_pool(clues.characters())
        values.add_pool(self._written_values, 30)
        values.add_pool(clues.texts(" ".join([target.name, *(e.name for e in target.parameters)])))
        values.add_pool(clues.table, 150)
        values.add_pool(self.index.table_values if clues.table else (), 60)
        values.add_pool(self.known.returned, 20)
        values.add_pool(clues.distant, 30)
        receivers = []
        if target.needs_receiver:
            by_hand = self._objects.has_factory(owner)
            receivers = ([] if by_hand else rows(owner)) or self._objects.receivers(target)
        performer = Performer(self.names, question, self._guard)
        runner = TrialRunner(target, performer, self._guard, self.meter)
        runner.reads_lazily = self._is_thrifty

        def make_step() -> Step | None:
            return None if owner is None else self._objects.step(owner, values, rng)

        watched = list(self.index.with_its_helpers(target, clues))
        comparisons = Comparisons(runner, watched)
        explorer = Explorer(runner, values, clues, rng, receivers, make_step, scenery, comparisons)
        explorer.lines_of_helpers = {e.node.lineno for h in watched for e in placed_in(h.node.body)}
        if target.needs_receiver and not self._objects.has_factory(owner):
            explorer.states += self._objects.states(owner)
        return explorer

    def _primed(self, target: Target) -> Explorer:
        explorer = self.explorer(target, careful=True, question=quick_reading({}))
        with self.meter.preparing():
            explorer.add_written(self.known.of(target, self.names))
        return explorer

    def _run(self, script: Script) -> CallResult:
        performer = Performer(self.names, quick_reading({}), self._guard)
        return execute(performer.call(script), self._guard, CPU_IN_A_SEARCH)
