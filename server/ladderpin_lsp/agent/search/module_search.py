"""Finds rungs for the functions of one module, passing on what each search learns."""

from __future__ import annotations

import ast
import contextlib
import inspect
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from types import FrameType, FunctionType, ModuleType
from typing import Callable

from ...model.calls import Script, Step, Unsupported, Value, parse_script
from ...model.protocol.search import Found, SearchJob, SearchRequest, Wanted
from ...model.refusals import Refusal, RefusalKind
from ...model.text import shorten
from ...syntax.bindings import DEFS, Definition
from ...syntax.statements import placed_in
from ..calling.execute import CallResult, execute
from ..calling.fitted_call import Performer
from ..integrations import frameworks
from ..objects import adapters
from ..objects.inspecting import is_usable
from ..objects.literals import literal
from ..objects.names import Names, Unbound
from ..objects.target import CONSTRUCTORS, Target, constructor, locate, undecorated
from ..reading.exceptions import own_line
from ..reading.read_spec import LIMITS, QUICK, Fields, ReadSpec, spelled
from ..sandbox.guard import Guard
from ..tracing.branches import lines_of
from ..world.journal import Want
from .explorer import Explorer
from .generate.objects import BadFactory, Objects
from .generate.values import Values
from .meter import Meter
from .mutation.kill_mutants import Killing, Mutation
from .seeds import addresses, written_calls
from .seeds.clues import Clues, whole_numbers_in
from .seeds.example_names import local_script, local_values
from .seeds.examples import Examples
from .select.intended_types import IntendedTypes
from .select.rungs import RungSelector
from .strategies.comparisons import Comparisons, Watched
from .strategies.sequences import Sequences
from .strategies.world_inputs import Scene, Scenery
from .trial_runner import CPU_IN_A_SEARCH, LARGE, Refused, TrialRunner
from .trials import CHANGING, Ending, Inputs, Trial, inputs_of

_MOST_ENTRANCES_TRIED, _MOST_ENTRANCES = 12, 5
_MOST_HELPERS_WATCHED = 8
_LINES_A_BUDGET, _MOST_BUDGETS = 25, 3
"""A long function gets more."""


def _quick(earlier: Fields) -> ReadSpec:
    return ReadSpec({LIMITS: spelled(QUICK)}, searching=True, earlier=earlier)


def _reach_every_line(target: Target, trials: Iterable[Trial]) -> bool:
    return target.lines <= lines_of({arc for each in trials for arc in each.arcs})


