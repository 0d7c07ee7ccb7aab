"""Runs the functions of one module: it is imported once, and each runs in a fork of that."""

from __future__ import annotations

import contextlib
import gc
import os
import time
from dataclasses import replace
from typing import BinaryIO

from ...model.entrances import has_requests
from ...model.protocol import wire
from ...model.protocol.common import Tree
from ...model.protocol.run import Batch, BatchRequest, Job, Run, Subject
from ...model.refusals import Refusal, RefusalKind
from ..analysis import bytecode, import_paths
from ..importing import loading
from ..integrations import frameworks
from ..objects.names import Names
from ..sandbox import landlock
from ..sandbox.guard import Guard
from . import endless_imports, faults, leaked_state, preimports, taking_turns
from .child import Loaded, contained, send, serve_loaded
from .children import Forked, parse
from .reads import is_as_it_was
from .rung_loop import run_ladder, wait_until_loaded

_MOST_PRELOADED = 2
_COMPLETE = 77
_SET_UP = ("<set-up>",)
"""In place of libraries: the host sets a framework up, and ends when a file of that changes."""
_ENDED = Refusal("the process that held its module ended", RefusalKind.PROCESS_ENDED)
_LOST = Run(failure=_ENDED, repeatable=False)


class ModuleHosts:
    """A preloaded host is a contained process that has done the slow part of an import."""

    def __init__(self, use_landlock: bool, private: tuple[int, ...]) -> None:
        self._landlock = use_landlock
        self._private = private
        self._preloaded: dict[tuple[object, ...], Forked] = {}
        self._set_up: set[tuple[str, str]] = set()
        """The places whose modules need a framework set up, which one host can do for all."""

    def run(self, batch: BatchRequest) -> Batch:
        subject = batch.requests[0].subject
        if subject.tree.world and _place_of(subject) in self._set_up:
            batch = replace(batch, libraries=_SET_UP)
        if batch.libraries and (done := self._from_a_preloaded_host(batch)):
            return done
        done = self._afresh(batch)
        if done.libraries == _SET_UP:
            self._set_up.add(_place_of(subject))
        else:
            self._set_up.discard(_place_of(subject))
        return done

    def _afresh(self, batch: BatchRequest) -> Batch:
        first = batch.requests[0]
        tree, path = first.subject.tree, first.subject.path
        if path not in tree.unsaved:
            # In a fork that takes twice as long, since each page that it writes to is copied.
            bytecode.keep(tree.root, [path])
        host = Forked(lambda _, out: _host(batch, out, self._landlock, None), self._private)
        loaded = wait_until_loaded(host, time.monotonic() + first.seconds)
        if loaded.failure:
            endless_imports.note(tree, loaded)
            return Batch((loaded,) * len(batch.requests))
        runs = _collect(host, batch)
        host.dismiss()
        bytecode.keep(tree.root, (e for e in loaded.read if e.endswith(".py") and e != path))
        lost = [_LOST] * (len(batch.requests) - len(runs))
        worth_preloading = loaded.libraries if loaded.slow_libraries else ()
        return Batch((*runs, *lost), loaded.read, worth_preloading, loaded.ran)

    def _from_a_preloaded_host(self, batch: BatchRequest) -> Batch | None:
        """None at the least surprise, since only a plain import can say what went wrong."""
        first, wanted = batch.requests[0], batch.libraries or ()
        tree, deadline = first.subject.tree, time.monotonic() + first.seconds
        path = first.subject.path
        beside = _place_of(first.subject) if wanted == _SET_UP else None
        key = tree.surroundings, wanted, beside
        if (host := self._preloaded.pop(key, None)) is None:
            if len(self._preloaded) >= _MOST_PRELOADED:
                self._preloaded.pop(next(iter(self._preloaded))).end()
            host = Forked(
                lambda into, out: _serve_preloaded(tree, path, wanted, into, out, self._landlock),
                self._private,
            )
            if wait_until_loaded(host, deadline).failure:
                return None
        host.send(batch)
        loaded = wait_until_loaded(host, deadline)
        if loaded.failure:
            return None
        runs = _collect(host, batch) if loaded.libraries == wanted else []
        if len(runs) < len(batch.requests):
            host.end()
            return None
        self._preloaded[key] = host
        return Batch(tuple(runs), loaded.read, wanted, loaded.ran)


