"""Inside a child that runs user code. It reports a `Run` once loaded, then one for each rung."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any, BinaryIO, Callable, NamedTuple, TypeVar

from ...model.protocol import wire
from ...model.protocol.common import Tree
from ...model.protocol.run import Job, Run
from ...model.refusals import Refusal, RefusalKind
from .. import shared_ladder
from ..calling.execute import CallResult, execute
from ..calling.replay import Replay
from ..calling.shared_call import SharedCall
from ..importing import loading
from ..importing.breakages import breakage_of, stop_an_endless_import
from ..integrations import frameworks, versions
from ..objects.names import binds
from ..reading.error_details import with_details
from ..sandbox import landlock
from ..sandbox.guard import Guard, contain
from ..sandbox.timers import WAITS, after_cpu, limit_cpu
from . import endless_imports
from .children import STARTED

T = TypeVar("T")
CPU_FOR_LOADING = 20.0
_SECONDS_FOR_AN_ENDLESS_IMPORT = 10.0
_NOT_FOR_OTHER_TOOLS = "it reads the clock, randomness or another part of the world"
_ON_IMPORT = "do that in a function, or put something in its place with `setup`"
_guards: list[Guard] = []


class Loaded(NamedTuple):
    guard: Guard
    module: ModuleType


def send(out: BinaryIO, message: object) -> None:
    out.write(message if isinstance(message, bytes) else wire.encode(message))
    out.flush()


def contained(
    tree: Tree,
    out: BinaryIO,
    use_landlock: bool,
    load: Callable[[Guard], T],
    imports: bool,
) -> tuple[Guard, T] | None:
    """Contains this process, unless it is a fork of one that is contained already."""
    send(out, b"\n" + STARTED)
    loading.ENDLESS.clear()
    loading.ENDLESS.update(endless_imports.still_endless(tree))
    if not _guards:
        _guards.append(contain(tree, landlock=use_landlock))
        frameworks.install(_guards[0].world)
    guard = _guards[0]
    guard.paused = False
    limit_cpu(CPU_FOR_LOADING)
    stop_an_endless_import(_SECONDS_FOR_AN_ENDLESS_IMPORT)
    failure, kind = None, RefusalKind.IMPORT_FAILED if imports else RefusalKind.OTHER
    try:
        try:
            thing = load(guard)
        finally:
            after_cpu(0)
            WAITS.end()
    except loading.BadSetting as error:
        failure = Refusal(str(error), RefusalKind.BAD_SETTING)
    except loading.LoadError as error:
        raised = error.raised if imports else None
        breakage = None if raised is None else breakage_of(raised, tree.root, guard.world)
        failure = Refusal(str(error), kind, breakage)
    limit_cpu(0)
    # An import may have turned them into errors.
    warnings.simplefilter("ignore")
    if blocked := guard.take_blocked():
        why = f"importing its module tried to {blocked}; {_ON_IMPORT}"
        failure = Refusal(why, failure.kind if failure else kind)
    if guard.world:
        failure = versions.refusal_in(guard.world.journal) or failure
    if failure:
        send(out, Run(failure=failure, repeatable=not imports, read=guard.reads.take()))
        return None
    return guard, thing


def load_module(
    tree: Tree, path: str, out: BinaryIO, use_landlock: bool, with_routes: bool = False
) -> Loaded | None:
    """None once it has reported a failure."""
    found = contained(
        tree, out, use_landlock, lambda _: loading.load_module(tree, path, with_routes), True
    )
    return found and Loaded(*found)


def resume(guard: Guard) -> None:
    """In a fork of a process that has imported the module."""
    landlock.die_with_parent()
    guard.claim_descriptors()
    # An earlier fork may have been killed before it could clear up.
    guard.take_blocked()
    guard.paused = False


def serve_loaded(job: Job, out: BinaryIO, loaded: Loaded) -> None:
    resume(loaded.guard)
    send(out, STARTED)
    send_all(out, steps_on_module(job, loaded))


def send_all(out: BinaryIO, steps: Iterator[Run]) -> None:
    for step in steps:
        send(out, step)


def steps_on_module(job: Job, loaded: Loaded) -> Iterator[Run]:
    subject, guard = job.request.subject, loaded.guard
    if not subject.calls:
        try:
            function = loading.function_in(vars(loaded.module), subject.name)
        except loading.LoadError as error:
            yield Run(failure=Refusal(str(error), RefusalKind.IMPORT_FAILED))
        else:
            yield from shared_steps(job, guard, function)
        return
    limit_cpu(job.cpu)
    replay = Replay(loaded.module, job.request, guard)
    opening = replay.opening()
    limit_cpu(0)
    yield _with_reads(guard, Run() if guard.take_blocked() else opening)
    for rung in job.rungs:
        yield _with_reads(guard, replay.step(rung, job.cpu))


def shared_steps(job: Job, guard: Guard, function: Any) -> Iterator[Run]:
    subject = job.request.subject
    if not binds(function, list(range(subject.arity)), {}):
        yield Run(unbound=True)
        return
    yield Run()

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
        yield _with_reads(guard, Run((done.answer,), ambient=ambient))


def _with_reads(guard: Guard, step: Run) -> Run:
    """Adds the files that were read, and the functions that ran, since the step before."""
    reads, ran = guard.reads.take(), guard.ran.take()
    return replace(step, read=reads, ran=ran) if reads or ran != step.ran else step
