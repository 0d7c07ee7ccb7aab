"""Runs ladders one after another in one child, since a fork costs more than most ladders.

A result counts only if it is the pinned one and nothing before it left a trace. Any other function
gets a child of its own. At the gate a trace does not matter, since it cannot give back an answer
that was recorded in a child of its own.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO, Callable

from ...model.answers.codes import Answer
from ...model.protocol.run import Job, Ready, Run, RunRequest
from .. import shared_ladder
from ..importing import loading
from ..sandbox.guard import contain
from ..sandbox.timers import limit_cpu
from .child import Loaded, resume, send
from .children import Child, parse
from .ladder_steps import Steps, shared_steps, steps_on_module, with_reads
from .leaked_state import StateSnapshot
from .rung_loop import in_order, with_admission

_CPU, WALL = 1.0, 3.0
_MOST_FRUITLESS = 2
Requests = Sequence[RunRequest]


def run_together(requests: Requests, start: Callable[[Requests], Child]) -> dict[int, Run]:
    """The runs that count, by their index."""
    runs: dict[int, Run] = {}
    pending, fruitless = [n for n, each in enumerate(requests) if each.may_share], 0
    while len(pending) > 1 and fruitless < _MOST_FRUITLESS:
        child, answered = start([requests[each] for each in pending]), 0
        while pending and (run := parse(child.read(WALL), Run)):
            index, answered = pending.pop(0), answered + 1
            if requests[index].is_met_by(run):
                runs[index] = run
        child.end()
        if not answered:
            del pending[0]
            fruitless += 1
    return runs


def serve_imported(
    requests: Requests, out: BinaryIO, loaded: Loaded, snapshot: StateSnapshot | None
) -> None:
    resume(loaded.guard)
    _serve(
        requests, out, snapshot, lambda job: with_reads(loaded.guard, steps_on_module(job, *loaded))
    )


def serve_lifted(requests: Requests, out: BinaryIO, use_landlock: bool) -> None:
    tree = requests[0].subject.tree
    words = {word for each in requests for word in (each.subject.lifted or "").split()}
    guard = contain(tree, landlock=use_landlock)
    named = [sys.modules[each] for each in {"builtins", *words}.intersection(sys.modules)]

    def steps(job: Job) -> Steps:
        it = job.request.subject
        limit_cpu(_CPU)
        function = loading.load(tree, it.path, it.name, it.lifted)
        return with_reads(guard, shared_steps(job, guard, function))

    _serve(requests, out, StateSnapshot({}, named), steps)


def _serve(
    requests: Requests,
    out: BinaryIO,
    snapshot: StateSnapshot | None,
    steps: Callable[[Job], Steps],
) -> None:
    read: dict[str, str] = {}
    for request in requests:
        subject, frames = request.subject, sys.getrecursionlimit()
        size = len(subject.calls or shared_ladder.ladder_of(subject.arity).inputs)
        order = in_order(size, request.shuffle)
        run, answers = Run(), dict[int, Answer]()
        for step in steps(Job(request, tuple(order), _CPU)):
            if isinstance(step, Ready):
                run = step.as_a_run()
                continue
            rung = order[len(answers)]
            run, answers[rung] = run.with_facts_of(step), step.answer
            if request.is_surprised_by(rung, step.answer):
                # This run will not count.
                break
        if not subject.calls:
            sys.setrecursionlimit(frames)
        # A file is reported only the first time that this process opens it.
        read.update(run.read)
        run = replace(run, answers=tuple(answers[rung] for rung in sorted(answers)), read=read)
        send(out, with_admission(run, subject))
        if request is requests[-1] or not all(run.vector):
            return
        if snapshot and not snapshot.none_left():
            return
