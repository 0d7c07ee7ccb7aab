"""The child that runs user code. It reports a `Run` once loaded, then a message for each step."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any, BinaryIO, Callable, NamedTuple, TypeVar

from ..model import wire
from ..model.messages import Answer, Found, Job, Run, SearchRequest, Subject, Tree
from . import ambient, channel, containment, landlock, loading, shared_ladder
from .children import STARTED
from .fitted.names import binds
from .fitted.replaying import Replay
from .sources import Sources

T = TypeVar("T")
CPU_FOR_LOADING = 10.0
CPU_IN_A_SEARCH = 2.5


class Loaded(NamedTuple):
    guard: containment.Guard
    module: ModuleType


def main(options: dict[str, Any]) -> None:
    """Where there is no fork, the child is a new interpreter that starts here."""
    incoming, outgoing = channel.take_standard_streams()
    serve(wire.decode(incoming.readline()), incoming, outgoing, options["landlock"])
    os._exit(0)


def send(out: BinaryIO, message: object) -> None:
    out.write(message if isinstance(message, bytes) else wire.encode(message))
    out.flush()


def contained(
    tree: Tree,
    out: BinaryIO,
    use_landlock: bool,
    load: Callable[[containment.Guard], T],
    imports: bool,
    guard: containment.Guard | None = None,
) -> tuple[containment.Guard, T] | None:
    """`guard` is given in a fork of a process that is contained already."""
    send(out, b"\n" + STARTED)
    guard = guard or containment.contain(tree.root, tree.ignored, landlock=use_landlock)
    containment.limit_cpu(CPU_FOR_LOADING)
    try:
        thing, failure = load(guard), ""
    except loading.LoadError as error:
        failure = str(error)
    containment.limit_cpu(0)
    if attempt := guard.take_attempt():
        failure = f"importing its module tried to {attempt}"
    if failure:
        read = guard.take_reads()
        send(out, Run(failure=failure, import_failed=imports, repeatable=not imports, read=read))
        return None
    return guard, thing


def load_module(tree: Tree, path: str, out: BinaryIO, use_landlock: bool) -> Loaded | None:
    """None once it has reported a failure."""
    found = contained(tree, out, use_landlock, lambda _: loading.load_module(tree, path), True)
    return found and Loaded(*found)


def warm_up(request: SearchRequest) -> tuple[Any, Any]:
    """Done in the agent too, whose children then find the files already read."""
    examples, searching = loading.ours("fitted.examples"), loading.ours("fitted.searching")
    return searching, examples.for_module(request.tree.root, request.path, request.example_files)


def serve(job: object, incoming: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    warnings.simplefilter("ignore")
    if isinstance(job, SearchRequest):
        return _search(job, out, use_landlock)
    if not isinstance(job, Job):
        return loading.ours("hunting.jobs").serve(job, incoming, out, use_landlock)  # type: ignore[no-any-return]
    it, tree = job.request.subject, job.request.subject.tree
    if it.calls and job.request.salvage:
        if half := contained(tree, out, use_landlock, lambda _: _salvage(it), True):
            _send_all(out, steps_on_module(job, Loaded(*half)))
        return
    if it.calls:
        if loaded := load_module(tree, it.path, out, use_landlock):
            _send_all(out, steps_on_module(job, loaded))
        return

    def load(_: object) -> Callable[..., Any]:
        return loading.load(tree, it.path, it.name, it.lifted)

    if found := contained(tree, out, use_landlock, load, it.lifted is None):
        _send_all(out, shared_steps(job, *found))


def _salvage(subject: Subject) -> ModuleType:
    tree = subject.tree
    try:
        return loading.load_module(tree, subject.path)
    except loading.LoadError as error:
        file = os.path.normpath(os.path.join(tree.root, subject.path))
        if module := loading.half_imported(error.raised, file, subject.name):
            return module
        raise


def resume(guard: containment.Guard) -> None:
    """In a fork of a process that has imported the module."""
    landlock.die_with_parent()
    warnings.simplefilter("ignore")
    guard.claim_descriptors()
    guard.paused = False


def serve_loaded(job: Job, out: BinaryIO, loaded: Loaded) -> None:
    resume(loaded.guard)
    send(out, STARTED)
    _send_all(out, steps_on_module(job, loaded))


def _send_all(out: BinaryIO, steps: Iterator[Run]) -> None:
    for step in steps:
        send(out, step)


def steps_on_module(job: Job, loaded: Loaded) -> Iterator[Run]:
    subject, guard = job.request.subject, loaded.guard
    if not subject.calls:
        try:
            function = loading.function_in(vars(loaded.module), subject.name)
        except loading.LoadError as error:
            yield Run(failure=str(error), import_failed=True)
        else:
            yield from shared_steps(job, guard, function)
        return
    containment.limit_cpu(job.cpu)
    replay = Replay(loaded.module, subject, job.request.measure)
    yield _guarded(guard, replay.opening())
    for rung in job.rungs:
        containment.limit_cpu(job.cpu)
        yield _guarded(guard, replay.step(rung))


def shared_steps(job: Job, guard: containment.Guard, function: Any) -> Iterator[Run]:
    subject = job.request.subject
    if not binds(function, list(range(subject.arity)), {}):
        yield Run(unbound=True)
        return
    yield Run()
    watcher = ambient.Watcher(subject.tree.root)
    inputs = shared_ladder.ladder_of(subject.arity).inputs
    shared_ladder.match_recursion_limit(shared_ladder.answer)
    for rung in job.rungs:
        containment.limit_cpu(job.cpu)
        with watcher if job.request.watch_ambient else contextlib.nullcontext():
            answer = shared_ladder.answer(function, inputs[rung])
        yield _guarded(guard, Run((answer,), ambient=watcher.seen))


def _guarded(guard: containment.Guard, step: Run) -> Run:
    containment.limit_cpu(0)
    if attempt := guard.take_attempt():
        step = Run((Answer(note=f"tried to {attempt}, which is blocked"),))
    reads = guard.take_reads()
    return replace(step, read=reads) if reads else step


def _search(request: SearchRequest, out: BinaryIO, use_landlock: bool) -> None:
    searching, written = warm_up(request)
    tree = Sources(request.tree).module(request.path).tree
    if (loaded := load_module(request.tree, request.path, out, use_landlock)) is None:
        return
    send(out, Run())
    search = searching.ModuleSearch(loaded.module, tree, written, request, loaded.guard)
    for wanted in search.in_order():
        send(out, Found(wanted.name, under_way=True))
        try:
            found = search.search(wanted)
        except Exception as error:
            found = Found(
                wanted.name, refusal=f"the search for calls failed ({type(error).__name__})"
            )
        containment.limit_cpu(0)
        send(out, found)
