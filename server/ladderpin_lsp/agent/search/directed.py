"""One version of a function in a contained process: it explores, and answers the other's calls."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import math
import os
import random
import re
import time
from dataclasses import replace
from typing import Callable

from ...model.answers.codes import no_answer
from ...model.breakage import Breakage
from ...model.calls import Unsupported, Value, parse_script, value_of
from ...model.protocol.search import SearchJob, TrialSummaries, TrialSummary, Turn
from ...model.refusals import NO_ANSWER, UNBOUND, Refusal, RefusalKind
from ..execution.coverage import lines_of
from ..execution.exceptions import describe
from ..execution.execute import CallResult
from ..execution.inspecting import type_of
from ..execution.names import Names
from . import regex_samples
from .boundaries import corners, edges, near, of_other_types, woven
from .intended_types import IntendedTypes
from .module_search import ModuleSearch
from .trial_runner import OutOfTime
from .trials import SWEPT, VARIED, Ending, Trial, as_a_sequence, inputs_of

_FIRST_BUDGET = 60
_AIM_AT_A_COMPARISON, _ANOTHER_TYPE = 0.05, 0.3


class DirectedSearch:
    def __init__(self, search: ModuleSearch, job: SearchJob) -> None:
        self._rng = random.Random(job.name)
        constants = [value_of(ast.parse(text, mode="eval").body, {}) for text in job.constants]
        regexes = [
            c for c in constants if type(c) is str and re.search(r"[$^]|[\])][*+?{]|\\\w", c)
        ]
        self._constants = [each for each in constants if each not in regexes]
        self._constants += [
            s for each in regexes[:6] for s in regex_samples.samples(each, self._rng, 8)
        ]
        self._details: dict[str, tuple[str, str, bool]] = {}
        self._explorer = search.open(job, self._constants, self._describe)
        own = self._explorer.clues.constants
        self._constants += self._explorer.clues.characters()
        self._words = [c for c in dict.fromkeys(own) if type(c) is str and 0 < len(c) < 12]
        self._runner = runner = self._explorer.runner
        self._edited = [
            set(range(first + offset, last + offset + 1))
            for path, spans in job.edited.items()
            for offset in [
                runner.tracer.follow(os.path.normpath(os.path.join(job.search.tree.root, path)))
            ]
            for first, last in spans
        ]
        self._edited_lines = set().union(*self._edited)
        self._reached: set[int] = set()
        self._parents: dict[object, Trial] = {}
        self._told = 0
        self._stages: list[Callable[[], None]] = [self._look_around]
        self._stages += [self._aim, self._try_corners] if job.constants or job.edited else []
        self._stages += [self._try_edges]
        self._tests_a_type = job.tests_a_type
        self._stages += [self._try_other_types] if job.tests_a_type else []
        sequences = search.sequences(self._explorer)
        self._stages += (
            [lambda: sequences.try_every_start(self._edited_lines)] if job.edited else []
        )

    def _describe(self, text: str, done: CallResult, names: Names) -> None:
        self._details[text] = describe(done, names, text)

    def take(self, turn: Turn) -> TrialSummaries:
        runner = self._runner
        runner.performer.question.pinned = turn.fields
        runner.deadline = time.monotonic() + turn.seconds
        trials: list[Trial] = []
        lost: dict[str, Refusal] = {}
        with contextlib.suppress(OutOfTime):
            for text in turn.calls:
                trials += self._answer(text, turn.afresh, lost)
            if not turn.calls:
                self._explore(runner.work + turn.work)
        fresh = list(itertools.islice(runner.trials.values(), self._told, None))
        self._told = len(runner.trials)
        kinds = IntendedTypes(self._explorer)
        for trial in fresh:
            if trial.answer and kinds.allow(trial):
                self._note(trial)
        summaries = [self._summary(each, kinds) for each in (trials if turn.calls else fresh)]
        if turn.afresh:
            others = {each.text for each in trials if self._passes_it_by(each)}
            summaries = [replace(each, passes_it_by=each.call in others) for each in summaries]
        summaries = [each for each in summaries if each.call not in lost]
        if not turn.calls:
            summaries = [e for e in summaries if (e.answer or e.lost) and (e.meant or e.vouched)]
        return TrialSummaries(
            (*summaries, *(TrialSummary(text, lost=why) for text, why in lost.items())),
            runner.performer.question.seen,
            sum(bool(each & self._reached) for each in self._edited),
        )

    def _note(self, trial: Trial) -> None:
        """Keeps the inputs that reach an edited line, to vary them: one for each path and look."""
        touched = lines_of(trial.arcs | trial.other_arcs) & self._edited_lines
        self._reached |= touched
        if trial.ending is not Ending.MISFIT and (touched or not self._edited):
            look = re.sub(
                r"[a-z]+|[A-Z]+|\d+", lambda each: "a" if each[0] > "9" else "0", trial.answer
            )
            key = frozenset(trial.arcs), len(trial.other_arcs), look[:12]
            if len(self._parents) < 200:
                self._parents.setdefault(key, trial)

    def _summary(self, trial: Trial, kinds: IntendedTypes) -> TrialSummary:
        error, site, deliberate = self._details.get(trial.text, ("", "", False))
        local = self._runner.is_local(trial.answer)
        unusable = local or error in NO_ANSWER or error == KeyboardInterrupt.__name__
        blocked = Refusal(f"tried to {trial.blocked}", RefusalKind.EFFECT)
        return TrialSummary(
            trial.text,
            answer=trial.done.answer.code if trial.answer and not unusable else "",
            opaque_type=trial.opaque_type,
            unseen=trial.done.answer.unseen,
            grown=trial.done.answer.grown,
            lost=blocked if trial.blocked else no_answer(trial.done.answer),
            error=error,
            site=site,
            deliberate=deliberate,
            meant=kinds.allow(trial),
            vouched=kinds.vouch_for(trial) or self._is_taken_by_the_edit(trial),
            distance=trial.distance,
            empty=type_of(trial.result) in (str, list) and not trial.result,
            is_a_sequence=trial.inputs.ends_with is not None,
        )

    def _passes_it_by(self, trial: Trial) -> bool:
        runner, inputs = self._runner, trial.inputs
        if inputs.ends_with is None or not runner.target.codes:
            return False
        if not runner.target.needs_receiver:
            # A constructor runs for every sequence.
            return bool(self._edited_lines) and self._edited_lines.isdisjoint(runner.target.lines)
        runner.deadline = math.inf
        runner.run_steps(inputs.receiver, (*inputs.steps, inputs.ends_with))
        return not runner.tracer.arcs

    def _is_taken_by_the_edit(self, trial: Trial) -> bool:
        if not (self._tests_a_type and trial.ending is Ending.RETURNED):
            return False
        return not self._edited_lines.isdisjoint(lines_of(trial.arcs | trial.other_arcs))

    def _answer(self, text: str, afresh: bool, lost: dict[str, Refusal]) -> list[Trial]:
        runner, target = self._runner, self._runner.target
        try:
            script = parse_script(text)
        except Unsupported:
            return []
        if (inputs := as_a_sequence(target, script) or inputs_of(target, script)) is None:
            lost[text] = UNBOUND
            return []
        trial = runner.attempt_new(inputs, VARIED, script)
        if afresh or trial.done.interrupted:
            # Tracing slows a call, and ends it after a number of steps.
            trial.done.interrupted = False
            done = runner.run(script, traced=False, watch_ambient=afresh)
            if done.ambient:
                why = f"is not deterministic: {done.ambient}"
                lost[text] = Refusal(why, RefusalKind.NONDETERMINISTIC)
            elif done.answer.code and done.reached:
                trial.done = done
                self._describe(trial.text, done, runner.performer.names)
            elif done.interrupted and done.answer.refusal:
                lost[text] = replace(done.answer.refusal, breakage=Breakage())
        return [trial]

    def _explore(self, limit: int) -> None:
        if self._stages:
            return self._stages.pop(0)()
        explorer, parents = self._explorer, list(self._parents.values())
        while self._runner.work < limit:
            if self._has_lines_left() and self._rng.random() < _AIM_AT_A_COMPARISON:
                explorer.follow_a_comparison()
            elif parents and self._rng.random() < 0.25:
                inputs = self._rng.choice(parents).inputs
                found = list(itertools.islice(inputs.substitutions(self._one_corner), 12))
                explorer.add(self._rng.choice(found or [inputs]), VARIED)
            else:
                explorer.vary_one(parents if parents and self._rng.random() < 0.7 else None)

    def _look_around(self) -> None:
        self._explorer.explore(_FIRST_BUDGET)
        IntendedTypes(self._explorer).try_them_together()

    def _has_lines_left(self) -> bool:
        return any(self._reached.isdisjoint(each) for each in self._edited)

    def _one_corner(self, value: Value) -> list[Value]:
        found = [*edges(value), *(corners(value) if self._edited or self._constants else ())]
        if self._tests_a_type and self._rng.random() < _ANOTHER_TYPE:
            found = of_other_types(value)
        elif self._constants:
            aimed = self._near(self._rng.choice(self._constants), value)
            found = aimed if aimed and self._rng.random() < 0.4 else found + aimed
        found = [each for each in found if self._explorer.values.fits(each)]
        return [self._rng.choice(found)] if found else []

    def _near(self, constant: Value, value: Value) -> list[Value]:
        word = type(constant) is str and 0 < len(constant) < 12
        return [*near(constant, value), *(woven(constant, self._words, value) if word else ())]

    def _bases(self, most: int) -> list[Trial]:
        best = self._explorer.best()
        ranked = sorted(self._parents.values(), key=lambda each: (each.ending, each.distance))
        return [*ranked[: most - 1], *filter(None, [best])]

    def _aim(self) -> None:
        self._explorer.aim.at(self._bases(4), (), self._edited_lines)
        for base, constant in itertools.product(self._bases(4), self._constants[:40]):
            self._explorer.aim.substitute(base.inputs, functools.partial(self._near, constant), 24)

    def _try_corners(self) -> None:
        for base in self._bases(5):
            self._explorer.aim.substitute(base.inputs, corners, 150, VARIED)

    def _try_other_types(self) -> None:
        for base in self._bases(8):
            self._explorer.aim.substitute(base.inputs, of_other_types, 60, VARIED)

    def _try_edges(self) -> None:
        for base in self._bases(8):
            self._explorer.aim.substitute(base.inputs, edges, 40, SWEPT)
