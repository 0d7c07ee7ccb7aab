"""Answers the pinned calls of one function."""

from __future__ import annotations

import json
from dataclasses import replace
from types import ModuleType

from ...model.answers.codes import Answer
from ...model.calls import Unsupported, parse_script
from ...model.protocol.run import Ready, RungDone, RunRequest
from ...model.refusals import UNBOUND, Refusal
from .. import shared_ladder
from ..integrations import frameworks, versions
from ..objects import type_hints
from ..objects.names import Names, Unbound
from ..objects.target import Target, locate
from ..reading.error_details import with_details
from ..sandbox.guard import Guard
from ..tracing.branches import Tracer, lines_of
from .execute import execute
from .shared_call import SharedCall
from .upgrade import performer_for

_MOST_STEPS_OF_A_SHARED_RUNG = 30_000


class Replay:
    def __init__(self, module: ModuleType, request: RunRequest, guard: Guard) -> None:
        subject, measure = request.subject, request.measure
        self._request = request
        self._guard = guard
        self._subject = subject
        self._names = Names(module, subject.tree.root, subject.name)
        self._performer = performer_for(self._names, subject.fields, guard)
        if subject.needs_routes:
            frameworks.open_routes(self._names)
        self._unsupported: Refusal | None = None
        self._reached: set[int] = set()
        self._target: Target | None = None
        self._tracer: Tracer | None = None
        try:
            self._target = locate(self._names, subject.name) if measure or subject.arity else None
        except Unbound:
            return
        if measure and self._target and self._target.codes:
            codes = self._target.codes
            self._tracer = Tracer(codes[0].co_filename, codes, 1 << 60)
            self._tracer.is_measuring = True

    def opening(self) -> Ready:
        """Which shared rungs its type hints rule out."""
        target, arity = self._target, self._subject.arity
        if target is None or not 1 <= arity <= len(shared_ladder.LADDERS):
            return Ready()
        shapes = [type_hints.shape_of(each.annotation, self._names) for each in target.parameters]
        if all(each == type_hints.ANY for each in shapes):
            return Ready()
        inputs = enumerate(map(json.loads, shared_ladder.ladder_of(arity).inputs))
        outside = (n for n, values in inputs if not all(map(type_hints.allows, shapes, values)))
        return Ready(off_type=tuple(outside))

    def step(self, index: int, cpu: float) -> RungDone:
        try:
            script = parse_script(self._subject.calls[index])
        except Unsupported:
            return RungDone(Answer(refusal=UNBOUND))
        done = execute(self._performer.call(script), self._guard, cpu, tracer=self._tracer)
        # The code may remember that the import failed, and not try it again for a later rung.
        self._unsupported = self._unsupported or versions.refusal_in(done.journal)
        if self._unsupported:
            return RungDone(Answer(refusal=self._unsupported))
        if not done.answer.code:
            return RungDone(done.answer)
        if self._request.is_surprised_by(index, done.answer):
            done.answer = with_details(done.answer, done.raised, self._subject.tree.root)
        known, seen = self._subject.fields, self._performer.question.seen
        step = RungDone(
            done.answer,
            fields={k: v for k, v in seen.items() if k not in known},
            new_fields=self._performer.question.met_new_fields,
        )
        if self._tracer is None or self._target is None:
            return step
        self._reached |= lines_of(self._tracer.arcs)
        lines = self._target.lines
        step = replace(step, lines=len(lines), reached=len(lines & self._reached))
        is_last = index == len(self._subject.calls) - 1
        if not is_last or self._target.codes[0].co_filename != self._names.module.__file__:
            return step
        if not lines <= self._reached:
            self._reached |= self._reached_by_the_shared_ladder(self._target, cpu)
        return replace(step, hit=tuple(sorted(self._reached)))

    def _reached_by_the_shared_ladder(self, target: Target, cpu: float) -> set[int]:
        reached, arity = set[int](), self._subject.arity
        if 1 <= arity <= len(shared_ladder.LADDERS) and target.owner is None:
            function = vars(self._names.module)[target.name]
            tracer = Tracer(target.codes[0].co_filename, target.codes, _MOST_STEPS_OF_A_SHARED_RUNG)
            for arguments in shared_ladder.ladder_of(arity).inputs:
                call = SharedCall(function, arguments, self._guard.world)
                done = execute(call, self._guard, cpu, interrupt_after=cpu / 4, tracer=tracer)
                reached |= lines_of(tracer.arcs)
                if done.interrupted:
                    break
        return reached
