"""A fitted call, whose answer is a tree: its result, and what else it changed."""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterator
from typing import Any, Callable

from ...model.answers import codes
from ...model.answers.abridge import ROOM
from ...model.answers.codes import Answer
from ...model.answers.compare import TOLERANCE, differ
from ...model.answers.tree import (
    ASYNC_ITERATOR,
    AWAIT,
    ITERATOR,
    SELF,
    Change,
    Effect,
    Items,
    Node,
    Object,
    Observed,
    Raised,
    argument,
)
from ...model.calls import CALL, COMMAND, REQUEST, Script
from ...model.effects import ASKED, CALLED, COPIES, KIND_OF, TABLES
from ..objects import await_or_enter
from ..objects.inspecting import has
from ..objects.names import Names
from ..reading import copies, returned_functions
from ..reading.read import Reader
from ..reading.read_spec import ENTERED, QUICK, ReadSpec
from ..sandbox.guard import Guard
from ..tracing.branches import with_an_end
from ..world.journal import Act
from . import world_effects
from .execute import CallResult, Runnable
from .module_tables import ALL_TABLES, Tables
from .scene import Scene
from .script_call import Label, ScriptCall
from .step_by_step import StepByStep

_ABSENT = Raised("AttributeError")


class Performer:
    """Turns the scripts of one function into calls for `execute`."""

    def __init__(self, names: Names, question: ReadSpec, guard: Guard) -> None:
        self.names = names
        self.question = question
        self._guard = guard
        self._tables = Tables(names.module, ALL_TABLES)
        self.scene = Scene(guard.world, names) if guard.world else None

    def call(self, script: Script, earlier: CallResult | None = None) -> Runnable:
        """If it leaves what it was given as an `earlier` run did, it has changed the same."""
        if self.scene:
            self.scene.expect(script)
        tools = self.names, self._tables, self.scene, self.question, self._guard
        return FittedCall(script, *tools, earlier)

    def step_by_step(self, script: Script) -> Runnable:
        def read(value: Any) -> Node:
            return Reader(self.names, ReadSpec(self.question.pinned), self._guard).read(value)

        return StepByStep(script, self.names, self._tables, self.scene, read)


