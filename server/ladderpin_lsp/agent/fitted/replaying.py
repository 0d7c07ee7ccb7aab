"""Answers the pinned calls of one function."""

from __future__ import annotations

import json
from dataclasses import replace
from types import ModuleType

from ...model.messages import FITTED, UNBOUND, Answer, Run, Subject
from ...model.text import shorten
from .. import shared_ladder
from . import hints
from .calls import Unsupported, parse_script
from .names import Names, Unbound
from .performing import Performer, abridge
from .rendering import error_name
from .target import Target, locate
from .tracing import Tracer, lines_of


class Replay:
    def __init__(self, module: ModuleType, subject: Subject, measure: bool) -> None:
        self._subject = subject
        self._names = Names(module, subject.tree.root, subject.name)
        self._performer = Performer(self._names, subject.fields, learning=False)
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

    def opening(self) -> Run:
        """Which shared rungs its type hints rule out."""
        target, arity = self._target, self._subject.arity
        if target is None or not 1 <= arity <= len(shared_ladder.LADDERS):
            return Run()
        shapes = [hints.shape_of(each.annotation, self._names) for each in target.parameters]
        inputs = enumerate(map(json.loads, shared_ladder.ladder_of(arity).inputs))
        outside = (n for n, values in inputs if not all(map(hints.allows, shapes, values)))
        return Run(off_type=tuple(outside))

    def step(self, index: int) -> Run:
        try:
            script = parse_script(self._subject.calls[index])
            if self._tracer is None:
                done = self._performer.perform(script)
            else:
                done = self._performer.perform(script, self._tracer)
                self._reached |= lines_of(self._tracer.arcs)
        except (Unbound, Unsupported):
            return Run((Answer(note=UNBOUND),))
        short = abridge(done.text)
        note = shorten(done.text, shared_ladder.LONGEST_NOTE) if short != done.text else ""
        answer = Answer(FITTED + short, error_name(done.error) if done.error else note)
        known = self._subject.fields
        seen = self._performer.renderer.seen
        run = Run(
            (answer,), fields={k: tuple(sorted(v)) for k, v in seen.items() if k not in known}
        )
        if self._tracer is None or self._target is None:
            return run
        lines = self._target.lines
        return replace(run, lines=len(lines), reached=len(lines & self._reached))
