"""Runs the functions of one module: it is imported once, and each runs in a fork of that."""

from __future__ import annotations

import contextlib
import gc
import os
import time
from typing import BinaryIO

from ..model import wire
from ..model.messages import Batch, BatchRequest, Job, Run, Tree
from . import bytecode, landlock, libraries, loading, together, traces, worker
from .children import Forked, parse
from .containment import Guard
from .ladders import run_ladder, wait_until_loaded

_MOST_SHELVES = 2
_COMPLETE = 77
_LOST = Run(failure="the process that held its module ended", repeatable=False)


class Batches:
    """A shelf is a contained process that has imported some libraries, and none of the project."""

    def __init__(self, use_landlock: bool, private: tuple[int, ...]) -> None:
        self._landlock = use_landlock
        self._private = private
        self._shelves: dict[tuple[object, ...], Forked] = {}

    def run(self, batch: BatchRequest) -> Batch:
        return (self._from_a_shelf(batch) if batch.libraries else None) or self._afresh(batch)

    def _afresh(self, batch: BatchRequest) -> Batch:
        first = batch.requests[0]
        host = Forked(lambda _, out: _host(batch, out, self._landlock, None), self._private)
        loaded = wait_until_loaded(host, time.monotonic() + first.seconds)
        if loaded.failure:
            return Batch((loaded,) * len(batch.requests))
        runs = _collect(host, batch)
        host.dismiss()
        helpers = [
            each for each in loaded.read if each.endswith(".py") and each != first.subject.path
        ]
        bytecode.keep(first.subject.tree.root, helpers)
        lost = [_LOST] * (len(batch.requests) - len(runs))
        return Batch((*runs, *lost), loaded.read, loaded.libraries * loaded.slow_libraries)

    def _from_a_shelf(self, batch: BatchRequest) -> Batch | None:
        """None at the least surprise, since only a plain import can say what went wrong."""
        first, wanted = batch.requests[0], batch.libraries or ()
        tree, deadline = first.subject.tree, time.monotonic() + first.seconds
        key = tree.root, tree.ignored, wanted
        if (shelf := self._shelves.pop(key, None)) is None:
            if len(self._shelves) >= _MOST_SHELVES:
                self._shelves.pop(next(iter(self._shelves))).end()
            shelf = Forked(
                lambda into, out: _shelf(tree, wanted, into, out, self._landlock), self._private
            )
            if wait_until_loaded(shelf, deadline).failure:
                return None
        shelf.send(batch)
        loaded = wait_until_loaded(shelf, deadline)
        if loaded.failure:
            return None
        runs = _collect(shelf, batch) if loaded.libraries == wanted else []
        if len(runs) < len(batch.requests):
            shelf.end()
            return None
        self._shelves[key] = shelf
        return Batch(tuple(runs), loaded.read, wanted)


def _collect(host: Forked, batch: BatchRequest) -> list[Run]:
    runs: list[Run] = []
    for request in batch.requests:
        if (
            run := parse(host.read(request.seconds + together.WALL * len(batch.requests) + 10), Run)
        ) is None:
            break
        runs.append(run)
    return runs


def _shelf(
    tree: Tree, wanted: tuple[str, ...], incoming: BinaryIO, out: BinaryIO, use_landlock: bool
) -> None:
    def load(_: Guard) -> None:
        loading.prepare(Tree(tree.root))
        libraries.import_all(wanted)

    if (ready := worker.contained(tree, out, use_landlock, load, True)) is None:
        return
    guard = ready[0]
    guard.paused = True
    gc.freeze()
    worker.send(out, Run())
    for line in incoming:
        batch = wire.decode(line)
        assert isinstance(batch, BatchRequest)
        if (child := os.fork()) == 0:
            with contextlib.suppress(BaseException):
                landlock.die_with_parent()
                incoming.close()
                guard.paused = False
                _host(batch, out, use_landlock, guard)
                os._exit(_COMPLETE)
            os._exit(0)
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != _COMPLETE:
            return


def _host(batch: BatchRequest, out: BinaryIO, use_landlock: bool, guard: Guard | None) -> None:
    subject = batch.requests[0].subject

    def load(guard: Guard) -> tuple[worker.Loaded, libraries.Recorder]:
        recorder = libraries.Recorder(subject.tree.root, guard.files_read)
        with contextlib.nullcontext() if batch.libraries is None else recorder:
            return worker.Loaded(guard, loading.load_module(subject.tree, subject.path)), recorder

    if (found := worker.contained(subject.tree, out, use_landlock, load, True, guard)) is None:
        return
    loaded, recorder = found[1]
    may_share = sum(bool(each.expected) for each in batch.requests) > 1
    watch = traces.of_the_project(subject.tree.root) if may_share else None
    read = loaded.guard.take_reads()
    worker.send(out, Run(read=read, libraries=recorder.statements, slow_libraries=recorder.slow))
    loaded.guard.paused = True
    gc.freeze()

    def start(job: Job) -> Forked:
        return Forked(lambda _, pipe: worker.serve_loaded(job, pipe, loaded), (out.fileno(),))

    def start_many(some: together.Requests) -> Forked:
        assert watch
        return Forked(
            lambda _, pipe: together.serve_imported(some, pipe, loaded, watch), (out.fileno(),)
        )

    runs = together.run_together(batch.requests, start_many) if watch else {}
    for index, request in enumerate(batch.requests):
        worker.send(out, runs.get(index) or run_ladder(request, start))