class FittedCall(ScriptCall):
    def __init__(
        self,
        script: Script,
        names: Names,
        tables: Tables,
        scene: Scene | None,
        question: ReadSpec,
        guard: Guard,
        earlier: CallResult | None,
    ) -> None:
        super().__init__(script, names, tables, scene)
        self._earlier = earlier
        self._question = question
        self._guard = guard
        self._grown = ""

    def prepare(self) -> Callable[[], Any]:
        self._reader = Reader(self._names, self._question, self._guard)
        self._result: Node | None = None
        return super().prepare()

    def _build(self) -> tuple[Any, list[Any], dict[str, Any]]:
        receiver, args, kwargs = super()._build()
        if not self._question.searching:
            return receiver, args, kwargs
        return receiver, [*map(with_an_end, args)], {k: with_an_end(v) for k, v in kwargs.items()}

    def settle(self, returned: Any, done: CallResult) -> Any:
        if self._script.access == CALL:
            done.manner = await_or_enter.manner_of(returned, self._question.has(ENTERED))
        if done.manner not in ("", AWAIT):
            self._question.note(ENTERED)
        result = await_or_enter.settled(returned, done.manner)
        kind = type(result)
        # These run more of the function's own lines, so they are read while those are traced.
        if has(kind, "__next__") or has(kind, "__anext__") or returned_functions.is_function(kind):
            self._result = self._reader.read(result)
            late_error = self._reader.late_error
            if late_error is not None and not isinstance(late_error, (Exception, SystemExit)):
                # Being cancelled or interrupted is how the call itself ends.
                raise late_error
            if isinstance(self._result, Items) and self._result.kind in (ITERATOR, ASYNC_ITERATOR):
                done.iterated, done.late_error = self._result.kind, late_error
        return result

    def read(self, done: CallResult) -> Answer:
        reader, world = self._reader, self._guard.world
        acts = world.effects() if world and done.reached else []
        if done.error is not None:
            ending: Node = reader.read_error(done.error)
        else:
            ending = self._result or reader.read(done.result)
        is_for_effect = done.result is None or self._script.access in (REQUEST, COMMAND)
        effects = self._effects() if done.error is None and is_for_effect else ()
        if acts:
            effects += tuple(self._in_the_world(acts))
        self._tables.restore()
        is_repeatable = not (effects or done.journal.used)
        changes = tuple(self._changes(done)) if done.reached else ()
        if done.error is None and self._question.pinned.get(COPIES) and self._has_outside_callers():
            sharings = list(self._sharings(done, is_repeatable and not changes))
            done.copies = {each.aspect: True for each in sharings}
            done.copies |= {each.aspect: False for each in sharings if each.effect}
            effects += tuple(dict.fromkeys(each.effect for each in sharings if each.effect))
        done.observed = Observed(ending, done.manner, done.reached, changes, effects)
        done.cut_iterator, done.cut_value = reader.cut_iterator, reader.cut_value
        done.values_read = reader.values_read
        return self.spell(done)

    def spell(self, done: CallResult) -> Answer:
        assert done.observed
        # The trials of a search never leave its process, so they need not be made to fit.
        room = sys.maxsize if self._question.limits == QUICK else ROOM
        return codes.fitted(done.observed, self._unseen(), room, self._grown)

    def _has_outside_callers(self) -> bool:
        """The callers of a private function are in the project, where their own rungs show harm."""
        name = self._script.call.path.rpartition(".")[2]
        is_private = name.startswith("_") and not name.endswith("__")
        return not is_private and self._script.access not in (REQUEST, COMMAND)

    def _sharings(self, done: CallResult, is_repeatable: bool) -> Iterator[copies.Sharing]:
        aspects, given = self._question.pinned[COPIES], self._changeable(self._is_not_used_up)
        # An iterator has been used up, and a function has been called.
        result = done.result if self._result is None and done.manner in ("", AWAIT) else None
        holders = {"result": result, "object": given.pop(None, None)}
        arguments = {self._owner(label): each for label, each in given.items()}
        reader = Reader(self._names, ReadSpec(self._question.pinned), self._guard)
        read = functools.partial(reader.read, given=True)
        yield from copies.with_arguments(aspects, arguments, holders, reader.pinned_members, read)

        def call_again() -> Any:
            again = self._call(self._built[0], *self._names.arguments(self._script.call))
            return await_or_enter.settled(again, done.manner)

        if is_repeatable:
            yield from copies.with_the_next_call(
                aspects, result, call_again, reader.pinned_members, self._guard
            )
            self._tables.restore()

    def _in_the_world(self, acts: list[Act]) -> Iterator[Effect]:
        kinds = self._question.pinned.get(ASKED)
        self._grown = world_effects.first_unasked(acts, kinds)
        for act in acts:
            if world_effects.is_asked(act, kinds):
                if act.verb in KIND_OF:
                    self._question.note(ASKED, [KIND_OF[act.verb]])
                value = self._reader.read(act.value, given=True)
                yield Effect(self._target_of(act), act.verb, value)

    def _target_of(self, act: Act) -> str:
        if act.verb != CALLED:
            return act.target
        method, gap, rest = act.target.partition(" ")
        return self._reader.spelling.of_stand_in(method) + gap + rest

    def _effects(self) -> tuple[Effect, ...]:
        question = self._question
        everything = question.searching and TABLES not in question.pinned
        watched, spelled = question.pinned.get(TABLES, ()), self._reader.spelling.of_table
        grown = self._tables.restore(lambda name: everything or spelled(name) in watched)
        grown = sorted((e._replace(name=spelled(e.name)) for e in grown), key=lambda e: e.name)
        if grown:
            question.note(TABLES, (each.name for each in grown))
        return tuple(Effect(each.name, each.verb, self._reader.read(each.items)) for each in grown)

    def _changes(self, done: CallResult) -> Iterator[Change]:
        read, earlier = functools.partial(self._reader.read, given=True), self._earlier
        given = {label: read(e) for label, e in self._changeable(self._is_not_used_up).items()}
        done.given = tuple(given.values())
        if earlier and earlier.observed and earlier.given == done.given:
            yield from earlier.observed.changes
        elif given and (twins := self._twins()):
            for label, after in given.items():
                yield from changes_between(self._owner(label), read(twins[label]), after)

    def _owner(self, label: Label) -> str:
        return SELF if label is None else argument(self._reader.spelling.of_parameter(str(label)))

    def _is_not_used_up(self, thing: Any) -> bool:
        kind = type(thing)
        return not has(kind, "__next__") or has(kind, "getvalue") or self._names.is_own(kind)

    def _unseen(self) -> str:
        reader, limits = self._reader, self._question.limits
        if reader.opaque:
            return f"the `{reader.opaque}` in its answer is compared by its type alone"
        if reader.cut_iterator:
            return f"only the first {limits.items:,} items of an iterator are compared"
        return "a very large value is compared only in part" if reader.cut_value else ""


def _moved(before: Node, after: Node) -> bool:
    """By more than rounding, and in either direction, since gaining a field is a change here."""
    one, other = Observed(before), Observed(after)
    return before != after and (differ(one, other, TOLERANCE) or differ(other, one, TOLERANCE))


def changes_between(owner: str, before: Node, after: Node) -> Iterator[Change]:
    """Of an object, only the fields that changed, so that the others can change elsewhere."""
    if not _moved(before, after):
        return
    if not (
        isinstance(before, Object)
        and isinstance(after, Object)
        and (before.type, before.content) == (after.type, after.content)
    ):
        yield Change(owner, "", after)
        return
    old, new = ({field.name: field.value for field in each.fields} for each in (before, after))
    for name in sorted({*old, *new}):
        if _moved(old.get(name, _ABSENT), new.get(name, _ABSENT)):
            yield Change(owner, name, new.get(name, _ABSENT))