class ModuleSearch:
    def __init__(
        self,
        module: ModuleType,
        tree: ast.Module,
        examples: Examples,
        request: SearchRequest,
        guard: Guard,
    ) -> None:
        self._names = Names(module, request.tree.root)
        self._examples = examples
        self._request = request
        self._guard = guard
        self._meter = Meter()
        nodes = [each for each in ast.walk(tree) if isinstance(each, DEFS)]
        self._by_line = {min([n.lineno, *(d.lineno for d in n.decorator_list)]): n for n in nodes}
        self._helpers: dict[str, Definition] = {each.name: each for each in reversed(nodes)}
        self._module_values = [
            each.value
            for top in tree.body
            if isinstance(top, (ast.Expr, ast.Assign)) and not isinstance(top.value, ast.Constant)
            for each in ast.walk(top)
            if isinstance(each, ast.Constant) and isinstance(each.value, (str, int, float))
        ]
        self._numbers_by_class = {
            each.name: whole_numbers_in(each)
            for each in ast.walk(tree)
            if isinstance(each, ast.ClassDef)
        }
        self._written_values = list(local_values(self._names, examples.values))
        self._passed: dict[int, list[dict[str, Value]]] = {}
        self._returned: list[Value] = []
        self._takes_addresses = addresses.takes_addresses(tree)
        self._objects = Objects(
            self._names, request.factories, self._primed, request.budget // 2, self._run
        )
        self._globals = dict(vars(module))
        self._heard = {each.name for each in request.wanted}
        self._scenes: dict[Want, Scene] = {}

    def in_order(self) -> list[Wanted]:
        """Those that teach the most come first: examples, constructors, changers, public names."""

        def rank(wanted: Wanted) -> tuple[bool, ...]:
            name = wanted.name.rpartition(".")[2]
            private = name[0] == "_" and name not in CHANGING
            changes = name.startswith(CHANGING) or self._assigns_to_self(name)
            first = name in CONSTRUCTORS, changes, name in self._examples.scripts
            return (not first[0], private, not first[1], not first[2])

        return sorted(self._request.wanted, key=rank)

    def _assigns_to_self(self, name: str) -> bool:
        nodes = ast.walk(self._helpers[name]) if name in self._helpers else ()
        return any(isinstance(e, ast.Attribute) and isinstance(e.ctx, ast.Store) for e in nodes)

    def knowledge(self, name: str) -> object:
        """What the searches so far have learnt that could help this function's."""
        with contextlib.suppress(Refused):
            target = self._target(name)
            passed = self._passed.get(id(target.function.__code__), ()) if target.function else ()
            return len(passed), [len(each.steps) for each in self._objects.states(target.owner)]
        return None

    def search(self, wanted: Wanted, is_a_first_try: bool = False) -> Found:
        """A first try that leaves lines unreached tries no mutants, which cost the most."""
        try:
            self._learn_from_callers(wanted.name)
            target = self._target(wanted.name)
            found = self._through_entrances(target, wanted)
            return found or self._search(target, wanted, is_a_first_try=is_a_first_try)
        except Refused as refused:
            return Found(wanted.name, refusal=self._setup_failure() or refused.refusal)
        except BadFactory as error:
            return Found(wanted.name, refusal=Refusal(str(error), RefusalKind.BAD_SETTING))
        finally:
            vars(self._names.module).update(self._globals)

    def open(
        self, job: SearchJob, constants: list[Value], attach: Callable[[TrialRunner], None]
    ) -> list[Explorer]:
        """Starts a search that is driven from outside, and favours `constants`.

        It gives an explorer for each way into the function. `attach` gets each runner before its
        first call. Raises Refused.
        """
        self._meter = Meter(job.work_to_prepare)
        self._learn_from_callers(job.name)
        target, question = self._target(job.name), ReadSpec(job.fields, searching=True)

        def explorer_of(way: Target) -> Explorer:
            explorer = self._explorer(way, job.careful, question, constants)
            attach(explorer.runner)
            return explorer

        if explorers := self._entrances(target, explorer_of):
            return explorers
        explorer = explorer_of(target)
        with self._meter.preparing():
            explorer.add_written(self._written(target))
        return [explorer]

    def _learn_from_callers(self, name: str) -> None:
        """From those that are not searched here in any case."""
        for caller in [each for each in self._callers_of(name)[:3] if each not in self._heard]:
            self._heard.add(caller)
            with contextlib.suppress(Refused):
                explorer = self._primed(self._target(caller))
                with self._meter.preparing():
                    explorer.explore(self._request.budget // 6)
                self._learn(explorer.runner, RungSelector(explorer, []).fit())

    def _callers_of(self, name: str) -> list[str]:
        """A private function has no examples but the arguments that it is really passed."""
        owner, _, word = name.rpartition(".")
        return [
            f"{owner}.{caller}" if owner else caller
            for caller, node in self._helpers.items()
            if word[0] == "_" and caller != word and not word.endswith("__")
            if any(word in (getattr(e, "id", 0), getattr(e, "attr", 0)) for e in ast.walk(node))
        ]

    def _target(self, name: str) -> Target:
        self._names = self._names.about(name)
        try:
            target = locate(self._names, name)
        except Unbound:
            raise Refused(Refusal("it is not defined once its module is imported")) from None
        if target.function and not self._names.is_own_file(target.function.__code__.co_filename):
            raise Refused(
                Refusal("once its module is imported, the name means something from a library")
            )
        owner = target.owner
        if owner is None:
            return target
        if not is_usable(owner):
            why = f"the metaclass of `{owner.__name__}` keeps it from being hashed or compared"
            raise Refused(Refusal(why))
        if owner.__module__ != self._names.module.__name__ and not self._node(target):
            raise Refused(
                Refusal("once its module is imported, its class is replaced from elsewhere")
            )
        if name.endswith(CONSTRUCTORS) and inspect.isabstract(owner):
            return self._through_a_subclass(target, owner)
        return target

    def _run(self, script: Script) -> CallResult:
        performer = Performer(self._names, _quick({}), self._guard)
        return execute(performer.call(script), self._guard, CPU_IN_A_SEARCH)

    def _setup_failure(self) -> Refusal | None:
        if (error := frameworks.setup_error()) is None:
            return None
        if refusal := frameworks.unsupported_in_the_application():
            return refusal
        place = own_line(error, self._names.root)
        why = f"making its application raised {type(error).__name__}" + (place and f" ({place})")
        return Refusal(f"{why}; give it what it needs under `env` or `setup`")

    def _entrances(
        self, target: Target, explorer_of: Callable[[Target], Explorer]
    ) -> list[Explorer]:
        """Tries the ways in through a framework, and keeps those on which the function runs."""
        if self._guard.world is None or target.function is None:
            return []
        frameworks.open_routes(self._names)
        found = [way for e in frameworks.in_use() for way in e.entrances(target, self._names)]
        working = []
        for explorer in map(explorer_of, found[:_MOST_ENTRANCES_TRIED]):
            with self._meter.preparing():
                explorer.find_a_way_in(self._request.budget // 2)
            if any(each.arcs for each in explorer.runner.trials.values()):
                working.append(explorer)
        return working

    def _through_entrances(self, target: Target, wanted: Wanted) -> Found | None:
        found: list[Found] = []
        working = self._entrances(target, lambda way: self._explorer(way, True, _quick({})))
        ways = [explorer.runner.target for explorer in working[:_MOST_ENTRANCES]]
        for way in ways:
            with contextlib.suppress(Refused):
                # The calls that it has already belong to no one way, so the first takes them.
                mine = replace(wanted, kept=(), given=(), given_earlier=()) if found else wanted
                found.append(self._search(way, mine, len(ways)))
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

    def _search(
        self, target: Target, wanted: Wanted, shares: int = 1, is_a_first_try: bool = False
    ) -> Found:
        """Replaces stale calls, unless no call returns any more, so that they are all there is."""
        if suspects := [text for text in wanted.kept if text in wanted.replaceable]:
            # They get an explorer of their own, or the search would take them for examples.
            explorer = self._explorer(target, wanted.careful, _quick(wanted.fields))
            if stale := written_calls.stale_calls(explorer, suspects):
                kept = tuple(text for text in wanted.kept if text not in stale)
                with contextlib.suppress(Refused):
                    afresh = replace(wanted, kept=kept, is_reshaped=True)
                    return self._search_from(target, afresh, shares, is_a_first_try)
        return self._search_from(target, wanted, shares, is_a_first_try)

    def _search_from(
        self, target: Target, wanted: Wanted, shares: int, is_a_first_try: bool
    ) -> Found:
        budget = self._request.budget * wanted.effort // min(shares, 2)
        budget = int(budget * min(max(len(target.lines) / _LINES_A_BUDGET, 1), _MOST_BUDGETS))
        explorer = self._explorer(target, wanted.careful, _quick(wanted.fields))
        runner, clues, kept = explorer.runner, explorer.clues, []
        for text in dict.fromkeys((*wanted.kept, *wanted.given_earlier, *wanted.given)):
            try:
                kept.append(written_calls.try_call(explorer, text, text in wanted.kept))
            except Unsupported as why:
                if text in wanted.given:
                    words = f"{shorten(text, 100)} cannot be pinned: {why}"
                    raise Refused(Refusal(words, RefusalKind.UNUSABLE_CALL)) from None
        from_tests: dict[str, str] = {}
        for inputs, test in self._from_tests(target):
            known = len(runner.trials)
            explorer.add_written([inputs])
            from_tests.update(dict.fromkeys(list(runner.trials)[known : known + 1], test))
        explorer.add_written(self._from_examples(target))
        from_examples = set(runner.trials)
        explorer.add_written(self._from_callers(target))
        explorer.explore(budget)
        IntendedTypes(explorer).try_them_together()
        selector = RungSelector(explorer, kept)
        selector.cover_branches()
        node = self._node(target)
        is_put_off = is_a_first_try and not _reach_every_line(target, selector.chosen.values())
        mutation = None
        if node and target.function and not (wanted.careful or is_put_off):
            mutation = Mutation(runner, target.function, node)
            Killing(mutation, selector, budget, wanted.effort > 1).run(self.sequences(explorer))
        if not wanted.kept or wanted.is_reshaped:
            selector.add_limits([*target.limits, *self._declared_limits(clues)])
            selector.add_edges([*clues.table, *self._module_values] if clues.table else [])
        chosen, fields = selector.finish()
        self._learn(runner, chosen)
        return Found(
            wanted.name,
            calls=tuple(each.text for each in chosen),
            from_examples=tuple(each.text for each in chosen if each.text in from_examples),
            from_tests={e.text: from_tests[e.text] for e in chosen if e.text in from_tests},
            fields={key: tuple(names) for key, names in fields.items()},
            complete=not is_put_off and _reach_every_line(target, chosen),
            caught=mutation.rate(chosen) if mutation else (),
        )

    def sequences(self, explorer: Explorer) -> Sequences:
        return Sequences(explorer, self._objects.calls(explorer.runner.target.owner))

    def _declared_limits(self, clues: Clues) -> Iterator[float]:
        for kind in clues.mentioned_classes:
            yield from (
                limit
                for each in frameworks.columns_of(kind, self._names) or ()
                for limit in each.limits
            )

    def _node(self, target: Target) -> Definition | None:
        return self._node_of(target.function) if target.function else None

    def _node_of(self, function: FunctionType) -> Definition | None:
        code = function.__code__
        is_here = code.co_filename == self._names.module.__file__
        return self._by_line.get(code.co_firstlineno) if is_here else None

    def _through_a_subclass(self, target: Target, owner: type) -> Target:
        for kind in self._objects.family(owner):
            if not inspect.isabstract(kind) and (path := self._names.path_of(kind)):
                return constructor(kind, path, target.name, target.function)
        return target

    def _explorer(
        self, target: Target, careful: bool, question: ReadSpec, constants: Sequence[Value] = ()
    ) -> Explorer:
        rng, owner = random.Random(target.name), target.owner
        clues = Clues(self._names, rng)
        if node := self._node(target):
            clues.read(node, owner, self._helpers)
        clues.constants[:0] = constants
        clues.of_its_class = [] if owner is None else self._numbers_by_class.get(owner.__name__, [])
        world = self._guard.world
        scenery = Scenery(world, self._names, clues, self._scenes) if world else None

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
        near = local_values(self._names, self._examples.near.get(name, []))
        values.add_pool([*near, *adapters.examples_with(clues.keys)], 40)
        values.add_pool([*clues.constants, *(each + step for each in numbers for step in (-1, 1))])
        values.add_pool(clues.characters())
        values.add_pool(self._written_values, 30)
        values.add_pool(clues.texts(" ".join([target.name, *(e.name for e in target.parameters)])))
        values.add_pool(clues.table, 150)
        values.add_pool(self._module_values if clues.table else (), 60)
        values.add_pool(self._returned, 20)
        values.add_pool(clues.distant, 30)
        receivers = []
        if target.needs_receiver:
            by_hand = self._objects.has_factory(owner)
            receivers = ([] if by_hand else rows(owner)) or self._objects.receivers(target)
        performer = Performer(self._names, question, self._guard)
        runner = TrialRunner(target, performer, self._guard, self._meter)

        def make_step() -> Step | None:
            return None if owner is None else self._objects.step(owner, values, rng)

        watched = list(self._with_its_helpers(target, clues))
        comparisons = Comparisons(runner, watched)
        explorer = Explorer(runner, values, clues, rng, receivers, make_step, scenery, comparisons)
        explorer.lines_of_helpers = {e.node.lineno for h in watched for e in placed_in(h.node.body)}
        if target.needs_receiver and not self._objects.has_factory(owner):
            explorer.states += self._objects.states(owner)
        return explorer

    def _with_its_helpers(self, target: Target, clues: Clues) -> Iterator[Watched]:
        """Those in its module that it mentions."""
        if target.function and (node := self._node(target)):
            yield Watched(target.function, node, target.owner)
        for name in sorted(clues.names & self._helpers.keys())[:_MOST_HELPERS_WATCHED]:
            for owner in (None, target.owner):
                home = self._names.module if owner is None else owner
                function = undecorated(vars(home).get(name), name)
                if function and function is not target.function:
                    if node := self._node_of(function):
                        yield Watched(function, node, owner)

    def _primed(self, target: Target) -> Explorer:
        explorer = self._explorer(target, careful=True, question=_quick({}))
        with self._meter.preparing():
            explorer.add_written(self._written(target))
        return explorer

    def _written(self, target: Target) -> list[Inputs]:
        from_tests = [inputs for inputs, _ in self._from_tests(target)]
        return [*from_tests, *self._from_examples(target), *self._from_callers(target)]

    def _from_tests(self, target: Target) -> Iterator[tuple[Inputs, str]]:
        for text, test in self._request.from_tests.get(target.name, {}).items():
            with contextlib.suppress(Unsupported):
                if inputs := self._inputs_of(target, parse_script(text)):
                    yield inputs, test

    def _inputs_of(self, target: Target, script: Script) -> Inputs | None:
        """Raises Unsupported."""
        if target.script_for:
            return None
        local = local_script(self._names, script, target.needs_receiver)
        if self._objects.has_factory(target.owner):
            local = replace(local, receiver=None, steps=())
        return inputs_of(target, local)

    def _from_examples(self, target: Target) -> Iterator[Inputs]:
        scripts = self._examples.scripts.get(target.path.rpartition(".")[2], [])
        for script in scripts[:: len(scripts) // 80 + 1]:
            with contextlib.suppress(Unsupported):
                if inputs := self._inputs_of(target, script):
                    yield inputs

    def _from_callers(self, target: Target) -> Iterator[Inputs]:
        if target.script_for:
            return
        parameters = {each.name for each in target.parameters}
        for values in self._passed.get(id(target.function.__code__), ()) if target.function else ():
            yield Inputs({name: value for name, value in values.items() if name in parameters})

    def _to_learn(self, thing: object) -> Value:
        """Raises Unsupported unless it can be written down, the same in every process."""
        value = literal(thing)
        if self._takes_addresses and addresses.may_hold_one(value):
            raise Unsupported
        return value

    def _learn(self, runner: TrialRunner, chosen: list[Trial]) -> None:
        """Note what these calls pass to other functions, what they return, and what they change."""

        def on_call(frame: FrameType) -> None:
            code = frame.f_code
            passed = self._passed.setdefault(id(code), [])
            if len(passed) < 24:
                values = {}
                for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
                    with contextlib.suppress(Unsupported, KeyError):
                        values[name] = self._to_learn(frame.f_locals[name])
                if values and values not in passed:
                    passed.append(values)

        runner.tracer.on_call = on_call
        for trial in [each for each in chosen if each.ending is Ending.RETURNED][:8]:
            runner.run(trial.script)
            with contextlib.suppress(Unsupported):
                self._returned.append(self._to_learn(trial.result))
            self._objects.learn(runner.target.owner, trial)