def _place_of(subject: Subject) -> tuple[str, str]:
    """Its root, and the folder from which it is imported."""
    root = subject.tree.root
    return root, import_paths.package_parent(subject.path, lambda e: os.path.isfile(f"{root}/{e}"))


def _collect(host: Forked, batch: BatchRequest) -> list[Run]:
    runs: list[Run] = []
    for request in batch.requests:
        seconds = request.seconds + taking_turns.WALL * len(batch.requests) + 10
        if (run := parse(host.read(seconds), Run)) is None:
            break
        runs.append(run)
    return runs


def _serve_preloaded(
    tree: Tree,
    path: str,
    wanted: tuple[str, ...],
    incoming: BinaryIO,
    out: BinaryIO,
    use_landlock: bool,
) -> None:
    def load(_: Guard) -> None:
        if wanted == _SET_UP:
            loading.set_up(tree, path)
        else:
            loading.prepare(replace(tree, unsaved={}))
            preimports.import_all(wanted)

    if (ready := contained(tree, out, use_landlock, load, True, follow=True)) is None:
        return
    guard = ready[0]
    guard.paused = True
    gc.freeze()
    send(out, Run())
    for line in incoming:
        batch = wire.decode(line)
        assert isinstance(batch, BatchRequest)
        if not is_as_it_was(guard.reads.so_far(), tree, batch.requests[0].subject.tree):
            return
        if (child := os.fork()) == 0:
            try:
                landlock.die_with_parent()
                incoming.close()
                guard.paused = False
                _host(batch, out, use_landlock, guard)
                os._exit(_COMPLETE)
            except Exception as error:
                faults.report(error)
            finally:
                os._exit(0)
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != _COMPLETE:
            return


def _host(batch: BatchRequest, out: BinaryIO, use_landlock: bool, guard: Guard | None) -> None:
    subject = batch.requests[0].subject

    is_plain = guard is None and batch.libraries is not None

    def load(guard: Guard) -> tuple[Loaded, preimports.Recorder]:
        recorder = preimports.Recorder(subject.tree.root, guard, is_plain)
        with contextlib.nullcontext() if batch.libraries is None else recorder:
            module = loading.load_module(subject.tree, subject.path)
            if has_requests(subject.calls):
                # Once here, and not in the fork of each function.
                frameworks.open_routes(Names(module, subject.tree.root))
            return Loaded(guard, module), recorder

    # The server has to know which edits reach the import.
    follow = batch.libraries is not None or any(each.follow for each in batch.requests)
    if (found := contained(subject.tree, out, use_landlock, load, True, guard, follow)) is None:
        return
    loaded, recorder = found[1]
    may_share = sum(bool(each.expected) for each in batch.requests) > 1
    snapshot = leaked_state.of_the_project(subject.tree.root) if may_share else None
    imported = Run(read=loaded.guard.reads.take(), ran=loaded.guard.take_calls())
    if any(each.is_set_up for each in frameworks.in_use()):
        send(out, replace(imported, libraries=_SET_UP, slow_libraries=True))
    else:
        send(out, replace(imported, libraries=recorder.statements, slow_libraries=recorder.slow))
    loaded.guard.paused = True
    gc.freeze()

    def start(job: Job) -> Forked:
        return Forked(lambda _, pipe: serve_loaded(job, pipe, loaded), (out.fileno(),))

    def start_many(some: taking_turns.Requests) -> Forked:
        assert snapshot
        return Forked(
            lambda _, pipe: taking_turns.serve_imported(some, pipe, loaded, snapshot),
            (out.fileno(),),
        )

    runs = taking_turns.run_together(batch.requests, start_many) if snapshot else {}
    with Forked.reaped_afterwards():
        for index, request in enumerate(batch.requests):
            send(out, runs.get(index) or run_ladder(request, start))
