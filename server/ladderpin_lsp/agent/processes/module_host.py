"""Runs the functions of one module: it is imported once, and each runs in a fork of that."""

from __future__ import annotations

import contextlib
import functools
import gc
import os
import time
from dataclasses import replace
from typing import Any, BinaryIO, Callable, Union

from ...model.protocol.common import Tree
from ...model.protocol.run import Batch, BatchRequest, ImportRequest, Job, Ready, Run, Subject
from ...model.protocol.search import SearchRequest
from ...model.refusals import Refusal, RefusalKind
from ..analysis import bytecode, import_paths
from ..importing import loading, packages
from ..integrations import frameworks
from ..objects.names import Names
from ..sandbox.guard import Guard
from ..sandbox.timers import limit_cpu
from . import endless_imports, fork_server, leaked_state, preimports, taking_turns
from .child import CPU_FOR_LOADING, Loaded, contained, send, serve_loaded
from .children import Child, Forked, parse
from .fork_server import ForkServers
from .rung_loop import run_ladder, wait_until_loaded

Work = Callable[[Any, BinaryIO, BinaryIO, bool], None]
Request = Union[BatchRequest, SearchRequest, ImportRequest]
_MOST_SERVERS = 2
_TRIES_AT_A_SERVER = 2
"""One that is out of date, or has imported other packages, ends without a fork."""
_SET_UP = ("<set-up>",)
"""In place of libraries: the server sets a framework up, or else imports the module's packages."""
_EVERY_MODULE = ("<every module>",)
"""In place of libraries: it also keeps each module imported that it has been asked about."""
_WITH_ROUTES = ("<routes>",)
"""In place of libraries: it sets a framework up, and imports what its routes lead to."""
_SET_UPS = (_SET_UP, _EVERY_MODULE, _WITH_ROUTES)
_ENDED = Refusal("the process that held its module ended", RefusalKind.PROCESS_ENDED)
_LOST = Run(failure=_ENDED, repeatable=False)


