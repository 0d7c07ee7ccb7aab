"""Chooses where an agent imports a module: in a fork of a server that fits it, or else afresh."""

from __future__ import annotations

import functools
import os
import time
from dataclasses import replace

from ...model.protocol.common import Tree
from ...model.protocol.run import Batch, BatchRequest, ImportRequest, Ready, Run
from ...model.protocol.search import SearchRequest
from ...model.refusals import Refusal, RefusalKind
from ..analysis import bytecode, import_paths
from ..importing import packages
from ..integrations.common import applications
from . import endless_imports, module_host, taking_turns
from .children import Child, Forked, parse
from .fork_server import ForkServers
from .module_host import (
    APPLICATION,
    EVERY_MODULE,
    SET_UP,
    SET_UPS,
    WITH_ROUTES,
    Request,
    Work,
    module_of,
)
from .rung_loop import wait_until_loaded

_MOST_SERVERS = 2
_TRIES_AT_A_SERVER = 2
"""One that is out of date, or has imported other packages, ends without a fork."""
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
        self._applications: dict[str, str] = {}
        """For each root, the file that makes its application. Empty if there is none that works."""

    def run(self, batch: BatchRequest) -> Batch:
        requests = batch.requests
        if not (requests[0].is_a_repeat and (done := self._from_a_server(batch, EVERY_MODULE))):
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
        return self._served(request, request.seconds, WITH_ROUTES, work)

    def start_a_search(self, request: SearchRequest, work: Work) -> tuple[Child, Ready] | None:
        """A search only proposes calls, so all the modules of an application can share one."""
        tree = request.tree
        if tree.root not in self._applications:
            self._applications[tree.root] = applications.the_only_file(tree) if tree.world else ""
        is_there = self._applications[tree.root]
        served = self._served(request, request.seconds, APPLICATION, work) if is_there else None
        return served or self.start_set_up(request, work)

    def _as_if_alone(self, batch: BatchRequest) -> Batch:
        subject, ahead = batch.requests[0].subject, batch.libraries
        tree, place = subject.tree, _place_of(subject.tree, subject.path)
        if tree.world and place in self._set_up:
            # In an editor, each save of a view would end a server that has imported the routes.
            ahead = WITH_ROUTES if subject.needs_routes and ahead is None else SET_UP
        elif tree.world and ahead is None and packages.has_one_with_code(tree.root, subject.path):
            ahead = SET_UP
        done = (ahead and self._from_a_server(batch, ahead)) or self._afresh(batch)
        if done.libraries == SET_UP:
            self._set_up.add(place)
        else:
            self._set_up.discard(place)
        return done

    def _afresh(self, batch: BatchRequest) -> Batch:
        first = batch.requests[0]
        tree, path = first.subject.tree, first.subject.path
        if path not in tree.unsaved:
            # In a fork that takes twice as long, since each page that it writes to is copied.
            bytecode.keep(tree.root, [path])
        host = Forked(
            lambda into, out: module_host.host(batch, into, out, self._landlock), self._private
        )
        loaded = wait_until_loaded(host, time.monotonic() + first.seconds)
        if loaded.failure:
            endless_imports.note(tree, loaded)
            return Batch((loaded.as_a_run(),) * len(batch.requests))
        runs = _collect(host, batch)
        host.dismiss()
        bytecode.keep(tree.root, _imported_beside(path, loaded))
        lost = [_LOST] * (len(batch.requests) - len(runs))
        worth_preloading = loaded.libraries if loaded.slow_libraries else ()
        return Batch((*runs, *lost), loaded.read, worth_preloading, loaded.ran)

    def _from_a_server(self, batch: BatchRequest, ahead: tuple[str, ...]) -> Batch | None:
        """None at the least surprise, since only a plain import can say what went wrong."""
        seconds = batch.requests[0].seconds
        if (served := self._served(batch, seconds, ahead, module_host.host_in_a_server)) is None:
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
        tree, path = module_of(request)
        first = self._applications[tree.root] if ahead == APPLICATION else path
        key = tree.surroundings, ahead, work, _place_of(tree, first) if ahead in SET_UPS else None
        start = functools.partial(module_host.serve, tree, first, ahead, work, self._landlock)
        for _ in range(_TRIES_AT_A_SERVER):
            child = self.servers.ask(key, start, request, seconds)
            if isinstance(child, Refusal):
                if ahead == APPLICATION:
                    self._applications[tree.root] = ""
                break
            loaded = wait_until_loaded(child, time.monotonic() + seconds)
            if not loaded.failure:
                child.note_imports(_imported_beside(path, loaded))
                bytecode.keep(tree.root, child.to_compile)
                return child, loaded
            if child.has_started:
                break
        return None


def _imported_beside(path: str, loaded: Ready) -> dict[str, str]:
    """Gives the other modules that its import read, which the next import may well need too."""
    return {e: digest for e, digest in loaded.read.items() if e.endswith(".py") and e != path}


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
