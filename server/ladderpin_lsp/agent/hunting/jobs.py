"""What a child does for a hunt, a sighting or a regression test."""

from __future__ import annotations

import os
import sys
import traceback
from typing import BinaryIO

from ...model import wire
from ...model.hunts import (
    Attempts,
    RegressionRequest,
    RegressionResult,
    SideJob,
    Sight,
    SightRequest,
    Turn,
)
from ...model.messages import Run
from ...model.text import shorten
from .. import containment, loading, worker
from ..fitted.choosing import Refused
from ..fitted.searching import ModuleSearch
from ..sources import Sources
from .side import Side
from .sighting import sight

_CPU_FOR_A_CALL = 3.0


def serve(job: object, incoming: BinaryIO, out: BinaryIO, landlock: bool) -> None:
    if isinstance(job, SideJob):
        _hold_a_side(job, incoming, out, landlock)
    elif isinstance(job, SightRequest):
        _sight(job, out, landlock)
    else:
        assert isinstance(job, RegressionRequest)
        _run_a_test(job, out, landlock)


def _hold_a_side(job: SideJob, incoming: BinaryIO, out: BinaryIO, landlock: bool) -> None:
    request = job.search
    _, written = worker.warm_up(request)
    tree = Sources(request.tree).module(request.path).tree
    if sys.platform != "win32":
        # It must never slow the check of a save.
        os.nice(5)
    if (loaded := worker.load_module(request.tree, request.path, out, landlock)) is None:
        return
    worker.send(out, Run())
    try:
        side = Side(ModuleSearch(loaded.module, tree, written, request, loaded.guard), job)
    except Refused as refusal:
        return worker.send(out, Attempts(failure=str(refusal)))
    worker.send(out, Attempts())
    for line in incoming:
        turn = wire.decode(line)
        assert isinstance(turn, Turn)
        reply = side.take(turn)
        containment.limit_cpu(0)
        worker.send(out, reply)


def _sight(job: SightRequest, out: BinaryIO, landlock: bool) -> None:
    if loaded := worker.load_module(job.subject.tree, job.subject.path, out, landlock):
        worker.send(out, Run())
        containment.limit_cpu(_CPU_FOR_A_CALL)
        seen = sight(loaded.module, job.subject)
        attempt = loaded.guard.take_attempt()
        worker.send(out, Sight(failure=f"tried to {attempt}") if attempt else seen)


def _run_a_test(job: RegressionRequest, out: BinaryIO, landlock: bool) -> None:
    tree = job.tree
    ready = worker.contained(tree, out, landlock, lambda _: loading.prepare(tree), False)
    if ready is None:
        return
    worker.send(out, Run())
    containment.limit_cpu(worker.CPU_FOR_LOADING)
    file = os.path.join(tree.root, job.file)
    namespace = {"__name__": "regressions", "__file__": file}
    try:
        exec(compile(job.source, job.file, "exec", dont_inherit=True), namespace)
        namespace[job.name]()  # type: ignore[operator]
        result = RegressionResult(passed=True)
    except BaseException as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_name == job.name]
        said = str(error) or (job.source.split("\n")[lines[0] - 1].strip() if lines else "")
        result = RegressionResult(False, type(error).__name__, shorten(said, 300))
    if attempt := ready[0].take_attempt():
        result = RegressionResult(detail=f"it tried to {attempt}, which is blocked")
    worker.send(out, result)
