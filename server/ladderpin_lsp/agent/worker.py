"""The child that runs user code. It reports a `Run` once loaded, then one for each rung."""

from __future__ import annotations

import inspect
import json
import os
from typing import Any, BinaryIO, Callable, NamedTuple

from ..model import wire
from ..model.messages import Answer, Run, RunRequest
from . import ambient, channel, containment, loading, shared_ladder

STARTED = b"ladderpin-worker\n"
CPU_FOR_LOADING = 10.0


class Job(NamedTuple):
    request: RunRequest
    rungs: tuple[int, ...]
    cpu: float

    def encode(self) -> bytes:
        return wire.encode(self.request) + json.dumps([self.rungs, self.cpu]).encode()


def main(options: dict[str, Any]) -> None:
    """Where there is no fork, the child is a new interpreter that starts here."""
    incoming, outgoing = channel.take_standard_streams()
    request = wire.decode(incoming.readline())
    assert isinstance(request, RunRequest)
    rungs, cpu = json.loads(incoming.readline())
    work(Job(request, tuple(rungs), cpu), outgoing, options["landlock"])
    os._exit(0)


def work(job: Job, out: BinaryIO, landlock: bool) -> None:
    def send(line: bytes) -> None:
        out.write(line)
        out.flush()

    send(b"\n" + STARTED)
    subject, tree = job.request.subject, job.request.subject.tree
    guard = containment.contain(tree.root, tree.ignored, landlock=landlock)
    containment.limit_cpu(CPU_FOR_LOADING)
    try:
        function = loading.load(tree.root, subject.path, subject.name, subject.lifted, tree.unsaved)
        failure = ""
    except loading.LoadError as error:
        failure = str(error)
    if attempt := guard.take_attempt():
        failure = f"importing its module tried to {attempt}"
    if failure:
        return send(wire.encode(Run(failure=failure, import_failed=subject.lifted is None)))
    if not _binds(function, subject.arity):
        return send(wire.encode(Run(unbound=True)))
    send(wire.encode(Run()))

    watcher = ambient.Watcher(tree.root)
    if job.request.watch_ambient:
        watcher.start()
    inputs = shared_ladder.ladder_of(subject.arity).inputs
    shared_ladder.match_recursion_limit(shared_ladder.answer)
    for rung in job.rungs:
        containment.limit_cpu(job.cpu)
        answer = shared_ladder.answer(function, inputs[rung])
        containment.limit_cpu(0)
        if attempt := guard.take_attempt():
            answer = Answer(note=f"tried to {attempt}, which is blocked")
        send(wire.encode(Run((answer,), ambient=watcher.seen)))


def _binds(function: Callable[..., Any], arity: int) -> bool:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return True
    try:
        signature.bind(*range(arity))
    except TypeError:
        return False
    return True
