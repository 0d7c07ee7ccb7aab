"""Picks the few trials that become rungs."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Callable, NamedTuple

from ....model.answers.tree import VARIES
from ....model.calls import CALL, GET, Call, Script, Value, spell
from ....model.effects import ALL_COPIES, COPIES, ROUTES
from ....model.refusals import Refusal, RefusalKind, nondeterministic
from ...calling.execute import CallResult
from ...integrations import versions
from ...objects import type_hints
from ...reading.exceptions import own_line
from ...reading.read_spec import LIMITS, QUICK, THOROUGH, Fields, spelled
from ...tracing.branches import lines_of
from ..explorer import Explorer
from ..generate.boundaries import around, edges
from ..trial_runner import WAITS_TOO_LONG, Refused
from ..trials import NOT_FOUND, SWEPT, WRITTEN, Ending, Trial, is_optional
from .intended_types import IntendedTypes

MOST_RUNGS = 48
MOST_FOR_A_TABLE = 64
_MOST_LIMITS = 10
_READ_FOR_VARIETY = 4
_FEW_VALUES = 200
_NO_INPUT_FOR_ITS_FUNCTION = Refusal(
    "no input was found on which the function that it returns answers without side effects",
    RefusalKind.INCOMPARABLE,
)


class Most(NamedTuple):
    """How many rungs it may choose for each purpose, besides those for its own branches."""

    plain: int
    for_helpers: int
    for_templates: int
    situations: int
    room: int
    """Characters. Once its rungs are as long, it gets no more just for variety."""
    room_for_pages: float
    """Past this, a situation gets a rung only if it is refused, which makes a short answer."""


USUAL, BESIDE_TESTS = Most(3, 8, 4, 12, 4000, math.inf), Most(2, 2, 0, 3, 400, 1500)


def _cannot_see_into(name: str) -> Refusal:
    if name == "function":
        return _NO_INPUT_FOR_ITS_FUNCTION
    if name == VARIES:
        return nondeterministic(
            "a random number, or the machine's identity, decides all its answer"
        )
    why = f"ladderpin cannot see into the `{name}` that it returns; teach it under `adapters`"
    return Refusal(why, RefusalKind.INCOMPARABLE)


def _was_cut(done: CallResult) -> bool:
    return done.cut_iterator or done.cut_value


def _is_light(cut: Trial) -> bool:
    """Whether it is only a result that was cut, and one that costs little to read further."""
    done = cut.done
    return bool(done.iterated and done.values_read < _FEW_VALUES) or not done.cut_iterator


def _gives(trial: Trial, option: str) -> bool:
    """Code may take an empty value for none, as in `hosts or default_hosts()`."""
    return bool(trial.inputs.values.get(option))


def _says_no(trial: Trial) -> bool:
    return (trial.result is False or trial.result is None) and not trial.changed


def _copies_given(returned: list[CallResult]) -> tuple[str, ...]:
    """The ways in which no rung shares a container with its caller, though one could have."""
    verdicts: dict[str, bool] = {}
    for done in returned:
        if not done.answer.code or done.waited:
            return ()
        verdicts |= {way: verdicts.get(way, True) and ok for way, ok in done.copies.items()}
    return tuple(sorted(way for way, is_a_copy in verdicts.items() if is_a_copy))


def preference(trial: Trial) -> tuple[int, int, int, str]:
    return trial.ending is Ending.CRASHED, trial.distance, len(trial.text), trial.text


class Unsteady(Exception):
    """A chosen call reads the machine, so the choice has to be made again with care."""


class RungSelector:
    def __init__(
        self, explorer: Explorer, kept: list[Trial], most: Most = USUAL, is_wary: bool = False
    ) -> None:
        """A wary one watches what each call reads of the machine before it is chosen."""
        self._most = most
        self._is_wary = is_wary
        self._kept = {each.text for each in kept}
        self.explorer = explorer
        self._runner = explorer.runner
        self.chosen = {each.text: each for each in kept}
        self._kinds = IntendedTypes(explorer)
        self._needed_option = ""
        self._unsteady_steps: set[str] = set()

    def is_fit(self, trial: Trial) -> bool:
        if trial.ending is Ending.MISFIT or trial.inputs.ends_with is not None:
            return False
        if self._needed_option and not _gives(trial, self._needed_option):
            return False
        if any(step.path in self._unsteady_steps for step in trial.inputs.steps):
            return False
        return self._kinds.allow(trial)

    def fit(self) -> list[Trial]:
        return sorted(filter(self.is_fit, self._runner.trials.values()), key=preference)

    def _cover(
        self, trials: list[Trial], features: Callable[[Trial], Iterable[object]], most: int
    ) -> None:
        seen = {each for trial in self.chosen.values() for each in features(trial)}
        limit = min(len(self.chosen) + most, MOST_RUNGS + MOST_FOR_A_TABLE)
        for trial in trials:
            if len(self.chosen) < limit and not seen.issuperset(found := list(features(trial))):
                if self.choose(trial):
                    seen.update(found)

    def _vary(
        self, trials: list[Trial], features: Callable[[Trial], Iterable[object]], most: int
    ) -> None:
        """Covers one more at a time, for as long as there is room."""
        for _ in range(most):
            before = len(self.chosen)
            if self._size() < self._most.room:
                self._cover(trials, features, 1)
            if len(self.chosen) == before:
                return

    def _size(self) -> int:
        return sum(len(trial.text) + len(trial.answer) for trial in self.chosen.values())

    def choose(self, trial: Trial) -> bool:
        """False if its answer turns out to be of no use."""
        if is_of_use := self._runner.read(trial).ending is not Ending.MISFIT:
            self.chosen[trial.text] = trial
        return is_of_use

    def _with_answers(self, trials: list[Trial], most: int = _READ_FOR_VARIETY) -> list[Trial]:
        """Reads the first few, and leaves out any others that have not been read."""
        for trial in trials[:most]:
            self._runner.read(trial)
        return [trial for trial in trials if trial.is_read and trial.ending is not Ending.MISFIT]

    def cover_branches(self) -> None:
        """Raises Refused if the function has no steady answers to pin."""
        trials = self._runner.trials.values()
        kept = dict(self.chosen)
        steps = {
            step.path: Script(
                step if isinstance(step, Call) else Call(step.path),
                each.inputs.receiver,
                each.inputs.steps[:index],
                CALL if isinstance(step, Call) else GET,
                each.inputs.world,
            )
            # The last of each name stays, and one on a large object would be slow to watch.
            for each in sorted(trials, key=lambda each: not _was_cut(each.done))
            if each.ending is not Ending.MISFIT
            for index, step in enumerate(each.inputs.steps)
        }
        # That another method reads the clock says nothing about this one.
        self._unsteady_steps = {name for name, script in steps.items() if self._reads(script)}
        for _ in range(2):
            fit = self.fit()
            returning = [each for each in fit if each.ending is Ending.RETURNED]
            written = [each for each in returning if each.distance == WRITTEN]
            # The first values tried are the most ordinary, where the shortest would be '' and 0.
            order = {text: index for index, text in enumerate(self._runner.trials)}
            plain = written or self._with_answers(sorted(returning, key=lambda e: order[e.text]))
            plain.sort(key=lambda each: bool(each.opaque_type))
            self._vary(plain, lambda each: [each.answer], max(self._most.plain - len(kept), 0))
            readable = [each for each in returning if each.is_read and not each.opaque_type]
            self._cover(readable, lambda each: [bool(each.opaque_type)], 1)
            self._cover(returning, lambda each: each.arcs, MOST_RUNGS)
            self._cover(
                [e for e in fit if returning or e.ending is Ending.REFUSED], lambda e: e.arcs, 16
            )
            fullest = sorted(returning, key=lambda each: -len(each.parts_shown))
            self._cover(fullest, lambda each: each.parts_shown, self._most.for_templates)
            self._vary(returning, lambda each: each.other_arcs, self._most.for_helpers)
            self._cover_situations(fit if returning else [])
            readers = {
                each.text: read
                for each in self.chosen.values()
                if (read := self._reads(each.script))
            }
            if not readers:
                break
            # A function that reads the clock only as a default is steady when it is given the time.
            options = [name for name, each in self.explorer.parameters.items() if is_optional(each)]
            unused = [n for n in options if not any(_gives(self.chosen[t], n) for t in readers)]
            steady = (
                name
                for name in unused
                for each in [e for e in returning if _gives(e, name)][:1]
                if not self._reads(each.script)
            )
            if not self._needed_option and (option := next(steady, "")):
                self._needed_option, self.chosen = option, dict(kept)
            elif kept and kept.keys().isdisjoint(readers):
                # A ladder that is steady does not become less so for want of more rungs.
                self.chosen = {text: e for text, e in self.chosen.items() if text not in readers}
                break
            else:
                raise Refused(nondeterministic(next(iter(readers.values()))))
        if plain and not readable:
            raise Refused(_cannot_see_into(plain[0].opaque_type))
        unsupported = (versions.refusal_in(trial.done.journal) for trial in trials)
        if not returning and (refusal := next(filter(None, unsupported), None)):
            raise Refused(refusal)
        blocked = [each for each in trials if each.blocked]
        if blocked and not returning:
            why = f"it has a side effect: a call tried to {blocked[0].blocked}"
            advice = "put a fake in its place with `setup`, or move what it computes out of it"
            raise Refused(Refusal(f"{why}; {advice}", RefusalKind.EFFECT))
        if not returning and any(each.done.stalled for each in trials):
            raise Refused(WAITS_TOO_LONG)
        if not returning and not (self.chosen and self._always_raises()):
            errors = [f"raised {e.error}{self._place_of(e)}" for e in trials if e.error]
            usual = f" (most {max(sorted(set(errors)), key=errors.count)})" if errors else ""
            if not self.chosen or not kept:
                why = f"no call was found that it returns from{usual}; give it one under `calls`"
                if unsteady := next(
                    (e.done.journal.unsteady for e in trials if e.done.journal.unsteady), ""
                ):
                    why = f"{unsteady}; give it a call on a folder of the world's under `calls`"
                # With no error of its own it was never reached, as when its class is broken.
                kind = RefusalKind.INCOMPARABLE if errors and not unsteady else RefusalKind.OTHER
                raise Refused(Refusal(why, kind))

    def _cover_situations(self, fit: list[Trial]) -> None:
        """An error reply, another user or a file that is there may take no branch of its own."""
        order = {text: index for index, text in enumerate(self._runner.trials)}
        steady = [each for each in fit if each.ending <= Ending.REFUSED and each.situation]
        steady.sort(key=lambda each: (each.distance, order[each.text]))
        if self._size() > self._most.room_for_pages:
            steady = [each for each in steady if each.ending is Ending.REFUSED]
        self._cover(steady, lambda each: [each.situation], self._most.situations)

    def add_limits(self, limits: Iterable[float]) -> None:
        """Inputs on both sides of a bound that a model or a form declares."""
        explorer = self.explorer
        good = [each for each in self.chosen.values() if each.ending is Ending.RETURNED]
        if not good:
            return
        base = max(good, key=lambda each: len(each.inputs.values)).inputs
        for limit in list(dict.fromkeys(limits))[:_MOST_LIMITS]:
            variants = list(replace(base, world=()).substitutions(functools.partial(around, limit)))
            for start in range(0, min(len(variants), 3 * _MOST_LIMITS), 3):
                three = [replace(each, world=base.world) for each in variants[start : start + 3]]
                trials = [explorer.add(each, SWEPT) for each in three]
                for one, other in zip(trials, trials[1:]):
                    if {one.ending, other.ending} == {Ending.RETURNED, Ending.REFUSED}:
                        self.choose(one)
                        self.choose(other)

    def _always_raises(self) -> bool:
        reached = set().union(*(lines_of(each.arcs) for each in self.chosen.values()))
        return self._runner.target.lines <= reached

    def _place_of(self, trial: Trial) -> str:
        place = own_line(trial.done.error, self._runner.performer.names.root)
        return f" at {place}" if place else ""

    def _reads(self, script: Script) -> str:
        if not self._is_wary:
            return ""
        return self._runner.run(script, traced=False, watch_ambient=True).ambient

    def cover_options(self) -> None:
        """Has each option given and left out, and each member of a hinted union passed."""
        parameters, hints = self.explorer.parameters, self.explorer.shapes.hints
        returning = [each for each in self.fit() if each.ending is Ending.RETURNED]
        options = [name for name, each in parameters.items() if is_optional(each)]
        self._vary(returning, lambda t: [(name, name in t.inputs.values) for name in options], 8)
        unions = [name for name in parameters if len(type_hints.options(hints[name])) > 1]

        def members(trial: Trial) -> list[object]:
            given = ((name, e) for name, e in trial.inputs.values.items() if name in unions)
            return [(name, type_hints.kind_of(value)) for name, value in given]

        self._vary(returning, members, 8)

    def add_edges(self, table: list[Value]) -> None:
        """What the code as it stands gives no reason to try, and a rewrite could still break."""
        explorer = self.explorer
        returning = [each for each in self.fit() if each.ending is Ending.RETURNED]
        varied = self._with_answers(returning)
        self._cover(varied, lambda each: [each.answer], 5 - min(len(self.chosen), 5))
        # Of a predicate's answers, the true one has the more telling neighbours.
        good = [t for t in self.chosen.values() if t.ending is Ending.RETURNED]
        good = [t for t in good if not t.inputs.assigns and t.inputs.ends_with is None]
        for base in sorted(good, key=lambda t: (t.result is not True, _says_no(t)))[:1]:
            for name, value in list(base.inputs.values.items())[:2]:
                for edge in edges(value):
                    trial = explorer.add(
                        replace(base.inputs, values={**base.inputs.values, name: edge}), SWEPT
                    )
                    is_answered = trial.ending <= Ending.REFUSED and trial.status != NOT_FOUND
                    if is_answered and self.is_fit(trial):
                        self.choose(trial)
        entries = set(map(spell, table))
        looked_up = [
            t for t in returning if any(spell(v) in entries for v in t.inputs.values.values())
        ]
        looked_up = self._with_answers(looked_up, MOST_FOR_A_TABLE)
        self._cover(
            looked_up, lambda each: [each.answer], MOST_FOR_A_TABLE if len(self.chosen) else 0
        )

    def finish(self, is_thrifty: bool) -> tuple[list[Trial], Fields]:
        """The rungs, and what to read of their answers."""
        question, chosen = self._runner.performer.question, list(self.chosen.values())
        cut = [each for each in chosen if _was_cut(each.done)]
        limits = {} if is_thrifty and not all(map(_is_light, cut)) else self._limits_for(cut)
        question.forget()
        question.pinned = limits
        for each in chosen:
            self._runner.run(each.script, traced=False, patient=True)
        # What any rung showed is now asked of each, and that may be what reads the clock.
        fields = {**question.seen, **limits}
        question.pinned = {**fields, COPIES: ALL_COPIES}
        again = {each.text: self._watched(each) for each in chosen}
        question.pinned = {LIMITS: spelled(QUICK)}
        steady = [each for each in chosen if not again[each.text].ambient]
        if len(steady) < len(chosen) and not self._is_wary:
            raise Unsteady
        whole = [e for e in steady if e.text in self._kept or not again[e.text].cut_value]
        rungs = whole if any(e.ending is Ending.RETURNED for e in whole) else steady
        given = _copies_given([again[e.text] for e in rungs if e.ending is Ending.RETURNED])
        if copies := question.asks(COPIES, lambda: given):
            fields = {**fields, COPIES: copies}
        if any(again[each.text].journal.looked_up_a_route for each in rungs):
            fields = {**fields, ROUTES: ()}
        return rungs, fields

    def _watched(self, trial: Trial) -> CallResult:
        return self._runner.run(trial.script, traced=False, watch_ambient=True, patient=True)

    def _limits_for(self, cut: list[Trial]) -> Fields:
        """Long answers are read further, unless that takes one of them too many steps."""
        question = self._runner.performer.question
        question.pinned = {}
        if not any(
            _was_cut(self._runner.run(each.script, traced=False, patient=True)) for each in cut
        ):
            return {}
        question.pinned = thorough = {LIMITS: spelled(THOROUGH)}
        return thorough if all(self._runner.finishes(each.script) for each in cut) else {}
