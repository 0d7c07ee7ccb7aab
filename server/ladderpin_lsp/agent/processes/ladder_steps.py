"""The messages in which a child answers one ladder: `Ready`, and then one for each rung."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any, Callable, Union

from ...model.protocol.run import Job, Ready, RungDone
from ...model.refusals import Refusal, RefusalKind
from .. import shared_ladder
from ..calling.execute import CallResult, execute
from ..calling.replay import Replay
from ..calling.shared_call import SharedCall
from ..importing import loading
from ..objects.names import binds
from ..reading.error_details import with_details
from ..sandbox.guard import Guard
from ..sandbox.timers import limit_cpu

Steps = Iterator[Union[Ready, RungDone]]
_NOT_FOR_OTHER_TOOLS = "it reads the clock, randomness or another part of the world"


def steps_on_module(job: Job, guard: Guard, module: ModuleType) -> Steps:
    subject = job.request.subject
    if not subject.calls:
        try:
            function = loading.function_in(vars(module), subject.name)
        except loading.LoadError as error:
            yield Ready(Refusal(str(error), RefusalKind.IMPORT_FAILED))
        else:
            yield from shared_steps(job, guard, function)
        return
    limit_cpu(job.cpu)
    replay = Replay(module, job.request, guard)
    opening = replay.opening()
    limit_cpu(0)
    yield Ready() if guard.take_blocked() else opening
    for rung in job.rungs:
        yield replay.step(rung, job.cpu)


def shared_steps(job: Job, guard: Guard, function: Any) -> Steps:
    subject = job.request.subject
    if not binds(function, list(range(subject.arity)), {}):
        yield Ready(unbound=True)
        return
    yield Ready()

    def run(called: Callable[..., Any], arguments: str, watch: bool = False) -> CallResult:
        call = SharedCall(called, arguments, guard.world)
        return execute(call, guard, job.cpu, watch_ambient=watch)

    inputs = shared_ladder.ladder_of(subject.arity).inputs
    shared_ladder.match_recursion_limit(run)
    for rung in job.rungs:
        done = run(function, inputs[rung], job.request.watch_ambient)
        if job.request.is_surprised_by(rung, done.answer):
            done.answer = with_details(done.answer, done.raised, subject.tree.root)
        met_the_world = job.request.watch_ambient and done.journal.used
        ambient = done.ambient or (_NOT_FOR_OTHER_TOOLS if met_the_world else "")
        yield RungDone(done.answer, ambient)


def with_reads(guard: Guard, steps: Steps) -> Steps:
    """Adds to each step the files that were read, and the functions that ran, since the last."""
    for step in steps:
        read, ran = guard.reads.take(), guard.ran.take()
        yield replace(step, read=read, ran=ran) if read or ran != step.ran else step
