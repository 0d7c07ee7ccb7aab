"""The contained process that imports a module, and runs each of its functions in a fork.

It is a fork of the agent, or of a server that has done the slow part of the import.
"""

from __future__ import annotations

import contextlib
import gc
from dataclasses import replace
from typing import Any, BinaryIO, Callable, Union

from ...model.protocol.common import Tree
from ...model.protocol.run import BatchRequest, ImportRequest, Job, Ready, Subject
from ...model.protocol.search import SearchRequest
from ..importing import loading
from ..integrations import frameworks
from ..objects.names import Names
from ..sandbox.guard import Guard
from ..sandbox.timers import limit_cpu
from . import fork_server, leaked_state, preimports, taking_turns
from .child import CPU_FOR_LOADING, Loaded, contained, send, serve_loaded
from .children import Forked
from .rung_loop import run_ladder

Work = Callable[[Any, BinaryIO, BinaryIO, bool], None]
Request = Union[BatchRequest, SearchRequest, ImportRequest]
SET_UP = ("<set-up>",)
"""In place of libraries: the server sets a framework up, or else imports the module's packages."""
EVERY_MODULE = ("<every module>",)
"""In place of libraries: it also keeps each module imported that it has been asked about."""
WITH_ROUTES = ("<routes>",)
"""In place of libraries: it sets a framework up, and imports what its routes lead to."""
APPLICATION = ("<application>",)
"""In place of libraries: it starts the application, and serves the modules that came with it."""
SET_UPS = (SET_UP, EVERY_MODULE, WITH_ROUTES, APPLICATION)


def serve(
    tree: Tree,
    path: str,
    ahead: tuple[str, ...],
    work: Work,
    use_landlock: bool,
    incoming: BinaryIO,
    out: BinaryIO,
) -> None:
    def load(_: Guard) -> None:
        if ahead not in SET_UPS:
            loading.prepare(replace(tree, unsaved={}))
            return preimports.import_all(ahead)
        if ahead == APPLICATION:
            return loading.start_application(tree, path)
        loading.set_up(tree, path, with_routes=ahead == WITH_ROUTES)

    def get_ready(request: Request) -> bool:
        if ahead == EVERY_MODULE and isinstance(request, BatchRequest):
            _import_ahead(request.requests[0].subject, guard)
            return True
        return ahead not in (SET_UP, WITH_ROUTES) or loading.is_set_up_for(*module_of(request))

    def work_on(request: Request) -> None:
        if ahead != APPLICATION or loading.is_imported(*module_of(request)):
            work(request, incoming, out, use_landlock)

    if ready := contained(tree, out, use_landlock, load, True):
        guard = ready[0]
        fork_server.serve(guard, incoming, out, lambda it: module_of(it)[0], get_ready, work_on)


def module_of(request: Request) -> tuple[Tree, str]:
    about = request.requests[0].subject if isinstance(request, BatchRequest) else request
    return about.tree, about.path


def _import_ahead(subject: Subject, guard: Guard) -> None:
    """Whatever goes wrong here goes wrong again in the fork, which reports it."""
    guard.paused = False
    limit_cpu(CPU_FOR_LOADING)
    with contextlib.suppress(BaseException):
        module = loading.import_beside_others(subject.tree, subject.path)
        if subject.needs_routes:
            frameworks.open_routes(Names(module, subject.tree.root))
            frameworks.warm_up_routes()
    limit_cpu(0)
    guard.paused = True


def host_in_a_server(
    batch: BatchRequest, into: BinaryIO, out: BinaryIO, use_landlock: bool
) -> None:
    host(batch, into, out, use_landlock, is_served=True)


def host(
    batch: BatchRequest, _: BinaryIO, out: BinaryIO, use_landlock: bool, is_served: bool = False
) -> None:
    subject = batch.requests[0].subject
    is_plain = not is_served and batch.libraries is not None
    was_set_up = frameworks.is_set_up()

    def load(guard: Guard) -> tuple[Loaded, preimports.Recorder]:
        recorder = preimports.Recorder(subject.tree.root, guard, is_plain)
        with contextlib.nullcontext() if batch.libraries is None else recorder:
            module = loading.load_module(subject.tree, subject.path, subject.needs_routes)
            if subject.needs_routes:
                # Once here, and not in the fork of each function.
                frameworks.open_routes(Names(module, subject.tree.root))
            return Loaded(guard, module), recorder

    if (found := contained(subject.tree, out, use_landlock, load, True)) is None:
        return
    if is_served and frameworks.is_set_up() != was_set_up:
        # The server was started for a module with other settings.
        return
    loaded, recorder = found[1]
    is_a_repeat = batch.requests[0].is_a_repeat
    is_watched = sum(each.may_share for each in batch.requests) > 1 and not is_a_repeat
    snapshot = leaked_state.of_the_project(subject.tree.root) if is_watched else None
    may_share = is_a_repeat or snapshot is not None
    imported = Ready(read=loaded.guard.reads.take(), ran=loaded.guard.ran.take())
    if frameworks.is_set_up():
        send(out, replace(imported, libraries=SET_UP, slow_libraries=True))
    else:
        send(out, replace(imported, libraries=recorder.statements, slow_libraries=recorder.slow))
    loaded.guard.paused = True
    gc.freeze()

    def start(job: Job) -> Forked:
        return Forked(lambda _, pipe: serve_loaded(job, pipe, loaded), (out.fileno(),))

    def start_many(some: taking_turns.Requests) -> Forked:
        return Forked(
            lambda _, pipe: taking_turns.serve_imported(some, pipe, loaded, snapshot),
            (out.fileno(),),
        )

    runs = taking_turns.run_together(batch.requests, start_many) if may_share else {}
    with Forked.reaped_afterwards():
        for index, request in enumerate(batch.requests):
            send(out, runs.get(index) or run_ladder(request, start))
