"""Starts the children that run user code, for a ladder, a batch or a search."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import os
import time
from dataclasses import replace
from typing import Any

from ..model import messages
from ..model.messages import Found, Run, RunRequest
from . import together, traces, worker
from .batches import Batches
from .children import Child, Forked, Spawned, cause_of_end, parse
from .ladders import run_ladder, wait_until_loaded

_OFTEN_IMPORTED = (
    "base64 copy csv datetime decimal fractions importlib.resources logging pathlib pkgutil pydoc "
    "ssl string struct textwrap unicodedata urllib.parse"
)


class Supervisor:
    def __init__(self, options: dict[str, Any], private: tuple[int, ...]) -> None:
        self._options = options
        self._private = private
        self._forks = options["fork"] and hasattr(os, "fork")
        self._batches = Batches(options["landlock"], private)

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
        if not self._forks:
            return messages.Batch(tuple(map(self.run, batch.requests)))
        if batch.requests[0].subject.lifted is None:
            preload()
            return self._batches.run(batch)
        landlock = self._options["landlock"]
        runs = together.run_together(
            batch.requests,
            lambda some: Forked(
                lambda _, out: together.serve_lifted(some, out, landlock), self._private
            ),
        )
        return messages.Batch(
            tuple(runs.get(n) or self.run(r) for n, r in enumerate(batch.requests))
        )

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
    traces.prepare()
    gc.freeze()
