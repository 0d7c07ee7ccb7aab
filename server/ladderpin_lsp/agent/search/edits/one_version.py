"""One version of a function in a contained process: it explores, and answers the other's calls."""

from __future__ import annotations

import ast
import contextlib
import itertools
import os
import random
import re
from dataclasses import replace
from typing import Callable

from ....model.answers.codes import no_answer
from ....model.breakage import Breakage
from ....model.calls import COMMAND, REQUEST, Unsupported, Value, parse_script, value_of
from ....model.protocol.search import SearchJob, TrialSummaries, TrialSummary, Turn
from ....model.refusals import NO_ANSWER, UNBOUND, Refusal, RefusalKind
from ...calling.execute import CallResult
from ...objects.inspecting import type_of
from ...objects.names import Names
from ...reading.exceptions import describe
from ...tracing.branches import Arc
from ..explorer import Explorer
from ..module_search import ModuleSearch
from ..seeds import regex_samples, written_calls
from ..select.intended_types import IntendedTypes
from ..trial_runner import TrialRunner
from ..trials import VARIED, Ending, Trial, as_a_sequence, inputs_of
from .edit_explorer import EditedLines, EditExplorer

_MOST_WAYS_EXPLORED = 3
_LONGEST_MARK = 4
"""A text as short as `'US$'` is tried as it is, even if it could be a pattern."""
_RANDOM_PART_OF_A_TURN = 4
"""A turn of random variations is shorter, so that the next can start from what it found."""


def _constants_of(job: SearchJob) -> list[Value]:
    """Gives the constants of the edit, with texts that match a pattern in its place."""
    constants = [value_of(ast.parse(text, mode="eval").body, {}) for text in job.constants]
    regexes = [c for c in constants if type(c) is str and re.search(r"[$^]|[\])][*+?{]|\\\w", c)]
    rng = random.Random(job.name)
    matches = [text for regex in regexes[:6] for text in regex_samples.samples(regex, rng, 8)]
    return [*(c for c in constants if c not in regexes or len(c) <= _LONGEST_MARK), *matches]


def _follow_the_edit(job: SearchJob, runner: TrialRunner) -> list[set[int]]:
    """Has the edited files traced, and gives the lines of each edited statement as it sees them."""
    statements = []
    for path, spans in job.edited.items():
        offset = runner.tracer.follow(os.path.normpath(os.path.join(job.search.tree.root, path)))
        statements += [set(range(first + offset, last + offset + 1)) for first, last in spans]
    return statements


def _worth_exploring(explorers: list[Explorer]) -> list[Explorer]:
    """Leaves out a way in that takes the same inputs and branches as earlier ones."""
    found: list[Explorer] = []
    seen: set[object] = set()
    for explorer in explorers:
        arcs = (arc for trial in explorer.runner.trials.values() for arc in trial.arcs)
        features = {*arcs, *explorer.parameters}
        if not (found and features <= seen):
            found.append(explorer)
            seen |= features
    return found[:_MOST_WAYS_EXPLORED]


