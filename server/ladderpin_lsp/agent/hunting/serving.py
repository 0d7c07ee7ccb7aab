"""The agent's part in the requests of `diff`, `scan` and `verify`."""

from __future__ import annotations

import time
from typing import Callable, TypeVar

from ...model import hunts
from .. import worker
from ..children import Child, cause_of_end, parse
from ..ladders import wait_until_loaded
from ..supervisor import Supervisor, preload
from . import jobs  # noqa: F401 (loaded once here, for every child)
from .crashes import find_crashes
from .duel import duel
from .edits import outline
from .remote import Died, Stopped

T = TypeVar("T")


def serve(request: object, supervisor: Supervisor) -> object:
    def start(job: object, seconds: float) -> Child | str:
        preload()
        child = supervisor.start(job)
        return wait_until_loaded(child, time.monotonic() + seconds).failure or child

    if isinstance(request, hunts.OutlineRequest):
        return outline(request)
    if isinstance(request, hunts.HuntRequest):
        return _hunt(request, lambda job: start(job, job.search.seconds))
    if isinstance(request, hunts.SightRequest):
        seen = _only_reply(start(request, request.seconds), request.seconds, hunts.Sight)
        return hunts.Sight(failure=seen) if isinstance(seen, str) else seen
    assert isinstance(request, hunts.RegressionRequest)
    result = _only_reply(start(request, request.seconds), request.seconds, hunts.RegressionResult)
    return hunts.RegressionResult(detail=f"it {result}") if isinstance(result, str) else result


def _hunt(
    request: hunts.HuntRequest, start: Callable[[hunts.SideJob], Child | str]
) -> hunts.Hunted:
    """A hunt that loses a process is tried once more, with small numbers."""
    for search in filter(None, (request.old, request.new)):
        worker.warm_up(search)
    hunt = duel if request.old else find_crashes
    try:
        try:
            return hunt(request, start, False)
        except Died:
            return hunt(request, start, True)
    except Stopped as stopped:
        return hunts.Hunted(failure=str(stopped))


def _only_reply(child: Child | str, seconds: float, kind: type[T]) -> T | str:
    if isinstance(child, str):
        return child
    line = child.read(seconds)
    status = child.end()
    return parse(line, kind) or cause_of_end(line, status, worker.CPU_FOR_LOADING)
