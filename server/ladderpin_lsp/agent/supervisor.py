"""Runs user code in child processes, so that a hang or a crash costs one rung or one search."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import os
import random
import time
from dataclasses import replace
from typing import Any, BinaryIO, Callable

from ..model import messages
from ..model.messages import NOT_RUN, Answer, Found, Job, Run, RunRequest
from . import children, shared_ladder, worker
from .children import Child, Forked, Spawned, cause_of_end, parse

# A rung gets three times as long at a check as when it was pinned, so a slow one cannot flicker.
CPU_WHEN_PINNING = 1.0
CPU_WHEN_CHECKING = 3.0
WALL = 8.0
# After one lost rung the function cannot be `held`. The rest only get a quick try for `changed`.
CPU_AFTER_A_LOSS = 0.05
WALL_AFTER_A_LOSS = 1.0
MOST_STALLS = 3
_OFTEN_IMPORTED = (
    "base64 copy csv datetime decimal fractions importlib.resources logging pathlib pkgutil pydoc "
    "ssl string struct textwrap unicodedata urllib.parse"
)


class Supervisor:
    def __init__(self, options: dict[str, Any], private: tuple[int, ...]) -> None:
        self._options = options
        self._private = private
        self._forks = options["fork"] and hasattr(os, "fork")

    def start(self, job: object) -> Child:
        if self._forks:
            return Forked(
                lambda into, out: worker.serve(job, into, out, self._options["landlock"]),
                self._private,
            )
        return Spawned(job, self._options)

    def run(self, request: RunRequest) -> Run:
        return run_ladder(request, self.start)

    def run_batch(self, batch: messages.BatchRequest) -> messages.Batch:
        """The functions of one module. It is imported once, and each runs in a fork of that."""
        if not self._forks:
            return messages.Batch(tuple(map(self.run, batch.requests)))
        preload()
        host = Forked(lambda _, out: _host(batch, out, self._options["landlock"]), self._private)
        first = batch.requests[0]
        loaded = wait_until_loaded(host, time.monotonic() + first.seconds)
        if loaded.failure:
            return messages.Batch((loaded,) * len(batch.requests))
        lost = Run(failure="the process that held its module ended", repeatable=False)
        runs: list[Run] = []
        while len(runs) < len(batch.requests) and (
            run := parse(host.read(first.seconds + 10), Run)
        ):
            runs.append(run)
        host.end()
        return messages.Batch((*runs, *[lost] * (len(batch.requests) - len(runs))), loaded.read)

    def search(self, request: messages.SearchRequest) -> messages.Searched:
        """A search that ends its process is tried once more, with small numbers and no slips."""
        preload()
        worker.warm_up(request)
        found: list[Found] = []
        while request.wanted:
            child = self.start(request)
            loaded = wait_until_loaded(child, time.monotonic() + request.seconds)
            if loaded.failure:
                found += [Found(each.name, refusal=loaded.failure) for each in request.wanted]
                break
            current, left = "", {each.name: each for each in request.wanted}
            while left and (step := parse(line := child.read(request.seconds), Found)):
                current = step.name if step.under_way else ""
                if not step.under_way:
                    found.append(step)
                    left.pop(step.name, None)
            status = child.end()
            if left:
                victim = left.pop(current or next(iter(left)))
                if victim.careful:
                    cause = cause_of_end(line, status, worker.CPU_IN_A_SEARCH)
                    found.append(Found(victim.name, refusal=f"a call to it {cause}"))
                else:
                    left[victim.name] = replace(victim, careful=True)
            request = replace(request, wanted=tuple(left.values()))
        return messages.Searched(tuple(found))


@functools.cache
def preload() -> None:
    """Paid once here, and not by every module. A fixed list keeps every agent alike."""
    for name in _OFTEN_IMPORTED.split():
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    gc.freeze()


def _host(batch: messages.BatchRequest, out: BinaryIO, landlock: bool) -> None:
    subject = batch.requests[0].subject
    loaded = worker.load_module(subject.tree, subject.path, out, landlock)
    if loaded is None:
        return
    worker.send(out, Run(read=loaded.guard.take_reads()))
    loaded.guard.paused = True
    gc.freeze()

    def start(job: object) -> Child:
        return Forked(lambda _, pipe: worker.serve_loaded(job, pipe, loaded), (out.fileno(),))

    for request in batch.requests:
        worker.send(out, run_ladder(request, start))


def run_ladder(request: RunRequest, start: Callable[[Job], Child]) -> Run:
    calls, arity = request.subject.calls, request.subject.arity
    pending = _order(len(calls or shared_ladder.ladder_of(arity).inputs), request.shuffle)
    answers = dict.fromkeys(sorted(pending), Answer(note=NOT_RUN))
    deadline = time.monotonic() + request.seconds
    cpu, wall = CPU_WHEN_PINNING if request.pinning else CPU_WHEN_CHECKING, WALL
    result, stalls = Run(), 0
    while pending and stalls < MOST_STALLS:
        child = start(Job(request, tuple(pending), cpu))
        loaded = wait_until_loaded(child, deadline)
        if loaded.failure or loaded.unbound:
            if len(pending) == len(answers):
                return loaded
            result = replace(result, repeatable=False)
            break
        result = _with(replace(result, off_type=loaded.off_type), loaded)
        line: bytes | None = b""
        while pending:
            line = child.read(min(wall, deadline - time.monotonic()))
            step = parse(line, Run)
            if step is None or len(step.answers) != 1:
                break
            answers[pending.pop(0)] = step.answers[0]
            result = _with(result, step)
        status = child.end()
        if pending:
            answers[pending.pop(0)] = Answer(note=cause_of_end(line, status, cpu))
            stalls += line is None
            if not children.used_its_cpu(status):
                result = replace(result, repeatable=False)
            if (request.pinning and not calls) or time.monotonic() >= deadline:
                break
            if not request.pinning:
                cpu, wall = CPU_AFTER_A_LOSS, WALL_AFTER_A_LOSS
    result = replace(result, answers=tuple(answers.values()))
    if calls or not all(result.vector):
        return result
    return replace(result, not_admitted=shared_ladder.why_not_admitted(result.vector, arity))


def _with(result: Run, step: Run) -> Run:
    if not (step.ambient or step.read or step.fields or step.lines):
        return result
    return replace(
        result,
        ambient=result.ambient or step.ambient,
        read={**result.read, **step.read},
        fields={**result.fields, **step.fields},
        lines=step.lines or result.lines,
        reached=max(step.reached, result.reached),
    )


def _order(size: int, shuffle: int) -> list[int]:
    order = list(range(size))
    if shuffle == 1:
        order.reverse()
    elif shuffle:
        random.Random(shuffle).shuffle(order)
    return order


def wait_until_loaded(child: Child, deadline: float) -> Run:
    """The child's first message. The child is ended unless it is ready to answer."""
    line = children.first_line(child, deadline)
    loaded = parse(line, Run)
    if loaded is None:
        cause = cause_of_end(line, child.end(), worker.CPU_FOR_LOADING)
        return Run(failure=f"loading it {cause}", repeatable=False)
    if loaded.failure or loaded.unbound:
        child.end()
    return loaded