class ModuleHosts:
    def __init__(self, use_landlock: bool, private: tuple[int, ...]) -> None:
        self._landlock = use_landlock
        self._private = private
        self.servers = ForkServers(_MOST_SERVERS, private)
        """Each has done the slow part of an import."""
        self._set_up: set[tuple[str, str]] = set()
        """The places whose modules need a framework set up, which one server can do for all."""
        self._last_import = Ready()

    def run(self, batch: BatchRequest) -> Batch:
        requests = batch.requests
        if not (requests[0].is_a_repeat and (done := self._from_a_server(batch, _EVERY_MODULE))):
            return self._as_if_alone(batch)
        # Beside other modules, only the answers that were expected count.
        odd = [n for n, run in enumerate(done.runs) if not requests[n].is_met_by(run)]
        alone = tuple(replace(requests[n], expected=(), may_share=False) for n in odd)
        again = dict(zip(odd, self._as_if_alone(BatchRequest(alone)).runs if odd else ()))
        return replace(done, runs=tuple(again.get(n, run) for n, run in enumerate(done.runs)))

    def start_set_up(
        self, request: SearchRequest | ImportRequest, work: Work
    ) -> tuple[Child, Ready] | None:
        """Gives a fork that has imported the module beside the routes, with its first message."""
        return self._served(request, request.seconds, _WITH_ROUTES, work)

    def _as_if_alone(self, batch: BatchRequest) -> Batch:
        subject, ahead = batch.requests[0].subject, batch.libraries
        tree, place = subject.tree, _place_of(subject.tree, subject.path)
        if tree.world and place in self._set_up:
            # In an editor, each save of a view would end a server that has imported the routes.
            ahead = _WITH_ROUTES if subject.needs_routes and ahead is None else _SET_UP
        elif tree.world and ahead is None and packages.has_one_with_code(tree.root, subject.path):
            ahead = _SET_UP
        done = (ahead and self._from_a_server(batch, ahead)) or self._afresh(batch)
        if done.libraries == _SET_UP:
            self._set_up.add(place)
        else:
            self._set_up.discard(place)
        return done

    def _afresh(self, batch: BatchRequest) -> Batch:
        first = batch.requests[0]
        tree, path = first.subject.tree, first.subject.path
        self._compile_ahead(tree, path)
        host = Forked(lambda into, out: _host(batch, into, out, self._landlock), self._private)
        loaded = wait_until_loaded(host, time.monotonic() + first.seconds)
        if loaded.failure:
            endless_imports.note(tree, loaded)
            return Batch((loaded.as_a_run(),) * len(batch.requests))
        self._last_import = loaded
        runs = _collect(host, batch)
        host.dismiss()
        lost = [_LOST] * (len(batch.requests) - len(runs))
        worth_preloading = loaded.libraries if loaded.slow_libraries else ()
        return Batch((*runs, *lost), loaded.read, worth_preloading, loaded.ran)

    def _from_a_server(self, batch: BatchRequest, ahead: tuple[str, ...]) -> Batch | None:
        """None at the least surprise, since only a plain import can say what went wrong."""
        if (served := self._served(batch, batch.requests[0].seconds, ahead, _served_host)) is None:
            return None
        host, loaded = served
        is_as_expected = batch.libraries is None or loaded.libraries == ahead
        runs = _collect(host, batch) if is_as_expected else []
        if len(runs) < len(batch.requests):
            host.end()
            return None
        return Batch(tuple(runs), loaded.read, loaded.libraries, loaded.ran)

    def _served(
        self, request: Request, seconds: float, ahead: tuple[str, ...], work: Work
    ) -> tuple[Child, Ready] | None:
        """Gives a fork of a server that has imported the module, or None if that failed."""
        tree, path = _module_of(request)
        key = tree.surroundings, ahead, work, _place_of(tree, path) if ahead in _SET_UPS else None
        start = functools.partial(_serve, tree, path, ahead, work, self._landlock)
        compiled = self._compile_ahead(tree, path)
        for _ in range(_TRIES_AT_A_SERVER):
            child = self.servers.ask(key, start, request, seconds, compiled)
            if isinstance(child, Refusal):
                break
            loaded = wait_until_loaded(child, time.monotonic() + seconds)
            if not loaded.failure:
                self._last_import = loaded
                return child, loaded
            if child.has_started:
                break
        return None

    def _compile_ahead(self, tree: Tree, path: str) -> tuple[str, ...]:
        """Compiles the module, and those that the last one imported, and gives their paths.

        In a fork that takes twice as long, and the next fork has to do it again.
        """
        imported, self._last_import = self._last_import.read, Ready()
        paths = tuple(e for e in {*imported, path} if e.endswith(".py") and e not in tree.unsaved)
        bytecode.keep(tree.root, paths)
        return paths


def _place_of(tree: Tree, path: str) -> tuple[str, str]:
    """Its root, and the folder from which it is imported."""
    root = tree.root
    return root, import_paths.package_parent(path, lambda e: os.path.isfile(f"{root}/{e}"))


def _collect(host: Child, batch: BatchRequest) -> list[Run]:
    runs: list[Run] = []
    for request in batch.requests:
        seconds = request.seconds + taking_turns.WALL * len(batch.requests) + 10
        if (run := parse(host.read(seconds), Run)) is None:
            break
        runs.append(run)
    return runs


def _serve(
    tree: Tree,
    path: str,
    ahead: tuple[str, ...],
    work: Work,
    use_landlock: bool,
    incoming: BinaryIO,
    out: BinaryIO,
) -> None:
    def load(_: Guard) -> None:
        if ahead not in _SET_UPS:
            loading.prepare(replace(tree, unsaved={}))
            return preimports.import_all(ahead)
        loading.set_up(tree, path, with_routes=ahead == _WITH_ROUTES)

    def get_ready(request: Request) -> bool:
        if ahead == _EVERY_MODULE and isinstance(request, BatchRequest):
            _import_ahead(request.requests[0].subject, guard)
            return True
        return ahead not in _SET_UPS or loading.is_set_up_for(*_module_of(request))

    if ready := contained(tree, out, use_landlock, load, True):
        guard = ready[0]
        fork_server.serve(
            guard,
            incoming,
            out,
            lambda request: _module_of(request)[0],
            get_ready,
            lambda request: work(request, incoming, out, use_landlock),
        )


def _module_of(request: Request) -> tuple[Tree, str]:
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


def _served_host(batch: BatchRequest, into: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    _host(batch, into, out, use_landlock, is_served=True)


def _host(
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
        send(out, replace(imported, libraries=_SET_UP, slow_libraries=True))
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