class DirectedSearch:
    def __init__(self, search: ModuleSearch, job: SearchJob) -> None:
        constants = _constants_of(job)
        self._details: dict[str, tuple[str, str, bool]] = {}

        def attach(runner: TrialRunner) -> None:
            runner.describe = self._describe
            _follow_the_edit(job, runner)

        self._explorers = search.open(job, constants, attach)
        self._runner = self._explorers[0].runner
        """The runner of any way in can answer the calls of all."""
        self._edited = EditedLines(_follow_the_edit(job, self._runner))
        self._aimed = {
            explorer: EditExplorer(
                explorer, search.sequences(explorer), job, self._edited, constants
            )
            for explorer in _worth_exploring(self._explorers)
        }
        self._tests_a_type = job.tests_a_type
        self._told = dict.fromkeys(self._explorers, 0)
        self._arcs: set[Arc] = set()
        self._work = self._work_in_vain = 0
        self._is_exhausted = False
        self._try_the_seeds(job)

    def _try_the_seeds(self, job: SearchJob) -> None:
        """Makes the calls that were given as they are written, their scenes and requests too."""
        with self._runner.meter.allowing(job.work_to_prepare):
            for text in job.search.from_tests.get(job.name, ()):
                with contextlib.suppress(Unsupported):
                    written_calls.try_call(self._explorers[0], text, is_pinned=True)

    def _describe(self, text: str, done: CallResult, names: Names) -> None:
        self._details[text] = describe(done.raised, names, text)

    def take(self, turn: Turn) -> TrialSummaries:
        question = self._runner.performer.question
        question.pinned, self._work = turn.fields, 0
        summaries = self._answers(turn) if turn.calls else self._explored(turn.work)
        return TrialSummaries(
            tuple(summaries),
            question.seen,
            self._edited.statements_reached,
            work=self._work,
            work_in_vain=self._work_in_vain,
            is_exhausted=self._is_exhausted,
        )

    def _spend(self, work: int, action: Callable[[], None]) -> None:
        meter = self._runner.meter
        with meter.allowing(work):
            try:
                action()
            finally:
                self._work += work - int(meter.left)

    def _explored(self, work: int) -> list[TrialSummary]:
        """Takes the next stage on each way in, and describes the new calls that were meant."""
        is_random = not any(way.stages for way in self._aimed.values())
        known, share = sum(self._told.values()), work // len(self._aimed)
        for way in self._aimed.values():
            if way.stages:
                self._spend(share, way.stages.pop(0))
            elif is_random:
                self._spend(share // _RANDOM_PART_OF_A_TURN, way.vary_at_random)
                self._work_in_vain += share // _RANDOM_PART_OF_A_TURN
        summaries = []
        for explorer in self._explorers:
            kinds = IntendedTypes(explorer)
            summaries += [self._summary(trial, kinds) for trial in self._take_new(explorer, kinds)]
        self._is_exhausted = is_random and known == sum(self._told.values())
        return [e for e in summaries if (e.answer or e.lost) and (e.meant or e.vouched)]

    def _take_new(self, explorer: Explorer, kinds: IntendedTypes) -> list[Trial]:
        """Gives the trials that it made since it was last asked, and learns from them."""
        trials = list(itertools.islice(explorer.runner.trials.values(), self._told[explorer], None))
        self._told[explorer] += len(trials)
        for trial in trials:
            if trial.answer and kinds.allow(trial):
                self._edited.reached |= self._edited.run_by(trial)
                if explorer in self._aimed:
                    self._aimed[explorer].note(trial)
                if not (trial.arcs <= self._arcs and trial.other_arcs <= self._arcs):
                    self._arcs |= trial.arcs | trial.other_arcs
                    self._work_in_vain = 0
        return trials

    def _answers(self, turn: Turn) -> list[TrialSummary]:
        trials: list[Trial] = []
        lost: dict[str, Refusal] = {}

        def answer_them() -> None:
            for text in turn.calls:
                trials.extend(self._answer(text, turn.afresh, lost))

        self._spend(turn.work, answer_them)
        kinds = IntendedTypes(self._explorers[0])
        self._take_new(self._explorers[0], kinds)
        summaries = [self._summary(trial, kinds) for trial in trials if trial.text not in lost]
        if turn.afresh:
            others = {trial.text for trial in trials if self._passes_it_by(trial)}
            summaries = [replace(each, passes_it_by=each.call in others) for each in summaries]
        return [*summaries, *(TrialSummary(text, lost=why) for text, why in lost.items())]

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
            is_turned_away=trial.script.access in (REQUEST, COMMAND)
            and trial.ending is not Ending.RETURNED,
            is_a_sequence=trial.inputs.ends_with is not None,
        )

    def _passes_it_by(self, trial: Trial) -> bool:
        runner, inputs = self._runner, trial.inputs
        if inputs.ends_with is None or not runner.target.codes:
            return False
        if not runner.target.needs_receiver:
            # A constructor runs for every sequence.
            return bool(self._edited.lines) and self._edited.lines.isdisjoint(runner.target.lines)
        runner.run_steps(inputs.receiver, (*inputs.steps, inputs.ends_with))
        return not runner.tracer.arcs

    def _is_taken_by_the_edit(self, trial: Trial) -> bool:
        if not (self._tests_a_type and trial.ending is Ending.RETURNED):
            return False
        return bool(self._edited.run_by(trial))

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
