"""Answers the rungs of one function, or of several in a batch."""

from __future__ import annotations

import os
from dataclasses import replace
from types import ModuleType
from typing import Any, BinaryIO, Callable

from ...model.protocol.run import Batch, BatchRequest, Job, Run, RunRequest, Subject
from ..importing import loading
from ..processes import taking_turns
from ..processes.child import (
    contained,
    load_module,
    send_all,
)
from ..processes.children import Child
from ..processes.ladder_steps import shared_steps, steps_on_module
from ..processes.rung_loop import run_ladder
from ..processes.supervisor import Supervisor, preload


def run(request: RunRequest, supervisor: Supervisor) -> Run:
    return run_ladder(request, supervisor.start)


def run_batch(batch: BatchRequest, supervisor: Supervisor) -> Batch:
    if not supervisor.forks:
        return Batch(tuple(run(each, supervisor) for each in batch.requests))
    if batch.requests[0].subject.lifted is None:
        preload()
        if batch.requests[0].pinning or batch.requests[0].is_a_repeat:
            # A pin is done with its tests by now, and a host of them takes much memory.
            supervisor.suite_hosts.end()
        done = supervisor.hosts.run(batch)
        # Some libraries crash in a fork, on macOS above all.
        checked = (
            run_ladder(request, supervisor.spawn) if each.crashed else each
            for request, each in zip(batch.requests, done.runs)
        )
        return replace(done, runs=tuple(checked))

    def start(some: taking_turns.Requests) -> Child:
        landlock = supervisor.use_landlock
        return supervisor.fork(lambda _, out: taking_turns.serve_lifted(some, out, landlock))

    runs = taking_turns.run_together(batch.requests, start)
    return Batch(
        tuple(runs.get(n) or run(each, supervisor) for n, each in enumerate(batch.requests))
    )


def work(job: Job, _: BinaryIO, out: BinaryIO, use_landlock: bool) -> None:
    subject, tree = job.request.subject, job.request.subject.tree

    def load_function(_: object) -> Callable[..., Any]:
        return loading.load(tree, subject.path, subject.name, subject.lifted)

    imports = subject.lifted is None
    if not subject.calls:
        if found := contained(tree, out, use_landlock, load_function, imports):
            send_all(out, found[0], shared_steps(job, *found))
    elif job.request.salvage:
        if half := contained(tree, out, use_landlock, lambda _: _salvage(subject), True):
            send_all(out, half[0], steps_on_module(job, *half))
    elif loaded := load_module(tree, subject.path, out, use_landlock, subject.needs_routes):
        send_all(out, loaded.guard, steps_on_module(job, *loaded))


def _salvage(subject: Subject) -> ModuleType:
    tree = subject.tree
    try:
        return loading.load_module(tree, subject.path)
    except loading.LoadError as error:
        file = os.path.normpath(os.path.join(tree.root, subject.path))
        if module := loading.half_imported(error.raised, file, subject.name):
            return module
        raise
